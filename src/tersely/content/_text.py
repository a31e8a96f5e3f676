"""The text as the kinds see it."""

import re
from collections.abc import Callable
from functools import wraps
from typing import TypeVar, cast

from tersely._errors import InputError

T = TypeVar("T")

MAX_INPUT_BYTES = 64 * 2**20
BOM = "\ufeff"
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
