"""Splits search results: each hit stays under its file."""

import re
from collections import Counter

from tersely.content._codecs.lines.files import file_groups
from tersely.content._cutting.kinds.listing import NOISE
from tersely.content._cutting.kinds.log import split_log
from tersely.content._cutting.lines import split_oversize
from tersely.content._cutting.ranking.query import Goal
from tersely.content._cutting.units import USEFUL, Unit
from tersely.content._patterns.findings import is_from_compiler
from tersely.content._patterns.locations import FILE_HEADING, reads_as_hit
from tersely.content._patterns.templates import first_of_each
from tersely.content._text import lines_of

# A file's first hit is USEFUL and its later ones ever less, so one from every file comes before a second.
_DEFINITION_BONUS = 0.3  # whoever searches for a name most often wants to know where it is defined
_OTHER_WORDS_BONUS = USEFUL  # where most hits say the same, the first to say each thing
_BUSY_FILE_BONUS = 0.01  # for each hit of a file, up to _BUSY_FILE: it breaks ties between files
_BUSY_FILE = 10
_CONTEXT_SCORE = 0.05  # shown only when every hit is, or when the query asks for it
_CONTEXT_LINE = re.compile(r"\d+-")
_DEFINITION = re.compile(
    r"[\d:]*\s*(?:export |pub |public |async )*(?:def|class|func|fn|function|interface|type|struct) "
)


def split_hits(text: str, goal: Goal) -> list[Unit]:
    if is_from_compiler(text):
        return split_log(text, goal)
    # Markers count lines instead of giving ranges, which could be taken for a file's own numbers.
    units: list[Unit] = []
    hits: Counter[str] = Counter()
    given_heading: int | None = None  # where the tool itself stated the file once
    for path, lines, rests in file_groups(lines_of(text)):
        heading = None if path else given_heading
        if path and not any(rests) and len(lines) == 1:
            path = ""
        elif path and len(lines) > 1:
            heading = len(units)
            units.append(Unit(f"{path}:", 0.0, count=0, passage=heading))
        if path:
            given_heading = None
        for line, rest in zip(lines, rests, strict=True):
            if not path and FILE_HEADING.fullmatch(line):
                heading = given_heading = len(units)
                units.append(Unit(line, 0.0, passage=heading))
            elif heading is not None and (rest is not None or reads_as_hit(line)):
                file = units[heading].text
                units.append(_under_heading(line if rest is None else rest, heading))
                if not _CONTEXT_LINE.match(units[-1].text):
                    hits[file] += 1
                    units[-1].score = _score(file, units[-1].text, hits[file], len(lines))
            elif path and heading is not None:
                units.append(Unit(line, 0.0, (heading,)))
            else:
                units.append(Unit(line, _score(line, line[len(path) :], 1, 0) if line.strip("- ") else 0.0))
    shown = [unit for unit in units if unit.score > _CONTEXT_SCORE]
    for index in first_of_each([unit.text for unit in shown]):
        shown[index].score += _OTHER_WORDS_BONUS
    _tie_context_to_hits(units)
    return split_oversize(units, goal)


def _under_heading(line: str, heading: int) -> Unit:
    return Unit(line, _CONTEXT_SCORE, (heading,), passage=heading, pattern=heading)


def _score(file: str, hit: str, rank: int, lines: int) -> float:
    if NOISE.search(file):
        return _CONTEXT_SCORE / rank
    bonus = _DEFINITION_BONUS if _DEFINITION.match(hit) else 0.0
    return float(USEFUL / rank**0.5 + bonus + _BUSY_FILE_BONUS * min(lines, _BUSY_FILE) / rank)


def _tie_context_to_hits(units: list[Unit]) -> None:
    """A context line is shown only with the lines between it and a hit, the one above if there is one."""
    is_loose = [unit.pattern >= 0 and bool(_CONTEXT_LINE.match(unit.text)) for unit in units]
    for order, step in ((range(1, len(units)), -1), (reversed(range(len(units) - 1)), 1)):
        for index in order:
            beside = units[index + step]
            if is_loose[index] and not is_loose[index + step] and beside.pattern == units[index].pattern:
                units[index].needs += (index + step,)
                is_loose[index] = False
