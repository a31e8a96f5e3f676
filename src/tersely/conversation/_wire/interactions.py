"""Gemini's Interactions. Its calls and its tools have the shape of those in OpenAI's Responses."""

from typing import Any

from tersely.conversation._wire.base import (
    Path,
    ToolChange,
    View,
    as_json,
    data_as_text,
    field,
    items,
    joined_text,
    media_in,
    result_of,
    string,
    text_slots,
)
from tersely.conversation._wire.responses import Responses

_SPEAKERS = {"user_input": "user", "model_output": "assistant", "system_input": "system"}


class Interactions(Responses):
    name = "gemini-interactions"

    def read(self, message: Any) -> View | None:
        kind = string(message, "type")
        if kind in _SPEAKERS:
            content = field(message, "content")
            added, removed = items(field(message, "added_tools")), items(field(message, "removed_tools"))
            changes = [
                each for each in (ToolChange("add", added), ToolChange("remove", removed)) if each.entries
            ]
            return View(
                _SPEAKERS[kind], joined_text(content), media=media_in(content), tool_changes=(*changes,)
            )
        if kind == "thought":
            return View("assistant", thinking=joined_text(field(message, "summary")))
        if not kind.endswith("_result") or not field(message, "call_id"):
            return None
        value = field(message, "result")
        loaded = [part for part in items(value) if string(part, "type") == "function"]
        changes = [ToolChange("add", loaded)] if loaded else []
        if kind != "function_result":  # the server's own work: only measured
            return View("assistant", thinking=as_json(value), tool_changes=(*changes,))
        result = result_of(string(message, "call_id"), _slots(value), tool=string(message, "name"))
        return View("tool", results=(result,), media=media_in(value), tool_changes=(*changes,))

    def tool_definition(self, name: str, description: str, schema: dict[str, Any]) -> dict[str, Any]:
        return {"type": "function", "name": name, "description": description, "parameters": schema}

    def user_message(self, text: str) -> dict[str, Any]:
        return {"type": "user_input", "content": [{"type": "text", "text": text}]}


def _slots(value: object) -> list[tuple[str, Path]]:
    """A result is a string, a list of parts, or an object, which may become a string."""
    if isinstance(value, dict):
        return [(text, ("result",))] if (text := data_as_text(value)) else []
    return text_slots(value, ("result",))
