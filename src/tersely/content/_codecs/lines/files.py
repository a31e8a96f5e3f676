"""The file of several search hits or compiler messages, stated once above them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tersely.content._codecs.lines.bound import Bound
from tersely.content._patterns.locations import PATH, POSITION, path_of_hit, reads_as_hit

_HEADING = re.compile(rf"(?:{PATH}|(?:[\w./-]{{1,200}} ){{1,4}}[\w./-]{{1,200}}\.\w+|\w{{1,40}}file):")
_HIT_NUMBER = re.compile(r":(\d{1,9}):")
_CONTEXT_NUMBER = re.compile(r"-(\d{1,9})-")
# A numbered line that names no file, and is no time or date. A heading claims it, however far above,
# unless a hit with its own name stands between them.
_STRAY = re.compile(rf"(?!\d\d:\d\d:\d\d|\d{{4}}-\d\d-\d\d)(?:\d+[:-]| *\d+[\t→]|{POSITION})")
_AFTER_NAME = re.compile(rf":(?! \S|$)|-\d|{POSITION}")  # unlike the label of a message
# What stands between two messages on one file: quoted code, an explanation, grep's separator.
_BETWEEN = re.compile(r"[ \t]|\d+(?: |$)|(?:--)?$")
_LOCATED = re.compile(rf":\d+:(?! in \S+$)|{POSITION}")  # not a traceback's frame, which is read whole


class Group(NamedTuple):
    """Neighbouring lines on one file. A line between its hits has no `rest`."""

    path: str
    lines: list[str]
    rests: list[str | None]


def states_file(line: str) -> bool:
    return line.endswith(":") and _HEADING.fullmatch(line) is not None


def file_groups(lines: list[str]) -> Iterator[Group]:
    """All the lines, in order. Those on no file come in groups with an empty path.

    Above a stray line each group is one line, since a cut may take whatever would end a heading.
    """
    paths = _paths(lines)
    strays = (at for at in reversed(range(len(lines))) if not paths[at] and _is_stray(lines[at]))
    return _groups(lines, paths, next(strays, 0))


def _groups(lines: list[str], paths: list[str], first: int = 0) -> Iterator[Group]:
    start = 0
    while start < len(lines):
        path, end = paths[start], start + 1
        for at in range(start + 1, len(lines)) if start >= first else ():
            if paths[at] == path:
                end = at + 1
            elif paths[at] or not _is_between(lines[at]):
                break
        owned = zip(paths[start:end], lines[start:end], strict=True)
        yield Group(path, lines[start:end], [_rest(line, own) if own else None for own, line in owned])
        start = end


def state_files_once(lines: list[str], least_saving: int, *, located_only: bool = False) -> list[str]:
    shown: list[list[str]] = []
    end, is_above_stray = len(lines), False
    for path, own, rests in reversed(list(_groups(lines, _paths(lines)))):
        hits = [line for line, rest in zip(own, rests, strict=True) if rest is not None]
        if located_only:
            hits = [line for line in hits if _LOCATED.match(line, len(path))]
        is_above_stray |= any(rest is None and _is_stray(line) for line, rest in zip(own, rests, strict=True))
        is_worth_stating = path and (len(hits) - 1) * len(path) >= least_saving
        if is_above_stray and path and _AFTER_NAME.match(own[0], len(path)):
            shown.append([Bound(own[0]), *own[1:]])
            is_above_stray = False  # these hits keep their name, and so end the heading above them
        elif is_above_stray or not is_worth_stating or _is_followed_by_rest(lines, end):
            shown.append(own)
        else:
            under = (line if rest is None else rest for line, rest in zip(own, rests, strict=True))
            shown.append(list(map(Bound, (f"{path}:", *under))))
        end -= len(own)
    return [line for group in reversed(shown) for line in group]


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


def _is_stray(line: str) -> bool:
    return not isinstance(line, Bound) and _STRAY.match(line) is not None


def _is_between(line: str) -> bool:
    return not isinstance(line, Bound) and _BETWEEN.match(line) is not None


def _is_followed_by_rest(lines: list[str], at: int) -> bool:
    while at < len(lines) and _BETWEEN.match(lines[at]):
        at += 1
    return at < len(lines) and reads_as_hit(lines[at])
