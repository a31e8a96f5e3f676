"""OpenCode keeps messages and their parts in SQLite, and exports a session as JSON.

They are in no provider's format, and are replayed in Anthropic's.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Any

from tersely._errors import InputError
from tersely.replay._recordings._agents._timeline import Skip, Timeline, each
from tersely.replay._recordings._conversation import Conversation
from tersely.replay._recordings._json import Record

_CLEARED = "[Old tool result content cleared]"
_MESSAGES = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
_PARTS = "SELECT message_id, data FROM part WHERE session_id = ? ORDER BY id"


def wrote(export: dict[str, Any]) -> bool:
    first = export["messages"][:1] if isinstance(export.get("messages"), list) else []
    return any(isinstance(message, dict) and {"info", "parts"} <= message.keys() for message in first)


def read(name: str, records: list[Record], skip: Skip) -> list[Conversation]:
    found: list[Conversation] = []

    def take(export: dict[str, Any]) -> None:
        numbered = enumerate(export["messages"], 1)
        found.extend(_session(name, [Record(f"{name}, message {n}", value) for n, value in numbered], skip))

    each(records, take, skip)
    return found


def read_database(name: str, path: Path, skip: Skip) -> Iterator[Conversation]:
    # Unless OpenCode has it open, even a reader would leave SQLite's own files beside it.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?{mode}", uri=True)) as db:
            for (session,) in db.execute("SELECT DISTINCT session_id FROM message").fetchall():
                place = f"{name}, session {session}"
                yield from _session(place, list(_stored(db, place, session, skip)), skip)
    except sqlite3.Error as error:
        raise InputError(f"{name}: It cannot be read as OpenCode's database: {error}.") from None


def _stored(db: sqlite3.Connection, place: str, session: str, skip: Skip) -> Iterator[Record]:
    parts = defaultdict(list)
    for id_, data in db.execute(_PARTS, (session,)):
        parts[id_].append(data)
    for id_, data in db.execute(_MESSAGES, (session,)):
        try:
            message = {"info": json.loads(data) | {"id": id_}, "parts": list(map(json.loads, parts[id_]))}
        except (TypeError, ValueError, RecursionError):
            skip(f"{place}, message {id_}", "it is not JSON")
        else:
            yield Record(f"{place}, message {id_}", message)


def _session(place: str, records: list[Record], skip: Skip) -> list[Conversation]:
    session = _Session(place)
    each(records, session.add, skip)
    return session.timeline.conversations()


class _Session:
    def __init__(self, place: str) -> None:
        self.timeline = Timeline(place, "OpenCode")
        self._history: dict[str, dict[str, Any]] = {}
        self._clearings: list[int] = []  # the times at which OpenCode went on to blank a result

    def add(self, message: dict[str, Any]) -> None:
        info, timeline = message["info"], self.timeline
        now = info.get("time", {}).get("created", 0)
        sent = _sent_as(message, now)
        if sent and info["role"] == "assistant" and not info.get("summary"):
            if any(time <= now for time in self._clearings):
                self._clearings = [time for time in self._clearings if time > now]
                self._send_again(now)
            tokens = info.get("tokens", {})
            timeline.model = str(info.get("modelID", ""))
            timeline.ask(info["id"])
            timeline.bill(tokens.get("input"), *tokens.get("cache", {}).values())
        self._history[info["id"]] = message
        self._clearings += filter(None, map(_cleared_at, message["parts"]))
        timeline.messages += sent
        if info.get("summary") is True and info.get("finish") and not info.get("error"):
            self._compact(info["parentID"], now)

    def _compact(self, asked: str, now: int) -> None:
        """The request for a summary and the summary stay, and then the last messages before them."""
        ids = list(self._history)
        tail = next((p["tail_start_id"] for p in self._history[asked]["parts"] if "tail_start_id" in p), None)
        at = ids.index(asked)
        kept = ids[at:] + ids[ids.index(tail) if tail in ids else at : at]
        self._history = {id_: self._history[id_] for id_ in kept}
        self._send_again(now)

    def _send_again(self, now: int) -> None:
        self.timeline.rewrite(list(chain.from_iterable(_sent_as(m, now) for m in self._history.values())))


def _sent_as(message: dict[str, Any], now: int) -> list[dict[str, Any]]:
    blocks, results = list[dict[str, Any]](), []
    for part in message["parts"]:
        if part["type"] == "text" and part["text"] and not part.get("ignored"):
            blocks.append({"type": "text", "text": part["text"]})
        elif part["type"] == "compaction":
            blocks.append({"type": "text", "text": "What did we do so far?"})
        elif part["type"] == "tool":
            id_, state = part["callID"], part["state"]
            blocks.append(
                {"type": "tool_use", "id": id_, "name": part["tool"], "input": state.get("input", {})}
            )
            text = _CLEARED if 0 < _cleared_at(part) <= now else state.get("output", state.get("error", ""))
            result = {"type": "tool_result", "tool_use_id": id_, "content": text}
            results.append(result | {"is_error": True} if state.get("status") == "error" else result)
    parts = ((message["info"]["role"], blocks), ("user", results))
    return [{"role": role, "content": content} for role, content in parts if content]


def _cleared_at(part: dict[str, Any]) -> int:
    return int(part.get("state", {}).get("time", {}).get("compacted") or 0)
