"""Markdown code fences."""

import re
from collections.abc import Sequence

_FENCE = re.compile(r"[ \t]*+(`{3,}+(?!.*`)|~{3,}+)(.*)")


def fenced_lines(lines: Sequence[str]) -> dict[int, str]:
    """The index of each line inside a fence, with the language that the fence names.

    A fence left open does not count: it would swallow the sections after it, and send the notes.
    """
    fenced: dict[int, str] = {}
    opening, marks, language = 0, "", ""
    for index, line in enumerate(lines):
        if not (match := _FENCE.match(line)):
            continue
        info = match[2].split()
        if not marks:
            opening, marks, language = index, match[1], info[0] if info else ""
        elif match[1].startswith(marks) and not info:
            fenced |= dict.fromkeys(range(opening + 1, index), language)
            marks = ""
    return fenced
