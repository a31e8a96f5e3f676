"""What the proxy does to a request, seen through the official SDKs and as bytes."""

import asyncio
import json
import sys
import threading

import anthropic
import mcp
import pytest
from click.testing import CliRunner
from support.histories import (
    MESSAGES_KEYS,
    PROVIDERS,
    edits,
    exchange,
    history,
    notes,
    orders,
    ref_in,
    results,
    said,
)
from support.providers import Failure, FakeProvider, Turn
from support.proxy import PATHS, PATIENCE, ProxyProcess
from support.sdk_calls import ask, status_errors

import tersely
from tersely.cli import main

each_provider = pytest.mark.parametrize("provider", PROVIDERS)
SMALL, LARGE = 300, 5000  # lines of notes: a large body is compressed in another process


@pytest.fixture(scope="module")
def server():
    with FakeProvider() as server:
        yield server


@pytest.fixture(scope="module")
def proxy(server):
    with ProxyProcess(server.url, "--result-budget", "500", "--exclude-tool", "exact") as proxy:
        yield proxy


@pytest.fixture(autouse=True)
def upstream(server):
    server.script, server.requests, server.refusals = [], [], []
    return server


def expand_tool(provider):
    return tersely.ExpandTool(tersely.MemoryStore()).definition(provider)


def sent(upstream, provider):
    return [body[MESSAGES_KEYS[provider]] for body in upstream.bodies]


def forwarded(proxy, upstream, provider, body):
    proxy.post(PATHS[provider], body)
    return upstream.requests[-1].raw


@each_provider
@pytest.mark.parametrize("stream", [False, True])
def test_an_sdk_changes_only_its_base_url(proxy, upstream, provider, stream):
    upstream.script = ["All four shipped."] * 2
    messages = history(("orders", {}, orders(4)), provider=provider)
    for url in (upstream.url, proxy.url):
        assert "".join(ask(provider, url, messages, stream=stream)) == "All four shipped."

    direct, proxied = upstream.requests
    [table] = results(proxied.body[MESSAGES_KEYS[provider]])
    assert table == tersely.compress(orders(4)).text != orders(4)
    assert json.loads(tersely.to_json(table)) == json.loads(orders(4))
    assert proxied.path == direct.path
    assert proxied.raw == direct.raw.replace(json.dumps(orders(4)).encode(), json.dumps(table).encode())
    assert proxied.headers == {
        **{name: value for name, value in direct.headers.items() if name != "connection"},
        "content-length": str(len(proxied.raw)),
    }


@each_provider
def test_the_first_words_arrive_while_the_upstream_holds_back_the_rest(proxy, upstream, provider):
    first_seen, waits = threading.Event(), []
    events = iter(range(1, 1000))

    def hold_back():
        if next(events) == 6:  # in every format, some text has been sent by now
            waits.append(first_seen.wait(PATIENCE))

    text = " ".join(["word"] * 20)
    upstream.script = [Turn(text, between_events=hold_back)]
    messages = history(("notes", {}, notes(SMALL)), provider=provider)
    pieces = ask(provider, proxy.url, messages, stream=True, tools=[expand_tool(provider)])
    first = next(pieces)
    first_seen.set()
    assert first + "".join(pieces) == text
    assert waits == [True]


@each_provider
def test_an_sdk_sees_the_upstreams_error_and_rate_limits(proxy, upstream, provider):
    upstream.script = [Failure(429, "Slow down.", headers={"retry-after": "7"})]
    with pytest.raises(status_errors, match="Slow down") as caught:
        list(ask(provider, proxy.url, history(provider=provider)))
    assert (caught.value.response.status_code, caught.value.response.headers["retry-after"]) == (429, "7")


@each_provider
@pytest.mark.parametrize("lines", [SMALL, LARGE])
def test_without_the_expand_tool_nothing_is_cut_or_offered(proxy, upstream, provider, lines):
    text = notes(lines, "lossless")
    list(
        ask(provider, proxy.url, history(("notes", {}, text), ("orders", {}, orders(200)), provider=provider))
    )
    prose, table = results(sent(upstream, provider)[0])
    assert prose == text
    assert json.loads(tersely.to_json(table)) == json.loads(orders(200))
    assert b"expand" not in upstream.requests[0].raw


@each_provider
@pytest.mark.parametrize("lines", [SMALL, LARGE])
def test_with_the_expand_tool_a_result_is_cut_and_can_be_read_back(proxy, upstream, provider, lines):
    text, tools = notes(lines, provider), [expand_tool(provider)]
    messages = history(("notes", {}, text), provider=provider)
    list(ask(provider, proxy.url, messages, tools=tools))
    [cut] = results(sent(upstream, provider)[0])
    assert tersely.count_tokens(cut) <= 500
    store = tersely.SQLiteStore(proxy.store_path)
    assert store.get(ref_in(cut)) == text

    arguments = {"ref": ref_in(cut), "lines": "100-180"}
    answer = tersely.ExpandTool(store).handle(arguments)
    assert tersely.count_tokens(answer) > 500
    messages += exchange(provider, 1, ("mcp__x__tersely_expand", arguments, answer))
    list(ask(provider, proxy.url, messages, tools=tools))
    assert results(sent(upstream, provider)[1]) == [cut, answer]


def cut_by(proxy, upstream, text):
    list(ask("openai", proxy.url, history(("notes", {}, text)), tools=[expand_tool("openai")]))
    return results(sent(upstream, "openai")[-1])[0]


def test_the_commands_read_the_proxys_store_in_its_namespace_only(proxy, upstream):
    ref = ref_in(cut_by(proxy, upstream, notes(SMALL, "billing")))
    command = ["expand", ref, "--lines", "201", "--store", str(proxy.store_path), "--namespace"]
    assert "day 200" in CliRunner().invoke(main, [*command, "default"]).output
    elsewhere = CliRunner().invoke(main, [*command, "other"])
    assert elsewhere.exit_code == 1 and "Run the tool again" in elsewhere.output


def test_an_mcp_host_can_offer_and_answer_the_expand_tool(proxy, upstream):
    arguments = ["-m", "tersely", "mcp", "--store", str(proxy.store_path)]

    async def host():
        async with mcp.Client(mcp.StdioServerParameters(command=sys.executable, args=arguments)) as client:
            [tool] = (await client.list_tools()).tools
            offered = {"name": f"mcp__tersely__{tool.name}", "input_schema": tool.input_schema}
            messages = history(("notes", {}, notes(SMALL, "hosted")), provider="anthropic")
            list(ask("anthropic", proxy.url, messages, tools=[offered]))
            [cut] = results(sent(upstream, "anthropic")[0])
            return await client.call_tool(tool.name, {"ref": ref_in(cut), "lines": "201"})

    assert notes(SMALL, "hosted").splitlines()[200] in asyncio.run(host()).content[0].text


def test_a_pruned_original_is_saved_again_by_the_next_request(proxy, upstream):
    text = notes(SMALL, "pruned")
    cut = cut_by(proxy, upstream, text)
    CliRunner().invoke(main, ["prune", "--older-than", "0", "--store", str(proxy.store_path)])
    store = tersely.SQLiteStore(proxy.store_path)
    with pytest.raises(tersely.UnknownRefError):
        store.get(ref_in(cut))
    longer = history(("notes", {}, text), ("orders", {}, orders(9)))
    list(ask("openai", proxy.url, longer, tools=[expand_tool("openai")]))
    assert results(sent(upstream, "openai")[-1])[0] == cut
    assert store.get(ref_in(cut)) == text


@each_provider
def test_compressing_twice_equals_once(proxy, upstream, provider):
    calls = [("notes", {}, notes(SMALL)), ("orders", {}, orders(20)), ("again", {}, orders(20))]
    body = {MESSAGES_KEYS[provider]: history(*calls, provider=provider), "tools": [expand_tool(provider)]}
    once = forwarded(proxy, upstream, provider, json.dumps(body))
    assert b"expand ref" in once and b"as last shown by" in once
    assert forwarded(proxy, upstream, provider, once) == once


def test_a_repeat_points_to_a_visible_call_and_an_insistent_one_is_whole(proxy, upstream):
    listing = ("read", {"path": "notes.txt"}, notes(80))
    list(ask("openai", proxy.url, history(listing, ("clock", {}, "noon"), listing, listing)))
    first, _, second, third = results(sent(upstream, "openai")[0])
    assert first == third == notes(80)
    assert second.startswith("[… 80 lines as last shown by read(notes.txt)")


def test_one_conversation_never_points_into_another(proxy, upstream):
    for tool in ("read", "cat"):
        list(ask("openai", proxy.url, history((tool, {}, notes(80, "retry")))))
    assert [results(messages) for messages in sent(upstream, "openai")] == [[notes(80, "retry")]] * 2


def test_signed_thinking_stays_valid_when_the_first_large_result_comes(proxy, upstream):
    outputs = ["3 orders", orders(3), notes(LARGE), orders(60), "done"]
    upstream.script = [Turn(calls=[("step", {"n": n})], thinking="café  \n") for n in range(len(outputs))]
    messages, tools = [said("anthropic", "user", "Go.")], [expand_tool("anthropic")]
    with anthropic.Anthropic(base_url=proxy.url, api_key="test", max_retries=0) as client:
        for output in outputs:
            with client.messages.stream(model="m", max_tokens=9, messages=messages, tools=tools) as stream:
                content = stream.get_final_message().content
            result = {"type": "tool_result", "tool_use_id": content[-1].id, "content": output}
            messages += [{"role": "assistant", "content": content}, {"role": "user", "content": [result]}]
    assert edits(sent(upstream, "anthropic")) == 0
    assert all(body["tools"] == tools for body in upstream.bodies)
    assert b"expand ref r" in upstream.requests[-1].raw and upstream.refusals == []


ODD_REQUEST = """\ufeff { "model":"m", "temperature" : 1.10, "seed":12345678901234567891,
  "x":[{}, [], "]}", -0, 1E5],\r
\t"messages": [ {"role":"user","content":"caf\\u00e9 \\/ \\ud83d 退款"},
  {"role":"assistant","content":[{"type":"thinking","thinking":"café  \\n","signature":"c2ln"},
    {"type":"redacted_thinking","data":"AAAA"},
    {"type":"tool_use","id":"a","name":"f","input":{"p":1.0e0}}]},
  {"content":[{"cache_control":{"type":"ephemeral","ttl":"1h"}, "type":"tool_result","tool_use_id":"a",
    "content":[{"type":"image","source":{"data":"AAAA"}}, {"te\\u0078t" : RESULT ,"type":"text"}]}],
  "role":"user"}
] }
"""


@pytest.mark.parametrize("padding", [0, 300_000])
@pytest.mark.parametrize(
    "result",
    ["no gain", orders(9), orders(9).replace("Oslo", "Tromsø 退 😀")],
    ids=["none", "ascii", "other"],
)
def test_every_byte_outside_a_result_stays(proxy, upstream, result, padding):
    def request(text):
        return (ODD_REQUEST.replace("RESULT", json.dumps(text, ensure_ascii=False)) + " " * padding).encode()

    assert forwarded(proxy, upstream, "anthropic", request(result)) == request(tersely.compress(result).text)


def test_a_lone_surrogate_in_a_result_stays_valid_json(proxy, upstream):
    text = "\x1b[31mbroken \ud83d here\x1b[0m\n" * 20
    raw = forwarded(proxy, upstream, "openai", json.dumps({"messages": history(("log", {}, text))}))
    assert results(json.loads(raw.decode())["messages"]) == [tersely.compress(text).text] != [text]


def gemini_request(rows):
    messages = history(("orders", {}, "ROWS"), provider="gemini")
    return json.dumps({"contents": messages}).replace('"ROWS"', rows).encode()


def test_a_gemini_result_that_is_an_object_becomes_text(proxy, upstream):
    rows = orders(20).replace('"total": 0', '"total": 12345678901234567891').replace(": 37\n", ": 0.5\n")
    [table] = results(json.loads(forwarded(proxy, upstream, "gemini", gemini_request(rows)))["contents"])
    assert json.loads(tersely.to_json(table)) == json.loads(rows)


@pytest.mark.parametrize("number", ["1.10", "1e400", "0.1234567890123456789012"])
def test_the_digits_of_a_number_in_a_gemini_result_never_change(proxy, upstream, number):
    body = gemini_request(orders(20).replace('"total": 0', f'"total": {number}'))
    assert forwarded(proxy, upstream, "gemini", body) == body


def test_a_pointer_names_a_gemini_call_by_its_numbers(proxy, upstream):
    calls = [("read", {"version": 1.25}, notes(30))] * 2
    body = json.dumps({"contents": history(*calls, provider="gemini")}).replace("1.25", "1.250")
    assert b"as last shown by read(1.25)" in forwarded(proxy, upstream, "gemini", body)


def test_an_excluded_tool_is_left_alone(proxy, upstream):
    body = json.dumps({"messages": history(("exact", {}, orders(200))), "tools": [expand_tool("openai")]})
    assert forwarded(proxy, upstream, "openai", body) == body.encode()


@pytest.mark.parametrize(
    ("provider", "path"),
    [
        ("openai", "/openai/deployments/d/chat/completions?api-version=1"),
        ("openai", "/chat/completions/"),
        ("anthropic", "/v1/messages?beta=true"),
        ("anthropic", "/v1/projects/p/locations/l/publishers/anthropic/models/m:streamRawPredict"),
        ("gemini", "/v1beta/models/m%3AstreamGenerateContent?alt=sse"),
    ],
)
def test_a_format_is_known_by_the_end_of_its_path(proxy, upstream, provider, path):
    proxy.post(path, json.dumps({MESSAGES_KEYS[provider]: history(("f", {}, orders(9)), provider=provider)}))
    assert upstream.requests[0].path == path
    assert results(sent(upstream, provider)[0]) == [tersely.compress(orders(9)).text]


COMPRESSIBLE = json.dumps({"messages": history(("orders", {}, orders(9)))})


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (b"", "unknown-format"),
        (COMPRESSIBLE[:-1].encode(), "unknown-format"),
        (COMPRESSIBLE.encode("utf-16"), "unknown-format"),
        (b"[1, 2]", "unknown-format"),
        (b'{"messages": 7}', "unknown-format"),
        (b'{"messages": [null, 1, {"role": []}]}', "unknown-format"),
        (b'{"messages": [], ' + COMPRESSIBLE[1:].encode(), "compression-failed"),
    ],
    ids=["empty", "truncated", "utf-16", "list", "number", "odd messages", "repeated key"],
)
def test_what_cannot_be_compressed_is_sent_as_it_came(proxy, upstream, body, code):
    before = proxy.metric("tersely_warnings_total", code=code)
    proxy.post("/unchecked/chat/completions/", body)
    assert upstream.requests[0].raw == body
    assert proxy.metric("tersely_warnings_total", code=code) == before + 1


@each_provider
def test_the_metrics_count_requests_and_tokens(proxy, upstream, provider):
    def counts():
        names = ("tersely_input_tokens_total", "tersely_output_tokens_total")
        tokens = [proxy.metric(name, format=provider) for name in names]
        return [*tokens, proxy.metric("tersely_requests_total", format=provider, status="200")]

    before = counts()
    list(ask(provider, proxy.url, history(("orders", {}, orders(50)), provider=provider)))
    [table] = results(sent(upstream, provider)[0])
    added = [now - then for now, then in zip(counts(), before, strict=True)]
    assert added == [tersely.count_tokens(orders(50)), tersely.count_tokens(table), 1]


def test_the_metrics_come_in_the_format_that_is_asked_for(proxy):
    plain = proxy.request("GET", "/_tersely/metrics")
    assert plain.headers["content-type"].startswith("text/plain")
    accept = {"accept": "application/openmetrics-text; version=1.0.0"}
    assert proxy.request("GET", "/_tersely/metrics", headers=accept).text.endswith("# EOF\n")
