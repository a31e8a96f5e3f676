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
    Seen,
    Shown,
    arguments_shown,
    long_stretches,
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
    source: Shown
    shift: int


class _Pointer(NamedTuple):
    start: int
    end: int
    text: str


def with_pointers(text: str, call: Call | None, seen: Seen, parsed: ParsedText) -> str:
    if len(text) < _SHORTEST_RUN:
        return text
    labels = Labels(seen, call)
    own_call = arguments_shown(call)
    if seen.last_to_show() or own_call.text:
        text = _Writer(text.split("\n"), call, own_call, seen, labels, parsed).text()
    # The lines of a file stay whole, since the model may quote them in an edit.
    has_passages = (
        any(long_stretches(text)) and seen.passage_anchors() and not (parsed.is_read or parsed.is_code())
    )
    return with_passage_pointers(text, seen, labels) if has_passages else text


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
        own_call: Shown,
        seen: Seen,
        labels: Labels,
        parsed: ParsedText,
    ) -> None:
        self._lines = lines
        self._tool, self._words = (call.name if call else ""), words_of(call)
        self._own_call = own_call
        self._seen = seen
        self._last_to_show = seen.last_to_show()
        self._parsed = parsed
        self._labels = labels
        self._searched = 0

    def text(self) -> str:
        lines, kept = self._lines, list[str]()
        walked: dict[Shown, int] = {}  # up to where each source was compared: no stretch is walked twice
        done = at = hidden = 0
        while at < len(lines):
            choices = []
            for source in self._sources(lines[at]):
                if walked.get(source, 0) <= at:
                    run = self._run_around(at, max(done, walked.get(source, 0)), source)
                    walked[source] = run.end
                    choices.append(list(self._pointers(run)))
            for pointer in max(choices, key=self._gain, default=()):
                if (hidden := hidden + size_of(lines[pointer.start : pointer.end])) <= MOST_HIDDEN:
                    kept += [*lines[done : pointer.start], pointer.text]
                    done = pointer.end
            if done > at:
                walked = {source: min(end, done) for source, end in walked.items()}
            at = max(done, at + 1)
        return "\n".join(kept + lines[done:])

    def _gain(self, pointers: list[_Pointer]) -> int:
        return sum(size_of(self._lines[p.start : p.end]) - len(p.text) for p in pointers)

    def _sources(self, line: str) -> list[Shown]:
        """The likeliest earlier results that show this line."""
        line = unnumbered(line)
        latest = self._last_to_show.get(line)
        sources = [self._own_call, *self._same_call, latest] if latest else [self._own_call]
        return [source for source in dict.fromkeys(sources) if line in source.anchors]

    @cached_property
    def _is_code(self) -> bool:
        return self._parsed.is_code()

    @cached_property
    def _same_call(self) -> list[Shown]:
        return self._seen.calls_of(self._tool).get(self._words, [])[:-4:-1]

    def _run_around(self, at: int, floor: int, source: Shown) -> _Run:
        """Lines also repeat if they have lost their numbers, or have moved. Numbers that are new are news."""
        lines, shift = self._lines, source.anchors[unnumbered(self._lines[at])] - at
        old, new = line_number(source.lines[at + shift]), line_number(lines[at])

        def repeats(i: int) -> bool:
            line, before = lines[i], source.lines[i + shift]
            if not source.shows(i + shift):
                return False
            # A pointer never hides the reference that undoes a cut, or what only looks like a pointer.
            if _markers.START in line and (_markers.may_point(line) or _markers.ref_in(line)):
                return False
            if source is self._own_call and new is not None and old is None:
                return line_number(line) == new + i - at and unnumbered(line) == before
            if old is None or old == new:
                return line == before
            if line_number(before) != old + i - at:
                return False
            return line == (unnumbered(before) if new is None else renumbered(before, new + i - at))

        start = end = at
        while end < min(len(lines), len(source.lines) - shift) and repeats(end):
            end += 1
        while end > at and start > max(floor, -shift) and repeats(start - 1):
            start -= 1
        return _Run(start, end, source, shift)

    def _pointers(self, run: _Run) -> Iterator[_Pointer]:
        """Narrow a run to lines that can be quoted, and part it at each heading that later lines need."""
        pending = [(run.start, run.end)]
        while pending:
            start, end = pending.pop()
            if size_of(self._lines[start:end]) < _SHORTEST_RUN:
                continue
            if stay := [at for at in range(start, end) if at in self._statuses]:
                pending += _between(start, stay, end)
                continue
            first, opening = self._quoted(run, range(start, end))
            last, closing = self._quoted(run, range(end - 1, first - 1, -1))
            if not opening or not closing:
                continue
            if needed := [at for at in range(first, last + 1) if self._heading_spans.get(at, at) > last]:
                pending += _between(first, needed, last + 1)
            elif text := self._worded(run._replace(start=first, end=last + 1), opening, closing):
                yield _Pointer(first, last + 1, text)

    @cached_property
    def _statuses(self) -> set[int]:
        lines, text = self._lines, "\n".join(self._lines).lower()
        edges = {*range(len(lines))[:_EDGE_LINES], *range(len(lines))[-_EDGE_LINES:]}
        hints = [hint for hint in _STATUS_HINTS if hint in text]
        lowered = text.split("\n") if hints else []
        hinted = {at for hint in hints for at, line in enumerate(lowered) if hint in line}
        said = {at for at in hinted if _STATUS.search(lines[at]) and (at in edges or not self._is_code)}
        found = said | {at for at in edges if _TAG.search(lines[at])}
        return {at for at in found if len(lines[at]) <= _LONGEST_STATUS}

    def _quoted(self, run: _Run, places: range) -> tuple[int, str | None]:
        found = ((at, run.source.quote(at + run.shift)) for at in places[:_LINES_TRIED])
        return next((pair for pair in found if pair[1]), (places.start, None))

    def _worded(self, run: _Run, opening: str, closing: str) -> str | None:
        now, before = self._lines[run.start : run.end], run.source.lines[run.start + run.shift]
        is_echo = run.source is self._own_call
        call, number = None if is_echo else self._labels.of(run.source), line_number(now[0])
        if call is None and not is_echo:
            return None
        text = _markers.pointer(len(now), call, opening, closing, renumbered=now[0] != before, number=number)
        target = self._seen.follow(text, self._own_call)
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
        if (later := self._seen.since(run.source)) is None:
            return False
        self._searched += sum(shown.size for shown in later)
        if later and self._searched > _MOST_SEARCHED:
            return False
        lines = run.source.lines[run.start + run.shift : run.end + run.shift]
        return not any(shown.misleads(opening, closing, lines) for shown in later)

    @cached_property
    def _heading_spans(self) -> dict[int, int]:
        return self._parsed.heading_spans()
