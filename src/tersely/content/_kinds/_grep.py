"""Search results."""

import re
from collections import Counter
from collections.abc import Iterator

from tersely.content._engine import USEFUL, Goal, Kind, Unit, split_oversize
from tersely.content._kinds._log import LOG
from tersely.content._kinds._paths import NOISE
from tersely.content._line_forms import PATH, file_groups, hit_forms, line_forms, path_of_hit, reads_as_hit
from tersely.content._signals import are_findings, first_of_each
from tersely.content._text import lines_of, more_than, sample_lines

# A file's first hit is USEFUL and its later ones ever less, so one from every file comes before a second.
_DEFINITION_BONUS = 0.3  # whoever searches for a name most often wants to know where it is defined
_OTHER_WORDS_BONUS = USEFUL  # where most hits say the same, the first to say each thing
_BUSY_FILE_BONUS = 0.01  # for each hit of a file, up to _BUSY_FILE: it breaks ties between files
_BUSY_FILE = 10
_CONTEXT_WORTH = 0.05  # shown only when every hit is, or when the query asks for it
_BULK_HITS = 400  # a search with more was too wide, and its hits will not be read one by one

_HEADING = re.compile(rf"{PATH}:?")
_SAMPLE = 4096
# A line starts with a path and a colon, or with a line number.
_MAY_HAVE_HITS = re.compile(
    r"(?:\A|\n)(?:[^\s:./\\]*+[./\\][^\s:]*+:|[^\n:]*+:\d|\d+[:-]|:|[A-Za-z]:\\|\S+\(\d+,)"
)
_CONTEXT_LINE = re.compile(r"\d+-")
_DIAGNOSTIC = re.compile(
    r":\d+(?::\d+)?: (?:fatal error|error|warning|note): |:\d+:\d+: [A-Z]{1,5}\d{2,5} |\(\d+,\d+\): "
)
_DEFINITION = re.compile(
    r"[\d:]*\s*(?:export |pub |public |async )*(?:def|class|func|fn|function|interface|type|struct) "
)


def _detect(text: str) -> bool:
    if not _MAY_HAVE_HITS.search(text, 0, _SAMPLE):
        return False
    lines = [
        line for line in sample_lines(text) if line != "--" and not line.startswith(("grep: ", "Binary "))
    ]
    if len(lines) < 2:
        return False
    paths = tuple(set(map(path_of_hit, lines)) - {""})
    with_path = sum(line.startswith(paths) for line in lines) if paths else 0
    under_heading = sum(map(reads_as_hit, lines)) if _HEADING.fullmatch(lines[0]) else 0
    return with_path + under_heading > 0.6 * len(lines)


def _is_from_compiler(text: str) -> bool:
    """Its messages look like hits, but errors must come first."""
    sample = sample_lines(text)
    return more_than(1 / 3, sample, _DIAGNOSTIC.search) or are_findings(sample)


def _forms(text: str) -> Iterator[str]:
    yield from hit_forms(text)
    if " |" in text and _is_from_compiler(text):
        yield from line_forms(text)


def _is_bulk(text: str) -> bool:
    return text.count("\n") > _BULK_HITS or _is_from_compiler(text)


def _split(text: str, goal: Goal) -> list[Unit]:
    if _is_from_compiler(text):
        return LOG.split(text, goal)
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
            if not path and _HEADING.fullmatch(line):
                heading = given_heading = len(units)
                units.append(Unit(line, 0.0, passage=heading))
            elif heading is not None and (rest is not None or reads_as_hit(line)):
                file = units[heading].text
                units.append(_under_heading(line if rest is None else rest, heading))
                if not _CONTEXT_LINE.match(units[-1].text):
                    hits[file] += 1
                    units[-1].worth = _worth(file, units[-1].text, hits[file], len(lines))
            elif path and heading is not None:
                units.append(Unit(line, 0.0, (heading,)))
            else:
                units.append(Unit(line, _worth(line, line[len(path) :], 1, 0) if line.strip("- ") else 0.0))
    shown = [unit for unit in units if unit.worth > _CONTEXT_WORTH]
    for at in first_of_each([unit.text for unit in shown]):
        shown[at].worth += _OTHER_WORDS_BONUS
    _tie_context_to_hits(units)
    return split_oversize(units, goal)


def _under_heading(line: str, heading: int) -> Unit:
    return Unit(line, _CONTEXT_WORTH, (heading,), passage=heading, pattern=heading)


def _worth(file: str, hit: str, rank: int, lines: int) -> float:
    if NOISE.search(file):
        return _CONTEXT_WORTH / rank
    bonus = _DEFINITION_BONUS if _DEFINITION.match(hit) else 0.0
    return float(USEFUL / rank**0.5 + bonus + _BUSY_FILE_BONUS * min(lines, _BUSY_FILE) / rank)


def _tie_context_to_hits(units: list[Unit]) -> None:
    """A context line is shown only with the lines between it and a hit, the one above if there is one."""
    is_loose = [unit.pattern >= 0 and bool(_CONTEXT_LINE.match(unit.text)) for unit in units]
    for order, step in ((range(1, len(units)), -1), (reversed(range(len(units) - 1)), 1)):
        for at in order:
            beside = units[at + step]
            if is_loose[at] and not is_loose[at + step] and beside.pattern == units[at].pattern:
                units[at].needs += (at + step,)
                is_loose[at] = False


GREP = Kind("grep", _detect, _split, _forms, is_bulk=_is_bulk)
