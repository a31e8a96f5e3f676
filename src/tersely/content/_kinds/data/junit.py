"""The test cases of a JUnit report under a budget: every failure is named, then explained, then passes."""

from tersely.content._cutting.kind import Goal
from tersely.content._cutting.lines import split_oversize
from tersely.content._cutting.records.rows import record_units
from tersely.content._cutting.units import IMPORTANT, Unit
from tersely.content._kinds.data.xml_tree import Element, Tree
from tersely.content._patterns.failures import sounds_like_trouble
from tersely.content._records.columns import leaf_columns
from tersely.content._records.values import Spelled

TEST_CASE = "testcase"
_FAILURES, _SKIPPED, _PASSED = ("failure", "error"), "skipped", "passed"
_OUTCOME = Spelled("(outcome)")
_INDENT = "  "

# The weights of the lines below a row. A failed row has over IMPORTANT, and a passed one about 0.2.
_MESSAGE = 0.95 * IMPORTANT
_TELLING_LINE = 0.7  # the rest of the message, and lines of the trace that name an error
_TRACE_LINE = 0.45
_EARLY_LINE = 0.1  # so that each failure has its first lines before any has its last
_ASIDE = 0.15  # why a test was skipped, and what it printed


def has_failed(case: Element) -> bool:
    return _outcome(case) in _FAILURES


def _outcome(case: Element) -> str:
    tags = {child.tag for child in case.children}
    return next((tag for tag in (*_FAILURES, _SKIPPED) if tag in tags), _PASSED)


def case_units(title: str, tree: Tree, cases: list[Element], goal: Goal) -> list[Unit]:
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
        for at, line in enumerate(lines[1:], 1):
            worth = _TELLING_LINE if at < len(message) or sounds_like_trouble(line) else _TRACE_LINE
            units.append(Unit(2 * _INDENT + line, worth + _EARLY_LINE / at, (first,)))
        for unit in units[first:] if child.tag not in _FAILURES else ():
            unit.worth = _ASIDE
    return split_oversize(units, goal)


def _lines(text: str) -> list[str]:
    return [line for line in text.split("\n") if line.strip()]
