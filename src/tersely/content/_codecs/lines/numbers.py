"""A numbered read that shows the number of only its first line, its last, and every tenth."""

import re
from itertools import pairwise

from tersely import _markers

_NUMBERED = re.compile(r"( {0,8}[0-9]{1,8})(\t|→|: |\| ?)")
_EVERY = 10
_FEWEST_DROPPED = 15  # numbers, to pay for the marker


def drop_most_numbers(text: str) -> str:
    """Return the text as it is unless that saves enough, and the numbers can be counted back exactly."""
    lines = text.split("\n")
    numbers = [None, *map(_NUMBERED.match, lines), None]
    shown = []
    for line, above, own, below in zip(lines, numbers, numbers[1:], numbers[2:], strict=False):
        is_inside = above and own and below and int(above[1]) + 1 == int(own[1]) == int(below[1]) - 1
        can_go = own and is_inside and int(own[1]) % _EVERY and not _NUMBERED.match(line, own.end())
        shown.append(line[own.end() :] if own and can_go else line)
    if sum(map(str.__ne__, shown, lines)) < _FEWEST_DROPPED:
        return text
    shown.insert(0, _markers.NUMBERED_SPARSELY)
    return "\n".join(shown) if restore_numbers(shown)[1:] == lines else text


def restore_numbers(lines: list[str]) -> list[str]:
    """The same lines, each with its number. The marker stays, so that their places do."""
    if lines[0] != _markers.NUMBERED_SPARSELY:
        return lines
    restored = list(lines)
    numbered = ((index, found) for index, found in enumerate(map(_NUMBERED.match, lines)) if found)
    for (start, above), (end, below) in pairwise(numbered):
        if int(below[1]) - int(above[1]) == end - start:
            padding = above[1][0] if above[1][0] in " 0" else ""
            for index in range(start + 1, end):
                number = str(int(above[1]) + index - start)
                restored[index] = (
                    (number.rjust(len(above[1]), padding) if padding else number) + above[2] + lines[index]
                )
    return restored
