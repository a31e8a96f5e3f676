"""A store in one file, shared by the threads and processes of one machine."""

import json
import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from tersely._errors import ConfigError, StoreError
from tersely.store._base import DEFAULT_NAMESPACE, RECORD_SECONDS, BrokenStoreError, Records, Store

_SCHEMA_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"trsl")
_LOCK_WAIT_SECONDS = 30
_CREATING = threading.Lock()
_DAMAGED = "The file is damaged, or is not a store. Move it away to start a new one."
# SQLite's own words for these do not name the cause.
_ADVICE = {
    sqlite3.SQLITE_BUSY: f"Another process has held it for {_LOCK_WAIT_SECONDS} seconds.",
    sqlite3.SQLITE_CANTOPEN: "The path must name a file that you may read and write.",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_ERROR: _DAMAGED,  # our statements fail only if the schema is not ours
    sqlite3.SQLITE_IOERR: "The disk is full or failing, or the file has reached a size limit.",
    sqlite3.SQLITE_NOTADB: _DAMAGED,
}
_AMONG = "namespace = ? AND key IN (SELECT value FROM json_each(?))"
_SCHEMA = """
CREATE TABLE entries (
    namespace TEXT NOT NULL,
    key TEXT NOT NULL,
    saved REAL NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (namespace, key)
)
"""
# Added on first use. Code that knows only `entries` can go on using the file, so the version stays.
_RECORDS_SCHEMA = """
CREATE TABLE IF NOT EXISTS records (
    namespace TEXT NOT NULL,
    key TEXT NOT NULL,
    variant TEXT NOT NULL,
    saved REAL NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (namespace, key, variant)
)
"""


def _add_records_table(db: sqlite3.Connection) -> None:
    db.execute(_RECORDS_SCHEMA)
    db.execute("CREATE INDEX IF NOT EXISTS records_by_age ON records (saved)")


class SQLiteStore(Store):
    """Keeps originals in a file that only its owner can read: by default, in the user's data folder."""

    def __init__(
        self, path: str | os.PathLike[str] | None = None, *, namespace: str = DEFAULT_NAMESPACE
    ) -> None:
        super().__init__(namespace=namespace)
        if path is None:
            import platformdirs

            path = platformdirs.user_data_path("tersely", appauthor=False) / "store.db"
        if not isinstance(path, str | os.PathLike) or not str(path) or "\0" in str(path):
            raise ConfigError(f"path must be the path of a file, not {path!r}.")
        if "://" in str(path):
            raise ConfigError("SQLiteStore takes the path of a file. For a URL, use RedisStore.")
        self.path = Path(os.path.expanduser(path)).absolute()

    def _add(self, key: str, data: bytes) -> bytes:
        with self._transaction(write=True) as db:
            return self._insert(db, key, data)

    def _read(self, key: str) -> bytes | None:
        with self._transaction(write=False) as db:
            return self._select(db, key)

    def _read_records(self, keys: Sequence[str], entries: Sequence[str] = ()) -> tuple[Records, set[str]]:
        found: Records = {}
        with self._transaction(write=False) as db:
            if db.execute("SELECT 1 FROM sqlite_master WHERE name = 'records'").fetchone():
                for key, variant, data in db.execute(
                    f"SELECT key, variant, CAST(data AS BLOB) FROM records WHERE {_AMONG} AND +saved > ?",
                    (self.namespace, json.dumps(keys), time.time() - RECORD_SECONDS),
                ):
                    found.setdefault(key, {})[variant] = data
            present = db.execute(
                f"SELECT key FROM entries WHERE {_AMONG}", (self.namespace, json.dumps(entries))
            )
            return found, {key for (key,) in present}

    def _write(
        self, originals: Mapping[str, bytes], records: Records, renewed: Sequence[str] = ()
    ) -> set[str]:
        now = time.time()
        rows = [
            (self.namespace, key, variant, now, data)
            for key, variants in records.items()
            for variant, data in variants.items()
        ]
        with self._transaction(write=True) as db:
            _add_records_table(db)
            db.execute("DELETE FROM records WHERE saved <= ?", (now - RECORD_SECONDS,))
            db.executemany(
                "INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?)", (r for r in rows if r[-1])
            )
            db.executemany(
                "DELETE FROM records WHERE namespace = ? AND key = ? AND variant = ?",
                (row[:3] for row in rows if not row[-1]),
            )
            db.execute(
                f"UPDATE entries SET saved = ? WHERE {_AMONG}", (now, self.namespace, json.dumps(renewed))
            )
            return {ref for ref, data in originals.items() if self._insert(db, ref, data) != data}

    def _delete_until(self, timestamp: float) -> int:
        with self._transaction(write=True) as db:
            _add_records_table(db)
            old = (self.namespace, timestamp)
            db.execute("DELETE FROM records WHERE namespace = ? AND saved <= ?", old)
            return db.execute("DELETE FROM entries WHERE namespace = ? AND saved <= ?", old).rowcount

    def _insert(self, db: sqlite3.Connection, key: str, data: bytes) -> bytes:
        db.execute(
            "INSERT INTO entries VALUES (?, ?, ?, ?)"
            " ON CONFLICT (namespace, key) DO UPDATE SET saved = excluded.saved",
            (self.namespace, key, time.time(), data),
        )
        return self._select(db, key) or b""

    def _select(self, db: sqlite3.Connection, key: str) -> bytes | None:
        row = db.execute(
            "SELECT CAST(data AS BLOB) FROM entries WHERE namespace = ? AND key = ?", (self.namespace, key)
        ).fetchone()
        return None if row is None else row[0]

    @contextmanager
    def _transaction(self, *, write: bool) -> Iterator[sqlite3.Connection]:
        # A connection for each operation: none is ever shared by threads or inherited by a fork.
        try:
            self._create_file()
            with closing(sqlite3.connect(self.path, timeout=_LOCK_WAIT_SECONDS, isolation_level=None)) as db:
                is_new = self._is_new(db)
                if is_new:
                    self.path.chmod(0o600)  # the caller may have made the empty file
                    db.execute("PRAGMA auto_vacuum = FULL")  # so that pruning gives the space back
                if write:
                    db.execute("PRAGMA secure_delete = ON")  # what is deleted or replaced leaves the file
                db.execute("BEGIN IMMEDIATE" if write or is_new else "BEGIN")
                if is_new and self._is_new(db):
                    db.execute(_SCHEMA)
                    db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                    db.execute(f"PRAGMA user_version = {_SCHEMA_VERSION}")
                yield db
                db.execute("COMMIT")
        except UnicodeDecodeError as error:  # SQLite's own message quotes the damaged schema
            raise BrokenStoreError(f"Cannot use the store at {self.path}. {_DAMAGED}") from error
        except (sqlite3.Error, OSError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            cause = f"Cannot use the store at {self.path}: {error}. {_ADVICE.get(code, '')}".rstrip()
            raise (StoreError if code == sqlite3.SQLITE_BUSY else BrokenStoreError)(cause) from error

    def _create_file(self) -> None:
        # Never reopen an existing file: closing it would drop the locks that other threads hold on it.
        with _CREATING:
            if not self.path.exists():
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.path.touch(mode=0o600)

    def _is_new(self, db: sqlite3.Connection) -> bool:
        application, version, tables = db.execute(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if (application, version, tables) == (0, 0, 0):
            return True
        if application != _APPLICATION_ID:
            raise BrokenStoreError(f"{self.path} is another program's database, not a tersely store.")
        if version != _SCHEMA_VERSION:
            raise BrokenStoreError(
                f"The store at {self.path} has schema version {version}, and this tersely reads "
                f"version {_SCHEMA_VERSION}. Upgrade tersely."
            )
        return False
