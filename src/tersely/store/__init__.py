"""Where originals are kept, so that every cut can be undone."""

from tersely.store._base import DEFAULT_NAMESPACE, NOTE, Records, Store, require_store
from tersely.store._ledger import Ledger, replace_waiting_records, waiting_records
from tersely.store._memory import BoundedStore, MemoryStore
from tersely.store._redis import RedisStore
from tersely.store._sqlite import SQLiteStore

__all__ = [
    "DEFAULT_NAMESPACE",
    "NOTE",
    "BoundedStore",
    "Ledger",
    "MemoryStore",
    "Records",
    "RedisStore",
    "SQLiteStore",
    "Store",
    "replace_waiting_records",
    "require_store",
    "waiting_records",
]
