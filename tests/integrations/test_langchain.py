"""TerselyMiddleware in a real LangChain agent, with real model classes against a loopback server."""

import asyncio
import json

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_model_call
from langchain_anthropic import ChatAnthropic
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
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
)
from support.providers import FakeProvider, Turn

import tersely
from tersely.integrations.langchain import TerselyMiddleware

ASK = {"messages": [{"role": "user", "content": QUESTION}]}


def agent_on(server, *middleware, wire="openai", tools=(read_log, list_orders), saver=None, **settings):
    if wire == "anthropic":
        model = ChatAnthropic(model="claude-test", base_url=server.url, api_key="test", **settings)
    else:
        settings["use_responses_api"] = wire == "openai-responses"
        model = ChatOpenAI(model="test", base_url=server.url + "/v1", api_key="test", **settings)
    return create_agent(
        model, list(tools), middleware=middleware or [TerselyMiddleware()], checkpointer=saver
    )


def streamed(agent):
    events = list(agent.stream(ASK, stream_mode=["messages", "values"]))
    return [state for mode, state in events if mode == "values"][-1]


RUNS = {
    "invoke": lambda agent: agent.invoke(ASK),
    "ainvoke": lambda agent: asyncio.run(agent.ainvoke(ASK)),
    "stream": streamed,
}


@pytest.mark.parametrize("run", RUNS)
@pytest.mark.parametrize("wire", ["openai", "openai-responses", "anthropic"])
def test_an_agent_reads_a_cut_result_expands_it_and_answers(wire, run):
    reports = []
    with FakeProvider(investigate) as server:
        state = RUNS[run](agent_on(server, TerselyMiddleware(on_report=reports.append), wire=wire))
    assert_investigated(server, state["messages"][-1].text)
    assert state["messages"][2].content == LOG
    assert [[step.method for step in report.compression] for report in reports] == [
        [],
        ["cut"],
        ["cut", "expand"],
    ]


def test_a_saved_thread_goes_on_after_a_restart_with_a_new_question():
    saver, thread = InMemorySaver(), {"configurable": {"thread_id": "1"}}
    with FakeProvider([Turn(calls=[("read_log", {})], thinking="Hm.")]) as server:
        agent_on(server, wire="anthropic", saver=saver).invoke(ASK, thread)
        ref = ref_in(results(server.bodies[-1])[0])
        server.script = [Turn(calls=[(EXPAND, {"ref": ref, "lines": "700"})])]
        restarted = agent_on(server, wire="anthropic", saver=saver)
        restarted.invoke({"messages": [{"role": "user", "content": "And request 7333?"}]}, thread)
    assert results(server.bodies[-1])[1].strip() == HIDDEN_LINE
    assert_each_extends_the_last(server.bodies)
    assert restarted.get_state(thread).values["messages"][2].content == LOG


def test_images_artifacts_and_other_fields_are_kept():
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA" * 9000}}
    blocks = [image, {"type": "text", "text": LOG, "cache_control": {"type": "ephemeral"}}]

    @tool(response_format="content_and_artifact")
    def chart():
        """Draw a chart."""
        return blocks, {"path": "chart.png"}

    with FakeProvider(calls("chart")) as server:
        state = agent_on(server, wire="anthropic", tools=[chart]).invoke(ASK)
    [result] = server.bodies[-1]["messages"][-1]["content"]
    assert result["content"][0] == image
    assert ref_in(result["content"][1]["text"])
    assert "ephemeral" in json.dumps(result)
    assert (state["messages"][2].content, state["messages"][2].artifact) == (blocks, {"path": "chart.png"})


def test_the_options(tmp_path):
    store = tersely.SQLiteStore(tmp_path / "cuts.db")
    middleware = TerselyMiddleware(store, result_budget=200, exclude_tools=["list_orders"])
    with FakeProvider(calls("read_log", "list_orders")) as server:
        agent_on(server, middleware).invoke(ASK)
    cut, orders = results(server.bodies[-1])
    assert tersely.count_tokens(cut) <= 200
    assert store.get(ref_in(cut)) == LOG
    assert json.loads(orders) == ORDERS


def test_nothing_is_cut_if_other_middleware_takes_the_expand_tool_away():
    @wrap_model_call
    def only_the_log(request, handler):
        return handler(request.override(tools=[t for t in request.tools if t.name == "read_log"]))

    with FakeProvider(calls("read_log")) as server:
        agent_on(server, only_the_log, TerselyMiddleware()).invoke(ASK)
    assert results(server.bodies[-1]) == [tersely.compress(LOG).text]


@pytest.mark.parametrize(
    ("wire", "settings", "points"),
    [
        ("openai-responses", {}, True),
        ("openai-responses", {"truncation": "auto"}, False),
        ("openai-responses", {"extra_body": {"truncation": "auto"}}, False),
        (
            "anthropic",
            {"context_management": {"edits": [{"type": "clear_tool_uses_20250919"}]}, "betas": ["b"]},
            False,
        ),
    ],
)
def test_no_result_points_to_one_that_the_provider_may_drop(wire, settings, points):
    with FakeProvider(calls("list_orders", "list_orders")) as server:
        agent_on(server, wire=wire, **settings).invoke(ASK)
    first, second = results(server.bodies[-1])
    assert json.loads(tersely.to_json(first)) == ORDERS
    assert "as last shown by list_orders()" in second if points else second == first


def test_a_wrong_call_of_the_expand_tool_is_answered_in_words():
    mistakes = [(EXPAND, {}), (EXPAND, {"ref": "r1", "rows": 2}), (EXPAND, {"ref": "r123456789012345"})]
    with FakeProvider([Turn(calls=mistakes)]) as server:
        agent_on(server).invoke(ASK)
    no_ref, unknown, miss = results(server.bodies[-1])
    assert "must be a JSON object" in no_ref
    assert "unknown argument rows" in unknown
    assert "Run the tool again" in miss


def test_a_wrong_option_raises_at_once():
    with pytest.raises(tersely.ConfigError, match="store must be"):
        TerselyMiddleware("cuts.db")
