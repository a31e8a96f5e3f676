"""Summaries cannot be made again, so they are kept: in the store, and in a cache in front of it."""

from collections.abc import Iterable

from tersely._errors import StoreError
from tersely.conversation._cache import Cache
from tersely.store import NOTE, Ledger, Store

SummaryCache = Cache[tuple[str, str | None]]  # a summary, and the reference of its original


class Summaries:
    """Those of one request. A store that fails is added to `faults`, and not tried again."""

    def __init__(self, cache: SummaryCache, store: Store | None, faults: list[StoreError]) -> None:
        self.faults = faults
        self._cache = cache
        self._store = store
        self._cached: list[tuple[str, str, str, str]] = []  # the key, summary, reference and original

    def find(self, key: bytes, original: str) -> str | None:
        """Return what stands for `original`, if that is settled."""
        if cached := self._cache.get(key):
            if cached[1]:
                self._cached.append((key.hex(), cached[0], cached[1], original))
        elif self._store is not None and not self.faults:
            try:
                if (text := self._store._recall(key.hex())) is not None:
                    cached = self._cache.add(key, (text, self._store.put(original)), len(text))
            except StoreError as error:
                self.faults.append(error)
        return cached[0] if cached else None

    def keep(self, key: bytes, text: str, ref: str | None) -> str:
        """Return the text to send, which is another's if a thread or a replica was quicker."""
        if self._store is not None:
            text = self._store._remember(key.hex(), text)
        return self._cache.add(key, (text, ref), len(text))[0]

    def renew(self, refs: Iterable[str]) -> None:
        """Renew these and what came from the cache, which may remember more than the store still holds."""
        entries = {*refs, *(name for key, _, ref, _ in self._cached for name in (NOTE + key, ref))}
        if self._store is None or self.faults or not entries:
            return
        ledger = Ledger(self._store)
        ledger.read((), entries)
        for key, text, ref, original in self._cached:
            if not ledger.holds(ref):
                ledger.put(original, ref)
            if not ledger.holds(NOTE + key):
                ledger.note(key, text)
        ledger.write()
        self.faults += filter(None, [ledger.failure])
