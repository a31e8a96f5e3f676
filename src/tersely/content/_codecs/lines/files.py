"""The file of several search hits or compiler messages, stated once above them."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from tersely import _markers
from tersely.content._codecs.form import Encoded, Heading
from tersely.content._patterns.locations import PATH, POSITION, path_of_hit, reads_as_hit
from tersely.content._patterns.timestamps import CLOCK, DATE

_HEADING = re.compile(rf"(?:{PATH}|(?:[\w./-]{{1,200}} ){{1,4}}[\w./-]{{1,200}}\.\w+|\w{{1,40}}file):")
_BEFORE_HIT = re.compile(r":\n(?=\d+[:-]|:|\(\d)")
_LOCATION = re.compile(r"\.\w{1,8}(?::\d+:|\(\d+,\d+\): )")
_NUMBER = re.compile(r"\d+([:-])")
_LEAST_SAVING_IN_A_LOG = 16  # characters
_HIT_NUMBER = re.compile(r":(\d{1,9}):")
_CONTEXT_NUMBER = re.compile(r"-(\d{1,9})-")
# A numbered line that names no file, and is no time or date. A heading claims it, however far above,
# unless a hit with its own name stands between them.
_UNATTRIBUTED = re.compile(rf"(?!{CLOCK}|{DATE})(?:\d+[:-]| *\d+[\t→]|{POSITION})")
_AFTER_NAME = re.compile(rf":(?! \S|$)|-\d|{POSITION}")  # unlike the label of a message
# What stands between two messages on one file: quoted code, an explanation, grep's separator.
_BETWEEN = re.compile(r"[ \t]|\d+(?: |$)|(?:--)?$")
_LOCATED = re.compile(rf":\d+:(?! in \S+$)|{POSITION}")  # not a traceback's frame, which is read whole


class Group(NamedTuple):
    """Neighbouring lines on one file. A line between its hits has no `rest`."""

    path: str
    lines: list[str]
    rests: list[str | None]


def _is_heading(line: str) -> bool:
    return line.endswith(":") and _HEADING.fullmatch(line) is not None


def file_groups(lines: list[str]) -> Iterator[Group]:
    """All the lines, in order. Those on no file come in groups with an empty path.

    Above an unattributed line each group is one line, since a cut may take whatever would end a heading.
    """
    paths = _paths(lines)
    unattributed = (
        index for index in reversed(range(len(lines))) if not paths[index] and _is_unattributed(lines[index])
    )
    return _groups(lines, paths, next(unattributed, 0))


def _groups(lines: list[str], paths: list[str], first: int = 0) -> Iterator[Group]:
    start = 0
    while start < len(lines):
        path, end = paths[start], start + 1
        if start >= first:
            for index in range(start + 1, len(lines)):
                if paths[index] == path:
                    end = index + 1
                elif paths[index] or not _is_between(lines[index]):
                    break
        owned = zip(paths[start:end], lines[start:end], strict=True)
        yield Group(path, lines[start:end], [_rest(line, own) if own else None for own, line in owned])
        start = end


def has_file_heading(text: str) -> bool:
    ends = (found.start() + 1 for found in _BEFORE_HIT.finditer(text))
    return any(_is_heading(text[text.rfind("\n", 0, end) + 1 : end]) for end in ends)


def state_files_of_messages_once(lines: list[str]) -> list[str]:
    """In a log, a location is more often copied than in a list of hits, so a heading must save more."""
    has_locations = _LOCATION.search("\n".join(lines))
    return state_files_once(lines, _LEAST_SAVING_IN_A_LOG, located_only=True) if has_locations else lines


def restore_files(lines: list[str]) -> list[str]:
    """A heading holds for every numbered line below it, up to a hit that names its own file."""
    restored = []
    path, is_adjacent = "", False
    for line, below in pairwise([*lines, ""]):
        if _is_heading(line) and reads_as_hit(below):
            path, is_adjacent = line[:-1], True
        elif path and reads_as_hit(line) and (is_adjacent or _UNATTRIBUTED.match(line)):
            number = _NUMBER.match(line)
            restored.append(path + (number[1] if number else "") + line)
        else:
            own_path = path_of_hit(line) if path else ""
            if (own_path and _AFTER_NAME.match(line, len(own_path))) or _markers.SHARED_START.fullmatch(line):
                path = ""
            is_adjacent = is_adjacent and _BETWEEN.match(line) is not None
            restored.append(line)
    return restored


def state_files_once(lines: list[str], least_saving: int = 1, *, located_only: bool = False) -> list[str]:
    shown: list[list[str]] = []
    end, is_above_unattributed = len(lines), False
    for path, own, rests in reversed(list(_groups(lines, _paths(lines)))):
        hits = [line for line, rest in zip(own, rests, strict=True) if rest is not None]
        if located_only:
            hits = [line for line in hits if _LOCATED.match(line, len(path))]
        is_above_unattributed |= any(
            rest is None and _is_unattributed(line) for line, rest in zip(own, rests, strict=True)
        )
        is_worth_stating = path and (len(hits) - 1) * len(path) >= least_saving
        if is_above_unattributed and path and _AFTER_NAME.match(own[0], len(path)):
            shown.append([Encoded(own[0]), *own[1:]])
            is_above_unattributed = False  # these hits keep their name, and so end the heading above them
        elif is_above_unattributed or not is_worth_stating or _is_followed_by_rest(lines, end):
            shown.append(own)
        else:
            under = (line if rest is None else rest for line, rest in zip(own, rests, strict=True))
            shown.append([Heading(f"{path}:", len(own)), *map(Encoded, under)])
        end -= len(own)
    return [line for group in reversed(shown) for line in group]


def _paths(lines: list[str]) -> list[str]:
    paths = ["" if isinstance(line, Encoded) else path_of_hit(line) for line in lines]
    numbers = [
        int(found[1]) if path and (found := _HIT_NUMBER.match(line, len(path))) else None
        for path, line in zip(paths, lines, strict=True)
    ]
    # `app.log-2024-01-01:text` may be a hit in that file or line 2024 of app.log. It is context only
    # if its number is next to that of the line beside it, and it has none as a hit.
    for order, step in ((range(1, len(lines)), -1), (range(len(lines) - 2, -1, -1), 1)):
        for index in order:
            path, beside = paths[index + step], numbers[index + step]
            if beside is not None and numbers[index] is None and lines[index].startswith(path):
                context = _CONTEXT_NUMBER.match(lines[index], len(path))
                if context and int(context[1]) + step == beside and not isinstance(lines[index], Encoded):
                    paths[index], numbers[index] = path, beside - step
    return paths


def _rest(line: str, path: str) -> str:
    has_number = _HIT_NUMBER.match(line, len(path)) or _CONTEXT_NUMBER.match(line, len(path))
    return line[len(path) + bool(has_number) :]


def _is_unattributed(line: str) -> bool:
    return not isinstance(line, Encoded) and _UNATTRIBUTED.match(line) is not None


def _is_between(line: str) -> bool:
    return not isinstance(line, Encoded) and _BETWEEN.match(line) is not None


def _is_followed_by_rest(lines: list[str], index: int) -> bool:
    while index < len(lines) and _BETWEEN.match(lines[index]):
        index += 1
    return index < len(lines) and reads_as_hit(lines[index])
