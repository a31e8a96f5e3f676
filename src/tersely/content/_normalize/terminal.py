"""Removes the BOM, colour codes and the CR before each LF."""

import re

from tersely.content._normalize.hunks import COLOUR, around_hunks, has_hunk
from tersely.content._text import BOM

_CRLF = re.compile(r"(?<!\r)\r++\n")
_OVERSTRIKE = re.compile(r"(\S)\x08(?=\1)|_\x08(?=\S)")  # bold and underlined, as `man` writes them
_SPELLED_COLOUR = re.compile(r"\^\[\[[0-9;]{0,40}[mK]")  # as `gh run view --log` and `cat -v` write them
_CHANGED_LINE = re.compile(r"^[-+<>!](?![-+])(.*)\n", re.M)


def normalize(text: str) -> str:
    """Drop what only a terminal or an operating system put there: BOM, colour codes, CR before LF."""
    text = text.lstrip(BOM)
    if ("\x1b" in text or "\r" in text) and has_hunk(text):
        return "".join(piece if is_hunk else _plain(piece) for piece, is_hunk in around_hunks(text))
    return _plain(text).lstrip(BOM)


def _plain(text: str) -> str:
    if "\x1b" in text and not COLOUR.search(bare := COLOUR.sub("", text)):
        text = bare  # a code inside a code is no colour
    if "\b" in text:
        text = _OVERSTRIKE.sub("", text)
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


def without_spelled_colours(text: str) -> str:
    return _SPELLED_COLOUR.sub("", text) if "^[[0m" in text else text
