"""Listings of files: `find`, `ls`, `du` and `tree`."""

import re
from collections import Counter
from collections.abc import Iterator

from tersely.content._engine import MANY_UNITS, USEFUL, Goal, Kind, Unit, line_units, split_oversize
from tersely.content._kinds._paths import NOISE
from tersely.content._line_forms import (
    PATH,
    is_described_path,
    is_entry,
    is_heading,
    listing_forms,
    short_entries,
    under_folders,
)
from tersely.content._text import lines_of, sample_lines

# A name is USEFUL at most: shallow ones first, and some from every folder before all of any.
_DEPTH_PENALTY = 0.3  # for each level
_FIRST_NAMES = 3  # of a folder, which show what it holds
_LATER_NAME = 0.5  # times the worth of a first one
_GENERATED = 0.1  # times the worth of a name that somebody chose
_NO_NAME = -1.0  # `total`, `.` and `..`, and a heading by itself, are never worth their place

_LISTED = re.compile(
    rf"{PATH}[:*]?$|[-dlbcps][-rwxsStT]{{9}}[.+@]? |[│├└|` \xa0]*[├└|`+][─-]{{1,2}}[─┬-] "
    r"|total [\d.,]+[KMG]?$"
)
# What `du`, `wc`, a checksum or `git status` puts before a path.
_DESCRIPTION = re.compile(r"\s*(?:[\d.,]+[KMGT]?|[0-9a-f]{32,128}|[ACDMRTU?!]{1,2}|[a-z ]{3,16}:)\s|\t")
_NAMELESS = re.compile(r"total [\d.,]+[KMG]?$|\s*$|.*\d \.\.?/?$")
_BRANCH = re.compile(r"[│├└|` \xa0]*[├└|`+](?=[─-])")


def _is_listed(line: str) -> bool:
    return bool(_LISTED.match(line) or (_DESCRIPTION.match(line) and is_described_path(line)))


def _detect(text: str) -> bool:
    lines = sample_lines(text)
    return len(lines) > 1 and sum(map(_is_listed, lines)) > 0.7 * len(lines)


def _split(text: str, goal: Goal) -> list[Unit]:
    """A name stays under its folder, and is never shortened."""
    units = line_units(text) if text.count("\n") >= MANY_UNITS else list(_units(lines_of(text)))
    in_folder: Counter[str] = Counter()
    parents: list[tuple[int, int]] = []  # the indent and index of each tree entry above this one
    heading: tuple[int, ...] = ()
    defaults: tuple[int, ...] = ()
    for at, unit in enumerate(units):
        line = unit.text
        if not unit.count and not line.endswith(":"):
            unit.worth, defaults = _NO_NAME, (at,)
            continue
        if line.endswith(":") and "\n" not in line and (is_heading(line) or not at or not units[at - 1].text):
            unit.worth, heading = (0.0 if unit.count else _NO_NAME), (at,)
            continue
        if heading and not units[heading[0]].count and not line.startswith(" "):
            heading = ()
        indent = branch.end() if (branch := _BRANCH.match(line)) else -1
        while parents and parents[-1][0] >= indent:
            parents.pop()
        unit.needs = defaults + ((parents[-1][1],) if parents else heading)
        above = units[heading[0]].text.rstrip("/:") + "/" if heading else ""
        path = above + line.strip().rpartition(" ")[2]
        folder = str(parents[-1][1]) if parents else path.rstrip("/").rpartition("/")[0]
        depth = folder.count("/") + len(parents)
        if indent >= 0:
            parents.append((indent, at))
        if _NAMELESS.match(line):
            unit.worth = _NO_NAME
            continue
        in_folder[folder] += 1
        unit.worth = USEFUL / (1 + _DEPTH_PENALTY * depth)
        unit.worth *= 1 if in_folder[folder] <= _FIRST_NAMES else _LATER_NAME
        unit.worth *= _GENERATED if NOISE.search(path) else 1
    return split_oversize(units, goal)


def _units(lines: list[str]) -> Iterator[Unit]:
    """The lines of the lossless form. A heading that we add stands for no line of the original."""
    short = short_entries(lines)
    added = next(at for at, line in enumerate(lines) if is_entry(line)) if len(short) > len(lines) else -1
    above = ""
    for at, (folder, line) in enumerate(under_folders(short, described=True)):
        if folder and folder != above:
            yield Unit(f"{folder}:", count=0)
        above = folder
        yield Unit(str(line), count=int(at != added))


LISTING = Kind("listing", _detect, _split, listing_forms, is_bulk=lambda text: True)
