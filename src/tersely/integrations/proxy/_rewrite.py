"""Splices new tool results into a request's JSON. Every other byte stays as the client wrote it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from tersely._report import Notice, Report
from tersely.conversation import StableCompressor

_TOKEN_START = re.compile("[^ \t\r\n,:\ufeff]")
_READER = json.JSONDecoder()


@dataclass(frozen=True, kw_only=True)
class Rewritten(Report):
    body: bytes | None = None  # None: send the original


def unchanged(code: str, cause: str) -> Rewritten:
    return Rewritten(warnings=(Notice(code, f"A request was forwarded as it was. {cause}"),))


def rewrite(compressor: StableCompressor, wire: str, body: bytes) -> Rewritten:
    try:
        text = body.decode()
        # Gemini's results are objects that become text, which must not change the digits of a number.
        parse_float = _float_if_exact if wire == "gemini" else None
        request = json.loads(text.removeprefix("\ufeff"), parse_float=parse_float)
    except (ValueError, RecursionError):
        return unchanged("unknown-format", "Its body cannot be read as JSON.")
    try:
        result = compressor.process_request(request)
        new = None if result.body is request else _Splice(text).of(request, result.body)
    except Exception as error:  # a fault of ours must never cost the client its request
        return unchanged("compression-failed", f"The cause was {type(error).__name__}.")
    return Rewritten(body=new, compression=result.compression, warnings=result.warnings)


def _float_if_exact(digits: str) -> float | Decimal:
    """A value that holds a Decimal is not JSON to the compressor, which leaves it whole."""
    number = float(digits)
    return number if repr(number) == digits else Decimal(digits)


class _Splice:
    """Follows the text along the paths where `new` is not `old`. An edit shares all that is off its path."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._pieces: list[str] = []
        self._copied = 0
        self._at = 0

    def of(self, old: Any, new: Any) -> bytes:
        self._visit(old, new)
        # A lone surrogate has no UTF-8, and its backslash form is also its JSON escape.
        return "".join([*self._pieces, self._text[self._copied :]]).encode("utf-8", "backslashreplace")

    def _visit(self, old: Any, new: Any) -> None:
        self._peek()
        if new is old:
            self._read()
        elif isinstance(old, list) and isinstance(new, list):
            for _, old_item, new_item in zip(self._members(), old, new, strict=True):
                self._visit(old_item, new_item)
        elif isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
            # Strict, so a repeated key raises: parsers disagree on which of the two counts.
            for _ in zip(self._members(), old, strict=True):
                key = self._read()
                self._visit(old[key], new[key])
        else:
            self._pieces += [self._text[self._copied : self._at], json.dumps(new, ensure_ascii=False)]
            self._read()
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
