"""Source code as units: signatures, and the bodies that need them."""

import re
from itertools import groupby

from tersely.content._units import IMPORTANT, USEFUL, Request, Unit
from tersely.content.code._detect import without_numbers
from tersely.content.code._outline import Outline, Statement

_DEEPEST = 12  # below this nesting, lines are taken in runs
_RUN_LINES = 8
_LONGEST_STATEMENT = 40  # lines; a longer one outside any function, such as a table, is divided
_MARKER_TOKENS = 45  # the gaps around a definition, and the closing reference
_NEXT_CLAUSE = re.compile(r"\s*(?:else|elif|except|finally|catch)\b")


def split_code(text: str, request: Request) -> list[Unit]:
    lines = text.removesuffix("\n").split("\n")
    source = without_numbers(lines)
    splitter = _Splitter(lines, [line or "" for line in source], request)
    start = 0
    for added_by_tool, run in groupby(line is None for line in source):
        end = start + sum(1 for _ in run)
        if added_by_tool:
            splitter.add_lines(start, end, (), -1, IMPORTANT)
        else:
            splitter.add_block(start, end, (), -1, 0)
        start = end
    return splitter.units


class _Splitter:
    """`needs` is the signature or first line that encloses some lines; `passage` is their function, or -1."""

    def __init__(self, lines: list[str], source: list[str], request: Request) -> None:
        self.units: list[Unit] = []
        self._lines = lines
        self._source = source
        self._outline = Outline(source)
        self._tokenizer = request.tokenizer
        self._room = max(request.budget - _MARKER_TOKENS, request.budget // 2)

    def add_block(self, start: int, end: int, needs: tuple[int, ...], passage: int, depth: int) -> None:
        if depth > _DEEPEST:
            self.add_lines(start, end, needs, passage)
            return
        run = start  # where the plain statements that are not yet added begin
        clause = needs
        for statement in self._outline.statements(start, end):
            continues = _NEXT_CLAUSE.match(self._source[statement.head])
            if statement.defines or self._must_open(statement, needs):
                self._add_run(run, statement.start, needs, passage)
                clause = self._open(statement, clause if continues else needs, passage, depth)
                run = statement.end
            elif not continues and self._ends_run(run, statement):
                self._add_run(run, statement.start, needs, passage)
                run, clause = statement.start, needs
        self._add_run(run, end, needs, passage)

    def add_lines(self, start: int, end: int, needs: tuple[int, ...], passage: int, worth: float = 0) -> None:
        """Add lines that have no structure: in short runs, or one by one where a run would not fit."""
        for first in range(start, end, _RUN_LINES):
            last = min(first + _RUN_LINES, end)
            step = _RUN_LINES if self._fits(first, last, needs) else 1
            for row in range(first, last, step):
                self._add(row, min(row + step, last), needs, passage, worth)

    def _open(
        self, statement: Statement, needs: tuple[int, ...], passage: int, depth: int
    ) -> tuple[int, ...]:
        """Add a statement as its head and what is under it. Return the head, as a need."""
        start, head, body, end, defines = statement
        if defines:
            passage = start
        comments = len(self.units)
        self.add_lines(start, head, needs, passage)
        signature = (len(self.units),)
        for comment in self.units[comments:]:
            comment.needs = signature
        if not any(map(str.strip, self._source[body:end])):
            body = end
        self._add(head, body, needs, passage, USEFUL / (1 + depth / 10) if defines else 0)
        if defines == "class":
            self.add_block(body, end, signature, passage, depth + 1)
        elif defines and self._fits(body, end, signature):
            self._add(body, end, signature, passage)
        else:
            self.add_block(body, end, signature, passage, depth + 1)
        return signature

    def _must_open(self, statement: Statement, needs: tuple[int, ...]) -> bool:
        return (
            statement.end - statement.start > _LONGEST_STATEMENT
            or self._outline.holds_definition(statement.body, statement.end)
            or not self._fits(statement.start, statement.end, needs)
        )

    def _ends_run(self, run: int, statement: Statement) -> bool:
        return statement.end - run > _RUN_LINES or not self._source[statement.start - 1].strip()

    def _add_run(self, start: int, end: int, needs: tuple[int, ...], passage: int) -> None:
        if end - start <= _LONGEST_STATEMENT and self._fits(start, end, needs):
            self._add(start, end, needs, passage)
        else:
            self.add_lines(start, end, needs, passage)

    def _fits(self, start: int, end: int, needs: tuple[int, ...]) -> bool:
        parts = self._lines[start:end]
        while needs:
            parts.append(self.units[needs[0]].text)
            needs = self.units[needs[0]].needs if len(parts) < end - start + _DEEPEST else ()
        text = "\n".join(parts)
        if len(text) <= self._room and text.isascii():
            return True
        return len(text) < 20 * self._room and self._tokenizer.count(text) <= self._room

    def _add(self, start: int, end: int, needs: tuple[int, ...], passage: int, worth: float = 0) -> None:
        if start < end:
            text = "\n".join(self._lines[start:end])
            self.units.append(Unit(text, worth, needs, line=start + 1, count=end - start, passage=passage))
