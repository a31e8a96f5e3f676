"""The tool with which a model gets back what was cut."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from tersely._errors import StoreError, TerselyError
from tersely.content import expand_for_model
from tersely.conversation._wire.base import Call
from tersely.conversation._wire.formats import wire_named
from tersely.conversation._wire.tools import Tool
from tersely.store import Store, require_store

# Users' caches and signatures cover this definition: a change to it invalidates them.
EXPAND_TOOL_NAME = "tersely_expand"
EXPAND_TOOL_DESCRIPTION = (
    'Read what was left out of an earlier result whose marker says "expand ref r…". '
    "Ask for as little as you need: give one of lines, grep, path or query."
)
_PARAMETERS = {
    "ref": ("string", "The reference in the marker."),
    "lines": ("string", 'A range of lines, such as "120-180".'),
    "grep": ("string", "Return the lines that match this pattern."),
    "path": ("string", 'A path into JSON, such as "items[3].name".'),
    "query": ("string", "Return the parts that best answer this question."),
    "page": ("integer", "The page of a long answer, from 1."),
}
# Hosts put their own prefix before a tool's name, as in mcp__files__tersely_expand.
_NAME = re.compile(r"(?:^|[\W_])expand$")
_REF = re.compile(r"r\d{15,78}")
# In a call of the tool, in a script that calls it, or in the shell command.
_REF_ARGUMENT = re.compile(
    r"""(?:"ref":\s*"|expand\(\{\s*\\?"?ref\\?"?:\s*\\?["']|tersely expand )(r\d{15,78})"""
)


def expand_tool_schema() -> dict[str, Any]:
    properties = {name: {"type": kind, "description": text} for name, (kind, text) in _PARAMETERS.items()}
    return {"type": "object", "properties": properties, "required": ["ref"]}


class ExpandTool:
    """The expand tool for your own loop: offer `definition(...)`, and answer its calls with `handle`."""

    name = EXPAND_TOOL_NAME

    def __init__(self, store: Store) -> None:
        require_store(store)
        self.store = store

    def definition(self, provider: str) -> dict[str, Any]:
        """The entry for `tools`, in a wire format such as "openai" or "anthropic"."""
        return wire_named(provider).tool_definition(self.name, EXPAND_TOOL_DESCRIPTION, expand_tool_schema())

    def handle(self, arguments: str | Mapping[str, Any]) -> str:
        """Answer a call. A mistake in it is answered too, in words that the model can act on."""
        try:
            given = json.loads(arguments) if isinstance(arguments, str) else arguments
        except (ValueError, RecursionError):
            given = None
        if not isinstance(given, Mapping) or not isinstance(given.get("ref"), str):
            return 'Error: the arguments must be a JSON object such as {"ref": "r123456789012345"}.'
        if unknown := [str(name) for name in given if name not in _PARAMETERS]:
            return f"Error: unknown argument {', '.join(unknown)}. Use {', '.join(_PARAMETERS)}."
        # Models fill the parameters that they do not need with null or "", and Gemini writes 2 as 2.0.
        options = {name: value for name, value in given.items() if name != "ref" and value not in (None, "")}
        if re.fullmatch(r"[0-9]{1,9}(\.0)?", page := str(options.get("page"))):
            options["page"] = int(float(page))
        if isinstance(options.get("lines"), int):
            options["lines"] = str(options["lines"])
        try:
            return expand_for_model(self.store, given["ref"].strip(), **options)
        except TerselyError as error:
            return f"Error: {error}"


def expand_from(stores: Sequence[Store], arguments: str | Mapping[str, Any]) -> str:
    """Answer a call from the first of these stores that holds its reference."""
    found = _REF.search(str(arguments))
    if found:
        for store in stores[1:]:
            with suppress(StoreError):
                store.get(found[0] if found else "")
                return ExpandTool(store).handle(arguments)
    return ExpandTool(stores[0]).handle(arguments)


def is_expand_call(call: Call | None) -> bool:
    if call is None:
        return False
    return _is_ours(call.name, takes_ref='"ref"' in call.arguments) or bool(
        _REF_ARGUMENT.search(call.arguments)
    )


def ref_asked_for(call: Call | None) -> str:
    found = _REF_ARGUMENT.search(call.arguments) if call else None
    return found[1] if found else ""


def is_expand_tool(tool: Tool) -> bool:
    return _is_ours(tool.name, takes_ref="ref" in tool.parameters)


def _is_ours(name: str, *, takes_ref: bool) -> bool:
    """The name alone does not settle it: a caller may have a tool of their own called macro_expand."""
    return bool(_NAME.search(name)) and (takes_ref or name.endswith(EXPAND_TOOL_NAME))
