"""Logs, CI and test output, and tracebacks."""

import re

from tersely.content._codecs.lines.encode import line_forms
from tersely.content._cutting.kind import Kind
from tersely.content._cutting.kinds.log import split_log
from tersely.content._normalize.progress import last_frames
from tersely.content._patterns.failures import says_passed
from tersely.content._patterns.findings import are_findings
from tersely.content._patterns.templates import is_noise, templates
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
_LOG_SHARE = 0.4
_EDGE = 8192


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


LOG = Kind("log", _detect, split_log, line_forms, is_bulk=_is_bulk, can_keep_lines=True)
