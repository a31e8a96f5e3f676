"""Summaries cannot be made again, so they are kept: in the store, and in a cache in front of it."""

from tersely._errors import StoreError, UnknownRefError
from tersely.conversation._cache import Cache
from tersely.store import Store

_CACHE_CHARACTERS = 16_000_000


class Summaries:
    def __init__(self, store: Store | None) -> None:
        self._store = store
        self._cache = Cache[tuple[str, str | None]](_CACHE_CHARACTERS)

    def find(self, key: bytes, original: str, faults: list[StoreError]) -> str | None:
        """Return what stands for `original`, if that is settled. A failing store is added to `faults`."""
        cached = self._cache.get(key)
        try:
            if self._store is None or faults:
                pass
            elif cached:
                if cached[1] and save_if_pruned(self._store, cached[1], original):
                    self._store._remember(key.hex(), cached[0])
            elif (text := self._store._recall(key.hex())) is not None:
                cached = self._cache.add(key, (text, self._store.put(original)), len(text))
        except StoreError as error:
            faults.append(error)
        return cached[0] if cached else None

    def keep(self, key: bytes, text: str, ref: str | None) -> str:
        """Return the text to send, which is another's if a thread or a replica was quicker."""
        if self._store is not None:
            text = self._store._remember(key.hex(), text)
        return self._cache.add(key, (text, ref), len(text))[0]


def save_if_pruned(store: Store, ref: str, original: str) -> bool:
    """A cache may remember a marker for longer than the store keeps its original."""
    try:
        store.get(ref)
    except UnknownRefError:
        store.put(original)
        return True
    return False
