"""A table as it was found in the lines of a text, and its cells without their padding."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

STARTS_NUMBER = re.compile(r" *[-+$€£]?\.?\d")
_NUMBER = re.compile(r" *(?:[-+$€£]?[\d.,]+(?:e[-+]?\d+|%)?|NULL|NaN|nan|None|-)? *")


class UncertainError(Exception):
    """The lines start like a table, but where its cells or rows end cannot be known."""


@dataclass
class Table:
    names: list[str]
    rows: list[Sequence[str]]
    start: int  # the index of its first line
    bounds: list[int]  # the first line of each row, and the line after the last row
    end: int  # the line after the table, with its closing rule
    extent: str = ""  # how much of the table its rows are, if it was cut off


def without_padding(name: str, cells: Sequence[str]) -> list[str]:
    """One column. Spaces before a cell stay unless they align it, as they may show a tree or be data."""
    trimmed = [cell.rstrip(" ") for cell in cells]
    if any(cell.startswith(" ") for cell in trimmed) and _is_aligned(name, cells, trimmed):
        return [cell.lstrip(" ") for cell in trimmed]
    return trimmed


def _is_aligned(name: str, cells: Sequence[str], trimmed: list[str]) -> bool:
    ends = set(map(len, filter(None, trimmed)))
    if ends == {len(name.rstrip(" "))} or all(map(_NUMBER.fullmatch, trimmed)):
        return True
    if len(ends) == 1 and all(map(STARTS_NUMBER.match, filter(None, trimmed))):
        return True
    is_centred = all(abs(len(c.rstrip(" ")) - len(c.lstrip(" "))) <= 1 for c in cells)
    return is_centred and len(ends) > 1
