"""A table as it was found in the lines of a text, and its cells without their padding."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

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
    is_delimited: bool = False  # rules or a count show where each row ends

    @property
    def may_have_false_rows(self) -> bool:
        """A line with few cells may be more of the row or the header above it, or the title of a group."""
        if self.is_delimited or not self.rows:
            return False
        filled = ({at for at, cell in enumerate(row) if cell} for row in self.rows)
        return sum(map(bool, self.rows[0])) == 1 or any(
            row < above and (2 * len(row) <= len(above) or 0 in above - row)
            for above, row in pairwise(filled)
        )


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
