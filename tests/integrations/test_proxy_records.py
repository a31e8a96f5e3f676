"""Real proxies on a real Redis send an answered result in the same bytes, whichever process has it."""

import json

import pytest
from support.histories import edits, exchange, history, notes, orders, results
from support.proxy import ProxyProcess, RawUpstream
from support.redis_server import RedisServer

from tersely import ExpandTool, MemoryStore

pytestmark = pytest.mark.slow
TOOLS = [ExpandTool(MemoryStore()).definition("openai")]
NEXT_RELEASE = """
from tersely.content._codecs.encode import Encoder, Form
Encoder.encode = lambda self, block: Form([block.text[:20]])
"""


@pytest.fixture
def upstream():
    with RawUpstream() as upstream:
        yield upstream


def sent_by(proxy, upstream, messages):
    body = json.dumps({"model": "m", "tools": TOOLS, "messages": messages}).encode()
    assert proxy.post("/v1/chat/completions", body).status_code == 200
    return json.loads(upstream.requests[-1].body)["messages"]


def test_two_replicas_agree_while_one_of_them_is_upgraded(upstream):
    messages, sent = history(), []
    with (
        RedisServer() as redis,
        ProxyProcess(upstream.url, "--store", redis.url, "--result-budget", "300") as old,
        ProxyProcess(upstream.url, "--store", redis.url, prelude=NEXT_RELEASE) as new,
    ):
        for number, text in enumerate([orders(9), notes(9), notes(90), orders(12), notes(91), orders(3)]):
            messages = messages + exchange("openai", number, ("tool", {"n": number}, text))
            sent.append(sent_by((old, new)[number % 2], upstream, messages))
    assert edits(sent) == 0
    assert [len(text) == 20 for text in results(sent[-1])] == [False, True] * 3


def test_the_workers_agree_with_the_main_process_about_an_outage(upstream):
    messages, sent = history(), []
    with (
        RedisServer() as redis,
        ProxyProcess(upstream.url, "--store", redis.url, "--result-budget", "300") as proxy,
    ):
        redis.kill()
        for number, lines in enumerate([90, 5000, 91, 92]):  # from the second on, workers take the body
            if number == 2:
                redis.start()
            messages = messages + exchange("openai", number, ("notes", {"n": number}, notes(lines, number)))
            sent.append(sent_by(proxy, upstream, messages))
    assert edits(sent) == 0
    assert ["expand ref" in text for text in results(sent[-1])] == [False, False, True, True]
