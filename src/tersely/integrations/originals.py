"""Where the commands keep originals, and the shell command that reads one back."""

import os
import shlex
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

from tersely._errors import StoreError, UnknownRefError
from tersely.store import DEFAULT_NAMESPACE, MemoryStore, RedisStore, SQLiteStore, Store

_LAUNCH = "launch"
_FILE_NAME = "store.db"


def open_store(location: str | None, namespace: str) -> Store:
    if location and "://" in location:
        return RedisStore(location, namespace=namespace)
    return SQLiteStore(location, namespace=namespace)


def launch_store(location: str, namespace: str) -> Store:
    """In a namespace of its own, so that pruning takes nothing from the other commands."""
    return open_store(location, _LAUNCH if namespace == DEFAULT_NAMESPACE else f"{namespace}.{_LAUNCH}")


def writable_default(namespace: str, keep_days: int) -> str | None:
    """The location of a temporary store if the default one is read-only, as in a sandbox. Otherwise None."""
    if _is_writable(SQLiteStore().path.parent):
        return None
    for folder in _temporary_folders():
        with suppress(OSError):
            folder.mkdir(mode=0o700)
        if _is_private(folder) and _is_writable(folder):
            store = SQLiteStore(folder / _FILE_NAME, namespace=namespace)
            with suppress(StoreError):  # the cut reports a store that does not work
                store.prune(timedelta(days=min(keep_days, timedelta.max.days)))
            return str(store.path)
    return None


def _temporary_folders() -> list[Path]:
    if os.name != "posix":
        return [Path(tempfile.gettempdir(), "tersely")]  # each user has their own
    # Not tempfile's choice, which falls back to the working folder.
    bases = dict.fromkeys([os.environ.get("TMPDIR", ""), "/tmp"])
    return [Path(base, f"tersely-{os.getuid()}") for base in bases if os.path.isabs(base)]


def _is_private(folder: Path) -> bool:
    """In a shared temporary folder, another user may have taken the name first."""
    try:
        found = folder.lstat()
    except OSError:
        return False
    is_ours = os.name != "posix" or (found.st_uid == os.getuid() and not found.st_mode & 0o077)
    return stat.S_ISDIR(found.st_mode) and is_ours


def _is_writable(folder: Path) -> bool:
    """Found by trying, since a sandbox's rules need not show in the permissions."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


class Originals(MemoryStore):
    """Reads those of `launch` and of a sandbox too, since nobody can tell from a cut where it was made."""

    def __init__(self, shared: Store, location: str) -> None:
        super().__init__()
        self._shared, self._location = shared, location

    def get(self, ref: str) -> str:
        errors = []
        for store in self._stores():
            try:
                return store.get(ref)
            except StoreError as error:
                errors.append(error)
                if not isinstance(store, SQLiteStore) and not isinstance(error, UnknownRefError):
                    break  # a server that is down would make us wait again
        raise errors[0]

    def _stores(self) -> Iterator[Store]:
        namespace = self._shared.namespace
        yield self._shared
        yield launch_store(self._location, namespace)
        for folder in _temporary_folders() if _is_default(self._location) else ():
            if _is_private(folder):
                yield SQLiteStore(folder / _FILE_NAME, namespace=namespace)


def _is_default(location: str | None) -> bool:
    return not location or ("://" not in location and SQLiteStore(location).path == SQLiteStore().path)


def expand_command(ref: str, location: str | None, namespace: str) -> str:
    """The shell command that shows an original, from any folder. A model will read it."""
    # With -P, a project's own json.py cannot stand in for Python's.
    program = ["tersely"] if shutil.which("tersely") else [sys.executable, "-P", "-m", "tersely"]
    command = shlex.join([*program, "expand", ref])
    if location and "://" in location:
        url = urlsplit(location)
        has_password = "@" in url.netloc or "password" in url.query
        command += " --store " + ('"$TERSELY_STORE"' if has_password else shlex.quote(location))
    elif not _is_default(location) or os.environ.get("TERSELY_STORE"):
        command += f" --store {shlex.quote(str(SQLiteStore(location or None).path))}"
    if namespace != DEFAULT_NAMESPACE or os.environ.get("TERSELY_NAMESPACE"):
        command += f" --namespace {shlex.quote(namespace)}"
    return command
