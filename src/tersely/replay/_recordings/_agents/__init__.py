"""The coding agents' own transcripts: one module each, which tells a Timeline what was sent."""

from collections.abc import Iterable

from tersely.replay._recordings._agents import _claude, _codex, _gemini, _opencode
from tersely.replay._recordings._agents._opencode import read_database
from tersely.replay._recordings._agents._timeline import Skip
from tersely.replay._recordings._conversation import Conversation
from tersely.replay._recordings._json import Record

__all__ = ["read_database", "read_transcript"]


def read_transcript(name: str, records: list[Record], skip: Skip) -> Iterable[Conversation] | None:
    """None if no agent wrote these records."""
    if len(records) == 1 and isinstance(listed := records[0].value, list):  # as `jq -s` leaves the lines
        records = [Record(f"{name}, item {n}", value) for n, value in enumerate(listed, 1)]
    for agent in (_claude, _codex, _gemini, _opencode):
        if any(isinstance(record.value, dict) and agent.wrote(record.value) for record in records):
            conversations: list[Conversation] = agent.read(name, records, skip)
            if not conversations:
                skip(name, "the model never replied in it")
            return conversations
    return None
