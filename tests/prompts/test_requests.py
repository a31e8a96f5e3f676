import inspect

import anthropic
import openai
import pytest
from google import genai
from inline_snapshot import snapshot
from support.prompts import codes, render, source, write

from tersely import PromptKit
from tersely.prompts._sdk_arguments import KEYWORDS

EVERYTHING = """
    reasoning: {effort: low, budget_tokens: 2000}
    sampling: {temperature: 0, top_p: 0.5, presence_penalty: 1, stop: [END], max_output_tokens: 3000}
    response: {format: json, schema: {type: object}, schema_name: a reply}
    tools: [{name: find, description: Finds., input_schema: {type: object}}]
    cache:
      openai: {prompt_cache_key: k, retention: 24h}
      anthropic: {mode: explicit, ttl: 1h, cache_tools: true, cache_prompt_template: true}
      google: {cached_content: cachedContents/c}
    provider_options:
      anthropic: {top_k: 4}
      gemini: {seed: 0}
      openrouter: {transforms: [middle-out]}
    raw:
      openai: {service_tier: flex, new_field: 1}
      openai_responses: {new_field: 1}
      anthropic: {new_field: 1}
      gemini: {newField: 1}
"""
HISTORY = [{"role": "user", "content": "Q"}, {"role": "assistant", "content": "A"}]


def sdk_method(provider, url):
    if provider == "gemini":
        client = genai.Client(api_key="k", vertexai=False, http_options={"base_url": url})
        return lambda **body: client.models.generate_content(**body)
    if provider == "anthropic":
        return anthropic.Anthropic(api_key="k", base_url=url).messages.create
    client = openai.OpenAI(api_key="k", base_url=url)
    return client.responses.create if provider == "openai-responses" else client.chat.completions.create


def in_one_spelling(value):
    """Gemini's API takes both camelCase and snake_case, and its SDK mixes them."""
    if isinstance(value, dict):
        return {
            key.replace("_", "").lower(): in_one_spelling(item) for key, item in value.items() if item != {}
        }
    return [in_one_spelling(item) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("front", ["", EVERYTHING])
@pytest.mark.parametrize("provider", ["openai", "openai-responses", "anthropic", "gemini", "openrouter"])
def test_the_sdk_takes_the_body_and_sends_the_http_body(server, provider, front):
    request = render(front, system="S", provider=provider, history=HISTORY).request
    sdk_method(provider, server.url)(**request.body)
    (sent,) = server.requests
    if provider == "gemini":
        sent.body["systemInstruction"].pop("role", None)
        assert in_one_spelling(sent.body) == in_one_spelling(request.http_body)
        assert sent.path.endswith("/models/m:generateContent")
    else:
        assert sent.body == request.http_body


@pytest.mark.parametrize("provider", KEYWORDS)
def test_the_sdk_declares_every_keyword_that_is_passed(server, provider):
    assert KEYWORDS[provider] <= inspect.signature(sdk_method(provider, server.url)).parameters.keys()


def built(provider):
    result = render(EVERYTHING, system="S", provider=provider, history=HISTORY)
    return result.request.body, [warning.message.split('"')[1] for warning in result.warnings]


def test_openai():
    assert built("openai") == snapshot(
        (
            {
                "model": "m",
                "messages": [
                    {"role": "system", "content": "S"},
                    {"role": "user", "content": "Q"},
                    {"role": "assistant", "content": "A"},
                    {"role": "user", "content": "Hi."},
                ],
                "temperature": 0,
                "top_p": 0.5,
                "prompt_cache_key": "k",
                "prompt_cache_retention": "24h",
                "max_tokens": 3000,
                "presence_penalty": 1,
                "stop": ["END"],
                "reasoning_effort": "low",
                "response_format": {
                    "type": "json_schema",
                    "json_schema": {"schema": {"type": "object"}, "name": "a_reply", "strict": True},
                },
                "tools": [
                    {
                        "type": "function",
                        "function": {
                            "name": "find",
                            "description": "Finds.",
                            "parameters": {"type": "object"},
                        },
                    }
                ],
                "service_tier": "flex",
                "extra_body": {"new_field": 1},
            },
            ["reasoning.budget_tokens"],
        )
    )


def test_openai_responses():
    assert built("openai-responses") == snapshot(
        (
            {
                "model": "m",
                "instructions": "S",
                "input": [
                    {"role": "user", "content": "Q"},
                    {"role": "assistant", "content": "A"},
                    {"role": "user", "content": "Hi."},
                ],
                "temperature": 0,
                "top_p": 0.5,
                "prompt_cache_key": "k",
                "prompt_cache_retention": "24h",
                "max_output_tokens": 3000,
                "reasoning": {"effort": "low"},
                "text": {
                    "format": {
                        "type": "json_schema",
                        "schema": {"type": "object"},
                        "name": "a_reply",
                        "strict": True,
                    }
                },
                "tools": [
                    {
                        "type": "function",
                        "name": "find",
                        "description": "Finds.",
                        "parameters": {"type": "object"},
                        "strict": False,
                    }
                ],
                "extra_body": {"new_field": 1},
            },
            ["reasoning.budget_tokens", "sampling.presence_penalty", "sampling.stop"],
        )
    )


def test_anthropic():
    assert built("anthropic") == snapshot(
        (
            {
                "messages": [
                    {"role": "user", "content": "Q"},
                    {"role": "assistant", "content": "A"},
                    {
                        "role": "user",
                        "content": [
                            {
                                "type": "text",
                                "text": "Hi.",
                                "cache_control": {"type": "ephemeral", "ttl": "1h"},
                            }
                        ],
                    },
                ],
                "model": "m",
                "system": [
                    {"type": "text", "text": "S", "cache_control": {"type": "ephemeral", "ttl": "1h"}}
                ],
                "max_tokens": 3000,
                "stop_sequences": ["END"],
                "thinking": {"type": "enabled", "budget_tokens": 2000},
                "output_config": {"format": {"type": "json_schema", "schema": {"type": "object"}}},
                "tools": [
                    {
                        "name": "find",
                        "description": "Finds.",
                        "input_schema": {"type": "object"},
                        "cache_control": {"type": "ephemeral", "ttl": "1h"},
                    }
                ],
                "extra_body": {"temperature": 0, "top_p": 0.5, "top_k": 4, "new_field": 1},
            },
            ["reasoning.effort", "sampling.presence_penalty", "response.schema_name"],
        )
    )


def test_gemini():
    assert built("google") == built("gemini")
    assert built("gemini") == snapshot(
        (
            {
                "model": "m",
                "contents": [
                    {"role": "user", "parts": [{"text": "Q"}]},
                    {"role": "model", "parts": [{"text": "A"}]},
                    {"role": "user", "parts": [{"text": "Hi."}]},
                ],
                "config": {
                    "system_instruction": {"parts": [{"text": "S"}]},
                    "tools": [
                        {
                            "functionDeclarations": [
                                {
                                    "name": "find",
                                    "description": "Finds.",
                                    "parametersJsonSchema": {"type": "object"},
                                }
                            ]
                        }
                    ],
                    "cached_content": "cachedContents/c",
                    "temperature": 0,
                    "top_p": 0.5,
                    "presence_penalty": 1,
                    "stop_sequences": ["END"],
                    "max_output_tokens": 3000,
                    "seed": 0,
                    "response_mime_type": "application/json",
                    "response_json_schema": {"type": "object"},
                    "thinking_config": {"thinkingBudget": 2000},
                    "http_options": {"extra_body": {"newField": 1}},
                },
            },
            ["reasoning.effort", "response.schema_name"],
        )
    )


def test_reasoning_models_get_the_limit_that_they_accept():
    body = render("sampling: {max_output_tokens: 9}", runtime={"model": "gpt-5.4"}).request.body
    assert (body["max_completion_tokens"], "max_tokens" in body) == (9, False)


def test_anthropic_has_a_limit_above_its_thinking_and_no_system_turn():
    assert render(provider="anthropic").request.body["max_tokens"] == 4096
    front = "reasoning: {budget_tokens: 8000}\ncache: {anthropic: {ttl: 5m}}"
    body = render(
        front, system="S", provider="anthropic", history=[{"role": "system", "content": "T"}]
    ).request.body
    assert (body["max_tokens"], body["system"], len(body["messages"])) == (12096, "S\n\nT", 1)
    assert body["cache_control"] == {"type": "ephemeral", "ttl": "5m"}


def test_anthropics_own_output_options_keep_the_response_schema():
    front = (
        "response: {schema: {type: object}}\nprovider_options: {anthropic: {output_config: {effort: high}}}"
    )
    assert render(front, provider="anthropic").request.body["output_config"] == {
        "format": {"type": "json_schema", "schema": {"type": "object"}},
        "effort": "high",
    }


def test_named_tools_come_from_the_registry_which_is_left_untouched():
    registry = {"a": {"name": "a", "input_schema": {"type": "object"}}}
    front = "tools: [b, a]\ncache: {anthropic: {cache_tools: true}}"
    result = render(front, provider="anthropic", tool_registry=registry)
    assert result.request.body["tools"] == [
        {"name": "b", "input_schema": {"type": "object", "properties": {}}},
        {"name": "a", "input_schema": {"type": "object"}, "cache_control": {"type": "ephemeral"}},
    ]
    assert "cache_control" not in registry["a"]
    assert codes(result.warnings) == ["POK047"]


def test_a_schema_file_is_relative_to_the_file_that_names_it(tmp_path):
    files = {
        "defaults.md": "---\nresponse: {schema_ref: s.json}\n---\n",
        "s.json": '\ufeff{"type": "object"}',
        "x/a.md": source(),
    }
    body = write(tmp_path, files).render_prompt("x/a").request.body
    assert body["response_format"]["json_schema"]["schema"] == {"type": "object"}


def test_the_provider_defaults_to_the_prompts_and_a_missing_model_is_named():
    result = PromptKit().render_prompt(source="---\nid: a\nprovider: anthropic\n---\nHi.")
    assert (result.request.provider, result.request.model, codes(result.warnings)) == (
        "anthropic",
        None,
        ["POK044"],
    )
