"""The one selector: fills a budget with the best units and marks every gap."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import accumulate

from tersely import _markers
from tersely._errors import ConfigError
from tersely._tokens import Tokenizer
from tersely.content._codecs.form import Form
from tersely.content._cutting.passages import likely_passages
from tersely.content._cutting.render import render
from tersely.content._cutting.tally import Tallies
from tersely.content._cutting.units import AHEAD_OF_PASSAGES, Tally, Unit

_RANGE_MARKER_TOKENS = 9
_LONGEST_SHORT_GAP = 24  # units: a longer gap costs its marker in any case
_LONG_NUMBER, _LONG_NUMBERS_TOKENS = 1000, 2  # from here on, each number of a range takes another token
_COUNT_MARKER_TOKENS = 6
_SIZE_PENALTY = 0.1  # of two units that score alike, the shorter goes first
_FILLER_SCORE = 0.15
_PADDING_SCORE = 0.5  # a counted unit that scores less was not singled out by the query, or by its place
_REFILLS = 2
_LEAST_GAIN_OF_GAP = 10  # tokens beyond its marker, where the budget is large enough to spare them
_BUDGET_PER_SPARE_TOKEN = 50


def select(
    units: Sequence[Unit],
    scores: Sequence[float],
    budget: int,
    tokenizer: Tokenizer,
    *,
    footer: str = "",
    pinned: Collection[int] = (),
    max_units: int | None = None,
    pads: bool = True,
    write: Callable[[list[int], Mapping[int, list[str]]], tuple[Form, int]] | None = None,
) -> tuple[Form, list[int], int]:
    """Return the text to show, of at most `budget` tokens, the indexes of the units in it, and its tokens.

    A unit with a negative score is shown only where another needs it. Pinned units are always shown,
    even past the budget, and do not count towards `max_units`. Unless it `pads`, it leaves room
    unused rather than fill it with more of what it has counted. `write` takes the place of `render`, and
    also returns the tokens.
    """
    tallies = Tallies(units, budget, tokenizer)
    choice = _Choice(
        units,
        scores,
        tokenizer,
        tallies,
        pinned,
        max_units,
        min(_LEAST_GAIN_OF_GAP, budget // _BUDGET_PER_SPARE_TOKEN),
    )
    wanted = [index for index, value in enumerate(scores) if value >= 0]
    if not pads:
        wanted = [index for index in wanted if not units[index].is_counted or scores[index] >= _PADDING_SCORE]
    priority = [
        value / max(cost, unit.unit_type.usual_tokens) ** _SIZE_PENALTY
        for value, cost, unit in zip(scores, choice.costs, units, strict=True)
    ]
    wanted.sort(key=priority.__getitem__, reverse=True)

    def measure(shown: list[int]) -> tuple[Form, list[int], int]:
        if write:
            text, size = write(shown, tallies.below(shown))
            return text, shown, size
        text = Form([render(units, shown, tallies.below(shown)), *filter(None, [footer])])
        return text, shown, tokenizer.count(text)

    if len(wanted) == len(units) and max_units is None and sum(choice.costs) < 1.5 * budget:
        text, shown, size = measure(list(range(len(units))))
        if size <= budget:
            return text, shown, size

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
                text = Form([_nothing_fits(budget, size, footer, tokenizer)])
                return text, [], tokenizer.count(text)
            return text, shown, size
        best = text, shown, size
        if budget - size < _COUNT_MARKER_TOKENS:
            break
        allowance = choice.used + budget - size
    return best or measure(choice.shown())


def _nothing_fits(budget: int, size: int, footer: str, tokenizer: Tokenizer) -> str:
    """A kind may count other things at another budget. The figure that was promised must work even so."""
    footer = footer and "\n" + footer
    enough = _RANGE_MARKER_TOKENS + tokenizer.count(footer)
    if budget < enough:
        raise ConfigError(
            f"A budget of {budget} tokens is too small to say what was left out. "
            f"Use at least {max(size, enough)}."
        )
    return _markers.omitted("everything") + footer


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
        least_gain: int,
    ) -> None:
        self._least_gain = least_gain
        self._units = units
        self._scores = scores
        likelihoods = [unit.likelihood for unit in units]
        self._likelihoods = likelihoods if any(likelihoods) else []
        self._tallies = tallies
        self._due: list[Tally] = []  # those with a unit on show that have no room yet
        self._caveats: Counter[str] = Counter()
        self._tokenizer = tokenizer
        self.costs = tokenizer.count_each(
            [f" {u.text}" if u.lead == " " else f"{u.text}\n{u.note}" for u in units]
        )
        self._cost_before = [0, *accumulate(self.costs)]
        self._taken = bytearray(len(units))
        self._picks: list[tuple[list[int] | Tally, int]] = []
        self._shows_short_gaps = max_units is None
        self._slots = len(units) if max_units is None else max_units
        self.used = _RANGE_MARKER_TOKENS
        for index in pinned:
            self.used += self._take(index)

    def fill(self, wanted: Sequence[int], allowance: int) -> bool:
        """Take the best units, then the likeliest passages, then any other unit. Return whether any fit."""
        before = len(self._picks)
        first = (
            [index for index in wanted if self._scores[index] >= AHEAD_OF_PASSAGES]
            if self._likelihoods
            else []
        )
        for index in first:
            self._pick(index, allowance)
        if self._likelihoods:
            self._admit_tallies(AHEAD_OF_PASSAGES, allowance)
            for passage in likely_passages(
                self._likelihoods, self.costs, self._taken, lambda: allowance - self.used
            ):
                for index in passage:
                    self._pick(index, allowance)
        for index in wanted:
            if not self._is_filler(index) or (index and self._taken[index - 1]):
                self._pick(index, allowance)
        self._admit_tallies(0.0, allowance)
        return len(self._picks) > before

    def _pick(self, index: int, allowance: int) -> None:
        """Take a unit if it fits with all that it needs."""
        if self._due:
            self._admit_tallies(self._scores[index], allowance)
        left = allowance - self.used
        if self._taken[index] or self.costs[index] - _RANGE_MARKER_TOKENS > left:
            return
        group = self._with_needs(index, left + _RANGE_MARKER_TOKENS)
        if not group or len(group) > self._slots:
            return
        cost = sum(map(self._take, group))
        if cost > left:
            self._release(group)
            return
        self._picks.append((group, cost))
        self._slots -= len(group)
        self.used += cost
        for tally, _ in (state for member in group for state in self._units[member].states):
            if tally not in self._tallies.named and tally not in self._due:
                self._due.append(tally)

    def drop(self, tokens: int) -> bool:
        """Give up the latest picks until `tokens` are freed. Return False if there were none."""
        if not self._picks:
            return False
        goal = self.used - tokens
        while self._picks and self.used > goal:
            pick, cost = self._picks.pop()
            if isinstance(pick, Tally):
                del self._tallies.named[pick]
            else:
                self._release(pick)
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
                needs = (need for index in gap for need in self._units[index].needs)
                if all(taken[need] or need in gap for need in needs):
                    shown += gap
            if end < len(taken):
                shown.append(end)
            start = end + 1
        # A blank line would only split one gap into two.
        on_show = set(shown)
        return [
            index for index in shown if self._units[index].text.strip() or on_show & {index - 1, index + 1}
        ]

    def _admit_tallies(self, score: float, allowance: int) -> None:
        for tally in [tally for tally in self._due if tally.score >= score]:
            self._due.remove(tally)
            cost = self._tallies.admit(tally, allowance - self.used)
            self._picks.append((tally, cost))
            self.used += cost

    def _is_filler(self, index: int) -> bool:
        """One more line of a known pattern may lengthen a stretch, but is not worth a marker of its own."""
        return self._units[index].pattern >= 0 and self._scores[index] < _FILLER_SCORE

    def _with_needs(self, index: int, limit: int) -> list[int]:
        group: dict[int, None] = {}
        pending, cost = [index], 0
        while pending:
            index = pending.pop()
            if not self._taken[index] and index not in group:
                cost += self.costs[index]
                if cost > limit:
                    return []
                group[index] = None
                pending += self._units[index].needs
        return list(group)

    def _take(self, index: int) -> int:
        """Take one unit and return what that adds: it may split, shorten or close a gap."""
        reach = _LONGEST_SHORT_GAP
        start = self._taken.rfind(1, max(0, index - reach), index) + 1 or max(0, index - reach)
        end = self._taken.find(1, index, index + reach + 1)
        end = min(len(self._taken), index + reach + 1) if end < 0 else end
        self._taken[index] = 1
        cost = self.costs[index]
        if caveat := self._units[index].caveat:
            cost += 0 if self._caveats[caveat] else self._tokenizer.count(caveat)
            self._caveats[caveat] += 1
        return cost + self._gap(start, index) + self._gap(index + 1, end) - self._gap(start, end)

    def _release(self, group: list[int]) -> None:
        for index in group:
            self._taken[index] = 0
            self._caveats[self._units[index].caveat] -= 1

    def _gap(self, start: int, end: int) -> int:
        if start == end:
            return 0
        if self._is_short(start, end):
            return self._cost_before[end] - self._cost_before[start]
        return self._marker(start)

    def _is_short(self, start: int, end: int) -> bool:
        if start == end or not self._shows_short_gaps:
            return False
        return self._cost_before[end] - self._cost_before[start] <= self._marker(start) + self._least_gain

    def _marker(self, index: int) -> int:
        unit = self._units[index]
        if unit.line >= _LONG_NUMBER:
            return _RANGE_MARKER_TOKENS + _LONG_NUMBERS_TOKENS
        return _RANGE_MARKER_TOKENS if unit.line or unit.total else _COUNT_MARKER_TOKENS
