"""Anthropic Messages."""

from collections.abc import Iterator
from typing import Any

from tersely.conversation._wire.base import (
    Call,
    ToolChange,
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

THINKING = ("thinking", "redacted_thinking")


class Anthropic(Wire):
    name = "anthropic"
    messages_key = "messages"

    def read(self, message: Any) -> View | None:
        role, content = field(message, "role"), items(field(message, "content"))
        if not content or role not in ("user", "assistant", "system"):
            return None
        calls, results, unspoken, media = [], [], list[str](), media_in(content)
        changes = list[ToolChange]()
        signed = restarts = False
        for i, block in enumerate(content):
            kind = string(block, "type")
            if kind != "text":
                changes += _tool_changes(kind, block)
            if kind == "tool_use":
                calls.append(_call(block))
            elif kind == "tool_result":
                inner = field(block, "content")
                slots = text_slots(inner, ("content", i, "content"))
                results.append(result_of(string(block, "tool_use_id"), slots))
                media += media_in(inner)
                unspoken += filter(None, map(_quoted_text, items(inner)))
            elif kind in THINKING:
                signed = True
                unspoken.append(string(block, "thinking"))
            elif kind == "compaction" or kind.endswith(("_tool_use", "_tool_result")):
                restarts |= kind == "compaction"
                unspoken.append(as_json(block))  # the server's own work: only measured
            elif text := _quoted_text(block):
                unspoken.append(text)
        if not (calls or results or unspoken or changes):
            return None
        return View(
            "tool" if results else role,
            joined_text(content),
            tuple(calls),
            tuple(results),
            "\n".join(unspoken),
            media,
            signed,
            restarts,
            tuple(changes),
        )

    def tool_definition(self, name: str, description: str, schema: dict[str, Any]) -> dict[str, Any]:
        return {"name": name, "description": description, "input_schema": schema}


def _call(block: Any) -> Call:
    by_code = string(field(block, "caller"), "type").startswith("code_execution")
    return Call(string(block, "id"), string(block, "name"), as_json(field(block, "input")), by_code)


def _tool_changes(kind: str, block: Any) -> Iterator[ToolChange]:
    if kind in ("tool_result", "tool_search_tool_result"):
        content = field(block, "content")
        parts = items(content) or items(field(content, "tool_references"))
        if found := [{"name": name} for part in parts if (name := string(part, "tool_name"))]:
            yield ToolChange("add", found)
    elif kind in ("tool_addition", "tool_removal"):
        tool = field(block, "tool")
        yield ToolChange("add" if kind == "tool_addition" else "remove", [field(tool, "definition") or tool])
    elif kind == "compaction":
        for change in items(field(block, "tool_changes")):
            if (inner := string(change, "type")) != "compaction":
                yield from _tool_changes(inner, change)


def _quoted_text(block: Any) -> str:
    """The text of a document or a search result. It is only measured: citations point into it."""
    kind, source = string(block, "type"), field(block, "source")
    if kind == "document":
        is_plain = string(source, "type") == "text"
        return string(source, "data") if is_plain else joined_text(field(source, "content"))
    return joined_text(field(block, "content")) if kind == "search_result" else ""
