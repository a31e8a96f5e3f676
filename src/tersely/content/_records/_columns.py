"""Records as columns."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tersely.content._records._table_syntax import ROW_VALUE, Path, write_cell, write_key, write_path
from tersely.content._records._values import Value

MAX_COLUMNS = 20  # models lose their place in wider tables
_LONGEST_FLATTENED_LIST = 16
_MANY_KEYS = 1000
_IDENTIFYING = re.compile(
    r"(?:^|[_ -])(?i:id|name|key|title|login|path|slug|sku|number|uid|pid)$|[a-z](?:Id|ID|Name|Number|Key)$"
)

# Sizes are in characters, which is close enough to choose between layouts.
_SEPARATOR_SIZE = 3
_EMPTY_CELL_SIZE = 2


@dataclass
class Column:
    path: Path
    values: dict[int, Value]  # by row; a row that lacks the field has no entry
    rows: int

    @cached_property
    def name(self) -> str:
        return write_path(self.path) or ROW_VALUE

    @cached_property
    def cells(self) -> dict[int, str]:
        cells = list(map(write_cell, self.values.values()))
        is_as_written = all(map(operator.is_, cells, self.values.values()))
        return self.values if is_as_written else dict(zip(self.values, cells, strict=True))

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


def as_records(value: Value) -> list[Value] | None:
    """The records of a list of objects, or of an object that maps keys to objects of like shape."""
    if isinstance(value, list):
        return (
            value if len(value) > 1 and sum(type(item) is dict for item in value) > len(value) / 2 else None
        )
    if isinstance(value, dict) and len(value) > 1 and all(type(item) is dict for item in value.values()):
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


def cheapest_columns(records: Sequence[Value]) -> list[Column]:
    """Flatten each nested value only where that is shorter than leaving it whole in its cell."""
    return _cheapest(Column((), dict(enumerate(records)), len(records)))[0]


def _cheapest(column: Column) -> tuple[list[Column], int, int]:
    """Return the columns, their size, and the size of the values if they stayed whole."""
    rest, children = _open(column)
    if not children:
        whole = sum(map(len, column.cells.values()))
        return [column], _size(column, whole, column.is_constant), whole
    columns: list[Column] = []
    size = whole = 0
    for child in (*rest, *children):
        child_columns, child_size, child_whole = _cheapest(child)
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


def _open(column: Column) -> tuple[list[Column], list[Column]]:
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
    children = [Column((*column.path, step), values, column.rows) for step, values in fields.items()]
    return [Column(column.path, rest, column.rows)] if rest else [], children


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
