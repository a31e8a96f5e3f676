import asyncio
import functools
import json
import sqlite3
import threading
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Literal

import pytest
from inline_snapshot import snapshot
from pydantic import Field
from support.histories import edits, history, notes, orders, ref_in, results
from support.providers import Failure, Turn

import tersely
from tersely import Agent, CompressionManager, ContextCompactor, LoopHooks, MemoryStore, StableCompressor
from tersely.models import anthropic, openai, openai_responses


@pytest.fixture(params=["openai", "openai-responses", "anthropic"])
def model(request, server):
    if make := {"openai": openai, "openai-responses": openai_responses}.get(request.param):
        return make("big", base_url=server.url + "/v1", api_key="test", max_retries=0)
    return anthropic("big", base_url=server.url, api_key="test", max_retries=0)


@pytest.fixture
def gpt(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url + "/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "test")
    return openai("gpt-4o")


@pytest.fixture(params=["run", "arun"])
def run(request):
    return Agent.run if request.param == "run" else lambda *args, **kw: asyncio.run(Agent.arun(*args, **kw))


def report(site: int) -> str:
    """Read a site's report."""
    return notes(30, f"site {site}")


def reading(count, **options):
    """A script that asks for `count` reports and then answers; a request without tools gets a summary."""
    turns = [Turn(calls=[("report", {"site": n})], **options) for n in range(count)] + ["All read."]
    return lambda body: turns.pop(0) if "tools" in body and turns else "Routine work."


def sent(body):
    return body.get("messages") or body["input"]


def agent_requests(server):
    return [sent(body) for body in server.bodies if "tools" in body]


def test_compression_with_no_other_setting(server, gpt):
    server.script = reading(3)
    agent = Agent(name="research-agent", model=openai("gpt-4o"), tools=[report], compress_tool_results=True)
    result = agent.run("Read the reports.")
    first, second, third = results(agent_requests(server)[-1])
    assert result.text == "All read."
    assert (first[:25], second[:25], third) == ("[… summary]\nRoutine work.",) * 2 + (report(2),)
    assert {body["model"] for body in server.bodies} == {"gpt-4o"}
    assert (result.usage.requests, result.summary_usage.requests) == (6, 2)
    assert result.compression_summary.steps == 2
    assert result.compression_summary.tokens_saved == 2 * (
        tersely.count_tokens(third) - tersely.count_tokens(first)
    )


def test_a_manager_of_ones_own(server, gpt):
    server.script = reading(5)
    manager = CompressionManager(
        compress_after=5,
        token_limit=50000,
        model=openai("gpt-4o-mini"),
        instructions="Summarize preserving all numbers and dates",
    )
    Agent(name="data-agent", model=openai("gpt-4o"), tools=[report], compression_manager=manager).run("Go.")
    assert [body["model"] for body in server.bodies] == ["gpt-4o"] * 5 + ["gpt-4o-mini"] * 4 + ["gpt-4o"]
    assert server.bodies[5]["messages"][0]["content"] == "Summarize preserving all numbers and dates"
    assert manager.store is None


def test_a_signature_becomes_a_schema_and_arguments_are_converted(server, gpt):
    @dataclass
    class Guest:
        name: str

    def book(
        db,
        day: date,
        guest: Guest,
        room: Literal["a", "b"],
        n: Annotated[int, Field(description="Nights")] = 1,
    ):
        """Book a room."""
        return {"db": db, "weekday": day.strftime("%A"), "guest": guest, "nights": n}

    arguments = {"day": "2026-03-05", "guest": {"name": "Zoë"}, "room": "a"}
    server.script = [Turn(calls=[("book", arguments), ("book", arguments | {"db": "other"})])]
    result = Agent(model=gpt, tools=[functools.partial(book, db="main")]).run("Book.")
    assert results(result.messages) == [
        '{"db":"main","weekday":"Thursday","guest":{"name":"Zoë"},"nights":1}',
        "Error: invalid values. db: Unexpected keyword argument",
    ]
    [tool] = server.bodies[0]["tools"]
    assert tool["function"] == snapshot(
        {
            "name": "book",
            "description": "Book a room.",
            "parameters": {
                "$defs": {
                    "Guest": {
                        "properties": {"name": {"type": "string"}},
                        "required": ["name"],
                        "title": "Guest",
                        "type": "object",
                    }
                },
                "additionalProperties": False,
                "properties": {
                    "day": {"format": "date", "type": "string"},
                    "guest": {"$ref": "#/$defs/Guest"},
                    "room": {"enum": ["a", "b"], "type": "string"},
                    "n": {"default": 1, "description": "Nights", "type": "integer"},
                },
                "required": ["day", "guest", "room"],
                "type": "object",
            },
        }
    )


def test_a_tool_may_be_cached_or_bound_to_any_object(server, gpt):
    def count(db: "sqlite3.Connection", since: "date") -> "sqlite3.Row":
        return type(db).__name__, since.year

    def by_name(since: "date", db: sqlite3.Connection):
        return count(db, since)

    db, since = sqlite3.connect(":memory:"), {"since": "2026-03-05"}
    db.close()
    tools = [functools.partial(count, db), functools.partial(by_name, db=db), functools.cache(report)]
    server.script = [Turn(calls=[("count", since), ("by_name", since), ("report", {"site": 1})])]
    answers = results(Agent(model=gpt, tools=tools).run("Go.").messages)
    assert answers == ['["Connection",2026]', '["Connection",2026]', report(1)]


def test_a_tool_that_raises_stop_iteration_does_not_hang(server, gpt):
    def first() -> str:
        return next(iter([]))

    server.script = [Turn(calls=[("first", {})])]
    result = asyncio.run(asyncio.wait_for(Agent(model=gpt, tools=[first]).arun("Go."), 60))
    assert "StopIteration" in results(result.messages)[0]


@pytest.mark.parametrize("earlier", ["Hello.", [3], history(("f", {}, "ok"), provider="anthropic")])
def test_a_history_in_another_format_is_refused(server, gpt, earlier):
    with pytest.raises(tersely.InputError, match="history must"):
        Agent(model=gpt).run("Go.", history=earlier)
    assert server.bodies == []


def test_sync_and_async_tools_run_side_by_side(server, model, run):
    meeting = threading.Barrier(2, timeout=60)

    def left() -> str:
        meeting.wait()
        return "left"

    async def right() -> list[int]:
        await asyncio.to_thread(meeting.wait)
        return [1, 2]

    server.script = [Turn(calls=[("left", {}), ("right", {})]), "Both done."]
    result = run(Agent(model=model, tools=[left, right], instructions="Be brief."), "Go.")
    assert (result.text, result.finish_reason) == ("Both done.", "stop")
    assert results(sent(server.bodies[1])) == ["left", "[1,2]"]
    assert result.usage.input_tokens == sum(len(json.dumps(body)) // 4 for body in server.bodies)
    assert server.bodies[0].get("system", sent(server.bodies[0])[0]["content"]) == "Be brief."


def test_run_works_inside_a_running_loop(server, gpt):
    async def ping() -> str:
        return "pong \ud800"

    async def notebook():
        return Agent(model=gpt, tools=[ping]).run("Go.")

    server.script = [Turn(calls=[("ping", {})])]
    assert results(asyncio.run(notebook()).messages) == ["pong \ufffd"]


def test_what_goes_wrong_in_a_call_is_reported_to_the_model(server, model, run):
    def divide(a: int, b: int) -> float:
        return a / b

    server.script = [
        Turn(calls=[("divide", {"a": 1, "b": 0}), ("divide", {"a": "x"}), ("add", {})]),
        "Sorry.",
    ]
    result = run(Agent(model=model, tools=[divide]), "Go.")
    assert results(result.messages) == snapshot(
        [
            "Error: ZeroDivisionError: division by zero",
            "Error: invalid values. a: Input should be a valid integer, "
            "unable to parse string as an integer; b: Missing required argument",
            "Error: There is no tool add. The tools are: divide.",
        ]
    )
    assert json.dumps(server.bodies[1]).count('"is_error": true') == (
        3 if model.provider == "anthropic" else 0
    )


def test_broken_arguments_are_reported_to_the_model(server, gpt):
    server.script = [Turn(calls=[("report", '{"site": '), ("report", "[1]")])]
    broken, listed = results(Agent(model=gpt, tools=[report]).run("Go.").messages)
    assert "not valid JSON" in broken
    assert "must be a JSON object" in listed


def test_the_limit_on_round_trips_leaves_a_history_that_can_go_on(server, model):
    server.script = reading(3)
    agent = Agent(model=model, tools=[report], instructions="Be brief.", max_tool_roundtrips=2)
    first = agent.run("Go.")
    assert (first.finish_reason, first.warnings[0].code) == ("max_tool_roundtrips", "max-tool-roundtrips")
    assert len(server.bodies) == 2
    assert agent.run("Go on.", history=first.messages).text == "All read."
    assert edits(agent_requests(server)) == 0


def test_the_five_hooks(server, gpt, run):
    seen, reminder = [], {"role": "user", "content": "Remember the budget."}

    async def before_llm_call(messages, roundtrip):
        seen.append(("before", roundtrip))
        return [*messages, reminder] if roundtrip == 0 else None

    hooks = LoopHooks(
        before_llm_call=before_llm_call,
        after_llm_call=lambda reply, n: seen.append((reply.finish_reason, reply.usage.requests, n)),
        before_tool_exec=lambda name, given: {"skip": True, "result": "Closed."} if given["site"] else None,
        after_tool_exec=lambda name, text: f"{name}: {text[:10]}",
        on_roundtrip_complete=lambda roundtrip, tokens: {"stop": roundtrip == 1 and tokens > 0},
    )
    server.script = reading(5)
    result = run(Agent(model=gpt, tools=[report], loop_hooks=hooks), "Go.")
    assert seen == [("before", 0), ("tool_calls", 1, 0), ("before", 1), ("tool_calls", 1, 1)]
    assert results(result.messages) == ["report: The site 0", "Closed."]
    assert server.bodies[1]["messages"][1] == reminder
    assert result.finish_reason == "hook"


@pytest.mark.parametrize("hook", ["before_llm_call", "before_tool_exec", "on_roundtrip_complete"])
def test_a_hooks_wrong_answer_is_not_ignored(server, gpt, hook):
    server.script = reading(1)
    with pytest.raises(tersely.ConfigError, match="must return"):
        Agent(model=gpt, tools=[report], loop_hooks=LoopHooks(**{hook: lambda *_: True})).run("Go.")


def test_the_hook_sees_whole_results_after_a_compaction_that_counts_them_as_sent(server, gpt):
    def rows(site: int) -> str:
        return orders(60, 100 * site)

    seen = []
    server.script = [Turn(calls=[("rows", {"site": n})]) for n in range(4)]
    Agent(
        model=gpt,
        tools=[rows],
        compression_manager=StableCompressor(),
        context_compactor=ContextCompactor(1800, reserve_tokens=0),
        loop_hooks=LoopHooks(before_llm_call=lambda messages, _: seen.append(results(messages))),
    ).run("Go.")
    tables = [tersely.compress(rows(n)).text for n in range(4)]
    assert tersely.count_tokens(rows(0) + rows(1)) > 1800
    assert seen[2] == [rows(0), rows(1)]
    assert results(server.bodies[2]["messages"]) == tables[:2]
    assert rows(0) not in seen[4]
    assert [tool["function"]["name"] for tool in server.bodies[0]["tools"]] == ["rows"]


def test_a_hook_cannot_leave_a_pointer_dangling(server, gpt):
    server.script = [Turn(calls=[("report", {"site": 1})])] * 2
    hooks = LoopHooks(before_llm_call=lambda messages, _: messages[:1] + messages[1:][-2:])
    Agent(model=gpt, tools=[report], compression_manager=StableCompressor(), loop_hooks=hooks).run("Go.")
    assert results(server.bodies[-1]["messages"]) == [report(1)]


def test_the_expand_tool_is_there_from_the_first_request(server, model, run):
    def log(lines: int) -> str:
        return notes(lines)

    def script(body):
        seen = results(sent(body))
        if len(seen) < 3:
            return Turn(thinking="Hm.", calls=[("log", {"lines": (1, 2, 1200)[len(seen)]})])
        if len(seen) == 3:
            return Turn(
                thinking="Hm.", calls=[("tersely_expand", {"ref": ref_in(seen[-1]), "lines": "601-620"})]
            )
        return Turn(calls=[("log", {"lines": 1})]) if len(seen) == 4 else seen[3]

    server.script = script
    result = run(Agent(model=model, tools=[log], compression_manager=StableCompressor(MemoryStore())), "Go.")
    assert "\n".join(notes(620).split("\n")[600:]) in result.text
    assert edits(agent_requests(server)) == 0
    assert all(body["tools"] == server.bodies[0]["tools"] for body in server.bodies)
    assert [step.method for step in result.compression] == ["cut", "expand"]


def test_originals_are_found_in_any_stages_store(server, gpt):
    first, second = MemoryStore(), MemoryStore()
    server.script = [
        Turn(calls=[("tersely_expand", {"ref": ref}) for ref in (first.put("a"), second.put("b"))])
    ]
    stages = {
        "compression_manager": StableCompressor(first),
        "context_compactor": ContextCompactor(9000, store=second),
    }
    assert results(Agent(model=gpt, **stages).run("Go.").messages) == ["a", "b"]


@pytest.mark.parametrize(
    "stages",
    [
        {"compress_tool_results": True},
        {"compression_manager": CompressionManager(token_limit=1500)},
        {"context_compactor": ContextCompactor(2500, reserve_tokens=0)},
        {
            "compression_manager": StableCompressor(),
            "context_compactor": ContextCompactor(2500, reserve_tokens=0, strategy="hybrid"),
        },
    ],
)
def test_signed_thinking_is_never_invalidated(server, stages):
    server.script = reading(9, thinking="Next site.")
    claude = anthropic("big", base_url=server.url, api_key="test")
    result = Agent(model=claude, tools=[report], **stages).run("Go.")
    assert result.text == "All read."
    assert "signed-thinking" in {warning.code for warning in result.warnings}
    assert sum("Next site." in json.dumps(messages) for messages in agent_requests(server)[4:]) >= 3


def test_reasoning_survives_the_tool_loop_and_a_later_run(server, run):
    server.script = reading(2, thinking="Next site.", cached=100)
    agent = Agent(model=openai_responses("gpt-6-sol", base_url=server.url, api_key="test"), tools=[report])
    result = run(agent, "Go.")
    run(agent, "Go on.", history=json.loads(json.dumps(result.messages)))
    last = server.bodies[-1]
    assert [item.get("encrypted_content") or item.get("type") for item in last["input"]] == [
        None,
        *("sealed-rs_1", "function_call", "function_call_output"),
        *("sealed-rs_2", "function_call", "function_call_output"),
        *("message", None),
    ]
    assert (last["store"], last["include"]) == (False, ["reasoning.encrypted_content"])
    assert (result.text, result.finish_reason, result.usage.cached_tokens) == ("All read.", "stop", 200)


def test_claude_is_asked_to_cache_the_loop_and_not_its_summaries(server, run):
    server.script = reading(3, cached=50)
    claude = anthropic("big", base_url=server.url, api_key="test")
    result = run(Agent(model=claude, tools=[report], compress_tool_results=True), "Go.")
    run(Agent(model=claude), "Hello.")
    asked = [body.get("cache_control") for body in server.bodies]
    assert asked == [*[{"type": "ephemeral"}] * 3, None, None, {"type": "ephemeral"}, None]
    assert result.usage.cached_tokens == 150


def test_a_refusal_of_tools_in_chat_completions_names_the_way_out(server, gpt, run):
    refusal = "Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions."
    server.script = [Failure(400, refusal, param="reasoning_effort"), Failure(400, "Too long.")]
    agent = Agent(model=openai("gpt-5.6"), tools=[report])
    with pytest.raises(tersely.ModelError, match=r'Use tersely.models.openai_responses\("gpt-5.6"\)'):
        run(agent, "Go.")
    with pytest.raises(tersely.ModelError, match=r"Too long[^U]*$"):
        run(agent, "Go.")


def test_a_failed_call_raises_a_model_error(server, model, run):
    server.script = [Failure(401, "Bad key.")]
    with pytest.raises(tersely.ModelError, match="Bad key"):
        run(Agent(model=model), "Go.")


def by_position(a: int, /): ...


def untyped(lock: threading.Thread): ...


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": "gpt-4o"}, "must be a model"),
        ({"tools": report}, "tools must be a list"),
        ({"tools": [report, report]}, "Two tools"),
        ({"tools": [lambda: 1]}, "must be a function"),
        ({"tools": [by_position]}, "by name"),
        ({"tools": [untyped]}, "cannot be described"),
        ({"compression_manager": True}, "must be a stage"),
        ({"loop_hooks": {"before_llm_call": print}}, "must be a LoopHooks"),
        ({"max_tool_roundtrips": 0}, "at least 1"),
    ],
)
def test_wrong_configuration_raises_at_once(gpt, options, cause):
    with pytest.raises(tersely.ConfigError, match=cause):
        Agent(**{"model": gpt} | options)


def test_no_call_of_a_reply_that_reached_its_token_limit_is_run(model, server):
    written = []

    def write(path: str, text: str = "") -> str:
        """Write a file."""
        written.append((path, text))
        return "Written."

    calls = [("write", {"path": "a.txt", "text": "whole"}), ("write", {"path": "b.txt"})]
    turns = [Turn(calls=calls, truncated=True), "Done."]
    server.script = lambda body: turns.pop(0)
    result = Agent(model=model, tools=[write]).run("Write both.")
    assert written == []
    assert "reached its token limit" in results(result.messages)[1]
