"""A text that is mostly drawn tables: Markdown, database clients' boxes, and commands' aligned columns."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from tersely.content._blocks import Parse, Section, Table
from tersely.content._code.detect import looks_like_code
from tersely.content._parsers.tables.aligned import HEADER, read_aligned
from tersely.content._parsers.tables.cells import Found, UncertainError
from tersely.content._parsers.tables.expanded import RECORD, read_expanded
from tersely.content._parsers.tables.ruled import RULE, read_ruled
from tersely.content._parsers.wrapped import wrapping
from tersely.content._patterns.truncation import Extent, extent_before, extent_of, has_inline_notice
from tersely.content._text import lines_of

_SAMPLE = 2048  # a table starts within this many characters, and its rule ends within the next figure
_WIDEST = 16_000
_SIGN = re.compile(rf"^(?:{RULE}|{RECORD}|{HEADER}| *+-++(?: ++-++)++ *+$)", re.M)
_DOTS = frozenset(("..", "...", "…", "·", "⋮"))
_LINES_TO_NOTICE = 4
_FEWEST_ROWS = 2


def parse_drawn_tables(text: str, parse: Parse) -> Section | None:
    end = text.find("\n", _SAMPLE, _WIDEST)
    if not _SIGN.search(text, 0, end if end > 0 else _WIDEST):
        return None
    lines = lines_of(text)
    tables = list(_find_tables(lines))

    def joined(start: int, end: int) -> str:
        is_ended = start < end and (end < len(lines) or text.endswith("\n"))
        return "\n".join(lines[start:end]) + "\n" * is_ended

    edges = [0, *(edge for table in tables for edge in (table.start, table.end)), len(lines)]
    around = list(map(joined, edges[::2], edges[1::2]))
    if not tables or 2 * sum(map(len, around)) >= len(text) or looks_like_code("".join(around)):
        return None
    extent = max(extent_of(text), *(_extent_below(table, lines) for table in tables))
    if any(table.extent for table in tables):
        extent = Extent.MAY_BE_PARTIAL  # the title of the table that broke off says so
    parts = [wrapping(around[0], parse)]
    for table, after in zip(tables, around[1:], strict=True):
        block = Table(
            "table",
            joined(table.start, table.end),
            table.names,
            table.rows,
            header_text="\n".join(lines[table.start : table.bounds[0]]),
            row_texts=["\n".join(lines[start:end]) for start, end in pairwise(table.bounds)],
            closing_rule="\n".join(lines[table.bounds[-1] : table.end]),
            extent=table.extent or extent,
        )
        parts += block, wrapping(after, parse)
    return Section("table", text, [part for part in parts if part.text])


def _find_tables(lines: list[str]) -> Iterator[Found]:
    index = free = 0
    while index < len(lines):
        try:
            table = read_ruled(lines, index) or read_expanded(lines, index) or read_aligned(lines, index)
            table = table and _as_far_as_whole(table, lines)
            if table and table.may_have_false_rows:
                raise UncertainError
        except UncertainError:
            while index < len(lines) and lines[index].strip():
                index += 1
            continue
        if table and len(table.rows) >= _FEWEST_ROWS and table.start >= free:
            yield table
            free = table.end
        index = table.end if table else index + 1


def _as_far_as_whole(table: Found, lines: list[str]) -> Found:
    """A table that something else cut short must not be given a total."""
    if any(row[-1] in _DOTS and _DOTS.issuperset(filter(None, row)) for row in table.rows):
        raise UncertainError  # the dots stand for rows, as in a data frame
    # In several rows, such notices are about their cells.
    broken = [index for index in range(table.bounds[0], table.bounds[-1]) if has_inline_notice(lines[index])]
    if len(broken) == 1 and table.end == table.bounds[-1] and (extent := extent_of(lines[broken[0]])):
        if broken[0] < table.bounds[-2] or extent < Extent.PARTIAL:
            raise UncertainError
        return replace(
            table, rows=table.rows[:-1], bounds=table.bounds[:-1], end=table.bounds[-2], extent=Extent.FIRST
        )
    return replace(table, extent=Extent.FIRST) if _extent_below(table, lines) is Extent.PARTIAL else table


def _extent_below(table: Found, lines: list[str]) -> Extent:
    return extent_before("\n".join(lines[table.end : table.end + _LINES_TO_NOTICE]))
