"""An HTTP body as the keyword arguments of the provider's official Python SDK.

An SDK raises on a keyword that it does not declare, so any other field travels in `extra_body`.
"""

import re

from tersely.prompts._requests import Body

_OPENAI = """model stream stream_options temperature top_p tools tool_choice parallel_tool_calls metadata
    store user safety_identifier service_tier top_logprobs prompt_cache_key prompt_cache_retention"""
_CHAT = f"""{_OPENAI} messages max_tokens max_completion_tokens frequency_penalty presence_penalty stop n seed
    reasoning_effort response_format logit_bias logprobs verbosity"""
_RESPONSES = f"""{_OPENAI} instructions input max_output_tokens max_tool_calls reasoning text include
    truncation background conversation previous_response_id"""
# The Anthropic SDK declares no temperature, top_p or top_k.
_ANTHROPIC = """model messages system max_tokens stop_sequences stream thinking output_config tools
    tool_choice cache_control metadata service_tier"""
KEYWORDS = {
    "openai": frozenset(_CHAT.split()),
    "openrouter": frozenset(_CHAT.split()),
    "openai-responses": frozenset(_RESPONSES.split()),
    "anthropic": frozenset(_ANTHROPIC.split()),
}
_GEMINI_TOP = "systemInstruction tools toolConfig safetySettings cachedContent"
_GEMINI_GENERATION = """temperature topP topK frequencyPenalty presencePenalty stopSequences maxOutputTokens
    seed candidateCount responseMimeType responseSchema responseJsonSchema responseModalities
    thinkingConfig"""


def sdk_arguments(provider: str, model: str | None, http_body: Body) -> Body:
    if provider not in KEYWORDS:
        return _gemini_arguments(model, dict(http_body))
    arguments = {key: value for key, value in http_body.items() if key in KEYWORDS[provider]}
    extra = {key: value for key, value in http_body.items() if key not in arguments}
    return arguments | ({"extra_body": extra} if extra else {})


def _gemini_arguments(model: str | None, rest: Body) -> Body:
    contents = rest.pop("contents")
    config = _move(rest, _GEMINI_TOP)
    if isinstance(rest.get("generationConfig"), dict):
        generation = dict(rest.pop("generationConfig"))
        config |= _move(generation, _GEMINI_GENERATION)
        if generation:
            rest["generationConfig"] = generation
    if rest:
        config["http_options"] = {"extra_body": rest}
    return ({"model": model} if model else {}) | {"contents": contents, "config": config}


def _move(source: Body, keys: str) -> Body:
    return {re.sub("(?=[A-Z])", "_", key).lower(): source.pop(key) for key in keys.split() if key in source}
