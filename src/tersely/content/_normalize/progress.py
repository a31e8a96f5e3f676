"""Progress frames that a terminal would have overwritten.

CR also ends the lines of some files. So a frame goes only if the next one is the same but for its progress.
"""

import re
from itertools import pairwise

_RETURN = re.compile(r"(?:\r|\x1b\[[01]?G|\x08{2,}+)++")
_NUMBER = r"\d++(?:[.,]\d++)*+"
_SIZE = r"(?: ?[kKMGT]i?B?| ?B| bytes)"
_MEASURE = re.compile(
    r"(?<![\w./])(?P<done>\d{1,12}+(?:\.\d{1,9}+)?)"
    rf"(?: ?%|{_SIZE}?(?:/| of )(?P<total>\d{{1,12}}+(?:\.\d{{1,9}}+)?){_SIZE}?(?![/\d]))"
)
# What else changes as work goes on: a rate, a size, the time left, a bar and a spinner.
_PROGRESS = re.compile(
    rf"{_MEASURE.pattern}|(?:{_NUMBER}|\?) ?[A-Za-z]{{0,8}}+/(?:s|it)\b|{_NUMBER}{_SIZE}\b"
    r"|(?:\d++(?::\d\d)++|\?)<(?:\d++(?::\d\d)++|\?)|(?i:eta):? [\d:hms.-]++"
    r"|[\s|/\\#=>.,*\u2500-\u25ff\u2800-\u28ff-]"
)
_COUNTER = re.compile(r"(?<![\w=])\d{1,12}+(?= [^\W\d])")  # as in "Copied 49 files"
_LONGEST_FRAME = 1000


def last_frames(text: str) -> str:
    """Keep the final progress update, and any that differs from the next in more than its progress."""
    if "\r" not in text and "\x08" not in text and "\x1b[" not in text:
        return text
    lines = text.split("\n")
    return "\n".join(_last_frames(line, is_ended=number < len(lines)) for number, line in enumerate(lines, 1))


def _last_frames(line: str, *, is_ended: bool) -> str:
    # A file's line never starts with a return, and a file of CR lines has no LF.
    is_redrawn = _RETURN.match(line.removeprefix("\x1b[2K")) is not None
    if not _RETURN.search(line) or not (is_redrawn or is_ended):
        return line
    frames = [frame.removeprefix("\x1b[2K").removesuffix("\x1b[2K") for frame in _RETURN.split(line)]
    frames = [frame for frame in frames if frame.strip()]
    if not is_redrawn and not any(map(_is_surely_progress, frames)):
        return line
    kept = [frame for frame, later in pairwise(frames) if not _is_overwritten(frame, later)] + frames[-1:]
    is_display = len(kept) < len(frames) or (is_redrawn and any(map(_is_surely_progress, frames)))
    return "\n".join(frame.rstrip(" ") for frame in kept) if is_display else line


def _is_surely_progress(frame: str) -> bool:
    """Whether it has a percentage, a count that reached its total, or a drawn bar or spinner."""
    measure = _MEASURE.search(frame, 0, _LONGEST_FRAME)
    is_drawn = any("\u2580" <= char <= "\u259f" or "\u2800" <= char <= "\u28ff" for char in frame[:80])
    return is_drawn or (measure is not None and measure["total"] in (None, measure["done"]))


def _is_overwritten(frame: str, later: str) -> bool:
    if max(len(frame), len(later)) > _LONGEST_FRAME or "\t" in frame:
        return False
    before, after = _MEASURE.search(frame), _MEASURE.search(later)
    if before and after:
        total = float(after["total"] or 100)
        is_further = (
            before["total"] == after["total"] and float(before["done"]) <= float(after["done"]) <= total
        )
    elif (before := _COUNTER.search(frame)) and (after := _COUNTER.search(later)):
        is_further = int(before[0]) < int(after[0])
        frame, later = _COUNTER.sub("", frame, 1), _COUNTER.sub("", later, 1)
    else:
        is_further = not any(map(str.isdigit, frame + later))  # only a spinner has turned
    return is_further and _PROGRESS.sub("", frame) == _PROGRESS.sub("", later)
