"""Gemini. Keys are camelCase on the wire and snake_case in the SDK."""

from collections.abc import Iterator, Mapping
from typing import Any

from tersely.conversation._wire.base import (
    Call,
    Path,
    View,
    Wire,
    as_json,
    data_as_text,
    field,
    items,
    replaced,
    result_of,
    string,
)

# With more keys than this, a response is itself the data, not an envelope around it.
_ENVELOPE_KEYS = 8
_MEDIA = ("inlineData", "inline_data", "fileData", "file_data")


class Gemini(Wire):
    name = "gemini"
    messages_key = "contents"

    def read(self, message: Any) -> View | None:
        parts, role = field(message, "parts"), field(message, "role") or "user"
        if not isinstance(parts, list | tuple) or role not in ("user", "model", "tool", "function"):
            return None
        texts, thoughts = list[str](), list[str]()
        calls, results, media = [], [], list[Any]()
        for i, part in enumerate(parts):
            if call := field(part, "functionCall") or field(part, "function_call"):
                calls.append(Call(_id(call), string(call, "name"), as_json(field(call, "args") or {})))
            for key in ("functionResponse", "function_response"):
                if answer := field(part, key):
                    slots = _slots(field(answer, "response"), ("parts", i, key, "response"))
                    results.append(result_of(_id(answer), slots, tool=string(answer, "name")))
                    media += items(field(answer, "parts"))
            if text := part if isinstance(part, str) else string(part, "text"):
                (thoughts if field(part, "thought") else texts).append(text)
            media += filter(None, (field(part, key) for key in _MEDIA))
        role = "tool" if results else "assistant" if role == "model" else "user"
        return View(role, "\n".join(texts), tuple(calls), tuple(results), "\n".join(thoughts), tuple(media))

    def write(self, message: Any, texts: Mapping[Path, str]) -> Any:
        # A path of four steps leads to a whole response, which must stay an object.
        return replaced(
            message, {index: {"output": text} if len(index) == 4 else text for index, text in texts.items()}
        )

    def tool_definition(self, name: str, description: str, schema: dict[str, Any]) -> dict[str, Any]:
        return {"functionDeclarations": [{"name": name, "description": description, "parameters": schema}]}

    def declared_tools(self, tools: object) -> Iterator[Any]:
        for tool in items(tools):
            yield from items(field(tool, "functionDeclarations") or field(tool, "function_declarations"))

    def user_message(self, text: str) -> dict[str, Any]:
        return {"role": "user", "parts": [{"text": text}]}


def _id(call: Any) -> str:
    # Without an id, calls and results pair by name and order.
    return string(call, "id") or string(call, "name")


def _slots(response: object, path: Path) -> list[tuple[str, Path]]:
    if not isinstance(response, Mapping) or not all(isinstance(key, str) for key in response):
        return []
    if len(response) > _ENVELOPE_KEYS:
        values = [(response, path)]
    else:
        values = [(value, (*path, key)) for key, value in response.items()]
    return [(text, where) for value, where in values if (text := _text(value))]


def _text(value: object) -> str:
    if not isinstance(value, dict | list):
        return value if isinstance(value, str) else ""
    text = data_as_text(value)
    return "" if '"$ref":' in text else text  # a reference to a media part only works as an object
