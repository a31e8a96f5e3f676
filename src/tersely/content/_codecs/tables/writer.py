"""Writes one list of records as a table."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile

from tersely.content._codecs.form import Heading, Title
from tersely.content._patterns.truncation import Extent
from tersely.content._records import syntax as syntax
from tersely.content._records.columns import MAX_COLUMNS, Column, cheapest_columns, identifying
from tersely.content._records.embedded import Parsed
from tersely.content._records.syntax import Path, labelled, write_cell, write_fields
from tersely.content._records.values import Value

_MAX_NAMES_PER_COLUMN = 4
_LONGEST_REPEATED_ID = 12
_LARGE_CELL = 1000
_FEWEST_FOR_USUAL = 8  # rows
_USUAL_SAVING = 0.2  # of the table: a reader must look in two places for such a field

Cells = tuple[str, dict[int, str]]  # a column's name, and its cells by row


@dataclass
class TableWriter:
    path: Path
    title: str
    rows: int
    columns: list[Column]
    extent: Extent
    keeps_order: bool  # whether each record must read back with its keys in their order
    keys: Cells | None = None  # what names each row
    groups: list[Cells] = field(default_factory=list)  # what each row belongs to

    @staticmethod
    def of(path: Path, value: Value, noun: str, extent: Extent, *, keeps_order: bool) -> "TableWriter":
        records, keys, groups = value, None, []
        if isinstance(value, dict):
            records, keys = list(value.values()), (syntax.ROW_KEY, dict(enumerate(map(write_cell, value))))
        elif noun == syntax.GROUPED_ROWS:
            records = [record for group in value for record in group]
            numbers = (str(number) for number, group in enumerate(value, 1) for _ in group)
            groups = [(syntax.ROW_GROUP, dict(enumerate(numbers)))]
        columns = cheapest_columns(records, keeps_order=keeps_order)
        title = syntax.table_title(len(records), extent, noun)
        return TableWriter(path, title, len(records), columns, extent, keeps_order, keys, groups)

    @property
    def is_crammed(self) -> bool:
        """Whether it is mostly cells that are documents of their own."""
        large = sum(self._large_cells(column) for column in self.columns)
        return large > sum(map(len, self.lines)) / 3

    def _large_cells(self, column: Column) -> int:
        if column.inner:
            return sum(map(self._large_cells, column.inner))
        if column.size < _LARGE_CELL or column.is_constant:
            return 0
        return sum(size for size in map(len, column.cells.values()) if size >= _LARGE_CELL)

    @cached_property
    def lines(self) -> list[str]:
        title, *lines = self._shortest()
        notes = takewhile(lambda line: not isinstance(line, Heading), lines)
        marked = [Heading(note, len(lines) - number) for number, note in enumerate(notes, 1)]
        return [Title(title, len(lines)), *marked, *lines[len(marked) :]]

    def _shortest(self) -> list[str]:
        if not (self.keeps_order or any(map(_is_in_exact_string, self.columns))):
            return self._rearranged()
        ways = [self._rearranged(syntax.KEY_ORDER + syntax.SEPARATOR.join(c.name for c in self.columns))]
        could_be_shorter = self.rows * len(self.columns) < sum(map(len, ways[0]))
        if could_be_shorter and not any(column.inner for column in self.columns):
            ways.append([self._title(), *self._grids([(c.name, c.cells) for c in self.columns], None)])
        return min(ways, key=lambda lines: sum(map(len, lines)))

    def _title(self) -> str:
        return labelled(self.path, self.title)

    def _rearranged(self, *order: str) -> list[str]:
        nested = [column for column in self.columns if column.inner]
        flat = [column for column in self.columns if not column.inner]
        constant = [column for column in flat if column.is_constant]
        varying = [column for column in flat if not column.is_constant]
        usual = self._with_usual_values(varying)
        sparse = [column for column in varying if column.is_sparse]
        if len(sparse) < 2 and not usual:
            sparse = []
        apart = set(map(id, sparse + usual))
        regular = [column for column in varying if id(column) not in apart]

        lines = [self._title(), *order]
        if constant:
            lines.append(syntax.EVERY_ROW + write_fields((c.path, c.values[0]) for c in constant))
        if usual:
            lines.append(syntax.MOST_ROWS + write_fields((c.path, c.values[c.usual_row]) for c in usual))
        cells = _merge_equal(regular)
        if sparse or usual:
            cells.append((syntax.OTHER_FIELDS, fields_by_row([*(c.unusual() for c in usual), *sparse])))
        if (
            constant
            and not (cells or nested or self.keys or self.groups)
            and self.rows <= syntax.MAX_EQUAL_ROWS
        ):
            return lines
        label = self.keys
        if label and (same := next((cell for cell in cells if cell[1] == label[1]), None)):
            cells.remove(same)
            label = (label[0] + syntax.SAME_AS + same[0], label[1])
        if not label and (nested or len(cells + self.groups) > MAX_COLUMNS):
            short_id = _short_id(regular)
            label = next((cell for cell in cells if short_id and cell[1] == short_id.cells), self._numbers())
            cells = [cell for cell in cells if cell is not label]
        if cells or self.groups or not label or label[0] != syntax.ROW_NUMBER or not self._all_have(nested):
            lines += self._grids(cells, label)
        for column in nested:
            lines += self._inner_table(column, (label or self._numbers())[1]).lines
        return lines

    def _all_have(self, nested: list[Column]) -> bool:
        return any(len(column.values) == self.rows for column in nested)

    def _with_usual_values(self, columns: list[Column]) -> list[Column]:
        if self.rows < _FEWEST_FOR_USUAL:
            return []
        usual = [column for column in columns if column.usual_saving > 0]
        whole = sum(column.size + self.rows for column in columns)
        return usual if sum(column.usual_saving for column in usual) > _USUAL_SAVING * whole + 100 else []

    def _numbers(self) -> Cells:
        return syntax.ROW_NUMBER, {row: str(row + 1) for row in range(self.rows)}

    def _grids(self, cells: list[Cells], label: Cells | None) -> list[str]:
        """A wide table is split, and each part starts with the label."""
        cells, label, rows = self.groups + cells, label or self.keys, range(self.rows)
        if not label and 2 <= len(cells) <= MAX_COLUMNS:
            return grid(syntax.COLUMNS, cells, rows)
        label = label or self._numbers()
        lines = []
        tables = max(1, -(-len(cells) // (MAX_COLUMNS - 1)))
        for number in range(tables):
            part = cells[number * len(cells) // tables : (number + 1) * len(cells) // tables]
            lines += grid(syntax.MORE_COLUMNS if number else syntax.COLUMNS, [label, *part], rows)
        return lines

    def _inner_table(self, column: Column, labels: dict[int, str]) -> "TableWriter":
        parents = [labels[row] for row, items in column.values.items() for _ in items]
        return TableWriter(
            (*self.path, syntax.EACH, *column.path),
            syntax.table_title(len(parents), syntax.inner_extent(self.extent)),
            len(parents),
            column.inner,
            self.extent,
            self.keeps_order or _is_in_exact_string(column),
            groups=[(syntax.ROW_PARENT, dict(enumerate(parents)))],
        )


def _is_in_exact_string(column: Column) -> bool:
    return any(type(step) is Parsed and step.is_exact for step in column.path)


def _merge_equal(columns: list[Column]) -> list[Cells]:
    """APIs often give one value under several names. Such columns become one that has all the names."""
    merged: list[list[Column]] = []
    latest: dict[object, list[Column]] = {}
    for column in columns:
        key = (tuple(column.cells), tuple(column.cells.values())) if column.path else None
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
    return [Heading(header, len(rows)), *map(syntax.SEPARATOR.join, zip(*filled, strict=True))]
