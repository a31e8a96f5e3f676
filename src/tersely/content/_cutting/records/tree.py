"""JSON under a budget: fields, items and records as units, in the table form."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator

from tersely.content._cutting.lines import MANY_UNITS, grouped, split_oversize
from tersely.content._cutting.ranking.query import Goal
from tersely.content._cutting.records.rows import TITLE_SCORE, record_units, score_rows
from tersely.content._cutting.records.scores import lists_with_failures
from tersely.content._cutting.records.states import States
from tersely.content._cutting.units import IMPORTANT, ROW, Unit, UnitType, append_units
from tersely.content._parsers.tables.cells import has_usual_name, may_be_data
from tersely.content._patterns.failures import sounds_like_trouble
from tersely.content._patterns.truncation import Extent
from tersely.content._records import syntax as syntax
from tersely.content._records.columns import Column, as_records, identifying, leaf_columns
from tersely.content._records.syntax import Path, labelled, write_cell, write_inner
from tersely.content._records.values import JsonParser, Value

_FIELD, _ITEM = UnitType("field"), UnitType("item")
_SMALL = 160  # characters; a value this short is one unit
_LONG = 4 * _SMALL  # a string this long is cut inside, as a text of its own
_FEWEST_ROWS, _MOST_NAMES = 8, 200
_LABELS = 2  # fields that come with any part of a document, such as its number and its source
_DEEPEST_HELD_JSON = 20
_FEWEST_FOR_STATES = 20  # members; fewer are one record's own flags

# The weights of what is not a row. A field that sounds like trouble gains IMPORTANT.
_TOP_LEVEL_SCORE = 1.3  # totals, cursors and statuses live at the top
_SECOND_LEVEL_SCORE = 0.7  # or one step down, in `meta` or `pagination`
_NESTED_SCORE = 0.9  # divided by the depth: the deeper, the more a detail
_FIELDS_TO_HALVE = (
    50  # a large object is a lookup table, whose fields are no more telling than a list's items
)
_DOCUMENT_LABEL_SCORE = 0.6  # each document is named before any is read
_FRAME_SCORE = 0.3  # says that there is a text, once the fields have their room
_ITEM_SCORE, _EARLY_ITEM = 0.2, 0.1  # as for the rows of a table


SplitString = Callable[[str], list[Unit]]


def split_value(
    value: Value, goal: Goal, split_string: SplitString, path: Path, extent: Extent, *, as_lines: bool = False
) -> list[Unit]:
    splitter = _TreeSplitter(
        goal, split_string, syntax.JSON_LINES if as_lines else syntax.LIST_ROWS, path, extent
    )
    splitter.add(path, value, ())
    return splitter.units


def enclosed(opening: str, inner: list[Unit], closing: str) -> list[Unit]:
    """The units of a string between the lines that open and close it. Each of them needs both."""
    ends = (0, len(inner) + 1) if closing else (0,)
    units = [Unit(opening, _FRAME_SCORE, ends, count=0)]
    append_units(units, inner, needs=ends)
    for unit in inner[:1]:
        unit.lead = "\n"
    return [*units, Unit(closing, 0.0, ends, count=0)] if closing else units


class _TreeSplitter:
    def __init__(
        self, goal: Goal, split_string: SplitString, root_noun: str, root: Path, extent: Extent
    ) -> None:
        self.units: list[Unit] = []
        self._goal = goal
        self._root_noun = root_noun
        self._split_string = split_string
        self._root = root
        self._names: list[str] = []  # of the columns, where a sibling of the rows lists them
        self._extent = extent
        self._passage = -1

    def _extent_at(self, path: Path) -> Extent:
        return self._extent if path == self._root else syntax.inner_extent(self._extent)

    def add(self, path: Path, value: Value, needs: tuple[int, ...]) -> None:
        is_open = self._extent_at(path) >= Extent.FIRST  # in brackets, it would seem to be whole
        if (_is_small(value, _SMALL) and not is_open) or not isinstance(value, dict | list | str):
            self._add_field(path, value, needs)
        elif isinstance(value, str):
            self._add_string(path, value, needs)
        elif records := as_records(value):
            self._add_table(path, value, records, needs)
        elif isinstance(value, dict) and all(_is_small(item, _SMALL) for item in value.values()):
            fields = (self._field((*path, key), item, needs) for key, item in value.items())
            for unit in grouped(self._with_states(fields, value.values()), len(value)):
                self.units.append(unit)  # one at a time, since a field's score depends on its place
        elif isinstance(value, dict):
            self._names = next(filter(None, map(_column_names, value.values())), self._names)
            for key, item in value.items():
                self.add((*path, key), item, needs)
        else:
            self._add_list(path, value, needs)

    def _with_states(self, units: Iterable[Unit], values: Collection[Value]) -> Iterator[Unit]:
        """Many members with few values, such as the health of each host, are cut as a column of states is."""
        if len(values) < _FEWEST_FOR_STATES or any(isinstance(value, dict | list) for value in values):
            yield from units
            return
        cells, states = list(map(write_cell, values)), None
        for unit, cell in zip(units, cells, strict=True):
            states = states or States(
                {0: (("value",), Counter(cells))},
                counts_first=bool(self._goal.query),
                noun=unit.unit_type.noun,
            )
            states.mark(unit, [cell] * len(states.places))
            yield unit

    def _add_field(self, path: Path, value: Value, needs: tuple[int, ...]) -> None:
        self.units.append(self._field(path, value, needs))

    def _field(self, path: Path, value: Value, needs: tuple[int, ...]) -> Unit:
        text = labelled(path, write_cell(value))
        is_scalar = not isinstance(value, dict | list)
        score = _TOP_LEVEL_SCORE if len(path) <= 1 and is_scalar else _NESTED_SCORE / len(path or "1")
        if len(path) == 2 and isinstance(path[1], str) and is_scalar:
            score = _SECOND_LEVEL_SCORE
        score /= 1 + len(self.units) / _FIELDS_TO_HALVE
        if value and sounds_like_trouble(text):
            score += IMPORTANT
        return Unit(text, score, needs, unit_type=_FIELD, passage=self._passage)

    def _add_string(self, path: Path, text: str, needs: tuple[int, ...]) -> None:
        if text[0] in "[{":
            try:
                held = JsonParser().parse(text) if len(path) < _DEEPEST_HELD_JSON else None
            except ValueError:
                held = None
            if held:
                self._add_framed(
                    labelled(path, syntax.HOLDS_JSON),
                    split_value(held, self._goal, self._split_string, (), syntax.inner_extent(self._extent)),
                    syntax.END_OF_JSON,
                    needs,
                )
                return
        if len(text) < min(_LONG, self._goal.budget) or type(text) is not str:
            self._add_field(path, text, needs)
            return
        if "\0" in text:  # binary data keeps its escapes
            append_units(self.units, split_oversize([self._field(path, text, ())], self._goal), needs=needs)
            return
        fence = syntax.fence_for(text)
        self._add_framed(labelled(path, fence), self._split_string(text), fence, needs)

    def _add_framed(self, opening: str, inner: list[Unit], closing: str, needs: tuple[int, ...]) -> None:
        first = len(self.units)
        append_units(self.units, enclosed(opening, inner, closing), needs=needs)
        self.units[first].passage = self._passage

    def _title(self, container: str, path: Path, count: int) -> str:
        return syntax.title(container, count, "item" if count == 1 else "items", self._extent_at(path))

    def _add_list(self, path: Path, items: list[Value], needs: tuple[int, ...]) -> None:
        if not all(_is_small(item, max(_SMALL, self._goal.budget)) for item in items):
            for index, item in enumerate(items):
                self.add((*path, index), item, needs)
            return
        title = (len(self.units),)
        self.units.append(
            Unit(labelled(path, self._title("list of", path, len(items))), TITLE_SCORE, needs, count=0)
        )
        first = len(self.units)
        step = 1 + len(items) // MANY_UNITS  # bounds the memory that a huge list takes
        for start in range(0, len(items), step):
            group = items[start : start + step]
            text = "\n".join(map(write_inner, group))
            score = _ITEM_SCORE + _EARLY_ITEM / (1 + start) + IMPORTANT * sounds_like_trouble(text)
            self.units.append(Unit(text, score, title, count=len(group), unit_type=_ITEM, total=len(items)))
        if step == 1 and _are_rows(items):
            self._score_as_rows(self.units[first:], [list(map(write_cell, item)) for item in items], first)
        elif step == 1:
            self.units[first:] = self._with_states(self.units[first:], items)

    def _score_as_rows(self, units: list[Unit], rows: list[list[str]], first: int) -> None:
        names = self._names if len(self._names) == len(rows[0]) else []
        has_header = not names and has_usual_name(rows[0]) and not may_be_data(rows[0])
        for unit in units[has_header:]:
            unit.unit_type, unit.total, unit.score = ROW, len(rows) - has_header, 0.0
            unit.needs += (first,) * has_header
        names = rows[0] if has_header else names or [f"column {place + 1}" for place in range(len(rows[0]))]
        score_rows(units[has_header:], names, rows[has_header:], self._goal.query)

    def _add_table(self, path: Path, value: Value, records: list[Value], needs: tuple[int, ...]) -> None:
        keys = list(value) if isinstance(value, dict) else []
        noun = syntax.KEYED_ROWS if keys else syntax.LIST_ROWS if path else self._root_noun
        columns = leaf_columns(records)
        if not keys and len(columns) == 1 and not columns[0].path:
            self._add_list(path, records, needs)
            return
        if columns and not self._are_documents(columns):
            title = labelled(path, syntax.table_title(len(records), self._extent_at(path), noun))
            append_units(self.units, record_units(title, columns, self._goal, keys), needs=needs)
            return
        self.units.append(
            Unit(
                labelled(path, self._title("object of" if keys else "list of", path, len(records))),
                TITLE_SCORE,
                needs,
                count=0,
            )
        )
        labels = [column.path[0] for column in identifying(columns) if len(column.path) == 1][:_LABELS]
        for step, record in zip(keys or range(len(records)), records, strict=True):
            self._add_document((*path, step), record, labels, needs)

    def _are_documents(self, columns: list[Column]) -> bool:
        """Whether the records are mostly long values, which must be cut inside rather than dropped."""
        if any(
            len(cell) > self._goal.budget / 2 for column in columns for cell in lists_with_failures(column)
        ):
            return True  # its column would be left out, and the failure with it
        sizes = [size for column in columns for size in map(len, column.cells.values())]
        long = max(_SMALL if self._goal.query else _LONG, self._goal.budget)
        return sum(size for size in sizes if size > long) > sum(sizes) / 2

    def _add_document(
        self, path: Path, record: Value, labels: list[str | int], needs: tuple[int, ...]
    ) -> None:
        labels = [key for key in labels if isinstance(record, dict) and key in record]
        if not labels:
            self.add(path, record, needs)
            return
        outer, self._passage = self._passage, len(self.units)
        for key in labels:
            self._add_field((*path, key), record[key], needs)
            self.units[-1].score = _DOCUMENT_LABEL_SCORE
            needs = (len(self.units) - 1,)
        for key, item in record.items():
            if key not in labels:
                self.add((*path, key), item, needs)
        self._passage = outer


def _are_rows(items: list[Value]) -> bool:
    """Whether they are lists of one length, as a database's driver or a spreadsheet gives its rows."""
    are_lists = len(items) >= _FEWEST_ROWS and all(type(item) is list for item in items)
    return are_lists and len(set(map(len, items))) == 1 and len(items[0]) > 1


def _column_names(value: Value) -> list[str]:
    if type(value) is not list or len(value) > _MOST_NAMES:
        return []
    names: list[Value] = [item.get("name") if type(item) is dict else item for item in value]
    return names if all(type(name) is str for name in names) else []


def _is_small(value: Value, limit: int) -> bool:
    """Whether the value takes about `limit` characters or fewer. It stops looking as soon as it does not."""
    pending = [value]
    while pending and limit >= 0:
        item = pending.pop()
        if isinstance(item, dict | list):
            limit -= 2 * len(item)
            if limit >= 0:
                pending += [*item, *item.values()] if isinstance(item, dict) else item
        else:
            limit -= len(item) if isinstance(item, str) else 4
    return limit >= 0
