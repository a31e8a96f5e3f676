"""Splits the output of `find`, `ls`, `du` and `tree`: each name stays under its folder."""

import re
from collections import Counter
from collections.abc import Iterator
from heapq import nlargest
from itertools import groupby

from tersely import _markers
from tersely.content._codecs.lines.folders import under_folders
from tersely.content._cutting.lines import grouped, split_oversize
from tersely.content._cutting.ranking.query import Goal
from tersely.content._cutting.units import ESSENTIAL, IMPORTANT, USEFUL, Unit
from tersely.content._normalize.padding import unpadded_amounts
from tersely.content._patterns.locations import BRANCH, LONG_ENTRY, TOTAL_LINE
from tersely.content._text import lines_of, more_than, sample_lines

# Files that nobody wrote.
NOISE = re.compile(r"__pycache__|node_modules/|\.git/|\.venv/|site-packages/|\.pyc\b|[Bb]inary file")

# A name is USEFUL at most: shallow ones first, and some from every folder before all of any.
_DEPTH_PENALTY = 0.3  # for each level
_FIRST_NAMES = 3  # of a folder, which show what it holds, as its subfolders do
_LATER_NAME = 0.5  # times the score of a first one
_LONG_STATE = 0.1  # how fast the names in one state fade, so that a short list of another stays whole
_GENERATED = 0.1  # times the score of a name that somebody chose
_NO_NAME = -3.0  # blank lines and our own headings are shown only with a name, whatever the query
_REMARK = IMPORTANT  # an error or a total among the names
_LARGEST = 3  # entries. Whoever lists sizes wants these, so they are IMPORTANT.
_ASKED_FOR = 0.7  # the relevance from which an entry of `ls -l` keeps its details
_SIZE = re.compile(r" *(\d{1,18}(?:\.\d{1,3})?)([KMGT]?)(?:\s|$)")
_NAMELESS = re.compile(rf"{TOTAL_LINE}|d.*\d \.\.?/?$")
_STATE = re.compile(r"(?<![\w.])[^\W\d]+|\?")
_IS_REMARK = re.compile(r"(?:find|ls|du|tree|wc): |\d+ director")
_TREE_ENTRY = re.compile(BRANCH)


def split_listing(text: str, goal: Goal) -> list[Unit]:
    """A name stays under its folder, and is never shortened."""
    lines = lines_of(text)
    is_long = more_than(0.5, sample_lines(text), LONG_ENTRY.fullmatch)
    units = list(_names_first(lines, goal) if is_long else _under_folders(lines))
    _rate(units)
    return split_oversize(units, goal)


def _under_folders(lines: list[str]) -> Iterator[Unit]:
    """The lines of the lossless form. A heading that we add stands for no line of the original."""
    largest = _largest(lines)
    listed = enumerate(under_folders(list(unpadded_amounts(lines)), described=True))
    for folder, run in groupby(listed, key=lambda each: each[1].folder):
        if folder:
            yield Unit(f"{folder}:", _NO_NAME, count=0)
        units = (Unit(line, IMPORTANT * (index in largest)) for index, (_, line) in run)
        yield from grouped(units, len(lines)) if folder else units


def _names_first(lines: list[str], goal: Goal) -> Iterator[Unit]:
    """Details stay for the largest entries, the first of each mode and owner, and those asked for."""
    lines = [line for line in lines if not _NAMELESS.match(line)]
    entries = list(map(LONG_ENTRY.fullmatch, lines))
    largest = _largest([entry["size"] if entry else "" for entry in entries])
    asked = goal.query.relevance([Unit(line) for line in lines]) if goal.query else [0.0] * len(lines)
    modes: set[tuple[str, ...]] = set()
    yield Unit(_markers.names_only(), ESSENTIAL, count=0)
    for index, (line, entry) in enumerate(zip(lines, entries, strict=True)):
        if not entry:
            yield Unit(line)
            continue
        mode, _, *owner = entry["mode"].split()
        if index in largest or (mode, *owner) not in modes:
            yield Unit(line, IMPORTANT if index in largest else USEFUL)
        elif asked[index] >= _ASKED_FOR:
            yield Unit(line)
        else:
            yield Unit(entry["name"].removesuffix("/") + "/" * line.startswith("d"))
        modes.add((mode, *owner))


def _largest(lines: list[str]) -> set[int]:
    sizes = (
        (float(size[1]) * 1024 ** " KMGT".index(size[2] or " "), -index)
        for index, line in enumerate(lines)
        if (size := _SIZE.match(line))
    )
    return {-index for _, index in nlargest(_LARGEST, sizes)}


def _rate(units: list[Unit]) -> None:
    """Tie each name to the heading or the branch above it, and give it its score."""
    in_folder: Counter[tuple[str, str]] = Counter()
    branches: list[tuple[int, int]] = []  # the indent and index of each tree entry above this one
    notice = (0,) if units[0].score == ESSENTIAL else ()
    heading: int | None = None
    section = notice  # what a heading that we add stands under
    for index, unit in enumerate(units[len(notice) :], len(notice)):
        line = unit.text
        if not line.strip():
            unit.needs, unit.score, heading, section = notice, _NO_NAME, None, notice
            continue
        if line.endswith(":"):
            unit.needs, section = (notice, (index,)) if unit.count else (section, section)
            heading = index
            continue
        if heading is not None and not units[heading].count and not line.startswith(" "):
            heading = None
        indent = branch.end() if (branch := _TREE_ENTRY.match(line)) else -1
        while branches and branches[-1][0] >= indent:
            branches.pop()
        owner = branches[-1][1] if branches else heading
        unit.needs = notice if owner is None else (owner,)
        path = line.partition(" -> ")[0].rpartition(" ")[2].rpartition("\t")[2]
        # A state before the name, as in `both modified:`, makes a list of its own.
        state = "" if branch else "".join(_STATE.findall(line.partition(path)[0] if path else ""))
        if heading is not None:
            path = f"{units[heading].text.rstrip('/:')}/{path}"
        folder = str(owner) if branches else path.rstrip("/").rpartition("/")[0]
        in_folder[folder, state] += 1
        score = USEFUL / (1 + _DEPTH_PENALTY * (folder.count("/") + len(branches)))
        is_subfolder = "." not in path.rpartition("/")[2]  # as far as its name tells
        score *= 1 if is_subfolder or in_folder[folder, state] <= _FIRST_NAMES else _LATER_NAME
        score *= in_folder[folder, state] ** -_LONG_STATE if state else 1
        score *= _GENERATED if NOISE.search(path) else 1
        unit.score = max(unit.score, _REMARK if _IS_REMARK.match(line) else score)
        if indent >= 0:
            branches.append((indent, index))
