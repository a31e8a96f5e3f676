"""Codex writes each item of its history as it was sent, between events of other types."""

from typing import Any

from tersely.conversation import read_message
from tersely.replay._recordings._agents._timeline import Skip, Timeline, each
from tersely.replay._recordings._conversation import Conversation
from tersely.replay._recordings._json import Record


def wrote(line: dict[str, Any]) -> bool:
    return line.get("type") in ("session_meta", "response_item") and "payload" in line


def read(name: str, records: list[Record], skip: Skip) -> list[Conversation]:
    rollout = _Rollout(name)
    each(records, rollout.add, skip)
    return rollout.timeline.conversations()


class _Rollout:
    def __init__(self, name: str) -> None:
        self.timeline = Timeline(name, "Codex")
        self._is_replying = False
        self._billed = 0.0  # so far

    def add(self, line: dict[str, Any]) -> None:
        kind, payload, timeline = line["type"], line.get("payload"), self.timeline
        if kind == "response_item":
            self._item(dict(line["payload"]))
        elif kind == "compacted":
            summary = {"role": "user", "content": line["payload"].get("message", "")}
            self._rewrite(list(line["payload"].get("replacement_history") or [summary]))
        elif kind == "turn_context" and payload:
            timeline.model = str(payload.get("model", ""))
        elif kind == "event_msg" and payload and payload["type"] == "token_count" and payload.get("info"):
            self._usage(payload["info"])
        elif kind == "event_msg" and payload and payload["type"] == "thread_rolled_back":
            turns = [at for at, item in enumerate(timeline.messages) if item.get("role") == "user"]
            if undone := payload["num_turns"] and turns[-payload["num_turns"] :]:
                self._rewrite(timeline.messages[: undone[0]])

    def _item(self, item: dict[str, Any]) -> None:
        was_replying, self._is_replying = self._is_replying, read_message(item)[0].role == "assistant"
        if self._is_replying and not was_replying:
            self.timeline.ask(item.get("id") or item.get("call_id"))
        self.timeline.messages.append(item)

    def _rewrite(self, items: list[Any]) -> None:
        self.timeline.rewrite(items)
        self._is_replying = False

    def _usage(self, info: dict[str, Any]) -> None:
        """An event is repeated when only the rate limits have changed."""
        total = float((info.get("total_token_usage") or {}).get("input_tokens", 0))
        if total != self._billed or not total:
            last = info.get("last_token_usage")
            self.timeline.bill(last["input_tokens"] if last else total - self._billed)
            self._billed = total
