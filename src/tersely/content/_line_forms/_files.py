"""The file of several search hits or compiler messages, stated once above them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tersely.content._line_forms._bound import Bound

PATH = r"(?:[A-Za-z]:\\)?(?=[^\s:]{0,400}?(?:[/\\]|\.[A-Za-z]))[\w./\\@+~$\[\]()-]{1,400}"
_POSITION = r"\(\d+,\d+\): "
_HIT = re.compile(
    rf"([\w./\\@+~$\[\]()-]{{1,400}}?\.\w{{1,8}})(?={_POSITION})"
    rf"|({PATH}|(?:[\w./-]{{1,200}} ){{1,4}}[\w./-]{{1,200}}\.\w+(?=:\d+:)|\w{{1,40}}file(?=:\d+:)):(?!//|:)"
)
_HEADING = re.compile(rf"(?:{PATH}|(?:[\w./-]{{1,200}} ){{1,4}}[\w./-]{{1,200}}\.\w+|\w{{1,40}}file):")
_HIT_NUMBER = re.compile(r":(\d{1,9}):")
_CONTEXT_NUMBER = re.compile(r"-(\d{1,9})-")
# How the rest of a file's line starts, and so what no other line under the heading may look like.
_REST = re.compile(rf"\d+[:-]|:|{_POSITION}")
# A numbered line that names no file, and is no time or date. Any heading above would claim it, however far.
_STRAY = re.compile(rf"(?!\d\d:\d\d:\d\d|\d{{4}}-\d\d-\d\d)(?:\d+[:-]| *\d+[\t→]|{_POSITION})")
# What stands between two messages on one file: quoted code, an explanation, grep's separator.
_BETWEEN = re.compile(r"[ \t]|\d+(?: |$)|(?:--)?$")
_LOCATED = re.compile(rf":\d+:(?! in \S+$)|{_POSITION}")  # not a traceback's frame, which is read whole


class Group(NamedTuple):
    """Neighbouring lines on one file. A line between its hits has no `rest`."""

    path: str
    lines: list[str]
    rests: list[str | None]


def path_of_hit(line: str) -> str:
    hit = _HIT.match(line) if ":" in line else None
    return hit[1] or hit[2] if hit else ""


def states_file(line: str) -> bool:
    return line.endswith(":") and _HEADING.fullmatch(line) is not None


def reads_as_hit(line: str) -> bool:
    """Whether it would be taken for a line of the file that is stated above it."""
    return _REST.match(line) is not None


def file_groups(lines: list[str]) -> Iterator[Group]:
    """All the lines, in order. Those on no file come in groups with an empty path.

    Above a stray line each group is one line, so that none gets a heading.
    """
    paths = _paths(lines)
    loose = (at for at in reversed(range(len(lines))) if not paths[at] and not isinstance(lines[at], Bound))
    last_stray = next((at for at in loose if _STRAY.match(lines[at])), 0)
    start = 0
    while start < len(lines):
        path, end = paths[start], start + 1
        for at in range(start + 1, len(lines)) if start >= last_stray else ():
            if paths[at] == path:
                end = at + 1
            elif paths[at] or not _is_between(lines[at]):
                break
        owned = zip(paths[start:end], lines[start:end], strict=True)
        yield Group(path, lines[start:end], [_rest(line, own) if own else None for own, line in owned])
        start = end


def state_files_once(lines: list[str], least_saving: int, *, located_only: bool = False) -> list[str]:
    groups = list(file_groups(lines))
    shown: list[str] = []
    end = 0
    for path, own, rests in groups:
        end += len(own)
        hits = [line for line, rest in zip(own, rests, strict=True) if rest is not None]
        if located_only:
            hits = [line for line in hits if _LOCATED.match(line, len(path))]
        if (len(hits) - 1) * len(path) < least_saving or not path or _is_followed_by_rest(lines, end):
            shown += own
        else:
            shown.append(Bound(f"{path}:"))
            shown += (Bound(line if rest is None else rest) for line, rest in zip(own, rests, strict=True))
    return shown


def _paths(lines: list[str]) -> list[str]:
    paths = ["" if isinstance(line, Bound) else path_of_hit(line) for line in lines]
    numbers = [
        int(found[1]) if path and (found := _HIT_NUMBER.match(line, len(path))) else None
        for path, line in zip(paths, lines, strict=True)
    ]
    # `app.log-2024-01-01:text` may be a hit in that file or line 2024 of app.log. It is context only
    # if its number is next to that of the line beside it, and it has none as a hit.
    for order, step in ((range(1, len(lines)), -1), (range(len(lines) - 2, -1, -1), 1)):
        for at in order:
            path, beside = paths[at + step], numbers[at + step]
            if beside is not None and numbers[at] is None and lines[at].startswith(path):
                context = _CONTEXT_NUMBER.match(lines[at], len(path))
                if context and int(context[1]) + step == beside and not isinstance(lines[at], Bound):
                    paths[at], numbers[at] = path, beside - step
    return paths


def _rest(line: str, path: str) -> str:
    has_number = _HIT_NUMBER.match(line, len(path)) or _CONTEXT_NUMBER.match(line, len(path))
    return line[len(path) + bool(has_number) :]


def _is_between(line: str) -> bool:
    return not isinstance(line, Bound) and _BETWEEN.match(line) is not None


def _is_followed_by_rest(lines: list[str], at: int) -> bool:
    while at < len(lines) and _BETWEEN.match(lines[at]):
        at += 1
    return at < len(lines) and reads_as_hit(lines[at])
