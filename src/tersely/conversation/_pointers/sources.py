"""A tool result as the model sees it."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from tersely import _markers
from tersely.content import renumbered, unnumbered
from tersely.conversation._pointers.naming import fits, quotes, squeezed, words_of
from tersely.conversation._wire.base import Call

_SEARCHES = 8
_ANCHOR_LENGTH = 16  # every line this long can start a match
_ANCHOR_STEP = 4  # and of the shorter ones, every fourth
_SEARCHED_WHOLE = 100_000  # characters. In a longer text, a quote is only compared with the starts of lines.
_SHORTEST_QUOTE = 8
_WORD = re.compile(r"\w+")
_TELLING = re.compile(r"[^\W\d_]{3}|[^\x00-\u2e7f]")  # a word, in any script
MOST_HIDDEN = 2_000_000  # characters behind the pointers of one text, so that forged ones cost little
_LONGEST_POINTER = 700
_LOOK_BACK = 32  # results of calls that a pointer would name in the same words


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


class Seen:
    """Indexes the results only once it is asked."""

    def __init__(self) -> None:
        self._by_tool: dict[str, list[Shown]] = defaultdict(list)
        self._by_words: dict[str, dict[str, list[Shown]]] = defaultdict(dict)
        self._sorted: Counter[str] = Counter()  # how many results of each tool are in there
        self._unindexed: list[Shown] = []
        self._last_to_show: dict[str, Shown] = {}

    def add(self, shown: Shown) -> None:
        if shown.tool:
            self._by_tool[shown.tool].append(shown)
            self._unindexed.append(shown)

    def show(self, text: str, call: Call | None) -> Shown:
        """Add the next text."""
        self.add(shown := Shown(text, call, self.targets(text)))
        return shown

    def calls_of(self, tool: str) -> dict[str, list[Shown]]:
        """The tool's results, by the words of their calls."""
        calls, results = self._by_words[tool], self._by_tool.get(tool, [])
        for shown in results[self._sorted[tool] :]:
            calls.setdefault(shown.words, []).append(shown)
        self._sorted[tool] = len(results)
        return calls

    def since(self, source: Shown) -> list[Shown] | None:
        """The later results of the same call. None if there are too many to look through."""
        recent = self.calls_of(source.tool)[source.words][: -_LOOK_BACK - 1 : -1]
        return recent[: recent.index(source)] if source in recent else None

    def last_to_show(self) -> dict[str, Shown]:
        """By each line that can start a match."""
        for shown in self._unindexed:
            self._last_to_show.update(dict.fromkeys(shown.anchors, shown))
        self._unindexed.clear()
        return self._last_to_show

    def follow(self, line: str) -> Target | None:
        """Return what `line` points to, if it is a pointer and its lines are there.

        In a history that an earlier release returned, the named result may hold them through pointers.
        """
        match = len(line) <= _LONGEST_POINTER and _markers.POINTER.fullmatch(line)
        if not match:
            return None
        count, (first, _, last) = int(match["count"]), match["quotes"].partition('" to "')
        tool, _, label = match["label"].removesuffix(")").partition("(")
        results = self._by_tool.get(tool, []) if "…" in label else self.calls_of(tool).get(label, [])
        named = (shown for shown in reversed(results) if fits(label, shown.words))
        for _, source in zip(range(_LOOK_BACK), named, strict=False):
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
            return Target(line, source, lines)
        return None

    def targets(self, text: str) -> list[Target]:
        """Each pointer in `text`, with what it points to."""
        if not _markers.may_point(text):
            return []
        targets, hidden = [], 0
        markers = Counter(line for line in text.split("\n") if line.startswith(_markers.START))
        for line, times in markers.items():
            if target := self.follow(line):
                if (hidden := hidden + times * size_of(target.lines)) > MOST_HIDDEN:
                    return []
                targets.append(target)
        return targets


def written_out(text: str, targets: Sequence[Target]) -> str:
    """Return `text` with these pointers replaced by their lines."""
    runs = {target.pointer: "\n".join(target.lines) for target in targets}
    return "\n".join(runs.get(line, line) for line in text.split("\n")) if runs else text


def size_of(lines: Sequence[str]) -> int:
    return sum(map(len, lines)) + len(lines)
