import pytest

from tersely import PromptKit


@pytest.mark.parametrize(
    ("model", "provider", "is_refused"),
    [
        ("gpt-5.6", "openai", True),
        ("gpt-6-mini", "openai", True),
        ("gpt-5.6", "openai-responses", False),
        *((model, "openai", False) for model in ("gpt-5", "gpt-5-mini", "gpt-5.5", "o3", "gpt-4o", "other")),
    ],
)
def test_tools_that_only_responses_takes_get_a_warning(tmp_path, model, provider, is_refused):
    source = f"---\nid: a\nmodel: {model}\ntools: [{{name: find, description: Find.}}]\n---\nHi"
    result = PromptKit(tmp_path).render_prompt(source=source, provider=provider)
    assert len(result.request.body["tools"]) == 1
    assert any("openai-responses" in str(warning) for warning in result.warnings) == is_refused
