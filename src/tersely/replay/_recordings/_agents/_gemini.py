"""Gemini CLI writes a message again whenever it grows, and records that rewind or patch the list."""

from itertools import chain, takewhile
from typing import Any

from tersely.replay._recordings._agents._timeline import Skip, Timeline, each
from tersely.replay._recordings._conversation import Conversation
from tersely.replay._recordings._json import Record


def wrote(record: dict[str, Any]) -> bool:
    return "projectHash" in record or (record.get("type") == "gemini" and "id" in record)


def read(name: str, records: list[Record], skip: Skip) -> list[Conversation]:
    chat = _Chat(name)
    each(records, chat.add, skip)
    chat.catch_up()
    return chat.timeline.conversations()


class _Chat:
    def __init__(self, name: str) -> None:
        self.timeline = Timeline(name, "Gemini CLI")
        self._records: dict[str, dict[str, Any]] = {}
        self._contents: dict[str, list[Any]] = {}  # what each of them is sent as
        self._answered: set[str] = set()  # calls whose results are in the record of the call
        self._replies: dict[str, None] = {}

    def add(self, record: dict[str, Any]) -> None:
        if "$rewindTo" in record:
            self._keep(list(takewhile(lambda id_: id_ != record["$rewindTo"], self._records)))
        elif patch := record.get("$patch"):
            self._patch(patch)
        elif "id" in record:
            self._put(record)
        elif messages := record.get("$set", record).get("messages"):  # older releases wrote just one list
            self._keep([])
            for message in messages:
                self._put(message)

    def catch_up(self) -> None:
        self.timeline.rewrite(list(chain.from_iterable(self._contents.values())))

    def _put(self, record: dict[str, Any]) -> None:
        id_, tokens = record["id"], record.get("tokens") or {}
        # A compaction makes up messages of the model's, as parts. A reply is recorded as text.
        is_reply = record["type"] == "gemini" and (tokens or not isinstance(record.get("content"), list))
        if is_reply and id_ not in self._replies and id_ not in self._records:
            self.catch_up()
            self.timeline.model = str(record.get("model", ""))
            self.timeline.ask(id_)
            self._replies[id_] = None
        if id_ == next(reversed(self._replies), None):
            self.timeline.bill(tokens.get("input"))
        self._contents[id_], self._records[id_] = self._sent_as(record), record

    def _patch(self, patch: dict[str, Any]) -> None:
        removed, order = set(patch.get("removeIds", ())), dict.fromkeys(patch.get("orderIds", ()))
        ids = [*(id_ for id_ in self._records if id_ not in order), *order]
        self._keep([id_ for id_ in ids if id_ in self._records and id_ not in removed])
        for update in (patch, *patch.get("updates", ())):
            if record := self._records.get(update.get("id", "")):
                results = {call["id"]: call for call in update.get("toolCalls", ())}
                calls = [call | results.get(call["id"], {}) for call in record.get("toolCalls", ())]
                self._put(record | update | {"toolCalls": calls})

    def _keep(self, ids: list[str]) -> None:
        self.catch_up()
        self._records = {id_: self._records[id_] for id_ in ids}
        self._contents = {id_: self._contents[id_] for id_ in ids}

    def _sent_as(self, record: dict[str, Any]) -> list[Any]:
        parts, results = _parts(record.get("content")), []
        if record["type"] == "user":
            role, parts = "user", [part for part in parts if _answers(part) not in self._answered]
        elif record["type"] == "gemini":
            role, calls = "model", record.get("toolCalls") or ()
            if not any("functionCall" in part for part in parts):
                parts += [
                    {"functionCall": {key: call.get(key) for key in ("id", "name", "args")}} for call in calls
                ]
            results = [part for call in calls for part in _result_parts(call)]
            self._answered.update(filter(None, map(_answers, results)))
        else:
            return []  # a notice for the user
        return [{"role": by, "parts": said} for by, said in ((role, parts), ("user", results)) if said]


def _parts(content: Any) -> list[dict[str, Any]]:
    given = content if isinstance(content, list) else [content]
    return [{"text": part} if isinstance(part, str) else dict(part) for part in given if part]


def _answers(part: dict[str, Any]) -> Any:
    return part.get("functionResponse", {}).get("id")


def _result_parts(call: dict[str, Any]) -> list[dict[str, Any]]:
    if isinstance(result := call.get("result"), str):
        return [
            {"functionResponse": {"id": call["id"], "name": call["name"], "response": {"output": result}}}
        ]
    # A patch gives each call the results of its whole turn.
    return [part for part in _parts(result) if _answers(part) in (None, call.get("id"))]
