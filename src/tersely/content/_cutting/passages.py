"""Chooses runs of units that are likely to be needed whole. Each gap has a price, so the runs are few."""

from collections.abc import Callable, Iterator, Sequence
from heapq import nlargest
from itertools import accumulate, groupby

_GAP_TOKENS = 60  # what a gap is charged: its marker, and the reader's trouble in crossing it
_MARKER_TOKENS = 10
_LEAST_PRICE = 0.00005  # value for each token. What is worth less stays out, even if there is room.
_SEARCH_STEPS = 8
_USUAL_TOKENS, _LENGTH_POWER = 15, 0.8
_CONTRAST = 4  # the power to which likelihoods are raised, so that one sure passage beats many doubtful ones
_REACH = 3
_MARGIN = 4  # units on each side of a likely one that may join its passage
_SMALLEST_PASSAGE = 25  # tokens


def likely_passages(
    likelihoods: Sequence[float], costs: Sequence[int], taken: bytearray, left: Callable[[], int]
) -> Iterator[range]:
    """Yield the passages to take, the likeliest first. `left` gives the tokens that remain as they are taken.

    The price of a token is raised until the passages that are worth their price just about fit.
    """
    room = left()
    if room < _SMALLEST_PASSAGE:
        return
    candidates = _candidates(likelihoods, costs, taken, room)
    likelihoods = _values(candidates, likelihoods, costs)
    gap = min(_GAP_TOKENS, _MARKER_TOKENS + room / 30)
    low, high = _LEAST_PRICE, 0.25
    best = _runs(candidates, likelihoods, costs, taken, low, gap)
    for _ in range(_SEARCH_STEPS if _cost(best, costs, taken) > room else 0):
        price = (low * high) ** 0.5
        runs = _runs(candidates, likelihoods, costs, taken, price, gap)
        if _cost(runs, costs, taken) > room:
            low, best = price, runs
        else:
            high = price

    def density(run: range) -> float:
        return sum(likelihoods[index] for index in run if not taken[index]) / (
            _cost([run], costs, taken) + gap
        )

    for run in sorted(best, key=density, reverse=True):
        if left() >= _SMALLEST_PASSAGE:
            part = _best_part(run, likelihoods, costs, taken, left())
            # The far end goes first if the estimate proves too low.
            yield part if likelihoods[part.start] >= likelihoods[part.stop - 1] else part[::-1]


def _values(candidates: list[int], likelihoods: Sequence[float], costs: Sequence[int]) -> list[float]:
    """A passage is needed whole, so a long unit counts for more, and so does one between likely ones."""
    values = [0.0] * len(costs)
    for index in candidates:
        above, below = (
            likelihoods[max(0, index - _REACH) : index + 1],
            likelihoods[index : index + _REACH + 1],
        )
        values[index] = (
            min(max(above), max(below)) ** _CONTRAST * max(1, costs[index] / _USUAL_TOKENS) ** _LENGTH_POWER
        )
    return values


def _candidates(likelihoods: Sequence[float], costs: Sequence[int], taken: bytearray, room: int) -> list[int]:
    """The likeliest units and their neighbours. Leaving out the rest keeps the search quick on a long log."""
    near: set[int] = set()
    for index in nlargest(room // 6 + 20, range(len(costs)), key=likelihoods.__getitem__):
        near.update(range(max(0, index - _MARGIN), min(len(costs), index + _MARGIN + 1)))
    return sorted(near)


def _runs(
    candidates: list[int],
    likelihoods: Sequence[float],
    costs: Sequence[int],
    taken: bytearray,
    price: float,
    gap: float,
) -> list[range]:
    """The runs whose likelihood most exceeds the price of their tokens and gaps (the Viterbi algorithm)."""
    gap *= price
    lead, previous = (
        -gap,
        -2,
    )  # how much better the best choice that shows the last unit is than one that hides it
    leads = []
    for index in candidates:
        lead = -gap if index != previous + 1 else min(0.0, max(-gap, lead))
        lead += gap + 1 if taken[index] else likelihoods[index] - price * costs[index]
        leads.append(lead)
        previous = index
    shown: list[int] = []
    for index, lead in zip(reversed(candidates), reversed(leads), strict=True):
        if lead > (-gap if shown and shown[-1] == index + 1 else 0.0):
            shown.append(index)
    runs = (
        [index for _, index in run]
        for _, run in groupby(enumerate(reversed(shown)), lambda pair: pair[1] - pair[0])
    )
    return [range(run[0], run[-1] + 1) for run in runs]


def _cost(runs: list[range], costs: Sequence[int], taken: bytearray) -> int:
    gaps = sum(taken.find(1, run.start, run.stop) < 0 for run in runs)
    return gaps * _MARKER_TOKENS + sum(costs[index] for run in runs for index in run if not taken[index])


def _best_part(
    run: range, likelihoods: Sequence[float], costs: Sequence[int], taken: bytearray, room: int
) -> range:
    """The run if it fits, or else its likeliest stretch that does."""
    spent = [0, *accumulate(0 if taken[index] else costs[index] for index in run)]
    gained = [0.0, *accumulate(likelihoods[index] for index in run)]
    best, start = (0.0, run[:1]), 0
    for end in range(1, len(run) + 1):
        while start < end and spent[end] - spent[start] > room - _MARKER_TOKENS:
            start += 1
        if gained[end] - gained[start] > best[0]:
            best = gained[end] - gained[start], run[start:end]
    return best[1]
