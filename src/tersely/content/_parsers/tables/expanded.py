"""A field on each line and a numbered rule above each record: psql's \\x and MySQL's \\G."""

import re
from collections.abc import Sequence

from tersely.content._parsers.tables.cells import Found, UncertainError
from tersely.content._parsers.tables.ruled import GOES_ON

RECORD = r"(?:[-─]\[ RECORD (\d{1,9}) \][-+─┬┼]*+|\*{5,}+ (\d{1,9})\. row \*{5,}+)$"
_RECORD = re.compile(RECORD)
_BARRED = re.compile(r"([^|│]*+)[|│] ?(.*)")
_ROW_COUNT = re.compile(r"\d+ rows? in set")
_LABELLED = re.compile(r"([^:]*+): ?(.*)")


def read_expanded(lines: list[str], index: int) -> Found | None:
    if not _RECORD.match(lines[index]):
        return None
    read, counter = (_labelled_fields, "row") if lines[index].startswith("*") else (_barred_fields, "RECORD")
    names: list[str] = []
    rows: list[Sequence[str]] = []
    bounds = [index]
    while bounds[-1] < len(lines) and (rule := _RECORD.match(lines[bounds[-1]])):
        if int(rule[1] or rule[2]) != len(rows) + 1:
            break
        fields, end = read(lines, bounds[-1] + 1)
        names = names or [name for name, _ in fields]
        if not names or names != [name for name, _ in fields]:
            raise UncertainError
        rows.append([rule[1] or rule[2], *(value for _, value in fields)])
        bounds.append(end)
    if not rows or _goes_on(lines, bounds[-1]):
        raise UncertainError
    return Found([counter, *names], rows, index, bounds, bounds[-1], is_delimited=True)


def _goes_on(lines: list[str], end: int) -> bool:
    """Whether a record follows that is not the first of another result."""
    rules = filter(None, map(_RECORD.match, lines[end : end + 20]))
    return next((int(rule[1] or rule[2]) != 1 for rule in rules), False)


def _labelled_fields(lines: list[str], index: int) -> tuple[list[tuple[str, str]], int]:
    """Nothing marks the further lines of a value: it runs to the next name, record or count of rows."""
    end = index
    while end < len(lines) and not (_RECORD.match(lines[end]) or _ROW_COUNT.match(lines[end])):
        end += 1
    first = _LABELLED.fullmatch(lines[index]) if index < end else None
    if not first:
        raise UncertainError
    fields: list[tuple[str, list[str]]] = []
    for line in lines[index:end]:
        if (found := _LABELLED.fullmatch(line)) and len(found[1]) == len(first[1]):
            fields.append((found[1].strip(" "), [found[2]]))
        else:
            fields[-1][1].append(line)
    is_closed = end < len(lines) and not ((rule := _RECORD.match(lines[end])) and rule[2] == "1")
    if not is_closed and any(line.strip() for line in fields[-1][1][1:]):
        raise UncertainError  # the last value may go on, or other output may follow
    while not is_closed and fields[-1][1][1:]:
        fields[-1][1].pop()
        end -= 1
    return [(name, "\n".join(parts)) for name, parts in fields], end


def _barred_fields(lines: list[str], index: int) -> tuple[list[tuple[str, str]], int]:
    fields: list[tuple[str, list[str]]] = []
    width = 0
    while index < len(lines) and (found := _BARRED.fullmatch(lines[index])) and width in (0, len(found[1])):
        width = len(found[1])
        if name := found[1].strip(" "):
            fields.append((name, [found[2]]))
        elif fields and (parts := fields[-1][1])[-1][-1:] in tuple(GOES_ON):
            parts[-1:] = parts[-1][:-1].rstrip(" "), found[2]
        else:
            raise UncertainError
        index += 1
    return [(name, "\n".join(parts)) for name, parts in fields], index
