"""Where originals are kept, so that every cut can be undone."""

from tersely.store._base import Store
from tersely.store._memory import MemoryStore
from tersely.store._redis import RedisStore
from tersely.store._sqlite import SQLiteStore

__all__ = ["MemoryStore", "RedisStore", "SQLiteStore", "Store"]
