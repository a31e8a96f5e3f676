"""The one selector: fills a budget with the best units and marks every gap."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate

from tersely import _markers
from tersely._errors import ConfigError
from tersely._markers import counted
from tersely._tokens import Tokenizer
from tersely.content._engine._tally import Tallies
from tersely.content._engine._units import LINE, Tally, Unit

_RANGE_MARKER_TOKENS = 9
_COUNT_MARKER_TOKENS = 6
_SIZE_PENALTY = 0.1  # of two units that score alike, the shorter goes first
_FILLER_SCORE = 0.15
_REFILLS = 2


def select(
    units: Sequence[Unit],
    scores: Sequence[float],
    budget: int,
    tokenizer: Tokenizer,
    *,
    footer: str = "",
    pinned: Collection[int] = (),
    max_units: int | None = None,
) -> tuple[str, list[int]]:
    """Return the text to show, of at most `budget` tokens, and the indexes of the units in it.

    A unit with a negative score is shown only where another needs it. Pinned units are always shown,
    even past the budget, and do not count towards `max_units`.
    """
    tallies = Tallies(units, budget, tokenizer)
    choice = _Choice(units, scores, tokenizer, tallies, pinned, max_units)
    wanted = [at for at, value in enumerate(scores) if value >= 0]
    priority = [value / cost**_SIZE_PENALTY for value, cost in zip(scores, choice.costs, strict=True)]
    wanted.sort(key=priority.__getitem__, reverse=True)

    def measure(shown: list[int]) -> tuple[str, list[int], int]:
        text = render(units, shown, tallies.below(shown)) + ("\n" + footer if footer else "")
        return text, shown, tokenizer.count(text)

    if len(wanted) == len(units) and max_units is None and sum(choice.costs) < 1.5 * budget:
        text, shown, size = measure(list(range(len(units))))
        if size <= budget:
            return text, shown

    # Costs are estimates, since tokens merge across units. The count of the real text decides.
    allowance = budget - (tokenizer.count(footer) if footer else 0)
    best = None
    for _ in range(_REFILLS + 1):
        if not choice.fill(wanted, allowance) and best:
            break
        text, shown, size = measure(choice.shown())
        if size > budget:
            while size > budget and choice.drop(size - budget):
                text, shown, size = measure(choice.shown())
            if size > budget and not pinned:
                raise ConfigError(
                    f"A budget of {budget} tokens is too small to say what was left out. Use at least {size}."
                )
            return text, shown
        best = text, shown
        if budget - size < _COUNT_MARKER_TOKENS:
            break
        allowance = choice.used + budget - size
    return best or measure(choice.shown())[:2]


def render(units: Sequence[Unit], shown: Sequence[int], below: Mapping[int, list[str]] | None = None) -> str:
    """Write the units at the ascending indexes `shown`, with a marker for each gap."""
    pieces: list[str] = []
    expected = 0
    waiting = sorted((below or {}).items(), reverse=True)
    for at in (*shown, len(units)):
        lead = units[at].lead if at < len(units) else ""
        if at > expected:
            gone = units[expected:at]
            separator = "\n" * min(2, gone[0].lead.count("\n")) or gone[0].lead[:1]
            pieces += separator if expected else "", _gap_marker(gone)
            if at < len(units) and "\n" not in lead and any("\n" in unit.lead for unit in gone[1:]):
                lead = "\n"
        while waiting and waiting[-1][0] < at:
            pieces += (f"\n{marker}" for marker in waiting.pop()[1])
        if at < len(units):
            unit = units[at]
            pieces += lead, f"{unit.text}\n{unit.note}" if unit.note else unit.text
        expected = at + 1
    if pieces:
        pieces[0] = pieces[0].rpartition("\n")[2]
    return "".join(pieces)


def _gap_marker(units: Sequence[Unit]) -> str:
    """Say what the omitted `units` were: their line range where they have one, else how many of what."""
    first, last = units[0], units[-1]
    if first.line and last.line and first.grain == last.grain == LINE:
        return _markers.omitted_lines(first.line, max(first.line, last.line + last.count - 1))
    counts: dict[str, int] = {}
    totals: dict[str, int] = {}
    for unit in units:
        if unit.count:
            noun = unit.grain.noun
            counts[noun] = counts.get(noun, 0) + unit.count
            totals[noun] = unit.total if totals.get(noun, unit.total) == unit.total else 0
    amounts = [
        f"{count} of {counted(totals[noun], noun)}" if count <= totals[noun] else counted(count, noun)
        for noun, count in counts.items()
    ]
    return _markers.omitted(", ".join(amounts) or counted(len(units), LINE.noun))


class _Choice:
    """The units taken so far, and an estimate of their tokens, markers included."""

    def __init__(
        self,
        units: Sequence[Unit],
        scores: Sequence[float],
        tokenizer: Tokenizer,
        tallies: Tallies,
        pinned: Collection[int],
        max_units: int | None,
    ) -> None:
        self._units = units
        self._scores = scores
        self._tallies = tallies
        self._tallied: Counter[Tally] = Counter()
        self.costs = tokenizer.count_each(
            [f" {u.text}" if u.lead == " " else f"{u.text}\n{u.note}" for u in units]
        )
        self._cost_before = [0, *accumulate(self.costs)]
        self._taken = bytearray(len(units))
        self._picks: list[tuple[list[int], int]] = []
        self._shows_short_gaps = max_units is None
        self._slots = len(units) if max_units is None else max_units
        self.used = _RANGE_MARKER_TOKENS
        for at in pinned:
            self.used += self._take(at)

    def fill(self, wanted: Sequence[int], allowance: int) -> bool:
        """Take each wanted unit that fits with all that it needs. Return whether any did."""
        before = len(self._picks)
        for at in wanted:
            left = allowance - self.used
            if self._taken[at] or self.costs[at] - _RANGE_MARKER_TOKENS > left:
                continue
            if self._is_filler(at) and not (at and self._taken[at - 1]):
                continue
            group = self._with_needs(at, left + _RANGE_MARKER_TOKENS)
            if not group or len(group) > self._slots:
                continue
            cost = sum(map(self._take, group))
            if cost > left:
                self._release(group)
                continue
            self._picks.append((group, cost))
            self._slots -= len(group)
            self.used += cost
        return len(self._picks) > before

    def drop(self, tokens: int) -> bool:
        """Give up the latest picks until `tokens` are freed. Return False if there were none."""
        if not self._picks:
            return False
        goal = self.used - tokens
        while self._picks and self.used > goal:
            group, cost = self._picks.pop()
            self._release(group)
            self.used -= cost
        return True

    def shown(self) -> list[int]:
        """What was taken, and any gap that is shorter than its marker would be."""
        shown: list[int] = []
        taken, start = self._taken, 0
        while start <= len(taken):
            end = taken.find(1, start)
            end = len(taken) if end < 0 else end
            gap = range(start, end)
            if self._picks and self._is_short(start, end):
                needs = (need for at in gap for need in self._units[at].needs)
                if all(taken[need] or need in gap for need in needs):
                    shown += gap
            if end < len(taken):
                shown.append(end)
            start = end + 1
        return shown

    def _is_filler(self, at: int) -> bool:
        """One more line of a known pattern may lengthen a stretch, but is not worth a marker of its own."""
        return self._units[at].pattern >= 0 and self._scores[at] < _FILLER_SCORE

    def _with_needs(self, at: int, limit: int) -> list[int]:
        group, pending, cost = [], [at], 0
        while pending:
            at = pending.pop()
            if not self._taken[at] and at not in group:
                cost += self.costs[at]
                if cost > limit:
                    return []
                group.append(at)
                pending += self._units[at].needs
        return group

    def _take(self, at: int) -> int:
        """Take one unit and return what that adds: it may split, shorten or close a gap."""
        reach = _RANGE_MARKER_TOKENS + 1  # beyond this many units, a gap costs its marker in any case
        start = self._taken.rfind(1, max(0, at - reach), at) + 1 or max(0, at - reach)
        end = self._taken.find(1, at, at + reach + 1)
        end = min(len(self._taken), at + reach + 1) if end < 0 else end
        self._taken[at] = 1
        cost = self.costs[at]
        for tally, _ in self._units[at].states:
            cost += 0 if self._tallied[tally] else self._tallies.cost(tally)
            self._tallied[tally] += 1
        return cost + self._gap(start, at) + self._gap(at + 1, end) - self._gap(start, end)

    def _release(self, group: list[int]) -> None:
        for at in group:
            self._taken[at] = 0
            self._tallied.subtract(tally for tally, _ in self._units[at].states)

    def _gap(self, start: int, end: int) -> int:
        if start == end:
            return 0
        if self._is_short(start, end):
            return self._cost_before[end] - self._cost_before[start]
        return self._marker(start)

    def _is_short(self, start: int, end: int) -> bool:
        if start == end or not self._shows_short_gaps:
            return False
        return self._cost_before[end] - self._cost_before[start] <= self._marker(start)

    def _marker(self, at: int) -> int:
        unit = self._units[at]
        return _RANGE_MARKER_TOKENS if unit.line or unit.total else _COUNT_MARKER_TOKENS
