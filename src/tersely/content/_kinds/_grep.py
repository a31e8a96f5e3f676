"""Search results."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from tersely.content._engine import USEFUL, Goal, Kind, Unit, split_oversize
from tersely.content._kinds._log import LOG
from tersely.content._kinds._paths import NOISE, PATH
from tersely.content._text import join_like, lines_of, sample_lines

_HIT = re.compile(rf"({PATH}|(?:[\w./-]+ ){{1,4}}[\w./-]+\.\w+(?=:\d+:)|\w+file(?=:\d+:)):(?!//|:)")
_HEADING = re.compile(rf"{PATH}:?")
_NUMBERED = re.compile(r"\d+[:-]")
_CONTEXT = re.compile(r"-\d+-")
_CONTEXT_LINE = re.compile(r"\d+-")
_DIAGNOSTIC = re.compile(r":\d+(?::\d+)?: (?:fatal error|error|warning|note): ")
_DEFINITION = re.compile(
    r"[\d:]*\s*(?:export |pub |public |async )*(?:def|class|func|fn|function|interface|type|struct) "
)

Group = tuple[str, list[str]]  # a path and the rest of each of its lines; or "" and other lines


def _detect_hits(text: str) -> bool:
    lines = [
        line for line in sample_lines(text) if line != "--" and not line.startswith(("grep: ", "Binary "))
    ]
    if len(lines) < 2:
        return False
    paths = {hit[1] for line in lines if (hit := _HIT.match(line))}
    with_path = sum(line.startswith(tuple(paths)) for line in lines) if paths else 0
    under_heading = sum(bool(_NUMBERED.match(line) or line[0] == ":") for line in lines)
    has_headings = bool(_HEADING.fullmatch(lines[0])) and under_heading > 0
    return with_path + has_headings * under_heading > 0.6 * len(lines)


def _groups(text: str) -> Iterator[Group]:
    lines = lines_of(text)
    paths = [hit[1] if (hit := _HIT.match(line)) else "" for line in lines]
    # A context line (path-12-text) belongs to the hit before or after it.
    for order in (range(len(lines)), reversed(range(len(lines)))):
        path = ""
        for at in order:
            if path and lines[at].startswith(path) and _CONTEXT.match(lines[at], len(path)):
                paths[at] = path
            path = paths[at] or path
    for path, group in groupby(zip(paths, lines, strict=True), key=lambda pair: pair[0]):
        yield path, [line for _, line in group]


def _under_heading(path: str, line: str) -> str:
    rest = line[len(path) :]
    return rest[1:] if _NUMBERED.match(rest, 1) else rest


def _state_paths_once(text: str) -> Iterator[str]:
    groups = list(_groups(text))
    if any(_NUMBERED.match(line) or line[:1] == ":" for path, lines in groups if not path for line in lines):
        return  # such a line would seem to be a hit in the file above it
    shown = []
    for path, lines in groups:
        shown += (
            [f"{path}:", *(_under_heading(path, line) for line in lines)] if path and lines[1:] else lines
        )
    yield join_like(text, shown)


def _split_hits(text: str, goal: Goal) -> list[Unit]:
    sample = sample_lines(text)
    if 3 * sum(_DIAGNOSTIC.search(line) is not None for line in sample) > len(sample):
        return LOG.split(text, goal)  # a compiler's messages look like hits, but errors must come first
    # Markers count lines instead of giving ranges, which could be taken for a file's own numbers.
    units: list[Unit] = []
    heading: tuple[int, ...] = ()
    hits: Counter[str] = Counter()
    for path, lines in _groups(text):
        if path:
            heading = (len(units),) if lines[1:] else ()
            if heading:
                units.append(Unit(f"{path}:", 0.0, count=0, passage=len(units)))
        for line in lines:
            shown = _under_heading(path, line) if path and heading else line
            if not path and _HEADING.fullmatch(line):
                heading = (len(units),)
                units.append(Unit(line, 0.0, passage=len(units)))
            elif heading and _CONTEXT_LINE.match(shown):
                units.append(Unit(shown, 0.05, heading, passage=heading[0], pattern=heading[0]))
            elif heading and (path or _NUMBERED.match(line) or line[:1] == ":"):
                # One hit from every file comes before a second from any.
                hits[file := path or units[heading[0]].text] += 1
                rank = hits[file]
                worth = USEFUL / rank**0.5 + _hit_bonus(shown) + 0.01 * min(len(lines), 10) / rank
                units.append(Unit(shown, worth, heading, passage=heading[0], pattern=heading[0]))
            else:
                worth = USEFUL + _hit_bonus(line[len(path) :]) if line.strip("- ") else 0.0
                units.append(Unit(line, 0.0 if NOISE.search(line) else worth))
    _tie_context_to_hits(units)
    return split_oversize(units, goal)


def _tie_context_to_hits(units: list[Unit]) -> None:
    """A context line is shown only with the lines between it and a hit, the one above if there is one."""
    is_loose = [unit.passage >= 0 and bool(_CONTEXT_LINE.match(unit.text)) for unit in units]
    for order, step in ((range(1, len(units)), -1), (reversed(range(len(units) - 1)), 1)):
        for at in order:
            beside = units[at + step]
            if is_loose[at] and not is_loose[at + step] and beside.pattern == units[at].pattern:
                units[at].needs += (at + step,)
                is_loose[at] = False


def _hit_bonus(hit: str) -> float:
    return 0.3 if _DEFINITION.match(hit) else 0.0


GREP = Kind("grep", _detect_hits, _split_hits, _state_paths_once)
