"""The front matter's keys: what each may hold, and how two layers of settings merge."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from tersely._errors import ConfigError
from tersely.content import compact_code
from tersely.prompts._yaml import KeyPath

Settings = dict[str, Any]


@dataclass(frozen=True)
class Value:
    """A value that is taken, or replaced, whole."""

    expected: str
    accepts: Callable[[Any], bool]
    words: tuple[str, ...] = ()  # to suggest for a misspelt value


@dataclass(frozen=True)
class ListOf:
    item: "Spec"


@dataclass(frozen=True)
class Named:
    """A mapping whose keys the author chooses."""

    item: "Spec"


@dataclass(frozen=True)
class ShortOrLong:
    short: Value
    long: "Block"
    required: str = ""


@dataclass(frozen=True)
class Unused:
    """A key of PromptOpsKit's that has no effect here."""

    reason: str


Block = dict[str, "Spec"]
Spec = Value | ListOf | Named | ShortOrLong | Unused | Block


def _one_of(*words: str) -> Value:
    return Value(f"one of {', '.join(words)}", lambda value: value in words, words)


def _number(low: float, high: float) -> Value:
    return Value(f"a number from {low} to {high}", lambda v: type(v) in (int, float) and low <= v <= high)


def _whole(low: float, expected: str) -> Value:
    return Value(expected, lambda value: type(value) is int and value >= low)


def _is_language(value: Any) -> bool:
    try:
        compact_code("", language=value)
    except ConfigError:
        return False
    return True


ANY = Value("anything", lambda value: True)
_TEXT = Value("text", lambda value: isinstance(value, str))
_NAME = Value("text that is not empty", lambda value: isinstance(value, str) and bool(value.strip()))
_FLAG = Value("true or false", lambda value: isinstance(value, bool))
_OBJECT = Value("a mapping", lambda value: isinstance(value, dict))
_COUNT = _whole(1, "a whole number of at least 1")
_TOP_K = _whole(0, "a whole number of at least 0")
_TEXTS = ListOf(_TEXT)
_OTHER_PROVIDERS: Block = {
    name: Unused(f"no {name} request is built") for name in ("bedrock", "llmasaservice", "usagetap")
}

_HEURISTIC: Block = {
    "enabled": _FLAG,
    "mode": _one_of("conservative", "balanced"),
    "min_tokens": _COUNT,
    "max_sentences": _COUNT,
    "target_reduction": _number(0, 1),
    "query": _TEXT,
    "query_variable": _NAME,
    "preserve_neighbors": _FLAG,
    "fail_on_low_confidence": _FLAG,
    "json_to_toon": _FLAG,
}
_CODE: Block = {
    "enabled": _FLAG,
    "language": Value("a language that code compaction supports", _is_language),
    "remove_comments": _FLAG,
    "trim_indentation": _FLAG,
    "collapse_blank_lines": _FLAG,
}
_REGEX = ShortOrLong(_TEXT, {"pattern": _TEXT, "flags": _TEXT, "return_message": _TEXT}, "pattern")
_VALIDATOR = ShortOrLong(_FLAG, {"return_message": _TEXT})
_INPUT: Block = {
    "name": _NAME,
    "optional": _FLAG,
    "warnings": _FLAG,
    "max_size": _COUNT,
    "trim": Value(
        "true, false, start, end or both", lambda v: isinstance(v, bool) or v in ("start", "end", "both")
    ),
    "compression": ShortOrLong(
        _one_of("heuristic", "code"),
        {
            "heuristic": _HEURISTIC,
            "code": _CODE,
            "thetokencompany": Unused("it applies to the whole template only"),
        },
    ),
    "allow_regex": _REGEX,
    "deny_regex": _REGEX,
    "non_empty": _VALIDATOR,
    "reject_secrets": _VALIDATOR,
}
_PROVIDERS = ("openai", "openai-responses", "anthropic", "gemini", "google", "openrouter")

OVERRIDES: Block = {
    "model": _NAME,
    "fallback_models": Unused("tersely builds one request and sends none"),
    "reasoning": {"effort": _one_of("low", "medium", "high"), "budget_tokens": _COUNT},
    "sampling": {
        "temperature": _number(0, 2),
        "top_p": _number(0, 1),
        "frequency_penalty": _number(-2, 2),
        "presence_penalty": _number(-2, 2),
        "stop": _TEXTS,
        "max_output_tokens": _COUNT,
    },
    "response": {
        "format": _one_of("text", "json", "markdown"),
        "stream": _FLAG,
        "schema": _OBJECT,
        "schema_ref": _NAME,
        "schema_name": _TEXT,
        "schema_description": _TEXT,
        "schema_strict": _FLAG,
    },
    "compression": {
        "thetokencompany": {"enabled": _FLAG, "model": _NAME, "aggressiveness": _number(0, 1)},
        "heuristic": _HEURISTIC,
        "code": _CODE,
    },
    "cache": {
        "openai": {"prompt_cache_key": _NAME, "retention": _one_of("in_memory", "24h")},
        "anthropic": {
            "mode": _one_of("automatic", "explicit"),
            "type": _one_of("ephemeral"),
            "ttl": _one_of("5m", "1h"),
            "cache_system_instructions": _FLAG,
            "cache_tools": _FLAG,
            "cache_prompt_template": _FLAG,
        },
        "gemini": {"cached_content": _NAME},
        "google": {"cached_content": _NAME},
        **_OTHER_PROVIDERS,
    },
    "raw": {**dict.fromkeys((*_PROVIDERS, "openai_responses"), Named(ANY)), **_OTHER_PROVIDERS},
    "tools": ListOf(
        ShortOrLong(_NAME, {"name": _NAME, "description": _TEXT, "input_schema": _OBJECT}, "name")
    ),
    "provider_options": {
        "anthropic": {"top_k": _TOP_K, "tool_choice": _OBJECT, "output_config": _OBJECT},
        "gemini": {
            "candidate_count": _COUNT,
            "top_k": _TOP_K,
            "seed": _whole(-math.inf, "a whole number"),
            "response_schema": _OBJECT,
            "response_json_schema": _OBJECT,
            "response_modalities": _TEXTS,
            "thinking_budget_tokens": _COUNT,
        },
        "openrouter": {
            "provider": _OBJECT,
            "transforms": _TEXTS,
            "plugins": ListOf(_OBJECT),
            "models": _TEXTS,
        },
        **_OTHER_PROVIDERS,
    },
}
FRONT_MATTER: Block = {
    "id": _TEXT,
    "schema_version": _COUNT,
    "description": _TEXT,
    "provider": _one_of(*_PROVIDERS, *_OTHER_PROVIDERS, "any"),
    **OVERRIDES,
    "mcp": Unused("tersely connects to no MCP server"),
    "context": {"inputs": ListOf(ShortOrLong(_NAME, _INPUT, "name")), "history": {"max_items": _COUNT}},
    "includes": ListOf(_NAME),
    "environments": Named(OVERRIDES),
    "tiers": Named(OVERRIDES),
    "metadata": Named(ANY),
}


def spec_of(key: str, spec: Named | Block) -> Spec | None:
    return spec.item if isinstance(spec, Named) else spec.get(key)


def merge(base: Settings, over: Settings, spec: Named | Block = FRONT_MATTER) -> Settings:
    """Blocks merge by key. Lists, and free-form values such as a JSON schema, are replaced whole."""
    merged = dict(base)
    for key, value in over.items():
        inner = spec_of(key, spec)
        merged[key] = merge(base.get(key, {}), value, inner) if isinstance(inner, dict | Named) else value
    return merged


def override_layers(settings: Settings) -> Iterator[tuple[KeyPath, Settings]]:
    """Each environment's and each tier's settings, with its path."""
    for group in ("environments", "tiers"):
        for name, layer in settings.get(group, {}).items():
            yield (group, name), layer
