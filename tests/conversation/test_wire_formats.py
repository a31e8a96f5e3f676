import asyncio
import copy
import json
from itertools import pairwise
from types import SimpleNamespace

import anthropic
import openai
import pytest
from google import genai
from google.genai import types
from support.histories import MESSAGES_KEYS, PROVIDERS, history, notes, orders, results, said
from support.providers import FakeProvider, Turn

import tersely
from tersely import ExpandTool, MemoryStore, StableCompressor

TABLE = tersely.compress(orders(30)).text
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "QUJD" * 75_000}}


@pytest.mark.parametrize("provider", PROVIDERS)
def test_only_the_text_of_results_changes(provider):
    messages = history(("list_orders", {"note": orders(30)}, orders(30)), provider=provider, task=orders(30))
    messages[-1]["unheard_of"] = {"a": 1}
    given = copy.deepcopy(messages)
    result = StableCompressor().process(messages)
    expected = history(("list_orders", {"note": orders(30)}, TABLE), provider=provider, task=orders(30))
    expected[-1]["unheard_of"] = {"a": 1}
    assert result.messages == expected != given == messages
    assert not result.warnings


def test_images_thinking_and_cache_control_pass_through():
    cached = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}

    def messages(text):
        asked = history(
            ("chart", {}, [{"type": "text", "text": text, **cached}, IMAGE]), provider="anthropic"
        )
        asked[1]["content"][:0] = [
            {"type": "thinking", "thinking": "café  \n", "signature": "c2ln"},
            {"type": "redacted_thinking", "data": "b3BhcXVl"},
        ]
        asked[2]["content"][0] |= {"is_error": False, **cached}
        return asked

    stage = StableCompressor(MemoryStore())
    assert stage.process(messages(orders(30))).messages == messages(TABLE)
    untouched = stage.process(messages("chart saved"))
    assert (untouched.messages, untouched.compression) == (messages("chart saved"), ())


@pytest.mark.parametrize(
    "item",
    [
        lambda text: {"type": "custom_tool_call_output", "call_id": "a", "output": text},
        lambda text: {"type": "function_call_output", "output": [{"type": "input_text", "text": text}]},
        lambda text: {
            "type": "shell_call_output",
            "call_id": "a",
            "output": [{"stdout": text, "stderr": ""}],
        },
        lambda text: {"role": "tool", "tool_call_id": "a", "content": [{"type": "text", "text": text}]},
        lambda text: {"role": "function", "name": "list_orders", "content": text},
        lambda text: SimpleNamespace(role="tool", tool_call_id="a", content=text),
    ],
)
def test_other_shapes_of_result(item):
    assert StableCompressor().process([item(orders(30))]).messages == [item(TABLE)]


def test_a_gemini_response_stays_an_object():
    def response_after(response):
        message = {"role": "user", "parts": [{"functionResponse": {"name": "f", "response": response}}]}
        return StableCompressor().process([message]).messages[0]["parts"][0]["functionResponse"]["response"]

    rows = json.loads(orders(30))
    envelope = response_after({"rows": rows, "total": 30, "error": {"code": 7}})
    assert envelope == {"rows": TABLE, "total": 30, "error": {"code": 7}}
    by_id = {row["id"]: row for row in rows}
    assert json.loads(tersely.to_json(response_after(by_id)["output"])) == by_id
    for unfit in ({"rows": [*rows, {"$ref": "chart.png"}]}, {"rows": [*rows, b"raw"]}, None):
        assert response_after(unfit) == unfit


@pytest.mark.parametrize(
    "messages",
    [
        None,
        "hello",
        {"messages": []},
        [None, 3, "text"],
        [{"speaker": "tool", "says": orders(30)}],
        [{"role": "tool", "content": [{"type": "tool-result", "output": orders(30)}]}],
        [{"role": ["tool"], "content": 5}],
        [{"role": "tool", "tool_call_id": "a", "content": {"rows": orders(30)}}],
        history(("f", {}, orders(30))) + history(("f", {}, orders(30)), provider="gemini"),
    ],
)
def test_an_unknown_shape_comes_back_with_a_warning(messages):
    result = StableCompressor().process(messages)
    assert result.messages == messages
    assert [warning.code for warning in result.warnings] == ["unknown-format"]


def test_an_unknown_message_does_not_change_what_was_sent_before_it():
    stage, messages = StableCompressor(), history(("list_orders", {}, orders(30)))
    assert stage.process([*messages, {"novel": 1}]).messages == [
        *stage.process(messages).messages,
        {"novel": 1},
    ]


def sdk_turn(provider, url, stream):
    """A function that sends a history and returns the SDK's own objects for the reply and its results."""
    tools = [ExpandTool(MemoryStore()).definition(provider)]
    gpt = openai.OpenAI(base_url=url + "/v1", api_key="test")

    def chat(messages, text):
        request = {"model": "m", "messages": messages, "tools": tools}
        if stream:
            with gpt.chat.completions.stream(model="m", messages=messages) as events:
                message = events.get_final_completion().choices[0].message
        else:
            message = gpt.chat.completions.create(**request).choices[0].message
        return [
            message,
            *({"role": "tool", "tool_call_id": c.id, "content": text} for c in message.tool_calls),
        ]

    def responses(messages, text):
        if stream:
            with gpt.responses.stream(model="m", input=messages, tools=tools) as events:
                output = events.get_final_response().output
        else:
            output = gpt.responses.create(model="m", input=messages, tools=tools).output
        calls = [item for item in output if item.type == "function_call"]
        return output + [
            {"type": "function_call_output", "call_id": c.call_id, "output": text} for c in calls
        ]

    def claude(messages, text):
        api = anthropic.Anthropic(base_url=url, api_key="test").messages
        request = {"model": "m", "max_tokens": 99, "messages": messages, "tools": tools}
        if stream:
            with api.stream(**request) as events:
                content = events.get_final_message().content
        else:
            content = api.create(**request).content
        answers = [{"type": "tool_result", "tool_use_id": b.id, "content": text} for b in content[1:]]
        return [{"role": "assistant", "content": content}, {"role": "user", "content": answers}]

    def gemini(messages, text):
        client = genai.Client(api_key="test", http_options={"base_url": url})
        request = {"model": "m", "contents": messages, "config": {"tools": tools}}
        replies = (
            client.models.generate_content_stream(**request)
            if stream
            else [client.models.generate_content(**request)]
        )
        parts = [part for reply in replies for part in reply.candidates[0].content.parts]
        names = [part.function_call.name for part in parts if part.function_call]
        answers = [types.Part.from_function_response(name=name, response={"output": text}) for name in names]
        return [types.Content(role="model", parts=parts), types.Content(role="user", parts=answers)]

    return dict(zip(PROVIDERS, (chat, responses, claude, gemini), strict=True))[provider]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_loop_on_the_official_sdk_is_accepted_across_restarts(provider, stream):
    store, outputs = MemoryStore(), ["small", orders(30), notes(1500), "done"]
    with FakeProvider(lambda _: Turn(thinking="Let me see.", calls=[("a", {}), ("b", {"n": 1})])) as server:
        send, messages = sdk_turn(provider, server.url, stream), [said(provider, "user", "Check the orders.")]
        for output in outputs:
            given = copy.deepcopy(messages)
            sent = StableCompressor(store).process(messages).messages
            assert messages == given
            messages += send(sent, output)
    sent = [body.get("messages") or body.get("input") or body["contents"] for body in server.bodies]
    assert all(later[: len(earlier)] == earlier for earlier, later in pairwise(sent))
    _, _, table, again, cut, _ = results(sent[-1])
    assert table == TABLE
    assert "as last shown by a()" in again
    assert "expand ref" in cut


def test_the_server_refuses_an_edit_ahead_of_signed_thinking():
    with FakeProvider(lambda _: Turn(thinking="Hm.", calls=[("a", {})])) as server:
        send, messages = sdk_turn("anthropic", server.url, False), [said("anthropic", "user", "Go.")]
        messages += send(messages, orders(30))
        messages += send(messages, "ok")
        with pytest.raises(anthropic.BadRequestError, match="invalid signature"):
            send(StableCompressor().process(messages).messages, "ok")


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_request_is_cut_only_if_it_offers_the_expand_tool(provider):
    store = MemoryStore()
    stage, key = StableCompressor(store), MESSAGES_KEYS[provider]
    body = {"model": "m", key: history(("notes", {}, notes(900)), provider=provider)}
    assert stage.process_request(body).body is body

    definition = json.dumps(ExpandTool(store).definition(provider))
    offered = {**body, "tools": [json.loads(definition.replace("tersely_expand", "mcp__x__tersely_expand"))]}
    assert "expand ref" in results(stage.process_request(offered).body[key])[0]
    assert asyncio.run(stage.aprocess_request(offered)) == stage.process_request(offered)
    other = definition.replace("tersely_expand", "macro_expand").replace('"ref"', '"macro"')
    assert results(stage.process_request({**body, "tools": [json.loads(other)]}).body[key]) == [notes(900)]


def test_a_request_without_a_message_list_is_left_alone():
    stage = StableCompressor()
    for body, warnings in (({"input": "Hello"}, 0), ({"prompt": "Hello"}, 1), ([], 1), ({"messages": 3}, 1)):
        result = stage.process_request(body)
        assert result.body is body
        assert len(result.warnings) == warnings


def test_no_pointer_names_what_the_provider_may_have_dropped():
    messages = history(("a", {}, notes(30)), ("b", {}, notes(30)), provider="anthropic")
    body = {"messages": messages, "context_management": {"edits": [{"type": "clear_tool_uses_20250919"}]}}
    assert StableCompressor().process_request(body).body is body
    messages[3]["content"].insert(0, {"type": "compaction", "content": "So far: notes."})
    assert StableCompressor().process(messages).messages == messages


def test_a_result_whose_call_the_provider_holds_may_be_an_expansion():
    store = MemoryStore()
    body = {
        "previous_response_id": "resp_1",
        "tools": [ExpandTool(store).definition("openai-responses")],
        "input": [{"type": "function_call_output", "call_id": "a", "output": orders(200)}],
    }
    assert StableCompressor(store).process_request(body).body is body
