"""Tables whose columns keep their order, as in CSV or a query's result. Constant columns are stated once."""

import csv
import json
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from itertools import compress

from tersely import _markers
from tersely.content._blocks import Table
from tersely.content._codecs.form import Heading, Title, count_lines
from tersely.content._codecs.tables.reader import is_same
from tersely.content._codecs.tables.scanner import NO_VALUE, Scanner, assemble
from tersely.content._codecs.tables.writer import grid
from tersely.content._patterns.truncation import Extent
from tersely.content._records import syntax
from tersely.content._records.columns import Column, columns_of, unique_names
from tersely.content._records.syntax import Path
from tersely.content._records.values import Value, quote

_FEWEST_ROWS_TO_SHARE, _FEWEST_CSV_ROWS_TO_SHARE = 4, 3
_TEXT_TITLE = "text "  # says that a cell such as [kthreadd] is text, not a list
_EMPTY = "(empty)"
_QUOTED = r'"(?:[^"\\]++|\\.)*+"'
_OWN_QUOTES = r'"(?! )[^"\\|]*+(?<! )"'  # a cell that is in quotes itself, and would need none
_BARE_TEXT = re.compile(rf'[^ "|][^|]*+(?<! )|{_OWN_QUOTES}')
_TEXT_CELL = re.compile(rf"(?:({_OWN_QUOTES})|({_QUOTED})|([^|]*+))\|")
_PLAIN_CSV_CELL = re.compile(r"[\w./:@+-]+(?: [\w./:@+-]+)*")
_CONSTANT = re.compile(rf'((?:{_QUOTED}|[^="])++)=({_QUOTED}|.*?)(?: \(column (\d+)\))?(?:, |\]$)')

Constant = tuple[int, str, str]  # the place and name of a column, and its one cell


def encode_table(table: Table) -> list[str]:
    """Empty if there is nothing to gain."""
    if table.separator:
        notes, header, rows = csv_lines(table)
        return [*notes, header, *rows] if notes else []
    columns = columns_of(table.names, table.rows)
    for column in columns:
        column.cells = {row: _text_cell(cell) for row, cell in column.values.items()}
    needs_saying = any(cell.startswith(("[", "{", '"')) for row in table.rows for cell in row)
    title = _TEXT_TITLE * needs_saying + syntax.table_title(len(table.rows), table.extent)
    return write_grid(title, columns, table.extent)


def decodes_to_table(lines: Sequence[str], table: Table) -> bool:
    try:
        if table.separator:
            return _decode_csv(lines, table.separator) == [list(table.names), *map(list, table.rows)]
        names, rows = _decode_grid(lines, _text_cells)
    except (ValueError, csv.Error):
        return False
    return names == [(name,) for name in unique_names(table.names)] and rows == list(map(list, table.rows))


def decodes_to_records(lines: Sequence[str], records: list[Value]) -> bool:
    try:
        paths, rows = _decode_grid(lines, lambda line: Scanner(line).cells())
        fields = (
            [field for field in zip(paths, row, strict=True) if field[1] is not NO_VALUE] for row in rows
        )
        return is_same(records, list(map(assemble, fields)))
    except ValueError:
        return False


def write_grid(title: str, columns: Sequence[Column], extent: Extent = Extent.WHOLE) -> list[str]:
    rows = columns[0].rows
    constants = [
        (place, column.name, column.cells[0])
        for place, column in enumerate(columns)
        if column.is_constant and rows >= _FEWEST_ROWS_TO_SHARE and _can_be_stated(column)
    ]
    notes = [_constants_marker(constants, len(columns), extent)]
    if not constants or len(columns) - len(constants) < 2 or not _markers.MARKER.fullmatch(notes[0]):
        constants, notes = [], []
    stated = {place for place, _, _ in constants}
    cells = [(column.name, column.cells) for place, column in enumerate(columns) if place not in stated]
    below = [*(Heading(note, rows + 1) for note in notes), *grid(syntax.COLUMNS, cells, range(rows))]
    return [Title(title, len(below)), *below]


def _can_be_stated(column: Column) -> bool:
    return not any(mark in column.name + column.cells[0] for mark in (", ", "]", "\n", "(column "))


def _decode_grid(
    lines: Sequence[str], read_row: Callable[[str], list[Value]]
) -> tuple[list[Path], list[list[Value]]]:
    constants = _read_constants(lines[1]) if _markers.states_fields(lines[1]) else []
    header, *body = "\n".join(lines[1 + bool(constants) :]).split("\n")
    paths = [paths[0] for _, paths in Scanner(header).header(syntax.COLUMNS)]
    names = [(place, Scanner(name).path()) for place, name, _ in constants]
    cells = [(place, read_row(cell)[0]) for place, _, cell in constants]
    return _with_constants(paths, names), [_with_constants(read_row(line), cells) for line in body]


def _text_cell(cell: str) -> str:
    return cell if _BARE_TEXT.fullmatch(cell) and cell.isprintable() else quote(cell)


def _text_cells(line: str) -> list[str]:
    if '"' not in line:
        return line.split(syntax.SEPARATOR)
    cells = _TEXT_CELL.findall(line + syntax.SEPARATOR)
    return [json.loads(quoted) if quoted else own or bare for own, quoted, bare in cells]


def _constants_marker(constants: Iterable[Constant], width: int, extent: Extent) -> str:
    """Those at the end need no place."""
    fields: list[str] = []
    for place, name, cell in sorted(constants, reverse=True):
        is_at_end = place == width - 1 - len(fields)
        fields.append(f"{name}={cell}" if is_at_end else f"{name}={cell} (column {place + 1})")
    return _markers.every_row_has(", ".join(reversed(fields)), may_be_partial=bool(extent))


def _read_constants(marker: str) -> list[Constant]:
    found = _CONSTANT.findall(marker.partition(" also has ")[2])
    return [(int(place) - 1 if place else sys.maxsize, name, cell) for name, cell, place in found]


def _with_constants(row: list[Value], constants: Iterable[tuple[int, Value]]) -> list[Value]:
    for place, cell in constants:
        row.insert(place, cell)
    return row


def csv_lines(table: Table) -> tuple[list[str], str, Sequence[str]]:
    """The marker for its constant columns if it has any, and the header and rows without those columns."""
    if not (constants := _csv_constants(table)):
        return [], table.header_text, table.row_texts
    varies = [place not in constants for place in range(len(table.names))]
    header, *rows = (
        table.separator.join(compress(_written_cells(cells, text, table.separator), varies))
        for cells, text in zip([table.names, *table.rows], [table.header_text, *table.row_texts], strict=True)
    )
    stated = ((place, _stated(table.names[place]), _stated_cell(cell)) for place, cell in constants.items())
    marker = _constants_marker(stated, len(table.names), table.extent)
    return [Title(marker, count_lines([header, *rows]))], Heading(header, count_lines(rows)), rows


def _csv_constants(table: Table) -> dict[int, str]:
    """The cell as it is written, by column."""
    # Tab-separated cells are often written with no quoting rules, so their quotes must stay as they are.
    has_loose_quotes = table.separator == "\t" and '"' in table.text
    # If the first row were data, stating the constants would drop its own values.
    if not table.has_header or len(table.rows) < _FEWEST_CSV_ROWS_TO_SHARE or has_loose_quotes:
        return {}
    constants: dict[int, str] | None = None
    least_filled = len(table.names)
    for row, text in zip(table.rows, table.row_texts, strict=True):
        if text:
            cells = _written_cells(row, text, table.separator)
            shared = dict(enumerate(cells)) if constants is None else constants
            constants = {place: cell for place, cell in shared.items() if cells[place : place + 1] == [cell]}
            least_filled = min(least_filled, len(cells) - cells.count(""))
            if not constants or len(cells) != len(table.names):
                return {}
    # A row must not become blank, or it could not be told from the blank lines.
    return constants if constants and least_filled > sum(map(bool, constants.values())) else {}


def _written_cells(cells: Sequence[str], text: str, separator: str) -> Sequence[str]:
    """With their quotes: to a database, an empty cell is null and "" is text."""
    if '"' not in text:
        return cells
    written, start = [], 0
    for cell in cells:
        length = len(cell) + (cell.count('"') + 2 if text.startswith('"', start) else 0)
        written.append(text[start : start + length])
        start += length + len(separator)
    return written


def _stated(text: str) -> str:
    return text if _PLAIN_CSV_CELL.fullmatch(text) else quote(text)


def _stated_cell(written: str) -> str:
    if written.startswith('"'):
        return quote(written[1:-1].replace('""', '"'))
    return _stated(written) if written else _EMPTY


def _decode_csv(lines: Sequence[str], separator: str) -> list[list[str]]:
    def unstated(text: str) -> str:
        return json.loads(text) if text.startswith('"') else "" if text == _EMPTY else text

    constants = _read_constants(lines[0])
    names = [(place, unstated(name)) for place, name, _ in constants]
    cells = [(place, unstated(cell)) for place, _, cell in constants]
    header, *rows = csv.reader(lines[1:], delimiter=separator)
    return [_with_constants(header, names), *(row and _with_constants(row, cells) for row in rows)]
