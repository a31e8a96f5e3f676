"""Pointers: a run of lines that an earlier result showed is replaced by one line that says where.

    [… 38 lines as last shown by bash(cat app.py), from "import os" to "main()"]

A pointer is written only if following its own words leads back to exactly the lines that it replaces.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from tersely._tokens import Tokenizer
from tersely.conversation._wire import Call

MARKER = "[… "
_SHOWN_BY = " as last shown by "
_POINTER = re.compile(rf'\[… (\d{{1,9}}) lines?{_SHOWN_BY}(.+?), from "(.+)"\]')
_LONGEST_POINTER = 700
_LONGEST_WORD = 160
_LABEL_LENGTH = 60
_QUOTE_LENGTH = 30
_BREAK = re.compile(r"[ \t,(]")
_WORD = re.compile(r"\w")

_LEAST_GAIN = 12  # tokens: a smaller saving is not worth the model's look back
_SHORTEST_RUN = 120  # characters: anything shorter cannot pay for a pointer
_ANCHOR_LENGTH = 16  # every line this long can start a match
_ANCHOR_STEP = 4  # and of the shorter ones, every fourth
_LOOK_BACK = 16  # results of calls that a pointer would name in the same words
_EDGE_TRIES = 12


class Shown:
    """One text of a tool result, as the model sees it."""

    def __init__(self, text: str, call: Call | None) -> None:
        self.text = text
        self.label = _label(call) if call and call.name else ""

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def anchors(self) -> dict[str, int]:
        lines = self.lines
        return {
            lines[i]: i
            for i in reversed(range(len(lines)))
            if len(lines[i]) >= _ANCHOR_LENGTH or (i % _ANCHOR_STEP == 0 and lines[i].strip())
        }


Target = tuple[str, Shown, list[str]]  # a pointer, the result that it names, and its lines


class Seen:
    """What the earlier results of one conversation have shown. Indexes them only once asked."""

    def __init__(self) -> None:
        self._by_label: dict[str, list[Shown]] = defaultdict(list)
        self._unindexed: list[Shown] = []
        self._last_with: dict[str, Shown] = {}
        self._quoted: dict[Shown, dict[str, int]] = {}

    def add(self, shown: Shown) -> None:
        if shown.label:
            self._by_label[shown.label].append(shown)
            self._unindexed.append(shown)

    def point(self, text: str) -> str:
        """Return `text` with pointers in place of the runs that were shown."""
        if len(text) < _SHORTEST_RUN:
            return text
        for shown in self._unindexed:
            self._last_with.update(dict.fromkeys(shown.anchors, shown))
        self._unindexed.clear()
        lines = text.split("\n")
        kept: list[str] = []
        done = at = 0
        while at < len(lines):
            if (source := self._last_with.get(lines[at])) is None:
                at += 1
                continue
            shift = source.anchors[lines[at]] - at
            start, end = _run_around(lines, at, done, source.lines, shift)
            if found := self._pointer(lines, start, end, source, shift):
                start, stop, pointer = found
                kept += [*lines[done:start], pointer]
                done = at = stop
            elif end - start > _EDGE_TRIES:  # never walk a long run twice
                kept += lines[done:end]
                done = at = max(end, at + 1)
            else:
                at += 1
        return "\n".join(kept + lines[done:])

    def follow(self, line: str) -> tuple[Shown, list[str]] | None:
        """Return the result and the lines that `line` points to, if it is a pointer and they are there."""
        match = len(line) <= _LONGEST_POINTER and _POINTER.fullmatch(line)
        if not match:
            return None
        count, (first, _, last) = int(match[1]), match[3].partition('" to "')
        for source in reversed(self._by_label.get(match[2], [])[-_LOOK_BACK:]):
            start = self._first_line(source, first)
            if start is None or not start < start + count <= len(source.lines):
                continue
            if _quote(source.lines[start + count - 1]) == (last or first):
                return source, source.lines[start : start + count]
        return None

    def targets(self, text: str) -> Iterator[Target]:
        """Yield each pointer in `text` with what it points to."""
        for line in text.split("\n") if may_point(text) else ():
            if found := self.follow(line):
                yield line, *found

    def _pointer(
        self, lines: list[str], start: int, end: int, source: Shown, shift: int
    ) -> tuple[int, int, str] | None:
        """Narrow a run to lines that can be named, and word its pointer."""
        if sum(map(len, lines[start:end])) + end - start < _SHORTEST_RUN:
            return None
        starts = (i for i in range(start, end)[:_EDGE_TRIES] if self._is_findable(source, i + shift))
        if (first := next(starts, None)) is None:
            return None
        last = next((i for i in range(end - 1, first, -1)[:_EDGE_TRIES] if _quote(lines[i])), first)
        run = lines[first : last + 1]
        what, to = ("1 line", "") if last == first else (f"{len(run)} lines", f' to "{_quote(run[-1])}"')
        pointer = f'{MARKER}{what}{_SHOWN_BY}{source.label}, from "{_quote(run[0])}"{to}]'
        before, after = Tokenizer().count_each(["\n".join(run), pointer])
        if before - after < _LEAST_GAIN or (found := self.follow(pointer)) is None or found[1] != run:
            return None
        return first, last + 1, pointer

    def _is_findable(self, source: Shown, position: int) -> bool:
        quote = _quote(source.lines[position])
        return bool(quote) and self._first_line(source, quote) == position

    def _first_line(self, source: Shown, quote: str) -> int | None:
        if source not in self._quoted:
            lines = source.lines
            self._quoted[source] = {_quote(lines[i]): i for i in reversed(range(len(lines)))}
        return self._quoted[source].get(quote)


def may_point(text: str) -> bool:
    return _SHOWN_BY in text


def written_out(text: str, targets: Sequence[Target]) -> str:
    """Return `text` with these pointers replaced by their lines."""
    runs = {pointer: "\n".join(lines) for pointer, _, lines in targets}
    return "\n".join(runs.get(line, line) for line in text.split("\n")) if runs else text


def _run_around(lines: list[str], at: int, floor: int, source: list[str], shift: int) -> tuple[int, int]:
    def repeats(i: int) -> bool:
        line = lines[i]
        # A pointer never hides another pointer, or the reference that undoes a cut.
        is_needed = line.startswith(MARKER) and (may_point(line) or "expand ref" in line)
        return line == source[i + shift] and not is_needed

    start = end = at
    while end < min(len(lines), len(source) - shift) and repeats(end):
        end += 1
    while end > at and start > max(floor, -shift) and repeats(start - 1):
        start -= 1
    return start, end


def _label(call: Call) -> str:
    """The call as the model wrote it, without the names of its parameters."""
    try:
        arguments = json.loads(call.arguments)
    except (ValueError, RecursionError):
        arguments = call.arguments
    values = arguments.values() if isinstance(arguments, dict) else [arguments]
    words = ", ".join(str(value)[:_LONGEST_POINTER] for value in values).split()
    return f"{call.name}({_start_of(' '.join(words), _LABEL_LENGTH)})"


def _quote(line: str) -> str:
    """How a pointer names a line, or "" for one that would not help the model to find the place."""
    line = line.strip()
    return _start_of(line, _QUOTE_LENGTH) if _WORD.search(line) and not line.startswith(MARKER) else ""


def _start_of(text: str, length: int) -> str:
    """At least `length` characters, ending between words: half a path or number might be copied."""
    if len(text) <= length + 8:
        return text
    if end := _BREAK.search(text, length, length + _LONGEST_WORD):
        return text[: end.start()] + "…"
    if len(text) <= length + _LONGEST_WORD:
        return text
    return text[: max((end.start() for end in _BREAK.finditer(text, 0, length)), default=0)] + "…"
