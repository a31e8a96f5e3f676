"""Limits on a text, and small helpers for its lines."""

import re
from collections.abc import Callable

from tersely._errors import InputError

MAX_INPUT_BYTES = 64 * 2**20
BOM = "\ufeff"
_UNREADABLE = re.compile("[\x00-\x06\x0e-\x1a\x1c-\x1f\udc80-\udcff\ufffd]")
_SAMPLE = 4096
_UNSENDABLE = re.compile("[\x00\x1b\ud800-\udfff]")
_CONTROL = re.compile("[\x01-\x08\x0e-\x1f]")
_MOST_CONTROLS = 0.02  # a few are left by tools that read PDFs; more mean that it is not text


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


def is_sendable(text: str) -> bool:
    """Whether it can stand in a result without escapes."""
    return not _UNSENDABLE.search(text) and len(_CONTROL.findall(text)) <= _MOST_CONTROLS * len(text)
