"""What a run of lines starts with, stated once: a time, a label, a folder, the file of passing tests."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from tersely import _markers
from tersely.content._codecs.lines.bound import Bound
from tersely.content._patterns.failures import TROUBLE

_DATE = r"(?:\d{4}[-/.]\d\d[-/.]\d\d|\d\d[-/.]\d\d[-/.]\d{2,4}|[A-Z][a-z]{2} [ \d]\d)[T -]"
# A job's, a service's or a level's name may stand before the date. Bare seconds would not read as a
# time, so the minute is shared only where they have a fraction.
_STAMP = re.compile(
    rf"((?:[^\t]{{1,100}}\t[^\t]{{1,200}}\t\ufeff?|(?:[\w.-]{{1,60}}+ ++\| )?[^\d]{{0,24}}?){_DATE})"
    r"(?:(\d\d:\d\d:)(?=\d\d[.,]\d)|(?=\d\d:\d\d:\d\d))"
)
_BLAME = re.compile(r"\^?[0-9a-f]{7,64} [^(]{0,200}\(.{1,100}? \d\d:\d\d:\d\d [-+]\d{4} +(?=\d+\))")
_CLOCK = re.compile(r":\d\d:\d\d")
# The name of a test that did not pass will be copied, so it stays whole.
_PASSED_TEST = re.compile(r"[\w./-]{1,200}\.\w{1,5}::(?=\S.* PASSED\b)")
# A label, such as `Deleted: ` or `[FILE] `. What reports trouble stays whole, to be seen and quoted.
_LABEL = re.compile(
    rf"(?=[^:\]]{{2,44}}+[:\]] )(?![^:\]]*{TROUBLE})"
    r"(?:[✓✔✅] )?(?:\[[A-Za-z]{2,12}+\]|[A-Za-z][A-Za-z -]{2,40}+:) (?=\S)"
)
# The folder of a path that no heading can take: after an indent or a state, with spaces, or before a count.
_FOLDER = re.compile(
    r"(?:[ A-Z?!]{2} | {0,12}+)(?:[A-Za-z]:|[\w.~@-]{0,255}+)[/\\](?:[\w .@+~()-]{1,255}+[/\\]){0,32}+"
    r"(?=[\w.][\w .@+~(),-]{0,254}+(?::\d+)?$)"
)
_SHORT_RUN = 4
_LONG_RUN = 20  # lines. A label is a few tokens, so it takes many to be worth a heading.
# In characters. Digits are dear, so this is some 40 tokens, of which the heading's own words take 12.
_LEAST_SAVING = 70


def state_starts_once(lines: list[str], text: str) -> list[str]:
    if _CLOCK.search(text):
        lines = _state(_BLAME, lines) if _BLAME.match(lines[len(lines) // 2]) else list(_state_times(lines))
    if " PASSED" in text:
        lines = _state(_PASSED_TEST, lines)
    return _state(_LABEL, lines, _LONG_RUN)


def state_leading_folders_once(lines: list[str]) -> list[str]:
    return _state(_FOLDER, lines, _SHORT_RUN)


def _state(start: re.Pattern[str], lines: list[str], fewest: int = 1) -> list[str]:
    if not any(map(start.match, lines[fewest - 1 :: fewest])):  # so long a run has one of these lines in it
        return lines
    starts = (found[0] if found else "" for found in map(start.match, lines))
    return [line for each, run in _runs(starts, lines) for line in _under(each * (len(run) >= fewest), run)]


def _state_times(lines: list[str]) -> Iterator[str]:
    stamps = list(map(_STAMP.match, lines))
    at = 0
    for date, run in _runs((stamp[1] if stamp else "" for stamp in stamps), lines):
        minutes = (stamp[0] if stamp else "" for stamp in stamps[at : at + len(run)])
        by_minute = list(_runs(minutes, run)) if date else []
        at += len(run)
        if sum(max(0, _saving(*each)) for each in by_minute) > max(0, _saving(date, run)):
            for minute, part in by_minute:
                yield from _under(minute, part)
        else:
            yield from _under(date, run)


def _runs(starts: Iterable[str], lines: list[str]) -> Iterator[tuple[str, list[str]]]:
    pairs = zip(starts, lines, strict=True)
    for start, run in groupby(pairs, key=lambda pair: "" if isinstance(pair[1], Bound) else pair[0]):
        yield start, [line for _, line in run]


def _saving(start: str, run: list[str]) -> int:
    return (len(run) - 1) * len(start) - _LEAST_SAVING


def _under(start: str, run: list[str]) -> list[str]:
    if _saving(start, run) <= 0:
        return run
    return [Bound(_markers.shared_start(len(run), start)), *(Bound(line[len(start) :]) for line in run)]
