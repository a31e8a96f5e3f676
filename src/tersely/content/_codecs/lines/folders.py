"""The folder of several paths, stated once above them."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from tersely._markers import START
from tersely.content._codecs.form import Encoded, Heading
from tersely.content._patterns.locations import DESCRIBED_PATH, DESCRIPTION, FOLDER_AND_NAME

_BARE = re.compile(rf"(?P<lead>){FOLDER_AND_NAME}")
_ONE_NAME = re.compile(rf" (?!{DESCRIPTION}$)\S+")
_PATH_LINES = re.compile(r"\n[^\s/\\]*+[/\\]\S*+\n[^\s/\\]*+[/\\]\S*+\n")
_HEADING_END = re.compile(r"[/\\]:\n \S")
_DESCRIBED_NAME = re.compile(rf" ([ \t]*+(?:{DESCRIPTION}[ \t]++)++)(\S+)")
# An indent, or the column of a lone letter (staged or not), means something. Our own indent would blur it.
_PLACED = re.compile(r"[A-Z?!]? ")
_LONGEST_LINE = 200  # of names side by side, as `ls` shows them
_SEPARATOR = re.compile(r"[/\\]")
_DEEPEST = 16
# In characters, beyond its own. Without it, headings would save a token or two and split up every list.
_HEADING_COST = 24


class ListedResult(NamedTuple):
    """A line of a listing, as it is shown below the heading of `folder`, which may be empty."""

    folder: str
    text: str


def _is_heading(line: str) -> bool:
    return line.endswith(("/:", "\\:")) and " " not in line


def under_folders(lines: list[str], *, described: bool = False) -> Iterator[ListedResult]:
    """Each line, in order. A path is never more than its heading and one piece."""
    match = (DESCRIBED_PATH if described else _BARE).fullmatch
    entries = [None if isinstance(line, Encoded) or _PLACED.match(line) else match(line) for line in lines]
    for index in reversed(range(len(lines) - 1)):
        if not entries[index + 1] and lines[index + 1].startswith((" ", START)):
            entries[index] = None  # or the next line would seem to be in its folder
    folders = (entry["folder"] if entry else "" for entry in entries)
    runs = [(folder, sum(1 for _ in run)) for folder, run in groupby(folders)]
    headings = (
        heading for heading, (_, count) in zip(_headings(runs), runs, strict=True) for _ in range(count)
    )
    for line, entry, folder in zip(lines, entries, headings, strict=True):
        if entry and folder:
            yield ListedResult(folder, f" {entry['lead']}{line[entry.end('lead') + len(folder) :]}")
        else:
            yield ListedResult("", line)


def has_folder_heading(text: str) -> bool:
    ends = (found.start() + 2 for found in _HEADING_END.finditer(text))
    return any(_is_heading(text[text.rfind("\n", 0, end) + 1 : end]) for end in ends)


def state_folders_once(lines: list[str]) -> list[str]:
    return _state_once(lines, described=False) if _PATH_LINES.search("\n".join(lines)) else lines


def state_described_folders_once(lines: list[str]) -> list[str]:
    """Also for paths that follow a size, a checksum or a state."""
    return _state_once(lines, described=True)


def restore_folders(lines: list[str]) -> list[str]:
    restored = []
    folder = ""
    for line in lines:
        if _is_heading(line):
            folder = line[:-1]
        elif folder and (entry := _DESCRIBED_NAME.fullmatch(line)):
            restored.append(entry[1] + folder + entry[2])
        elif folder and line.startswith(" "):
            restored += (folder + name for name in line[1:].split(" "))
        else:
            folder = ""
            restored.append(line)
    return restored


def _state_once(lines: list[str], *, described: bool) -> list[str]:
    if any(map(_is_heading, lines)):
        return lines
    shown: list[str] = []
    for folder, run in groupby(under_folders(lines, described=described), key=lambda each: each.folder):
        if folder:
            names = list(map(Encoded, _side_by_side(each.text for each in run)))
            shown += Heading(f"{folder}:", len(names)), *names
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
