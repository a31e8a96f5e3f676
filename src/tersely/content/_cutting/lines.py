"""Lines as units."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate
from operator import itemgetter

from tersely.content._cutting.ranking.query import Goal
from tersely.content._cutting.units import CHARACTER, Unit

_BREAK = re.compile(r"\r|\\n|(?<=[.!?;]) |(?<=[}\]],)|(?<=[。！？])")
_WEAK_BREAK = re.compile(r"(?<=[,>，、]) ?| ")
_PIECE_CHARACTERS = 200
_BLANK = re.compile(r"(?<!\s)(\s{200,})")
MANY_UNITS = 20_000
GROUP_CHARACTERS = 60
_SHORT_LINE = 30
_MOST_ODD_LINES = MANY_UNITS // 4
_FIRST_CHARACTER = re.compile("^.", re.M)


def line_units(text: str) -> list[Unit]:
    """A unit for each line. In a very long text, short lines are grouped, which bounds the memory used."""
    text = text.removesuffix("\n")
    if text.count("\n") < max(MANY_UNITS, len(text) / _SHORT_LINE):
        return [Unit(line, line=number) for number, line in enumerate(text.split("\n"), 1)]
    units = []
    start, number = 0, 1
    odd_line = _odd_lines(text)
    while start <= len(text):
        end = text.find("\n", start + GROUP_CHARACTERS)
        end = len(text) if end < 0 else end
        if odd := odd_line.search(text, start, end):
            end = odd.end() if odd.start() == start else odd.start() - 1
        group = text[start:end]
        units.append(Unit(group, line=number, count=group.count("\n") + 1))
        start += len(group) + 1
        number += units[-1].count
    return units


def _odd_lines(text: str) -> re.Pattern[str]:
    """Those that start as few others do. They stay apart, since they may be headings or errors."""
    starts = Counter(map(itemgetter(0), _FIRST_CHARACTER.finditer(text))).most_common()[::-1]
    totals = accumulate(count for _, count in starts)
    rare = [start for (start, _), total in zip(starts, totals, strict=True) if total <= _MOST_ODD_LINES]
    return re.compile(f"^[{re.escape(''.join(rare))}].*" if rare else "(?!)", re.M)


def grouped(units: Iterable[Unit], count: int) -> Iterator[Unit]:
    """Join short neighbours where there are very many, for the same reason. None may be needed by another."""
    if count < MANY_UNITS:
        yield from units
        return
    group = None
    for unit in units:
        if group and len(group.text) + len(unit.text) < GROUP_CHARACTERS:
            group.text += unit.lead + unit.text
            group.count += unit.count
            group.states += unit.states
            group.score = max(group.score, unit.score)
        else:
            if group:
                yield group
            group = unit
    if group:
        yield group


def split_oversize(units: list[Unit], goal: Goal) -> list[Unit]:
    """Replace each unit that the budget could never hold by pieces that end between words or values."""
    if goal.own_lines:
        return units
    oversize = {
        index
        for index, unit in enumerate(units)
        if len(unit.text) > goal.budget and goal.tokenizer.count(unit.text) > goal.budget
    }
    if not oversize:
        return units
    result: list[Unit] = []
    moved = []
    for index, unit in enumerate(units):
        moved.append(len(result))
        result += pieces(unit) if index in oversize else [unit]
    for unit in result:
        unit.needs = tuple(moved[need] for need in unit.needs)
    return result


def pieces(whole: Unit) -> list[Unit]:
    texts = [piece for part in _BLANK.split(whole.text) for piece in _break_up(part)]
    if len(texts) == 1:
        return [whole]
    parts = [
        Unit(
            text,
            whole.score / (1 + min(index / 2, len(texts) - index)),
            whole.needs,
            whole.line,
            len(text),
            CHARACTER,
        )
        for index, text in enumerate(texts)
    ]
    for piece in parts:
        piece.lead, piece.caveat, piece.whole = "", whole.caveat, whole
    parts[0].likelihood = whole.likelihood
    parts[0].lead, parts[0].states = whole.lead, whole.states
    parts[-1].note = whole.note
    return parts


def _break_up(text: str) -> Iterator[str]:
    if text.isspace():
        yield text
        return
    start = 0
    while start < len(text):
        earliest = start + _PIECE_CHARACTERS // 4
        found = _BREAK.search(text, earliest, start + _PIECE_CHARACTERS) or _WEAK_BREAK.search(
            text, start + _PIECE_CHARACTERS // 2
        )
        end = found.end() if found else len(text)
        yield text[start:end]
        start = end
