"""The lines of the table form that later lines cannot be read without."""

import re
from collections.abc import Iterator, Sequence

from tersely import _markers
from tersely.content._records import syntax as syntax

_TITLE = re.compile(r"(?:^|: )(table of|list of|object with) (?:the first )?([0-9]{1,9}) [\w ]{4,30}$")
_OPENING = re.compile(rf': (?:({syntax.TEXT_FENCE}"*+)|{syntax.HOLDS_JSON}[\w ,()]*+)$')
_OMITTED = re.compile(r"\[… ([0-9]{1,9}) of [0-9]+ (?:row|item)")
_NOTES = (syntax.EVERY_ROW, syntax.MOST_ROWS, syntax.KEY_ORDER, _markers.START)
_HEADERS = (syntax.COLUMNS, syntax.MORE_COLUMNS)


def table_heads(lines: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The index of each such line, and of the last line that needs it, in no particular order."""
    unclosed: list[tuple[int, str]] = []  # the index of each string's opening, and the line that ends it
    parents: list[int] = []  # the titles that a table of `[*]` rows would stand under
    at = 0
    while at < len(lines):
        line, end = lines[at], at
        if line.endswith("s") and (title := _TITLE.search(line)):
            heads = list(_heads_of_table(lines, at, int(title[2]), is_list=title[1] != "table of"))
            end = heads[-1][1]
            parents = [*parents[: line.count(syntax.EACH)], at]
            yield from heads
            yield from ((parent, end) for parent in parents[:-1])
        elif unclosed and line == unclosed[-1][1]:
            yield unclosed.pop()[0], at
        elif line.startswith(_markers.START + _markers.INCOMPLETE):
            yield at, len(lines) - 1
            while len(unclosed) > 1 and unclosed[-1][1] == syntax.END_OF_JSON:
                yield unclosed.pop()[0], at
        elif ": " in line and (opening := _OPENING.search(line)):
            unclosed.append((at, opening[1] or syntax.END_OF_JSON))
        at = end + 1
    yield from ((start, len(lines) - 1) for start, _ in unclosed)


def _heads_of_table(
    lines: Sequence[str], title: int, rows: int, *, is_list: bool
) -> Iterator[tuple[int, int]]:
    at = title + 1
    while (
        not is_list
        and at < len(lines)
        and lines[at].startswith(_NOTES)
        and _markers.INCOMPLETE not in lines[at]
    ):
        at += 1
    notes = range(title + 1, at)
    if is_list:
        at = _after_rows(lines, at, rows)
    while at < len(lines) and lines[at].startswith(_HEADERS):
        header, at = at, _after_rows(lines, at + 1, rows)
        yield header, at - 1
    yield from ((note, at - 1) for note in (*notes, title))


def _after_rows(lines: Sequence[str], at: int, rows: int) -> int:
    while rows > 0 and at < len(lines):
        omitted = _OMITTED.match(lines[at])
        rows -= int(omitted[1]) if omitted else 1
        at += 1
    return at
