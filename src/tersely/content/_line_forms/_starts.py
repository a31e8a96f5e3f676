"""What a run of lines starts with, stated once: a date and time, or the file of passing tests."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from tersely import _markers
from tersely.content._line_forms._bound import Bound

_DATE = r"(?:\d{4}[-/.]\d\d[-/.]\d\d|\d\d[-/.]\d\d[-/.]\d{2,4}|[A-Z][a-z]{2} [ \d]\d)[T -]"
# A job's or a level's name may stand before the date. Bare seconds would not read as a time, so the
# minute is shared only where they have a fraction.
_STAMP = re.compile(
    rf"((?:[^\t]{{1,100}}\t[^\t]{{1,200}}\t\ufeff?|[^\d]{{0,24}}?){_DATE})"
    r"(?:(\d\d:\d\d:)(?=\d\d[.,]\d)|(?=\d\d:\d\d:\d\d))"
)
_CLOCK = re.compile(r":\d\d:\d\d")
# The name of a test that did not pass will be copied, so it stays whole.
_PASSED_TEST = re.compile(r"[\w./-]{1,200}\.\w{1,5}::(?=\S.* PASSED\b)")
_HEADING = re.compile(r'\[… the next \d+ lines each start with ".*"\]')
# In characters. Digits are dear, so this is some 40 tokens, of which the heading's own words take 12.
_LEAST_SAVING = 70


def _heading(lines: int, start: str) -> str:
    return _markers.marker(f'the next {lines} lines each start with "{start}"')


def states_start(line: str) -> bool:
    return _HEADING.fullmatch(line) is not None


def state_starts_once(lines: list[str], text: str) -> list[str]:
    if _CLOCK.search(text):
        lines = list(_state_times(lines))
    if " PASSED" in text:
        files = (found[0] if (found := _PASSED_TEST.match(line)) else "" for line in lines)
        lines = [line for start, run in _runs(files, lines) for line in _under(start, run)]
    return lines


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
    return [Bound(_heading(len(run), start)), *(Bound(line[len(start) :]) for line in run)]
