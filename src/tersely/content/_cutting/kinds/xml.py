"""Splits XML into its records. In a JUnit report every failure is named, then explained, before any pass."""

from tersely.content._blocks import Xml
from tersely.content._cutting.lines import split_oversize
from tersely.content._cutting.ranking.query import Goal
from tersely.content._cutting.records.rows import record_units
from tersely.content._cutting.records.tree import SplitString, split_value
from tersely.content._cutting.units import IMPORTANT, Unit, UnitType, append_units
from tersely.content._parsers.xml import Run, find_runs
from tersely.content._patterns.failures import sounds_like_trouble
from tersely.content._records import syntax
from tersely.content._records.columns import leaf_columns
from tersely.content._records.elements import SPACE, Element, Tree
from tersely.content._records.values import Spelled

_TEST_CASE = "testcase"
_FAILURES, _SKIPPED, _PASSED = ("failure", "error"), "skipped", "passed"
_OUTCOME = Spelled("(outcome)")
_INDENT = "  "

# The weights of the lines below a row. A failed row has over IMPORTANT, and a passed one about 0.2.
_MESSAGE = 0.95 * IMPORTANT
_ERROR_LINE = 0.7  # the rest of the message, and lines of the trace that name an error
_TRACE_LINE = 0.45
_EARLY_LINE = 0.1  # so that each failure has its first lines before any has its last
_ASIDE = 0.15  # why a test was skipped, and what it printed
_FEW_TABLES = 3  # with more, their titles and tags alone could fill a budget
_PASSING_SUITE = 0.3  # the most for a row of one of many suites, or the tag of any, while failures wait
_SIDE_NOTE = 0.15  # the score of other elements, below any row: properties and captured output
_ELEMENT = UnitType("element")


def split_xml(xml: Xml, goal: Goal, split_string: SplitString) -> list[Unit]:
    return _Splitter(xml, goal, split_string).add_document()


class _Splitter:
    def __init__(self, document: Xml, goal: Goal, split_string: SplitString) -> None:
        self._split_string = split_string
        self.units: list[Unit] = []
        self._tree = tree = document.tree
        self._goal = goal
        self._extent = document.extent
        # A suite with one test is short of a run, but its failure counts like any other.
        runs = find_runs(tree, tree.root, {run[0].tag for run in document.runs})
        self._runs = runs[::-1]
        self._is_crowded = len(runs) > _FEW_TABLES

    def add_document(self) -> list[Unit]:
        root = self._tree.root
        self._add_verbatim(0, root.start, ())
        self._add_container(root, ())
        self._add_verbatim(root.end, None, ())
        return self.units

    def _add_container(self, element: Element, needs: tuple[int, ...]) -> None:
        score = _PASSING_SUITE if self._is_crowded and needs else IMPORTANT
        opening = Unit(
            self._tree.written(element.start, element.inner_start), score, needs, unit_type=_ELEMENT
        )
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
        path = (f"{run[0].tag} elements",)
        if run[0].tag == _TEST_CASE:
            units = _case_units(
                syntax.labelled(path, syntax.table_title(len(run), self._extent)), self._tree, run, self._goal
            )
        else:
            units = split_value(
                list(map(self._tree.fields, run)), self._goal, self._split_string, path, self._extent
            )
        if self._is_crowded:
            units[0].score = min(units[0].score, _SIDE_NOTE)
            if run[0].tag == _TEST_CASE and not any(map(_has_failed, run)):
                for unit in units:
                    unit.score = min(unit.score, _PASSING_SUITE)
        append_units(self.units, units, needs=needs)


def _has_failed(case: Element) -> bool:
    return _outcome(case) in _FAILURES


def _outcome(case: Element) -> str:
    tags = {child.tag for child in case.children}
    return next((tag for tag in (*_FAILURES, _SKIPPED) if tag in tags), _PASSED)


def _case_units(title: str, tree: Tree, cases: list[Element], goal: Goal) -> list[Unit]:
    records = [tree.attributes(case) | {_OUTCOME: _outcome(case)} for case in cases]
    below = {row: _details(tree, case, goal) for row, case in enumerate(cases) if case.children}
    return record_units(title, leaf_columns(records), goal, below=below)


def _details(tree: Tree, case: Element, goal: Goal) -> list[Unit]:
    units: list[Unit] = []
    for child in case.children:
        text = tree.written(child.inner_start, child.inner_end) if child.children else child.text
        message = _lines(child.attributes.get("message", ""))
        lines = message + _lines(text)
        label = " ".join(
            [child.tag, *(value for name, value in child.attributes.items() if name != "message")]
        )
        first = len(units)
        units.append(Unit(f"{_INDENT}{label}: {lines[0]}" if lines else _INDENT + label, _MESSAGE))
        for index, line in enumerate(lines[1:], 1):
            score = _ERROR_LINE if index < len(message) or sounds_like_trouble(line) else _TRACE_LINE
            units.append(Unit(2 * _INDENT + line, score + _EARLY_LINE / index, (first,)))
        if child.tag not in _FAILURES:
            for unit in units[first:]:
                unit.score = _ASIDE
    return split_oversize(units, goal)


def _lines(text: str) -> list[str]:
    return [line for line in text.split("\n") if line.strip()]
