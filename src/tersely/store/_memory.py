"""A store that lasts as long as the process."""

import threading
import time
from collections import OrderedDict
from collections.abc import Mapping, Sequence

from tersely.store._base import DEFAULT_NAMESPACE, RECORD_SECONDS, Records, Store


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

    def _read_records(self, keys: Sequence[str]) -> Records:
        with self._lock:
            self._drop_records(time.time() - RECORD_SECONDS)
            return {key: self._records[key][0] for key in keys if key in self._records}

    def _write(self, originals: Mapping[str, bytes], records: Records) -> set[str]:
        taken = {ref for ref, data in originals.items() if self._add(ref, data) != data}
        with self._lock:
            for key, variants in records.items():
                held, _ = self._records.pop(key, ({}, 0.0))
                self._records[key] = {**held, **variants}, time.time()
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
