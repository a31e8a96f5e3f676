"""Every conversation under every strategy, summed up."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from tersely.conversation import Transcript
from tersely.replay._bill import Charge, Meter
from tersely.replay._parts import DEFINITIONS, MEND_CACHE, TURN_CACHE_ON, Advice, best_step
from tersely.replay._prices import Prices
from tersely.replay._recordings import Conversation, Recordings
from tersely.replay._strategies import Change, Strategy

_LARGEST_RESULTS = 8


@dataclass
class Totals:
    """What one strategy came to."""

    strategy: Strategy
    tokens: int = 0
    cached_tokens: int = 0
    fetch_cost: float = 0
    refetch_cost: float = 0
    edits: int = 0
    facts: int = 0
    facts_visible: int = 0
    cost_at: list[float] = field(default_factory=list)  # of all first requests, all second ones, ...

    @property
    def cost(self) -> float:
        return sum(self.cost_at)

    @property
    def cost_if_refetched(self) -> float:
        return self.cost - self.fetch_cost + self.refetch_cost

    def add(self, position: int, charge: Charge) -> None:
        if position == len(self.cost_at):
            self.cost_at.append(0)
        self.cost_at[position] += charge.cost + charge.fetch_cost
        self.fetch_cost += charge.fetch_cost
        self.refetch_cost += charge.refetch_cost
        self.tokens += charge.tokens
        self.cached_tokens += charge.cached
        self.edits += charge.is_edit
        self.facts += charge.facts
        self.facts_visible += charge.facts - charge.facts_lost


@dataclass(frozen=True)
class Form:
    text: str
    tokens: int


@dataclass(frozen=True)
class ToolResult:
    place: str
    tool: str
    arguments: str
    original: Form
    sent: tuple[Form, ...]  # by each stable strategy


@dataclass
class ToolTotals:
    results: int = 0
    tokens: int = 0
    sent: dict[str, int] = field(default_factory=lambda: defaultdict(int))  # by the strategy's key


class Study:
    """Call `run`, and then read the attributes."""

    def __init__(self, recordings: Recordings, strategies: Sequence[Strategy], prices: Prices) -> None:
        self.recordings = recordings
        self.conversations = recordings.conversations
        self.prices = prices
        self.totals = [Totals(strategy) for strategy in strategies]
        self.baseline = self.totals[0]
        self.stable = [strategy for strategy in strategies if strategy.is_stable]
        self.requests = sum(len(conversation.requests) for conversation in self.conversations)
        self.tools: dict[str, ToolTotals] = defaultdict(ToolTotals)
        self.largest: list[ToolResult] = []
        self.prices_used: set[Prices] = set()
        self.parts: dict[str, float] = defaultdict(float)  # what the bill as recorded is for
        self._definition_tokens = 0.0  # of all requests together
        self._wasted: dict[str, float] = defaultdict(float)  # by the advice on how to save it
        self.overstated = 0  # conversations whose agent sent much less than it recorded

    def run(self, advance: Callable[[int], None]) -> None:
        """`advance` is called once for each request under each strategy."""
        for conversation in self.conversations:
            meter = Meter(conversation, self.prices)
            self.prices_used.add(meter.prices)
            self.overstated += meter.usage.is_overstated
            last_requests: dict[str, list[Any]] = {}
            for totals in self.totals:
                strategy = totals.strategy
                changes = strategy.changes(conversation, self.recordings.warn)
                if strategy.is_stable:
                    changes = _applied_to(last_requests.setdefault(strategy.key, []), changes)
                charges = []
                for at, charge in enumerate(meter.charges(changes, strategy)):
                    totals.add(at, charge)
                    charges.append(charge)
                    advance(1)
                if totals is self.baseline:
                    self._add_parts(conversation, meter, charges)
            self._add_results(conversation, list(last_requests.values()), meter.count)
        self.tools = dict(sorted(self.tools.items(), key=lambda item: -item[1].tokens))
        self.parts = dict(sorted(self.parts.items(), key=lambda item: -item[1]))

    def next_step(self) -> str:
        steps = [Advice(cost, words) for words, cost in self._wasted.items()]
        for totals in self.totals:
            if totals.strategy.is_stable:
                saving = self.baseline.cost - totals.cost_if_refetched
                steps.append(Advice(saving, f"shrink tool results with {totals.strategy.name}."))
        return best_step(self.parts, self._definition_tokens / (self.requests or 1), steps)

    def _add_parts(self, conversation: Conversation, meter: Meter, charges: list[Charge]) -> None:
        for name, cost in meter.cost_by_part(charges).items():
            self.parts[name] += cost
        self._definition_tokens += dict(meter.preamble)[DEFINITIONS] * len(charges)
        wasted = sum(charge.wasted for charge in charges)
        self._wasted[TURN_CACHE_ON if conversation.lacks_marks else MEND_CACHE] += wasted

    def bill_saved(self, totals: Totals) -> float:
        return saved(self.baseline.cost, totals.cost)

    def bill_saved_if_refetched(self, totals: Totals) -> float:
        return saved(self.baseline.cost, totals.cost_if_refetched)

    def tokens_saved(self, totals: Totals) -> float:
        return saved(self.baseline.tokens, totals.tokens)

    def _add_results(
        self, conversation: Conversation, last_requests: Sequence[list[Any]], count: Callable[[str], int]
    ) -> None:
        sent_answers = [Transcript(messages).answers for messages in last_requests]
        for answers in zip(conversation.transcript.answers, *sent_answers, strict=False):
            if not conversation.cached <= answers[0].position < conversation.requests[-1]:
                continue  # it is counted elsewhere, or was never sent
            texts = (answer.result.texts for answer in answers)
            original, *sent = (Form("\n".join(parts), sum(map(count, parts))) for parts in texts)
            call = answers[0].call
            name = call.name if call and call.name else "(unknown tool)"
            tool = self.tools[name]
            tool.results += 1
            tool.tokens += original.tokens
            for strategy, form in zip(self.stable, sent, strict=True):
                tool.sent[strategy.key] += form.tokens
            if sent and original.tokens and all(original != other.original for other in self.largest):
                place = f"{conversation.place}, message {answers[0].position + 1}"
                self.largest.append(
                    ToolResult(place, name, call.arguments if call else "", original, (*sent,))
                )
                self.largest.sort(key=lambda result: -result.original.tokens)
                del self.largest[_LARGEST_RESULTS:]


def saved(before: float, after: float) -> float:
    """Signed: negative where it came to more."""
    return 1 - after / before if before else 0.0


def _applied_to(request: list[Any], changes: Iterator[Change]) -> Iterator[Change]:
    for change in changes:
        request[change.kept :] = change.messages
        yield change
