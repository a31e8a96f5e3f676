"""Lines that the same text has already shown."""

from itertools import groupby
from operator import eq

from tersely import _markers
from tersely.content._codecs.form import Encoded, Heading

_MARKER_CHARACTERS = 30
_FEWEST_LINES = 4
_LEAST_SAVING = 120  # characters. A pointer makes the reader look back, so it must save more than a count.
_SHORTEST_QUOTE, _LONGEST_QUOTE = 12, 90
_MOST_QUOTES = 500  # each is looked for in the whole text


def is_worth_counting(line: str, times: int) -> bool:
    return (times - 1) * (len(line) + 1) > _MARKER_CHARACTERS and bool(line.strip())


def count_equal_lines(lines: list[str]) -> list[str]:
    if not any(map(eq, lines, lines[1:])):
        return lines
    shown: list[str] = []
    for line, run in groupby(lines):
        times = sum(1 for _ in run)
        counted = times > 1 and is_worth_counting(line, times)
        shown += [Heading(line, 1), Encoded(_markers.repeated(times - 1))] if counted else [line] * times
    return shown


def restore_equal_lines(lines: list[str]) -> list[str]:
    restored: list[str] = []
    for line in lines:
        count = _markers.REPEATED.fullmatch(line)
        restored += restored[-1:] * int(count[1]) if count else [line]
    return restored


def restore_repeats(lines: list[str]) -> list[str]:
    restored: list[str] = []
    first_places: dict[str, int] = {}
    for index, line in enumerate(lines):
        if pointer := _markers.AS_ABOVE.fullmatch(line):
            first, last = (first_places.get(quote, index) for quote in pointer.group(3, 4))
            run = lines[first : last + 1]
            restored += run * int(pointer[2] or 1) if len(run) == int(pointer[1]) else [line]
        else:
            first_places.setdefault(_quoted(line), index)
            restored.append(line)
    return restored


def point_to_repeats(lines: list[str]) -> list[str]:
    long = [line for line in lines if len(line) >= _SHORTEST_QUOTE and not isinstance(line, Encoded)]
    if len(long) - len(set(long)) < 2:
        return lines
    return _Pointers(lines).written()


class _Pointers:
    """A pointer quotes lines that are shown once above it, and never leads to another pointer."""

    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._text = "\n".join(lines)
        self._shown: list[str] = []
        self._place: dict[str, int] = {}  # of each quote among the shown lines; -1 if it has several
        self._is_first: dict[str, bool] = {}

    def written(self) -> list[str]:
        index = looked_to = 0
        while index < len(self._lines):
            line = self._lines[index]
            quote = line.strip()[:_LONGEST_QUOTE]
            if index >= looked_to and (source := self._place.get(quote, -1)) >= 0:
                length = self._common_length(index, source)
                if taken := self._point(index, source, length):
                    index += taken
                    continue
                if length > 2 * _FEWEST_LINES and self._is_quotable(source):
                    looked_to = index + length // 2  # or a long run would be measured from each of its lines
            self._place[quote] = -1 if quote in self._place else len(self._shown)
            self._shown.append(line)
            index += 1
        return self._shown

    def _common_length(self, index: int, source: int) -> int:
        if not self._is_quotable(source):
            return 0
        lines, shown = self._lines, self._shown
        limit = min(len(lines) - index, len(shown) - source)
        for length in range(limit):
            line, above = lines[index + length], shown[source + length]
            if line != above or isinstance(line, Encoded) or isinstance(above, Encoded):
                # A count of equal lines needs its line.
                return length - line.startswith(_markers.START)
        return limit - (index + limit < len(lines) and lines[index + limit].startswith(_markers.START))

    def _point(self, index: int, source: int, length: int) -> int:
        """Write a pointer if one pays, and return how many lines it stands for."""
        if length < _FEWEST_LINES:
            return 0
        lines = self._lines
        times = self._times_over(index, length) if self._is_quotable(source + length - 1) else 1
        if times == 1:
            length = self._before_owner(index, length)
            while length >= _FEWEST_LINES and not self._is_quotable(source + length - 1):
                length -= 1
        if length < _FEWEST_LINES:
            return 0
        pointer = _markers.as_above(length, times, _quoted(lines[index]), _quoted(lines[index + length - 1]))
        if (
            times * sum(len(line.strip()) for line in lines[index : index + length])
            < len(pointer) + _LEAST_SAVING
        ):
            return 0
        self._shown.append(Encoded(pointer))
        return times * length

    def _times_over(self, index: int, length: int) -> int:
        """How often the run stands here, one time right after the other."""
        run, times = self._lines[index : index + length], 1
        while True:
            again = self._lines[index + times * length : index + (times + 1) * length + 1]
            if again[:length] != run or any(isinstance(line, Encoded) for line in again):
                return times
            times += 1

    def _before_owner(self, index: int, length: int) -> int:
        """How much of the run lies before a line under which the lines after the run are indented."""
        after = self._lines[index + length : index + length + 1]
        indent = _indent(after[0]) if after and after[0].strip() else 0
        for offset in reversed(range(length if indent else 0)):
            line = self._lines[index + offset]
            if line.strip() and _indent(line) < indent:
                return offset
        return length

    def _is_quotable(self, place: int) -> bool:
        line = self._shown[place]
        quote = line.strip()[:_LONGEST_QUOTE]
        if self._place.get(quote) != place or len(quote) < _SHORTEST_QUOTE or '" to "' in quote:
            return False
        if quote not in self._is_first and len(self._is_first) < _MOST_QUOTES:
            # A reader who searches for it must not meet it first inside another line.
            found = self._text.find(quote)
            start = self._text.rfind("\n", 0, found) + 1
            self._is_first[quote] = self._text.startswith(line, start) and any(map(str.isalpha, quote))
        return self._is_first.get(quote, False)


def _quoted(line: str) -> str:
    bare = line.strip()
    return bare if len(bare) <= _LONGEST_QUOTE else bare[:_LONGEST_QUOTE] + "…"


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
