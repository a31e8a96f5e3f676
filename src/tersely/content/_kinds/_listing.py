"""Listings of files: `find`, `ls` and `tree`."""

import re
from collections import Counter

from tersely.content._engine import USEFUL, Goal, Kind, Unit, line_units, split_oversize
from tersely.content._kinds._paths import NOISE, PATH
from tersely.content._text import sample_lines

_LISTED = re.compile(rf"{PATH}[:*]?$|[-dlbcps][-rwxsStT]{{9}}[.+@]? |[│├└|` \xa0]*[├└|`][─-]{{2}} ")


def _detect(text: str) -> bool:
    lines = sample_lines(text)
    return len(lines) > 1 and sum(_LISTED.match(line) is not None for line in lines) > 0.7 * len(lines)


def _split(text: str, goal: Goal) -> list[Unit]:
    """Shallow paths first, and something from every folder. A path is never shortened."""
    units = line_units(text)
    in_folder: Counter[str] = Counter()
    parents: list[tuple[int, int]] = []  # the indent and index of each tree entry above this one
    heading: tuple[int, ...] = ()
    for at, unit in enumerate(units):
        folder = unit.text.rstrip("/").rpartition("/")[0]
        indent = unit.text.find("─")
        while parents and parents[-1][0] >= indent:
            parents.pop()
        if unit.text.endswith(":"):
            heading = (at,)
        else:
            unit.needs = (parents[-1][1],) if parents else heading
        depth = folder.count("/") + len(parents)
        if indent >= 0:
            parents.append((indent, at))
        in_folder[folder] += 1
        if not NOISE.search(unit.text):
            unit.worth = USEFUL / (1 + 0.3 * depth) * (1 if in_folder[folder] <= 3 else 0.5)
    return split_oversize(units, goal)


LISTING = Kind("listing", _detect, _split)
