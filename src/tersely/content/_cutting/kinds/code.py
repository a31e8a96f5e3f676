"""Source code as units: signatures, and the bodies that need them."""

import re
from itertools import groupby
from typing import NamedTuple

from tersely.content._code.statements import Outline, Statement
from tersely.content._cutting.ranking.query import Goal
from tersely.content._cutting.units import IMPORTANT, USEFUL, Unit
from tersely.content._line_numbers import without_numbers
from tersely.content._text import lines_of

_DEEPEST = 12  # below this nesting, lines are taken in runs
_RUN_LINES = 8
_LONGEST_STATEMENT = 40  # lines; a longer one outside any function, such as a table, is divided
_MARKER_TOKENS = 35  # the gaps around a definition, and the closing reference
_NEXT_CLAUSE = re.compile(r"\s*(?:else|elif|except|finally|catch)\b")


def split_code(text: str, goal: Goal) -> list[Unit]:
    lines = lines_of(text)
    source = without_numbers(lines)
    splitter = _Splitter(lines, [line or "" for line in source], goal)
    start = 0
    for added_by_tool, run in groupby(line is None for line in source):
        end = start + sum(1 for _ in run)
        if added_by_tool:
            splitter.add_lines(start, end, _Place(score=IMPORTANT))
        else:
            splitter.add_block(start, end, _Place())
        start = end
    return splitter.units


class _Place(NamedTuple):
    """What some lines take from the code around them."""

    heads: tuple[int, ...] = ()  # the units that open each enclosing block, outermost first
    passage: int = -1
    score: float = 0.0


class _Splitter:
    def __init__(self, lines: list[str], source: list[str], goal: Goal) -> None:
        self.units: list[Unit] = []
        self._lines = lines
        self._source = source
        self._outline = Outline(source)
        self._query = goal.query
        self._tokenizer = goal.tokenizer
        self._room = max(goal.budget - _MARKER_TOKENS, goal.budget // 2)

    def add_block(self, start: int, end: int, place: _Place) -> None:
        if len(place.heads) > _DEEPEST:
            self.add_lines(start, end, place)
            return
        run = start  # where the plain statements that are not yet added begin
        first_clause = None  # the unit that holds the `if` or `try` which an `else` would belong to
        for statement in self._outline.statements(start, end):
            is_clause = statement.start > start and _NEXT_CLAUSE.match(self._source[statement.head])
            if not is_clause:
                first_clause = None
            whole = run if is_clause else statement.start  # a clause stays with its `if` where both fit
            if first_clause is not None or self._must_open(statement, whole, place):
                self._add(run, statement.start, place)
                run = statement.end
                if is_clause:
                    first_clause = len(self.units) - 1 if first_clause is None else first_clause
                    self._open(statement, place._replace(heads=(*place.heads, first_clause)))
                else:
                    first_clause = self._open(statement, place)
            elif not is_clause and self._ends_run(run, statement, place):
                self._add(run, statement.start, place)
                run = statement.start
        self._add(run, end, place)

    def add_lines(self, start: int, end: int, place: _Place) -> None:
        """Add lines that have no structure: in short runs, or one by one where a run would not fit."""
        for first in range(start, end, _RUN_LINES):
            last = min(first + _RUN_LINES, end)
            step = _RUN_LINES if self._fits(first, last, place) else 1
            for row in range(first, last, step):
                self._add(row, min(row + step, last), place)

    def _open(self, statement: Statement, place: _Place) -> int:
        """Add a statement as its comments, its head and what is under it. Return the head's index."""
        start, head, body, end, defines, name = statement
        asked = self._query.score_of_name(name)
        if defines:
            # A class that is asked for shows its methods' signatures first, then their bodies.
            gain = asked / 3 if defines == "class" else asked
            place = _Place(place.heads, start, place.score + gain)
        comments = len(self.units)
        self.add_lines(start, head, place._replace(score=place.score / 2))
        signature = len(self.units)
        for comment in self.units[comments:]:
            comment.needs = (signature,)
        if not any(map(str.strip, self._source[body:end])):
            body = end
        outline_score = USEFUL / (1 + len(place.heads) / 10) if defines else 0
        self._add(head, body, place._replace(score=place.score + outline_score))
        inside = place._replace(heads=(*place.heads, signature))
        if defines != "function":
            self.add_block(body, end, inside)
        elif self._fits(body, end, inside) and not self._encloses_asked(body, end, asked):
            self._add(body, end, inside)
        else:
            self.add_block(body, end, inside._replace(score=inside.score / 2))
        return signature

    def _encloses_asked(self, start: int, end: int, asked: float) -> bool:
        return not asked and any(map(self._query.score_of_name, self._outline.names(start, end)))

    def _must_open(self, statement: Statement, start: int, place: _Place) -> bool:
        return (
            statement.end - start > _LONGEST_STATEMENT
            or bool(statement.defines or self._outline.names(statement.body, statement.end))
            or not self._fits(start, statement.end, place)
        )

    def _ends_run(self, run: int, statement: Statement, place: _Place) -> bool:
        after_blank_line = not self._source[statement.start - 1].strip()
        return (
            after_blank_line or statement.end - run > _RUN_LINES or not self._fits(run, statement.end, place)
        )

    def _fits(self, start: int, end: int, place: _Place) -> bool:
        """Whether the budget can hold these lines under their heads. Most are settled without counting."""
        parts = [self.units[head].text for head in place.heads] + self._lines[start:end]
        characters = sum(map(len, parts)) + len(parts)
        if characters > 20 * self._room:
            return False
        if characters <= self._room and all(map(str.isascii, parts)):
            return True
        return self._tokenizer.count("\n".join(parts)) <= self._room

    def _add(self, start: int, end: int, place: _Place) -> None:
        if start < end:
            text = "\n".join(self._lines[start:end])
            self.units.append(
                Unit(
                    text,
                    place.score,
                    place.heads[-1:],
                    line=start + 1,
                    count=end - start,
                    passage=place.passage,
                )
            )
