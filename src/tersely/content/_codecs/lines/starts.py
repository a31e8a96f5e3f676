"""What a run of lines starts with, stated once: a time, a commit in `git blame`, or a test file."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from tersely import _markers
from tersely.content._codecs.form import Encoded, Heading
from tersely.content._patterns.timestamps import CLOCK, LINE_START

_BLAME = re.compile(rf"\^?[0-9a-f]{{7,64}} [^(]{{0,200}}\(.{{1,100}}? {CLOCK} [-+]\d{{4}} +(?=\d+\))")
# The name of a test that did not pass will be copied, so it stays whole.
_PASSED_TEST = re.compile(r"[\w./-]{1,200}\.\w{1,5}::(?=\S.* PASSED\b)")
# In characters. Digits are dear, so this is some 40 tokens, of which the heading's own words take 12.
_LEAST_SAVING = 70
_SAMPLE_STEP = 3  # a run that is worth a heading has more lines


def state_starts_once(lines: list[str]) -> list[str]:
    if any(map(LINE_START.match, lines[::_SAMPLE_STEP])):
        lines = list(_state_times(lines))
    for pattern in (_BLAME, _PASSED_TEST):
        if any(map(pattern.match, lines[::_SAMPLE_STEP])):
            starts = (found[0] if found else "" for found in map(pattern.match, lines))
            lines = [line for start, run in _runs(starts, lines) for line in _under(start, run)]
    return lines


def restore_starts(lines: list[str]) -> list[str]:
    restored: list[str] = []
    start, left = "", 0
    for line in lines:
        if left:
            restored.append(start + line)
            left -= 1
        elif stated := _markers.SHARED_START.fullmatch(line):
            start, left = stated[2], int(stated[1])
        else:
            restored.append(line)
    return restored


def _state_times(lines: list[str]) -> Iterator[str]:
    """State the date once, or the date and minute if that saves more."""
    stamps = list(map(LINE_START.match, lines))
    index = 0
    for date, run in _runs((stamp["date"] if stamp else "" for stamp in stamps), lines):
        minutes = (stamp[0] if stamp else "" for stamp in stamps[index : index + len(run)])
        by_minute = list(_runs(minutes, run)) if date else []
        index += len(run)
        if sum(max(0, _saving(*each)) for each in by_minute) > max(0, _saving(date, run)):
            for minute, part in by_minute:
                yield from _under(minute, part)
        else:
            yield from _under(date, run)


def _runs(starts: Iterable[str], lines: list[str]) -> Iterator[tuple[str, list[str]]]:
    pairs = zip(starts, lines, strict=True)
    for start, run in groupby(pairs, key=lambda pair: "" if isinstance(pair[1], Encoded) else pair[0]):
        yield start, [line for _, line in run]


def _saving(start: str, run: list[str]) -> int:
    return (len(run) - 1) * len(start) - _LEAST_SAVING


def _under(start: str, run: list[str]) -> list[str]:
    if _saving(start, run) <= 0:
        return run
    return [
        Heading(_markers.shared_start(len(run), start), len(run)),
        *(Encoded(line[len(start) :]) for line in run),
    ]
