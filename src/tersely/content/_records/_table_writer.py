"""Writes JSON in the table form."""

from collections.abc import Sequence

from tersely.content._records import _table_syntax as syntax
from tersely.content._records._columns import MAX_COLUMNS, Column, as_records, cheapest_columns, identifying
from tersely.content._records._table_reader import read_table_form
from tersely.content._records._table_syntax import Path, labelled, write_cell, write_fields, write_inner
from tersely.content._records._values import Parser, Value

_SHORTEST_BLOCK_STRING = 200
_FEW_ITEMS = 4
_MAX_NAMES_PER_COLUMN = 4
_LARGE_ITEM = 2000
_LONGEST_REPEATED_ID = 12

Cells = tuple[str, dict[int, str]]  # a column's name, and its cells by row


def write_table_form(value: Value, *, as_lines: bool = False, in_string: bool = False) -> str | None:
    """Return the table form, or None for a value that it has nothing to offer."""
    if as_lines:
        return "\n".join(_table((), value, syntax.JSON_LINES)) if as_records(value) else None
    lines = _Writer(in_string).block((), value)
    return "\n".join(lines) if lines else None


class _Writer:
    def __init__(self, in_string: bool) -> None:
        self._in_string = in_string

    def block(self, path: Path, value: Value) -> list[str]:
        """The lines for a value, or none if it is best written on one."""
        if type(value) is str:
            return self._string(path, value) if path and len(value) >= _SHORTEST_BLOCK_STRING else []
        if not isinstance(value, dict | list):
            return []
        if _is_groups(value):
            table = _table(path, value, syntax.GROUPED_ROWS, keep_order=self._in_string)
            return min(filter(None, [table, self._members(path, value)]), key=_size)
        if not as_records(value):
            return self._members(path, value)
        noun = syntax.KEYED_ROWS if isinstance(value, dict) else syntax.LIST_ROWS
        table = _table(path, value, noun, keep_order=self._in_string)
        size = _size(table)
        if len(value) > _FEW_ITEMS:
            return table
        # A few large records are containers more than rows: their own lists may make better tables.
        members = self._members(path, value) if size > _LARGE_ITEM * len(value) else []
        layouts = [table, members, [] if not path else [labelled(path, write_inner(value))]]
        return min(filter(None, layouts), key=_size)

    def _members(self, path: Path, value: Value) -> list[str]:
        steps = value if isinstance(value, dict) else range(len(value))
        blocks = {step: block for step in steps if (block := self.block((*path, step), value[step]))}
        if not any(len(block) > 1 for block in blocks.values()) and (path or isinstance(value, list)):
            return []
        return [
            line
            for step in steps
            for line in blocks.get(step) or [labelled((*path, step), write_cell(value[step]))]
        ]

    def _string(self, path: Path, text: str) -> list[str]:
        if self._in_string:
            return []
        if text[0] in "[{" and (held := _held_json(path, text)):
            return held
        lines = text.split("\n")
        readable = all(line.replace("\t", "").isprintable() and line != syntax.TEXT_FENCE for line in lines)
        return (
            [labelled(path, syntax.TEXT_FENCE), *lines, syntax.TEXT_FENCE] if readable and lines[1:] else []
        )


def _is_groups(value: Value) -> bool:
    """Whether it is a list of lists of records, such as journeys of several legs."""
    return (
        isinstance(value, list)
        and len(value) > 1
        and all(type(group) is list and set(map(type, group)) == {dict} for group in value)
    )


def _held_json(path: Path, text: str) -> list[str]:
    """JSON in a string as a table, provided that the very same string can be written from it again."""
    parser = Parser()
    try:
        value = parser.parse(text)
    except ValueError:
        return []
    style = next((name for name, write in syntax.JSON_STYLES.items() if write(value) == text), None)
    if style is None or parser.has_repeated_keys or not (form := write_table_form(value, in_string=True)):
        return []
    lines = form.split("\n")
    if syntax.END_OF_JSON in lines or syntax.JSON_STYLES[style](read_table_form(form)[0]) != text:
        return []
    return [labelled(path, syntax.HOLDS_JSON + style), *lines, syntax.END_OF_JSON]


def _size(lines: list[str]) -> int:
    return sum(map(len, lines))


def _table(path: Path, value: Value, noun: str, *, keep_order: bool = False) -> list[str]:
    records = list(value.values()) if isinstance(value, dict) else value
    if noun == syntax.GROUPED_ROWS:
        records = [record for group in value for record in group]
    rows = range(len(records))
    columns = cheapest_columns(records)
    constant = [column for column in columns if column.is_constant and not keep_order]
    sparse = [column for column in columns if column.is_sparse]
    if len(sparse) < 2:
        sparse = []
    apart = set(map(id, constant + sparse))
    regular = [column for column in columns if id(column) not in apart]

    lines = [labelled(path, syntax.table_title(len(records), noun))]
    if constant:
        lines.append(syntax.EVERY_ROW + write_fields((column.path, column.values[0]) for column in constant))
    cells = [(column.name, column.cells) for column in regular] if keep_order else _merge_equal(regular)
    if noun == syntax.GROUPED_ROWS:
        numbers = (str(number) for number, group in enumerate(value, 1) for _ in group)
        cells.insert(0, (syntax.ROW_GROUP, dict(enumerate(numbers))))
    if sparse:
        cells.append((syntax.OTHER_FIELDS, fields_by_row(sparse)))
    label: Cells = (syntax.ROW_NUMBER, {row: str(row + 1) for row in rows})
    if isinstance(value, dict):
        label = (syntax.ROW_KEY, dict(enumerate(map(write_cell, value))))
    elif 2 <= len(cells) <= MAX_COLUMNS:
        return lines + grid(syntax.COLUMNS, cells, rows)
    elif len(cells) > MAX_COLUMNS and not keep_order and (short_id := _short_id(regular)):
        label = next(cell for cell in cells if cell[1] == short_id.cells and cell[0] != syntax.ROW_GROUP)
        cells.remove(label)

    tables = max(1, -(-len(cells) // (MAX_COLUMNS - 1)))
    for number in range(tables):
        part = cells[number * len(cells) // tables : (number + 1) * len(cells) // tables]
        lines += grid(syntax.MORE_COLUMNS if number else syntax.COLUMNS, [label, *part], rows)
    return lines


def _merge_equal(columns: list[Column]) -> list[Cells]:
    """APIs often give one value under several names. Such columns become one that has all the names."""
    merged: list[list[Column]] = []
    latest: dict[object, list[Column]] = {}
    for column in columns:
        key = tuple(column.cells.items()) if column.path else None
        if key not in latest or len(latest[key]) == _MAX_NAMES_PER_COLUMN:
            latest[key] = []
            merged.append(latest[key])
        latest[key].append(column)
    return [(syntax.SAME_AS.join(column.name for column in same), same[0].cells) for same in merged]


def _short_id(columns: list[Column]) -> Column | None:
    for column in identifying(columns):
        if column.distinct == column.rows and max(map(len, column.cells.values())) <= _LONGEST_REPEATED_ID:
            return column
    return None


def fields_by_row(columns: Sequence[Column]) -> dict[int, str]:
    """Each row's share of `columns`, as one object."""
    fields: dict[int, list[tuple[Path, Value]]] = {}
    for column in columns:
        for row, value in column.values.items():
            fields.setdefault(row, []).append((column.path, value))
    return {row: write_fields(held) for row, held in fields.items()}


def grid(title: str, columns: Sequence[Cells], rows: range) -> list[str]:
    """A header line, and a line for each row."""
    filled = ([cells.get(row, "") for row in rows] for _, cells in columns)
    header = title + syntax.SEPARATOR.join(name for name, _ in columns)
    return [header, *map(syntax.SEPARATOR.join, zip(*filled, strict=True))]
