"""The bill for one conversation, request by request."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

from tersely._tokens import Tokenizer
from tersely.conversation import View, as_json, read_message
from tersely.replay._cache import Cache, Prefix
from tersely.replay._facts import Facts
from tersely.replay._parts import (
    UNRECORDED,
    deferred_definitions,
    message_parts,
    message_tokens,
    preamble_parts,
    split,
)
from tersely.replay._prices import CACHED, Prices
from tersely.replay._recordings import Conversation
from tersely.replay._strategies import Change, Strategy, expand_tool_for
from tersely.replay._usage import compare

FETCH_TOKENS = 600  # a call that searches for a missing fact, and its answer


class Charge(NamedTuple):
    """One request. A missing fact makes a further one necessary, which is priced in two ways."""

    tokens: int
    cached: int
    cost: float
    fetch_cost: float  # if a small search finds the fact
    refetch_cost: float  # if its whole result is read again, and stays in the history from then on
    is_edit: bool
    facts: int
    facts_lost: int
    wasted: float  # the part of its cost that a working cache would have saved


class Meter:
    """Measures each text of a conversation once, however many requests and strategies send it."""

    def __init__(self, conversation: Conversation, prices: Prices) -> None:
        self.count = cache(Tokenizer().count)
        self._conversation = conversation
        self.prices = prices.for_recording(conversation.request.model, conversation.caches_for_an_hour)
        self._as_billed = self.prices.without_caching() if conversation.lacks_marks else self.prices
        transcript, request = conversation.transcript, conversation.request
        system = as_json(request.system or "")
        self._facts = Facts(transcript.views, conversation.lengths, system)
        self.preamble = preamble_parts(request, self.count)
        self._preamble = round(sum(tokens for _, tokens in self.preamble))
        self._deferred = deferred_definitions(request)
        pairs = zip(transcript.messages, transcript.views, strict=True)
        own_sizes = [message_tokens(*pair, self.count, self._deferred) for pair in pairs]
        self._parts = message_parts(transcript, own_sizes, self.count)
        sizes = list(accumulate(own_sizes, initial=self._preamble))
        self.usage = compare({n: sizes[n] for n in conversation.lengths}, conversation.usage)

    def charges(self, changes: Iterator[Change], strategy: Strategy) -> Iterator[Charge]:
        conversation, cost, scale = self._conversation, self._as_billed.cost, self.usage.scale
        tool = expand_tool_for(conversation) if strategy.offers_expand else None
        prefixes = [Prefix(self._preamble + (self.count(as_json(tool)) if tool else 0), 0)]
        held = Cache(needs_breakpoints=self.prices.needs_breakpoints)
        joins_runs = conversation.transcript.wire.name != "bedrock" and not self.prices.is_on_bedrock
        shown: list[frozenset[str]] = []
        visible, refetched = Counter[str](), _Refetched(self._facts, self.count)
        lengths, lacked = conversation.lengths, 0
        for at, (kept, messages) in enumerate(changes):
            is_edit = kept < len(shown)
            del prefixes[kept + 1 :]
            while len(shown) > kept:
                visible.subtract(shown.pop())
            for message in messages:
                view, (tokens, blocks) = read_message(message)[0], prefixes[-1]
                tokens += message_tokens(message, view, self.count, self._deferred)
                prefixes.append(Prefix(tokens, blocks + _blocks(message, view, joins_runs)))
                original = conversation.transcript.views[len(shown)] if strategy.is_stable else None
                shown.append(self._facts.shown_by(view, original))
                visible.update(shown[-1])
            cached = round(scale * held.read(prefixes, kept)) + lacked
            lacked = self.usage.lacking[lengths[at]]
            if at == 0 and conversation.cached:
                continue  # it only fills the cache
            cached, lost_cache = (0, cached) if self._misses_cache(at) else (cached, 0)
            tokens, needed = round(scale * prefixes[-1].tokens) + lacked, self._facts.needed[at]
            lost = {fact: source for fact, source in needed.items() if not visible[fact]}
            carried, again = round(scale * refetched.tokens), round(scale * refetched.add(lost))
            plain = cost(cached, tokens - cached)
            dearer = cost(cached + carried, tokens - cached) + (cost(tokens + carried, again) if again else 0)
            fetch_cost = cost(tokens, FETCH_TOKENS) if lost else 0.0
            yield Charge(
                tokens,
                cached,
                plain,
                fetch_cost,
                dearer - plain,
                is_edit,
                len(needed),
                len(lost),
                plain - self.prices.cost(cached + lost_cache, tokens - cached - lost_cache),
            )

    def cost_by_part(self, charges: Sequence[Charge]) -> dict[str, float]:
        """What these, the charges for the conversation as it was recorded, are for."""
        costs, sizes, done = defaultdict[str, float](float), defaultdict(float, self.preamble), 0
        for length, charge in zip(self._conversation.requests, charges, strict=True):
            new = [part for parts in self._parts[done:length] for part in parts]
            # The messages of the request before are taken together, since they are cached alike.
            lacking = (UNRECORDED, self.usage.lacking[length] / self.usage.scale)
            tokens = {CACHED: charge.cached, self.prices.written: charge.tokens - charge.cached}
            for (name, kind), count in split([lacking, *sizes.items(), *new], tokens).items():
                costs[name] += self._as_billed.of({kind: count}, charge.tokens)
            for name, size in new:
                sizes[name] += size
            done = length
        return costs

    def _misses_cache(self, number: int) -> bool:
        conversation = self._conversation
        return conversation.lacks_marks or (number == 1 and conversation.changes_setting)


class _Refetched:
    """The results that the agent would have read again."""

    def __init__(self, facts: Facts, count: Callable[[str], int]) -> None:
        self.tokens = 0
        self._facts = facts
        self._count = count
        self._shown: set[str] = set()

    def add(self, lost: dict[str, str]) -> int:
        """Read the result that holds each fact, unless one that was read does. Return the tokens."""
        before = self.tokens
        for fact, source in sorted(lost.items()):
            if fact not in self._shown:
                self._shown |= self._facts.in_text(source)
                self.tokens += self._count(source)
        return self.tokens - before


def _blocks(message: Any, view: View, joins_runs: bool) -> int:
    """For Anthropic, but not for Bedrock, a run of calls or of results is one position."""
    content = message.get("content") if isinstance(message, dict) else None
    blocks = len(content) if isinstance(content, list) else len(view.calls) + bool(view.text) or 1
    return max(1, blocks - max(len(view.calls) + len(view.results) - 1, 0) * joins_runs)
