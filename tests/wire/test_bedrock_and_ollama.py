import json

import pytest
from support.histories import history, orders, results
from support.sdk_calls import ask

import tersely
from tersely import StableCompressor

TABLE = tersely.compress(orders(30)).text


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("provider", ["bedrock", "ollama"])
def test_the_official_client_sends_what_a_stage_returns(server, provider, stream):
    result = StableCompressor().process(history(("list_orders", {}, orders(30)), provider=provider))
    assert result.messages == history(("list_orders", {}, TABLE), provider=provider)
    assert not result.warnings
    assert "".join(ask(provider, server.url, result.messages, stream=stream)) == "ok"
    assert results(server.bodies[0]["messages"]) == [TABLE]


def test_bedrocks_json_block_becomes_text_only_if_that_is_smaller(server):
    image = {"image": {"format": "png", "source": {"bytes": b"\x89PNG"}}}

    def messages(rows):
        asked = history(("chart", {}, ""), provider="bedrock")
        asked[2]["content"][0]["toolResult"] |= {
            "content": [rows, {"json": {"n": 30}}, image],
            "status": "success",
        }
        asked[2]["content"].append({"cachePoint": {"type": "default"}})
        return asked

    sent = StableCompressor().process(messages({"json": json.loads(orders(30))})).messages
    assert sent == messages({"text": TABLE})
    assert "".join(ask("bedrock", server.url, sent)) == "ok"
