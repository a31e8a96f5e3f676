"""Writes pointers: a run of lines that an earlier result showed becomes one line that says where.

    [… 38 lines as last shown by bash(cat app.py), from "import os" to "main()"]

A pointer has one reading. Its label fits one call, each quote fits one line, and the result that it names
shows all the lines itself. It is written only if following its own words leads back to exactly these lines,
and no later result of that call holds the quotes around other lines.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from tersely import _markers
from tersely._tokens import Tokenizer
from tersely.content import ParsedText, line_number, renumbered, unnumbered
from tersely.conversation._pointers.naming import words_of
from tersely.conversation._pointers.passages import with_passage_pointers
from tersely.conversation._pointers.sources import (
    MOST_HIDDEN,
    Labels,
    ShownResults,
    ShownText,
    arguments_shown,
    long_stretches,
    patterns_in,
    size_of,
)
from tersely.conversation._wire.base import Call

_LEAST_GAIN = 15  # tokens: a smaller saving is not worth the model's look back
_SHORTEST_RUN = 120  # characters: anything shorter cannot pay for a pointer
_LINES_TRIED = 40  # from each end of a run, for one that can be quoted
_MOST_SEARCHED = 20_000_000  # characters of later results, for all the pointers of one text
_EDGE_LINES = 6
_LONGEST_STATUS = 200
# How a call ended, and the tags around its output, say something about this call alone.
_STATUS = re.compile(
    r"(?:\bexit(?:ed)?|\breturn(?=\W?code)|\bfailed with|\brc)"
    r"(?:[\W_]{0,3}(?:with|code|status)){0,3}\W{0,3}\d"
    r"|\*\*\* .*Error \d|is_?error",
    re.IGNORECASE,
)
_STATUS_HINTS = (
    "exit",
    "returnc",
    "return c",
    "return_c",
    "failed with",
    "rc=",
    "rc:",
    "***",
    "serror",
    "_error",
)
_TAG = re.compile(r"^</?\w+>|</\w+>$")


class _Run(NamedTuple):
    """The lines from `start` to `end` repeat those of `source`, which stand `shift` further on."""

    start: int
    end: int
    source: ShownText
    shift: int


class _Pointer(NamedTuple):
    start: int
    end: int
    text: str


def with_pointers(text: str, call: Call | None, earlier: ShownResults, parsed: ParsedText) -> str:
    if len(text) < _SHORTEST_RUN:
        return text
    labels = Labels(earlier, call)
    own_call = arguments_shown(call)
    if earlier.last_to_show() or own_call.text:
        text = _Writer(text.split("\n"), call, own_call, earlier, labels, parsed).text()
    # The lines of a file stay whole, since the model may quote them in an edit.
    has_passages = (
        any(long_stretches(text)) and earlier.passage_anchors() and not (parsed.is_read or parsed.is_code())
    )
    return with_passage_pointers(text, earlier, labels) if has_passages else text


def _numbered_alike(lines: list[str], others: list[str]) -> bool:
    return all(list(map(part, lines)) == list(map(part, others)) for part in (line_number, unnumbered))


def _between(start: int, stay: list[int], end: int) -> list[tuple[int, int]]:
    """The stretches around the lines that stay, the last first."""
    return [(above + 1, below) for above, below in pairwise([start - 1, *stay, end])][::-1]


class _Writer:
    def __init__(
        self,
        lines: list[str],
        call: Call | None,
        own_call: ShownText,
        earlier: ShownResults,
        labels: Labels,
        parsed: ParsedText,
    ) -> None:
        self._lines = lines
        self._tool, self._words = (call.name if call else ""), words_of(call)
        self._own_call = own_call
        self._earlier = earlier
        self._last_to_show = earlier.last_to_show()
        self._parsed = parsed
        self._labels = labels
        self._searched = 0

    def text(self) -> str:
        lines, kept = self._lines, list[str]()
        walked: dict[ShownText, int] = {}  # up to where each source was compared: no stretch is walked twice
        done = index = hidden = 0
        while index < len(lines):
            choices = []
            for source in self._sources(lines[index]):
                if walked.get(source, 0) <= index:
                    run = self._run_around(index, max(done, walked.get(source, 0)), source)
                    walked[source] = run.end
                    choices.append(list(self._pointers(run)))
            for pointer in max(choices, key=self._gain, default=()):
                if (hidden := hidden + size_of(lines[pointer.start : pointer.end])) <= MOST_HIDDEN:
                    kept += [*lines[done : pointer.start], pointer.text]
                    done = pointer.end
            if done > index:
                walked = {source: min(end, done) for source, end in walked.items()}
            index = max(done, index + 1)
        return "\n".join(kept + lines[done:])

    def _gain(self, pointers: list[_Pointer]) -> int:
        return sum(size_of(self._lines[p.start : p.end]) - len(p.text) for p in pointers)

    def _sources(self, line: str) -> list[ShownText]:
        """The likeliest earlier results that show this line."""
        line = unnumbered(line)
        latest = self._last_to_show.get(line)
        sources = [self._own_call, *self._same_call, latest] if latest else [self._own_call]
        return [source for source in dict.fromkeys(sources) if line in source.anchors]

    @cached_property
    def _patterns(self) -> dict[str, list[str]]:
        return patterns_in(self._lines)

    @cached_property
    def _is_code(self) -> bool:
        return self._parsed.is_code()

    @cached_property
    def _same_call(self) -> list[ShownText]:
        return self._earlier.calls_of(self._tool).get(self._words, [])[:-4:-1]

    def _run_around(self, index: int, floor: int, source: ShownText) -> _Run:
        """Lines also repeat if they have lost their numbers, or have moved. Numbers that are new are news."""
        lines, shift = self._lines, source.anchors[unnumbered(self._lines[index])] - index
        old, new = line_number(source.lines[index + shift]), line_number(lines[index])

        def repeats(i: int) -> bool:
            line, before = lines[i], source.lines[i + shift]
            if not source.shows(i + shift):
                return False
            # A pointer never hides the reference that undoes a cut, or what only looks like a pointer.
            if _markers.START in line and (_markers.may_point(line) or _markers.ref_in(line)):
                return False
            # Equal values in another pattern are another line.
            if self._patterns.get(line[:2]) != source.patterns.get(line[:2]):
                return False
            if source is self._own_call and new is not None and old is None:
                return line_number(line) == new + i - index and unnumbered(line) == before
            if old is None or old == new:
                return line == before
            if line_number(before) != old + i - index:
                return False
            return line == (unnumbered(before) if new is None else renumbered(before, new + i - index))

        start = end = index
        while end < min(len(lines), len(source.lines) - shift) and repeats(end):
            end += 1
        while end > index and start > max(floor, -shift) and repeats(start - 1):
            start -= 1
        return _Run(start, end, source, shift)

    def _pointers(self, run: _Run) -> Iterator[_Pointer]:
        """Narrow a run to lines that can be quoted, and part it at each heading that later lines need."""
        pending = [(run.start, run.end)]
        while pending:
            start, end = pending.pop()
            if size_of(self._lines[start:end]) < _SHORTEST_RUN:
                continue
            if stay := [index for index in range(start, end) if index in self._statuses]:
                pending += _between(start, stay, end)
                continue
            first, opening = self._quoted(run, range(start, end))
            last, closing = self._quoted(run, range(end - 1, first - 1, -1))
            if not opening or not closing:
                continue
            if needed := [
                index for index in range(first, last + 1) if self._heading_spans.get(index, index) > last
            ]:
                pending += _between(first, needed, last + 1)
            elif text := self._worded(run._replace(start=first, end=last + 1), opening, closing):
                yield _Pointer(first, last + 1, text)

    @cached_property
    def _statuses(self) -> set[int]:
        lines, text = self._lines, "\n".join(self._lines).lower()
        edges = {*range(len(lines))[:_EDGE_LINES], *range(len(lines))[-_EDGE_LINES:]}
        hints = [hint for hint in _STATUS_HINTS if hint in text]
        lowered = text.split("\n") if hints else []
        hinted = {index for hint in hints for index, line in enumerate(lowered) if hint in line}
        matched = {
            index
            for index in hinted
            if _STATUS.search(lines[index]) and (index in edges or not self._is_code)
        }
        found = matched | {index for index in edges if _TAG.search(lines[index])}
        return {index for index in found if len(lines[index]) <= _LONGEST_STATUS}

    def _quoted(self, run: _Run, places: range) -> tuple[int, str | None]:
        found = ((index, run.source.quote(index + run.shift)) for index in places[:_LINES_TRIED])
        return next((pair for pair in found if pair[1]), (places.start, None))

    def _worded(self, run: _Run, opening: str, closing: str) -> str | None:
        now, before = self._lines[run.start : run.end], run.source.lines[run.start + run.shift]
        is_echo = run.source is self._own_call
        call, number = None if is_echo else self._labels.of(run.source), line_number(now[0])
        if call is None and not is_echo:
            return None
        text = _markers.pointer(len(now), call, opening, closing, renumbered=now[0] != before, number=number)
        target = self._earlier.follow(text, self._own_call)
        # An echo may have another sign after its numbers than the one that `follow` puts there.
        if not target or (target.lines != now and not (is_echo and _numbered_alike(target.lines, now))):
            return None
        long, short = Tokenizer().count_each(["\n".join(now), text])
        return (
            text
            if long - short >= _LEAST_GAIN and (is_echo or self._is_last(run, opening, closing))
            else None
        )

    def _is_last(self, run: _Run, opening: str, closing: str) -> bool:
        """A model takes a quote wherever it stands, and not only at the start of a line as `follow` does."""
        if (later := self._earlier.since(run.source)) is None:
            return False
        self._searched += sum(shown.size for shown in later)
        if later and self._searched > _MOST_SEARCHED:
            return False
        lines = run.source.lines[run.start + run.shift : run.end + run.shift]
        return not any(shown.misleads(opening, closing, lines) for shown in later)

    @cached_property
    def _heading_spans(self) -> dict[int, int]:
        return self._parsed.heading_spans()
