"""Finds the head of the table that a place in the table form belongs to."""

import re
from bisect import bisect_right
from typing import NamedTuple

from tersely import _markers
from tersely.content._records import _table_syntax as syntax


def on_earlier_pages(rows: int) -> str:
    return _markers.marker(f"{_markers.counted(rows, 'row')} on earlier pages")


_TITLE = re.compile(r"(?:^|: )table of (?:the first )?([0-9]{1,9}) [\w ]{4,30}$")
_NOTES = (syntax.EVERY_ROW, syntax.MOST_ROWS, syntax.KEY_ORDER)


class _Grid(NamedTuple):
    start: int  # of its first row
    end: int
    head: str


class TableHeads:
    def __init__(self, form: str) -> None:
        self._form = form
        self._grids: list[_Grid] = []
        lines = iter(form.split("\n"))
        head, rows, position = "", 0, 0
        for line in lines:
            position += len(line) + 1
            if head and line.startswith(_NOTES):
                head += line + "\n"
            elif head and line.startswith((syntax.COLUMNS, syntax.MORE_COLUMNS)):
                start = position
                position += sum(len(row) + 1 for _, row in zip(range(rows), lines, strict=False))
                self._grids.append(_Grid(start, position, head + line + "\n"))
            elif title := _TITLE.search(line):
                head, rows = line + "\n", int(title[1])
            else:
                head = ""

    def above(self, position: int) -> str:
        """The lines without which the rows from `position` on cannot be read."""
        at = bisect_right(self._grids, position, key=lambda grid: grid.start)
        if not at or position >= (grid := self._grids[at - 1]).end:
            return ""
        earlier = self._form.count("\n", grid.start, position)
        return grid.head + (on_earlier_pages(earlier) + "\n" if earlier else "")
