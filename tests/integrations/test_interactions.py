"""Gemini's Interactions API, through the real SDK."""

import asyncio
import json

import pytest
from click.testing import CliRunner
from google import genai
from support.histories import notes, orders, ref_in
from support.providers import Failure

import tersely
from tersely.cli import main
from tersely.integrations.proxy import running

TABLE = tersely.compress(orders(30)).text
pytestmark = pytest.mark.filterwarnings("ignore:.*experimental")


def connect(url):
    unverified = {"client_args": {"verify": False}, "async_client_args": {"verify": False}}
    return genai.Client(api_key="test", http_options={"base_url": url, **unverified})


def steps(result):
    return [
        {"type": "user_input", "content": [{"type": "text", "text": "Which orders shipped?"}]},
        {"type": "thought", "signature": "c2lnbmVk"},
        {"type": "function_call", "id": "fc_1", "name": "list_orders", "arguments": {"page": 1}},
        {"type": "function_result", "call_id": "fc_1", "name": "list_orders", "result": result},
    ]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("way", ["wrap", "async", "proxy"])
def test_only_the_result_changes(server, way, stream):
    request = {"model": "gemini-3.5-flash", "input": steps(orders(30)), "stream": stream, "store": False}

    def send(client):
        reply = client.interactions.create(**request)
        assert list(reply) if stream else reply.output_text == "ok"

    async def asend(client):
        reply = await client.aio.interactions.create(**request)
        assert [event async for event in reply] if stream else reply.output_text == "ok"

    send(client := connect(server.url))
    if way == "proxy":
        with running(server.url, tersely.StableCompressor()) as proxy:
            send(connect(proxy.url))
    else:
        send(tersely.wrap(client)) if way == "wrap" else asyncio.run(asend(tersely.wrap(client)))
    send(client)
    plain, shrunk, again = server.bodies
    assert shrunk == {**plain, "input": steps(TABLE)}
    assert again == plain


def test_parts_objects_cuts_and_a_retry(server):
    store, reports = tersely.MemoryStore(), []
    client = tersely.wrap(connect(server.url), store=store, result_budget=400, on_report=reports.append)
    server.script = [Failure(503, headers={"retry-after-ms": "1"})]
    tools = [tersely.ExpandTool(store).definition("gemini-interactions")]
    for result in ([{"type": "text", "text": notes(90)}], {"orders": json.loads(orders(9))}):
        client.interactions.create(model="m", input=steps(result), tools=tools)
    refused, parts, data = (body["input"][-1]["result"] for body in server.bodies)
    assert refused == parts and store.get(ref_in(parts[0]["text"])) == notes(90)
    assert data.startswith("orders: table of 9 rows")
    assert [report.warnings for report in reports] == [(), ()]


def test_a_conversation_that_google_keeps(server):
    client = tersely.wrap(connect(server.url))
    client.interactions.create(model="m", input="Hello.")
    client.interactions.create(model="m", previous_interaction_id="i_1", input=steps(orders(30))[-1:])
    assert server.bodies[-1]["input"] == steps(TABLE)[-1:]


def test_replay():
    body = {"model": "gemini-3.5-flash", "input": steps(orders(30))}
    data = json.loads(CliRunner().invoke(main, ["replay", "--json"], input=json.dumps(body)).stdout)
    assert (data["requests"], data["warnings"]) == (2, [])
    assert data["tools"][0]["sent"]["stable"] == tersely.count_tokens(TABLE)
