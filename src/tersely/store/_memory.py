"""A store that lasts as long as the process."""

import threading
import time

from tersely.store._base import DEFAULT_NAMESPACE, Store


class MemoryStore(Store):
    """Keeps originals in this object."""

    def __init__(self, *, namespace: str = DEFAULT_NAMESPACE) -> None:
        super().__init__(namespace=namespace)
        self._entries: dict[str, tuple[bytes, float]] = {}
        self._lock = threading.Lock()

    def _add(self, key: str, data: bytes) -> bytes:
        with self._lock:
            held = self._entries[key][0] if key in self._entries else data
            self._entries[key] = held, time.time()
        return held

    def _read(self, key: str) -> bytes | None:
        entry = self._entries.get(key)
        return None if entry is None else entry[0]

    def _delete_until(self, timestamp: float) -> int:
        with self._lock:
            old = [key for key, (_, saved) in self._entries.items() if saved <= timestamp]
            for key in old:
                del self._entries[key]
        return len(old)
