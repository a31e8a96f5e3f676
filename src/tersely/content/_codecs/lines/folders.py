"""The folder of several paths, stated once above them."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from tersely._markers import START
from tersely.content._codecs.lines.bound import Bound
from tersely.content._patterns.locations import DESCRIBED_PATH, DESCRIPTION, FOLDER_AND_NAME

_BARE = re.compile(rf"(?P<lead>){FOLDER_AND_NAME}")
_ONE_NAME = re.compile(rf" (?!{DESCRIPTION}$)\S+")
_AMOUNT = re.compile(r" *\d[\d.,]*+[BKMGT]?(?=\s)")
# An indent, or the column of a lone letter (staged or not), means something. Our own indent would blur it.
_PLACED = re.compile(r"[A-Z?!]? ")
_LONGEST_LINE = 200  # of names side by side, as `ls` shows them
_SEPARATOR = re.compile(r"[/\\]")
_DEEPEST = 16
# In characters, beyond its own. Without it, headings would save a token or two and split up every list.
_HEADING_COST = 24


class Listed(NamedTuple):
    """A line of a listing, as it is shown below the heading of `folder`, which may be empty."""

    folder: str
    text: str


def states_folder(line: str) -> bool:
    return line.endswith(("/:", "\\:")) and " " not in line


def under_folders(lines: list[str], *, described: bool = False) -> Iterator[Listed]:
    """Each line, in order. A path is never more than its heading and one piece."""
    match = (DESCRIBED_PATH if described else _BARE).fullmatch
    if described:
        lines = list(_unpadded_amounts(lines))
    entries = [None if isinstance(line, Bound) or _PLACED.match(line) else match(line) for line in lines]
    for at in reversed(range(len(lines) - 1)):
        if not entries[at + 1] and lines[at + 1].startswith((" ", START)):
            entries[at] = None  # or the next line would seem to be in its folder
    folders = (entry["folder"] if entry else "" for entry in entries)
    runs = [(folder, sum(1 for _ in run)) for folder, run in groupby(folders)]
    headings = (
        heading for heading, (_, count) in zip(_headings(runs), runs, strict=True) for _ in range(count)
    )
    for line, entry, folder in zip(lines, entries, headings, strict=True):
        if entry and folder:
            yield Listed(folder, f" {entry['lead']}{line[entry.end('lead') + len(folder) :]}")
        else:
            yield Listed("", line)


def _unpadded_amounts(lines: list[str]) -> Iterator[str]:
    """Spaces are padding where they line up the ends of numbers, or have no line above to nest under."""
    runs = groupby(lines, key=lambda line: amount.end() if (amount := _AMOUNT.match(line)) else 0)
    for at, (width, group) in enumerate(runs):
        run = list(group)
        if width and (not at or len({len(line) - len(line.lstrip(" ")) for line in run}) > 1):
            run = [line.lstrip(" ") for line in run]
        yield from run


def state_folders_once(lines: list[str], *, described: bool = False) -> list[str]:
    if any(map(states_folder, lines)):
        return lines
    shown: list[str] = []
    for folder, run in groupby(under_folders(lines, described=described), key=lambda each: each.folder):
        if folder:
            shown += map(Bound, [f"{folder}:", *_side_by_side(each.text for each in run)])
        else:
            shown += (each.text for each in run)
    return shown


def _side_by_side(entries: Iterable[str]) -> Iterator[str]:
    for are_names, run in groupby(entries, key=lambda entry: bool(_ONE_NAME.fullmatch(entry))):
        line = ""
        for entry in run:
            if line and (not are_names or len(line) + len(entry) > _LONGEST_LINE):
                yield line
                line = ""
            line += entry
        yield line


def _headings(runs: list[tuple[str, int]]) -> list[str]:
    """For each run of paths in one folder, the heading that makes the whole listing shortest."""
    costs = {"": 0}  # of all runs so far, by the heading that the last one stands under
    steps: list[tuple[str, set[str]]] = []
    for folder, count in runs:
        best = min(costs, key=costs.__getitem__)
        ends = [found.end() for found in _SEPARATOR.finditer(folder, 1)][-_DEEPEST:]
        new, continued = {"": costs[best]}, set()
        for end in ends:
            heading, cost = folder[:end], costs[best] + end + _HEADING_COST
            if costs.get(heading, cost + 1) <= cost:
                cost = costs[heading]
                continued.add(heading)
            new[heading] = cost - count * end
        steps.append((best, continued))
        costs = new
    chosen, heading = [], min(costs, key=costs.__getitem__)
    for best, continued in reversed(steps):
        chosen.append(heading)
        heading = heading if heading in continued else best
    return chosen[::-1]
