"""Conversations, read from files as people save them."""

import hashlib
import io
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from tersely._errors import InputError
from tersely.content import refuse_oversize
from tersely.conversation import WIRES, Transcript, as_json, read_message

_MESSAGE_KEYS = tuple(dict.fromkeys(wire.messages_key for wire in WIRES.values()))
_SYSTEM_KEYS = ("system", "instructions", "systemInstruction", "system_instruction")
_HELD_KEYS = ("previous_response_id", "conversation", "cachedContent", "cached_content")
_BATCH_KEYS = ("body", "params", "request")  # where the providers' batch files keep a request


@dataclass(frozen=True)
class Conversation:
    place: str
    transcript: Transcript
    requests: list[int]  # how many messages each request held
    system: str  # where the request keeps it apart from the messages
    tools: str  # the definitions, if they were recorded
    is_partial: bool  # the provider holds earlier messages, or a cached context

    def stages(self) -> Iterator[bytes]:
        """A digest of all that has been said, after each message."""
        digest = hashlib.sha256(ascii((self.system, self.tools)).encode())
        for view in self.transcript.views:
            # Not the message itself, whose layout changes as a client moves its cache breakpoint.
            results = [result.texts for result in view.results]
            digest.update(ascii((view.role, view.text, view.calls, results)).encode())
            yield digest.digest()


class _Record(NamedTuple):
    place: str
    value: Any = None
    fault: str = ""


class Recordings:
    """The conversations in some files, and what was wrong with the rest."""

    def __init__(self) -> None:
        self._by_end: dict[bytes, list[Conversation]] = {}
        self._passed: set[bytes] = set()  # the stages that some conversation went beyond
        self.warnings: dict[str, None] = {}  # each once, in order
        self.skipped = 0
        self.merged = 0  # records that another one continues, as in a log of requests

    @property
    def conversations(self) -> list[Conversation]:
        return [conversation for alike in self._by_end.values() for conversation in alike]

    def read(self, name: str, data: bytes) -> None:
        try:
            refuse_oversize(len(data))
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        text = data.decode(json.detect_encoding(data), "replace")
        if not text.strip():
            self._skip(name, "it is empty")
            return
        records = list(_records(name, text))
        if _are_messages(values := [record.value for record in records if not record.fault]):
            records = [*(record for record in records if record.fault), _Record(name, values)]
        for place, value, fault in records:
            if fault:
                self._skip(place, fault)
                continue
            try:
                self._add(_conversation(place, value))
            except InputError as error:
                self._skip(place, str(error))

    def warn(self, warning: str) -> None:
        self.warnings[warning] = None

    def _add(self, conversation: Conversation) -> None:
        *passed, end = conversation.stages()
        if end in self._passed:
            self.merged += 1
            return
        self.merged += sum(len(self._by_end.pop(stage, ())) for stage in passed)
        self._passed.update(passed)
        self._by_end.setdefault(end, []).append(conversation)
        for notice in conversation.transcript.warnings:
            self.warn(f"{conversation.place}: {notice.message}")

    def _skip(self, place: str, cause: str) -> None:
        self.skipped += 1
        self.warn(f"{place}: skipped, since {cause}.")


def _records(name: str, text: str) -> Iterator[_Record]:
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError):
        yield from _lines(name, text)
        return
    if isinstance(whole, list) and not _are_messages(whole) and any(map(_holds_messages, whole)):
        yield from (_Record(f"{name}, item {n}", value) for n, value in enumerate(whole, 1))
    else:
        yield _Record(name, whole)


def _lines(name: str, text: str) -> Iterator[_Record]:
    for line, document in _documents(text):
        place = f"{name}, line {line}"
        try:
            yield _Record(place, json.loads(document))
        except json.JSONDecodeError as error:
            cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
            yield _Record(f"{name}, line {line + error.lineno - 1}", fault=f"it is not JSON ({cause})")
        except (ValueError, RecursionError):
            yield _Record(place, fault="its JSON is nested too deeply or holds too long a number")


def _documents(text: str) -> Iterator[tuple[int, str]]:
    """Yield each line with its number, except that an indented document stays whole."""
    start, held, is_open = 0, list[str](), False
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        line = line.lstrip("\ufeff")  # files joined with cat keep each one's BOM
        if is_open and line.startswith((" ", "\t", "\n", "}", "]")):
            held.append(line)
        elif line.strip():
            if held:
                yield start, "".join(held).rstrip()
            start, held, is_open = number, [line], line.rstrip().endswith(("{", "[", ","))
    if held:
        yield start, "".join(held).rstrip()


def _are_messages(values: list[Any]) -> bool:
    return any(map(_is_message, values)) and not any(map(_holds_messages, values))


def _is_message(value: object) -> bool:
    return isinstance(value, dict) and read_message(value)[0].role != "unknown"


def _holds_messages(value: object) -> bool:
    if isinstance(value, list):
        return any(map(_is_message, value))
    return not _is_message(value) and _request(value) is not None


def _request(value: object) -> dict[str, Any] | None:
    """The request body that `value` is or holds."""
    if not isinstance(value, dict):
        return None
    bodies = (value, *(value.get(key) for key in _BATCH_KEYS))
    return next((body for body in bodies if isinstance(body, dict) and body.keys() & _MESSAGE_KEYS), None)


def _conversation(place: str, value: object) -> Conversation:
    body = {"messages": value} if isinstance(value, list) else _request(value)
    if body is None:
        raise InputError(f"it is no list and has none of the keys {', '.join(_MESSAGE_KEYS)}")
    key = next(key for key in _MESSAGE_KEYS if key in body)
    messages = body[key]
    if isinstance(messages, str) and key != "messages":
        messages = [{"role": "user", "content": messages}]
    if not isinstance(messages, list):
        raise InputError(f'its "{key}" is not a list')
    if not any(map(_is_message, messages)):
        raise InputError("it holds no OpenAI, Anthropic or Gemini message")
    transcript = Transcript(messages)
    requests = transcript.requests()
    if transcript.views[-1].role == "assistant":
        requests.pop()  # the last reply was never sent back
    if not requests:
        raise InputError("it holds replies but no request")
    if isinstance(config := body.get("config"), dict):  # as Gemini's SDK takes them
        body = config | body
    system = "\n".join(as_json(body[key]) for key in _SYSTEM_KEYS if body.get(key))
    tools = as_json(body["tools"]) if body.get("tools") else ""
    return Conversation(place, transcript, requests, system, tools, any(map(body.get, _HELD_KEYS)))
