"""What the counted requests cost: in all, by part, and for each conversation of a holdout."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from math import sqrt
from statistics import fmean, variance
from typing import Any

from tersely._errors import ConfigError
from tersely.conversation import CACHE_BROKEN, CACHE_OFF
from tersely.integrations.stats._counts import (
    CONVERSATION,
    REPLIES,
    REPORTED,
    REQUESTS,
    STARTS,
    WITHOUT_US,
    Bill,
    Counts,
)
from tersely.replay import CACHED, Prices, choose_prices, parts

FEWEST_CONVERSATIONS = 20  # on each side of a holdout
_ADVICE = {CACHE_OFF: parts.TURN_CACHE_ON, CACHE_BROKEN: parts.MEND_CACHE}


class Pricing:
    """In dollars if every model is known, and otherwise in tokens at each model's plain input price."""

    def __init__(self, bills: Iterable[Bill], read: float | None = None, write: float | None = None) -> None:
        self.default = choose_prices(None, read=read, write=write)

        @cache
        def prices_of(model: str) -> Prices:
            with suppress(ConfigError):  # it has no known price, or the extra is missing
                return choose_prices(model or None, read=read, write=write)
            return self.default

        self._prices_of = prices_of
        known = [prices_of(model) for bill in bills for model, *_ in bill]
        self.in_dollars = bool(known) and all(prices.in_dollars for prices in known)

    def costs(self, bill: Bill, *, as_kind: str = "") -> dict[str, float]:
        """By what they are of. With `as_kind`, as if every token had been taken so."""
        costs = defaultdict[str, float](float)
        for (model, size, name, kind), amount in bill.items():
            if name != REQUESTS and kind not in (REQUESTS, STARTS):
                prices = self._prices_of(model)
                prices = prices if self.in_dollars else prices.in_tokens()
                costs[name] += prices.of({as_kind or kind: amount}, size)
        return costs

    def dollars(self, bill: Bill) -> dict[str, float]:
        """With and without us, of those models that have a price."""
        known = {key: amount for key, amount in bill.items() if self._prices_of(key[0]).in_dollars}
        return Pricing([known]).total(known) if known else {}

    def total(self, bill: Bill) -> dict[str, float]:
        costs = self.costs(bill)
        before, after = costs[WITHOUT_US], sum(_parts_in(costs).values())
        digits = 6 if self.in_dollars else 2
        return {
            "before": round(before, digits),
            "after": round(after, digits),
            "saved_ratio": 1 - after / before if before else 0.0,
            "output": round(costs[REPLIES], digits),
            "requests_with_usage": round(
                sum(n for key, n in bill.items() if key[2:] == (REQUESTS, REPORTED))
            ),
        }

    def by_part(self, bill: Bill) -> dict[str, float]:
        return dict(sorted(_parts_in(self.costs(bill)).items(), key=lambda item: -item[1]))

    def next_step(self, counts: Counts, others: Iterable[parts.Advice] = ()) -> str:
        costs, cached = self.costs(counts.bill), self.costs(counts.bill, as_kind=CACHED)
        steps = [parts.Advice(costs[code] - cached[code], words) for code, words in _ADVICE.items()]
        definitions = sum(tokens for key, tokens in counts.bill.items() if key[2] == parts.DEFINITIONS)
        return parts.best_step(_parts_in(costs), definitions / (counts.requests or 1), [*steps, *others])

    def comparison(self, ours: Bill, held_out: Bill) -> dict[str, Any] | None:
        """Of the cost, replies included, and of the requests, for each conversation."""
        sides = self._conversations(ours), self._conversations(held_out)
        if not any(sides):
            return None
        is_enough = min(map(len, sides)) >= FEWEST_CONVERSATIONS
        figures = {
            name: _difference(*([pair[index] for pair in side] for side in sides)) if is_enough else None
            for index, name in enumerate(("cost", "requests"))
        }
        return {
            "conversations": len(sides[0]),
            "held_out": len(sides[1]),
            "too_few": not is_enough,
            **figures,
        }

    def _conversations(self, bill: Bill) -> list[tuple[float, float]]:
        """Those that open with the same words are on the same side, so they count as one, by their mean."""
        requests = defaultdict[tuple[str, str], float](float)
        for (_, _, name, kind), amount in bill.items():
            requests[name, kind] += amount
        return [
            (cost / requests[name, STARTS], requests[name, REQUESTS] / requests[name, STARTS])
            for name, cost in self.costs(bill).items()
            if name.startswith(CONVERSATION) and requests[name, STARTS]
        ]


def _parts_in(costs: dict[str, float]) -> dict[str, float]:
    others = (WITHOUT_US, REPLIES, *_ADVICE)
    return {
        name: cost for name, cost in costs.items() if name not in others and not name.startswith(CONVERSATION)
    }


def _difference(ours: list[float], held_out: list[float]) -> dict[str, Any]:
    """The two means, and Welch's 95% interval for their difference."""
    error = sqrt(variance(ours) / len(ours) + variance(held_out) / len(held_out))
    margin = (1.96 + 2.6 / (min(len(ours), len(held_out)) - 1)) * error  # Student's t, to two digits
    difference = fmean(ours) - fmean(held_out)
    return {
        "with": fmean(ours),
        "held_out": fmean(held_out),
        "interval": [difference - margin, difference + margin],
    }
