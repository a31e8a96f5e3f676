"""Lines that share a pattern: the pattern is stated once, and each line shows only its values.

[… pattern A is "{} INFO took job {} from the queue"]
A|10:00:01|17
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from string import ascii_uppercase
from typing import NamedTuple

from tersely import _markers
from tersely.content._codecs.form import Encoded, Heading
from tersely.content._patterns.failures import log_level, sounds_like_trouble

_SLOT, _SEPARATOR = "{}", "|"
# A value is a whole word: an identifier, number, time or path is never split, since the model may copy it.
_WORD = re.compile(
    r"([A-Za-z]++(?=:[\w-])"
    r"|(?:(?<![\w.])[-+./~]{1,2})?\w(?:[\w./\\:@#$%+-]|(?<=\d),(?=\d))*(?<![.:#@-])|\w)"
)
_DIGITS_AS_ZERO = str.maketrans("123456789", "000000000")
_ROW = re.compile(r"([A-Z])(?:\|(.*))?")
_FEWEST_LINES = 4  # of one pattern; rarer lines stay as they are
_FEWEST_LINES_IN_ALL = 20
_LINE_LENGTHS = range(25, 600)
_MOST_VALUES = 8  # a reader must count them off
_SHORTEST_FIXED_TEXT = 5  # of signs between two values; with fewer, the two are shown as one
_LEAST_SAVING = 100  # characters, for each pattern
_LEAST_SAVING_OF_DIVISION = 250
_FEWEST_ROUTINE_LINES = 20
_LEAST_SHARE_SAVED = 0.2  # of the text: the form is harder to read than the lines


_Group = dict[int, list[str]]  # lines by their index, each split into its words and the text between them


class _Pattern(NamedTuple):
    fixed: list[str]  # the text around the values
    values: dict[int, list[str]]  # by line

    @property
    def saving(self) -> int:
        fixed = _cost("".join(self.fixed))
        return len(self.values) * (fixed - 2 * len(self.fixed)) - fixed


def state_patterns_once(lines: list[str]) -> list[str]:
    if len(lines) < _FEWEST_LINES_IN_ALL:
        return lines
    found: dict[tuple[str, ...], _Pattern] = {}
    for pattern in filter(None, map(_pattern_of, _groups(lines))):
        found.setdefault(tuple(pattern.fixed), pattern).values.update(pattern.values)
    best = sorted(found.values(), key=lambda pattern: -pattern.saving)[: len(ascii_uppercase)]
    if sum(pattern.saving for pattern in best) < _LEAST_SHARE_SAVED * sum(map(len, lines)):
        return lines
    best.sort(key=lambda pattern: min(pattern.values))
    shown = list(lines)
    legend = [_markers.PATTERNS_BELOW]
    for name, pattern in zip(ascii_uppercase, best, strict=False):
        legend.append(_markers.pattern(name, _SLOT.join(pattern.fixed)))
        for index, values in pattern.values.items():
            shown[index] = Encoded(_SEPARATOR.join([name, *values]))
    first, last = min(best[0].values), max(max(pattern.values) for pattern in best)
    spans = (len(legend) - number + last - first for number in range(len(legend)))
    return [*shown[:first], *map(Heading, legend, spans), *shown[first:]]


def restore_patterns(lines: list[str]) -> list[str]:
    patterns: dict[str, list[str]] = {}
    restored = []
    for line in lines:
        if line.startswith(_markers.START) and (stated := _markers.PATTERN.fullmatch(line)):
            patterns[stated[1]] = stated[2].split(_SLOT)
        elif (row := _ROW.fullmatch(line)) and row[1] in patterns:
            values = row[2].split(_SEPARATOR) if row[2] else []
            restored.append("".join(map("".join, zip_longest(patterns[row[1]], values, fillvalue=""))))
        elif line != _markers.PATTERNS_BELOW:
            restored.append(line)
    return restored


def _groups(lines: list[str]) -> Iterator[_Group]:
    """Lines that differ only in words with digits, or failing that in a few other words."""
    by_words: dict[tuple[str, ...], list[int]] = defaultdict(list)
    known: dict[str, tuple[str, ...]] = {}
    for index, line in enumerate(lines):
        if _may_be_shortened(line):
            shape = line.translate(_DIGITS_AS_ZERO)
            if shape not in known:
                known[shape] = tuple(["0" if "0" in piece else piece for piece in _WORD.split(shape)])
            by_words[known[shape]].append(index)
    by_punctuation: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for words, indexes in by_words.items():
        by_punctuation[words if len(indexes) >= _FEWEST_LINES else words[::2]] += indexes
    for indexes in by_punctuation.values():
        if len(indexes) >= _FEWEST_LINES:
            is_routine = len(indexes) >= _FEWEST_ROUTINE_LINES
            kept = (index for index in indexes if not _is_error(lines[index], is_routine))
            yield from _divided({index: _WORD.split(lines[index]) for index in kept})


def _is_error(line: str, is_routine: bool) -> bool:
    """A program's own level, such as INFO, outweighs words of failure in a message that recurs."""
    level = log_level(line)
    return level == "error" or (not (level and is_routine) and sounds_like_trouble(line))


def _divided(group: _Group) -> Iterator[_Group]:
    """Lines that share a long value, such as their date or host, get a pattern of their own if that pays."""
    best, least = None, _LEAST_SAVING_OF_DIVISION
    for place, column in enumerate(zip(*group.values(), strict=True)):
        if place % 2 and column.count(column[0]) < len(column):
            ((value, count),) = Counter(column).most_common(1)
            if (
                max(_FEWEST_LINES, len(group) / 4) <= count <= len(group) - _FEWEST_LINES
                and count * _cost(value) > least
            ):
                best, least = (place, value), count * _cost(value)
    if best is None:
        yield group
        return
    for has_value in (True, False):
        yield from _divided(
            {index: words for index, words in group.items() if (words[best[0]] == best[1]) == has_value}
        )


def _cost(text: str) -> int:
    """In characters. A digit takes about twice the tokens of a letter."""
    return len(text) + text.translate(_DIGITS_AS_ZERO).count("0")


def _may_be_shortened(line: str) -> bool:
    """An indented line is likely to be code or a frame of a traceback, which are read as they are."""
    is_plain = not isinstance(line, Encoded) and _SEPARATOR not in line and _SLOT not in line
    return is_plain and len(line) in _LINE_LENGTHS and not line[0].isspace()


def _pattern_of(group: _Group) -> _Pattern | None:
    if len(group) < _FEWEST_LINES:
        return None
    columns = list(zip(*group.values(), strict=True))
    first = [column[0] for column in columns]
    slots: list[tuple[int, int]] = []  # the pieces that each value spans
    for place, column in enumerate(columns):
        if column.count(column[0]) == len(column):
            continue
        between = "".join(first[slots[-1][1] : place]) if slots else ""
        if slots and len(between) < _SHORTEST_FIXED_TEXT and not any(map(str.isalpha, between)):
            slots[-1] = slots[-1][0], place + 1
        else:
            slots.append((place, place + 1))
    edges = [0, *(edge for slot in slots for edge in slot), len(first)]
    fixed = ["".join(first[start:end]) for start, end in zip(edges[::2], edges[1::2], strict=True)]
    values = {index: ["".join(pieces[start:end]) for start, end in slots] for index, pieces in group.items()}
    pattern = _Pattern(fixed, values)
    return pattern if 0 < len(slots) <= _MOST_VALUES and pattern.saving >= _LEAST_SAVING else None
