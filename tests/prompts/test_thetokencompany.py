import asyncio
import sys

import pytest
from support.prompts import POLICY, codes, recording_server, source

from tersely import PromptKit, count_tokens

KEY = "ttc-test-key"
ENABLED = "compression: {thetokencompany: {enabled: true, model: bear-1.2, aggressiveness: 0}}"
GOOD = {"output": "Refunds: 14 days.", "output_tokens": 1, "original_input_tokens": 999}


@pytest.fixture(params=["sync", "async"])
def call(request, server):
    def call(front=ENABLED, **service):
        options = {
            "source": source(front, "{{ x }}", "Be brief."),
            "variables": {"x": POLICY},
            "the_token_company": {"api_key": KEY, "base_url": server.url} | service,
        }
        if request.param == "sync":
            return PromptKit().render_prompt(**options)
        return asyncio.run(PromptKit().arender_prompt(**options))

    server.reply = GOOD
    return call


def assert_unchanged(result, cause):
    (step,), (warning,) = result.compression, result.warnings
    assert result.request.body["messages"][-1]["content"] == POLICY
    assert (step.provider, step.input_tokens, step.output_tokens) == (
        "thetokencompany",
        *[count_tokens(POLICY)] * 2,
    )
    assert warning.code == "POK057"
    assert cause in warning.message
    assert KEY[:6] not in repr(result)


def test_only_the_template_is_sent_and_replaced(call, server):
    result = call()
    (sent,) = server.requests
    assert (sent.path, sent.headers["Authorization"]) == ("/v1/compress", f"Bearer {KEY}")
    assert sent.body == {"model": "bear-1.2", "input": POLICY, "compression_settings": {"aggressiveness": 0}}
    assert [message["content"] for message in result.request.body["messages"]] == [
        "Be brief.",
        GOOD["output"],
    ]
    assert result.compression_summary.tokens_saved == count_tokens(POLICY) - count_tokens(GOOD["output"])


def test_the_key_comes_from_the_call_then_the_environment(call, server, monkeypatch):
    assert_unchanged(call(api_key=None), "no API key")
    monkeypatch.setenv("TTC_API_KEY", "third")
    call(api_key=None)
    monkeypatch.setenv("THETOKENCOMPANY_API_KEY", "second\n")
    call(api_key="")
    call(api_key="first")
    assert [sent.headers["Authorization"] for sent in server.requests] == [
        "Bearer third",
        "Bearer second",
        "Bearer first",
    ]


@pytest.mark.parametrize(
    ("status", "reply", "cause"),
    [
        (401, {"detail": f"Bad key {KEY}"}, "AuthenticationError: Bad key [key]"),
        (429, {"detail": {"message": "Slow down"}}, "Slow down"),
        (502, b"x" * 270 + KEY.encode() * 50, "502"),
        (200, b"<html>", "JSONDecodeError"),
        (200, [], "TypeError"),
        (200, {"output": "a"}, "no 'output_tokens' field"),
        (200, GOOD | {"output": " "}, "no text"),
        (200, GOOD | {"output": None}, "no text"),
        (200, GOOD | {"output": POLICY * 2}, "larger"),
    ],
)
def test_a_bad_reply_leaves_the_template_and_prints_nothing(call, server, capfd, status, reply, cause):
    server.status, server.reply = status, reply
    assert_unchanged(call(), cause)
    assert capfd.readouterr() == ("", "")


def test_the_count_of_input_tokens_may_have_either_name(call, server):
    server.reply = {"output": GOOD["output"], "output_tokens": 1, "input_tokens": 999}
    result = call()
    assert (result.prompt_template, result.warnings) == (GOOD["output"], ())


def test_a_short_key_is_masked_only_where_it_stands_alone(call, server):
    server.status, server.reply = 401, {"detail": "Unknown key k. Check it."}
    assert_unchanged(call(api_key="k"), "Unknown key [key]. Check it.")


def test_a_stalled_or_stopped_server_leaves_the_template(call, server):
    server.stall = True
    assert_unchanged(call(timeout=0.05), "Timeout")
    with recording_server() as stopped:
        pass
    assert_unchanged(call(base_url=stopped.url), "ConnectError")


def test_a_key_that_cannot_be_sent_is_not_quoted(call):
    assert_unchanged(call(api_key=f"{KEY}\nmore"), "cannot be sent")


def test_a_missing_sdk_is_named(call, monkeypatch):
    monkeypatch.setitem(sys.modules, "thetokencompany", None)
    assert_unchanged(call(), "[thetokencompany]")


def test_it_runs_after_the_heuristic_and_never_after_code(call, server):
    front = "compression: {thetokencompany: {enabled: true}, %s}"
    assert "POK033" in codes(call(front % "code: {enabled: true}").warnings)
    assert not server.requests
    local, remote = call(front % "heuristic: {enabled: true, query: refunds}").compression
    assert (remote.model, remote.input_tokens) == ("bear-2", local.output_tokens)
    assert "omitted]" in server.requests[0].body["input"]
