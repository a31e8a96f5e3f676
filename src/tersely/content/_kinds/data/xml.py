"""XML that is mostly runs of like elements, such as a JUnit report. Each run becomes a table in its place."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from tersely.content._codecs.tables.grid import is_worth_reading, rows_title, write_columns
from tersely.content._cutting.kind import Goal, Kind
from tersely.content._cutting.lines import split_oversize
from tersely.content._cutting.records.tree import json_units
from tersely.content._cutting.units import IMPORTANT, Grain, Unit, append_units
from tersely.content._kinds.data.document import UnreadableError
from tersely.content._kinds.data.junit import TEST_CASE, case_units, has_failed
from tersely.content._kinds.data.xml_tree import INNER_XML, SPACE, Element, Tree
from tersely.content._kinds.json.received import as_received, units_as_received
from tersely.content._kinds.plain import TEXT
from tersely.content._patterns.truncation import gap_in
from tersely.content._records.columns import Column, cheapest_columns
from tersely.content._records.values import quote
from tersely.content._text import parsed_once

_START = re.compile(r"\s*+<(?:\?xml |!--|[^\W\d])")
_SAMPLE = 4096
_FEWEST_TAGS = 4  # in the sample
_SHORTEST_RUN = 3
_FEWEST_RECORDS = 5  # in the document; fewer are a setting's choices
_MOST_LINES_IN_A_CELL = 3  # a longer text, such as a traceback, reads better with its line breaks
_LEAST_FILLED = 0.1  # of a table's cells
_FEW_TABLES = 3  # with more, their titles and tags alone could fill a budget
_PASSING_SUITE = 0.3  # the most for a row of one of many suites, or the tag of any, while failures wait
_SIDE_NOTE = 0.15  # worth of other elements, below any row: properties and captured output
_ELEMENT = Grain("element")

Run = list[Element]


@dataclass
class _Document:
    tree: Tree
    runs: list[Run]


def _groups(tree: Tree, parent: Element) -> Iterator[Run]:
    """Children of one tag with only white space between them."""
    group: Run = []
    for child in parent.children:
        if group and (child.tag != group[-1].tag or tree.source[group[-1].end : child.start].strip()):
            yield group
            group = []
        group.append(child)
    if group:
        yield group


def _size(runs: list[Run]) -> int:
    return sum(run[-1].end - run[0].start for run in runs)


def _runs(tree: Tree, parent: Element, known: Collection[str] = ()) -> list[Run]:
    """Where runs hold runs, the inner ones are the records if they are most of the outer ones."""
    runs = []
    for group in _groups(tree, parent):
        inner = [run for member in group if member.children for run in _runs(tree, member, known)]
        is_long = len(group) >= _SHORTEST_RUN or group[0].tag in known
        has_fields = any(member.attributes or member.children for member in group)
        is_outer = group[0].tag in known or 2 * _size(inner) < _size([group])
        runs += [group] if is_long and has_fields and is_outer else inner
    return runs


@parsed_once
def read_xml(text: str) -> _Document | None:
    if not _START.match(text) or text.count("<", 0, _SAMPLE) < _FEWEST_TAGS:
        return None
    try:
        tree = Tree(text)
    except UnreadableError:
        return None
    runs = _runs(tree, tree.root)
    is_data = sum(map(len, runs)) >= _FEWEST_RECORDS and 3 * _size(runs) > len(tree.source)
    return _Document(tree, runs) if is_data else None


def _title(run: Run) -> str:
    return f"{run[0].tag} elements: {rows_title(len(run))}"


def _forms(text: str) -> Iterator[str]:
    if not (document := read_xml(text)):
        return
    tree, position = document.tree, 0
    parts: list[str] = []
    for run in document.runs:
        table = "\n".join(_table(tree, run))
        if table and len(table.encode()) < _size([run]):
            parts += tree.written(position, run[0].start).rstrip(SPACE), table
            position = run[-1].end
    parts.append(tree.written(position, None))
    form = "\n".join(part.lstrip("\n") for part in parts if part)
    form = as_received(form, text, gap_in(text))
    if is_worth_reading(form, text):
        yield form


def _table(tree: Tree, run: Run) -> list[str]:
    inner = {row: _inner_xml(tree, element) for row, element in enumerate(run) if not _fits_cells(element)}
    records = [tree.attributes(e) if row in inner else tree.fields(e) for row, e in enumerate(run)]
    columns = cheapest_columns(records, keeps_order=True)
    for column in columns[:1]:
        # A row must not look like a tag.
        column.cells = {row: quote(cell) if cell[0] == "<" else cell for row, cell in column.cells.items()}
    if inner:
        columns.append(Column((INNER_XML,), inner, len(run)))
        columns[-1].cells = inner
    filled = sum(len(column.values) for column in columns)
    is_table = len(columns) > 1 and filled >= _LEAST_FILLED * len(columns) * len(run)
    return write_columns(_title(run), columns) if is_table else []


def _fits_cells(element: Element) -> bool:
    if element.children:
        return element.is_plain and all(map(_fits_cells, element.children))
    return element.is_plain and (element.text.count("\n") < _MOST_LINES_IN_A_CELL)


def _inner_xml(tree: Tree, element: Element) -> str:
    """The cell ends at the first line break outside its elements, or it is a string."""
    if element.has_comment or element.text.strip(SPACE) or not element.children:
        return quote(tree.written(element.inner_start, element.inner_end))
    return "".join(tree.written(child.start, child.end) for child in element.children)


class _Splitter:
    def __init__(self, document: _Document, goal: Goal) -> None:
        self.units: list[Unit] = []
        self._tree = tree = document.tree
        self._goal = goal
        # A suite with one test is short of a run, but its failure counts like any other.
        runs = _runs(tree, tree.root, {run[0].tag for run in document.runs})
        self._runs = runs[::-1]
        self._is_crowded = len(runs) > _FEW_TABLES

    def add_document(self) -> list[Unit]:
        root = self._tree.root
        self._add_verbatim(0, root.start, ())
        self._add_container(root, ())
        self._add_verbatim(root.end, None, ())
        return self.units

    def _add_container(self, element: Element, needs: tuple[int, ...]) -> None:
        worth = _PASSING_SUITE if self._is_crowded and needs else IMPORTANT
        opening = Unit(self._tree.written(element.start, element.inner_start), worth, needs, grain=_ELEMENT)
        needs = (len(self.units),)
        self.units.append(opening)
        position = element.inner_start
        for child in element.children:
            if child.start < position:
                continue
            self._add_verbatim(position, child.start, needs)
            position = child.end
            if not self._runs or self._runs[-1][0].start >= child.end:
                self._add_verbatim(child.start, child.end, needs)
            elif self._runs[-1][0] is child:
                position = self._runs[-1][-1].end
                self._add_run(self._runs.pop(), needs)
            else:
                self._add_container(child, needs)
        self._add_verbatim(position, element.inner_end, needs)
        opening.needs += (len(self.units),)
        self.units.append(Unit(self._tree.written(element.inner_end, element.end), 0.0, needs, count=0))

    def _add_verbatim(self, start: int, end: int | None, needs: tuple[int, ...]) -> None:
        if text := self._tree.written(start, end).strip(SPACE):
            whole = [Unit(text, _SIDE_NOTE, count=text.count("\n") + 1)]
            append_units(self.units, split_oversize(whole, self._goal), needs=needs)

    def _add_run(self, run: Run, needs: tuple[int, ...]) -> None:
        if run[0].tag == TEST_CASE:
            units = case_units(_title(run), self._tree, run, self._goal)
        else:
            units = json_units(list(map(self._tree.fields, run)), self._goal, at=(f"{run[0].tag} elements",))
        if self._is_crowded:
            units[0].worth = min(units[0].worth, _SIDE_NOTE)
            for unit in units if run[0].tag == TEST_CASE and not any(map(has_failed, run)) else ():
                unit.worth = min(unit.worth, _PASSING_SUITE)
        append_units(self.units, units, needs=needs)


def _split(text: str, goal: Goal) -> list[Unit]:
    if not (document := read_xml(text)):
        return TEXT.split(text, goal)
    return units_as_received(_Splitter(document, goal).add_document(), gap_in(text))


XML = Kind(
    "xml",
    lambda text: read_xml(text) is not None,
    _split,
    _forms,
    mismatch="The input is not XML that is mostly records.",
)
