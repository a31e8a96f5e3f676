"""Unified diffs: every changed file is named, and each change stays with its file and hunk."""

import re
from collections.abc import Iterator
from itertools import accumulate, groupby, islice

from tersely.content._lines import MANY_UNITS, split_oversize
from tersely.content._text import lines_of
from tersely.content._units import ESSENTIAL, IMPORTANT, Kind, Request, Unit

_START = re.compile(
    r"^(?:diff --git \S|--- [^\n]+\n\+\+\+ [^\n]+\n@@ -\d|diff [^\n]+\n(?:[a-z][^\n]*\n){0,3}@@ -\d)", re.M
)
_HUNK = re.compile(r"@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")
_GIT_HEADER = re.compile(
    r"^diff --git a/([^\n]{1,1000}?) b/\1\n"
    r"((?:(?:index|old mode|new mode|new file|deleted file) [^\n]*\n){0,4})"
    r"--- (?:a/\1\t?|/dev/null)\n\+\+\+ (?:b/\1\t?|/dev/null)\n(?=@@ )",
    re.M,
)
_FILE_CHANGE = ("new file", "deleted file", "rename ", "copy ", "Binary files", "old mode", "new mode")
_GENERATED = re.compile(r"[.-]lock\b|\.min\.\w+|\.(?:snap|orig|rej|bak)\b|go\.sum")
_TEST = re.compile(r"(?:^|[/_. ])(?:tests?|specs?)[/_.]")
_COMMENT = ("#", "//", "/*", "* ", '"""')
_PREAMBLE = 3000


def _detect(text: str) -> bool:
    start = _START.search(text, 0, _PREAMBLE)
    return start is not None and "```" not in text[: start.start()]


def _state_paths_once(text: str) -> Iterator[str]:
    yield _GIT_HEADER.sub(r"diff \1\n\2", text)


def _split(text: str, request: Request) -> list[Unit]:
    # Markers count lines instead of giving ranges, which could be taken for the changed file's own numbers.
    lines = lines_of(next(_state_paths_once(text)))
    units: list[Unit] = []
    file: tuple[int, ...] = ()
    weight, at = 1.0, 0
    has_hunks = True
    while at < len(lines):
        line = lines[at]
        if hunk := _HUNK.match(line):
            end = _hunk_end(lines, at + 1, int(hunk[1] or 1), int(hunk[2] or 1))
            _add_hunk(units, lines[at:end], file, weight, request.budget)
            at, has_hunks = end, True
            continue
        is_pair = line.startswith("--- ") and lines[at + 1 : at + 2] and lines[at + 1].startswith("+++ ")
        if is_pair:
            line += "\n" + lines[at + 1]
        if line.startswith(("diff ", "Index: ")) or (is_pair and has_hunks):
            file, has_hunks = (len(units),), False
            weight = 0.3 if _GENERATED.search(line) else 0.9 if _TEST.search(line) else 1.0
            units.append(Unit(line, ESSENTIAL, noun="file"))
        elif line.startswith(_FILE_CHANGE):
            units.append(Unit(line, 1.5, file))
        elif line.startswith("index ") or is_pair:
            units.append(Unit(line, 0.0, file, count=1 + bool(is_pair)))
        else:  # a commit message, or what a tool printed around the diff
            units.append(Unit(line, 0.9 if line.strip() else 0.0))
        at += 1 + bool(is_pair)
    return split_oversize(units, request)


def _hunk_end(lines: list[str], at: int, old: int, new: int) -> int:
    while (
        at < len(lines) and (sign := lines[at][:1] or " ") in " +-\\" and (old > 0 or new > 0 or sign == "\\")
    ):
        old -= sign in " -"
        new -= sign in " +"
        at += 1
    return at


def _add_hunk(units: list[Unit], lines: list[str], file: tuple[int, ...], weight: float, budget: int) -> None:
    header = len(units)
    units.append(Unit(lines[0], 0.0, file, passage=header))
    # Old lines stay with the new ones that replace them: either alone would read as another change.
    for is_change, group in groupby(lines[1:], key=lambda line: line[:1] in ("+", "-", "\\")):
        block = list(group)
        text = "\n".join(block)
        if not is_change:
            units += [Unit(line, 0.1, (header,), passage=header) for line in block]
        elif len(text) <= 1.5 * budget:
            units.append(Unit(text, weight * _worth(block), (header,), count=len(block), passage=header))
        else:
            _add_large_change(units, block, header, weight)


def _add_large_change(units: list[Unit], block: list[str], header: int, weight: float) -> None:
    """Show it from the top of its old and of its new lines, with the first of each side."""
    step = 1 if len(block) < MANY_UNITS else 5  # bounds the memory used
    sides = [list(side) for _, side in groupby(block, key=lambda line: line[0] == "-")]
    starts = accumulate((len(range(0, len(side), step)) for side in sides[:-1]), initial=len(units))
    needs = (header, *islice(starts, 2))
    for side in sides:
        for position in range(0, len(side), step):
            lines = side[position : position + step]
            worth = weight * _worth(lines) * (0.6 + 0.3 / (1 + position / 10))
            units.append(Unit("\n".join(lines), worth, needs, count=len(lines), passage=header))


def _worth(block: list[str]) -> float:
    code = [line[1:].strip() for line in block if line[1:].strip(" \t()[]{},;")]
    return IMPORTANT * (0.3 if not code else 0.8 if all(line.startswith(_COMMENT) for line in code) else 1.0)


DIFF = Kind("diff", _detect, _split, _state_paths_once)
