"""What the parsers of tables share: cells without their padding, and signs of a header."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap

from tersely.content._patterns.failures import is_failed_state
from tersely.content._patterns.truncation import Extent

STARTS_NUMBER = re.compile(r" *[-+$€£]?\.?\d")
_USUAL_NAME = re.compile(r"(?:\w+[_ ])?(?:id|name|status|type|title|date|email|code|sku|city|country)", re.I)
_NO_VALUE = re.compile(r"pending|stopped|never|none|null|nan|n/a|unknown|-+", re.I)
_DIGITS = re.compile(r"\d+")
_NUMBER = re.compile(r" *(?:[-+$€£]?[\d.,]+(?:e[-+]?\d+|%)?|NULL|NaN|nan|None|-)? *")


class UncertainError(Exception):
    """The lines start like a table, but where its cells or rows end cannot be known."""


@dataclass
class Found:
    """The cells of a drawn table, and where it stands among the lines of a text."""

    names: list[str]
    rows: list[Sequence[str]]
    start: int  # the index of its first line
    bounds: list[int]  # the first line of each row, and the line after the last row
    end: int  # the line after the table, with its closing rule
    extent: Extent = Extent.WHOLE
    is_delimited: bool = False  # rules or a count show where each row ends

    @property
    def may_have_false_rows(self) -> bool:
        """A line with few cells may be more of the row or the header above it, or the title of a group."""
        if self.is_delimited or not self.rows:
            return False
        return sum(map(bool, self.rows[0])) == 1 or any(starmap(_may_continue, pairwise(self.rows)))


def _may_continue(above: Sequence[str], row: Sequence[str]) -> bool:
    filled, filled_above = ({index for index, cell in enumerate(cells) if cell} for cells in (row, above))
    if not filled < filled_above:
        return False
    if 0 in filled_above - filled:
        return True
    # A number or an identifier does not run on to a second line. Alone, one may be a list's next item.
    if any(_is_like(above[index], row[index]) for index in filled) and (
        len(filled) > 1 or row[0].isdecimal()
    ):
        return False
    return 2 * len(filled) <= len(filled_above)


def _is_like(key: str, other: str) -> bool:
    shape = _DIGITS.sub("0", key)
    return "0" in shape and " " not in shape and shape == _DIGITS.sub("0", other)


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


def has_usual_name(row: list[str]) -> bool:
    return any(_USUAL_NAME.fullmatch(name.strip()) for name in row)


def may_be_data(row: Sequence[str]) -> bool:
    """A record that failed has words where the others have numbers, just as a header does."""
    cells = [cell.strip() for cell in row]
    values = sum(
        bool(_NO_VALUE.fullmatch(cell)) or (cell.isalpha() and is_failed_state(cell)) for cell in cells
    )
    return values > sum(bool(_USUAL_NAME.fullmatch(cell)) for cell in cells)
