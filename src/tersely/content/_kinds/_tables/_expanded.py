"""A field on each line and a numbered rule above each record: psql's \\x and MySQL's \\G."""

import re
from collections.abc import Sequence

from tersely.content._kinds._tables._ruled import GOES_ON
from tersely.content._kinds._tables._table import Table, UncertainError

RECORD = r"(?:[-─]\[ RECORD (\d{1,9}) \][-+─┬┼]*+|\*{5,}+ (\d{1,9})\. row \*{5,}+)$"
_RECORD = re.compile(RECORD)
_BARRED = re.compile(r"([^|│]*+)[|│] ?(.*)")
_LABELLED = re.compile(r"([^:]*+): ?(.*)")


def read_expanded(lines: list[str], at: int) -> Table | None:
    if not _RECORD.match(lines[at]):
        return None
    field, counter = (_LABELLED, "row") if lines[at].startswith("*") else (_BARRED, "RECORD")
    names: list[str] = []
    rows: list[Sequence[str]] = []
    bounds = [at]
    while bounds[-1] < len(lines) and (rule := _RECORD.match(lines[bounds[-1]])):
        if int(rule[1] or rule[2]) != len(rows) + 1:
            break
        fields, end = _fields(lines, bounds[-1] + 1, field)
        names = names or [name for name, _ in fields]
        if not names or names != [name for name, _ in fields]:
            raise UncertainError
        rows.append([rule[1] or rule[2], *(value for _, value in fields)])
        bounds.append(end)
    if not rows or _goes_on(lines, bounds[-1]):
        raise UncertainError
    return Table([counter, *names], rows, at, bounds, bounds[-1])


def _goes_on(lines: list[str], end: int) -> bool:
    """Whether a record follows that is not the first of another result."""
    rules = filter(None, map(_RECORD.match, lines[end : end + 20]))
    return next((int(rule[1] or rule[2]) != 1 for rule in rules), False)


def _fields(lines: list[str], at: int, field: re.Pattern[str]) -> tuple[list[tuple[str, str]], int]:
    fields: list[tuple[str, list[str]]] = []
    width = 0
    while at < len(lines) and (found := field.fullmatch(lines[at])) and width in (0, len(found[1])):
        width = len(found[1])
        if name := found[1].strip(" "):
            fields.append((name, [found[2]]))
        elif fields and (parts := fields[-1][1])[-1][-1:] in tuple(GOES_ON):
            parts[-1:] = parts[-1][:-1].rstrip(" "), found[2]
        else:
            raise UncertainError
        at += 1
    return [(name, "\n".join(parts)) for name, parts in fields], at
