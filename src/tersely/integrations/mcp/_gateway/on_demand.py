"""An index in place of the tools' definitions, and the tools with which a model reads and calls them."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from functools import cached_property
from typing import Any

from tersely._extras import needs_extra
from tersely._tokens import count_tokens
from tersely.content import Query, Unit
from tersely.conversation import lean
from tersely.integrations._exact_json import dumps, loads
from tersely.integrations.mcp._lines import Message, text_result

with needs_extra("mcp"):
    from jsonschema import Draft202012Validator, validators
    from jsonschema.exceptions import best_match
    from referencing import Registry

DESCRIBE, CALL, CALL_READ_ONLY = "tersely_describe_tools", "tersely_call_tool", "tersely_call_read_only_tool"
INDEX = "tersely_index_"
_LONGEST_DESCRIPTION = 2000  # characters. Claude Code cuts a longer one at 2,048.
_INDEX_TOKENS = 11_000
_SUMMARY_WORDS = (16, 12, 9, 7, 6, 5, 4, 0)
_MOST_FOUND, _MOST_MENTIONED = 5, 10
_SENTENCE_END = re.compile(r"(?<=\w\w)[.!?](?:\s|$)|\n\s*\n|\n\s*[-*#]")
_WORD_BREAK = re.compile(r"[_-]+|(?<=[a-z])(?=[A-Z])")
_OPEN_KEYS = ("additionalProperties", "patternProperties", "allOf", "anyOf", "oneOf", "$ref", "if")
_READS = {"readOnlyHint": True, "openWorldHint": False}
_ALWAYS_LOAD = {"anthropic/alwaysLoad": True}
_HOW_TO_USE = (
    f"Get the definitions of tools, by their names or by a query. The {INDEX}N tools list "
    f"them all. Read a tool's definition before you first call it, through {CALL_READ_ONLY} or {CALL}."
)
_PAGE_HEADING = f"An index, not to be called. For these tools, use {DESCRIBE}."
_CALL_SCHEMA = {
    "type": "object",
    "properties": {
        "name": {"type": "string", "description": "The tool's full name, as in the index."},
        "arguments": {
            "type": "object",
            "description": "As its definition says.",
            "additionalProperties": True,
        },
    },
    "required": ["name"],
}
_DESCRIBE_SCHEMA = {
    "type": "object",
    "properties": {
        "names": {
            "type": "array",
            "items": {"type": "string"},
            "description": "Full names, as in the index.",
        },
        "query": {"type": "string", "description": "Or what you want to do, in a few words."},
    },
}

Tools = Mapping[str, Message]  # by their full names


class Index:
    def __init__(self, current_tools: Callable[[], Tools]) -> None:
        self._current_tools = current_tools

    @cached_property
    def listing(self) -> list[Message]:
        """It never changes, or the cache and signed thinking would be lost. A query finds newer tools."""
        return _listing(self._current_tools())

    def take(self, name: str, arguments: Mapping[str, Any]) -> Message | tuple[str, Any]:
        """The result of a host's call, or else the name and arguments of the tool to call for it."""
        tools = self._current_tools()
        if name == DESCRIBE:
            return text_result(*_describe(tools, arguments))
        if name in (CALL, CALL_READ_ONLY):
            name, arguments, refusal = _call_in(tools, name, arguments)
            return text_result(refusal, is_error=True) if refusal else (name, arguments)
        page = next((tool["description"] for tool in self.listing if tool["name"] == name), None)
        return text_result(page or f"Error: call {name} through {CALL}.", is_error=not page)

    def definition(self, name: str) -> str:
        return _definition(self._current_tools()[name])


def _listing(tools: Tools) -> list[Message]:
    """The index is spread over the descriptions of several tools, since hosts limit the length of one."""
    for words in _SUMMARY_WORDS:
        pages = list(_pages(tools, words))
        listed = [
            _tool(DESCRIBE, _HOW_TO_USE, _DESCRIBE_SCHEMA, _READS),
            _tool(
                CALL_READ_ONLY,
                "Call a tool of the index that only reads.",
                _CALL_SCHEMA,
                {"readOnlyHint": True},
            ),
            _tool(
                CALL,
                "Call any tool of the index.",
                _CALL_SCHEMA,
                {"readOnlyHint": False, "destructiveHint": True},
            ),
            *(
                _tool(f"{INDEX}{number}", page, {"type": "object", "properties": {}}, _READS)
                for number, page in enumerate(pages, 1)
            ),
        ]
        if count_tokens(dumps(listed)) <= _INDEX_TOKENS:
            break
    return listed


def _tool(name: str, description: str, schema: Message, annotations: Message) -> Message:
    return {
        "name": name,
        "description": description,
        "inputSchema": schema,
        "annotations": annotations,
        "_meta": _ALWAYS_LOAD,
    }


def _pages(tools: Tools, words: int) -> Iterator[str]:
    page = ""
    for name, tool in tools.items():
        line = f"\n{name}: {summary}" if (summary := _summary(tool, words)) else f"\n{name}"
        if len(_PAGE_HEADING + page + line) > _LONGEST_DESCRIPTION:
            yield _PAGE_HEADING + page
            page = ""
        page += line
    if page:
        yield _PAGE_HEADING + page


def _summary(tool: Message, most_words: int) -> str:
    words = _SENTENCE_END.split(str(tool.get("description") or "").strip(), maxsplit=1)[0].split()
    return " ".join(words[:most_words])[: 15 * most_words] + "…" * (0 < most_words < len(words))


def _describe(tools: Tools, arguments: Mapping[str, Any]) -> tuple[str, bool]:
    """The answer, and whether it is an error."""
    names, query = arguments.get("names") or [], arguments.get("query")
    names = [str(name) for name in (names if isinstance(names, list) else [names])]
    if not names and not (isinstance(query, str) and query.strip()):
        return "Error: give names, a list of tools' names, or a query.", True
    found = _search(tools, query) if isinstance(query, str) else []
    wanted = dict.fromkeys([*names, *found[:_MOST_FOUND]])
    answers = [_definition(tools[name]) if name in tools else _unknown(tools, name) for name in wanted]
    if more := found[_MOST_FOUND : _MOST_FOUND + _MOST_MENTIONED]:
        answers.append(f"These match less well: {', '.join(more)}")
    is_error = bool(names) and not any(name in tools for name in wanted)
    return "\n\n".join(answers) or "No tool matches. Try other words, or look in the index.", is_error


def _search(tools: Tools, query: str) -> list[str]:
    """A word in a tool's name or first sentence counts for more than one further down."""
    heads = [Unit(f"{_WORD_BREAK.sub(' ', name)} {_summary(tool, 30)}") for name, tool in tools.items()]
    bodies = [Unit(f"{name} {tool.get('description', '')}") for name, tool in tools.items()]
    scores = zip(Query(query).relevance(heads), Query(query).relevance(bodies), tools, strict=True)
    return [name for head, body, name in sorted(scores, key=lambda s: -2 * s[0] - s[1]) if head or body]


def _definition(tool: Message) -> str:
    caller = CALL_READ_ONLY if _is_read_only(tool) else CALL
    schema = dumps(lean(tool.get("inputSchema") or {}, str(tool["name"]).partition("__")[2]))
    return f"{tool['name']} (use {caller})\n{str(tool.get('description') or '').strip()}\narguments: {schema}"


def _unknown(tools: Tools, name: str) -> str:
    close = [each for each in tools if each.endswith(f"__{name}")] or get_close_matches(name, tools, 3)
    advice = f"Did you mean {' or '.join(close)}?" if close else f"Find one with {DESCRIBE}."
    return f"Error: there is no tool {name}. {advice}"


def _is_read_only(tool: Message) -> bool:
    hints = tool.get("annotations")
    return isinstance(hints, dict) and hints.get("readOnlyHint") is True


def _call_in(tools: Tools, caller: str, given: Mapping[str, Any]) -> tuple[str, Any, str]:
    """The tool's name and arguments, and what to answer instead if the call must not be made."""
    name, arguments = str(given.get("name")), given.get("arguments")
    if name not in tools:
        return name, arguments, _unknown(tools, name)
    if caller == CALL_READ_ONLY and not _is_read_only(tools[name]):
        return name, arguments, f"Error: {name} does not say that it only reads. Use {CALL}."
    if isinstance(arguments, str):  # some models write an object of no fixed shape as a string
        with suppress(ValueError, RecursionError):
            arguments = loads(arguments or "{}")
    arguments = {} if arguments is None else arguments
    strays = [key for key in given if key not in ("name", "arguments")]
    fault = (
        f"{strays[0]} belongs inside arguments"
        if strays
        else _fault_in(arguments, tools[name].get("inputSchema"))
    )
    return name, arguments, fault and f"Error: {fault}. The call was not made.\n\n{_definition(tools[name])}"


def _fault_in(arguments: object, schema: Any) -> str:
    if not isinstance(arguments, dict):
        return "arguments must be an object"
    try:
        # With an empty registry, a reference to a URL is not fetched.
        validator = validators.validator_for(schema, Draft202012Validator)(schema, registry=Registry())
        if error := best_match(validator.iter_errors(arguments)):
            return f"{'.'.join(map(str, error.absolute_path)) or 'arguments'}: {error.message[:300]}"
        # A name that the model guessed would be passed over in silence.
        is_closed = schema.get("properties") and not any(key in schema for key in _OPEN_KEYS)
        return next(
            (
                f"it has no argument {key}"
                for key in arguments
                if is_closed and key not in schema["properties"]
            ),
            "",
        )
    except Exception:  # a schema that cannot be used is its server's to apply
        return ""
