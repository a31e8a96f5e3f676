"""A bounded cache, so that a result is not worked on again with every request."""

import hashlib
import threading
from collections import OrderedDict
from typing import Generic, TypeVar

Value = TypeVar("Value")
_ENTRY_OVERHEAD = 200


class Cache(Generic[Value]):
    """Holds about `capacity` bytes and drops the least recently used. Safe under threads."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._size = 0
        self._entries: OrderedDict[bytes, tuple[Value, int]] = OrderedDict()
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[int]]:
        # Frameworks copy and pickle what they are given; a lock allows neither.
        return Cache, (self._capacity,)

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, key: bytes) -> Value | None:
        with self._lock:
            if (entry := self._entries.get(key)) is None:
                return None
            self._entries.move_to_end(key)
            return entry[0]

    def replace(self, key: bytes, value: Value, size: int = 0) -> None:
        with self._lock:
            self._size -= self._entries.pop(key, (None, 0))[1]
        self.add(key, value, size)

    def add(self, key: bytes, value: Value, size: int = 0) -> Value:
        """Return what the cache holds for `key`: if two threads race, both get the first one's value."""
        with self._lock:
            if key in self._entries:
                return self._entries[key][0]
            if size > self._capacity:  # it would only push out all the others
                return value
            self._entries[key] = value, size + _ENTRY_OVERHEAD
            self._size += size + _ENTRY_OVERHEAD
            while self._size > self._capacity:
                self._size -= self._entries.popitem(last=False)[1][1]
        return value


def digest(*parts: str, after: bytes = b"") -> bytes:
    """A key for these texts in this order, which continues the key `after`."""
    lengths = ",".join(map(str, map(len, parts)))
    return hashlib.sha256(after + f"{lengths}:{''.join(parts)}".encode("utf-8", "surrogatepass")).digest()
