"""`allow_regex` and `deny_regex`, which are written as JavaScript regular expressions."""

import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import re2

from tersely._tokens import without_surrogates

_FLAGS = "dgimsuvy"
_SPACES = "\t\n\v\f\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_CLASSES = {r"\s": _SPACES, r"\d": "0-9", r"\w": "0-9A-Za-z_"}
_ESCAPE = r"\\u\{[0-9a-fA-F]{1,5}\}|\\u[0-9a-fA-F]{4}|\\k<\w+>|\\."
_PIECE = re.compile(rf"{_ESCAPE}|\[(?:\\.|[^\]\\])*+\]?|\(\?<(?=\w)|[$.]", re.DOTALL)
_CLASS_PIECE = re.compile(rf"-?\\[sdw]-?|{_ESCAPE}|\[", re.DOTALL)
# What YAML makes of \b and \P{…} in double quotes. In a class, \b is a backspace to JavaScript too.
_READ_BY_YAML = re.compile("\b|\u2029\\{")
_CLASS = re.compile(r"\\.|\[(?:\\.|[^\]\\])*+\]?", re.DOTALL)


@dataclass(frozen=True)
class Regex:
    search: Callable[[str], Any]
    linear: bool  # False: RE2 cannot run it, so Python's backtracking engine does

    def matches(self, text: str) -> bool:
        return self.search(without_surrogates(text)) is not None


def compile_regex(written: str | dict[str, str]) -> Regex:
    """Compile `pattern`, `/pattern/flags` or a mapping of both. Raises ValueError with the cause."""
    if isinstance(written, dict):
        pattern, flags = written["pattern"], written.get("flags", "")
    elif written.startswith("/"):
        pattern, slash, flags = written[1:].rpartition("/")
        if not slash:
            raise ValueError("it starts with / but is not of the form /pattern/flags")
    else:
        pattern, flags = written, ""
    if not set(flags) <= set(_FLAGS):
        raise ValueError(f'"{flags}" are not regular expression flags')
    if _READ_BY_YAML.search(_CLASS.sub("", pattern)):
        raise ValueError("in double quotes YAML takes a backslash for its own escape, so use single quotes")

    options = re2.Options()
    options.log_errors = False
    try:
        return Regex(re2.compile(_translate(pattern, flags, r"\z"), options).search, linear=True)
    except (re2.error, UnicodeEncodeError):
        pass  # look-around, back-references and counts above 1,000 need the other engine
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            return Regex(re.compile(_translate(pattern, flags, r"\Z")).search, linear=False)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(getattr(error, "msg", str(error))) from None


def _translate(pattern: str, flags: str, end_of_text: str) -> str:
    """Spell out what JavaScript means, wherever RE2 or Python would read the same pattern otherwise."""
    anything = r"[\s\S]"
    spellings = {
        "$": "$" if "m" in flags else end_of_text,
        ".": anything if "s" in flags else "[^\n\r\u2028\u2029]",
        "[^]": anything,
        "(?<": "(?P<",
        **{name: f"[{members}]" for name, members in _CLASSES.items()},
        **{name.upper(): f"[^{members}]" for name, members in _CLASSES.items()},
    }

    def outside_class(match: re.Match[str]) -> str:
        piece = match[0]
        if piece in spellings:
            return spellings[piece]
        if piece.startswith("["):
            return "[" + _CLASS_PIECE.sub(inside_class, piece[1:])
        return f"(?P={piece[3:-1]})" if piece.startswith(r"\k<") else _unescape(piece)

    def inside_class(match: re.Match[str]) -> str:
        piece = match[0]
        if members := _CLASSES.get(piece.strip("-")):
            return members + (r"\-" if "-" in piece else "")  # a hyphen beside \w makes no range
        return r"\[" if piece == "[" else _unescape(piece)

    inline_flags = "".join(f"(?{flag})" for flag in "im" if flag in flags)
    body = _PIECE.sub(outside_class, pattern)
    return inline_flags + (rf"\A(?:{body})" if "y" in flags else body)


def _unescape(piece: str) -> str:
    is_code_point = piece.startswith(r"\u") and len(piece) > 2
    return re.escape(chr(int(piece[2:].strip("{}"), 16))) if is_code_point else piece
