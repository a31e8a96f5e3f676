"""Adds up the requests that the provider accepted, and writes the sums to the stats in the background."""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Sequence

from tersely.integrations import stats
from tersely.integrations.proxy._measure import Measure, Prefix
from tersely.integrations.stats import WHOLE_REQUESTS, Counts

_MOST_PREFIXES = 100_000
_WRITE_EVERY_SECONDS = 0.2


class _ProviderCache:
    """What a request shares with an earlier one is read from the cache, and the rest is written."""

    def __init__(self) -> None:
        self._keys = OrderedDict[int, None]()

    def holds(self, prefixes: Sequence[Prefix]) -> bool:
        return prefixes[-1].key in self._keys

    def send(self, prefixes: Sequence[Prefix]) -> tuple[int, int]:
        """Return the tokens read and written."""
        cached = next((tokens for key, tokens in reversed(prefixes) if key in self._keys), 0)
        for key, _ in prefixes:
            self._keys[key] = None
            self._keys.move_to_end(key)
        while len(self._keys) > _MOST_PREFIXES:
            self._keys.popitem(last=False)
        return cached, prefixes[-1].tokens - cached


class Ledger:
    """`command` is whose saving this is in the stats. With None, nothing is written."""

    def __init__(self, command: str | None) -> None:
        self.total = Counts()
        self._without_us, self._with_us = _ProviderCache(), _ProviderCache()
        self._writer = _Writer(command) if command else None

    def add(self, request: Measure) -> None:
        tools = request.tools
        if self._with_us.holds(request.sent):  # asked again: its tokens count, but nothing in it is new
            tools = {name: _tokens_of(counts) for name, counts in tools.items()}
        whole = sum(tools.values(), Counts(requests=1))
        whole.tokens_before, whole.tokens_after = request.without_us[-1].tokens, request.sent[-1].tokens
        whole.cached_after, whole.fresh_after = self._with_us.send(request.sent)
        if not request.only_expands:
            whole.cached_before, whole.fresh_before = self._without_us.send(request.without_us)
        self.total += whole
        if self._writer:
            self._writer.add({**tools, WHOLE_REQUESTS: whole})

    def close(self) -> bool:
        """Return whether all has been written."""
        return self._writer is None or self._writer.close()


def _tokens_of(counts: Counts) -> Counts:
    return Counts(**{name: count for name, count in vars(counts).items() if "tokens" in name})


class _Writer:
    """Keeps the disk away from the requests. What cannot be written now is written with the next."""

    def __init__(self, command: str) -> None:
        self._command = command
        self._unwritten = defaultdict[str, Counts](Counts)
        self._lock = threading.Lock()
        self._has_news, self._is_closing = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def add(self, by_tool: dict[str, Counts]) -> None:
        self._keep(by_tool)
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
            by_tool, self._unwritten = self._unwritten, defaultdict(Counts)
        if by_tool and not stats.record(self._command, by_tool):
            self._keep(by_tool)

    def _keep(self, by_tool: dict[str, Counts]) -> None:
        with self._lock:
            for name, counts in by_tool.items():
                self._unwritten[name] += counts
