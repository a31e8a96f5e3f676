"""No call from an unfinished reply, no secret past a mask, and no memory held for ended conversations."""

import gc
import json
import re
import weakref

import pytest
from support.histories import edits, notes, ref_in, results
from support.providers import Turn
from support.stand_ins import Summariser

from tersely import Agent, CompressionManager, ContextCompactor, LoopHooks, SQLiteStore, StableCompressor
from tersely.models import anthropic, openai, openai_responses

SECRET = "hunter2-9f8e7d"


def connect(provider, server):
    make = {"openai": openai, "openai-responses": openai_responses, "anthropic": anthropic}[provider]
    return make("big", base_url=server.url + "/v1" * (provider != "anthropic"), api_key="test", max_retries=0)


@pytest.mark.parametrize(
    ("provider", "reason"),
    [
        *(
            ("anthropic", why)
            for why in ("refusal", "model_context_window_exceeded", "schema_enforcement_failed")
        ),
        ("anthropic", "a_reason_from_next_year"),
        ("openai", "content_filter"),
        ("openai-responses", "content_filter"),
    ],
)
def test_a_call_runs_only_after_a_complete_reply(server, provider, reason):
    deleted = []

    def delete(path: str) -> None:
        deleted.append(path)

    server.script = [Turn(calls=[("delete", {"path": "/srv"})], stop=reason)]
    agent = Agent(model=connect(provider, server), tools=[delete])
    result = agent.run("Clean up.")
    assert (deleted, result.finish_reason, len(server.bodies)) == ([], reason, 1)
    assert agent.run("Never mind.", history=result.messages).text == "ok"


def users(page: int) -> str:
    rows = [
        {"id": n, "name": f"user {n * 7919 % 1000}", "password": f"{SECRET}{n}"}
        for n in range(10 + 300 * page)
    ]
    return json.dumps(rows, indent=2)


def masked(node):
    """Only in results, as a user's hook would."""
    if isinstance(node, list):
        return [masked(item) for item in node]
    if node.get("role") == "tool" or node.get("type") == "tool_result":
        return {**node, "content": re.sub(r'"password": "[^"]*"', '"password": "***"', node["content"])}
    return {**node, "content": masked(node["content"])} if isinstance(node.get("content"), list) else node


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
@pytest.mark.parametrize("window", [None, 1500])
def test_a_mask_works_as_it_does_without_the_stage(server, tmp_path, provider, window):
    server.script = [
        Turn(calls=[("users", {"page": page})], thinking="Hm.") for page in (0, 0, 3, 1, 2, 0, 4)
    ]
    store = SQLiteStore(tmp_path / "store.db")
    result = Agent(
        model=connect(provider, server),
        tools=[users],
        compression_manager=StableCompressor(store, result_budget=900),
        context_compactor=window and ContextCompactor(window, reserve_tokens=0, store=store),
        loop_hooks=LoopHooks(before_llm_call=lambda messages, _: masked(messages)),
    ).run("List them.")
    assert "table of" in results(server.bodies[1]["messages"])[0]
    assert "expand ref" in json.dumps(server.bodies[-1])
    assert SECRET not in json.dumps([server.bodies, result.messages])
    assert SECRET.encode() not in store.path.read_bytes()
    assert window or edits([body["messages"] for body in server.bodies]) == 0
    assert window or len(result.compression) == 7


def test_what_a_hook_removes_from_an_earlier_run_does_not_return_through_a_pointer(server):
    def config() -> str:
        return f"{notes(9)}\nThe key is {SECRET}, as before.\n{notes(9, 'sales')}"

    def hide(messages, _):
        return json.loads(json.dumps(messages).replace(SECRET, "***"))

    server.script = [Turn(calls=[("config", {})])] * 2
    options = {
        "model": connect("openai", server),
        "tools": [config],
        "compression_manager": StableCompressor(),
    }
    first = Agent(**options).run("Read it twice.")
    assert "as last shown" in results(first.messages)[1]
    Agent(**options, loop_hooks=LoopHooks(before_llm_call=hide)).run("Again.", history=first.messages)
    assert SECRET not in json.dumps(server.bodies[-1])


def test_a_managers_own_store_lives_as_long_as_its_conversation(server):
    def report(site: int) -> str:
        return notes(30, f"site {site}")

    manager = CompressionManager(compress_after=1, model=Summariser())
    agent = Agent(model=connect("openai", server), tools=[report], compression_manager=manager)
    server.script = [Turn(calls=[("report", {"site": n})]) for n in range(3)]
    history = agent.run("Read.").messages[:]
    ref = ref_in(results(history)[0])
    store = weakref.ref(agent._originals._stores[ref])

    for kept in (history, json.loads(json.dumps(history))):
        server.script = [Turn(calls=[("tersely_expand", {"ref": ref})])]
        assert results(agent.run("In full?", history=kept).messages)[-1] == report(0)
    del history, kept
    gc.collect()
    assert store() is None
