"""One request's business with a store: at most one read and one write, and no second try after a failure."""

from collections.abc import Iterable, Mapping, Sequence

from tersely._errors import StoreError
from tersely.store._base import NOTE, BrokenStoreError, Records, Store, encode, refs_of

_BACKLOG_BYTES = 32_000_000
_ORIGINAL = "original:"  # one waits among the records, under this key and its reference


class Ledger:
    """Records of what was sent, and the originals that they name."""

    def __init__(self, store: Store, failure: StoreError | None = None) -> None:
        self.failure = failure
        self._is_read = False
        self._present: set[str] = set()  # the entries that were asked for and are there
        self.pruned_at = store._pruned_at
        self._store = store
        self._found: Records | None = None
        self._originals: dict[str, bytes] = {}
        self._records: Records = {}
        self._taken: set[str] = set()  # short references that turned out to name other texts

    @property
    def is_unreachable(self) -> bool:
        """Whether the records could not be read, though the store may well hold them."""
        return (
            self._found is not None and not self._is_read and not isinstance(self.failure, BrokenStoreError)
        )

    def read(self, keys: Sequence[str], entries: Iterable[str] = ()) -> Records:
        """The records under these keys. Only the first call asks the store.

        entries: the references and notes that the request carries. `write` renews those that are there.
        """
        if self._found is None:
            self._found = {}
            try:
                if not self.failure:
                    self._found, self._present = self._store._read_records(keys, list(entries))
                    self._is_read = True
            except StoreError as error:
                self.failure = error
        backlog = self._store._backlog
        return _merged(self._found, {key: waiting for key in keys if (waiting := backlog.get(key))})

    def holds(self, entry: str) -> bool:
        """Whether `read` found it in the store."""
        return entry in self._present

    def has_record(self, key: str) -> bool:
        """Whether `read` found it in the store."""
        return key in (self._found or ())

    def is_waiting(self, key: str) -> bool:
        """Whether this record was made during the outage that still lasts."""
        return self.failure is not None and key in self._store._backlog

    def note(self, key: str, text: str) -> None:
        """Save again a note that the store has lost."""
        self._originals[NOTE + key] = encode(text)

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
        """Save what was put and recorded. If this is False, none of it may be relied on: work again.

        After an earlier failure it waits in memory, until a later request finds the store working.
        """
        new = self._records | {_ORIGINAL + ref: {"": data} for ref, data in self._originals.items()}
        self._originals, self._records = {}, {}
        if self.failure:
            replace_waiting_records(self._store, (), new)
            return True
        waiting = waiting_records(self._store)
        if not (records := _merged(waiting, new)) and not self._present:
            return True
        keys = [key for key in records if key.startswith(_ORIGINAL)]
        originals = {key.removeprefix(_ORIGINAL): records.pop(key)[""] for key in keys}
        try:
            taken = self._store._write(originals, records, list(self._present)) - self._taken
        except StoreError as error:
            self.failure = error
            return False
        replace_waiting_records(self._store, waiting, {})
        taken = {ref for ref in taken if not ref.startswith(NOTE)}
        self._taken |= taken
        return not taken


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
