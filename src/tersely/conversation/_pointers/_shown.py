"""A tool result as the model sees it, and the words by which a pointer names the result and its lines."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from tersely import _markers
from tersely.content import unnumbered
from tersely.conversation._wire import Call

_LONGEST_WORD = 160
_LOOKED_AT = 1000
_LABEL_LENGTHS = (8, 100)  # the longer only where the shorter would lead elsewhere
_QUOTE_LENGTHS = (12, 80)
_BREAK = re.compile(r"[ ,(|]")
_WORD = re.compile(r"\w")
_SEARCHES = 8
_ANCHOR_LENGTH = 16  # every line this long can start a match
_ANCHOR_STEP = 4  # and of the shorter ones, every fourth


class Target(NamedTuple):
    """A pointer, and the lines that it stands for."""

    pointer: str
    source: "Shown"
    start: int
    lines: list[str]

    def hops(self) -> Iterator[int]:
        """For each line, how many more pointers lie between the source and the line itself."""
        return map(self.source.hops, range(self.start, self.start + len(self.lines)))


class Shown:
    """One text of a result. `text` is what the model sees, and `lines` is that with its pointers followed."""

    def __init__(self, text: str, call: Call | None, targets: Sequence[Target] = ()) -> None:
        self.text = text
        self.targets = targets
        self.labels = labels(call)
        self._hops = bytearray()  # empty where there are no pointers
        self._quoted_by_pointers: set[int] = set()
        self._found: dict[str, int | None] = {}
        if targets:
            self.lines = self._follow({target.pointer: target for target in targets})

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def anchors(self) -> dict[str, int]:
        """The lines that can start a match, without their numbers, and where each first stands."""
        found = {}
        for i in reversed(range(len(self.lines))):
            line = unnumbered(self.lines[i])
            if len(line) >= _ANCHOR_LENGTH or (i % _ANCHOR_STEP == 0 and line.strip()):
                found[line] = i
        return found

    @cached_property
    def readable_anchors(self) -> Sequence[str]:
        return [line for line, i in self.anchors.items() if not self.hops(i)]

    @property
    def weight(self) -> int:
        """About the bytes that this takes once it is indexed."""
        return 3 * len(self.text) + 150 * len(self.lines)

    def hops(self, position: int) -> int:
        """How many pointers lead from here to the line itself."""
        return self._hops[position] if self._hops else 0

    def can_name(self, position: int) -> bool:
        """Whether the model can find the line in this very text."""
        is_there = not self.hops(position) or position in self._quoted_by_pointers
        return is_there and _is_quotable(self.lines[position])

    def find(self, quoted: str) -> int | None:
        """The first line that can be quoted so. Most results are asked too seldom to pay for an index."""
        if len(self._found) >= _SEARCHES:
            return self._index.get(quoted)
        if quoted not in self._found:
            word = quoted.removesuffix("…").partition(" ")[0]
            places = (i for i, line in enumerate(self.lines) if word in line and quoted in quotes(line))
            self._found[quoted] = next(places, None)
        return self._found[quoted]

    @cached_property
    def _index(self) -> dict[str, int]:
        return {quote: i for i in reversed(range(len(self.lines))) for quote in quotes(self.lines[i])}

    def _follow(self, targets: dict[str, Target]) -> list[str]:
        lines: list[str] = []
        for line in self.text.split("\n"):
            if (target := targets.get(line)) is None:
                lines.append(line)
                self._hops.append(0)
                continue
            first = len(lines)
            lines += target.lines
            self._hops.extend(min(hops + 1, 255) for hops in target.hops())
            self._quoted_by_pointers |= {first, len(lines) - 1}
        return lines


def quotes(line: str) -> list[str]:
    """The ways in which a pointer can name a line, the shortest first."""
    return _starts_of(line, _QUOTE_LENGTHS) if _is_quotable(line) else []


def labels(call: Call | None) -> list[str]:
    """The ways to name a call, the shortest first: as the model wrote it, without its parameters' names."""
    if call is None or not call.name:
        return []
    try:
        arguments = json.loads(call.arguments)
    except (ValueError, RecursionError):
        arguments = call.arguments
    values = arguments.values() if isinstance(arguments, dict) else [arguments]
    words = ", ".join(str(value)[:_LOOKED_AT] for value in values)
    return [f"{call.name}({start})" for start in _starts_of(words, _LABEL_LENGTHS)]


def _is_quotable(line: str) -> bool:
    return bool(_WORD.search(line)) and not line.startswith(_markers.START)


def _starts_of(text: str, lengths: Sequence[int]) -> list[str]:
    text = " ".join(text.lstrip()[:_LOOKED_AT].split())
    return list(dict.fromkeys(_start_of(text, length) for length in lengths))


def _start_of(text: str, length: int) -> str:
    """At least `length` characters, ending between words: half a path or number might be copied."""
    if len(text) <= length + 8:
        return text
    if end := _BREAK.search(text, length, length + _LONGEST_WORD):
        return text[: end.start()] + "…"
    if len(text) <= length + _LONGEST_WORD:
        return text
    return text[: max((end.start() for end in _BREAK.finditer(text, 0, length)), default=0)] + "…"
