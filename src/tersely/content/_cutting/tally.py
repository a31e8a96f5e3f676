"""Markers that say how the units of a cut divide over a field with few values, such as a status."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from tersely import _markers
from tersely._markers import counted
from tersely._tokens import Tokenizer
from tersely.content._cutting.units import Tally, Unit

_MARKER_CHARACTERS = 280  # a longer list goes on in another marker
_LONGEST_VALUE = 200


def count_by(units: Iterable[Unit], tally: Tally, values: Iterable[str]) -> None:
    """Have a cut say how `units` divide over their `values`. Call it before they are `grouped`."""
    for unit, value in zip(units, values, strict=True):
        unit.states += ((tally, value),)


class Tallies:
    """Each is written below the last of its units, if some of them are shown and some are not."""

    def __init__(self, units: Sequence[Unit], budget: int, tokenizer: Tokenizer) -> None:
        self._units, self._budget, self._tokenizer = units, budget, tokenizer
        self._totals: dict[Tally, Counter[str]] = defaultdict(Counter)
        self._ends: dict[Tally, int] = {}
        for index, unit in enumerate(units):
            for tally, value in unit.states:
                self._totals[tally][value] += 1
                self._ends[tally] = index
        self.named: dict[Tally, int] = {}  # how many values there is room for, in each that was admitted

    def admit(self, tally: Tally, left: int) -> int:
        """Name as many values as fit its share of the budget and what is `left`. Return their tokens."""
        totals, room = self._totals[tally], min(left, tally.share * self._budget)

        def cost(named: int) -> int:
            return self._tokenizer.count(_written(tally, totals, named) + "\n") if named else 0

        self.named[tally] = _most(lambda named: cost(named) <= room, min(len(totals), self._budget))
        return cost(self.named[tally])

    def below(self, shown: Sequence[int]) -> dict[int, list[str]]:
        """The markers, by the index of the unit that they follow."""
        seen: dict[Tally, Counter[str]] = defaultdict(Counter)
        for index in shown:
            for tally, value in self._units[index].states:
                seen[tally][value] += 1
        markers = defaultdict(list)
        for tally, counts in seen.items():
            omitted, named = self._totals[tally] - counts, self.named.get(tally)
            if omitted and named:
                counts = self._totals[tally] if tally.counts_all else omitted
                markers[self._end_of(self._ends[tally])].append(_written(tally, counts, named))
        return markers

    def _end_of(self, last: int) -> int:
        """A marker does not come between a unit and the lines that belong to it."""
        own = {last}
        for index in range(last + 1, len(self._units)):
            unit = self._units[index]
            if not own.isdisjoint(unit.needs):
                own.add(index)
            elif unit.score >= 0 or unit.needs:
                break
        return max(own)


def _most(fits: Callable[[int], bool], high: int) -> int:
    if fits(high):
        return high
    low = 0
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if fits(middle) else (low, middle)
    return low


def _written(tally: Tally, counts: Counter[str], named: int) -> str:
    listed = [(v, count) for v, count in counts.most_common(named) if len(v) <= _LONGEST_VALUE]
    amounts = [f"{' '.join(value.split()) or 'none'} ({count})" for value, count in listed]
    if others := len(counts) - len(listed):
        amounts.append(f"{counted(others, 'other')} ({counts.total() - sum(count for _, count in listed)})")
    what = f"all {counted(counts.total(), tally.noun)}" if tally.counts_all else f"omitted {tally.noun}s"
    lines: list[list[str]] = [[]]
    for amount in amounts:
        if lines[-1] and len(_markers.divided(what, tally.by, [*lines[-1], amount])) > _MARKER_CHARACTERS:
            lines.append([])
        lines[-1].append(amount)
    return "\n".join(
        _markers.divided("more" if index else what, tally.by, line) for index, line in enumerate(lines)
    )
