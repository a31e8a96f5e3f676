"""Fields with few values, such as a status or an exit code. Lines that differ in one are not alike."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import islice
from typing import NamedTuple

from tersely.content._patterns.failures import sounds_like_trouble
from tersely.content._patterns.timestamps import CLOCK

_CODE = re.compile(
    r'(?:(?P<http>HTTP/[\d.]+"? |\b(?:GET|POST|PUT|PATCH|DELETE|HEAD) /\S* (?:-> )?)(?=[1-5]\d\d\b)'
    r"|(?P<name>(?:[Ss]tatus|[Ee]xit|return)[ _]?(?:[Cc]ode)?|\bcode|\brc"
    r'|\berrno)"?[ =:]{1,2})(?P<value>-?\d{1,3})\b(?![.:]\d)'
)
_BAD_HTTP, _SIGNALLED = 400, range(126, 166)
_REQUEST = re.compile(r"\b(?:GET|POST|PUT|PATCH|DELETE|HEAD)\b| /\w")
_MAYBE_STATUS = re.compile(r"[ |,][1-5]\d\d\b")
_STATUSES = {
    str(status)
    for first, last in ((100, 103), (200, 208), (300, 308), (400, 431), (444, 451), (494, 511), (520, 530))
    for status in range(first, last + 1)
}
# A small number, or an error code in hex or of mail.
_STATE_NUMBER = re.compile(r"\D*(?:\d{1,3}|0x[0-9a-fA-F]{1,8}|[245]\.\d\.\d{1,3})\W*")
_CALLED_A_STATE = re.compile(r"(?i:stat(?:e|us)|code|result|returned|outcome|err)\w*\W+\w+\W*$")
_SUCCESS = re.compile(r"(?:^|\W)(?i:ok|succe(?:ss|eded)|passed|healthy)\W*$")
_JOINT = re.compile(r"[:=/]")
_LETTER = re.compile(r"[^\W\d_]")
_MEASURE = re.compile(r"(?:[mµun]?s|sec\w*|[kKMG]i?B|bytes?)\W*")
_CLOCK = re.compile(r"\d:\d\d|\d[-/]\d\d?[-/]\d|\d\.\d\d?\.\d\d|\d\.\d\d\.\d")
_CLOCKS_COMMA = re.compile(rf",(?<={CLOCK},)(?=\d{{3}}\b)")  # milliseconds follow it, not a field
_FIGURE = re.compile(r"(?<![\w.:/-])\d{1,15}+(?:\.\d++)?(?![.:/-]\d)")
_FAR_OUT = 10  # times
_FEWEST_LINES = 12
_FEWEST_FOR_ODD_NAME = 50  # a host or an id that differs says less than a state does
_LINES_PER_VALUE = 4
_MOST_VALUES, _MOST_GROUPS = 8, 12
_MOST_SURE_VALUES, _MOST_SURE_GROUPS = 20, 40
_ODD_SHARE = 0.02
_MOST_WORDS = 16  # of one place, if a rare one is to be set apart
_CHARACTERS_READ = 600
_LAST_PLACES = 3


class _Field(NamedTuple):
    values: Sequence[str]  # one for each line
    may_be_state: bool  # rather than a name, date or measure
    is_sure: bool = False  # it is called a state, or a value tells of success or failure


def status_codes(pattern: list[int], lines: Sequence[str]) -> dict[int, tuple[str, str]]:
    """The name and value of the status or exit code in each line of a pattern, by the line's index."""
    found = [_named_code(lines[index]) for index in pattern] if _named_code(lines[pattern[0]]) else []
    if len(set(found)) < 2:  # what stands where a status is due may be a port
        found = [("status", status) for status in _unnamed_statuses(pattern, lines)] or found
    return {index: code for index, code in zip(pattern, found, strict=False) if code}


def by_state(pattern: list[int], lines: Sequence[str], codes: dict[int, tuple[str, str]]) -> list[list[int]]:
    by_code = defaultdict(list)
    for index in pattern:
        by_code[codes.get(index)].append(index)
    return [group for same in by_code.values() for group in _divide(same, lines, odd_only=bool(codes))]


def outliers(pattern: list[int], lines: Sequence[str]) -> Iterator[int]:
    """The line with the greatest figure in each place, if that is far beyond nearly all the others."""
    figures = [_FIGURE.findall(lines[index], 0, _CHARACTERS_READ) for index in pattern]
    ((count, _),) = Counter(map(len, figures)).most_common(1)
    alike = [(index, row) for index, row in zip(pattern, figures, strict=True) if len(row) == count]
    for column in zip(*(row for _, row in alike), strict=True):
        values = list(map(float, column))
        *_, usual = largest = nlargest(2 + len(values) // 100, values)
        if largest[0] > _FAR_OUT * max(usual, 1):
            yield alike[values.index(largest[0])][0]


def _named_code(line: str) -> tuple[str, str] | None:
    """The name and value of a status or an exit code that the line calls so."""
    found = _CODE.search(line, 0, 500)
    return ("status" if found["http"] else found["name"].strip(), found["value"]) if found else None


def is_bad_code(code: str) -> bool:
    """Neither the exit code of success nor an HTTP status short of an error."""
    number = int(code)
    return number != 0 and (number in _SIGNALLED or not 100 <= number < _BAD_HTTP or number == 255)


def _divide(pattern: list[int], lines: Sequence[str], *, odd_only: bool) -> list[list[int]]:
    """Part the lines of one pattern by their states.

    With `odd_only`, a field that is not surely a state sets only its rare values apart.
    """
    if len(pattern) < _FEWEST_LINES:
        return [pattern]
    keys: list[tuple[str, ...]] = [()] * len(pattern)
    fields = sorted(_fields(pattern, lines), key=lambda field: (not field.is_sure, len(set(field.values))))
    for values, may_be_state, is_sure in fields:
        if not may_be_state and len(values) < _FEWEST_FOR_ODD_NAME:
            continue
        finer = [(*key, value) for key, value in zip(keys, values, strict=True)]
        most = _MOST_SURE_GROUPS if is_sure else _MOST_GROUPS if may_be_state and not odd_only else 0
        if len(set(finer)) > most:
            rare = {value for value, count in Counter(values).items() if is_odd(count, len(values))}
            finer = [(*key, value) if value in rare else key for key, value in zip(keys, values, strict=True)]
        keys = finer
    groups = defaultdict(list)
    for index, key in zip(pattern, keys, strict=True):
        groups[key].append(index)
    return list(groups.values())


def is_odd(count: int, among: int) -> bool:
    return among >= _FEWEST_LINES and count <= max(1, _ODD_SHARE * among)


def _unnamed_statuses(pattern: list[int], lines: Sequence[str]) -> Sequence[str]:
    """The HTTP status of each line of a pattern of requests, wherever their format puts it."""
    if len(pattern) < _FEWEST_LINES or not _REQUEST.search(lines[pattern[0]], 0, 500):
        return ()
    if not _MAYBE_STATUS.search(lines[pattern[0]]):
        return ()
    for values in _places([_words(lines[index]) for index in pattern]):
        if values[0] in _STATUSES and {values[0]} < set(values) <= _STATUSES:
            return values
    return ()


def _words(line: str) -> list[str]:
    line = _CLOCKS_COMMA.sub(".", line[:_CHARACTERS_READ], 1)
    return line.replace(",", " ").replace(";", " ").replace("|", " ").split()


def _places(rows: list[list[str]]) -> list[Sequence[str]]:
    """The words at each place. Where lines differ in length, the last places are counted from the end."""
    places: list[Sequence[str]] = list(zip(*rows, strict=False))
    if len(set(map(len, rows))) > 1:
        places += reversed(list(islice(zip(*map(reversed, rows), strict=False), _LAST_PLACES)))
    return places


def _fields(pattern: list[int], lines: Sequence[str]) -> Iterator[_Field]:
    """The places with few values."""
    places = _places([_words(lines[index]) for index in pattern])
    most = len(pattern) // _LINES_PER_VALUE
    for before, values, after in zip([[""], *places], places, [*places, [""]][1:], strict=False):
        distinct = set(values)
        if len(distinct) == 1 or _CLOCK.search(values[0]):
            continue
        has_no_unit = not (_MEASURE.fullmatch(after[0]) or _CLOCK.search(after[0]))
        if has_no_unit and len(distinct) <= min(most, _MOST_SURE_VALUES) and _is_sure(before[0], distinct):
            yield _Field(values, may_be_state=True, is_sure=True)
        elif len(distinct) <= min(most, _MOST_VALUES):
            yield _Field(values, has_no_unit and all(map(_is_named, distinct)))
        elif len(distinct) <= _MOST_WORDS and all(map(str.isalpha, distinct)):
            yield _Field(values, may_be_state=False)
        else:
            for part, is_last in _parts(values):
                if 1 < len(distinct := set(part)) <= min(most, _MOST_VALUES):
                    yield _Field(part, is_last and has_no_unit and all(map(_is_named, distinct)))


def _is_sure(label: str, values: set[str]) -> bool:
    if all(_CALLED_A_STATE.search(f"{label} {value}") for value in values):
        return True
    are_outcomes = (_SUCCESS.search(value) or sounds_like_trouble(value) for value in values)
    return all(map(_is_named, values)) and any(are_outcomes)


def _parts(values: Sequence[str]) -> Iterator[tuple[Sequence[str], bool]]:
    """The fields inside words such as `job:17:exit:0`, if all have as many, and whether each is the last."""
    count = len(_JOINT.findall(values[0])) + 1
    if count > 1 and _LETTER.search(values[0]):
        parts = _JOINT.split(":".join(values))
        if len(parts) == count * len(values):
            yield from ((parts[index::count], index == count - 1) for index in range(count))


def _is_named(value: str) -> bool:
    return _STATE_NUMBER.fullmatch(value) is not None or not any(map(str.isdigit, value))
