import asyncio
import copy
import sys

import pytest
from support.providers import Failure, FakeProvider, Turn

from tersely import ConfigError, ExpandTool, MemoryStore, ModelError
from tersely.models import anthropic, openai, openai_responses, traits_of

HELLO = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello."}]
each = pytest.mark.parametrize(
    ("make", "path"), [(openai, "/v1"), (openai_responses, "/v1"), (anthropic, "")]
)


@each
def test_sync_and_async_send_the_same_request_from_any_event_loop(make, path):
    with FakeProvider(lambda _: Turn("Hi", truncated=True)) as server:
        model = make("m", base_url=server.url + path, api_key="test", metadata={"user_id": "u"})
        replies = [model.complete(HELLO), *(asyncio.run(model.acomplete(HELLO)) for _ in range(2))]
    assert len({(reply.text, reply.finish_reason, reply.usage) for reply in replies}) == 1
    assert (replies[0].text, replies[0].finish_reason, replies[0].usage.requests) == ("Hi", "length", 1)
    assert server.bodies == server.bodies[:1] * 3
    assert server.bodies[0]["metadata"] == {"user_id": "u"}
    assert "test" not in repr(model)


@each
def test_settings_about_tools_go_only_with_tools(make, path):
    with FakeProvider() as server:
        model = copy.deepcopy(make("m", base_url=server.url + path, api_key="test", tool_choice="auto"))
        model.complete(HELLO)
        model.complete(HELLO, tools=[ExpandTool(MemoryStore()).definition(model.provider)])
    assert [body.get("tool_choice") for body in server.bodies] == [None, "auto"]


@pytest.mark.parametrize("is_async", [False, True])
def test_a_model_that_takes_no_temperature_is_asked_again_without(is_async):
    with FakeProvider([Failure(400, "Unsupported value.", param="temperature"), "Hi"]) as server:
        model = openai("m", base_url=server.url + "/v1", api_key="test")
        reply = (model.acomplete if is_async else model.complete)(HELLO, temperature=0, max_tokens=9)
        assert (asyncio.run(reply) if is_async else reply).text == "Hi"
    assert [(body.get("temperature"), body["max_completion_tokens"]) for body in server.bodies] == [
        (0, 9),
        (None, 9),
    ]


@pytest.mark.parametrize(("settings", "limits"), [({}, [7096, 5048]), ({"max_tokens": 9000}, [9000, 9000])])
def test_claude_has_room_to_answer_beyond_its_thinking(server, settings, limits):
    thinking = {"type": "enabled", "budget_tokens": 3000}
    model = anthropic("m", base_url=server.url, api_key="test", thinking=thinking, **settings)
    model.complete(HELLO)
    model.complete(HELLO, max_tokens=2048)  # as for a summary
    assert [body["max_tokens"] for body in server.bodies] == limits


@each
@pytest.mark.parametrize("failure", [Failure(400, "No."), Failure(500), Failure(200, "Not a reply.")])
def test_every_failure_is_a_model_error(make, path, failure):
    with FakeProvider([failure]) as server, pytest.raises(ModelError, match="The call to m failed"):
        make("m", base_url=server.url + path, api_key="test", max_retries=0).complete(HELLO)


@pytest.mark.parametrize("make", [openai, anthropic])
def test_wrong_configuration_raises_at_once(make, monkeypatch):
    with pytest.raises(ConfigError, match="name"):
        make("", api_key="test")
    for wrong in ({"temprature": 0}, {"stream": True}, {"base_url": 5}, {"max_retries": None}):
        with pytest.raises(ConfigError, match=r"temprature|stream|url|max_retries"):
            make("m", api_key="test", **wrong)
    monkeypatch.setitem(sys.modules, make.__name__, None)
    with pytest.raises(ConfigError, match=rf"pip install .*\[{make.__name__}\]"):
        make("m", api_key="test")


@each
@pytest.mark.parametrize("key", ["k", "sk-0123456789"])
def test_only_the_key_is_masked_in_an_error(server, make, path, key):
    server.script = [Failure(401, f"Unknown key {key}. Check top_k.")]
    with pytest.raises(ModelError, match=r"Unknown key \[key\]\. Check top_k"):
        make("m", base_url=server.url + path, api_key=key).complete(HELLO)


def test_caching_is_the_callers_to_set_and_the_servers_to_refuse(server):
    tools, hour = [ExpandTool(MemoryStore()).definition("anthropic")], {"type": "ephemeral", "ttl": "1h"}
    server.script = [Failure(400, "cache_control: Extra inputs are not permitted")]
    for settings in ({}, {"cache_control": None}, {"cache_control": hour}):
        anthropic("m", base_url=server.url, api_key="test", **settings).complete(HELLO, tools=tools)
    asked = [body.get("cache_control", "no") for body in server.bodies]
    assert asked == [{"type": "ephemeral"}, "no", "no", hour]


def test_a_setting_that_is_refused_is_not_dropped(server):
    server.script = [Failure(400, "Unsupported value.", param="temperature")]
    with pytest.raises(ModelError, match="Unsupported value"):
        openai_responses("m", base_url=server.url, api_key="test", temperature=0).complete(HELLO)


def test_reasoning_that_led_to_nothing_is_not_kept(server):
    server.script = [Turn(thinking="Hm.", truncated=True)]
    reply = openai_responses("m", base_url=server.url, api_key="test").complete(HELLO)
    assert (reply.items, reply.finish_reason) == ((), "length")


@pytest.mark.parametrize(
    ("name", "sampling", "reasons", "takes_budget"),
    [
        ("gpt-4o-mini", True, "never", True),
        ("ft:gpt-4.1:acme::x", True, "never", True),
        ("gpt-5.4-mini", False, "if asked", True),
        ("gpt-5.4-pro", False, "by default", True),
        ("openai/gpt-12", False, "by default", True),
        ("o3", False, "by default", True),
        ("claude-3-5-haiku-latest", False, "if asked", True),
        ("claude-sonnet-4-20250514", False, "if asked", True),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", False, "if asked", True),
        ("claude-opus-4-6", False, "if asked", True),
        ("anthropic/claude-opus-4.7", False, "if asked", False),
        ("claude-sonnet-5", False, "if asked", False),
        ("claude-limerick-9", False, "if asked", False),
        ("gpt-oss-20b", True, "unknown", True),
        ("qwen3:8b", True, "unknown", True),
    ],
)
def test_a_newer_model_has_the_rules_of_its_family_and_a_stranger_has_none(
    name, sampling, reasons, takes_budget
):
    assert traits_of(name)[:3] == (sampling, reasons, takes_budget)


def test_thinking_counts_as_bound_unless_the_model_is_known_not_to_bind_it():
    free = ["claude-sonnet-4-5", "claude-opus-4-8", "claude-opus-5", "claude-sonnet-5-20260630"]
    bound = ["claude-opus-5-5", "claude-fable-5-1", "claude-opus-6", "unheard-of"]
    assert [name for name in free + bound if traits_of(name).binds_thinking] == bound
