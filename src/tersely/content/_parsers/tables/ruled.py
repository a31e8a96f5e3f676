"""Tables with bars between their cells and a rule under their header: Markdown, psql, MySQL, SQLite."""

import re
from collections.abc import Sequence

from tersely.content._parsers.tables.cells import Found, UncertainError, without_padding

_FILL, _CROSSINGS = "-=─═━", "+|┼╪╋╇├┤┡┩╞╡┌┬┐└┴┘╭╮╰╯┏┳┓╒╤╕╘╧╛"
_STRETCH = rf" *+:?[{_FILL}]++:? *+"
RULE = rf"[{_CROSSINGS}]?{_STRETCH}(?:[{_CROSSINGS}]{_STRETCH})++[{_CROSSINGS}]? *+$"
_RULE = re.compile(RULE)
_CROSSING = re.compile(f"[{_CROSSINGS}]")
_BARS = "|│┃║"
_BAR = re.compile(f"[{_BARS}]")
_MARKDOWN_BAR = re.compile(r"(?<!\\)\|")
_ROW_COUNT = re.compile(r"\((\d+) rows?\)|(\d+) rows? in set")
_WIDEST_PADDED = 200  # the last column gets its padding back only to tell how it is aligned
GOES_ON = "+↵"  # psql writes one in place of the space after a cell that has another line


def read_ruled(lines: list[str], index: int) -> Found | None:
    """The table whose header is the line `index`."""
    if index + 2 >= len(lines) or not _RULE.match(lines[index + 1]):
        return None
    layout = _Layout(lines[index + 1])
    header = layout.cells(lines[index])
    if not header:
        return None
    if layout.is_markdown:
        return _read_markdown(lines, index, layout, header)
    has_top = index > 0 and _RULE.match(lines[index - 1]) is not None
    if layout.has_border != has_top or any(name[-1:] in tuple(GOES_ON) for name in header):
        raise UncertainError  # the header has several lines
    return _read_box(lines, index, layout, header)


class _Layout:
    def __init__(self, rule: str) -> None:
        rule = rule.rstrip(" ")
        self.is_markdown = not rule.strip("|-: ")
        self.has_border = rule[0] in _CROSSINGS
        self._places = [found.start() for found in _CROSSING.finditer(rule)]
        self._length = len(rule)
        self._width = len(_CROSSING.findall(rule, 1, len(rule) - 1)) + 1

    def cells(self, line: str) -> list[str] | None:
        """With their padding. Bars inside a cell are told from the others by their place."""
        if self.is_markdown:
            bare = line.strip(" ").removeprefix("|")
            cells = _MARKDOWN_BAR.split(bare if bare.endswith("\\|") else bare.removesuffix("|"))
            if len(cells) == self._width:
                return [cell.replace("\\|", "|") for cell in cells]
        elif len(cells := _BAR.split(line)) == len(self._places) + 1:
            return self._inside(cells, line)
        if not (line.isascii() or len(line) == self._length):
            return None  # a wide character may have moved them
        if not all(_BAR.match(line, place) for place in self._places):
            return None
        edges = zip([-1, *self._places], [*self._places, len(line)], strict=True)
        return self._inside([line[left + 1 : right] for left, right in edges], line)

    def _inside(self, cells: list[str], line: str) -> list[str] | None:
        if self.has_border:
            return None if (cells[0] + cells[-1]).strip(" ") else cells[1:-1]
        width = self._length - self._places[-1] - 1
        is_open = len(cells[-1]) == width and line[-1] in GOES_ON
        cells[-1] = (
            cells[-1] if is_open else cells[-1].rstrip(" ").ljust(min(width, _WIDEST_PADDED) - 1) + " "
        )
        return cells


def _read_markdown(lines: list[str], index: int, layout: _Layout, header: list[str]) -> Found:
    rows: list[Sequence[str]] = []
    end = index + 2
    while end < len(lines) and (cells := layout.cells(lines[end])) and not _RULE.match(lines[end]):
        rows.append([cell.strip(" ") for cell in cells])
        end += 1
    if end < len(lines) and "|" in lines[end]:
        raise UncertainError
    return Found([name.strip(" ") for name in header], rows, index, list(range(index + 2, end + 1)), end)


def _read_box(lines: list[str], index: int, layout: _Layout, header: list[str]) -> Found:
    found: list[list[str]] = []
    numbers: list[int] = []
    end, rules = index + 2, 0
    while end < len(lines):
        if _RULE.match(lines[end]):
            if not (end + 1 < len(lines) and layout.cells(lines[end + 1])):
                break
            rules += 1
        elif cells := layout.cells(lines[end]):
            found.append(cells)
            numbers.append(end)
        else:
            break
        end += 1
    is_closed = end < len(lines) and _RULE.match(lines[end]) is not None
    if not found or rules not in (0, len(found) - 1) or is_closed != layout.has_border:
        raise UncertainError
    rows, firsts = _joined(header, found)
    footer = _ROW_COUNT.match(lines[end + is_closed]) if end + is_closed < len(lines) else None
    # With no count to check, an empty first cell may be the rest of a row that was wrapped.
    if (int(footer[1] or footer[2]) != len(rows)) if footer else not all(row[0] for row in rows):
        raise UncertainError
    if not footer and not is_closed and end < len(lines) and _BAR.search(lines[end]):
        raise UncertainError
    bounds = [*(numbers[first] for first in firsts), end]
    names, start = [name.strip(" ") for name in header], index - layout.has_border
    return Found(names, rows, start, bounds, end + is_closed, is_delimited=bool(footer or rules))


def _joined(header: list[str], lines: list[list[str]]) -> tuple[list[Sequence[str]], list[int]]:
    """The rows, and which of the lines starts each."""
    if any(cell[:1] != " " or cell[-1] not in " " + GOES_ON for cells in lines for cell in cells):
        raise UncertainError
    padded = zip(header, zip(*lines, strict=True), strict=True)
    columns = [without_padding(name[1:-1], [cell[1:-1] for cell in cells]) for name, cells in padded]
    rows: list[list[list[str]]] = []
    firsts: list[int] = []
    goes_on: list[bool] = []
    for number, cells in enumerate(zip(*columns, strict=True)):
        if any(goes_on):
            for parts, cell, is_open in zip(rows[-1], cells, goes_on, strict=True):
                if cell and not is_open:
                    raise UncertainError
                parts += [cell] * is_open
        else:
            rows.append([[cell] for cell in cells])
            firsts.append(number)
        goes_on = [cell[-1] != " " for cell in lines[number]]
    return [list(map("\n".join, row)) for row in rows], firsts
