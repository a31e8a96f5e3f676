"""Lossless forms of any text in lines: what lines share or repeat is stated once."""

from collections.abc import Iterator
from itertools import groupby

from tersely import _markers
from tersely.content._text import join_like, lines_of

__all__ = ["is_worth_counting", "line_forms"]

_MARKER_CHARACTERS = 30


def is_worth_counting(line: str, times: int) -> bool:
    return (times - 1) * (len(line) + 1) > _MARKER_CHARACTERS and bool(line.strip())


def line_forms(text: str) -> Iterator[str]:
    lines = []
    for line, run in groupby(lines_of(text)):
        times = sum(1 for _ in run)
        counted = times > 1 and is_worth_counting(line, times)
        lines += [line, _markers.repeated(times - 1)] if counted else [line] * times
    yield join_like(text, lines)
