"""One request's business with a store: at most one read and one write, and no second try after a failure."""

from collections.abc import Iterable, Mapping, Sequence

from tersely._errors import StoreError
from tersely.store._base import BrokenStoreError, Records, Store, encode, refs_of

_BACKLOG_BYTES = 32_000_000


class Ledger:
    """Records of what was sent, and the originals that they name."""

    def __init__(self, store: Store) -> None:
        self.failure: StoreError | None = None
        self.is_away = False  # it could not be read, but may well hold what was saved
        self.pruned_at = store._pruned_at
        self._store = store
        self._found: Records | None = None
        self._originals: dict[str, bytes] = {}
        self._records: Records = {}
        self._taken: set[str] = set()  # short references that turned out to name other texts

    def read(self, keys: Sequence[str]) -> Records:
        """The records under these keys. Only the first call asks the store."""
        if self._found is None:
            self._found = {}
            try:
                self._found = {} if self.failure else self._store._read_records(keys)
            except StoreError as error:
                self.failure, self.is_away = error, not isinstance(error, BrokenStoreError)
        backlog = self._store._backlog
        return _merged(self._found, {key: waiting for key in keys if (waiting := backlog.get(key))})

    def put(self, text: str, ref: str | None = None) -> str:
        """Return the reference that `text` will have after `write`."""
        data = encode(text)
        short, full = refs_of(data)
        is_taken = short in self._taken or self._originals.get(short, data) != data
        ref = ref or (full if is_taken else short)
        self._originals[ref] = data
        return ref

    def record(self, key: str, variant: str, data: bytes) -> None:
        self._records.setdefault(key, {})[variant] = data

    def write(self) -> bool:
        """Save what was put and recorded. If this is False, none of it may be relied on: work again."""
        originals, records, store = self._originals, self._records, self._store
        self._originals, self._records = {}, {}
        backlog = waiting_records(store)
        if not self.failure and (originals or records or backlog):
            try:
                taken = store._write(originals, _merged(backlog, records)) - self._taken
            except StoreError as error:
                self.failure = error
                return False
            replace_waiting_records(store, backlog, {})
            self._taken |= taken
            return not taken
        return True

    def postpone(self, key: str, variant: str, data: bytes) -> None:
        """Keep a record in memory until a later request finds the store working."""
        replace_waiting_records(self._store, {}, {key: {variant: data}})


def waiting_records(store: Store) -> Records:
    """What was sent while the store was down. Whoever goes on with those conversations needs it."""
    return store._backlog.copy()


def replace_waiting_records(store: Store, done: Iterable[str], new: Records) -> None:
    backlog = store._backlog
    for key in done:
        backlog.pop(key, None)
    for key, variants in new.items():
        backlog[key] = {**backlog.get(key, {}), **variants}
    size = 0
    for key, variants in reversed(backlog.copy().items()) if new else ():
        size += len(key) + sum(map(len, variants.values()))
        if size > _BACKLOG_BYTES:
            backlog.pop(key, None)


def _merged(older: Mapping[str, dict[str, bytes]], newer: Records) -> Records:
    return {**older, **{key: {**older.get(key, {}), **variants} for key, variants in newer.items()}}
