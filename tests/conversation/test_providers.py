"""Pointers and cuts only where they work."""

import pytest
from support.histories import exchange, history, notes, orders, results, said

from tersely import ExpandTool, MemoryStore, StableCompressor

TWICE = [("a", {}, notes(9)), ("b", {}, notes(9))]


@pytest.mark.parametrize(
    ("provider", "settings"),
    [
        ("ollama", {}),
        ("openai", {"options": {"num_ctx": 2048}}),
        ("openai", {"transforms": ["middle-out"]}),
        ("openai", {"extra_body": {"plugins": [{"id": "context-compression"}]}}),
        (
            "bedrock",
            {"additionalModelRequestFields": {"context_management": {"edits": [{"type": "compact_1"}]}}},
        ),
    ],
)
def test_no_pointer_where_the_provider_drops_history(provider, settings):
    body = {"messages": history(*TWICE, provider=provider), **settings}
    assert StableCompressor().process_request(body).body is body
    plain = {"messages": history(*TWICE), "transforms": []}
    assert StableCompressor().process_request(plain).body is not plain


EXPAND, LOOK = ({"type": "function", "function": {"name": name}} for name in ("tersely_expand", "look"))


@pytest.mark.parametrize(
    ("choice", "is_cut"),
    [
        ({"tool_choice": "required"}, True),
        ({"tool_choice": {"type": "auto", "disable_parallel_tool_use": True}}, True),
        (
            {"tool_choice": {"type": "allowed_tools", "allowed_tools": {"mode": "auto", "tools": [EXPAND]}}},
            True,
        ),
        ({"toolConfig": {"toolChoice": {"any": {}}}}, True),
        ({"tool_choice": "none"}, False),
        ({"tool_choice": {"type": "none"}}, False),
        ({"tool_choice": LOOK}, False),
        ({"tool_choice": {"type": "allowed_tools", "mode": "auto", "tools": [LOOK]}}, False),
        ({"toolConfig": {"functionCallingConfig": {"mode": "NONE"}}}, False),
        ({"toolConfig": {"functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": ["look"]}}}, False),
        ({"generation_config": {"tool_choice": {"allowed_tools": {"tools": ["look"]}}}}, False),
    ],
)
def test_no_new_cut_unless_the_model_may_call_the_expand_tool(choice, is_cut):
    stage = StableCompressor(MemoryStore(), result_budget=200)
    body = {
        "messages": history(("look", {}, notes(60))),
        "tools": [ExpandTool(stage.store).definition("openai")],
    }
    [first] = results(stage.process_request(body).body["messages"])
    body["messages"] += exchange("openai", 5, ("look", {"n": 2}, notes(60, "sales")))
    result = stage.process_request({**body, **choice, "system": "Now answer."})
    assert results(result.body["messages"])[0] == first != notes(60)
    assert ("expand ref" in results(result.body["messages"])[1], result.warnings) == (is_cut, ())


@pytest.mark.parametrize("has_store", [False, True])
def test_a_turn_that_the_providers_compaction_keeps_is_sent_as_it_was_signed(has_store):
    store = MemoryStore() if has_store else None
    stage, messages = StableCompressor(store), history(*TWICE, provider="anthropic")
    messages[3]["content"][0]["id"] = messages[4]["content"][0]["tool_use_id"] = (
        "toolu_01A09q90qw90lq917835lq9"
    )
    pointer = results(stage.process(messages).messages)[1]
    assert "as last shown by a()" in pointer

    summary = {
        "role": "assistant",
        "content": [{"type": "compaction", "content": "So far.", "signature": "s"}],
    }
    compacted = [
        summary,
        said("anthropic", "user", "Go on."),
        *messages[3:],
        *exchange("anthropic", 7, TWICE[0]),
    ]
    result = (StableCompressor(store) if has_store else stage).process(compacted)
    assert results(result.messages) == [pointer, notes(9)]
    assert [warning.code for warning in result.warnings] == ["pointers-at-risk"]


def test_an_output_that_names_its_tool_and_no_call_can_be_excluded():
    messages = [
        {"type": "function_call_output", "name": name, "output": orders(9)} for name in ("keep", "other")
    ]
    sent = results(StableCompressor(exclude_tools=["keep"]).process(messages).messages)
    assert sent[0] == orders(9) != sent[1]


@pytest.mark.parametrize("key", ["response", "responseJsonSchema"])
def test_a_gemini_tool_with_a_schema_for_its_response_is_left_alone(key):
    tools = [{"functionDeclarations": [{"name": "list", key: {"type": "object"}}]}]
    body = {"contents": history(("list", {}, orders(9)), provider="gemini"), "tools": tools}
    assert StableCompressor().process_request(body).body is body
