"""The marks without which Anthropic and Bedrock cache nothing."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from tersely.conversation._wire.base import field, items, string
from tersely.conversation._wire.tools import tools_of
from tersely.models import traits_of

_MOST_MARKS = 4
_MARK = {"type": "ephemeral"}
_CACHE_POINT = {"cachePoint": {"type": "default"}}
_MARKABLE = ("text", "image", "document", "search_result", "tool_use", "tool_result")
_NOVA = re.compile(r"amazon\.nova-(?:2-)?(?:micro|lite|pro|premier)")


def needs_marks(model: str) -> bool:
    return traits_of(model).least_cached_tokens > 0


def cache_marks(body: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Each mark, after the part of the request that it ends: "tools", "system" or "messages"."""
    blocks = [
        block
        for message in items(body.get("messages"))
        for block in (message, *items(field(message, "content")))
    ]
    blocks += [
        inner for block in blocks if field(block, "tool_use_id") for inner in items(field(block, "content"))
    ]
    parts = {"tools": items(tools_of(body)), "system": items(body.get("system")), "messages": [*blocks, body]}
    for part, holders in parts.items():
        for holder in holders:
            if mark := field(holder, "cache_control") or field(holder, "cachePoint"):
                yield part, mark


def unmarked(block: Any) -> Any:
    if isinstance(block, Mapping) and "cache_control" in block:
        return {key: value for key, value in block.items() if key != "cache_control"}
    return block


def with_cache_marks(body: Any, wire: str, model: str) -> Any:
    """Mark the end of the request, of the one before, and of the system prompt, as far as slots are free.

    A provider looks back only 20 blocks from a mark, which a round of many calls can exceed. A request whose
    messages have marks is left alone. Ours last five minutes, and so never come ahead of one of the caller's.
    """
    messages = items(field(body, "messages"))
    is_supported = wire == "anthropic" or (wire == "bedrock" and (needs_marks(model) or _NOVA.search(model)))
    if not is_supported or not messages:
        return body
    given = [part for part, _ in cache_marks(body)]
    if "messages" in given or (free := _MOST_MARKS - len(given)) <= 0:
        return body
    if body.get("thread"):  # marks in its earlier messages could never be taken back
        return {**body, "cache_control": dict(_MARK)}
    marked = _with_mark if wire == "anthropic" else _with_cache_point
    # Text becomes a block in every message, so that none changes its shape as the marks move on.
    messages = [_in_blocks(message) for message in messages]
    replies = [i for i, message in enumerate(messages) if field(message, "role") == "assistant"]
    ends = dict.fromkeys([len(messages) - 1, *(i - 1 for i in replies[-1:] if i)])
    for index in list(ends)[:free]:
        if isinstance(messages[index], Mapping):
            messages[index] = {**messages[index], "content": marked(messages[index].get("content"))}
    body = {**body, "messages": messages}
    if body.get("system") and "system" not in given and free > len(ends):
        body["system"] = marked(_in_blocks({"content": body["system"]})["content"])
    return body


def _in_blocks(message: Any) -> Any:
    if isinstance(message, Mapping) and (text := string(message, "content")):
        return {**message, "content": [{"type": "text", "text": text}]}
    return message


def _with_mark(content: Any) -> Any:
    for index, block in reversed(list(enumerate(items(content)))):
        if isinstance(block, Mapping) and block.get("type") in _MARKABLE and block.get("text") != "":
            return [*content[:index], {**block, "cache_control": dict(_MARK)}, *content[index + 1 :]]
    return content


def _with_cache_point(content: Any) -> Any:
    # Bedrock refuses one right after reasoning, and after most documents.
    if not items(content) or field(content[-1], "reasoningContent") or field(content[-1], "document"):
        return content
    return [*content, _CACHE_POINT]
