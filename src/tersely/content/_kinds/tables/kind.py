"""A text that is mostly tables: each in the table form, and what stands between them as it is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from tersely.content._codecs.tables.grid import is_worth_reading, rows_title, write_columns
from tersely.content._cutting.kind import Goal, Kind
from tersely.content._cutting.records.rows import record_units, row_units
from tersely.content._cutting.units import ESSENTIAL, IMPORTANT, Grain, Unit, append_units
from tersely.content._kinds.code import CODE
from tersely.content._kinds.json.received import as_received, units_as_received
from tersely.content._kinds.plain import TEXT
from tersely.content._kinds.tables.aligned import HEADER, read_aligned
from tersely.content._kinds.tables.expanded import RECORD, read_expanded
from tersely.content._parsers.tables.ruled import RULE, read_ruled
from tersely.content._parsers.tables.table import Table, UncertainError
from tersely.content._patterns.truncation import Gap, gap_before, gap_in, has_inline_notice
from tersely.content._records.columns import columns_of
from tersely.content._records.syntax import FIRST
from tersely.content._records.values import quote
from tersely.content._text import join_like, lines_of, parsed_once

_SAMPLE = 2048  # a table starts within this many characters, and its rule ends within the next figure
_WIDEST = 16_000
_SIGN = re.compile(rf"^(?:{RULE}|{RECORD}|{HEADER}| *+-++(?: ++-++)++ *+$)", re.M)
_TEXT_TITLE = "text "
_NEEDS_NO_QUOTES = re.compile(r'[^ "|][^|]*+(?<! )|"(?! )[^"\\|]*+(?<! )"')
_DOTS = frozenset(("..", "...", "…", "·", "⋮"))
_LINES_TO_NOTICE = 4
_FEWEST_ROWS = 2
_CAPTION = 400  # characters; so little text beside a table is its title or its count


@dataclass
class _Page:
    lines: list[str]
    tables: list[Table]

    @property
    def gap(self) -> Gap:
        if any(table.extent for table in self.tables):
            return Gap.SURE
        return max(gap_in("\n".join(self.lines)), *(_gap_below(table, self.lines) for table in self.tables))

    def parts(self) -> Iterator[tuple[int, list[str], Table | None]]:
        """Each table, with the lines before it and where they start. The last lines have no table."""
        start = 0
        for table in self.tables:
            yield start, self.lines[start : table.start], table
            start = table.end
        yield start, self.lines[start:], None


def _find_tables(lines: list[str]) -> Iterator[Table]:
    at = free = 0
    while at < len(lines):
        try:
            table = read_ruled(lines, at) or read_expanded(lines, at) or read_aligned(lines, at)
            table = table and _as_far_as_whole(table, lines)
            if table and table.may_have_false_rows:
                raise UncertainError
        except UncertainError:
            while at < len(lines) and lines[at].strip():
                at += 1
            continue
        if table and len(table.rows) >= _FEWEST_ROWS and table.start >= free:
            yield table
            free = table.end
        at = table.end if table else at + 1


def _as_far_as_whole(table: Table, lines: list[str]) -> Table:
    """A table that something else cut short must not be given a total."""
    if any(row[-1] in _DOTS and _DOTS.issuperset(filter(None, row)) for row in table.rows):
        raise UncertainError  # the dots stand for rows, as in a data frame
    # In several rows, such notices are about their cells.
    broken = [at for at in range(table.bounds[0], table.bounds[-1]) if has_inline_notice(lines[at])]
    if len(broken) == 1 and table.end == table.bounds[-1] and (gap := gap_in(lines[broken[0]])):
        if broken[0] < table.bounds[-2] or gap < Gap.SURE:
            raise UncertainError
        return replace(
            table, rows=table.rows[:-1], bounds=table.bounds[:-1], end=table.bounds[-2], extent=FIRST
        )
    return replace(table, extent=FIRST) if _gap_below(table, lines) is Gap.SURE else table


def _gap_below(table: Table, lines: list[str]) -> Gap:
    return gap_before("\n".join(lines[table.end : table.end + _LINES_TO_NOTICE]))


@parsed_once
def _read_page(text: str) -> _Page | None:
    end = text.find("\n", _SAMPLE, _WIDEST)
    if not _SIGN.search(text, 0, end if end > 0 else _WIDEST):
        return None
    lines = lines_of(text)
    page = _Page(lines, list(_find_tables(lines)))
    rest = "\n".join(line for _, between, _ in page.parts() for line in between)
    return page if page.tables and 2 * len(rest) < len(text) and not CODE.detect(rest) else None


def _forms(text: str) -> Iterator[str]:
    if not (page := _read_page(text)):
        return
    lines: list[str] = []
    for _, between, table in page.parts():
        lines += between
        if table:
            drawn = page.lines[table.start : table.end]
            written = _written(table)
            lines += written if is_worth_reading("\n".join(written), "\n".join(drawn)) else drawn
    form = join_like(text, lines)
    yield as_received(form, text, page.gap)


def _written(table: Table) -> list[str]:
    """A cell such as [kthreadd] needs no quotes once the title says that it is text, not a list."""
    columns, title = columns_of(table.names, table.rows), rows_title(len(table.rows), table.extent)
    if any(cell.startswith(("[", "{", '"')) for row in table.rows for cell in row):
        title = _TEXT_TITLE + title
        for column in columns:
            column.cells = {row: _as_text(cell) for row, cell in column.values.items()}
    return write_columns(title, columns)


def _as_text(cell: str) -> str:
    return cell if _NEEDS_NO_QUOTES.fullmatch(cell) and cell.isprintable() else quote(cell)


def _split(text: str, goal: Goal) -> list[Unit]:
    if not (page := _read_page(text)):
        return TEXT.split(text, goal)
    units: list[Unit] = []
    for start, between, table in page.parts():
        first = len(units)
        append_units(units, _between(between, goal), line=start + 1)
        if not table:
            break
        title = [at for at in range(first, len(units)) if units[at].text.strip()][-1:]
        if goal.own_lines:
            more = _own_lines(page.lines, table, goal)
        else:
            more = record_units(
                rows_title(len(table.rows), table.extent), columns_of(table.names, table.rows), goal
            )
        append_units(units, more, needs=tuple(title))
    return units_as_received(units, page.gap)


def _between(lines: list[str], goal: Goal) -> list[Unit]:
    if not lines:
        return []
    text = "\n".join(lines) + "\n"
    kind, text = goal.kinds.inner(text) if len(text) > _CAPTION and not goal.own_lines else (TEXT, text)
    units = kind.split(text, goal)
    for unit in units if len(text) <= _CAPTION else ():
        unit.worth = IMPORTANT if unit.text.strip() else 0.0
    for unit in units[:1]:
        unit.lead = "\n"
    return units


def _own_lines(lines: list[str], table: Table, goal: Goal) -> list[Unit]:
    head, foot = lines[table.start : table.bounds[0]], lines[table.bounds[-1] : table.end]
    units = [Unit("\n".join(head), ESSENTIAL, grain=Grain("header"))] if head else []
    needs = (0,) if head else ()
    rows = ["\n".join(lines[start:end]) for start, end in pairwise(table.bounds)]
    units += row_units(rows, columns_of(table.names, table.rows), goal.query, needs)
    return units + [Unit(line, IMPORTANT, needs, count=0) for line in foot]


TEXT_TABLE = Kind("table", lambda text: _read_page(text) is not None, _split, _forms, can_keep_lines=True)
