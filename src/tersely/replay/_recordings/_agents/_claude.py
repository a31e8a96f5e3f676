"""Claude Code writes a row for each block, which names its parent. Rewinds and compactions make a tree."""

import re
from dataclasses import dataclass, field
from typing import Any

from tersely.replay._recordings._agents._timeline import Skip, Timeline, each
from tersely.replay._recordings._conversation import Conversation
from tersely.replay._recordings._json import Record

_INPUT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_PADDED_NUMBER = re.compile(r"^ {1,5}(\d{1,6})[→\t]", re.M)


@dataclass(eq=False)
class _Turn:
    """A message, or a reply with the results of its calls."""

    parent: "_Turn | None" = field(repr=False)
    role: str
    id: str
    blocks: list[Any] = field(default_factory=list)
    results: list[Any] = field(default_factory=list)
    model: str = ""
    tokens: list[float] = field(default_factory=list)

    def messages(self) -> list[dict[str, Any]]:
        parts = ((self.role, self.blocks), ("user", self.results))
        return [{"role": role, "content": content} for role, content in parts if content]


def wrote(row: dict[str, Any]) -> bool:
    return row.get("type") in ("user", "assistant") and isinstance(row.get("message"), dict)


def read(name: str, records: list[Record], skip: Skip) -> list[Conversation]:
    tree = _Tree()
    each(records, tree.add, skip)
    timeline = Timeline(name, "Claude Code")
    timeline.caches_for_an_hour = tree.caches_for_an_hour
    last = None
    for reply in tree.replies.values():
        path, turn = [], reply.parent
        while turn and turn is not last:
            path.append(turn)
            turn = turn.parent
        messages = [message for step in reversed(path) for message in step.messages()]
        if turn:
            timeline.messages += messages
        else:
            timeline.rewrite(messages)
        timeline.model = reply.model
        timeline.ask(reply.id)
        timeline.bill(*reply.tokens)
        timeline.messages += reply.messages()
        last = reply
    return timeline.conversations()


class _Tree:
    def __init__(self) -> None:
        self.replies: dict[object, _Turn] = {}
        self.caches_for_an_hour = False
        self._by_row: dict[str, _Turn | None] = {}
        self._by_call: dict[str, _Turn] = {}
        self._last: _Turn | None = None

    def add(self, row: dict[str, Any]) -> None:
        if not (row.get("uuid") or wrote(row)) or row.get("uuid") in self._by_row:
            return
        # A row whose parent is missing, as after a damaged line, follows the row above it.
        link = row.get("parentUuid", "")
        turn = None if link is None else self._by_row.get(link, self._last)
        if row["type"] == "assistant" and row["message"].get("model") != "<synthetic>":
            turn = self._reply(row, turn)
        elif row["type"] == "user":
            turn = self._said(_blocks(row["message"]["content"]), turn)
        elif rendered := row.get("rendered"):  # reminders and the like
            turn = _Turn(
                turn, "system", "", [block for part in rendered for block in _blocks(part["content"])]
            )
        self._by_row[row.get("uuid", "")] = self._last = turn

    def _reply(self, row: dict[str, Any], parent: _Turn | None) -> _Turn:
        message = row["message"]
        blocks, usage = _blocks(message["content"]), message.get("usage") or {}
        key = (message.get("id") or len(self.replies), row.get("requestId"), row.get("requestRef"))
        turn = self.replies.setdefault(key, _Turn(parent, "assistant", str(message.get("id"))))
        turn.blocks += blocks
        turn.model = str(message.get("model", ""))
        turn.tokens = [float(usage.get(name) or 0) for name in _INPUT] if usage else turn.tokens
        self._by_call |= {block["id"]: turn for block in blocks if block.get("type") == "tool_use"}
        self.caches_for_an_hour |= bool((usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens"))
        return turn

    def _said(self, blocks: list[dict[str, Any]], parent: _Turn | None) -> _Turn | None:
        """The results of parallel calls hang from different rows, but are sent in one message."""
        callers = (self._by_call.get(block.get("tool_use_id", "")) for block in blocks)
        if caller := next(filter(None, callers), None):
            caller.results += map(_as_today, blocks)
            return parent
        return _Turn(parent, "user", "", blocks)


def _as_today(block: dict[str, Any]) -> dict[str, Any]:
    """Older releases padded a read's line numbers. Today's does not, so that is no saving of ours."""
    content = block.get("content")
    if isinstance(content, str) and _PADDED_NUMBER.match(content):
        return {**block, "content": _PADDED_NUMBER.sub("\\1\t", content)}
    return block


def _blocks(content: Any) -> list[dict[str, Any]]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(map(dict, content))
