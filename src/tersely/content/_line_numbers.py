"""The numbers that `cat -n`, `nl`, `grep -n` and editors' read tools put before a line."""

import re
from itertools import pairwise

# Not the start of a time, a date or a range. A tool may trim the separator from an empty line.
LINE_NUMBER = re.compile(r"( {0,8}[0-9]{1,8})(?:\t|→|:(?!\d\d:) ?|-(?![0-9])| ?[|│] ?| *\r?$)")
_ADDED_NUMBER = re.compile(r"^ {0,8}([0-9]{1,8})[\t→]", re.MULTILINE)
_SAMPLE_CHARACTERS = 4096
_SAMPLE_LINES = 8


def line_number(line: str) -> int | None:
    match = LINE_NUMBER.match(line)
    return int(match[1]) if match else None


def unnumbered(line: str) -> str:
    number = LINE_NUMBER.match(line)
    return line[number.end() :] if number else line


def renumbered(line: str, number: int) -> str:
    """`line` with another number, padded as its own was."""
    match = LINE_NUMBER.match(line)
    return f"{number:{match.end(1) if line[0] == ' ' else 1}}{line[match.end(1) :]}" if match else line


def without_numbers(lines: list[str]) -> list[str | None]:
    """Take the numbers off a line-numbered read. A line that a tool added around it becomes None."""
    if not any(map(LINE_NUMBER.match, lines[:_SAMPLE_LINES])):
        return list(lines)
    numbers = [LINE_NUMBER.match(line) for line in lines]
    if 2 * numbers.count(None) > len(lines):
        return list(lines)
    return [line[number.end() :] if number else None for line, number in zip(lines, numbers, strict=True)]


def has_line_numbers(text: str) -> bool:
    return any(map(LINE_NUMBER.match, text[:_SAMPLE_CHARACTERS].split("\n")))


def is_numbered_read(text: str) -> bool:
    """Whether a tool has numbered the lines, so that what stands before a number is not the file's."""
    numbers = map(int, _ADDED_NUMBER.findall(text))
    return sum(one + 1 == other for one, other in pairwise(numbers)) > text.count("\n") / 3


def has_other_numbers(text: str) -> bool:
    """Whether the lines start with line numbers that are not their places in this text."""
    lines = text[:_SAMPLE_CHARACTERS].split("\n")
    found = [
        (index, number) for index, line in enumerate(lines, 1) if (number := line_number(line)) is not None
    ]
    is_rising = all(one[1] < other[1] for one, other in pairwise(found))
    return len(found) > len(lines) / 2 and is_rising and any(index != number for index, number in found)
