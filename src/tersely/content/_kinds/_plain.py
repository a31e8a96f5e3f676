"""Text of no certain kind: whole lines, each under the heading or line that it belongs to."""

from tersely.content._engine import IMPORTANT, Goal, Kind, Outline, Unit, line_units, split_oversize
from tersely.content._kinds._log import LOG
from tersely.content._line_forms import line_forms
from tersely.content._signals import NEVER_ALONE, Rating, is_noise

# Nothing says that this is a log, so runs of lines from the start read better than scattered ones.
_FIRST_LINE, _LATEST_LINE = 0.5, 0.2
_LAST_LINE = 0.9  # totals and verdicts come last
_ODD_LINE, _LINES_PER_PATTERN = 0.8, 10  # but one disabled service among a hundred is the news
_RECORD_SHARE = 2.0  # characters for each token of the budget; a larger record is cut like any section


def _split(text: str, goal: Goal) -> list[Unit]:
    units = line_units(text)
    outline = Rating(units, goal.budget).outline
    odd = _odd_lines(units, outline)
    for position, unit in enumerate(units):
        if position in odd:
            unit.worth = max(unit.worth, _ODD_LINE)
        elif NEVER_ALONE < unit.worth < IMPORTANT:
            unit.worth = _FIRST_LINE - (_FIRST_LINE - _LATEST_LINE) * position / len(units)
        if (owner := outline.owners[position]) >= 0:
            unit.passage = units[owner].passage = owner
    if last := next((unit for unit in reversed(units) if unit.worth >= 0), None):
        last.worth = max(last.worth, _LAST_LINE)
    _keep_records_whole(units, outline, goal.budget)
    return split_oversize(units, goal)


def _odd_lines(units: list[Unit], outline: Outline) -> set[int]:
    """In a text that says the same few things over and over, the first line to say each."""
    firsts = {at for at, unit in enumerate(units) if unit.pattern == at and unit.worth > NEVER_ALONE}
    firsts -= outline.headings.keys()
    return firsts if len(firsts) * _LINES_PER_PATTERN <= len(units) else set()


def _keep_records_whole(units: list[Unit], outline: Outline, budget: int) -> None:
    for record in outline.records():
        if sum(len(units[at].text) for at in record) <= _RECORD_SHARE * budget:
            units[record[0]].needs = (*record[1:], *units[record[0]].needs)


TEXT = Kind(
    "text", lambda text: True, _split, line_forms, if_coloured=LOG, is_bulk=is_noise, can_keep_lines=True
)
