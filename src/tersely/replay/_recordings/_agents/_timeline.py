"""An agent's history as it changes, and the requests that were made of it."""

from collections.abc import Callable, Iterable
from typing import Any

from tersely.conversation import Transcript
from tersely.replay._recordings._conversation import Conversation
from tersely.replay._recordings._json import Record

_MOST_TOKENS = 10**9

Skip = Callable[[str, str], None]  # a place, and why


class Timeline:
    def __init__(self, place: str, agent: str) -> None:
        self.messages: list[Any] = []  # append to these, or call `rewrite`
        self.model = ""
        self.caches_for_an_hour = False
        self._place = place
        self._agent = agent
        self._replies: dict[int, str] = {}  # by the length of the request
        self._usage: dict[int, int] = {}
        self._cached = 0
        self._done: list[Conversation] = []

    def ask(self, reply: object) -> None:
        """The messages so far were sent, and got the reply with this id."""
        if self.messages:
            self._replies[len(self.messages)] = str(reply)

    def bill(self, *tokens: Any) -> None:
        """The input tokens of the last request, in parts."""
        if self._replies and 0 < (total := sum(float(n or 0) for n in tokens)) < _MOST_TOKENS:
            self._usage.setdefault(next(reversed(self._replies)), int(total))

    def rewrite(self, messages: list[Any]) -> None:
        """After a rewind or a compaction, the requests no longer extend the earlier ones."""
        sent = next(reversed(self._replies), self._cached)
        if messages[: len(self.messages)] != self.messages:
            self._close()
            pairs = enumerate(zip(self.messages[:sent], messages, strict=False))
            self._cached = next((at for at, (old, new) in pairs if old != new), min(sent, len(messages)))
        self.messages = messages

    def conversations(self) -> list[Conversation]:
        self._close()
        return self._done

    def _close(self) -> None:
        if self._replies:
            self._done.append(
                Conversation(
                    self._place,
                    Transcript(self.messages),
                    list(self._replies),
                    {"model": self.model},
                    min(self._cached, next(iter(self._replies))),
                    self._agent,
                    self._usage,
                    self._replies,
                    self.caches_for_an_hour,
                )
            )
        self._replies, self._usage = {}, {}


def each(records: Iterable[Record], take: Callable[[dict[str, Any]], None], skip: Skip) -> None:
    """No agent documents its format, so a record may have any shape. An odd one costs only itself."""
    for record in records:
        try:
            take(record.value)
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
            skip(record.place, "its shape is not one that the agent is known to write")
