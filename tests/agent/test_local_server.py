"""Opt-in: the agent and the manager against a real model server, such as llama.cpp's.

    TERSELY_TEST_SERVER=http://127.0.0.1:8080 pytest tests/agent/test_local_server.py -s

It checks the protocol and the guarantees, which must hold however badly the model answers.
"""

import os

import pytest
from support.histories import history, notes, ref_in, results, said

from tersely import Agent, CompressionManager, MemoryStore
from tersely.conversation._summary.fact_check import invented
from tersely.models import anthropic, openai

SERVER = os.environ.get("TERSELY_TEST_SERVER", "")
pytestmark = pytest.mark.skipif(not SERVER, reason="Set TERSELY_TEST_SERVER to a local model server.")


def forecast(city):
    return f"Station WX-{len(city)}417 in {city} reports 18 degrees and light rain.\n{notes(8, city)}"


def test_the_agent_calls_a_tool_and_its_results_are_compressed():
    asked = []

    def get_weather(city: str) -> str:
        """Get the weather in a city."""
        asked.append(city)
        return forecast(city)

    # A very small model calls a tool only after it has seen that done.
    examples = []
    for city in ("Paris", "Lima"):
        examples += history(
            ("get_weather", {"city": city}, forecast(city)), task=f"What is the weather in {city}?"
        )
        examples[-2]["tool_calls"][0]["id"] = examples[-1]["tool_call_id"] = f"call_{city}"
        examples.append(said("openai", "assistant", f"It is raining in {city}."))
    model = openai("local", base_url=SERVER + "/v1", api_key="none", temperature=0, max_tokens=120)
    agent = Agent(model=model, tools=[get_weather], compress_tool_results=True, max_tool_roundtrips=3)
    result = agent.run("What is the weather in Oslo?", history=examples)
    print(asked, repr(result.text), result.usage, result.compression_summary, *result.warnings, sep="\n")  # noqa: T201
    assert asked
    assert results(result.messages)[0].startswith("[… summary")
    assert result.usage.input_tokens > result.summary_usage.input_tokens > 0


@pytest.mark.parametrize(("make", "path"), [(openai, "/v1"), (anthropic, "")])
def test_whatever_the_model_writes_no_summary_invents_a_fact(make, path):
    cities = ("Paris", "Lima", "Nairobi")
    messages = history(*(("get_weather", {"city": city}, forecast(city)) for city in cities))
    model = make("local", base_url=SERVER + path, api_key="none", max_tokens=120)
    manager = CompressionManager(model=model, store=MemoryStore())
    result = manager.process([*messages, said("openai", "assistant", "It is raining.")])
    print(*results(result.messages), result.usage, *result.warnings, sep="\n")  # noqa: T201
    assert result.usage.requests == 3
    for city, text in zip(cities, results(result.messages), strict=True):
        assert manager.store.get(ref_in(text)) == forecast(city)
        assert len(text) < len(forecast(city))
        written = "\n".join(line for line in text.split("\n") if "[… " not in line)
        assert invented(written, forecast(city)) == []
