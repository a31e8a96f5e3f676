"""Adds up the requests that the provider accepted, and writes the sums to the stats in the background."""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Mapping, Sequence

from tersely.conversation import CACHE_OFF
from tersely.integrations import stats
from tersely.integrations.proxy._measure import Measure, Prefix
from tersely.integrations.proxy._rewrite import Rewritten
from tersely.integrations.stats import WHOLE_REQUESTS, Counts
from tersely.replay import CACHED, OUTPUT, PLAIN, WRITTEN, WRITTEN_FOR_AN_HOUR, parts

_MOST_PREFIXES = 100_000
_WRITE_EVERY_SECONDS = 0.2
_PRICE_TIERS = (0, 128_001, 200_001, 272_001)  # sizes of a request from which some models cost more

Tokens = Mapping[str, float]  # by how the provider took them


class _ProviderCache:
    """What a request shares with an earlier one is read from the cache, and the rest is written."""

    def __init__(self) -> None:
        self._keys = OrderedDict[int, None]()

    def holds(self, prefixes: Sequence[Prefix]) -> bool:
        return prefixes[-1].key in self._keys

    def send(self, prefixes: Sequence[Prefix], *, is_marked: bool) -> Tokens:
        cached = next((tokens for key, tokens in reversed(prefixes) if key in self._keys), 0)
        for key, _ in prefixes:
            self._keys[key] = None
            self._keys.move_to_end(key)
        while len(self._keys) > _MOST_PREFIXES:
            self._keys.popitem(last=False)
        total = prefixes[-1].tokens
        return {CACHED: cached, WRITTEN: total - cached} if is_marked else {PLAIN: total}


class Ledger:
    """`command` is whose saving this is in the stats. With None, nothing is written."""

    def __init__(self, command: str | None, *, is_shadow: bool = False) -> None:
        self.total = Counts()
        self._command = stats.SHADOW if is_shadow else command or ""
        self.is_shadow = is_shadow
        self._without_us, self._with_us = _ProviderCache(), _ProviderCache()
        self._writer = _Writer() if command else None

    def add(self, result: Rewritten, usage: Tokens | None, faults: Sequence[str]) -> tuple[Tokens, Tokens]:
        """Return the request's tokens without us and with us. `faults` are codes of cache warnings."""
        request = result.measure
        assert request
        tools = request.tools
        if self._with_us.holds(request.sent):  # asked again: its tokens count, but nothing in it is new
            tools = {name: _tokens_of(counts) for name, counts in tools.items()}
        whole = sum(tools.values(), Counts(requests=1))
        whole.tokens_before, whole.tokens_after = request.without_us[-1].tokens, request.sent[-1].tokens
        after = self._with_us.send(request.sent, is_marked=request.is_marked[1])
        before = (
            {}
            if request.only_expands
            else self._without_us.send(request.without_us, is_marked=request.is_marked[0])
        )
        reported = {kind: count for kind, count in (usage or {}).items() if kind != OUTPUT}
        if reported and self.is_shadow:
            before, after = reported, _alternative(reported, before or after, after, _adds_marks(request))
        elif reported:
            before, after = before and _alternative(reported, after, before, _adds_marks(request)), reported

        really = before if self.is_shadow else after
        entries: dict[tuple[str, str], float] = {
            (stats.REQUESTS, stats.REPORTED if usage else stats.ESTIMATED): 1
        }
        entries |= {(stats.WITHOUT_US, kind): count for kind, count in before.items()}
        entries |= parts.split(request.sent_parts, after)
        entries[stats.REPLIES, OUTPUT] = (usage or {}).get(OUTPUT, 0)
        for code in faults[:1]:  # all but the latest exchange could have been read from the cache
            reusable = sum(really.values()) * request.answered_share - really.get(CACHED, 0)
            entries[code, PLAIN if code == CACHE_OFF else WRITTEN] = max(reusable, 0)
        if result.conversation:
            name = stats.CONVERSATION + result.conversation
            entries |= {(name, kind): count for kind, count in (usage or after).items()}
            entries |= {(name, stats.REQUESTS): 1, (name, stats.STARTS): not request.as_received.place_before}
        tier = max(tier for tier in _PRICE_TIERS if tier <= sum(really.values()))
        whole.bill = {(request.model, tier, *key): count for key, count in entries.items() if count}

        self.total += whole.without_conversations()
        if self._writer:
            self._writer.add(
                stats.HOLDOUT if result.is_held_out else self._command, {**tools, WHOLE_REQUESTS: whole}
            )
        return before, after

    def close(self) -> bool:
        """Return whether all has been written."""
        return self._writer is None or self._writer.close()


def _adds_marks(request: Measure) -> bool:
    return request.is_marked[0] != request.is_marked[1]


def _alternative(reported: Tokens, sent: Tokens, other: Tokens, marks_differ: bool) -> Tokens:
    """The tokens of the request that was not sent, from the usage of the one that was and estimates of both.

    The difference between the two counts as cached only as far as the provider's cache really served.
    """
    total, estimated = sum(reported.values()), sum(sent.values()) or 1
    scale = min(total / estimated, 1)  # more may be images, or history that the provider keeps
    extra = max(scale * (sum(other.values()) - estimated), -total)
    if marks_differ:
        return {kind: (total + extra) * count / (sum(other.values()) or 1) for kind, count in other.items()}
    expected = sent.get(CACHED, 0)
    served = min(reported[CACHED] / (scale * expected), 1) if expected else 0
    # A proxy that has just started knows nothing of what is cached.
    cached = (
        served * scale * (other.get(CACHED, 0) - expected) if expected else extra * reported[CACHED] / total
    )
    fresh = max((WRITTEN, WRITTEN_FOR_AN_HOUR), key=reported.__getitem__)
    changes = {CACHED: cached, fresh if reported[fresh] else PLAIN: extra - cached}
    return {kind: max(count + changes.get(kind, 0), 0) for kind, count in reported.items()}


def _tokens_of(counts: Counts) -> Counts:
    return Counts(**{name: count for name, count in vars(counts).items() if "tokens" in name})


class _Writer:
    """Keeps the disk away from the requests. What cannot be written now is written with the next."""

    def __init__(self) -> None:
        self._unwritten: dict[str, dict[str, Counts]] = {}  # by command
        self._lock = threading.Lock()
        self._has_news, self._is_closing = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def add(self, command: str, by_tool: dict[str, Counts]) -> None:
        self._keep(command, by_tool)
        self._has_news.set()

    def close(self) -> bool:
        self._is_closing.set()
        self._has_news.set()
        self._thread.join()
        self._write()
        return not self._unwritten

    def _run(self) -> None:
        while not self._is_closing.is_set():
            self._has_news.wait()
            self._has_news.clear()
            self._write()
            self._is_closing.wait(_WRITE_EVERY_SECONDS)

    def _write(self) -> None:
        with self._lock:
            unwritten, self._unwritten = self._unwritten, {}
        for command, by_tool in unwritten.items():
            if not stats.record(command, by_tool):
                self._keep(command, by_tool)

    def _keep(self, command: str, by_tool: dict[str, Counts]) -> None:
        with self._lock:
            kept = self._unwritten.setdefault(command, defaultdict(Counts))
            for name, counts in by_tool.items():
                kept[name] += counts
