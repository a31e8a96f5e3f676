"""Amazon Bedrock Converse. A block has no type: its one key says what it is."""

from collections.abc import Iterator, Mapping
from typing import Any

from tersely.conversation._wire.base import (
    Call,
    Path,
    ToolChange,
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

_MEDIA = ("image", "document", "video", "audio")
_KEYS = frozenset(
    ("text", "toolUse", "toolResult", "reasoningContent", "guardContent", "citationsContent", "cachePoint")
).union(_MEDIA, ["searchResult", "toolAddition", "toolRemoval"])


class Bedrock(Wire):
    name = "bedrock"
    messages_key = "messages"

    def read(self, message: Any) -> View | None:
        role, content = field(message, "role"), items(field(message, "content"))
        if role not in ("user", "assistant", "system") or not any(map(_is_block, content)):
            return None
        texts, unspoken = list[str](), list[str]()
        calls, results, media, signed = [], [], _media_in(content), False
        for i, block in enumerate(content):
            if call := field(block, "toolUse"):
                arguments = as_json(field(call, "input"))
                calls.append(Call(string(call, "toolUseId"), string(call, "name"), arguments))
            elif answer := field(block, "toolResult"):
                parts = items(field(answer, "content"))
                # A result with a type has the shape of one of the provider's own tools.
                slots = (
                    [] if field(answer, "type") else _slots(parts, ("content", i, "toolResult", "content"))
                )
                results.append(result_of(string(answer, "toolUseId"), slots))
                media += _media_in(parts)
                unspoken += (as_json(found) for part in parts if (found := field(part, "searchResult")))
            elif reasoning := field(block, "reasoningContent"):
                spelled = field(reasoning, "reasoningText")
                signed |= bool(field(spelled, "signature") or field(reasoning, "redactedContent"))
                unspoken.append(string(spelled, "text"))
            elif found := field(block, "searchResult"):
                unspoken.append(as_json(found))
            else:
                texts += filter(None, _texts_of(block))
        role = "tool" if results else role
        view = View(role, "\n".join(texts), tuple(calls), tuple(results), "\n".join(unspoken), media, signed)
        return view._replace(tool_changes=tuple(_tool_changes(content)))

    def write(self, message: Any, texts: Mapping[Path, str]) -> Any:
        # A path that ends in an index leads to a whole `json` block, which becomes a `text` block.
        return replaced(
            message,
            {index: {"text": text} if isinstance(index[-1], int) else text for index, text in texts.items()},
        )

    def tool_definition(self, name: str, description: str, schema: dict[str, Any]) -> dict[str, Any]:
        return {"toolSpec": {"name": name, "description": description, "inputSchema": {"json": schema}}}

    def declared_tools(self, tools: object) -> Iterator[Any]:
        return (field(tool, "toolSpec") for tool in items(field(tools, "tools") or tools))

    def user_message(self, text: str) -> dict[str, Any]:
        return {"role": "user", "content": [{"text": text}]}

    def in_turns(self, messages: list[Any]) -> list[Any]:
        # Converse refuses two messages in a row from the user. Joined, they could not be dropped apart later.
        turns: list[Any] = []
        for message in messages:
            if turns and field(turns[-1], "role") == field(message, "role") == "user":
                turns.append({"role": "assistant", "content": [{"text": "Understood."}]})
            turns.append(message)
        return turns


def _is_block(block: object) -> bool:
    return isinstance(block, Mapping) and "type" not in block and not _KEYS.isdisjoint(block)


def _media_in(blocks: object) -> tuple[Any, ...]:
    return tuple(block for block in items(blocks) if any(field(block, key) for key in _MEDIA))


def _tool_changes(blocks: object) -> Iterator[ToolChange]:
    for block in items(blocks):
        if added := field(block, "toolAddition"):
            yield ToolChange("add", [field(added, "tool")])
        elif removed := field(block, "toolRemoval"):
            yield ToolChange("remove", [field(removed, "tool")])


def _texts_of(block: Any) -> Iterator[str]:
    yield string(block, "text")
    yield string(field(field(block, "guardContent"), "text"), "text")
    yield from (string(part, "text") for part in items(field(field(block, "citationsContent"), "content")))


def _slots(parts: object, path: Path) -> list[tuple[str, Path]]:
    slots = []
    for i, part in enumerate(items(parts)):
        if text := string(part, "text"):
            slots.append((text, (*path, i, "text")))
        elif isinstance(data := field(part, "json"), dict | list) and (text := data_as_text(data)):
            slots.append((text, (*path, i)))
    return slots
