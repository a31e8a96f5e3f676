"""A request holds only what its model accepts, and each change is named."""

import pytest
from support.prompts import render

from tersely import PromptKit

EFFORT, BUDGET = "reasoning: {effort: high}", "reasoning: {budget_tokens: 2000}"
SAMPLING = "sampling: {temperature: 0.2, top_p: 0.9}"
BOTH = {"temperature": 0.2, "top_p": 0.9}
NAMES = ["sampling.temperature", "sampling.top_p"]
ADAPTIVE, HIGH = {"thinking": {"type": "adaptive"}}, {"output_config": {"effort": "high"}}


def thinking(budget, limit):
    return {"thinking": {"type": "enabled", "budget_tokens": budget}, "max_tokens": limit}


def built(provider, model, *front):
    result = render("\n".join(front), provider=provider, runtime={"model": model})
    usual = [("model", model), ("max_tokens", 4096)]
    body = {
        key: value
        for key, value in result.request.http_body.items()
        if key not in ("messages", "input", "contents") and (key, value) not in usual
    }
    return body, [warning.message.split('"')[1] for warning in result.warnings]


@pytest.mark.parametrize(
    "model", ["claude-opus-4-7", "claude-sonnet-5", "claude-fable-5-2", "claude-haiku-8"]
)
def test_newer_claude_models_think_adaptively_and_take_no_sampling(model):
    assert built("anthropic", model, EFFORT, SAMPLING) == (ADAPTIVE | HIGH, NAMES)
    assert built("anthropic", model, BUDGET, "provider_options: {anthropic: {top_k: 4}}") == (
        ADAPTIVE | {"max_tokens": 6096},
        ["provider_options.anthropic.top_k", "reasoning.budget_tokens"],
    )


@pytest.mark.parametrize(
    ("provider", "model", "front", "body", "named"),
    [
        ("anthropic", "claude-sonnet-4-20250514", [SAMPLING, EFFORT], {}, [*NAMES, "reasoning.effort"]),
        ("anthropic", "claude-sonnet-4-6", [SAMPLING, EFFORT], HIGH, NAMES),
        ("anthropic", "claude-sonnet-4-5", [SAMPLING, BUDGET], thinking(2000, 6096), NAMES),
        (
            "anthropic",
            "claude-haiku-4-5",
            ["reasoning: {budget_tokens: 500}", "sampling: {max_output_tokens: 800}"],
            thinking(1024, 1824),
            ["reasoning.budget_tokens", "sampling.max_output_tokens"],
        ),
        ("anthropic", "glm-5", [SAMPLING, BUDGET], BOTH | thinking(2000, 6096), []),
        ("openai", "gpt-4o", [SAMPLING], BOTH, []),
        ("openai", "gpt-5.4", [SAMPLING], BOTH, []),
        ("openai", "gpt-5.4", [SAMPLING, EFFORT], {"reasoning_effort": "high"}, NAMES),
        ("openai-responses", "gpt-7", [SAMPLING], {}, NAMES),
        (
            "openai",
            "gpt-5.6",
            [SAMPLING, "raw: {openai: {reasoning_effort: none}}"],
            BOTH | {"reasoning_effort": "none"},
            [],
        ),
        ("openrouter", "openai/gpt-5.6", [SAMPLING], BOTH, []),
    ],
)
def test_each_model_gets_what_it_takes(provider, model, front, body, named):
    assert built(provider, model, *front) == (body, named)


def test_validation_names_the_same_and_the_settings_stay_as_written():
    text = f"---\nid: a\nprovider: anthropic\nmodel: claude-opus-5\n{SAMPLING}\n---\nHi."
    result, advice = PromptKit().render_prompt(source=text), PromptKit().validate(source=text).warnings
    assert len(result.warnings) == 2
    assert set(result.warnings) <= set(advice)
    assert result.resolved["sampling"] == BOTH


@pytest.mark.parametrize(
    ("provider", "raw", "body"),
    [
        (
            "gemini",
            "{generationConfig: {seed: 1, thinkingConfig: {includeThoughts: true}}}",
            {
                "generationConfig": {
                    "seed": 1,
                    "thinkingConfig": {"thinkingBudget": 8192, "includeThoughts": True},
                }
            },
        ),
        (
            "gemini",
            "{generationConfig: {thinkingConfig: {thinkingLevel: low}}}",
            {"generationConfig": {"thinkingConfig": {"thinkingLevel": "low"}}},
        ),
        (
            "openai-responses",
            "{reasoning: {summary: auto}}",
            {"reasoning": {"effort": "high", "summary": "auto"}},
        ),
        (
            "anthropic",
            "{output_config: {new: 1}, thinking: {type: disabled}}",
            {"output_config": {"effort": "high", "new": 1}, "thinking": {"type": "disabled"}},
        ),
    ],
)
def test_raw_fields_join_a_group_of_settings(provider, raw, body):
    assert built(provider, "claude-opus-5", EFFORT, f"raw: {{{provider}: {raw}}}") == (body, [])
