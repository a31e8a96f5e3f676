"""Conversations in a provider's own format: lists of messages, and request bodies."""

from typing import Any

from tersely._errors import InputError
from tersely.conversation import WIRES, Request, Transcript, cache_marks, needs_marks, read_message
from tersely.replay._recordings._conversation import Conversation
from tersely.replay._recordings._json import Record

_MESSAGE_KEYS = tuple(dict.fromkeys(wire.messages_key for wire in WIRES.values()))
_WRAPPER_KEYS = ("body", "params", "request")  # where batch files and Gemini's Code Assist keep a request


def one_each(name: str, records: list[Record]) -> list[Record]:
    """A file's records, regrouped so that each is one conversation."""
    values = [record.value for record in records]
    if _are_messages(values):
        return [Record(name, values)]
    whole = values[0] if len(values) == 1 else None
    if isinstance(whole, list) and not _are_messages(whole) and any(map(_holds_messages, whole)):
        return [Record(f"{name}, item {n}", value) for n, value in enumerate(whole, 1)]
    return records


def _are_messages(values: list[Any]) -> bool:
    return any(map(_is_message, values)) and not any(map(_holds_messages, values))


def _is_message(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    view, wire = read_message(value)
    return view.role != "unknown" and (wire is not None or "role" in value)


def _holds_messages(value: object) -> bool:
    if isinstance(value, list):
        return any(map(_is_message, value))
    return not _is_message(value) and _request(value) is not None


def _request(value: object) -> dict[str, Any] | None:
    """The request body that `value` is or holds."""
    if not isinstance(value, dict):
        return None
    bodies = (value, *(value.get(key) for key in _WRAPPER_KEYS))
    return next((body for body in bodies if isinstance(body, dict) and body.keys() & _MESSAGE_KEYS), None)


def conversation_in(place: str, value: object) -> Conversation:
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
        raise InputError("it holds no message in a provider's format")
    transcript = Transcript(messages)
    requests = transcript.requests()
    if transcript.views[-1].role == "assistant":
        requests.pop()  # the last reply was never sent back
    if not requests:
        raise InputError("it holds replies but no request")
    if isinstance(config := body.get("config"), dict):  # as Gemini's SDK takes them
        body = config | body
    rest = {name: value for name, value in body.items() if name not in _MESSAGE_KEYS}
    marks = list(cache_marks(body))
    is_for_an_hour = any(
        part == "messages" and isinstance(mark, dict) and mark.get("ttl") == "1h" for part, mark in marks
    )
    ends_in_reply = transcript.views[-1].role == "assistant"
    lacks_marks = not ends_in_reply and not marks and needs_marks(Request.of(body).model)
    return Conversation(
        place, transcript, requests, rest, caches_for_an_hour=is_for_an_hour, lacks_marks=lacks_marks
    )
