"""The table form of columns whose order is part of the data, as in a query's result."""

from collections.abc import Iterable, Sequence

from tersely import _markers
from tersely._tokens import Tokenizer
from tersely.content._codecs.tables.writer import grid
from tersely.content._records import syntax as syntax
from tersely.content._records.columns import Column

# Another notation takes some of the model's attention, so it must save this share and this many tokens.
_LEAST_SHARE_SAVED = 0.04
_LEAST_TOKENS_SAVED = 15
_FEWEST_ROWS_TO_SHARE = 4


def is_worth_reading(form: str, original: str) -> bool:
    after, before = Tokenizer().count_each([form, original])
    return before - after >= max(_LEAST_TOKENS_SAVED, _LEAST_SHARE_SAVED * before)


def constants_marker(constants: Iterable[tuple[int, str, str]], width: int) -> str:
    """States the place, name and cell of each constant column. Those at the end need no place."""
    fields: list[str] = []
    for place, name, cell in sorted(constants, reverse=True):
        is_at_end = place == width - 1 - len(fields)
        fields.append(f"{name}={cell}" if is_at_end else f"{name}={cell} (column {place + 1})")
    return _markers.every_row_has(", ".join(reversed(fields)))


def write_columns(title: str, columns: Sequence[Column]) -> list[str]:
    rows = columns[0].rows
    constant = {
        place: column
        for place, column in enumerate(columns)
        if column.is_constant and rows >= _FEWEST_ROWS_TO_SHARE and _can_be_stated(column)
    }
    stated = constants_marker(((at, c.name, c.cells[0]) for at, c in constant.items()), len(columns))
    if not constant or len(columns) - len(constant) < 2 or not _markers.MARKER.fullmatch(stated):
        constant, stated = {}, ""
    cells = [(column.name, column.cells) for place, column in enumerate(columns) if place not in constant]
    return [*filter(None, [title, stated]), *grid(syntax.COLUMNS, cells, range(rows))]


def _can_be_stated(column: Column) -> bool:
    field = column.name + column.cells[0]
    return not any(mark in field for mark in (", ", "]", "\n", "(column "))


def rows_title(rows: int, extent: str = "") -> str:
    return syntax.table_title(rows, syntax.LIST_ROWS, extent)
