"""OpenAI Chat Completions."""

from collections.abc import Iterator
from typing import Any

from tersely.conversation._wire.base import (
    Call,
    Result,
    View,
    Wire,
    as_json,
    field,
    items,
    joined_text,
    media_in,
    result_of,
    string,
    text_slots,
)


class Chat(Wire):
    name = "openai"
    messages_key = "messages"

    def read(self, message: Any) -> View | None:
        role, content = field(message, "role"), field(message, "content")
        if role in ("tool", "function"):
            # The older function calling pairs by name.
            call_id = string(message, "tool_call_id" if role == "tool" else "name")
            if call_id and isinstance(content, str):  # nearly every result, in every request
                return View("tool", "", (), (Result(call_id, (content,), (("content",),)),))
            if call_id and isinstance(content, list | tuple | None):
                result = result_of(call_id, text_slots(content, ("content",)))
                return View("tool", results=(result,), media=media_in(content))
        elif role == "assistant":
            calls = [read_call(call) for call in items(field(message, "tool_calls"))]
            if older := field(message, "function_call"):
                calls.append(Call(string(older, "name"), string(older, "name"), string(older, "arguments")))
            if calls and any(call.id for call in calls):  # calls without ids are Ollama's
                return View("assistant", joined_text(content), tuple(calls))
        return None

    def tool_definition(self, name: str, description: str, schema: dict[str, Any]) -> dict[str, Any]:
        return {
            "type": "function",
            "function": {"name": name, "description": description, "parameters": schema},
        }

    def declared_tools(self, tools: object) -> Iterator[Any]:
        return (field(tool, "function") for tool in items(tools))


def read_call(call: Any) -> Call:
    if custom := field(call, "custom"):
        return Call(string(call, "id"), string(custom, "name"), string(custom, "input"))
    function = field(call, "function")
    return Call(string(call, "id"), string(function, "name"), as_json(field(function, "arguments")))
