"""Anthropic Messages."""

from typing import Any

from tersely.conversation._wire._base import (
    Call,
    View,
    Wire,
    as_json,
    count_media,
    field,
    items,
    joined_text,
    replaced,
    result_of,
    string,
    text_slots,
)

_THINKING = ("thinking", "redacted_thinking")


class Anthropic(Wire):
    name = "anthropic"
    messages_key = "messages"

    def read(self, message: Any) -> View | None:
        role, content = field(message, "role"), items(field(message, "content"))
        if not content or role not in ("user", "assistant"):
            return None
        calls, results, unspoken, media = [], [], list[str](), count_media(content)
        signed = restarts = False
        for i, block in enumerate(content):
            kind = string(block, "type")
            if kind == "tool_use":
                calls.append(Call(string(block, "id"), string(block, "name"), as_json(field(block, "input"))))
            elif kind == "tool_result":
                inner = field(block, "content")
                slots = text_slots(inner, ("content", i, "content"))
                results.append(result_of(string(block, "tool_use_id"), slots))
                media += count_media(inner)
                unspoken += filter(None, map(_quoted_text, items(inner)))
            elif kind in _THINKING:
                signed = True
                unspoken.append(string(block, "thinking"))
            elif kind == "compaction" or kind.endswith(("_tool_use", "_tool_result")):
                restarts |= kind == "compaction"
                unspoken.append(as_json(block))  # the server's own work: only measured
            elif text := _quoted_text(block):
                unspoken.append(text)
        if not (calls or results or unspoken):
            return None
        role = "tool" if results else role
        thinking = "\n".join(unspoken)
        return View(
            role, joined_text(content), tuple(calls), tuple(results), thinking, media, signed, restarts
        )

    def tool_definition(self, name: str, description: str, schema: dict[str, Any]) -> dict[str, Any]:
        return {"name": name, "description": description, "input_schema": schema}


def _quoted_text(block: Any) -> str:
    """The text of a document or a search result. It is only measured: citations point into it."""
    kind, source = string(block, "type"), field(block, "source")
    if kind == "document":
        is_plain = string(source, "type") == "text"
        return string(source, "data") if is_plain else joined_text(field(source, "content"))
    return joined_text(field(block, "content")) if kind == "search_result" else ""


def without_thinking(message: Any) -> Any | None:
    """A copy without its thinking blocks, or None if it holds nothing else."""
    blocks = [block for block in field(message, "content") if string(block, "type") not in _THINKING]
    return replaced(message, {("content",): blocks}) if blocks else None
