"""A tool result as the model sees it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from tersely import _markers
from tersely.content import renumbered, restore_numbers, unnumbered
from tersely.conversation._pointers.naming import fits, label_for, quotes, squeezed, values_of, words_of
from tersely.conversation._wire.base import Call

_SEARCHES = 8
_ANCHOR_LENGTH = 16  # every line this long can start a match
_ANCHOR_STEP = 4  # and of the shorter ones, every fourth
_SEARCHED_WHOLE = 100_000  # characters. In a longer text, a quote is only compared with the starts of lines.
_SHORTEST_QUOTE = 8
_WORD = re.compile(r"\w+")
_HAS_WORD = re.compile(r"[^\W\d_]{3}|[^\x00-\u2e7f]")  # a word, in any script
MOST_HIDDEN = 2_000_000  # characters behind the pointers of one text, so that forged ones cost little
_LONGEST_POINTER = 700
ANCHOR_CHARACTERS, _ANCHOR_SPACING = 40, 80
# A passage lies within one line, one cell of a table, and one string of JSON.
_LONG_STRETCH = re.compile(r'(?:[^\n"|\\\[]++|\\.|(?<= )\|(?= )|\[(?!…))++')
_SHORTEST_STRETCH = 250
_PHRASE_END = re.compile(r"[.,;:] |\\n|[。，]")
_SHORTEST_ECHO = 200  # characters in an argument
_LOOK_BACK = 32  # results of calls that a pointer would name in the same words


class Target(NamedTuple):
    """A pointer, and the lines that it stands for."""

    pointer: str
    source: "ShownText"
    lines: list[str]
    is_passage: bool = False  # it stands for a part of one line


class ShownText:
    """One text of a result, or the arguments of a call.

    `text` is what the model sees. `visible` is its lines with their pointers followed, and `lines` is the
    same with any line numbers that were left out.
    """

    def __init__(self, text: str, call: Call | None, targets: Sequence[Target] = ()) -> None:
        self.text = text
        self.targets = targets
        self.tool = call.name if call else ""
        self.arguments = call.arguments if call else ""
        self._call = call
        self._is_hidden = bytearray()  # empty where there are no pointers
        self._found: dict[str, int | None] = {}
        if whole_lines := {target.pointer: target for target in targets if not target.is_passage}:
            self.visible = self._follow(whole_lines)

    @cached_property
    def words(self) -> str:
        return words_of(self._call)

    @cached_property
    def visible(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def lines(self) -> list[str]:
        return restore_numbers(self.visible)

    @property
    def in_full(self) -> str:
        """The text as it was before it got pointers and lost line numbers."""
        lines = self.lines[1:] if self.lines[0] == _markers.NUMBERED_SPARSELY else self.lines
        return written_out("\n".join(lines), [target for target in self.targets if target.is_passage])

    def passage_anchors(self) -> Iterator[tuple[str, int]]:
        """The starts of some phrases in its long lines, and where each stands in the text."""
        for start, end in long_stretches(self.text):
            last = -_ANCHOR_SPACING
            for index in phrase_starts(self.text, start, end):
                if index - last >= _ANCHOR_SPACING:
                    yield self.text[index : index + ANCHOR_CHARACTERS], (last := index)

    @cached_property
    def anchors(self) -> dict[str, int]:
        """The lines on show that can start a match, without their numbers, and where each first stands."""
        found = {}
        for i in reversed(range(len(self.lines))):
            line = unnumbered(self.lines[i])
            if self.shows(i) and (len(line) >= _ANCHOR_LENGTH or (i % _ANCHOR_STEP == 0 and line.strip())):
                found[line] = i
        return found

    @cached_property
    def patterns(self) -> dict[str, list[str]]:
        return patterns_in(self.lines)

    @property
    def weight(self) -> int:
        """About the bytes that this takes once it is indexed."""
        return 4 * len(self.text) + 150 * (len(self._is_hidden) or self.text.count("\n"))

    def shows(self, position: int) -> bool:
        """Whether the line itself stands here, and not a pointer to it."""
        return not (self._is_hidden and self._is_hidden[position])

    def quote(self, position: int) -> str | None:
        """Words by which the model can find this line, and no other."""
        for quoted in quotes(self.visible[position]):
            words = quoted.removesuffix("…")
            if len(words) >= _SHORTEST_QUOTE and _HAS_WORD.search(words):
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
            places = (i for i, line in enumerate(self.visible) if word in line and quoted in quotes(line))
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
        return " ".join(" ".join(self.visible).split())

    @cached_property
    def _squeezed(self) -> str:
        return "\n".join(map(squeezed, self.visible))

    @cached_property
    def _times_quoted(self) -> Counter[str]:
        return Counter(quote for line in self.visible for quote in quotes(line))

    @cached_property
    def _index(self) -> dict[str, int]:
        return {quote: i for i in reversed(range(len(self.lines))) for quote in quotes(self.visible[i])}

    def _follow(self, targets: dict[str, Target]) -> list[str]:
        lines: list[str] = []
        for line in self.text.split("\n"):
            target = targets.get(line)
            lines += target.lines if target else [line]
            self._is_hidden += bytes([1]) * len(target.lines) if target else bytes(1)
        return lines


class ShownResults:
    """Indexes the results only once it is asked."""

    def __init__(self) -> None:
        self._by_tool: dict[str, list[ShownText]] = defaultdict(list)
        self._by_words: dict[str, dict[str, list[ShownText]]] = defaultdict(dict)
        self._sorted: Counter[str] = Counter()  # how many results of each tool are in there
        self._unindexed: list[ShownText] = []
        self._last_to_show: dict[str, ShownText] = {}
        self._without_anchors: list[ShownText] = []
        self._passage_anchors: dict[str, tuple[ShownText, int]] = {}

    def add(self, shown: ShownText) -> None:
        if shown.tool:
            self._by_tool[shown.tool].append(shown)
            self._unindexed.append(shown)
            self._without_anchors.append(shown)

    def show(self, text: str, call: Call | None) -> ShownText:
        """Add the next text."""
        self.add(shown := ShownText(text, call, self._targets(text, call)))
        return shown

    def calls_of(self, tool: str) -> dict[str, list[ShownText]]:
        """The tool's results, by the words of their calls."""
        calls, results = self._by_words[tool], self._by_tool.get(tool, [])
        for shown in results[self._sorted[tool] :]:
            calls.setdefault(shown.words, []).append(shown)
        self._sorted[tool] = len(results)
        return calls

    def since(self, source: ShownText) -> list[ShownText] | None:
        """The later results of the same call. None if there are too many to look through."""
        recent = self.calls_of(source.tool)[source.words][: -_LOOK_BACK - 1 : -1]
        return recent[: recent.index(source)] if source in recent else None

    def last_to_show(self) -> dict[str, ShownText]:
        """By each line that can start a match."""
        for shown in self._unindexed:
            self._last_to_show.update(dict.fromkeys(shown.anchors, shown))
        self._unindexed.clear()
        return self._last_to_show

    def passage_anchors(self) -> dict[str, tuple[ShownText, int]]:
        for shown in self._without_anchors:
            self._passage_anchors |= {anchor: (shown, index) for anchor, index in shown.passage_anchors()}
        self._without_anchors.clear()
        return self._passage_anchors

    def follow(self, pointer: str, own_call: ShownText | None = None) -> Target | None:
        """Return what `pointer` stands for, if it is one and its text is there.

        In a history that an earlier release returned, the named result may hold its lines through pointers.
        """
        if passage := _markers.PASSAGE_POINTER.fullmatch(pointer):
            return self._follow_passage(passage)
        match = len(pointer) <= _LONGEST_POINTER and _markers.POINTER.fullmatch(pointer)
        if not match:
            return None
        count, (first, _, last) = int(match["count"]), match["quotes"].partition('" to "')
        for source in self._named(match["label"]) if match["label"] else filter(None, [own_call]):
            start = source.find(first)
            if start is None or source.find(last or first) is None:
                continue
            # The model would look no further than the last result that holds both lines.
            lines = source.lines[start : start + count]
            if not 0 < count == len(lines) or (last or first) not in quotes(
                source.visible[start + count - 1]
            ):
                return None
            if match["number"]:
                numbered = enumerate(lines, int(match["number"]))
                lines = [
                    f"{n}\t{line}" if source is own_call else renumbered(line, n) for n, line in numbered
                ]
            elif match["numbering"]:
                lines = [unnumbered(line) for line in lines]
            return Target(pointer, source, lines)
        return None

    def _follow_passage(self, pointer: re.Match[str]) -> Target | None:
        for source in self._named(pointer["label"]):
            start = source.text.find(pointer["first"])
            if start >= 0:
                passage = source.text[start : start + int(pointer["count"])]
                is_whole = passage.endswith(pointer["last"]) and _markers.START not in passage
                return Target(pointer[0], source, [passage], is_passage=True) if is_whole else None
        return None

    def _named(self, call: str) -> Iterator[ShownText]:
        """The latest results that fit the label of a call."""
        tool, _, label = call.removesuffix(")").partition("(")
        results = self._by_tool.get(tool, []) if "…" in label else self.calls_of(tool).get(label, [])
        return islice((shown for shown in reversed(results) if fits(label, shown.words)), _LOOK_BACK)

    def _targets(self, text: str, call: Call | None) -> list[Target]:
        targets, hidden, own_call = [], 0, None
        for pointer, times in Counter(pointers_in(text)).items():
            own_call = own_call or arguments_shown(call)
            if target := self.follow(pointer, own_call):
                if (hidden := hidden + times * size_of(target.lines)) > MOST_HIDDEN:
                    return []
                targets.append(target)
        return targets


class Labels:
    """The words by which the pointers in one result name earlier calls."""

    def __init__(self, earlier: ShownResults, call: Call | None) -> None:
        self._earlier = earlier
        self._call = call
        self._labels: dict[ShownText, str | None] = {}

    def of(self, source: ShownText) -> str | None:
        """None if nothing tells its call from another."""
        if source not in self._labels:
            calls = self._earlier.calls_of(source.tool)
            own = (
                {words_of(self._call): self._call.arguments}
                if self._call and source.tool == self._call.name
                else {}
            )
            # Calls that differ only in the names of their parameters cannot be told apart.
            namesakes = {shown.arguments for shown in calls[source.words]} | {
                own.get(source.words, source.arguments)
            }
            others = (words for words in chain(calls, own) if words != source.words)
            label = label_for(source.words, others) if len(namesakes) == 1 else None
            self._labels[source] = None if label is None else f"{source.tool}({label})"
        return self._labels[source]


def arguments_shown(call: Call | None) -> ShownText:
    """The long texts in a call's arguments, which its result may echo."""
    if not call or len(call.arguments) < _SHORTEST_ECHO:
        return ShownText("", None)
    texts = (value for value in values_of(call) if isinstance(value, str) and len(value) >= _SHORTEST_ECHO)
    return ShownText("\n".join(texts), None)


def patterns_in(lines: Sequence[str]) -> dict[str, list[str]]:
    """What each letter stands for, by the start that its rows have."""
    patterns = defaultdict(list)
    for line in lines:
        if line.startswith(_markers.START) and (stated := _markers.PATTERN.fullmatch(line)):
            patterns[f"{stated[1]}|"].append(stated[2])
    return dict(patterns)


def pointers_in(text: str) -> list[str]:
    """All that may be pointers, as they are written."""
    if not _markers.may_point(text):
        return []
    passages = [found[0] for found in _markers.PASSAGE_POINTER.finditer(text)]
    return passages + [
        line for line in text.split("\n") if line.startswith(_markers.START) and line not in passages
    ]


def long_stretches(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for line in text.split("\n"):
        if len(line) >= _SHORTEST_STRETCH and not line.startswith(_markers.START):
            spans = (found.span() for found in _LONG_STRETCH.finditer(text, start, start + len(line)))
            yield from ((first, last) for first, last in spans if last - first >= _SHORTEST_STRETCH)
        start += len(line) + 1


def phrase_starts(text: str, start: int, end: int) -> Iterator[int]:
    yield start
    yield from (found.end() for found in _PHRASE_END.finditer(text, start, end - ANCHOR_CHARACTERS))


def written_out(text: str, targets: Sequence[Target]) -> str:
    """Return `text` with these pointers replaced by what they stand for."""
    meant = {target.pointer: "\n".join(target.lines) for target in targets}
    if any(target.is_passage for target in targets):
        text = _markers.PASSAGE_POINTER.sub(lambda found: meant.get(found[0], found[0]), text)
    return "\n".join(meant.get(line, line) for line in text.split("\n")) if meant else text


def size_of(lines: Sequence[str]) -> int:
    return sum(map(len, lines)) + len(lines)
