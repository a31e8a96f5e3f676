"""Pointers: a run of lines that an earlier result showed is replaced by one line that says where.

    [… 38 lines as last shown by bash(cat app.py), from "import os" to "main()"]

A pointer is written only if following its own words leads back to exactly the lines that it replaces.
Its first and last line can be read in the result that it names. Between them that result may hold pointers
of its own: "as in the last run" is shorter and clearer than a dozen scraps of older runs.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from tersely import _markers
from tersely._markers import may_point
from tersely._tokens import Tokenizer
from tersely.content import Headings, line_number, renumbered, unnumbered
from tersely.conversation._pointers._shown import Shown, Target, labels, quotes
from tersely.conversation._wire import Call

_LONGEST_POINTER = 700

_LEAST_GAIN = 15  # tokens: a smaller saving is not worth the model's look back
_MOST_HOPS = 3  # from a pointer to the lines themselves
_MOST_HIDDEN = 2_000_000  # characters behind the pointers of one text, so that forged ones cost little
_SHORTEST_RUN = 100  # characters: anything shorter cannot pay for a pointer
_LOOK_BACK = 32  # results of calls that a pointer would name in the same words
_LONG_RUN = 12


class _Run(NamedTuple):
    """The lines from `start` to `end` repeat those of `source`, which stand `shift` further on."""

    start: int
    end: int
    source: Shown
    shift: int


class Seen:
    """What the earlier results of one conversation have shown. Indexes them only once asked."""

    def __init__(self) -> None:
        self._by_label: dict[str, list[Shown]] = defaultdict(list)
        self._unindexed: list[Shown] = []
        self._last_with: dict[str, Shown] = {}
        self._last_to_spell: dict[str, Shown] = {}

    def add(self, shown: Shown) -> None:
        for label in shown.labels:
            self._by_label[label].append(shown)
        if shown.labels:
            self._unindexed.append(shown)

    def show(self, text: str, call: Call | None) -> Shown:
        """Add the next text."""
        self.add(shown := Shown(text, call, self.targets(text)))
        return shown

    def point(self, text: str, call: Call | None) -> str:
        """Return `text` with pointers in place of the runs that were shown."""
        if len(text) < _SHORTEST_RUN or not self._by_label:
            return text
        for shown in self._unindexed:
            self._last_with.update(dict.fromkeys(shown.anchors, shown))
            self._last_to_spell.update(dict.fromkeys(shown.readable_anchors, shown))
        self._unindexed.clear()
        namesakes = [shown for label in labels(call) for shown in self._by_label.get(label, [])[-1:]]
        lines = text.split("\n")
        headings = Headings(lines)
        kept: list[str] = []
        tried: dict[Shown, int] = {}  # where a long run that could not be named ends: it is walked once
        done = at = hidden = 0
        while at < len(lines):
            found = []
            for source, position in self._matches(lines[at], namesakes):
                if tried.get(source, 0) <= at:
                    floor = max(done, tried.get(source, 0))
                    run = _run_around(lines, at, floor, source, position - at)
                    if pointer := self._pointer(lines, run, headings):
                        found.append(pointer)
                    elif run.end - run.start > _LONG_RUN:
                        tried[source] = run.end
            if found:
                start, target = max(found, key=lambda pair: _merit(pair[1]))
                if (hidden := hidden + _size(target.lines)) > _MOST_HIDDEN:
                    break
                kept += [*lines[done:start], target.pointer]
                done = start + len(target.lines)
            at = max(done, at + 1)
        return "\n".join(kept + lines[done:])

    def follow(self, line: str) -> Target | None:
        """Return what `line` points to, if it is a pointer and its lines are there."""
        match = len(line) <= _LONGEST_POINTER and _markers.POINTER.fullmatch(line)
        if not match:
            return None
        count, (first, _, last) = int(match["count"]), match["quotes"].partition('" to "')
        for source in reversed(self._by_label.get(match["label"], [])[-_LOOK_BACK:]):
            start = source.find(first)
            if start is None or source.find(last or first) is None:
                continue
            # The model would look no further than the last result that holds both lines.
            lines = source.lines[start : start + count]
            if not 0 < count == len(lines) or (last or first) not in quotes(lines[-1]):
                return None
            if match["number"]:
                lines = [renumbered(line, n) for n, line in enumerate(lines, int(match["number"]))]
            elif match["numbering"]:
                lines = [unnumbered(line) for line in lines]
            return Target(line, source, start, lines)
        return None

    def targets(self, text: str) -> list[Target]:
        """Each pointer in `text`, with what it points to."""
        if not may_point(text):
            return []
        targets, hidden = [], 0
        for line, times in Counter(
            line for line in text.split("\n") if line.startswith(_markers.START)
        ).items():
            if target := self.follow(line):
                if (hidden := hidden + times * _size(target.lines)) > _MOST_HIDDEN:
                    return []
                targets.append(target)
        return targets

    def _matches(self, line: str, namesakes: list[Shown]) -> list[tuple[Shown, int]]:
        """The likeliest earlier results that hold this line, and where."""
        line = unnumbered(line)
        if (latest := self._last_with.get(line)) is None:
            return []
        sources = dict.fromkeys([self._last_to_spell.get(line, latest), *namesakes, latest])
        return [(source, source.anchors[line]) for source in sources if line in source.anchors]

    def _pointer(self, lines: list[str], run: _Run, headings: Headings) -> tuple[int, Target] | None:
        """Narrow a run to lines that can be named, and word its pointer."""
        start, end, source, shift = run
        if _size(lines[start:end]) < _SHORTEST_RUN:
            return None
        nameable = [i for i in range(start + shift, end + shift) if source.can_name(i)]
        starts = ((i, quote) for i in nameable for quote in quotes(source.lines[i]))
        first, opening = next(((i, quote) for i, quote in starts if source.find(quote) == i), (0, ""))
        ends = (i for i in reversed(nameable) if not headings.would_orphan(first - shift, i - shift))
        if not opening or (last := next(ends, -1)) < first:
            return None
        before, now = source.lines[first : last + 1], lines[first - shift : last + 1 - shift]
        # A short quote will not do if an earlier line of the run starts in the same way.
        closings = quotes(before[-1])
        closing = closings[0 if source.find(closings[0]) == last else -1]
        for label in source.labels:
            pointer = _markers.pointer(
                len(now), label, opening, closing, renumbered=now != before, number=line_number(now[0])
            )
            if (target := self.follow(pointer)) and target.lines == now:
                long, short = Tokenizer().count_each(["\n".join(now), pointer])
                return (first - shift, target) if long - short >= _LEAST_GAIN else None
        return None


def written_out(text: str, targets: Sequence[Target]) -> str:
    """Return `text` with these pointers replaced by their lines."""
    runs = {target.pointer: "\n".join(target.lines) for target in targets}
    return "\n".join(runs.get(line, line) for line in text.split("\n")) if runs else text


def _run_around(lines: list[str], at: int, floor: int, source: Shown, shift: int) -> _Run:
    """Lines also repeat if they have lost their numbers, or have moved. Numbers that are new are news."""
    old, new = line_number(source.lines[at + shift]), line_number(lines[at])

    def repeats(i: int) -> bool:
        line, before = lines[i], source.lines[i + shift]
        # A pointer never hides the reference that undoes a cut, or what only looks like a pointer.
        if line.startswith(_markers.START) and (may_point(line) or _markers.ref_in(line)):
            return False
        if source.hops(i + shift) >= _MOST_HOPS:
            return False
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


def _merit(target: Target) -> tuple[int, int, int]:
    """The most text, by the shortest way, in the fewest words."""
    return _size(target.lines), -max(target.hops()), -len(target.pointer)


def _size(lines: list[str]) -> int:
    return sum(map(len, lines)) + len(lines)
