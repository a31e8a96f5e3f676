"""The client wrapper and the framework adapters take any stage, against a server that checks each request."""

import asyncio
import json

import agents
import openai
import pydantic_ai
import pytest
from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider
from support.histories import notes, ref_in, reports
from support.investigation import EXPAND, results, tool_names
from support.providers import Turn
from support.stand_ins import Summariser

import tersely
from tersely import CompressionManager, ContextCompactor, MemoryStore, Pipeline, StableCompressor
from tersely.conversation import StageResult
from tersely.integrations.langchain import TerselyMiddleware
from tersely.integrations.openai_agents import tersely_config
from tersely.integrations.pydantic_ai import TerselyCapability

pytestmark = pytest.mark.filterwarnings("ignore:Model .* is deprecated")


def report(site: int) -> str:
    """Return a site's report."""
    return notes(20, f"site {site}")


def langchain(server, stage, prompts, claude=False):
    if claude:
        model = ChatAnthropic(model="claude-test", base_url=server.url, api_key="test")
    else:
        model = ChatOpenAI(model="test", base_url=server.url + "/v1", api_key="test")
    agent = create_agent(
        model, [report], middleware=[TerselyMiddleware(stage=stage)], system_prompt="Be exact."
    )
    messages = []
    for prompt in prompts:
        messages = agent.invoke({"messages": [*messages, {"role": "user", "content": prompt}]})["messages"]


def pydantic(server, stage, prompts, claude=False):
    if claude:
        provider = AnthropicProvider(base_url=server.url, api_key="test")
        model = AnthropicModel("claude-sonnet-5-5", provider=provider)
    else:
        model = OpenAIChatModel("gpt-5", provider=OpenAIProvider(base_url=server.url + "/v1", api_key="test"))
    capabilities = [TerselyCapability(stage=stage)]
    agent = pydantic_ai.Agent(model, tools=[report], capabilities=capabilities, system_prompt="Be exact.")

    async def run():
        messages = []
        async with agent:
            for prompt in prompts:
                messages = (await agent.run(prompt, message_history=messages)).all_messages()

    asyncio.run(run())


def agents_sdk(server, stage, prompts):
    async def run():
        async with openai.AsyncOpenAI(base_url=server.url + "/v1", api_key="test") as client:
            model = agents.OpenAIResponsesModel("gpt-5", client)
            tools = [agents.function_tool(report)]
            agent = agents.Agent(name="reader", instructions="Be exact.", model=model, tools=tools)
            await agents.Runner.run(agent, *prompts, run_config=tersely_config(agent, stage=stage))

    asyncio.run(run())


def reading(sites, thinking=""):
    return [Turn(calls=[("report", {"site": site})], thinking=thinking) for site in sites]


frameworks = pytest.mark.parametrize("run", [langchain, pydantic, agents_sdk])


@frameworks
def test_the_compactor_drops_messages_and_they_can_be_expanded(server, run):
    script = iter(reading(range(6)))

    def answer(body):
        if turn := next(script, None):
            return turn
        if "site 0 team" in results(body)[-1]:
            return Turn("Done.")
        return Turn(calls=[(EXPAND, {"ref": ref_in(json.dumps(body)), "grep": "site 0 .* day 3 "})])

    server.script = answer
    compactor = ContextCompactor(1500, reserve_tokens=0, store=MemoryStore())
    run(server, Pipeline(StableCompressor(), compactor), ["Read them all."])
    last = json.dumps(server.bodies[-1], ensure_ascii=False)
    assert all(words in last for words in ("Be exact.", "Read them all.", "earlier messages omitted"))
    assert "site 1 team" not in last and "site 0 team" in results(server.bodies[-1])[-1]


@frameworks
def test_the_manager_summarises_and_without_a_store_there_is_no_expand_tool(server, run):
    server.script = [*reading(range(3)), Turn("Done.")]
    run(server, CompressionManager(model=Summariser()), ["Read them all."])
    assert [text.startswith("[… summary]") for text in results(server.bodies[-1])] == [True, True, False]
    assert tool_names(server.bodies[-1]) == ["report"]


@pytest.mark.parametrize("run", [langchain, pydantic])
def test_signed_thinking_survives_the_compactor(server, run):
    done = Turn("Done.", thinking="That is all.")
    server.script = [*reading(range(5), "Next site."), done, *reading([5], "One more."), done]
    run(server, ContextCompactor(1500, reserve_tokens=0), ["Read five.", "And another."], claude=True)
    assert "omitted" in json.dumps(server.bodies[5])  # in the middle of the first turn
    last = json.dumps(server.bodies[-1])
    assert "omitted" in last and "One more." in last  # and the server refused no signature


class Shouting:
    def process(self, messages):
        return StageResult(messages=[*messages[:-1], {**messages[-1], "content": "LOUD"}])


@pytest.mark.parametrize(
    ("stage", "sign"),
    [
        (CompressionManager(model=Summariser()), "[… summary]"),
        (ContextCompactor(1500, reserve_tokens=0), "earlier messages omitted"),
        (Shouting(), "LOUD"),
    ],
)
def test_wrap_takes_any_stage_and_keeps_it(server, stage, sign):
    with openai.OpenAI(base_url=server.url + "/v1", api_key="test") as client:
        seen = []
        wrapped = tersely.wrap(tersely.wrap(client, stage=stage), on_report=seen.append)
        wrapped.chat.completions.create(model="m", messages=reports(6))
        assert sign in json.dumps(server.bodies[0], ensure_ascii=False) and len(seen) == 1
        with pytest.raises(tersely.ConfigError, match="to that stage"):
            tersely.wrap(client, stage=stage, result_budget=100)
