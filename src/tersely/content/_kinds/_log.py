"""Logs, CI and test output, and tracebacks."""

import re
from itertools import groupby

from tersely import _markers
from tersely.content._engine import Goal, Kind, Unit, line_units, split_oversize
from tersely.content._line_forms import is_worth_counting, last_frames, line_forms
from tersely.content._signals import (
    Rating,
    are_findings,
    is_noise,
    says_passed,
    templates,
    without_spelled_colours,
    without_stamps,
)
from tersely.content._text import more_than, sample_lines

_LOG_LINE = re.compile(
    r".{0,60}?\d\d:\d\d:\d\d|\W{0,3}\d{4}[-/]\d\d[-/]\d\d|.{0,100}?\b(?:TRACE|DEBUG|INFO|WARN|WARNING"
    r"|ERROR|FATAL)\b"
    r"|.{0,200} (?:\.{3,}+ +\w+|PASSED|FAILED)|(?:ok|FAIL|=== RUN|--- \w+:|npm \w+|\s+at|\s*[✕✖×]) "
)
# It starts with a newline, which is far quicker to look for than the start of a line.
_REPORT = re.compile(
    r'\n(?:Traceback \(most recent call last\)|  File ".*", line \d|=+ test session starts|Ran \d+ tests? in '
    r"|=+ .*\d (?:passed|failed|errors?)|\d+ (?:passed|failed).* in \d"
    r"|Tests: +\d+ (?:passed|failed)| +Tests +\d+ (?:passed|failed)| +\d+ passing \("
    r"|\d+ examples?, \d+ failure|TAP version \d"
    r"|##\[(?:group|error|section)\]|Running with gitlab-runner|\[Pipeline\] |Started by \w"
    r"|Finished: [A-Z]+|E   \w|goroutine \d+ \[|test result: |[ℹ#] fail \d"
    r"|(?:error|warning)(?:\[\w+\])?: .*\n +--> "
    r"|[\w./-]{1,200}:\d+(?::\d+)?: (?:fatal )?(?:error|warning): )"
)
_DIGIT = re.compile(r"\d")
_CLOCK = re.compile(r"\d:\d\d")
_LOG_SHARE = 0.4
_EDGE = 8192
_COMMON = 4


def _detect(text: str) -> bool:
    lines = sample_lines(text)
    if _is_output(text, lines) or sum(map(str.__eq__, lines, lines[1:])) > _LOG_SHARE * len(lines):
        return True
    # Whatever their format, logs say the same few things over and over with other numbers.
    counting = [line for line in lines if len(line) > 20 and _DIGIT.search(line, 0, 30)]
    return len(counting) > max(10, 0.7 * len(lines)) and len(set(templates(counting))) < 0.7 * len(counting)


def _is_output(text: str, lines: list[str]) -> bool:
    """Whether it has the marks of a program reporting on its work. Rows of data may be as repetitive."""
    if more_than(_LOG_SHARE, lines, lambda line: _LOG_LINE.match(line) or says_passed(line)):
        return True
    if last_frames(text[:_EDGE]) != text[:_EDGE]:
        return True
    if "```" in text:
        return False
    edges = text if len(text) <= 2 * _EDGE else f"{text[:_EDGE]}\n{text[-_EDGE:]}"
    return _REPORT.search("\n" + edges) is not None or are_findings(lines)


def _is_bulk(text: str) -> bool:
    return _is_output(text, sample_lines(text)) or is_noise(text)


def _split_log(text: str, goal: Goal) -> list[Unit]:
    caveat = ""
    if not goal.own_lines:
        text = without_spelled_colours(text)
        if not any(map(_CLOCK.search, goal.query.values)) and (bare := without_stamps(text)) is not text:
            text, caveat = bare, _markers.timestamps_omitted()
    each = line_units(text)
    for unit in each if "\r" in text and not goal.own_lines else ():
        unit.text = last_frames(unit.text)  # line by line, so that the numbers hold
    units: list[Unit] = []
    for line, group in groupby(each, key=lambda unit: unit.text):
        run = list(group)
        if len(run) > 1 and run[0].count == 1 and is_worth_counting(line, len(run)):
            run[0].count, run[0].note = len(run), _markers.repeated(len(run) - 1)
            del run[1:]
        units += run
    for unit in units if caveat else ():
        unit.caveat = caveat
    counted = set()
    for example, lines in Rating(units, goal.budget).examples():
        if lines >= _COMMON and lines > example.count and "\n" not in example.text:
            example.note = "\n".join(filter(None, [example.note, _markers.similar(lines)]))
            counted.add(example.pattern)
    for at, unit in enumerate(units):
        unit.is_counted = unit.pattern in counted and unit.pattern != at
    return split_oversize(units, goal)


LOG = Kind("log", _detect, _split_log, line_forms, is_bulk=_is_bulk, can_keep_lines=True)
