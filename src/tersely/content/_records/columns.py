"""Records as columns."""

import operator
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from tersely.content._records import syntax as syntax
from tersely.content._records.embedded import Parsed, is_opened
from tersely.content._records.syntax import ROW_VALUE, Path, write_cell, write_key, write_path
from tersely.content._records.values import LITERALS, Number, Spelled, Value, sharing

MAX_COLUMNS = 20  # models lose their place in wider tables
_LONGEST_FLATTENED_LIST = 16
_MANY_KEYS = 1000
_DEEPEST_INNER_TABLE = 2
_INNER_TABLE_SHARE = 0.7  # of the lists' size otherwise: a reader must match its rows to their parents
_INNER_TABLE_SIZE = 200  # its title and header, and the attention that they take
_USUAL_SHARE = 0.75
_IDENTIFYING = re.compile(
    r"(?:^|[_ -])(?i:id|name|key|title|login|path|source|slug|sku|number|uid|pid)$"
    r"|[a-z](?:Id|ID|Name|Number|Key)$"
)

# Sizes are in characters, which is close enough to choose between layouts.
_SEPARATOR_SIZE = 3
_EMPTY_CELL_SIZE = 2


@dataclass
class Column:
    path: Path
    values: dict[int, Value]  # by row; a row that lacks the field has no entry
    rows: int
    inner: list["Column"] = field(default_factory=list)  # if its lists of records form a table of their own

    @cached_property
    def name(self) -> str:
        return write_path(self.path) or ROW_VALUE

    @cached_property
    def cells(self) -> dict[int, str]:
        cells = _write_cells(self.values.values())
        is_as_written = all(map(operator.is_, cells, self.values.values()))
        return self.values if is_as_written else dict(zip(self.values, cells, strict=True))

    @cached_property
    def size(self) -> int:
        return sum(map(len, self.cells.values()))

    @cached_property
    def distinct(self) -> int:
        return len(set(self.cells.values()))

    @property
    def is_constant(self) -> bool:
        return len(self.values) == self.rows > 1 and self.distinct == 1 and bool(self.path)

    @property
    def is_sparse(self) -> bool:
        """Whether naming the field in the few rows that have it is shorter than a column."""
        filled = len(self.values)
        return (
            bool(self.path) and (filled - 1) * (len(self.name) + 1) < (self.rows - filled) * _EMPTY_CELL_SIZE
        )

    @cached_property
    def usual_row(self) -> int:
        """A row that has the most common value."""
        cell = Counter(self.cells.values()).most_common(1)[0][0]
        return operator.indexOf(self.cells.values(), cell)

    def child(self, step: str | int, values: dict[int, Value]) -> "Column":
        column = Column((*self.path, step), values, self.rows)
        if self.path and type(step) is str:
            column.name = f"{self.name}.{write_key(step)}"  # saves writing the whole path again
        return column

    def unusual(self) -> "Column":
        usual = self.cells[self.usual_row]
        return Column(self.path, {r: self.values[r] for r, c in self.cells.items() if c != usual}, self.rows)

    @cached_property
    def usual_saving(self) -> int:
        """What is saved by stating the most common value once, and naming the field in the other rows."""
        if (
            not self.path
            or len(self.values) < self.rows
            or self.distinct > 1 + (1 - _USUAL_SHARE) * self.rows
        ):
            return 0
        if dict in map(type, self.values.values()):
            return 0  # a row's own object would seem to add to the usual one, not to replace it
        usual = self.cells[self.usual_row]
        times = operator.countOf(self.cells.values(), usual)
        saving = (times - 1) * (len(usual) + _SEPARATOR_SIZE) - (self.rows - times) * (len(self.name) + 2)
        return saving if times >= _USUAL_SHARE * self.rows else 0


def _write_cells(values: Iterable[Value]) -> list[str]:
    """Most columns hold values of one type, and many hold few different ones."""
    kinds = set(map(type, values))
    if kinds == {Number}:
        return list(values)
    if kinds == {str}:
        return list(map({text: write_cell(text) for text in set(values)}.__getitem__, values))
    return list(map(write_cell, values))


def as_records(value: Value) -> list[Value] | None:
    """The records of a list of objects, or of an object that maps keys to objects of like shape."""
    if isinstance(value, list):
        return (
            value if len(value) > 1 and sum(type(item) is dict for item in value) > len(value) / 2 else None
        )
    if isinstance(value, dict) and len(value) > 1 and all(type(item) is dict for item in value.values()):
        if is_opened(value):
            return None
        keys = {key for item in value.values() for key in item}
        if 0 < 1.5 * len(keys) <= sum(map(len, value.values())):
            return list(value.values())
    return None


def leaf_columns(records: Sequence[Value]) -> list[Column]:
    """A column for every innermost field."""

    def flatten(column: Column) -> list[Column]:
        rest, children = _open(column)
        return [*rest, *(leaf for child in children for leaf in flatten(child))] if children else [column]

    return flatten(Column((), dict(enumerate(records)), len(records)))


def cheapest_columns(records: Sequence[Value], *, keeps_order: bool = False) -> list[Column]:
    """Flatten each nested value only where that is shorter than leaving it whole in its cell.

    With `keeps_order`, and within a string that must come back, no record has its fields in another order.
    """
    return _cheapest(Column((), dict(enumerate(records)), len(records)), keeps_order, 0)[0]


def _cheapest(column: Column, keeps_order: bool, depth: int) -> tuple[list[Column], int, int]:
    """Return the columns, their size, and the size of the values if they stayed whole."""
    step = column.path[-1] if column.path else None
    keeps_order = keeps_order or (type(step) is Parsed and step.is_exact)
    columns, size, whole = _flattened(column, keeps_order, depth)
    if column.path and depth < _DEEPEST_INNER_TABLE and _INNER_TABLE_SHARE * size > _INNER_TABLE_SIZE:
        lists = {r: v for r, v in column.values.items() if type(v) is list and set(map(type, v)) == {dict}}
        items = [item for value in lists.values() for item in value]
        if len(items) > len(lists) > 1:
            inner, cost, _ = _cheapest(Column((), dict(enumerate(items)), len(items)), keeps_order, depth + 1)
            rest = Column(
                column.path, {r: v for r, v in column.values.items() if r not in lists}, column.rows
            )
            cost += _INNER_TABLE_SIZE + (len(items) + column.rows) * 2 * _SEPARATOR_SIZE + rest.size
            if cost < _INNER_TABLE_SHARE * size:
                return (
                    [*[rest] * bool(rest.values), Column(column.path, lists, column.rows, inner)],
                    cost,
                    whole,
                )
    return columns, size, whole


def _flattened(column: Column, keeps_order: bool, depth: int) -> tuple[list[Column], int, int]:
    rest, children = _open(column, keeps_order)
    if not children:
        return [column], _size(column, column.size, column.is_constant), column.size
    columns: list[Column] = []
    size = whole = 0
    for child in (*rest, *children):
        child_columns, child_size, child_whole = _cheapest(child, keeps_order, depth)
        columns += child_columns
        size += child_size
        step = child.path[-1] if child.path else 0
        label = len(write_key(step)) + 2 if isinstance(step, str) else 0
        whole += child_whole + len(child.values) * (label + _SEPARATOR_SIZE)
    unopened = _size(column, whole, constant=False)
    return ([column], unopened, whole) if column.path and unopened < size else (columns, size, whole)


def _size(column: Column, cells: int, constant: bool) -> int:
    if constant:
        return len(str(column.path[-1])) + _SEPARATOR_SIZE + cells // column.rows
    filled = len(column.values)
    label = (filled - 1) * len(column.name) if column.is_sparse else (column.rows - filled) * _EMPTY_CELL_SIZE
    return len(column.name) + label + cells + filled * _SEPARATOR_SIZE


def _open(column: Column, keeps_order: bool = False) -> tuple[list[Column], list[Column]]:
    """Split a column into one for the values that have no fields, if any, and one for each field."""
    kinds = set(map(type, column.values.values()))
    if (dict not in kinds and list not in kinds) or _has_keys_as_data(column):
        return [], []
    opens_lists = bool(column.path) and all(
        len(value) <= _LONGEST_FLATTENED_LIST for value in column.values.values() if type(value) is list
    )
    rest: dict[int, Value] = {}
    fields: dict[str | int, dict[int, Value]] = {}
    for row, value in column.values.items():
        if type(value) is dict and (value or not column.path):
            for key, item in value.items():
                fields.setdefault(key, {})[row] = item
        elif type(value) is list and opens_lists and value and type(value[0]) is dict:
            for index, item in enumerate(value):
                fields.setdefault(index, {})[row] = item
        else:
            rest[row] = value
    if keeps_order:
        if (order := _common_order(column.values.values())) is None:
            return [], []
        fields = {key: fields[key] for key in order} | fields
    children = [column.child(step, values) for step, values in fields.items()]
    return [Column(column.path, rest, column.rows)] if rest else [], children


def _common_order(values: Iterable[Value]) -> list[str | int] | None:
    """An order of all the keys that each object keeps to, if there is one."""
    sorter: TopologicalSorter[str | int] = TopologicalSorter()
    for keys in dict.fromkeys(tuple(value) for value in values if type(value) is dict):
        for index, key in enumerate(keys):
            sorter.add(key, *keys[max(index - 1, 0) : index])
    try:
        return list(sorter.static_order())
    except CycleError:
        return None


def _has_keys_as_data(column: Column) -> bool:
    """Thousands of keys that hardly repeat are names or IDs. A column for each would only cost memory."""
    objects = [value for value in column.values.values() if type(value) is dict]
    fields = sum(map(len, objects))
    return fields > _MANY_KEYS and len(set().union(*objects)) > max(_MANY_KEYS, fields / 3)


def identifying(columns: Sequence[Column]) -> list[Column]:
    """The columns that tell the rows apart, likeliest first."""
    unique = [
        column
        for column in columns
        if column.path
        and column.distinct >= 0.9 * column.rows
        and sum(map(len, column.cells.values())) <= 80 * column.rows
    ]
    named = [column for column in unique if _IDENTIFYING.search(str(column.path[-1]))]
    return sorted(named or unique[:1], key=lambda column: len(column.path))


def columns_of(names: Sequence[str], rows: Sequence[Sequence[str]]) -> list[Column]:
    """Columns from cells of text. One that reads as a number or a constant of JSON needs no quotes."""
    typed = sharing(value_of_cell)
    columns: list[Column] = []
    for place, name in enumerate(unique_names(names)):
        cells = {
            index: typed(row[place]) for index, row in enumerate(rows) if place < len(row) and row[place]
        }
        columns.append(Column((name,), cells, len(rows)))
    return columns


def unique_names(names: Iterable[str]) -> Iterator[str]:
    seen: Counter[str] = Counter()
    for name in names:
        seen[name] += 1
        yield f"{name} ({seen[name]})" if seen[name] > 1 else name


def value_of_cell(cell: str) -> str:
    if syntax.NUMBER.fullmatch(cell):
        return Number(cell)
    return Spelled(cell) if cell in LITERALS.values() or cell.isdecimal() else cell
