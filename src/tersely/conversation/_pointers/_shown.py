"""A tool result as the model sees it."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from tersely.content import unnumbered
from tersely.conversation._pointers._names import quotes, squeezed, words_of
from tersely.conversation._wire import Call

_SEARCHES = 8
_ANCHOR_LENGTH = 16  # every line this long can start a match
_ANCHOR_STEP = 4  # and of the shorter ones, every fourth
_SEARCHED_WHOLE = 100_000  # characters. In a longer text, a quote is only compared with the starts of lines.
_SHORTEST_QUOTE = 8
_WORD = re.compile(r"\w+")
_TELLING = re.compile(r"[^\W\d_]{3}|[^\x00-\u2e7f]")  # a word, in any script


class Target(NamedTuple):
    """A pointer, and the lines that it stands for."""

    pointer: str
    source: "Shown"
    lines: list[str]


class Shown:
    """One text of a result. `text` is what the model sees, and `lines` is that with its pointers followed."""

    def __init__(self, text: str, call: Call | None, targets: Sequence[Target] = ()) -> None:
        self.text = text
        self.targets = targets
        self.tool = call.name if call else ""
        self.arguments = call.arguments if call else ""
        self._call = call
        self._is_hidden = bytearray()  # empty where there are no pointers
        self._found: dict[str, int | None] = {}
        if targets:
            self.lines = self._follow({target.pointer: target for target in targets})

    @cached_property
    def words(self) -> str:
        return words_of(self._call)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def anchors(self) -> dict[str, int]:
        """The lines on show that can start a match, without their numbers, and where each first stands."""
        found = {}
        for i in reversed(range(len(self.lines))):
            line = unnumbered(self.lines[i])
            if self.shows(i) and (len(line) >= _ANCHOR_LENGTH or (i % _ANCHOR_STEP == 0 and line.strip())):
                found[line] = i
        return found

    @property
    def weight(self) -> int:
        """About the bytes that this takes once it is indexed."""
        return 4 * len(self.text) + 150 * (len(self._is_hidden) or self.text.count("\n"))

    def shows(self, position: int) -> bool:
        """Whether the line itself stands here, and not a pointer to it."""
        return not (self._is_hidden and self._is_hidden[position])

    def quote(self, position: int) -> str | None:
        """Words by which the model can find this line, and no other."""
        for quoted in quotes(self.lines[position]):
            words = quoted.removesuffix("…")
            if len(words) >= _SHORTEST_QUOTE and _TELLING.search(words):
                is_small = len(self.text) <= _SEARCHED_WHOLE
                if (self._squeezed.count(words) if is_small else self._times_quoted[quoted]) == 1:
                    return quoted
        return None

    def find(self, quoted: str) -> int | None:
        """The first line that can be quoted so. Most results are asked too seldom to pay for an index."""
        if len(self._found) >= _SEARCHES:
            return self._index.get(quoted)
        if quoted not in self._found:
            word = quoted.removesuffix("…").partition(" ")[0]
            places = (i for i, line in enumerate(self.lines) if word in line and quoted in quotes(line))
            self._found[quoted] = next(places, None)
        return self._found[quoted]

    def misleads(self, opening: str, closing: str, lines: list[str]) -> bool:
        """Whether a model that looks here finds both quotes, and between them anything but these lines."""
        quoted = opening.removesuffix("…"), closing.removesuffix("…")
        text = self._searched
        # Word by word, since the start of a line may be stated once, further up.
        if not all(word in text or word in self.text for word in _WORD.findall(" ".join(quoted))):
            return False
        start = self.find(opening)
        is_same = start is not None and self.lines[start : start + len(lines)] == lines
        return not is_same or any(text.count(words) > 1 for words in quoted)

    @cached_property
    def size(self) -> int:
        """In characters, with what the pointers stand for."""
        return len(self._searched)

    @cached_property
    def _searched(self) -> str:
        return " ".join(" ".join(self.lines).split())

    @cached_property
    def _squeezed(self) -> str:
        return "\n".join(map(squeezed, self.lines))

    @cached_property
    def _times_quoted(self) -> Counter[str]:
        return Counter(quote for line in self.lines for quote in quotes(line))

    @cached_property
    def _index(self) -> dict[str, int]:
        return {quote: i for i in reversed(range(len(self.lines))) for quote in quotes(self.lines[i])}

    def _follow(self, targets: dict[str, Target]) -> list[str]:
        lines: list[str] = []
        for line in self.text.split("\n"):
            target = targets.get(line)
            lines += target.lines if target else [line]
            self._is_hidden += bytes([1]) * len(target.lines) if target else bytes(1)
        return lines
