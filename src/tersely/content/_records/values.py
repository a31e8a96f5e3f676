"""JSON parsed and written so that no key, digit or character changes."""

import json
from collections import deque
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NoReturn

from tersely._errors import InputError
from tersely._tokens import SURROGATE

MAX_DEPTH = 100
_ENVELOPE_MEMBERS = 50  # what has more is data
_ENVELOPE_VALUES = 200
STRING_BODY = r'(?:[^"\\\x00-\x1f]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+'  # what may stand between quotes

Value = Any  # None, bool, Number, Spelled, str, or a list or dict of values


class Spelled(str):
    """A value that is no string, as its own notation spells it: True, NaN, date(2026, 3, 1)."""

    __slots__ = ()


class Number(Spelled):
    """A number, as it was written."""

    __slots__ = ()


def sharing(make: Callable[[str], str]) -> Callable[[str], str]:
    """Give equal values one object: it takes fifty times the memory of a digit and its comma."""
    return lru_cache(maxsize=16384)(make)


class RepeatedKey(str):
    """A key that its object already has. It equals no other, so a dict keeps both."""

    __slots__ = ()
    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other


class TooDeepError(InputError):
    def __init__(self) -> None:
        super().__init__(f"The JSON is nested more than {MAX_DEPTH} deep.")


class JsonParser:
    """Raises ValueError for anything but strict JSON. `takes_nan` also allows NaN and Infinity."""

    def __init__(self, *, takes_nan: bool = False) -> None:
        self.has_repeated_keys = False
        number = sharing(Number)
        self._decoder = json.JSONDecoder(
            object_pairs_hook=self._object,
            parse_int=number,
            parse_float=number,
            parse_constant=Spelled if takes_nan else _refuse,
        )

    def parse(self, text: str) -> Value:
        text = text.strip(" \t\r\n")
        value, end = self.parse_at(text, 0)
        if end < len(text):
            raise json.JSONDecodeError("Extra data", text, end)
        return value

    def parse_at(self, text: str, start: int) -> tuple[Value, int]:
        """Return the value that begins at `start`, and where it ends."""
        try:
            value, end = self._decoder.raw_decode(text, start)
        except RecursionError:
            raise TooDeepError from None
        if end - start > 2 * MAX_DEPTH:
            check_depth(value)
        return value, end

    def _object(self, pairs: list[tuple[str, Value]]) -> dict[str, Value]:
        members = dict(pairs)
        if len(members) < len(pairs):
            self.has_repeated_keys = True
            members = {}
            for key, value in pairs:
                members[RepeatedKey(key) if key in members else key] = value
        return members


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


def check_depth(value: Value) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
        if not level:
            return
    raise TooDeepError


LITERALS: dict[object, str] = {None: "null", True: "true", False: "false"}


def quote(text: str) -> str:
    quoted = json.encoder.encode_basestring(text)
    return quoted if text.isascii() else SURROGATE.sub(lambda match: f"\\u{ord(match[0]):04x}", quoted)


def dump(
    value: Value, *, comma: str = ",", colon: str = ":", indent: str = "", quote: Callable[[str], str] = quote
) -> str:
    """Write a value as JSON, minified by default."""

    def write(value: Value, margin: str) -> str:
        if isinstance(value, str):
            return value if isinstance(value, Spelled) else quote(value)
        inner = margin + indent
        if isinstance(value, dict):
            items, brackets = [quote(key) + colon + write(item, inner) for key, item in value.items()], "{}"
        elif isinstance(value, list):
            items, brackets = [write(item, inner) for item in value], "[]"
        else:
            return LITERALS[value]
        return (
            f"{brackets[0]}{inner}{(comma + inner).join(items)}{margin}{brackets[1]}" if items else brackets
        )

    return str(write(value, "\n" if indent else ""))


def strings_in_envelope(value: Value) -> Iterator[str]:
    """The strings near the top of a value, outside any long list."""
    pending = deque([value])
    for _ in range(_ENVELOPE_VALUES):
        if not pending:
            return
        value = pending.popleft()
        if isinstance(value, str) and not isinstance(value, Spelled):
            yield value
        elif isinstance(value, dict | list) and len(value) <= _ENVELOPE_MEMBERS:
            pending += value.values() if isinstance(value, dict) else value


class UnreadableError(Exception):
    """The text holds something that a value could not show, so it stays as it is."""


def spelled(spelling: str) -> Spelled:
    """Keep what is no string, such as None or 2026-01-01, apart from the string with the same letters."""
    if "|" in spelling or not spelling.isprintable():
        raise UnreadableError  # it would be written in quotes, as a string
    return Spelled(spelling)


def always_quoted(text: str) -> str:
    """A string that the table form writes in quotes, because it looks like something else."""
    return text if "|" in text or not text.isprintable() else Spelled(quote(text))
