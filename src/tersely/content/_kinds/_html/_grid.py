"""Repeats each cell of a table in the rows and columns that it spans."""

from typing import NamedTuple

_LONGEST_REPEATED_CELL = 60
_MOST_GROWTH = 10  # times the characters of the cells; spans that ask for more do not describe data
_TAGS_CHARACTERS = len("<td></td>")


class Cell(NamedTuple):
    text: str
    columns: int
    rows: int


def lay_out(rows: list[list[Cell]]) -> list[list[str]]:
    """The text at each place, or nothing for spans out of all proportion to the table."""
    room = _MOST_GROWTH * sum(len(cell.text) + _TAGS_CHARACTERS for row in rows for cell in row)
    width = max((sum(cell.columns for cell in row) for row in rows if row[1:]), default=1)
    grid: list[list[str]] = []
    spanning: dict[int, tuple[str, int]] = {}  # column -> the text, and the last row that it covers
    for number, row in enumerate(rows):
        texts: list[str] = []
        for cell in (*row, None):
            while len(texts) in spanning and spanning[len(texts)][1] >= number:
                texts.append(spanning[len(texts)][0])
                room -= len(texts[-1]) + 1
            if cell is None:
                break
            for column in range(min(cell.columns, width, room)):
                # A cell that fills its row is a title, and a long one is not worth repeating.
                is_blank = column and (len(row) == 1 or len(cell.text) > _LONGEST_REPEATED_CELL)
                texts.append("" if is_blank else cell.text)
                spanning[len(texts) - 1] = texts[-1], number + cell.rows - 1
                room -= len(texts[-1]) + 1
            if room <= 0:
                return []
        grid.append(texts)
    return grid
