"""The SQLite file that holds the counts. To record never raises, and soon gives up on a busy file."""

import os
import sqlite3
import time
from collections.abc import Callable, Mapping

from tersely._errors import StoreError
from tersely.integrations._folders import data_folder
from tersely.integrations.stats._counts import NAMES, WHOLE_REQUESTS, WITHOUT_US, Counts

Row = tuple[str, str, str, Counts]  # the day, the command, the tool

_LOCK_WAIT_SECONDS = 0.2
_CUT_SECONDS = 30 * 86400  # for which an expansion still finds its cut
_LONGEST_NAME = 128
# A cut is known only by the last digits of its reference: enough to find it, and no fingerprint of its text.
_REF_DIGITS = 8
# Version 1 had no `bill`, and kept its estimate in these columns of `counts`, which now stay 0.
_FIRST_BILL = {
    "cached_before": (WITHOUT_US, "cached"),
    "fresh_before": (WITHOUT_US, "written"),
    "cached_after": ("Not recorded in detail", "cached"),
    "fresh_after": ("Not recorded in detail", "written"),
}
_COLUMNS = ", ".join([*NAMES, *_FIRST_BILL])
_BILL_KEY = "day, command, model, size, part, kind"
_SCHEMA = (
    f"CREATE TABLE IF NOT EXISTS counts (day, command, tool, {_COLUMNS},"
    " PRIMARY KEY (day, command, tool)) WITHOUT ROWID",
    "CREATE TABLE IF NOT EXISTS cuts (digits PRIMARY KEY, command, tool, made, is_expanded) WITHOUT ROWID",
    f"CREATE TABLE IF NOT EXISTS bill ({_BILL_KEY}, amount, PRIMARY KEY ({_BILL_KEY})) WITHOUT ROWID",
)
_ADD = (
    f"INSERT INTO counts VALUES (?, ?, ?{', ?' * len(NAMES)}{', 0' * len(_FIRST_BILL)})"
    f" ON CONFLICT DO UPDATE SET {', '.join(f'{name} = {name} + excluded.{name}' for name in NAMES)}"
)
_ADD_TO_BILL = (
    "INSERT INTO bill VALUES (?, ?, ?, ?, ?, ?, ?)"
    " ON CONFLICT DO UPDATE SET amount = amount + excluded.amount"
)


def location() -> str:
    return os.path.join(data_folder(), "stats.db")


def record(command: str, by_tool: Mapping[str, Counts]) -> bool:
    """Add to today's counts, and return whether that worked."""
    return _write(lambda db: _add(db, command, by_tool))


def record_result(
    command: str, tool: str, before: int, after: int, ref: str | list[str] | None = None
) -> None:
    """Count the tokens of one result. `ref` names the original of each part that was cut."""
    refs = {ref} if isinstance(ref, str) else set(ref or ())

    def write(db: sqlite3.Connection) -> None:
        _add(db, command, {tool: Counts(tokens_before=before, tokens_after=after, results=1, cuts=len(refs))})
        for name in refs:
            db.execute("DELETE FROM cuts WHERE made < ?", (time.time() - _CUT_SECONDS,))
            cut = (name[-_REF_DIGITS:], command, _printable(tool), int(time.time()))
            db.execute("REPLACE INTO cuts VALUES (?, ?, ?, ?, 0)", cut)

    _write(write)


def record_expansion(ref: str, tokens: int) -> None:
    """Count an answer against the tool whose cut `record_result` was told of. The proxy counts its own."""

    def write(db: sqlite3.Connection) -> None:
        key = (ref.strip()[-_REF_DIGITS:],)
        if cut := db.execute("SELECT command, tool, is_expanded FROM cuts WHERE digits = ?", key).fetchone():
            command, tool, is_expanded = cut
            counts = Counts(tokens_after=tokens, expanded_tokens=tokens, cuts_expanded=1 - is_expanded)
            _add(db, command, {tool: counts})
            db.execute("UPDATE cuts SET is_expanded = 1 WHERE digits = ?", key)

    if os.path.exists(location()):
        _write(write)


def read() -> list[Row]:
    path = location()
    if not os.path.exists(path) or not os.path.getsize(path):
        return []
    try:
        db = sqlite3.connect(path)
        try:
            rows = db.execute(f"SELECT day, command, tool, {_COLUMNS} FROM counts").fetchall()
            has_bill = db.execute("SELECT 1 FROM sqlite_master WHERE name = 'bill'").fetchone()
            amounts = db.execute(f"SELECT {_BILL_KEY}, amount FROM bill").fetchall() if has_bill else []
        finally:
            db.close()
    except sqlite3.Error as error:
        raise StoreError(f"Cannot read the stats in {path}: {error}. Delete it to start again.") from None
    found = {}
    for day, command, tool, *values in rows:
        counts = found[day, command, tool] = Counts(**dict(zip(NAMES, values, strict=False)))
        first = zip(_FIRST_BILL.values(), values[len(NAMES) :], strict=True)
        counts.bill = {("", 0, *key): amount for key, amount in first if amount}
    for day, command, *key, amount in amounts:
        bill = found.setdefault((day, command, WHOLE_REQUESTS), Counts()).bill
        bill[tuple(key)] = bill.get(tuple(key), 0) + amount
    return [(*key, counts) for key, counts in found.items()]


def _add(db: sqlite3.Connection, command: str, by_tool: Mapping[str, Counts]) -> None:
    day = time.strftime("%Y-%m-%d")
    for tool, counts in by_tool.items():
        db.execute(_ADD, (day, command, _printable(tool), *(getattr(counts, name) for name in NAMES)))
        for (model, size, part, kind), amount in counts.bill.items():
            db.execute(_ADD_TO_BILL, (day, command, _printable(model), size, _printable(part), kind, amount))


def _printable(tool: str) -> str:
    """A name comes from a model or a server, and ends up on a terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in tool[:_LONGEST_NAME])


def _write(change: Callable[[sqlite3.Connection], None]) -> bool:
    path = location()
    try:
        if not os.path.exists(path):
            os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        db = sqlite3.connect(path, timeout=_LOCK_WAIT_SECONDS, isolation_level=None)
        try:
            db.execute("PRAGMA synchronous = OFF")  # counts are not worth a wait for the disk
            db.execute("BEGIN IMMEDIATE")
            for statement in _SCHEMA:
                db.execute(statement)
            change(db)
            db.execute("COMMIT")
        finally:
            db.close()
    except (sqlite3.Error, OSError, ValueError):
        return False
    return True
