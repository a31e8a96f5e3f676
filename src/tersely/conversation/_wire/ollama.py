"""Ollama's own chat API: Chat Completions, in which calls and results need no ids."""

from typing import Any

from tersely.conversation._wire.base import View, field, items, joined_text, result_of, string, text_slots
from tersely.conversation._wire.chat import Chat, read_call


class Ollama(Chat):
    name = "ollama"
    drops_results = True  # past `num_ctx`, whose default a request does not show

    def read(self, message: Any) -> View | None:
        role, content = field(message, "role"), field(message, "content")
        if role == "tool" and isinstance(content, str | None):
            name = string(message, "tool_name") or string(message, "name")
            result = result_of(name, text_slots(content, ("content",)))
            return View("tool", results=(result,), media=tuple(items(field(message, "images"))))
        if role == "assistant":
            calls = tuple(
                call._replace(id=call.name) for call in map(read_call, items(field(message, "tool_calls")))
            )
            if (thinking := string(message, "thinking")) or calls:
                return View("assistant", joined_text(content), calls, thinking=thinking)
        return None
