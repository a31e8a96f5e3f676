"""The bill for one conversation, request by request."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from tersely._tokens import MESSAGE_TOKENS, Tokenizer
from tersely.conversation import (
    EXPAND_TOOL_DESCRIPTION,
    EXPAND_TOOL_NAME,
    View,
    as_json,
    expand_tool_schema,
    read_message,
)
from tersely.replay._facts import Facts
from tersely.replay._prices import Prices
from tersely.replay._recordings import Conversation
from tersely.replay._strategies import Change

FETCH_TOKENS = 600  # a call that gets a missing fact back, and its answer


class Charge(NamedTuple):
    """One request."""

    tokens: int
    cached: int
    cost: float
    fetch_cost: float  # of the further request that a missing fact makes necessary
    is_edit: bool
    facts: int
    facts_lost: int


class _Sent(NamedTuple):
    tokens_so_far: int
    facts: frozenset[str]


class Meter:
    """Measures each text of a conversation once, however many requests and strategies send it."""

    def __init__(self, conversation: Conversation, prices: Prices) -> None:
        self.count = cache(Tokenizer().count)
        self._conversation = conversation
        self._prices = prices
        self._facts = Facts(conversation.transcript.views, conversation.requests, conversation.system)

    def charges(self, changes: Iterator[Change], *, offers_expand: bool) -> Iterator[Charge]:
        """What a request shares with the one before is read from the cache, and the rest is written."""
        preamble = self._preamble_tokens(offers_expand)
        sent: list[_Sent] = []
        visible = Counter[str]()
        for (kept, messages), needed in zip(changes, self._facts.needed, strict=True):
            is_first, is_edit = not sent, kept < len(sent)
            while len(sent) > kept:
                visible.subtract(sent.pop().facts)
            tokens = sent[-1].tokens_so_far if sent else preamble
            cached = 0 if is_first else tokens
            for message in messages:
                size, facts = self._measure(message)
                tokens += size
                visible.update(facts)
                sent.append(_Sent(tokens, facts))
            lost = sum(not visible[fact] for fact in needed)
            cost = self._prices.cost(cached, tokens - cached)
            fetch_cost = self._prices.cost(tokens, FETCH_TOKENS) if lost else 0.0
            yield Charge(tokens, cached, cost, fetch_cost, is_edit, len(needed), lost)

    def _measure(self, message: Any) -> tuple[int, frozenset[str]]:
        view, _ = read_message(message)
        return message_tokens(message, view, self.count), self._facts.shown_by(view)

    def _preamble_tokens(self, offers_expand: bool) -> int:
        conversation = self._conversation
        texts = [conversation.system, conversation.tools]
        if offers_expand and (conversation.tools or conversation.transcript.answers):
            wire, schema = conversation.transcript.wire, expand_tool_schema()
            texts.append(as_json(wire.tool_definition(EXPAND_TOOL_NAME, EXPAND_TOOL_DESCRIPTION, schema)))
        return sum(map(self.count, texts))


def message_tokens(message: Any, view: View, count: Callable[[str], int]) -> int:
    texts = [view.text, view.thinking, *view.result_texts]
    texts += [part for call in view.calls for part in (call.name, call.arguments)]
    texts += [as_json(change.entries) for change in view.tool_changes]
    if view.role == "unknown":
        texts.append(as_json(message))
    return MESSAGE_TOKENS + sum(map(count, texts))
