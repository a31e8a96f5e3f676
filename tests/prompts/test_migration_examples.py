"""The settings that PromptOpsKit documents for compression, each in use."""

import json

from support.prompts import AFTER, BEFORE, FACT, POLICY, render, source, write

from tersely import count_tokens

VARIABLES = {
    "account_context": POLICY,
    "user_question": "When are refunds paid?",
    "json_payload": '{"orders": [{"id": 1, "paid": true}, {"id": 2, "paid": false}]}',
    "source_code": "    // Adds.\n    function add(a, b) {\n\n      return a + b;  \n    }",
}
TOON = "orders[2]{id,paid}:\n  1,true\n  2,false"
COMPACT = "function add(a, b) {\n  return a + b;\n}"


def test_thetokencompany(tmp_path, server):
    front = """
        compression:
          thetokencompany:
            enabled: true
            model: bear-2
            aggressiveness: 0.2
    """
    server.reply = {"output": FACT, "output_tokens": 9, "original_input_tokens": 300}
    result = write(tmp_path, {"support/reply.md": source(front, "{{ account_context }}")}).render_prompt(
        path="support/reply",
        provider="openai",
        variables=VARIABLES,
        the_token_company={"api_key": "k", "base_url": server.url},
    )
    assert result.prompt_template == FACT
    assert server.requests[0].body["compression_settings"] == {"aggressiveness": 0.2}


def test_heuristic():
    front = """
        compression:
          heuristic:
            enabled: true
            mode: conservative
            min_tokens: 120
            max_sentences: 8
            target_reduction: 0.45
            query_variable: user_question
            preserve_neighbors: true
            fail_on_low_confidence: true
    """
    output = render(
        front, "{{ account_context }}\n\n{{ user_question }}", variables=VARIABLES
    ).prompt_template
    assert f"{BEFORE} {FACT} {AFTER}" in output
    assert output.endswith("When are refunds paid?")
    assert output.count(".") + output.count("?") == 8


def test_json_to_toon():
    front = """
        compression:
          heuristic:
            enabled: true
            json_to_toon: true
    """
    assert render(front, "{{ json_payload }}", variables=VARIABLES).prompt_template == TOON
    assert (
        render("", "Payload:\n{{ json_payload | toon }}", variables=VARIABLES).prompt_template
        == f"Payload:\n{TOON}"
    )


def test_code():
    front = """
        compression:
          code:
            enabled: true
            remove_comments: true
            trim_indentation: true
            collapse_blank_lines: true
    """
    for result in (
        render(front, "Source:\n{{ source_code }}", variables=VARIABLES),
        render("", "Source:\n{{ source_code | compact }}", variables=VARIABLES),
    ):
        assert result.prompt_template == f"Source:\n{COMPACT}"


def test_inputs_that_opt_in():
    front = """
        context:
          inputs:
            - name: account_context
              compression:
                heuristic:
                  enabled: true
                  mode: conservative
                  query_variable: user_question
            - name: source_code
              compression: code
    """
    result = render(front, "{{ account_context }}\n{{ source_code }}", variables=VARIABLES)
    assert [step.variable for step in result.compression] == ["account_context", "source_code"]
    assert FACT in result.prompt_template
    assert result.prompt_template.endswith(COMPACT)


def test_modifiers_and_their_report():
    template = (
        "Context: {{ account_context | compress }}\nPayload: {{ json_payload | toon }}\n"
        "Source: {{ source_code | compact }}\n{{ user_question }}"
    )
    result = render("", template, variables=VARIABLES)
    summary = result.compression_summary
    assert result.request.compression_summary == summary
    assert summary.tokens_saved == sum(step.tokens_saved for step in result.compression) > 0

    printed = json.loads(json.dumps(result.to_dict()))
    before, after = count_tokens(VARIABLES["json_payload"]), count_tokens(TOON)
    assert [step["provider"] for step in printed["compression"]] == ["heuristic", "heuristic", "code"]
    assert printed["compression"][1] == {
        "provider": "heuristic",
        "model": "local-heuristic-v1",
        "inputTokens": before,
        "outputTokens": after,
        "tokensSaved": before - after,
        "compressionRatio": before / after,
        "scope": "placeholder",
        "variable": "json_payload",
        "outputFormat": "toon",
    }
    assert (
        printed["compressionSummary"]
        == printed["request"]["compressionSummary"]
        == {
            "steps": 3,
            "inputTokens": summary.input_tokens,
            "outputTokens": summary.output_tokens,
            "tokensSaved": summary.tokens_saved,
            "reductionRatio": summary.tokens_saved / summary.input_tokens,
        }
    )
    assert "compressionSummary" not in render().to_dict()
