"""Writes a stage's changes into a request's JSON. Every other byte stays as the client wrote it."""

import json
import re
from collections.abc import Iterator
from typing import Any

from tersely.integrations._exact_json import dumps, encode

_TOKEN_START = re.compile("[^ \t\r\n,:\ufeff]")
_READER = json.JSONDecoder(parse_int=str)  # it only finds where a value ends


def splice(text: str, old: Any, new: Any) -> bytes | None:
    """`text`, which reads as `old`, edited so that it reads as `new`. None if they are the same."""
    return None if new is old else _Splice(text).of(old, new)


class _Splice:
    """Follows the text along the paths where `new` is not `old`."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._pieces: list[str] = []
        self._copied = 0
        self._at = 0

    def of(self, old: Any, new: Any) -> bytes | None:
        self._visit(old, new)
        return encode("".join([*self._pieces, self._text[self._copied :]])) if self._pieces else None

    def _visit(self, old: Any, new: Any) -> None:
        self._peek()
        start = self._at
        if new is old or _is_same_scalar(old, new):
            self._read()
        elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
            for _, old_item, new_item in zip(self._members(), old, new, strict=True):
                self._visit(old_item, new_item)
        elif isinstance(old, list) and isinstance(new, list):
            # Items were added or dropped. Those that stay keep their spelling, wherever they now stand.
            spelling = {dumps(item): self._source() for _, item in zip(self._members(), old, strict=True)}
            items = (spelling.get(item, item) for item in map(dumps, new))
            self._replace(start, f"[{','.join(items)}]")
        elif isinstance(old, dict) and isinstance(new, dict) and old and old.keys() <= new.keys():
            # Strict, so a repeated key raises: parsers disagree on which of the two counts.
            for _ in zip(self._members(), old, strict=True):
                key = self._read()
                self._visit(old[key], new[key])
            if added := {key: value for key, value in new.items() if key not in old}:
                self._replace(self._at - 1, "," + dumps(added)[1:])  # in place of the closing brace
        else:
            self._read()
            self._replace(start, dumps(new))

    def _replace(self, start: int, text: str) -> None:
        """Put `text` in place of what has been read since `start`."""
        self._pieces += [self._text[self._copied : start], text]
        self._copied = self._at

    def _members(self) -> Iterator[None]:
        """Stop at the start of each member of the list or object that begins here, then move past its end."""
        self._at += 1
        while self._peek() not in "]}":
            yield
        self._at += 1

    def _peek(self) -> str:
        """Move to the next value or closing bracket, and return its first character."""
        token = _TOKEN_START.search(self._text, self._at)
        assert token  # the text has been parsed once already
        self._at = token.start()
        return token[0]

    def _read(self) -> object:
        value, self._at = _READER.raw_decode(self._text, self._at)
        return value

    def _source(self) -> str:
        start = self._at
        self._read()
        return self._text[start : self._at]


def _is_same_scalar(old: object, new: object) -> bool:
    """A stage may return copies. To Python, though, True is 1."""
    return not isinstance(old, list | dict) and isinstance(old, bool) == isinstance(new, bool) and old == new
