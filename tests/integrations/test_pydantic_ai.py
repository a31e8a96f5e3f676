"""TerselyCapability in a real Pydantic AI agent, with real model classes against a loopback server."""

import asyncio
import json

import pytest
from pydantic_ai import Agent, BinaryContent, ModelMessagesTypeAdapter
from pydantic_ai.capabilities import PrefixTools, PrepareTools, ProcessHistory
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.google import GoogleModel
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.google import GoogleProvider
from pydantic_ai.providers.openai import OpenAIProvider
from support.histories import ref_in
from support.investigation import (
    EXPAND,
    HIDDEN_LINE,
    LOG,
    ORDERS,
    QUESTION,
    assert_each_extends_the_last,
    assert_investigated,
    calls,
    investigate,
    list_orders,
    read_log,
    results,
    tool_names,
)
from support.providers import FakeProvider, Turn

import tersely
from tersely.integrations.pydantic_ai import TerselyCapability

# Real names choose the real message formats. That the models retire one day is no concern here.
pytestmark = pytest.mark.filterwarnings("ignore:Model .* is deprecated")


def agent_on(server, *capabilities, wire="openai", tools=(read_log, list_orders), **settings):
    if wire == "anthropic":
        provider = AnthropicProvider(base_url=server.url, api_key="test")
        model = AnthropicModel("claude-sonnet-5-5", provider=provider)
    elif wire == "gemini":
        model = GoogleModel("gemini-3-pro", provider=GoogleProvider(base_url=server.url, api_key="test"))
    else:
        kind = OpenAIChatModel if wire == "openai" else OpenAIResponsesModel
        model = kind("gpt-5", provider=OpenAIProvider(base_url=server.url + "/v1", api_key="test"))
    capabilities = list(capabilities or [TerselyCapability()])
    return Agent(model, tools=tools, capabilities=capabilities, model_settings=settings)


def stored_results(messages):
    return [part.content for message in messages for part in message.parts if part.part_kind == "tool-return"]


async def plain(agent):
    result = await agent.run(QUESTION)
    return result.output, result.all_messages()


async def streamed(agent):
    async with agent.run_stream(QUESTION) as result:
        return await result.get_output(), result.all_messages()


@pytest.mark.parametrize("run", [plain, streamed])
@pytest.mark.parametrize("wire", ["openai", "openai-responses", "anthropic", "gemini"])
def test_an_agent_reads_a_cut_result_expands_it_and_answers(wire, run):
    reports = []
    with FakeProvider(investigate) as server:
        agent = agent_on(server, TerselyCapability(on_report=reports.append), wire=wire)
        answer, messages = asyncio.run(run(agent))
    assert_investigated(server, answer)
    assert stored_results(messages)[0] == LOG
    assert [[step.method for step in report.compression] for report in reports] == [
        [],
        ["cut"],
        ["cut", "expand"],
    ]


def test_a_saved_history_goes_on_after_a_restart_with_a_new_question():
    script = [Turn(calls=[("read_log", {}), ("list_orders", {})], thinking="Hm.")]
    with FakeProvider(script) as server:
        saved = agent_on(server, wire="anthropic").run_sync(QUESTION).all_messages_json()
        ref = ref_in(results(server.bodies[-1])[0])
        server.script = [Turn(calls=[(EXPAND, {"ref": ref, "lines": "700"})])]
        history = ModelMessagesTypeAdapter.validate_json(saved)
        agent_on(server, wire="anthropic").run_sync("And request 7333?", message_history=history)
    assert results(server.bodies[-1])[2].strip() == HIDDEN_LINE
    assert_each_extends_the_last(server.bodies)
    assert stored_results(history) == [LOG, ORDERS]


def test_a_history_processor_sees_and_saves_the_originals():
    seen = []

    def watch(messages):
        seen.extend(stored_results(messages))
        return messages

    with FakeProvider(calls("list_orders")) as server:
        result = agent_on(server, TerselyCapability(), ProcessHistory(watch)).run_sync(QUESTION)
    assert seen == stored_results(result.all_messages()) == [ORDERS]
    assert results(server.bodies[-1])[0].startswith("table of 30 rows")


def test_a_file_beside_a_text_is_kept():
    def chart():
        """Draw a chart."""
        return [LOG, BinaryContent(b"\0" * 30_000, media_type="image/png")]

    with FakeProvider(calls("chart")) as server:
        agent_on(server, wire="anthropic", tools=[chart]).run_sync(QUESTION)
    text, image = server.bodies[-1]["messages"][-1]["content"][0]["content"]
    assert ref_in(text["text"])
    assert image["source"]["data"] == "AAAA" * 10_000


def test_one_given_to_a_run_replaces_the_agents_own():
    own, tenant = tersely.MemoryStore(), tersely.MemoryStore()
    with FakeProvider(investigate) as server:
        agent = agent_on(server, TerselyCapability(own))
        result = agent.run_sync(QUESTION, capabilities=[TerselyCapability(tenant)])
    assert_investigated(server, result.output)
    ref = ref_in(results(server.bodies[-1])[0])
    assert tenant.get(ref) == LOG
    with pytest.raises(tersely.UnknownRefError):
        own.get(ref)


def test_the_options():
    capability = TerselyCapability(result_budget=200, exclude_tools=["list_orders"])
    with FakeProvider(calls("read_log", "list_orders")) as server:
        agent_on(server, capability).run_sync(QUESTION)
    cut, orders = results(server.bodies[-1])
    assert tersely.count_tokens(cut) <= 200
    assert json.loads(orders) == ORDERS


def test_nothing_is_cut_if_the_expand_tool_is_taken_away():
    only_the_log = PrepareTools(lambda context, tools: [tool for tool in tools if tool.name == "read_log"])
    with FakeProvider(calls("read_log")) as server:
        agent_on(server, TerselyCapability(), only_the_log).run_sync(QUESTION)
    assert results(server.bodies[-1]) == [tersely.compress(LOG).text]


def test_the_expand_tool_may_get_a_prefix():
    with FakeProvider(calls("read_log")) as server:
        agent_on(server, PrefixTools(TerselyCapability(), prefix="app")).run_sync(QUESTION)
    assert f"app_{EXPAND}" in tool_names(server.bodies[0])
    assert ref_in(results(server.bodies[-1])[0])


@pytest.mark.parametrize(
    ("settings", "points"),
    [({}, True), ({"openai_truncation": "auto"}, False), ({"extra_body": {"truncation": "auto"}}, False)],
)
def test_no_result_points_to_one_that_the_provider_may_drop(settings, points):
    with FakeProvider(calls("list_orders", "list_orders")) as server:
        agent_on(server, wire="openai-responses", **settings).run_sync(QUESTION)
    first, second = results(server.bodies[-1])
    assert json.loads(tersely.to_json(first)) == ORDERS
    assert "as last shown by list_orders()" in second if points else second == first


def test_a_wrong_call_of_the_expand_tool_is_answered_in_words():
    with FakeProvider([Turn(calls=[(EXPAND, {}), (EXPAND, {"ref": "r123456789012345"})])]) as server:
        agent_on(server).run_sync(QUESTION)
    no_ref, miss = results(server.bodies[-1])
    assert "must be a JSON object" in no_ref
    assert "Run the tool again" in miss


def test_a_wrong_option_raises_at_once():
    with pytest.raises(tersely.ConfigError, match="result_budget must be"):
        TerselyCapability(result_budget="2k")
