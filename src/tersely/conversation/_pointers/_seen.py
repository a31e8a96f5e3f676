"""What the results of one conversation have shown so far, and where a pointer leads."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from tersely import _markers
from tersely.content import renumbered, unnumbered
from tersely.conversation._pointers._names import fits, quotes
from tersely.conversation._pointers._shown import Shown, Target
from tersely.conversation._wire import Call

MOST_HIDDEN = 2_000_000  # characters behind the pointers of one text, so that forged ones cost little
_LONGEST_POINTER = 700
_LOOK_BACK = 32  # results of calls that a pointer would name in the same words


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
