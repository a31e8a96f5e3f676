"""wrap() on the real SDKs, against a loopback server."""

import asyncio
import copy
import gc
import inspect
import json
import threading
from contextlib import AsyncExitStack

import anthropic
import httpx2
import openai
import pydantic
import pytest
from google import genai
from support.histories import PROVIDERS, ref_in
from support.investigation import (
    HIDDEN_LINE,
    LOG,
    ORDERS,
    QUESTION,
    assert_each_extends_the_last,
    assert_investigated,
    investigate,
    read_log,
    results,
    tool_names,
)
from support.provider_formats import Anthropic, Gemini
from support.providers import Failure, FakeProvider, Turn

import tersely

RESULT = json.dumps(ORDERS, indent=2)
TABLE = tersely.compress(RESULT).text
each_wire = pytest.mark.parametrize("wire", PROVIDERS)
sync_and_async = pytest.mark.parametrize("is_async", [False, True], ids=["sync", "async"])


class Verdict(pydantic.BaseModel):
    ok: bool


def connect(wire, server, is_async=False, **options):
    if wire == "gemini":
        # Given a CA bundle to load, each client takes a good part of a second to make.
        unverified = {"client_args": {"verify": False}, "async_client_args": {"verify": False}}
        return genai.Client(api_key="test", http_options={"base_url": server.url, **unverified, **options})
    if wire == "anthropic":
        kind = anthropic.AsyncAnthropic if is_async else anthropic.Anthropic
        return kind(base_url=server.url, api_key="test", **options)
    kind = openai.AsyncOpenAI if is_async else openai.OpenAI
    return kind(base_url=server.url + "/v1", api_key="test", **options)


def request(wire, result=RESULT, tools=()):
    """The arguments of a request whose history ends in one tool result."""
    question = {"role": "user", "content": QUESTION}
    offer = {"tools": list(tools)} if tools else {}
    if wire == "openai":
        call = {"id": "c1", "type": "function", "function": {"name": "look", "arguments": "{}"}}
        answer = {"role": "tool", "tool_call_id": "c1", "content": result}
        messages = [question, {"role": "assistant", "tool_calls": [call]}, answer]
        return {"model": "m", "messages": messages, **offer}
    if wire == "openai-responses":
        call = {"type": "function_call", "call_id": "c1", "name": "look", "arguments": "{}"}
        answer = {"type": "function_call_output", "call_id": "c1", "output": result}
        return {"model": "m", "input": [question, call, answer], **offer}
    if wire == "anthropic":
        call = {"type": "tool_use", "id": "c1", "name": "look", "input": {}}
        answer = {"type": "tool_result", "tool_use_id": "c1", "content": result}
        messages = [question, {"role": "assistant", "content": [call]}, {"role": "user", "content": [answer]}]
        return {"model": "m", "max_tokens": 99, "messages": messages, **offer}
    call = {"name": "look", "args": {}}
    answer = {"name": "look", "response": {"output": result}}
    contents = [
        {"role": "user", "parts": [{"text": QUESTION}]},
        {"role": "model", "parts": [{"functionCall": call, "thoughtSignature": Gemini.signature(call)}]},
        {"role": "user", "parts": [{"functionResponse": answer}]},
    ]
    return {"model": "m", "contents": contents, "config": offer}


CREATE = {
    "openai": "chat.completions.create",
    "openai-responses": "responses.create",
    "anthropic": "messages.create",
    "gemini": "models.generate_content",
}


def send(client, wire, method=None, is_async=False, on_event=lambda event: None, **arguments):
    """Call a method of any SDK, and read its reply to the end, whether plain, a stream or a manager."""
    target = client.aio if wire == "gemini" and is_async else client
    for name in (method or CREATE[wire]).split("."):
        target = getattr(target, name)

    async def run():
        async with AsyncExitStack() as stack:
            reply = target(**arguments)
            reply = await reply if inspect.isawaitable(reply) else reply
            if hasattr(reply, "__aenter__"):
                reply = await stack.enter_async_context(reply)
            elif hasattr(reply, "__enter__"):
                reply = stack.enter_context(reply)
            if hasattr(reply, "__anext__"):
                async for event in reply:
                    on_event(event)
            elif hasattr(reply, "__next__"):
                for event in reply:
                    on_event(event)
            return reply

    return asyncio.run(run())


STREAMS = [
    ("openai", "chat.completions.create", {"stream": True}),
    ("openai", "chat.completions.stream", {}),
    ("openai-responses", "responses.create", {"stream": True}),
    ("openai-responses", "responses.stream", {}),
    ("anthropic", "messages.create", {"stream": True}),
    ("anthropic", "messages.stream", {}),
    ("anthropic", "beta.messages.stream", {}),
    ("gemini", "models.generate_content_stream", {}),
]
METHODS = [
    *((wire, method, {}) for wire, method in CREATE.items()),
    *STREAMS,
    ("openai", "chat.completions.parse", {"response_format": Verdict}),
    ("openai", "chat.completions.with_raw_response.create", {}),
    ("openai", "with_raw_response.chat.completions.create", {}),
    ("openai", "with_streaming_response.chat.completions.create", {}),
    ("openai", "beta.chat.completions.create", {}),
    ("openai-responses", "responses.parse", {"text_format": Verdict}),
    ("openai-responses", "responses.with_raw_response.create", {}),
    ("openai-responses", "beta.responses.create", {}),
    ("anthropic", "messages.parse", {"output_format": Verdict}),
    ("anthropic", "messages.with_raw_response.create", {}),
    ("anthropic", "with_streaming_response.messages.create", {}),
    ("anthropic", "beta.messages.create", {}),
    ("anthropic", "beta.messages.parse", {"output_format": Verdict}),
]


@sync_and_async
@pytest.mark.parametrize(("wire", "method", "options"), METHODS)
def test_each_way_to_send_changes_the_result_and_nothing_else(wire, method, options, is_async):
    reports, arguments = [], request(wire)
    with FakeProvider(lambda body: '{"ok": true}') as server:
        send(connect(wire, server, is_async), wire, method, is_async, **request(wire, TABLE), **options)
        wrapped = tersely.wrap(connect(wire, server, is_async), on_report=reports.append)
        send(wrapped, wire, method, is_async, **arguments, **options)
    by_hand, by_wrap = server.requests
    assert (by_wrap.path, by_wrap.raw) == (by_hand.path, by_hand.raw)
    with_middleware = {"x-stainless-raw-response": ""}  # Anthropic's SDK sets this for any middleware
    assert by_wrap.headers | with_middleware == by_hand.headers | with_middleware
    assert arguments == request(wire)
    [report] = reports
    saved = tersely.count_tokens(RESULT) - tersely.count_tokens(TABLE)
    assert report.compression_summary.tokens_saved == saved > 0


@sync_and_async
@pytest.mark.parametrize(("wire", "method", "options"), STREAMS)
def test_a_stream_is_not_buffered(wire, method, options, is_async):
    has_begun, waits = threading.Event(), []
    turn = Turn("one two three", between_events=lambda: waits.append(has_begun.wait(60)))
    with FakeProvider([turn]) as server:
        client = tersely.wrap(connect(wire, server, is_async), store=tersely.MemoryStore())
        send(client, wire, method, is_async, lambda event: has_begun.set(), **request(wire), **options)
    assert len(waits) > 1
    assert all(waits)


@sync_and_async
@each_wire
def test_the_type_is_kept_and_the_original_client_is_left_alone(server, wire, is_async):
    client = connect(wire, server, is_async)
    assert type(tersely.wrap(client)) is type(client)
    send(client, wire, is_async=is_async, **request(wire))
    assert results(server.bodies[0]) == [RESULT]


@each_wire
def test_a_client_that_was_already_in_use_can_be_wrapped(server, wire):
    client = connect(wire, server)
    send(client, wire, **request(wire))
    send(tersely.wrap(client), wire, **request(wire))
    assert list(map(results, server.bodies)) == [[RESULT], [TABLE]]


@each_wire
def test_http_settings_are_kept(server, wire):
    seen = []
    http = httpx2.Client(event_hooks={"request": [seen.append]})
    if wire == "gemini":
        client = connect(wire, server, httpx_client=http, headers={"X-Team": "a"}, timeout=77_000)
    else:
        client = connect(wire, server, http_client=http, default_headers={"X-Team": "a"}, timeout=77)
    send(tersely.wrap(client), wire, **request(wire))
    [sent] = seen
    assert (sent.headers["X-Team"], sent.extensions["timeout"]["read"]) == ("a", 77)
    assert results(json.loads(sent.content)) == [TABLE]


@pytest.mark.slow
@each_wire
def test_the_wrapped_client_and_the_original_outlive_each_other(server, wire):
    wrapped, client = tersely.wrap(connect(wire, server)), connect(wire, server)
    tersely.wrap(client)
    gc.collect()
    send(wrapped, wire, **request(wire))
    send(client, wire, **request(wire))
    assert list(map(results, server.bodies)) == [[TABLE], [RESULT]]


@each_wire
def test_a_with_block_closes_the_connections(server, wire):
    with tersely.wrap(connect(wire, server)) as client:
        send(client, wire, **request(wire))
    with pytest.raises((RuntimeError, openai.APIConnectionError, anthropic.APIConnectionError)):
        send(client, wire, **request(wire))
    assert len(server.requests) == 1


@sync_and_async
@pytest.mark.parametrize("wire", ["openai", "anthropic"])
def test_copies_compress_once(server, wire, is_async):
    reports = []
    client = tersely.wrap(connect(wire, server, is_async), on_report=reports.append)
    client = client.with_options(default_headers={"X-Team": "a"}).copy(max_retries=0)
    send(client, wire, is_async=is_async, **request(wire))
    assert results(server.bodies[0]) == [TABLE]
    assert (server.requests[0].headers["x-team"], client.max_retries, len(reports)) == ("a", 0, 1)


@each_wire
def test_wrapping_again_compresses_once_and_keeps_the_other_options(server, wire):
    reports = []
    once = tersely.wrap(connect(wire, server), exclude_tools=["look"], on_report=reports.append)
    for client in (once, tersely.wrap(once), tersely.wrap(once, exclude_tools=[])):
        send(client, wire, **request(wire))
    assert list(map(results, server.bodies)) == [[RESULT], [RESULT], [TABLE]]
    assert len(reports) == 3


@each_wire
def test_a_request_with_nothing_to_gain_is_sent_byte_for_byte(server, wire):
    for client in (connect(wire, server), tersely.wrap(connect(wire, server))):
        send(client, wire, **request(wire, "café  \n"))
    assert server.requests[0].raw == server.requests[1].raw


@each_wire
def test_a_result_is_cut_only_with_a_store_and_the_expand_tool(server, wire):
    store = tersely.MemoryStore()
    tool = tersely.ExpandTool(store)
    offer = request(wire, LOG, [tool.definition(wire)])
    send(tersely.wrap(connect(wire, server)), wire, **offer)
    client = tersely.wrap(connect(wire, server), store=store, result_budget=300)
    send(client, wire, **request(wire, LOG))
    send(client, wire, **offer)
    [no_store], [no_tool], [cut] = map(results, server.bodies)
    assert no_store == no_tool == tersely.compress(LOG).text
    assert tool_names(server.bodies[1]) == []
    assert tersely.count_tokens(cut) <= 300
    assert tool.handle({"ref": ref_in(cut), "lines": "700"}).strip() == HIDDEN_LINE


@pytest.mark.parametrize("wire", PROVIDERS[:3])
def test_extra_body_counts_as_part_of_the_request(server, wire):
    store = tersely.MemoryStore()
    extra = request(wire, LOG, [tersely.ExpandTool(store).definition(wire)])
    given = copy.deepcopy(extra)
    send(tersely.wrap(connect(wire, server), store=store), wire, **request(wire), extra_body=extra)
    assert store.get(ref_in(results(server.bodies[0])[0])) == LOG
    assert extra == given


@pytest.mark.parametrize("wire", ["openai", "anthropic"])
def test_messages_may_be_any_iterable(server, wire):
    arguments = request(wire)
    arguments["messages"] = iter(arguments["messages"])
    send(tersely.wrap(connect(wire, server)), wire, **arguments)
    assert results(server.bodies[0]) == [TABLE]


@pytest.mark.parametrize("wire", ["openai", "anthropic"])
def test_a_retry_sends_the_same_bytes_and_is_not_reported_again(wire):
    reports = []
    with FakeProvider([Failure(429, headers={"retry-after-ms": 1})]) as server:
        send(tersely.wrap(connect(wire, server), on_report=reports.append), wire, **request(wire))
    first, second = server.requests
    assert first.raw == second.raw
    assert (results(second.body), len(reports)) == ([TABLE], 1)


@pytest.mark.parametrize(
    ("wire", "method", "error", "unwanted"),
    [
        ("openai-responses", "responses.input_tokens.count", openai.NotFoundError, ""),
        ("anthropic", "messages.count_tokens", anthropic.NotFoundError, "max_tokens"),
        ("gemini", "models.count_tokens", genai.errors.ClientError, ""),
    ],
)
def test_tokens_are_counted_as_they_would_be_sent(server, wire, method, error, unwanted):
    reports = []
    arguments = {name: value for name, value in request(wire).items() if name != unwanted}
    with pytest.raises(error, match="No such path"):  # the SDK's own error, as the server counts nothing
        send(tersely.wrap(connect(wire, server), on_report=reports.append), wire, method, **arguments)
    assert (results(server.bodies[0]), reports) == ([TABLE], [])


def test_other_endpoints_are_left_alone(server):
    reports = []
    with pytest.raises(openai.NotFoundError):
        client = tersely.wrap(connect("openai", server), on_report=reports.append)
        client.embeddings.create(model="m", input=[RESULT])
    assert (server.bodies[0]["input"], reports) == ([RESULT], [])


def test_azure(server):
    client = openai.AzureOpenAI(azure_endpoint=server.url, api_key="test", api_version="2026-01-01")
    send(tersely.wrap(client), "openai", **request("openai"))
    assert server.requests[0].path == "/openai/deployments/m/chat/completions?api-version=2026-01-01"
    assert results(server.bodies[0]) == [TABLE]


def test_claude_on_vertex(server):
    client = anthropic.AnthropicVertex(base_url=server.url, region="r", project_id="p", access_token="test")
    with pytest.raises(anthropic.NotFoundError, match="models/m:rawPredict"):
        send(tersely.wrap(client), "anthropic", **request("anthropic"))
    assert results(server.bodies[0]) == [TABLE]


def test_the_async_half_of_a_gemini_client_can_be_wrapped_alone(server):
    client = connect("gemini", server)
    send(tersely.wrap(client.aio), "gemini", **request("gemini"))
    assert results(server.bodies[0]) == [TABLE]


def test_other_anthropic_middleware_sees_the_originals(server):
    seen = []

    def watch(request, call_next):
        seen.extend(results(request.json))
        return call_next(request)

    send(tersely.wrap(connect("anthropic", server, middleware=[watch])), "anthropic", **request("anthropic"))
    assert (seen, results(server.bodies[0])) == ([RESULT], [TABLE])


def test_a_loop_with_signed_thinking_survives_a_restart():
    def reply(server, messages):
        store = tersely.MemoryStore()  # nothing is left of the process that sent the last request
        tool = tersely.ExpandTool(store)
        client = tersely.wrap(connect("anthropic", server), store=store)
        tools = [{"name": "read_log", "input_schema": {"type": "object"}}, tool.definition("anthropic")]
        content = client.messages.create(model="m", max_tokens=99, messages=messages, tools=tools).content
        messages.append({"role": "assistant", "content": content})
        if (call := content[-1]).type != "tool_use":
            return call.text
        output = tool.handle(call.input) if call.name == tool.name else LOG
        result = {"type": "tool_result", "tool_use_id": call.id, "content": output}
        cached = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
        messages.append({"role": "user", "content": [result | cached]})
        return None

    messages = [{"role": "user", "content": QUESTION}]
    with FakeProvider(investigate) as server:
        answers = [reply(server, messages) for _ in range(3)]
    assert_investigated(server, answers[-1])
    assert server.bodies[-1]["messages"][2]["content"][0]["cache_control"]["ttl"] == "1h"
    assert messages[2]["content"][0]["content"] == LOG


def orders_as_text() -> str:
    """Return all orders."""
    return RESULT


def run_tools(client, **options):
    question, tool = {"role": "user", "content": QUESTION}, anthropic.beta_tool(orders_as_text)
    runner = client.beta.messages.tool_runner(
        model="m", max_tokens=99, messages=[question], tools=[tool], **options
    )
    return runner.until_done().content[-1].text


def test_the_anthropic_tool_runner_without_a_thread():
    with FakeProvider([Turn(calls=[("orders_as_text", {})], thinking="Hm.")] * 2) as server:
        assert run_tools(tersely.wrap(connect("anthropic", server)), thread=False) == "ok"
    first, second = results(server.bodies[-1])
    assert first == TABLE
    assert "as last shown by orders_as_text()" in second
    assert_each_extends_the_last(server.bodies)


def test_a_thread_that_anthropic_loses_is_sent_again_as_it_was_signed(server):
    sent, held = [], {}

    def keep_threads(request):
        sent.append(body := json.loads(request.content))
        if len(sent) == 4:
            error = {"type": "not_found_error", "details": {"error_code": "thread_not_found"}}
            return httpx2.Response(404, json={"type": "error", "error": error})
        if body["thread"]["type"] == "continue":
            body = {**held, "messages": held["messages"] + body["messages"]}
        Anthropic.check(body)
        turn = Turn(calls=[("orders_as_text", {})], thinking="Hm.") if len(sent) < 4 else Turn("Done.")
        reply = Anthropic.reply(body, turn, len(sent))
        held.update(body, messages=[*body["messages"], {"role": "assistant", "content": reply["content"]}])
        return httpx2.Response(200, json=reply)

    http = httpx2.Client(transport=httpx2.MockTransport(keep_threads))
    assert run_tools(tersely.wrap(connect("anthropic", server, http_client=http, max_retries=0))) == "Done."
    assert list(map(results, sent)) == [[], [TABLE], [TABLE], [TABLE], [TABLE] * 3]


@pytest.mark.parametrize("options", [{}, {"exclude_tools": ["edit"]}, {"store": tersely.MemoryStore()}])
def test_a_thread_that_the_sdk_gives_up_is_sent_again_as_it_was_signed(server, options):
    sent, held = [], {}

    def lose_threads(request):
        sent.append(body := json.loads(request.content))
        if len(sent) in (4, 6):
            error = {"type": "not_found_error", "details": {"error_code": "thread_not_found"}}
            return httpx2.Response(404, json={"type": "error", "error": error})
        if body.get("thread", {}).get("type") == "continue":
            body = {**held, "messages": held["messages"] + body["messages"]}
        Anthropic.check(body)
        turn = Turn(calls=[("orders_as_text", {})], thinking="Hm.") if len(sent) < 9 else Turn("Done.")
        reply = Anthropic.reply(body, turn, len(sent))
        held.update(body, messages=[*body["messages"], {"role": "assistant", "content": reply["content"]}])
        return httpx2.Response(200, json=reply)

    http = httpx2.Client(transport=httpx2.MockTransport(lose_threads))
    client = tersely.wrap(connect("anthropic", server, http_client=http, max_retries=0), **options)
    assert run_tools(client) == "Done."
    assert "thread" not in sent[-1]


@pytest.mark.parametrize(
    ("excluded", "sent", "codes"),
    [([], TABLE, []), (["edit"], RESULT, ["unknown-tool"])],
    ids=["all", "some"],
)
def test_a_result_without_its_call_is_compressed_unless_its_tool_may_be_excluded(
    server, excluded, sent, codes
):
    reports = []
    client = tersely.wrap(connect("openai", server), exclude_tools=excluded, on_report=reports.append)
    client.responses.create(
        model="m", previous_response_id="resp_1", input=request("openai-responses")["input"][2:]
    )
    assert results(server.bodies[0]) == [sent]
    assert [warning.code for warning in reports[0].warnings] == codes


def test_a_gemini_chat_that_calls_functions_by_itself():
    store = tersely.MemoryStore()

    def tersely_expand(ref: str, lines: str) -> str:
        """Read lines that were left out of an earlier result."""
        return tersely.expand(store, ref, lines=lines)

    with FakeProvider(investigate) as server:
        client = tersely.wrap(connect("gemini", server), store=store)
        chat = client.chats.create(model="m", config={"tools": [read_log, tersely_expand]})
        assert_investigated(server, chat.send_message(QUESTION).text)
    assert chat.get_history()[2].parts[0].function_response.response == {"result": LOG}


def test_a_failing_callback_is_logged_and_costs_no_request(server, caplog):
    client = tersely.wrap(connect("openai", server), on_report=lambda report: 1 / 0)
    assert send(client, "openai", **request("openai")).choices[0].message.content == "ok"
    assert "ZeroDivisionError" in caplog.text


def test_if_compression_fails_the_original_is_sent(server, monkeypatch):
    reports = []
    monkeypatch.setattr(tersely.StableCompressor, "process_request", lambda *_: 1 / 0)
    send(tersely.wrap(connect("openai", server), on_report=reports.append), "openai", **request("openai"))
    assert results(server.bodies[0]) == [RESULT]
    [warning] = reports[0].warnings
    assert warning.code == "compression-failed"
    assert "ZeroDivisionError" in warning.message


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"store": "cuts.db"}, "store must be"),
        ({"result_budget": 0}, "result_budget must be"),
        ({"exclude_tools": "look"}, "exclude_tools must be"),
        ({"on_report": []}, "on_report must be"),
        ({"on_report": asyncio.sleep}, "on_report must be a plain function"),
    ],
)
def test_a_wrong_option_raises_at_once(server, options, cause):
    with pytest.raises(tersely.ConfigError, match=cause):
        tersely.wrap(connect("openai", server), **options)


@pytest.mark.parametrize(
    ("given", "named"),
    [(openai.OpenAI, "the class OpenAI itself"), (openai, "the module openai"), ("sk-secret", "not str")],
)
def test_what_is_not_a_client_is_refused_by_its_type(given, named):
    with pytest.raises(tersely.ConfigError, match=named) as caught:
        tersely.wrap(given)
    assert "secret" not in str(caught.value)


def test_a_subclass_with_a_constructor_of_its_own_is_refused_with_the_cause(server):
    class HouseClient(openai.OpenAI):
        def __init__(self):
            super().__init__(base_url=server.url, api_key="test")

    with pytest.raises(tersely.ConfigError, match=r"HouseClient cannot be copied"):
        tersely.wrap(HouseClient())
