"""Tells apart the kinds of text that have no strict syntax, by the look of their lines."""

import re

from tersely.content._normalize.progress import last_frames
from tersely.content._patterns.failures import FAILED_EXIT, says_passed
from tersely.content._patterns.findings import are_findings
from tersely.content._patterns.locations import (
    BRANCH,
    FILE_HEADING,
    PATH,
    TOTAL_LINE,
    is_described_path,
    is_numbered_hit,
    path_of_hit,
)
from tersely.content._patterns.templates import templates
from tersely.content._patterns.timestamps import CLOCK, DATE
from tersely.content._text import more_than, sample_lines

_SAMPLE = 4096
_PAGE = re.compile(
    r"\s*+(?:<\?xml[^>]*+>\s*+|<!--.{0,2000}?-->\s*+){0,5}<(?:!doctype html|html\b)", re.I | re.S
)
_FRAGMENT = re.compile(
    r"\s*+<(?:head|body|main|article|section|div|p|table|ul|ol|h[1-6]|nav|header|span|form)[\s>]", re.I
)
_CLOSING_TAG = re.compile(r"</\w+>")
_DIFF_START = re.compile(
    r"^(?:diff --(?:git|cc) \S|--- [^\n]+\n\+\+\+ [^\n]+\n@@ -\d|diff [^\n]+\n(?:[a-z][^\n]*\n){0,3}@@ -\d"
    r"|commit [0-9a-f]{7,64}\b[^\n]*\n(?:Merge|Author): |From [0-9a-f]{40} Mon Sep 17 "
    r"|\A@@ -\d+(?:,\d+)? \+\d+(?:,\d+)? @@)",
    re.M,
)
_LONGEST_DIFF_PREAMBLE = 3000
# A line starts with a path and a colon, or with a line number.
_MAY_HAVE_HITS = re.compile(
    r"(?:\A|\n)(?:[^\s:./\\]*+[./\\][^\s:]*+:|[^\n:]*+:\d|\d+[:-]|:|[A-Za-z]:\\|\S+\(\d+,)"
)
_LISTED = re.compile(rf"{PATH}[:*]?$|[-dlbcps][-rwxsStT]{{9}}[.+@]? |{BRANCH}|{TOTAL_LINE}")
_FOLDER = re.compile(r"\S*/\S+:")
_FEWEST_FOLDERS = 3
_LOG_LINE = re.compile(
    rf".{{0,60}}?{CLOCK}|\W{{0,3}}{DATE}"
    r"|.{0,100}?\b(?:TRACE|DEBUG|INFO|WARN|WARNING"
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
_VERDICT = re.compile(r"(?:FAIL|FAILED|PASS|ok)(?:\t|$)")
_LONGEST_ENDING = 120
_LOG_SHARE = 0.4
_EDGE = 8192
_HEADING = re.compile(r"^#{1,6} \S", re.M)
_SENTENCE_END = re.compile(
    r"[.!?。！？।؟\u0e01-\u0e4e]"  # a pattern that starts with one class is far quicker to look for
    r"(?:(?<=[^\W\d][.!?])[\"')\]”]?(?: |$)|(?<=[。！？।؟])|(?<=[\u0e01-\u0e4e]) [\u0e01-\u0e4e])"
)


def has_fence(text: str) -> bool:
    return any(f"\n{text}".count(f"\n{fence}") > 1 for fence in ("```", "~~~") if fence in text)


def is_html(text: str) -> bool:
    return bool(_PAGE.match(text) or (_FRAGMENT.match(text) and _CLOSING_TAG.search(text)))


def is_diff(text: str) -> bool:
    start = _DIFF_START.search(text, 0, _LONGEST_DIFF_PREAMBLE)
    return start is not None and "```" not in text[: start.start()]


def is_hits(text: str) -> bool:
    if not _MAY_HAVE_HITS.search(text, 0, _SAMPLE):
        return False
    lines = [
        line for line in sample_lines(text) if line != "--" and not line.startswith(("grep: ", "Binary "))
    ]
    if len(lines) < 2:
        return False
    paths = tuple(set(map(path_of_hit, lines)) - {""})
    with_path = sum(line.startswith(paths) for line in lines) if paths else 0
    under_heading = sum(map(is_numbered_hit, lines)) if FILE_HEADING.fullmatch(lines[0]) else 0
    return with_path + under_heading > 0.6 * len(lines)


def is_listing(text: str) -> bool:
    lines = sample_lines(text)
    return len(lines) > 1 and (_is_recursive_listing(text) or more_than(0.7, lines, _is_listed))


def _is_listed(line: str) -> bool:
    return bool(_LISTED.match(line) or is_described_path(line))


def _is_recursive_listing(text: str) -> bool:
    """`ls -R` names a folder after each blank line, and may put the names below it side by side."""
    openings = [block.partition("\n")[0] for block in text[:_SAMPLE].split("\n\n")[1:-1]]
    return len(openings) >= _FEWEST_FOLDERS and all(map(_FOLDER.fullmatch, openings))


def is_log(text: str) -> bool:
    lines = sample_lines(text)
    if is_program_output(text) or sum(map(str.__eq__, lines, lines[1:])) > _LOG_SHARE * len(lines):
        return True
    # Whatever their format, logs say the same few things over and over with other numbers.
    counting = [line for line in lines if len(line) > 20 and _DIGIT.search(line, 0, 30)]
    return len(counting) > max(10, 0.7 * len(lines)) and len(set(templates(counting))) < 0.7 * len(counting)


def is_program_output(text: str) -> bool:
    """Whether it has the marks of a program reporting on its work. Rows of data may be as repetitive."""
    lines = sample_lines(text)
    if more_than(_LOG_SHARE, lines, lambda line: _LOG_LINE.match(line) or says_passed(line)):
        return True
    if last_frames(text[:_EDGE]) != text[:_EDGE]:
        return True
    if any(
        len(line) < _LONGEST_ENDING and (FAILED_EXIT.search(line) or _VERDICT.match(line))
        for line in text[-_EDGE:].rstrip().split("\n")[-3:]
    ):
        return True
    if "```" in text:
        return False
    edges = text if len(text) <= 2 * _EDGE else f"{text[:_EDGE]}\n{text[-_EDGE:]}"
    return _REPORT.search("\n" + edges) is not None or are_findings(lines)


def is_prose(text: str) -> bool:
    lines = sample_lines(text)
    sentences = sum(len(line) for line in lines if len(line) > 20 and _SENTENCE_END.search(line))
    share = sentences / max(1, sum(map(len, lines)))
    is_wrapped = (
        share > 0.25 and sum(line[0].isalpha() and line.count(" ") > 6 for line in lines) > len(lines) / 2
    )
    is_markdown = share > 0.1 and _HEADING.search(text, 0, _SAMPLE) and "\n\n" in text
    return bool(share > 0.5 or is_wrapped or is_markdown)
