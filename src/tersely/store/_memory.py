"""A store that lasts as long as the process."""

import threading
import time
from collections import OrderedDict
from collections.abc import Mapping, Sequence

from tersely.store._base import DEFAULT_NAMESPACE, RECORD_SECONDS, Records, Store

_CAPACITY = 128_000_000
_ENTRY_OVERHEAD = 300
_IN_USE_SECONDS = 900  # a model may still be answering the request that carried it


class MemoryStore(Store):
    """Keeps originals in this object."""

    def __init__(self, *, namespace: str = DEFAULT_NAMESPACE) -> None:
        super().__init__(namespace=namespace)
        self._entries: dict[str, tuple[bytes, float]] = {}
        self._records: OrderedDict[str, tuple[dict[str, bytes], float]] = OrderedDict()  # the oldest first
        self._lock = threading.Lock()

    def _add(self, key: str, data: bytes) -> bytes:
        with self._lock:
            held = self._entries[key][0] if key in self._entries else data
            self._entries[key] = held, time.time()
        return held

    def _read(self, key: str) -> bytes | None:
        entry = self._entries.get(key)
        return None if entry is None else entry[0]

    def _read_records(self, keys: Sequence[str], entries: Sequence[str] = ()) -> tuple[Records, set[str]]:
        with self._lock:
            self._drop_records(time.time() - RECORD_SECONDS)
            records = {key: self._records[key][0] for key in keys if key in self._records}
            return records, {key for key in entries if key in self._entries}

    def _write(
        self, originals: Mapping[str, bytes], records: Records, renewed: Sequence[str] = ()
    ) -> set[str]:
        taken = {ref for ref, data in originals.items() if self._add(ref, data) != data}
        for key in renewed:
            if (data := self._read(key)) is not None:
                self._add(key, data)
        with self._lock:
            for key, variants in records.items():
                held, _ = self._records.pop(key, ({}, 0.0))
                kept = {name: data for name, data in (held | variants).items() if data}
                self._records[key] = kept, time.time()
        return taken

    def _drop_records(self, until: float) -> None:
        while self._records and next(iter(self._records.values()))[1] <= until:
            self._records.popitem(last=False)

    def _delete_until(self, timestamp: float) -> int:
        with self._lock:
            self._drop_records(timestamp)
            old = [key for key, (_, saved) in self._entries.items() if saved <= timestamp]
            for key in old:
                del self._entries[key]
        return len(old)


class BoundedStore(MemoryStore):
    """Forgets what was used longest ago. For callers whose requests hold the originals, to be saved again."""

    def __init__(self, capacity: int = _CAPACITY) -> None:
        super().__init__()
        self._capacity = capacity
        self._written = 0  # bytes, since the size was last checked

    def _write(
        self, originals: Mapping[str, bytes], records: Records, renewed: Sequence[str] = ()
    ) -> set[str]:
        taken = super()._write(originals, records, renewed)
        self._written += _size(originals) + sum(map(_size, records.values()))
        if self._written > self._capacity // 8:
            self._written = 0
            self._trim()
        return taken

    def _trim(self) -> None:
        with self._lock:
            sizes = [(saved, len(data)) for data, saved in self._entries.values()]
            sizes += [(saved, _size(variants)) for variants, saved in self._records.values()]
        total = 0
        for saved, size in sorted(sizes, reverse=True):
            if (total := total + size) > self._capacity and saved <= time.time() - _IN_USE_SECONDS:
                self._delete_until(saved)
                return


def _size(values: Mapping[str, bytes]) -> int:
    return sum(_ENTRY_OVERHEAD + len(data) for data in values.values())
