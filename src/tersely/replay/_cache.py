"""How much of each request a provider reads from its prompt cache."""

from collections.abc import Sequence
from typing import NamedTuple

_LOOKBACK_BLOCKS = 20


class Prefix(NamedTuple):
    """A request up to the end of one of its messages. The first is the system prompt and tools alone."""

    tokens: int
    blocks: int


class Cache:
    """Most providers read all that a request shares with the one before.

    Anthropic reads only up to an earlier breakpoint, and looks for one only within 20 blocks of a new one.
    A client is taken to set one after its system prompt and one at the end of each request.
    """

    def __init__(self, *, needs_breakpoints: bool) -> None:
        self._needs_breakpoints = needs_breakpoints
        self._ends: list[int] = []  # of the earlier requests that are still a prefix

    def read(self, prefixes: Sequence[Prefix], shared: int) -> int:
        """Return the tokens read for a request that shares so many messages with the one before."""
        is_first = not self._ends
        while self._ends and self._ends[-1] > shared:
            self._ends.pop()
        if self._needs_breakpoints:
            shared = self._ends[-1] if self._ends else 0
            if prefixes[-1].blocks - prefixes[shared].blocks >= _LOOKBACK_BLOCKS:
                shared = 0
        self._ends.append(len(prefixes) - 1)
        return 0 if is_first else prefixes[shared].tokens
