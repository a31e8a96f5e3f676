"""Logs, CI and test output, and tracebacks."""

import re
from itertools import groupby

from tersely import _markers
from tersely.content._engine import Goal, Kind, Unit, line_units, split_oversize
from tersely.content._line_forms import is_worth_counting, line_forms
from tersely.content._signals import rate_lines, templates
from tersely.content._text import sample_lines

_LOG_LINE = re.compile(
    r".{0,60}?\d\d:\d\d:\d\d|\W{0,3}\d{4}[-/]\d\d[-/]\d\d|.{0,100}?\b(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b"
    r"|.{0,200} (?:\.\.\. \w+|PASSED|FAILED)|(?:ok|FAIL|PASS|=== RUN|--- \w+:|npm \w+|\s+at) "
)
_REPORT = re.compile(
    r'^(?:Traceback \(most recent call last\)|  File ".*", line \d|=+ test session starts|Ran \d+ tests? in '
    r"|=+ .*\d (?:passed|failed|errors?)|\d+ (?:passed|failed).* in \d"
    r"|Finished: [A-Z]+|E   \w|goroutine \d+ \[|test result: |[ℹ#] fail \d"
    r"|(?:error|warning)(?:\[\w+\])?: .*\n +--> "
    r"|[\w./-]{1,200}:\d+(?::\d+)?: (?:fatal )?(?:error|warning): )",
    re.M,
)
_DIGIT = re.compile(r"\d")
_EDGE = 8192
_COMMON = 4


def _detect(text: str) -> bool:
    lines = sample_lines(text)
    if sum(_LOG_LINE.match(line) is not None for line in lines) > 0.4 * len(lines):
        return True
    if sum(map(str.__eq__, lines, lines[1:])) > 0.4 * len(lines):
        return True
    if "```" not in text and (_REPORT.search(text, 0, _EDGE) or _REPORT.search(text[-_EDGE:])):
        return True
    # Whatever their format, logs say the same few things over and over with other numbers.
    counting = [line for line in lines if len(line) > 20 and _DIGIT.search(line, 0, 30)]
    return len(counting) > max(10, 0.7 * len(lines)) and len(set(templates(counting))) < 0.7 * len(counting)


def _split_log(text: str, goal: Goal) -> list[Unit]:
    units: list[Unit] = []
    for line, group in groupby(line_units(text), key=lambda unit: unit.text):
        run = list(group)
        if len(run) > 1 and run[0].count == 1 and is_worth_counting(line, len(run)):
            run[0].count, run[0].note = len(run), _markers.repeated(len(run) - 1)
            del run[1:]
        units += run
    for example, lines in rate_lines(units):
        if lines >= _COMMON and lines > example.count and "\n" not in example.text:
            example.note = "\n".join(filter(None, [example.note, _markers.similar(lines)]))
    return split_oversize(units, goal)


LOG = Kind("log", _detect, _split_log, line_forms, is_bulk=lambda text: True, can_keep_lines=True)
