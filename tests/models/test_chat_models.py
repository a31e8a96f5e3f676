import asyncio
import copy
import sys

import pytest
from support.providers import Failure, FakeProvider, Turn

from tersely import ConfigError, ExpandTool, MemoryStore, ModelError
from tersely.models import anthropic, openai

HELLO = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello."}]
both = pytest.mark.parametrize(("make", "path"), [(openai, "/v1"), (anthropic, "")])


@both
def test_sync_and_async_send_the_same_request_from_any_event_loop(make, path):
    with FakeProvider(lambda _: Turn("Hi", truncated=True)) as server:
        model = make("m", base_url=server.url + path, api_key="test", metadata={"user_id": "u"})
        replies = [model.complete(HELLO), *(asyncio.run(model.acomplete(HELLO)) for _ in range(2))]
    assert replies == replies[:1] * 3
    assert (replies[0].text, replies[0].finish_reason, replies[0].usage.requests) == ("Hi", "length", 1)
    assert server.bodies == server.bodies[:1] * 3
    assert server.bodies[0]["metadata"] == {"user_id": "u"}
    assert "test" not in repr(model)


@both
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


@both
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
