"""On captured requests, replay predicts what the real proxy sends."""

import json

import httpx2
import pytest
from support import samples
from support.histories import MESSAGES_KEYS, history, notes, orders
from support.proxy import ProxyProcess, RawUpstream
from support.recordings import json_lines

from tersely import ExpandTool, MemoryStore

pytestmark = pytest.mark.slow

CALLS = [
    ("bash", {"command": "make test"}, samples.log()),
    ("list_orders", {}, orders(40)),
    ("bash", {"command": "report"}, notes(80)),
    ("read_file", {"path": "orders.json"}, orders(30, 500)),
    ("bash", {"command": "report --all"}, notes(82)),
]
PATHS = {
    "anthropic": "/v1/messages",
    "openai-responses": "/v1/responses",
    "gemini": "/v1internal:generateContent",
    "bedrock": "/model/m/converse",
    "ollama": "/api/chat",
}


def tool(provider):
    return [ExpandTool(MemoryStore()).definition(provider)]


def edit(kind):
    return {"context_management": {"edits": [{"type": kind}]}}


@pytest.mark.parametrize(
    ("provider", "rest", "strategy"),
    [
        ("anthropic", edit("clear_thinking_20251015"), "stable"),
        ("anthropic", edit("clear_tool_uses_20250919"), "stable"),
        ("anthropic", edit("clear_tool_uses_20250919") | {"tools": tool("anthropic")}, "stable-store"),
        ("openai-responses", {"truncation": "auto", "tools": tool("openai-responses")}, "stable-store"),
        ("gemini", {"tools": tool("gemini")}, "stable-store"),
        ("bedrock", {"toolConfig": {"tools": tool("bedrock")}}, "stable-store"),
        ("ollama", {}, "stable"),
    ],
)
def test_the_tokens_are_those_that_the_proxy_sends(figures, provider, rest, strategy):
    bodies = [rest | {MESSAGES_KEYS[provider]: history(*CALLS[:n], provider=provider)} for n in range(6)]
    if provider == "gemini":
        bodies = [{"model": "m", "project": "p", "request": body} for body in bodies]
    sent = []

    def answer(request):
        sent.append(json.loads(request.body))
        request.reply()

    with RawUpstream() as upstream, ProxyProcess(upstream.url) as proxy:
        upstream.answer = answer
        for body in bodies:
            httpx2.post(proxy.url + PATHS[provider], json=body, timeout=60).raise_for_status()
    predicted = figures(json_lines(*bodies), "--strategy", strategy)[strategy]
    assert predicted["tokens_saved_ratio"] > 0.05
    assert predicted["tokens"] == figures(json_lines(*sent), "--strategy", strategy)["nothing"]["tokens"]
