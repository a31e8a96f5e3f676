"""The JSON body of each provider's HTTP API, built from a prompt's settings."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from tersely.models import DEFAULT_MAX_TOKENS, traits_of
from tersely.prompts._history import Message
from tersely.prompts._schema import Settings

Body = dict[str, Any]

_GEMINI_THINKING_BUDGETS = {"low": 1024, "medium": 4096, "high": 8192}
# Fields that only group other settings. What `raw` puts into one joins what the prompt's settings put there.
_GROUPS = ("generationConfig", "thinkingConfig", "output_config", "reasoning", "text")


@dataclass
class Draft:
    """What a request is built from. It notes each setting that is taken, so that the rest can be named."""

    settings: Settings
    system: str
    history: list[Message]
    template: str
    tool_registry: Mapping[str, Mapping[str, Any]]
    taken: set[tuple[str, str]] = field(default_factory=set)

    def take(self, block: str, key: str, default: Any = None) -> Any:
        self.taken.add((block, key))
        return self.settings.get(block, {}).get(key, default)

    def left_over(self) -> list[tuple[str, str]]:
        blocks = ("reasoning", "sampling", "response")
        return [(b, key) for b in blocks for key in self.settings.get(b, {}) if (b, key) not in self.taken]

    def messages(self) -> list[Body]:
        last = [{"role": "user", "content": self.template}] if self.template else []
        return [*self.history, *last]

    def system_and_turns(self) -> tuple[str, list[Body]]:
        """For providers that allow no system message among the turns."""
        messages = self.messages()
        system = [self.system, *(message["content"] for message in messages if message["role"] == "system")]
        return "\n\n".join(filter(None, system)), [m for m in messages if m["role"] != "system"]

    def tools(self, shape: Callable[[Body, Body], Body]) -> Iterator[Body]:
        """Each tool in the provider's `shape`. One from the registry is in that shape already."""
        for tool in self.settings.get("tools", []):
            if isinstance(tool, str) and tool in self.tool_registry:
                yield dict(self.tool_registry[tool])
            else:
                tool = {"name": tool} if isinstance(tool, str) else tool
                schema = tool.get("input_schema", {"type": "object", "properties": {}})
                yield shape(_present(name=tool["name"], description=tool.get("description")), schema)

    def raw(self, *names: str) -> Body:
        raw = self.settings.get("raw", {})
        return {key: value for name in reversed(names) for key, value in raw.get(name, {}).items()}


def _present(**fields: Any) -> Body:
    return {key: value for key, value in fields.items() if value not in (None, "", [], {})}


def _overlaid(body: Body, over: Body) -> Body:
    merged = body | over
    for key in _GROUPS:
        if isinstance(body.get(key), dict) and isinstance(over.get(key), dict):
            merged[key] = _overlaid(body[key], over[key])
    if "thinkingLevel" in over and "thinkingBudget" not in over:
        merged.pop("thinkingBudget", None)  # Gemini refuses the two together
    return merged


def _openai_format(draft: Draft) -> tuple[str | None, Body]:
    wants_json = draft.take("response", "format") == "json"
    if (schema := draft.take("response", "schema")) is None:
        return ("json_object" if wants_json else None), {}
    name = draft.take("response", "schema_name") or f"{draft.settings['id']}_response"
    return "json_schema", {"schema": schema} | _present(
        name=re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64],
        description=draft.take("response", "schema_description"),
        strict=draft.take("response", "schema_strict", True),
    )


def _openai_shared(draft: Draft) -> Body:
    cache = draft.take("cache", "openai", {})
    return _present(
        temperature=draft.take("sampling", "temperature"),
        top_p=draft.take("sampling", "top_p"),
        stream=draft.take("response", "stream"),
        prompt_cache_key=cache.get("prompt_cache_key"),
        prompt_cache_retention=cache.get("retention"),
    )


def _chat(draft: Draft, *, takes_max_tokens: bool = False) -> Body:
    model = draft.settings.get("model")
    system = [{"role": "system", "content": draft.system}] if draft.system else []
    limit = (
        "max_tokens"
        if takes_max_tokens or traits_of(model or "").takes_max_tokens
        else "max_completion_tokens"
    )
    kind, json_schema = _openai_format(draft)
    return _present(
        model=model,
        messages=[*system, *draft.messages()],
        **_openai_shared(draft),
        **{limit: draft.take("sampling", "max_output_tokens")},
        frequency_penalty=draft.take("sampling", "frequency_penalty"),
        presence_penalty=draft.take("sampling", "presence_penalty"),
        stop=draft.take("sampling", "stop"),
        reasoning_effort=draft.take("reasoning", "effort"),
        response_format=_present(type=kind, json_schema=json_schema),
        tools=list(
            draft.tools(lambda t, schema: {"type": "function", "function": t | {"parameters": schema}})
        ),
    )


def _openai(draft: Draft) -> Body:
    return _chat(draft) | draft.raw("openai")


def _openrouter(draft: Draft) -> Body:
    options: Body = draft.take("provider_options", "openrouter", {})
    is_routed = "/" in draft.settings.get("model", "")  # OpenRouter translates the limit for its own names
    return _chat(draft, takes_max_tokens=is_routed) | options | draft.raw("openrouter")


def _responses(draft: Draft) -> Body:
    kind, json_schema = _openai_format(draft)
    body = _present(
        model=draft.settings.get("model"),
        instructions=draft.system,
        input=draft.messages(),
        **_openai_shared(draft),
        max_output_tokens=draft.take("sampling", "max_output_tokens"),
        reasoning=_present(effort=draft.take("reasoning", "effort")),
        text=_present(format=_present(type=kind) | json_schema),
        tools=list(
            draft.tools(lambda t, schema: {"type": "function", **t, "parameters": schema, "strict": False})
        ),
    )
    return _overlaid(body, draft.raw("openai-responses", "openai_responses"))


def _anthropic(draft: Draft) -> Body:
    system, turns = draft.system_and_turns()
    schema = draft.take("response", "schema")
    if schema is not None or draft.settings.get("response", {}).get("format") != "json":
        draft.take("response", "format")  # JSON can only be asked for with a schema
    traits = traits_of(draft.settings.get("model", ""))
    budget = draft.take("reasoning", "budget_tokens", 0)
    effort = draft.take("reasoning", "effort") if traits.takes_effort else None
    if traits.takes_budget:
        thinking = {"type": "enabled", "budget_tokens": budget} if budget else None
    else:
        thinking = {"type": "adaptive"} if budget or effort else None
    body = {"messages": turns} | _present(
        model=draft.settings.get("model"),
        system=system,
        # Thinking counts towards max_tokens, and the API refuses a budget that is not below it.
        max_tokens=draft.take("sampling", "max_output_tokens", DEFAULT_MAX_TOKENS + budget),
        temperature=draft.take("sampling", "temperature"),
        top_p=draft.take("sampling", "top_p"),
        stop_sequences=draft.take("sampling", "stop"),
        thinking=thinking,
        output_config=_present(
            format=None if schema is None else {"type": "json_schema", "schema": schema}, effort=effort
        ),
        stream=draft.take("response", "stream"),
        tools=list(draft.tools(lambda tool, schema: tool | {"input_schema": schema})),
    )
    _mark_anthropic_cache(body, draft)
    options: Body = draft.take("provider_options", "anthropic", {})
    return _overlaid(_overlaid(body, options), draft.raw("anthropic"))


def _mark_anthropic_cache(body: Body, draft: Draft) -> None:
    if not (cache := draft.take("cache", "anthropic")):
        return
    mark = {"cache_control": _present(type="ephemeral", ttl=cache.get("ttl"))}
    names_a_part = any(
        cache.get(f"cache_{part}") for part in ("system_instructions", "tools", "prompt_template")
    )
    if cache.get("mode", "explicit" if names_a_part else "automatic") == "automatic":
        body |= mark
        return
    if "system" in body and cache.get("cache_system_instructions", True):
        body["system"] = [{"type": "text", "text": body["system"], **mark}]
    if "tools" in body and cache.get("cache_tools"):
        body["tools"][-1] |= mark  # one mark covers all before it, and a request may hold only four
    if draft.template and cache.get("cache_prompt_template"):
        body["messages"][-1]["content"] = [{"type": "text", "text": draft.template, **mark}]


def _gemini(draft: Draft) -> Body:
    system, turns = draft.system_and_turns()
    options = draft.take("provider_options", "gemini", {})
    cache = draft.take("cache", "google", {}) | draft.take("cache", "gemini", {})
    native_schema = options.get("response_schema")
    schema = (
        None if native_schema else options.get("response_json_schema") or draft.take("response", "schema")
    )
    wants_json = draft.take("response", "format") == "json" or schema or native_schema
    thinking = (
        options.get("thinking_budget_tokens")
        or draft.take("reasoning", "budget_tokens")
        or _GEMINI_THINKING_BUDGETS.get(draft.take("reasoning", "effort"))
    )
    if not draft.settings.get("response", {}).get("stream"):
        draft.take("response", "stream")  # streaming is another endpoint, not a field
    tools = list(draft.tools(lambda tool, schema: tool | {"parametersJsonSchema": schema}))
    contents = [
        {"role": "model" if turn["role"] == "assistant" else "user", "parts": [{"text": turn["content"]}]}
        for turn in turns
    ]
    body = {"contents": contents} | _present(
        systemInstruction={"parts": [{"text": system}]} if system else None,
        generationConfig=_present(
            temperature=draft.take("sampling", "temperature"),
            topP=draft.take("sampling", "top_p"),
            topK=options.get("top_k"),
            frequencyPenalty=draft.take("sampling", "frequency_penalty"),
            presencePenalty=draft.take("sampling", "presence_penalty"),
            stopSequences=draft.take("sampling", "stop"),
            maxOutputTokens=draft.take("sampling", "max_output_tokens"),
            candidateCount=options.get("candidate_count"),
            seed=options.get("seed"),
            responseMimeType="application/json" if wants_json else None,
            responseSchema=native_schema,
            responseJsonSchema=schema,
            responseModalities=options.get("response_modalities"),
            thinkingConfig=_present(thinkingBudget=thinking),
        ),
        tools=[{"functionDeclarations": tools}] if tools else None,
        cachedContent=cache.get("cached_content"),
    )
    return _overlaid(body, draft.raw("gemini", "google"))


BUILDERS: dict[str, Callable[[Draft], Body]] = {
    "openai": _openai,
    "openai-responses": _responses,
    "anthropic": _anthropic,
    "gemini": _gemini,
    "google": _gemini,
    "openrouter": _openrouter,
}
