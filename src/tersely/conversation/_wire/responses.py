"""OpenAI Responses."""

from collections.abc import Iterator
from typing import Any

from tersely.conversation._wire.base import (
    Call,
    Path,
    ToolChange,
    View,
    Wire,
    as_json,
    field,
    items,
    media_in,
    result_of,
    string,
    text_slots,
)

_SETUP = (
    "additional_tools",
    "compaction_trigger",
    "configuration_update",
    "current_time_reminder",
    "item_reference",
    "mcp_list_tools",
    "reasoning_deadline",
)


class Responses(Wire):
    name = "openai-responses"
    messages_key = "input"

    def read(self, message: Any) -> View | None:
        kind = string(message, "type")
        if not kind or field(message, "role") in ("user", "assistant", "system"):
            return None
        if kind == "reasoning":
            summary = "\n".join(string(part, "text") for part in items(field(message, "summary")))
            return View("assistant", thinking=summary)
        if kind == "compaction":
            return View("system", restarts=True)
        if kind in _SETUP:
            return _with_tools(View("system"), message)
        by_code = string(field(message, "caller"), "type") == "program"
        if kind.endswith("_output") or kind == "mcp_approval_response":
            call_id = _first(message, "call_id", "approval_request_id", "id")
            output = field(message, "output")
            media = (output,) if kind == "computer_call_output" else media_in(output)
            result = result_of(
                as_json(call_id), _slots(kind, output), by_code=by_code, tool=string(message, "name")
            )
            return _with_tools(View("tool", results=(result,), media=media), message)
        if kind.endswith("_call") or kind in ("mcp_approval_request", "program"):
            name = string(message, "name") or kind.removesuffix("_call")
            arguments = as_json(_first(message, "arguments", "input", "action", "operation", "code"))
            call = Call(as_json(_first(message, "call_id", "id")), name, arguments, by_code)
            # A hosted tool's output comes inside its call, and is the provider's to keep.
            return View("assistant", string(message, "output"), (call,))
        return None

    def tool_definition(self, name: str, description: str, schema: dict[str, Any]) -> dict[str, Any]:
        # Strict mode would make every optional parameter a required one.
        return {
            "type": "function",
            "name": name,
            "description": description,
            "parameters": schema,
            "strict": False,
        }

    def declared_tools(self, tools: object) -> Iterator[Any]:
        for tool in items(tools):
            yield from items(field(tool, "tools")) or (tool,)  # a namespace holds further tools


def _with_tools(view: View, item: Any) -> View:
    """Add the tools that an item lists, or changes."""
    tools = field(item, "tools")
    if not tools:
        return view
    changes = [ToolChange("add", tools)] if items(tools) else []
    for action in ("replace", "remove", "add"):
        if isinstance(entries := field(tools, action), list | tuple):
            changes.append(ToolChange(action, entries))
    return view._replace(thinking=as_json(tools), tool_changes=tuple(changes))


def _first(item: Any, *keys: str) -> Any:
    return next((value for key in keys if (value := field(item, key))), "")


def _slots(kind: str, output: object) -> list[tuple[str, Path]]:
    if kind != "shell_call_output":
        return text_slots(output, ("output",))
    return [
        (text, ("output", i, stream))
        for i, chunk in enumerate(items(output))
        for stream in ("stdout", "stderr")
        if (text := string(chunk, stream))
    ]
