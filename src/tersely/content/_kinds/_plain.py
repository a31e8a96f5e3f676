"""Text of no certain kind: whole lines, each under the less indented line that it belongs to."""

from tersely.content._engine import IMPORTANT, Goal, Kind, Unit, line_units, split_oversize
from tersely.content._kinds._log import LOG
from tersely.content._line_forms import line_forms
from tersely.content._signals import rate_lines

_DEEPEST = 12
_LAST_LINE = 0.9  # totals and verdicts come last


def _split(text: str, goal: Goal) -> list[Unit]:
    units = line_units(text)
    rate_lines(units)
    for position, unit in enumerate(units):
        # Nothing says that this is a log, so runs of lines from the start read better than scattered ones.
        if 0 <= unit.worth < IMPORTANT:
            unit.worth = 0.2 + 0.3 * (1 - position / len(units))
    if last := next((unit for unit in reversed(units) if unit.worth >= 0), None):
        last.worth = max(last.worth, _LAST_LINE)
    _tie_to_parents(units)
    return split_oversize(units, goal)


def _tie_to_parents(units: list[Unit]) -> None:
    """Alone, a setting in YAML or an option's description would seem to belong to the last line shown."""
    parents: list[tuple[int, int]] = []  # the indent and index of each
    for at, unit in enumerate(units):
        if not (bare := unit.text.lstrip()):
            continue
        indent = len(unit.text) - len(bare)
        if bare.startswith("- "):
            indent += 1  # a list may stand level with its key
        while parents and parents[-1][0] >= indent:
            parents.pop()
        if parents:
            parent = parents[-1][1]
            unit.needs += (parent,)
            unit.passage = units[parent].passage = parent
        if len(parents) < _DEEPEST and unit.count == 1:
            parents.append((indent, at))


TEXT = Kind("text", lambda text: True, _split, line_forms, if_coloured=LOG, can_keep_lines=True)
