"""LiteLLM takes seconds to import and keeps its callbacks in globals, so each program runs in a process."""

import json
import os
import socket
import subprocess
import sys

import pytest
from support.histories import history, notes, orders, results
from support.sdk_calls import ask

import tersely

pytestmark = pytest.mark.slow

GATEWAY, KEY = os.environ.get("TERSELY_TEST_GATEWAY"), "sk-for-this-test-only"
TABLE = tersely.compress(orders(30)).text
SDK_PROGRAM = """
import asyncio, copy, json, sys
import litellm, tersely
from tersely.integrations.litellm import enable

url, chat, items, blocks, long = json.load(sys.stdin)
given, reports = copy.deepcopy([chat, items, blocks]), []
gpt = {"model": "openai/gpt-4o", "api_base": url + "/v1", "api_key": "test"}
claude = {"model": "anthropic/claude-sonnet-4-5", "api_base": url, "api_key": "test"}
router = litellm.Router([{"model_name": "any", "litellm_params": gpt}])
store = tersely.MemoryStore()
enable()
enable(store, result_budget=500, on_report=reports.append)


async def main():
    await litellm.acompletion(**gpt, messages=chat)
    await litellm.acompletion(**claude, messages=chat)
    await router.acompletion("any", chat)
    await litellm.aresponses(**gpt, input=items)
    await litellm.aresponses(**claude, input=items)
    await litellm.anthropic_messages(**claude, messages=blocks, max_tokens=99)


asyncio.run(main())
litellm.completion(gpt["model"], chat, api_base=gpt["api_base"], api_key="test")
chunks = litellm.completion(**gpt, messages=chat, stream=True)
assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == "ok"
router.completion("any", chat)
litellm.responses(**gpt, input=items)
litellm.responses(**claude, input=items)
litellm.completion(**gpt, messages=long, tools=[tersely.ExpandTool(store).definition("openai")])
assert given == [chat, items, blocks]
print(json.dumps([report.compression_summary.tokens_saved for report in reports]))
"""


def of_orders(provider):
    return history(("list_orders", {}, orders(30)), provider=provider)


def test_one_line_compresses_each_call_of_the_sdk_once(server):
    histories = [*map(of_orders, ("openai", "openai-responses", "anthropic")), history(("f", {}, notes(900)))]
    done = subprocess.run(
        [sys.executable, "-c", SDK_PROGRAM],
        input=json.dumps([server.url, *histories]),
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    *whole, cut = server.bodies
    assert [json.dumps(body).count(json.dumps(TABLE)) for body in whole] == [1] * 11
    assert "expand ref" in results(cut["messages"])[0]
    saved = json.loads(done.stdout.splitlines()[-1])
    assert (len(saved), len(set(saved[:11]))) == (12, 1)


@pytest.mark.skipif(not GATEWAY, reason="Set TERSELY_TEST_GATEWAY to the litellm command of litellm[proxy].")
def test_one_line_compresses_what_the_gateway_serves(server, tmp_path):
    gpt = {"model": "openai/gpt-4o", "api_base": server.url + "/v1", "api_key": "test"}
    claude = {"model": "anthropic/claude-sonnet-4-5", "api_base": server.url, "api_key": "test"}
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    config = {
        "model_list": [
            {"model_name": "m", "litellm_params": gpt},
            {"model_name": "c", "litellm_params": claude},
        ],
        "litellm_settings": {"callbacks": "tersely.integrations.litellm.callback", "telemetry": False},
        "general_settings": {"master_key": KEY},
    }
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    command = [GATEWAY, "--config", "config.yaml", "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as gateway:
        try:
            assert any(b"Uvicorn running" in line for line in gateway.stdout)
            for provider in ("openai", "openai-responses", "anthropic"):
                for stream, model in ((False, "m"), (True, "c")):
                    url, options = f"http://127.0.0.1:{port}", {"extra_body": {"model": model}}
                    assert (
                        "".join(ask(provider, url, of_orders(provider), stream=stream, key=KEY, **options))
                        == "ok"
                    )
        finally:
            gateway.kill()
    assert [json.dumps(body).count(json.dumps(TABLE)) for body in server.bodies] == [1] * 6
