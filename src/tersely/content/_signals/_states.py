"""Fields with few values, such as a status or an exit code. Lines that differ in one are not alike."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

_CODE = re.compile(
    r'(?:(?P<http>HTTP/[\d.]+"? |\b(?:GET|POST|PUT|PATCH|DELETE|HEAD) /\S* (?:-> )?)(?=[1-5]\d\d\b)'
    r"|(?P<name>(?:[Ss]tatus|[Ee]xit|return)[ _]?(?:[Cc]ode)?|\bcode|\brc"
    r'|\berrno)"?[ =:]{1,2})(?P<value>-?\d{1,3})\b(?![.:]\d)'
)
_BAD_HTTP, _SIGNALLED = 400, range(126, 166)
_SMALL_NUMBER = re.compile(r"\D*\d{1,3}\W*")
_MEASURE = re.compile(r"(?:[mµun]?s|sec\w*|[kKMG]i?B|bytes?)\W*")
_CLOCK = re.compile(r"\d:\d\d|\d[-/.]\d\d?[-/.]\d")
_FEWEST_LINES = 12
_FEWEST_FOR_ODD_NAME = 50  # a host or an id that differs says less than a state does
_LINES_PER_VALUE = 4
_MOST_VALUES = 8
_MOST_GROUPS = 12
_ODD_SHARE = 0.02
_PLACES_READ = 30


def named_code(line: str) -> tuple[str, str] | None:
    """The name and value of a status or an exit code that the line calls so."""
    found = _CODE.search(line, 0, 500)
    return ("status" if found["http"] else found["name"].strip(), found["value"]) if found else None


def is_bad(code: str) -> bool:
    """Neither the exit code of success nor an HTTP status short of an error."""
    number = int(code)
    return number != 0 and (number in _SIGNALLED or not 100 <= number < _BAD_HTTP or number == 255)


def divide(pattern: list[int], lines: Sequence[str], *, odd_only: bool) -> list[list[int]]:
    """Part the lines of one pattern by their states. With `odd_only`, only the rare values are set apart."""
    if len(pattern) < _FEWEST_LINES:
        return [pattern]
    keys: list[tuple[str, ...]] = [()] * len(pattern)
    for values, is_state in sorted(_columns(pattern, lines), key=lambda column: len(set(column[0]))):
        if not is_state and len(values) < _FEWEST_FOR_ODD_NAME:
            continue
        finer = [(*key, value) for key, value in zip(keys, values, strict=True)]
        if odd_only or not is_state or len(set(finer)) > _MOST_GROUPS:
            rare = {value for value, count in Counter(values).items() if is_odd(count, len(values))}
            finer = [(*key, value) if value in rare else key for key, value in zip(keys, values, strict=True)]
        keys = finer
    groups = defaultdict(list)
    for at, key in zip(pattern, keys, strict=True):
        groups[key].append(at)
    return list(groups.values())


def is_odd(count: int, among: int) -> bool:
    return among >= _FEWEST_LINES and count <= max(1, _ODD_SHARE * among)


def _columns(pattern: list[int], lines: Sequence[str]) -> list[tuple[tuple[str, ...], bool]]:
    """The places with few values, and whether each could be a state, not a name, date or measure."""
    rows = [
        lines[at].replace(",", " ").replace(";", " ").replace("|", " ").split(None, _PLACES_READ)
        for at in pattern
    ]
    columns = list(zip(*rows, strict=False))
    most = min(_MOST_VALUES, len(pattern) // _LINES_PER_VALUE)
    found = []
    for place, values in enumerate(columns):
        distinct = set(values)
        if 1 < len(distinct) <= most and not _CLOCK.search(values[0]):
            after = columns[place + 1][0] if place + 1 < len(columns) else ""
            is_named = all(
                _SMALL_NUMBER.fullmatch(value) or not any(map(str.isdigit, value)) for value in distinct
            )
            found.append((values, is_named and not _MEASURE.fullmatch(after) and not _CLOCK.search(after)))
    return found
