"""tersely_config in the real Agents SDK, with real model classes against a loopback server."""

import asyncio
import json

import openai
import pytest
from agents import (
    Agent,
    ModelSettings,
    OpenAIChatCompletionsModel,
    OpenAIResponsesModel,
    RunConfig,
    Runner,
    SQLiteSession,
    function_tool,
    handoff,
)
from agents.run import ModelInputData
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
from tersely.integrations.openai_agents import tersely_config


@function_tool
def orders_as_json() -> str:
    """Return all orders."""
    return json.dumps(ORDERS)


def agent_on(server, kind=OpenAIResponsesModel, name="support", **options):
    # No connection is kept, since each run has an event loop of its own.
    client = openai.AsyncOpenAI(
        base_url=server.url + "/v1", api_key="test", default_headers={"Connection": "close"}
    )
    model = kind("gpt-5", client)
    tools = [function_tool(read_log), function_tool(list_orders), orders_as_json]
    return Agent(name=name, model=model, **{"tools": tools, **options})


def run(agent, config=None, prompt=QUESTION, **options):
    return asyncio.run(Runner.run(agent, prompt, run_config=config or tersely_config(agent), **options))


def run_streamed(agent, config):
    async def to_the_end():
        result = Runner.run_streamed(agent, QUESTION, run_config=config)
        async for _ in result.stream_events():
            pass
        return result

    return asyncio.run(to_the_end())


@pytest.mark.parametrize("run", [run, run_streamed])
@pytest.mark.parametrize("kind", [OpenAIResponsesModel, OpenAIChatCompletionsModel])
def test_an_agent_reads_a_cut_result_expands_it_and_answers(kind, run):
    reports = []
    with FakeProvider(investigate) as server:
        agent = agent_on(server, kind)
        result = run(agent, tersely_config(agent, on_report=reports.append))
    assert_investigated(server, result.final_output)
    assert results({"input": result.to_input_list()})[0] == LOG
    assert [[step.method for step in report.compression] for report in reports] == [
        [],
        ["cut"],
        ["cut", "expand"],
    ]


def test_a_session_goes_on_after_a_restart_with_a_new_question(tmp_path):
    session = SQLiteSession("1", tmp_path / "sessions.db")
    with FakeProvider([Turn(calls=[("read_log", {})], thinking="Hm.")]) as server:
        run(agent_on(server), session=session)
        ref = ref_in(results(server.bodies[-1])[0])
        server.script = [Turn(calls=[(EXPAND, {"ref": ref, "lines": "700"})])]
        run(agent_on(server), prompt="And request 7333?", session=session)
    assert results(server.bodies[-1])[1].strip() == HIDDEN_LINE
    assert_each_extends_the_last(server.bodies)
    assert results({"input": asyncio.run(session.get_items())})[0] == LOG
    assert len([item for item in asyncio.run(session.get_items()) if item.get("role") == "user"]) == 2
    session.close()


@pytest.mark.parametrize("runner", ["plain", "streamed"])
def test_a_session_keeps_the_originals_of_results_that_came_as_input(runner):
    session = SQLiteSession("1")

    async def go(agent):
        options = {"run_config": tersely_config(agent), "session": session}
        if runner == "plain":
            await Runner.run(agent, EARLIER, **options)
        else:
            async for _ in Runner.run_streamed(agent, EARLIER, **options).stream_events():
                pass
        return await session.get_items()

    with FakeProvider() as server:
        saved = asyncio.run(go(agent_on(server)))
    assert ref_in(results(server.bodies[0])[0])
    assert results({"input": saved}) == [LOG]


def sent_for(value, **options):
    with FakeProvider(calls("look")) as server:
        agent = agent_on(server, tools=[function_tool(lambda: value, name_override="look")])
        run(agent, tersely_config(agent, **options))
    return results(server.bodies[-1])[0]


def test_a_list_or_dict_that_a_tool_returns_is_read_as_records():
    value = {"next": None, "owner": 'O\'Neill "Jr" é', "id": 12345678901234567891, "orders": ORDERS}
    assert "table of 30 rows" in (sent := sent_for(value))
    assert "next: None" in sent and "id: 12345678901234567891" in sent
    store = tersely.MemoryStore()
    cut = sent_for(value, store=store, result_budget=200)
    assert tersely.expand(store, ref_in(cut), path="orders[20].total") == str(ORDERS[20]["total"])
    assert sent_for(value, exclude_tools=["look"]) == str(value)


def test_the_options_and_the_given_config_are_kept():
    given = RunConfig(model_settings=ModelSettings(top_p=0.5))
    with FakeProvider(calls("read_log", "orders_as_json")) as server:
        agent = agent_on(server)
        run(agent, tersely_config(agent, given, result_budget=200, exclude_tools=["orders_as_json"]))
    cut, orders = results(server.bodies[-1])
    assert tersely.count_tokens(cut) <= 200
    assert json.loads(orders) == ORDERS
    assert (server.bodies[0]["top_p"], given.call_model_input_filter) == (0.5, None)


@pytest.mark.parametrize("is_async", [False, True])
def test_an_earlier_filter_runs_first(is_async):
    def redact(data):
        items = json.loads(json.dumps(data.model_data.input).replace("sdb1", "xxxx"))
        return ModelInputData(input=items, instructions="Be brief.")

    async def aredact(data):
        return redact(data)

    store, given = tersely.MemoryStore(), RunConfig(call_model_input_filter=aredact if is_async else redact)
    with FakeProvider(calls("read_log")) as server:
        agent = agent_on(server)
        run(agent, tersely_config(agent, given, store=store))
    assert store.get(ref_in(results(server.bodies[-1])[0])) == LOG.replace("sdb1", "xxxx")
    assert server.bodies[-1]["instructions"] == "Be brief."


def test_one_agent_serves_two_tenants_who_cannot_read_each_other(tmp_path):
    first, second = (tersely.SQLiteStore(tmp_path / "cuts.db", namespace=name) for name in "ab")
    with FakeProvider(investigate) as server:
        agent = agent_on(server)
        config = tersely_config(agent, store=first)
        other_config = tersely_config(agent, config, store=second)
        assert_investigated(server, run(agent, config).final_output)
        server.script = [Turn(calls=[(EXPAND, {"ref": ref_in(results(server.bodies[-1])[0])})])]
        run(agent, other_config)
    assert "Nothing is stored" in results(server.bodies[-1])[0]
    assert tool_names(server.bodies[-1]).count(EXPAND) == 1


@pytest.mark.parametrize("link", [lambda agent: agent, handoff], ids=["agent", "handoff"])
def test_the_agent_that_is_handed_to_can_expand(link):
    with FakeProvider(calls("read_log", "transfer_to_expert")) as server:
        expert = agent_on(server, name="expert")
        agent = agent_on(server, handoffs=[link(expert)])
        expert.handoffs.append(agent)
        assert run(agent).last_agent is expert
    assert EXPAND in tool_names(server.bodies[-1])
    assert results(server.bodies[-1])[0] == results(server.bodies[1])[0] != LOG


def test_an_agent_without_the_expand_tool_loses_nothing():
    with FakeProvider([Turn(calls=[("ask", {"input": QUESTION})]), *calls("read_log")]) as server:
        run(agent_on(server, tools=[agent_on(server, name="inner").as_tool("ask", "Ask.")]))
    assert EXPAND not in tool_names(server.bodies[2])
    assert results(server.bodies[2]) == [tersely.compress(LOG).text]


def test_an_agent_that_stops_on_its_first_tool_gets_no_expand_tool():
    with FakeProvider(calls("read_log")) as server:
        assert run(agent_on(server, tool_use_behavior="stop_on_first_tool")).final_output == LOG
    assert EXPAND not in tool_names(server.bodies[0])


EARLIER = [
    {"role": "user", "content": QUESTION},
    {"type": "function_call", "call_id": "c0", "name": "read_log", "arguments": "{}"},
    {"type": "function_call_output", "call_id": "c0", "output": LOG},
]


def test_a_conversation_that_openai_keeps_gets_each_result_once():
    with FakeProvider(calls("orders_as_json", "read_log")) as server:
        run(agent_on(server), prompt=EARLIER, auto_previous_response_id=True)
    [cut], *later = map(results, server.bodies)
    assert ref_in(cut)
    assert later == [[json.dumps(ORDERS)], [LOG]]


@pytest.mark.parametrize(
    ("settings", "points"),
    [({}, True), ({"truncation": "auto"}, False), ({"extra_body": {"truncation": "auto"}}, False)],
)
def test_no_result_points_to_one_that_the_provider_may_drop(settings, points):
    with FakeProvider(calls("orders_as_json", "orders_as_json")) as server:
        run(agent_on(server, model_settings=ModelSettings(**settings)))
    first, second = results(server.bodies[-1])
    assert json.loads(tersely.to_json(first)) == ORDERS
    assert "as last shown by orders_as_json()" in second if points else second == first


def test_a_wrapped_client_below_changes_nothing_more():
    def on_a_wrapped_client(name, client):
        return OpenAIResponsesModel(name, tersely.wrap(client, store=tersely.MemoryStore()))

    sent = []
    for kind in (OpenAIResponsesModel, on_a_wrapped_client):
        with FakeProvider(calls("read_log", "orders_as_json", "orders_as_json")) as server:
            run(agent_on(server, kind))
        sent.append(server.bodies)
    assert sent[0] == sent[1]


def test_the_expand_tool_answers_in_words_in_a_run_without_the_config():
    with FakeProvider([Turn(calls=[(EXPAND, {"ref": "r123456789012345"})])]) as server:
        agent = agent_on(server)
        tersely_config(agent)
        run(agent, RunConfig())
    assert "Run the tool again" in results(server.bodies[-1])[0]


def test_a_wrong_argument_raises_at_once_and_leaves_the_agent_alone():
    agent = Agent(name="support")
    with pytest.raises(tersely.ConfigError, match="agent must be an Agent"):
        tersely_config(RunConfig())
    with pytest.raises(tersely.ConfigError, match="run_config must be a RunConfig, not MemoryStore"):
        tersely_config(agent, tersely.MemoryStore())
    with pytest.raises(tersely.ConfigError, match="result_budget must be"):
        tersely_config(agent, result_budget=-1)
    assert agent.tools == []
