"""Separated values: constant columns are stated once, and a cut keeps whole rows under their header."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import compress, islice

from tersely.content._codecs.tables.grid import constants_marker, rows_title
from tersely.content._cutting.kind import Goal, Kind
from tersely.content._cutting.lines import grouped, line_units
from tersely.content._cutting.ranking.query import Query
from tersely.content._cutting.records.rows import record_units
from tersely.content._cutting.records.scores import rate_records
from tersely.content._cutting.records.states import MOST_STATES, States
from tersely.content._cutting.units import ESSENTIAL, IMPORTANT, ROW, Grain, Unit, append_units
from tersely.content._kinds.csv.tables import SAMPLE_ROWS, Row, Table, find_tables
from tersely.content._kinds.json.received import as_received, units_as_received
from tersely.content._patterns.truncation import Gap, gap_before, gap_in
from tersely.content._records.columns import columns_of
from tersely.content._records.values import quote
from tersely.content._text import join_like, parsed_once

_CELLS_RATED_TOGETHER = 20_000
_FEWEST_ROWS_TO_SHARE = 3
_FEW_TABLES = 8  # with more, their headers alone could fill a budget
_PLAIN = re.compile(r"[\w./:@+-]+(?: [\w./:@+-]+)*")
_EMPTY = "(empty)"

Constants = dict[int, str]  # the cell as it is written, by column


def _written_cells(row: Row, separator: str) -> list[str]:
    """With their quotes: to a database, an empty cell is null and "" is text."""
    cells, text = row
    if '"' not in text:
        return cells
    written, start = [], 0
    for cell in cells:
        length = len(cell) + (cell.count('"') + 2 if text.startswith('"', start) else 0)
        written.append(text[start : start + length])
        start += length + len(separator)
    return written


def _constants(table: Table) -> Constants:
    # Tab-separated cells are often written with no quoting rules, so their quotes must stay as they are.
    has_loose_quotes = table.separator == "\t" and '"' in table.body
    # If the first row were data, stating the constants would drop its own values.
    if not table.has_header or table.records < _FEWEST_ROWS_TO_SHARE or table.misfits or has_loose_quotes:
        return {}
    constants: Constants | None = None
    least_filled = len(table.header)
    for row in islice(table.rows(), 1, None):
        if row[1]:
            cells = _written_cells(row, table.separator)
            shared = dict(enumerate(cells)) if constants is None else constants
            constants = {at: cell for at, cell in shared.items() if cells[at : at + 1] == [cell]}
            least_filled = min(least_filled, len(cells) - cells.count(""))
            if not constants:
                return {}
    # A row must not become blank, or it could not be told from the blank lines.
    return constants if constants and least_filled > sum(map(bool, constants.values())) else {}


@parsed_once
def _tables_with_constants(text: str) -> list[tuple[Table, Constants]]:
    return [(table, _constants(table)) for table in find_tables(text)]


def _stated(cell: str) -> str:
    if cell.startswith('"'):
        return quote(cell[1:-1].replace('""', '"'))
    return cell if _PLAIN.fullmatch(cell) else quote(cell) if cell else _EMPTY


def _shown_rows(table: Table, constants: Constants) -> Iterator[Row]:
    """The header, with the constant columns stated above it, and each row without them."""
    if not constants:
        yield from table.rows()
        return
    names = [name if _PLAIN.fullmatch(name) else quote(name) for name in table.header]
    above = (
        constants_marker(((at, names[at], _stated(cell)) for at, cell in constants.items()), len(names))
        + "\n"
    )
    varies = [at not in constants for at in range(len(names))]
    for row in table.rows():
        yield row[0], above + table.separator.join(compress(_written_cells(row, table.separator), varies))
        above = ""


def _state_constants_once(text: str) -> Iterator[str]:
    tables = _tables_with_constants(text)
    if any(constants for _, constants in tables):
        parts = (
            [*table.title, *(row for _, row in _shown_rows(table, constants)), *table.footer]
            for table, constants in tables
        )
        form = join_like(text, [line for part in parts for line in part])
        yield as_received(form, text, _gap(text))


def _gap(text: str) -> Gap:
    return max(gap_in(text), gap_before("\n".join(find_tables(text)[-1].footer)))


def _split(text: str, goal: Goal) -> list[Unit]:
    tables = _tables_with_constants(text)
    units: list[Unit] = []
    for table, constants in tables:
        first = len(units)
        units += (
            Unit(line, IMPORTANT if line.strip() else 0.0, count=int(bool(line))) for line in table.title
        )
        # Among several tables, the title says which one a row is from.
        title = [at for at in range(first, len(units)) if units[at].count and tables[1:]][-1:]
        more = _table_units(table, {} if goal.own_lines else constants, goal)
        if len(tables) > _FEW_TABLES:
            more[0].worth = 0.0
        append_units(units, more, needs=tuple(title))
        units += (Unit(line, ESSENTIAL * bool(line), count=int(bool(line))) for line in table.footer)
    return units_as_received(units, _gap(text)) if units else line_units(text)


def _table_units(table: Table, constants: Constants, goal: Goal) -> list[Unit]:
    rows = _shown_rows(table, constants)
    _, header = next(rows)
    if not goal.own_lines and not table.misfits and table.records:
        longest = max((written for _, written in islice(_shown_rows(table, constants), 1, None)), key=len)
        if goal.tokenizer.count(header + longest) > goal.budget:
            columns = columns_of(table.header, [row for row, _ in rows if any(row)])
            return record_units(rows_title(table.records), columns, goal)
    row_units = grouped(_row_units(table, rows, goal.query), table.records)
    return [Unit(header, ESSENTIAL, grain=Grain("header")), *row_units]


def _stretches(table: Table, rows: Iterator[Row]) -> Iterator[list[Row]]:
    count = max(1, -(-table.records * len(table.header) // _CELLS_RATED_TOGETHER))
    while stretch := list(islice(rows, max(SAMPLE_ROWS, -(-table.records // count)))):
        yield stretch


def _cell(row: list[str], place: int) -> str:
    return row[place] if place < len(row) else ""


def _states(table: Table, query: Query) -> States:
    counts: dict[int, Counter[str]] = {at: Counter() for at in range(len(table.header)) if table.has_header}
    for stretch in _stretches(table, islice(table.rows(), 1, None)):
        records = [row for row, _ in stretch if any(row)]
        for at, cells in counts.items():
            cells.update([_cell(row, at) for row in records])
        if not (counts := {at: cells for at, cells in counts.items() if len(cells) <= MOST_STATES}):
            break
    return States(
        {at: ((table.header[at],), cells) for at, cells in counts.items()}, counts_first=bool(query)
    )


def _row_units(table: Table, rows: Iterator[Row], query: Query) -> Iterator[Unit]:
    """A very long table is rated a stretch at a time."""
    states = _states(table, query)
    first = 0
    for stretch in _stretches(table, rows):
        records = [row for row, _ in stretch if any(row)]
        worths = iter(rate_records(columns_of(table.header, records), len(records), query, first))
        first += len(records)
        for row, written in stretch:
            unit = Unit(written, 0.0, (0,), count=int(any(row)), grain=ROW, total=table.records)
            if unit.count:
                unit.worth = next(worths)
                states.mark(unit, [_cell(row, at) for at in states.places])
            yield unit


CSV = Kind("csv", lambda text: bool(find_tables(text)), _split, _state_constants_once, can_keep_lines=True)
