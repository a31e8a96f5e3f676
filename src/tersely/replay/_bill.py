"""The bill for one conversation, request by request."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

from tersely._tokens import MESSAGE_TOKENS, Tokenizer
from tersely.conversation import View, as_json, read_message
from tersely.replay._cache import Cache, Prefix
from tersely.replay._facts import Facts
from tersely.replay._prices import Prices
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


class Meter:
    """Measures each text of a conversation once, however many requests and strategies send it."""

    def __init__(self, conversation: Conversation, prices: Prices) -> None:
        self.count = cache(Tokenizer().count)
        self._conversation = conversation
        self.prices = prices.for_recording(conversation.request.model, conversation.caches_for_an_hour)
        transcript, request = conversation.transcript, conversation.request
        system = as_json(request.system or "")
        self._facts = Facts(transcript.views, conversation.lengths, system)
        self._preamble = self.count(system) + self.count(_loaded_tools(request.tools))
        pairs = zip(transcript.messages, transcript.views, strict=True)
        sizes = list(
            accumulate((message_tokens(*pair, self.count) for pair in pairs), initial=self._preamble)
        )
        self.usage = compare({n: sizes[n] for n in conversation.lengths}, conversation.usage)

    def charges(self, changes: Iterator[Change], strategy: Strategy) -> Iterator[Charge]:
        conversation, cost, scale = self._conversation, self.prices.cost, self.usage.scale
        tool = expand_tool_for(conversation) if strategy.offers_expand else None
        prefixes = [Prefix(self._preamble + (self.count(as_json(tool)) if tool else 0), 0)]
        held = Cache(needs_breakpoints=self.prices.needs_breakpoints)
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
                tokens += message_tokens(message, view, self.count)
                prefixes.append(Prefix(tokens, blocks + _blocks(message, view)))
                original = conversation.transcript.views[len(shown)] if strategy.is_stable else None
                shown.append(self._facts.shown_by(view, original))
                visible.update(shown[-1])
            cached = round(scale * held.read(prefixes, kept)) + lacked
            lacked = self.usage.lacking[lengths[at]]
            if at == 0 and conversation.cached:
                continue  # it only fills the cache
            tokens, needed = round(scale * prefixes[-1].tokens) + lacked, self._facts.needed[at]
            lost = {fact: source for fact, source in needed.items() if not visible[fact]}
            carried, again = round(scale * refetched.tokens), round(scale * refetched.add(lost))
            plain = cost(cached, tokens - cached)
            dearer = cost(cached + carried, tokens - cached) + (cost(tokens + carried, again) if again else 0)
            fetch_cost = cost(tokens, FETCH_TOKENS) if lost else 0.0
            yield Charge(tokens, cached, plain, fetch_cost, dearer - plain, is_edit, len(needed), len(lost))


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


def message_tokens(message: Any, view: View, count: Callable[[str], int]) -> int:
    texts = [view.text, view.thinking, *view.result_texts]
    texts += [part for call in view.calls for part in (call.name, call.arguments)]
    added = (as_json(change.entries) for change in view.tool_changes)
    texts += [tools for tools in added if tools not in view.thinking]  # some wires measure them there
    if view.role == "unknown":
        texts.append(as_json(message))
    return MESSAGE_TOKENS + sum(map(count, texts))


def _blocks(message: Any, view: View) -> int:
    content = message.get("content") if isinstance(message, dict) else None
    return len(content) if isinstance(content, list) else len(view.calls) + bool(view.text) or 1


def _loaded_tools(tools: object) -> str:
    """The model neither sees nor pays for a deferred tool until it has searched for it."""
    if isinstance(tools, list):
        tools = [tool for tool in tools if not (isinstance(tool, dict) and tool.get("defer_loading"))]
    return as_json(tools) if tools else ""
