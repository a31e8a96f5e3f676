"""What a bill is for, and the one step that would save most of it."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from tersely._tokens import MESSAGE_TOKENS
from tersely.conversation import LEAST_TOKENS_TO_DEFER, Request, Transcript, View, as_json, shown_tools

DEFINITIONS, SYSTEM_PROMPT = "Tool definitions", "System prompt"
MODELS_MESSAGES, USERS_MESSAGES = "The model's own messages", "The user's messages"
UNRECORDED = "Not recorded in detail"
RESULTS = "Results of "
UNKNOWN_TOOL = "(unknown)"  # the provider keeps the call
TURN_CACHE_ON = "turn the prompt cache on, with cache marks, cache=True or --cache."
MEND_CACHE = "keep the start of each request the same. The cache-broken warning says where it changes."
_BY_ROLE = {"system": SYSTEM_PROMPT, "assistant": MODELS_MESSAGES}
_SAVED_ON_DEMAND = 0.8  # of the definitions; an index and the loaded ones remain
_LEAST_SHARE = 0.02

Part = tuple[str, float]  # its name and its tokens
Count = Callable[[str], int]


def message_tokens(message: Any, view: View, count: Count, deferred: Mapping[str, str] = {}) -> int:
    """deferred: by name, the definitions that a message brings into the prompt when it names them."""
    texts = [view.text, view.thinking, *view.result_texts]
    texts += [part for call in view.calls for part in (call.name, call.arguments)]
    for change in view.tool_changes:
        if (tools := as_json(change.entries)) not in view.thinking:  # some wires measure them there
            texts.append(tools)
        texts += (deferred.get(entry["name"], "") for entry in change.entries if _is_only_a_name(entry))
    if view.role == "unknown":
        texts.append(as_json(message))
    return MESSAGE_TOKENS + sum(map(count, texts))


def _is_only_a_name(entry: object) -> bool:
    return isinstance(entry, dict) and entry.keys() == {"name"}


def deferred_definitions(request: Request) -> dict[str, str]:
    tools = request.tools if isinstance(request.tools, list) else []
    return {str(t.get("name")): as_json(t) for t in tools if isinstance(t, dict) and t.get("defer_loading")}


def preamble_parts(request: Request, count: Count) -> list[Part]:
    tools = shown_tools(request.tools)
    return [
        (DEFINITIONS, count(as_json(tools) if tools else "")),
        (SYSTEM_PROMPT, count(as_json(request.system or ""))),
    ]


def message_parts(transcript: Transcript, sizes: Iterable[int], count: Count) -> list[list[Part]]:
    """The parts of each message, given its tokens."""
    parts: list[list[Part]] = [[] for _ in transcript.views]
    for answer in transcript.answers:
        parts[answer.position].append(
            (RESULTS + (answer.tool or UNKNOWN_TOOL), sum(map(count, answer.result.texts)))
        )
    for own, view, size in zip(parts, transcript.views, sizes, strict=True):
        name = own[0][0] if own and not view.text else _BY_ROLE.get(view.role, USERS_MESSAGES)
        own.append((DEFINITIONS if view.tool_changes else name, size - sum(tokens for _, tokens in own)))
    return parts


def split(parts: Iterable[Part], tokens: Mapping[str, float]) -> dict[tuple[str, str], float]:
    """Share out a request's tokens among its parts, by part and by how they were taken.

    Both are in the request's order: what is read from the cache comes first. The parts are scaled to the sum.
    """
    parts, shares = list(parts), defaultdict[tuple[str, str], float](float)
    scale = sum(tokens.values()) / (sum(size for _, size in parts) or 1)
    kinds, kind, left = iter(tokens.items()), "", 0.0
    for name, size in parts:
        size *= scale
        while size > left:
            shares[name, kind] += left
            size -= left
            kind, left = next(kinds, (kind, math.inf))
        shares[name, kind] += size
        left -= size
    return {key: count for key, count in shares.items() if count}


class Advice(NamedTuple):
    saving: float
    words: str


def best_step(costs: Mapping[str, float], definition_tokens: float, steps: Iterable[Advice]) -> str:
    """costs: by part. definition_tokens: in an average request. steps: the others to choose from."""
    total = sum(costs.values())
    best = max([*steps, *_for_definitions(costs, definition_tokens)], default=Advice(0, ""))
    if total and best.saving >= _LEAST_SHARE * total:
        share = best.saving / total
        return f"The step that would save most, an estimated {share:.0%} of this bill: {best.words}"
    tool = max((name for name in costs if name.startswith(RESULTS)), key=costs.__getitem__, default="")
    if not total or not tool or costs[tool] < 5 * _LEAST_SHARE * total:
        return "No step of tersely's would save much of this bill."
    return (
        f"The step that would save most: set a lower budget for {tool.removeprefix(RESULTS)}, whose results "
        f"are {costs[tool] / total:.0%} of this bill. Cuts need the expand tool."
    )


def _for_definitions(costs: Mapping[str, float], tokens: float) -> Iterator[Advice]:
    if tokens > LEAST_TOKENS_TO_DEFER:
        advice = (
            "load tool definitions on demand, with defer_tools or `tersely mcp --config FILE --on-demand`."
        )
        yield Advice(_SAVED_ON_DEMAND * costs.get(DEFINITIONS, 0), advice)
