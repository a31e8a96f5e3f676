"""Splits text of no certain kind into lines, each under its heading."""

from collections import Counter

from tersely.content._cutting.lines import line_units, split_oversize
from tersely.content._cutting.outline import Outline
from tersely.content._cutting.output.scores import score_output
from tersely.content._cutting.ranking.query import Goal
from tersely.content._cutting.units import IMPORTANT, NEVER_ALONE, Unit

# Nothing says that this is a log, so runs of lines from the start read better than scattered ones.
_FIRST_LINE, _LATEST_LINE = 0.5, 0.2
_LAST_LINE = 0.9  # totals and verdicts come last
_ODD_LINE, _LINES_PER_PATTERN = 0.7, 3  # but one disabled service among a hundred is the news
_RAREST_LINE = 0.15  # the most that it gains for being rare
_RECORD_SHARE = 2.0  # characters for each token of the budget; a larger record is cut like any section


def split_plain(text: str, goal: Goal) -> list[Unit]:
    units = line_units(text)
    output = score_output(units, goal.budget)
    if output.has_failed:
        return split_oversize(units, goal)
    outline = output.outline
    odd = _odd_lines(units, outline)
    for position, unit in enumerate(units):
        if position in odd:
            unit.score = max(unit.score, _ODD_LINE + _RAREST_LINE / odd[position])
        elif NEVER_ALONE < unit.score < IMPORTANT:
            by_place = _FIRST_LINE - (_FIRST_LINE - _LATEST_LINE) * position / len(units)
            unit.score = max(by_place, unit.score if odd else 0.0)
        if (owner := outline.owners[position]) >= 0:
            unit.passage = units[owner].passage = owner
    if last := next((unit for unit in reversed(units) if unit.score >= 0), None):
        last.score = max(last.score, _LAST_LINE)
    _keep_records_whole(units, outline, goal.budget)
    return split_oversize(units, goal)


def _odd_lines(units: list[Unit], outline: Outline) -> dict[int, int]:
    """In a text that says the same few things over and over, the first line to say each, and how many do."""
    sizes = Counter(unit.pattern for unit in units if unit.score > NEVER_ALONE)
    firsts = {index: size for index, size in sizes.items() if index not in outline.headings}
    return firsts if len(firsts) * _LINES_PER_PATTERN <= sizes.total() else {}


def _keep_records_whole(units: list[Unit], outline: Outline, budget: int) -> None:
    for record in outline.records():
        if sum(len(units[index].text) for index in record) <= _RECORD_SHARE * budget:
            units[record[0]].needs = (*record[1:], *units[record[0]].needs)
