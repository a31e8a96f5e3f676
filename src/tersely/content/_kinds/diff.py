"""Unified diffs: every changed file is named, and each change stays with its file and hunk."""

import re

from tersely.content._codecs.lines.encode import line_forms
from tersely.content._cutting.kind import Kind
from tersely.content._cutting.kinds.diff import split_diff
from tersely.content._patterns.locations import GENERATED_FILE

_START = re.compile(
    r"^(?:diff --(?:git|cc) \S|--- [^\n]+\n\+\+\+ [^\n]+\n@@ -\d|diff [^\n]+\n(?:[a-z][^\n]*\n){0,3}@@ -\d"
    r"|commit [0-9a-f]{7,64}\b[^\n]*\n(?:Merge|Author): |From [0-9a-f]{40} Mon Sep 17 "
    r"|\A@@ -\d+(?:,\d+)? \+\d+(?:,\d+)? @@)",
    re.M,
)
_PREAMBLE = 3000


def _detect(text: str) -> bool:
    start = _START.search(text, 0, _PREAMBLE)
    return start is not None and "```" not in text[: start.start()]


def _is_bulk(text: str) -> bool:
    """Whether most of it changes files that nobody reads, such as a lock file."""
    files = text.split("\ndiff ")
    return 2 * sum(len(file) for file in files if GENERATED_FILE.search(file.partition("\n")[0])) > len(text)


# The line forms leave a patch as it is, but shorten a log of commits that has none.
DIFF = Kind("diff", _detect, split_diff, line_forms, is_bulk=_is_bulk)
