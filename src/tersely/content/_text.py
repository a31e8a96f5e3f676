"""The text as the kinds see it."""

import re
from collections.abc import Callable
from functools import wraps
from typing import TypeVar, cast

from tersely._errors import InputError
from tersely.content._hunks import COLOUR, around_hunks, has_hunk

T = TypeVar("T")

MAX_INPUT_BYTES = 64 * 2**20
BOM = "\ufeff"
_CRLF = re.compile(r"(?<!\r)\r++\n")
_CHANGED_LINE = re.compile(r"^[-+<>!](?![-+])(.*)\n", re.M)
_UNREADABLE = re.compile("[\x00-\x06\x0e-\x1a\x1c-\x1f\udc80-\udcff\ufffd]")
_SAMPLE = 4096


class Text(str):
    """A string that remembers how it was parsed, so that detecting and compressing parse it once."""


def parsed_once(parse: Callable[[str], T]) -> Callable[[str], T]:
    name = f"{parse.__module__}.{parse.__qualname__}"

    @wraps(parse)
    def remembering(text: str) -> T:
        if not isinstance(text, Text):
            return parse(text)
        known = vars(text)
        if name not in known:
            known[name] = parse(text)
        return cast(T, known[name])

    return remembering


def clean(text: str) -> Text:
    """Drop what only a terminal or an operating system put there: BOM, colour codes, CR before LF."""
    text = text.lstrip(BOM)
    if ("\x1b" in text or "\r" in text) and has_hunk(text):
        return Text("".join(piece if is_hunk else _plain(piece) for piece, is_hunk in around_hunks(text)))
    return Text(_plain(text).lstrip(BOM))


def _plain(text: str) -> str:
    if "\x1b" in text:
        text = COLOUR.sub("", text)
    return _CRLF.sub("\n", text) if "\r" in text and not _changes_line_end(text) else text


def _changes_line_end(text: str) -> bool:
    """Whether it has an old and a new line that differ in a CR alone. Not every diff has hunk headers."""
    changed = set(_CHANGED_LINE.findall(text))
    return any(line.endswith("\r") and line[:-1] in changed for line in changed)


def is_coloured(text: str) -> bool:
    """Whether a program coloured it. Codes in the lines of a plain patch are the changed file's own."""
    if "\x1b" not in text:
        return False
    pieces = around_hunks(text) if has_hunk(text) else [(text, False)]
    return any(COLOUR.search(piece) for piece, is_hunk in pieces if not is_hunk)


def refuse_oversize(size: int) -> None:
    if size > MAX_INPUT_BYTES:
        raise InputError(f"The input is larger than {MAX_INPUT_BYTES >> 20} MB. Filter or split it first.")


def is_binary(text: str) -> bool:
    sample = text[:_SAMPLE]
    return "\0" in sample and len(_UNREADABLE.findall(sample)) > len(sample) / 10


def lines_of(text: str) -> list[str]:
    """Split at LF only, as editors and grep number lines. The final newline starts no line."""
    return text.removesuffix("\n").split("\n")


def join_like(original: str, lines: list[str]) -> str:
    return "\n".join(lines) + ("\n" if original.endswith("\n") else "")


def more_than(share: float, lines: list[str], test: Callable[[str], object]) -> bool:
    """Whether more than this share of the lines pass. Most texts are refused after a few."""
    spare = (1 - share) * len(lines)
    for line in lines:
        if not test(line) and (spare := spare - 1) <= 0:
            return False
    return bool(lines)


def sample_lines(text: str, characters: int = _SAMPLE) -> list[str]:
    """The lines with content at the start of a text, each short enough for any pattern."""
    return [line[:400] for line in text[:characters].split("\n") if line.strip()]
