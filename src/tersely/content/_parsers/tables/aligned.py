"""Columns that only spaces keep apart, as ps, df, kubectl and docker print them."""

import re
from collections.abc import Sequence
from itertools import pairwise
from unicodedata import category, east_asian_width

from tersely.content._parsers.tables.cells import (
    STARTS_NUMBER,
    Found,
    UncertainError,
    has_usual_name,
    may_be_data,
    without_padding,
)

_NAME = r"(?:[^\W\d]|[%#(]|\d+[A-Za-z]*-[a-z])[\w%#()/.+&?-]*+"
HEADER = rf"(?=.*\S  +\S|(?: *+\S++){{4,}}+(?<![a-z])$) *+{_NAME}(?: ++{_NAME})++ *+$"
_HEADER = re.compile(HEADER)
_UNDERLINE = re.compile(r" *+[-=─]++(?: ++[-=─]++)++ *+")
_PLAIN_RULE = re.compile(r"[-=─]{8,}+ *+")
_WORD = re.compile(r"[^ ]+")
_INK = bytes(ord("0" if code == ord(" ") else "1") for code in range(256))
_FEWEST_ROWS = 3
_MOST_BLANK = 20  # how many times as wide as the average row the header can be
_CLOSING_LINES = 6  # such as a total or an exit code, which may follow with no blank line

Span = tuple[int, int]


def read_aligned(lines: list[str], index: int) -> Found | None:
    """The table whose header is the line `index`."""
    header = lines[index].rstrip(" ")
    below = lines[index + 1] if index + 1 < len(lines) else ""
    is_underlined = _UNDERLINE.fullmatch(below) is not None and _UNDERLINE.fullmatch(header) is None
    if not header or not (is_underlined or _HEADER.match(header)):
        return None
    has_rule = is_underlined or _PLAIN_RULE.fullmatch(below) is not None
    first = index + 1 + has_rule
    body = _body(lines, first)
    if len(body) < _FEWEST_ROWS or any("\t" in line for line in body):
        raise UncertainError
    if len(max(header, below, key=len)) * len(body) > _MOST_BLANK * sum(map(len, body)):
        raise UncertainError
    if any(_has_uneven_widths(line[: header.rindex(" ") + 1]) for line in (header, *body)):
        raise UncertainError
    if is_underlined:
        names, columns = _by_spans(header, body, _underlined_spans(header, body, below))
    else:
        names, columns = _by_words(header, body) or _by_spans(header, body, _spans(header, body))
    if len(names) < 2 or not (has_rule or _is_header(names, columns)):
        raise UncertainError
    end = first + len(body)
    return Found(names, list(zip(*columns, strict=True)), index, list(range(first, end + 1)), end)


def _has_uneven_widths(text: str) -> bool:
    """Whether a character may take two columns or none. Programs count those in different ways."""
    return not text.isascii() and any(
        east_asian_width(char) in "WF" or category(char)[0] in "MC" for char in text
    )


def _body(lines: list[str], first: int) -> list[str]:
    end = first
    while end < len(lines) and lines[end].strip(" -=─"):
        end += 1
    last = end
    while end > max(first, last - _CLOSING_LINES) and "  " not in lines[end - 1]:
        end -= 1
    return lines[first:end]


def _is_header(names: list[str], columns: list[list[str]]) -> bool:
    """Whether the first line names the columns, and is not one more row."""
    if any(name and name in cells for name, cells in zip(names, columns, strict=True) if name.isupper()):
        return False
    if "".join(names).isupper() and not all("".join(cells) == "".join(cells).upper() for cells in columns):
        return True
    numeric = sum(any(cells) and all(map(STARTS_NUMBER.match, filter(None, cells))) for cells in columns)
    # One word above numbers may be a missing value, so it takes a second sign.
    signs = numeric + has_usual_name(names) + (not names[0]) + all(name[:1].isupper() for name in names)
    return signs > 1 and (numeric > 0 or "".join(names).isupper()) and not may_be_data(names)


def _by_words(header: str, body: list[str]) -> tuple[list[str], list[list[str]]] | None:
    """Each word of the header has one word of every row under it, and the last has the rest of the line.

    A long value may push those after it to the right, as it does in ps.
    """
    *heads, last = [word.span() for word in _WORD.finditer(header)]
    columns: list[list[str]] = [[] for _ in heads]
    sides = [{"left", "right"} for _ in heads]
    rests: list[tuple[str, int]] = []
    for line in body:
        words, free = _WORD.finditer(line), 0
        for (left, right), cells, side in zip(heads, columns, sides, strict=True):
            if not (word := next(words, None)):
                return None
            start, end = word.span()
            if start != left and not (start == free > left):
                side.discard("left")
            if end != right and not (start == free and end > right):
                side.discard("right")
            if not side:
                return None
            cells.append(word[0])
            free = end + 1
        if not line[free:].strip(" "):
            return None
        rests.append((line, free))
    if any(line[free : last[0]].strip(" ") for line, free in rests):
        if any(len(line.rstrip(" ")) != last[1] for line, _ in rests):
            return None
        return header.split(), [*columns, [line[free:].strip(" ") for line, free in rests]]
    rest = without_padding(header[last[0] :], [line[max(free, last[0]) :] for line, free in rests])
    return header.split(), [*columns, rest]


def _ink(lines: Sequence[str], width: int) -> str:
    """A 1 for each place where any of the lines has a character."""
    ink = 0
    for line in lines:
        ink |= int(line[:width].ljust(width).encode("ascii", "replace").translate(_INK), 2)
    return f"{ink:0{width}b}"


def _underlined_spans(header: str, body: list[str], underline: str) -> list[Span]:
    spans = [word.span() for word in _WORD.finditer(underline)]
    ink = _ink([header, *body], len(underline))
    if "1" in ink[: spans[0][0]] or any("1" in ink[end:start] for (_, end), (start, _) in pairwise(spans)):
        raise UncertainError
    return spans


def _spans(header: str, body: list[str]) -> list[Span]:
    """The stretches between the gaps that run down every line. If in doubt, two stay one."""
    pieces = [piece.span() for piece in re.finditer("1+", _ink([header, *body], len(header)))]
    gaps = [start - end for (_, end), (start, _) in pairwise(pieces)]
    filled = _ink(body, len(header))
    is_tight = 3 * gaps.count(1) > len(gaps)  # otherwise one space is inside a name or a cell

    def is_column(start: int, end: int) -> bool:
        return "1" in filled[start:end] and bool(header[start:end].strip(" "))

    spans = pieces[:1]
    for (before, piece), gap in zip(pairwise(pieces), gaps, strict=True):
        if gap > 1:
            spans.append(piece)
        elif is_tight and is_column(*piece) and is_column(*spans[-1]):
            if not is_column(*before):
                raise UncertainError  # the word between two columns may belong to either
            spans.append(piece)
        elif not header[: spans[-1][1]].strip(" "):
            raise UncertainError  # a column with no name, such as an index, or the start of long cells
        else:
            spans[-1] = spans[-1][0], piece[1]
    names = [header[start:end].strip(" ") for start, end in spans]
    if not all(names[1:]) or any("  " in name for name in names):
        raise UncertainError
    if not all(
        _lines_up(header[start:end], [line[start:end] for line in body]) for start, end in spans[1:-1]
    ):
        raise UncertainError
    return spans


def _lines_up(name: str, cells: list[str]) -> bool:
    """Whether every cell is one run of words that starts where the name starts, or ends where it ends."""
    filled = [text for text in (name, *cells) if text.strip(" ")]
    starts = {len(text) - len(text.lstrip(" ")) for text in filled}
    ends = {len(text.rstrip(" ")) for text in filled}
    return 1 in (len(starts), len(ends)) and not any("  " in text.strip(" ") for text in filled)


def _by_spans(header: str, body: list[str], spans: list[Span]) -> tuple[list[str], list[list[str]]]:
    cuts = [*(slice(*span) for span in spans[:-1]), slice(spans[-1][0], None)]
    columns = [without_padding(header[cut], [line[cut] for line in body]) for cut in cuts]
    # Only an outer column can hold a tree. Elsewhere such a cell was pushed out of its place.
    if any(cell.startswith(" ") for cells in columns[1:-1] for cell in cells):
        raise UncertainError
    return [header[cut].strip(" ") for cut in cuts], columns
