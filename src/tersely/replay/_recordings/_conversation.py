import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from tersely.conversation import Request, Transcript, as_json

# Claude Code starts its system prompt with this line, which may differ in each request.
_PER_REQUEST = "x-anthropic-billing-header"


@dataclass(frozen=True)
class Conversation:
    """Requests of which each extends the one before."""

    place: str
    transcript: Transcript
    requests: list[int]  # how many messages each request held
    rest: Mapping[str, Any] = field(default_factory=dict)  # of the body, without its messages
    cached: int = 0  # messages that a request which is counted elsewhere has put in the cache
    agent: str = ""  # the coding agent whose transcript this is
    usage: Mapping[int, int] = field(default_factory=dict)  # recorded input tokens, by a request's length
    replies: Mapping[int, str] = field(default_factory=dict)  # and the id of its reply
    caches_for_an_hour: bool = False
    lacks_marks: bool = False  # its model caches only what is marked, and nothing is
    changes_setting: bool = (
        False  # the request that filled the cache had other tools or another system prompt
    )

    @property
    def lengths(self) -> list[int]:
        """The requests, after the one that filled the cache."""
        return [self.cached] * bool(self.cached) + self.requests

    @cached_property
    def request(self) -> Request:
        return Request.of(self.body(self.transcript.messages))

    def body(self, messages: list[Any]) -> dict[str, Any]:
        return {**self.rest, self.transcript.wire.messages_key: messages}

    def only(self, requests: list[int], after: int) -> "Conversation":
        """The others are counted elsewhere, and have put `after` messages in the cache."""
        return replace(self, requests=requests, cached=max(self.cached, after))

    @cached_property
    def setting(self) -> bytes:
        """A digest of the system prompt and the tools, wherever their cache breakpoints are."""
        parts = (self.request.system, self.request.tools)
        return hashlib.sha256(ascii([list(_unmarked(part)) for part in parts]).encode()).digest()

    @cached_property
    def stages(self) -> list[bytes]:
        """A digest of all that has been said, after 0, 1, 2, ... messages."""
        digest = hashlib.sha256()
        stages = [digest.digest()]
        for view in self.transcript.views:
            # Not the message itself, whose layout changes as a client moves its cache breakpoint.
            results = [result.texts for result in view.results]
            digest.update(ascii((view.role, view.text, view.calls, results)).encode())
            stages.append(digest.digest())
        return stages


def _unmarked(blocks: object) -> Iterator[str]:
    for block in blocks if isinstance(blocks, list) else [blocks]:
        if not isinstance(block, dict):
            yield as_json(block)
        elif not str(block.get("text")).startswith(_PER_REQUEST):
            yield as_json({key: value for key, value in block.items() if key != "cache_control"})
