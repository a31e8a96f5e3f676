"""Lines that say where each part of a text comes from, as when retrieved chunks were joined into one."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile

from tersely.content._cutting.units import Unit

# A number in brackets, a field's name, a tag, or a word with a number: "[3] …", "Source: …", "Document 3".
_OPENING = re.compile(
    r"[-=*_ ]{0,8}(?:[\[(](?:[^\W\d]{1,12}[ :#]{0,2})?\d{1,4}[\]):,]|</?[\w-]{1,30}"
    r"|\[?[^\W\d][\w ]{0,20}?(?:[:=]| #?\d{1,4}\b(?! [a-z])))"
)
_CITATION = re.compile(r"\[[^\W\d]{0,12} ?\d{1,4}\] ")
_SENTENCE_END = re.compile(r"[.!?。！？][\"'”)]?\s*$")
_TAG = re.compile(r"\s*<[^<>]+>(?:[^<>]*</[^<>]+>)?\s*")
_DIGITS = re.compile(r"\d+")
_LONGEST = 200  # characters
_MOST_IN_A_ROW = 8  # more are a list of fields
_MOST_SHARE = 0.4  # of the text


def source_lines(text: str) -> dict[int, int]:
    """The end of each, by its start: short lines that are no sentence, and open as another does."""
    found, position = {}, 0
    for line in text.split("\n"):
        if len(line) <= _LONGEST and (opening := _OPENING.match(line)) and not _SENTENCE_END.search(line):
            found[position] = position + len(line.rstrip()), _DIGITS.sub("0", opening[0])
        position += len(line) + 1
    counts = Counter(shape for _, shape in found.values())
    spans = {start: end for start, (end, shape) in found.items() if counts[shape] > 1}
    return spans if sum(end - start for start, end in spans.items()) < _MOST_SHARE * len(text) else {}


def tie_to_sources(units: Sequence[Unit], sources: set[int]) -> None:
    """Have each unit need the source lines above its part, or below it where the text puts them there."""
    runs = [run for run in _runs(units, sources) if len(run) <= _MOST_IN_A_ROW]
    opens_with_one = bool(runs) and runs[0][0] == 0
    all_follow = bool(runs) and not opens_with_one and runs[-1][-1] == len(units) - 1
    heading: tuple[int, ...] = ()
    start = 0
    for run in [*runs, (len(units),)]:
        is_end = run[0] == len(units)
        is_closing = not is_end and _closes(units[run[0]])
        hangs_below = (
            not is_end and start < run[0] and not _is_apart(units, run[0]) and _is_apart(units, run[-1] + 1)
        )
        follows = not is_end and (all_follow or is_closing or hangs_below)
        cited: tuple[int, ...] = ()
        for index in range(start, run[0]):
            if _CITATION.match(units[index].text) and "\n" in units[index].lead + "\n" * (not index):
                cited = (index,)
            units[index].needs = (*heading, *run * follows, *cited, *units[index].needs)
        for index in () if is_end else run:
            units[index].needs += tuple(other for other in run if other != index)
        heading = () if follows else (*(heading if start == run[0] else ()), *run)
        start = run[-1] + 1


def tie_to_wrapping(units: Sequence[Unit], parts: Sequence[range]) -> None:
    """Where tags or a short caption stand before a part, have the part need them, and what closes them."""
    opening: list[int] = []
    for part, after in zip(parts, [*parts[1:], range(0)], strict=True):
        if opening:
            opening += takewhile(lambda index: is_tag(units[index]), part[:_MOST_IN_A_ROW])
            frame = (*opening, *takewhile(lambda index: _closes(units[index]), after))
            for index in {*frame, *part}:
                units[index].needs += tuple(other for other in frame if other != index)
            opening = []
        else:
            opening = [index for index in part if units[index].text.strip() and not _closes(units[index])]
            if len(opening) > _MOST_IN_A_ROW or sum(len(units[index].text) for index in part) > _LONGEST:
                opening = [index for index in opening[-1:] if is_tag(units[index])]


def is_tag(unit: Unit) -> bool:
    """Whether it is only a tag, or one short element."""
    return len(unit.text) <= _LONGEST and bool(_TAG.fullmatch(unit.text))


def _closes(unit: Unit) -> bool:
    return unit.text.lstrip().startswith("</")


def _runs(units: Sequence[Unit], sources: set[int]) -> Iterator[tuple[int, ...]]:
    """Source lines in a row. A blank line parts them, and so does the step from closing tags to others."""
    ordered, number, numbers = sorted(sources), 0, {}
    for index in ordered:
        ends_closing = index - 1 in sources and _closes(units[index - 1]) and not _closes(units[index])
        number += index - 1 not in sources or _is_apart(units, index) or ends_closing
        numbers[index] = number
    return (tuple(run) for _, run in groupby(ordered, numbers.__getitem__))


def _is_apart(units: Sequence[Unit], index: int) -> bool:
    return index >= len(units) or units[index].lead.count("\n") > 1
