"""The tools that a model can call: those of the request, as its messages have changed them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from typing import Any, NamedTuple

from tersely.conversation._wire.base import View, field, items, string
from tersely.conversation._wire.bedrock import Bedrock
from tersely.conversation._wire.chat import Chat
from tersely.conversation._wire.gemini import Gemini
from tersely.conversation._wire.responses import Responses

_LAYOUTS = (Responses(), Chat(), Gemini(), Bedrock())  # Anthropic's and Ollama's are among these
_SCHEMA_KEYS = ("parameters", "input_schema", "parametersJsonSchema", "parameters_json_schema", "inputSchema")
_OUTPUT_SCHEMA_KEYS = ("output_schema", "response", "responseJsonSchema", "response_json_schema")
_CHOICE_PATHS = (
    ("tool_choice",),
    ("generation_config", "tool_choice"),
    ("toolConfig", "toolChoice"),
    ("toolConfig", "functionCallingConfig"),
    ("tool_config", "function_calling_config"),
)
_FREE_CHOICES = ("auto", "any", "required", "validated", "mode_unspecified")
# The providers' own search tools by their type, and a host's by its name.
_SEARCH = re.compile(r"tool_?search", re.IGNORECASE)


class Tool(NamedTuple):
    name: str  # or its type, for one of the provider's own
    parameters: frozenset[str]
    has_output_schema: bool
    deferred: bool  # the model does not see it until a search loads it
    namespace: str = ""


class Toolbox(NamedTuple):
    offered: tuple[Tool, ...]  # what the model can call now, or can find by a search
    parsed: frozenset[str]  # the names of tools whose results must fit a schema

    @classmethod
    def of(cls, tools: object, views: Iterable[View] = ()) -> "Toolbox":
        """Read a request's `tools`, in any format, and the changes that its messages make to them."""
        listed = list(_read(tools))
        known = {tool.name: tool for tool in listed}
        active = dict(known)
        parsed = {tool.name for tool in listed if tool.has_output_schema}
        for action, entries in (change for view in views for change in view.tool_changes):
            if action == "replace":
                active.clear()
            for entry in _read(entries):
                if entry.has_output_schema:
                    parsed.add(entry.name)
                for tool in _tools_named_by(entry, known):
                    if action == "remove":
                        active.pop(tool.name, None)
                    else:
                        known[tool.name] = active[tool.name] = tool._replace(deferred=False)
        can_search = any(_SEARCH.match(tool.name) and not tool.deferred for tool in active.values())
        offered = tuple(tool for tool in active.values() if can_search or not tool.deferred)
        return cls(offered, frozenset(parsed))


def is_search_tool(tool: object) -> bool:
    return bool(_SEARCH.match(string(tool, "type")) or _SEARCH.match(string(tool, "name")))


def shown_tools(tools: object) -> list[Any]:
    """What the model sees, and is charged for, of a request's tools before it has searched for any."""
    shown = []
    for tool in items(field(tools, "tools") or tools):
        if members := items(field(tool, "tools")):  # of a namespace's deferred tools, not even the names show
            shown.append({**tool, "tools": [each for each in members if not field(each, "defer_loading")]})
        elif not field(tool, "defer_loading"):
            shown.append(tool)
        elif field(tool, "type") == "function":  # OpenAI holds back only the parameters
            shown.append({key: field(tool, key) for key in ("name", "description")})
    return shown


def tools_of(body: Mapping[str, Any]) -> Any:
    """The list of tools in a request of any format, or None."""
    return body["tools"] if "tools" in body else field(body.get("toolConfig"), "tools")


def tool_choice_of(body: Mapping[str, Any]) -> Any:
    return next(filter(None, (reduce(field, path, body) for path in _CHOICE_PATHS)), None)


def chosen_tools(choice: object) -> list[str] | None:
    """The words, names among them, of a `tool_choice` that limits the model to some tools or to none.

    None if it may call any.
    """
    words = list(_strings(choice))
    return None if all(word.lower() in _FREE_CHOICES for word in words) else words


def _strings(node: Any) -> Iterator[str]:
    if isinstance(node, str):
        yield str(getattr(node, "value", node))
    elif isinstance(node, Mapping | list | tuple):
        for child in node.values() if isinstance(node, Mapping) else node:
            yield from _strings(child)
    elif hasattr(node, "__dict__"):  # an SDK's object
        yield from _strings(vars(node))


def _tools_named_by(entry: Tool, known: Mapping[str, Tool]) -> list[Tool]:
    """The entry itself if it defines a tool, or else the tools that it names."""
    if entry.parameters:
        return [entry]
    if entry.name in known:
        return [known[entry.name]]
    return [tool for tool in known.values() if tool.namespace == entry.name] or [entry]


def _read(tools: object) -> Iterator[Tool]:
    for entry in items(field(tools, "tools") or tools):
        namespace = string(entry, "name") if field(entry, "tools") else ""
        declared = [
            tool for wire in _LAYOUTS for tool in wire.declared_tools([entry]) if string(tool, "name")
        ]
        for tool in declared or [entry]:
            kind = string(tool, "type")
            yield Tool(
                kind if _SEARCH.match(kind) else string(tool, "name") or kind,
                _parameters(tool),
                any(field(tool, key) is not None for key in _OUTPUT_SCHEMA_KEYS),
                bool(field(tool, "defer_loading") or field(entry, "defer_loading")),
                namespace,
            )


def _parameters(tool: object) -> frozenset[str]:
    schema = next((found for key in _SCHEMA_KEYS if (found := field(tool, key))), None)
    properties = field(field(schema, "json") or schema, "properties")
    return frozenset(properties) if isinstance(properties, Mapping) else frozenset()
