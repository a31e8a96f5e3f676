import asyncio
import copy
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from support.histories import PROVIDERS, exchange, history, notes, orders, ref_in, results, said

import tersely
from tersely import (
    ConfigError,
    ExpandTool,
    MemoryStore,
    Pipeline,
    SQLiteStore,
    StableCompressor,
    count_tokens,
)
from tersely.content import ParsedText
from tersely.conversation._stages.stable import compressor, shrink


def sent(*calls, store=None, **options):
    return results(StableCompressor(store, **options).process(history(*calls)).messages)


def test_without_a_store_nothing_is_cut():
    prose, table = sent(("notes", {}, notes(900)), ("orders", {}, orders(900)), result_budget=100)
    assert prose == notes(900)
    assert json.loads(tersely.to_json(table)) == json.loads(orders(900))


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_cut_follows_the_call_and_the_messages_before_it(provider):
    store = MemoryStore()
    messages = history(
        ("orders", {"like": "ORD-10555"}, orders(900)), provider=provider, task="And ORD-10321?"
    )
    messages += [said(provider, "assistant", "Here."), said(provider, "user", "Now ORD-10777.")]
    [text] = results(StableCompressor(store, result_budget=200).process(messages).messages)
    assert count_tokens(text) <= 200
    assert ("ORD-10555" in text, "ORD-10321" in text, "ORD-10777" in text) == (True, True, False)
    assert store.get(ref_in(text)) == orders(900)


def test_the_parts_of_a_result_share_its_budget():
    parts = [{"type": "text", "text": text} for text in ("chart saved", notes(20, "red"), notes(20, "blue"))]
    [after] = sent(("report", {}, parts), store=MemoryStore(), result_budget=400)
    assert after[0] == parts[0]
    assert sum(count_tokens(part["text"]) for part in after) <= 400


@pytest.mark.parametrize("name", ["tersely_expand", "mcp__x__tersely_expand", "mcp__x__retrieve"])
def test_an_expansion_passes_through_and_counts_against_the_saving(name):
    stage = StableCompressor(MemoryStore(), result_budget=200)
    messages = history(("orders", {}, orders(600)))
    first = stage.process(messages)
    messages += exchange("openai", 1, (name, {"ref": ref_in(results(first.messages)[0])}, orders(600)))
    second = Pipeline(stage, stage).process(messages)
    assert results(second.messages)[1] == orders(600)
    saved = first.compression_summary.tokens_saved - count_tokens(orders(600))
    assert second.compression_summary.tokens_saved == saved < 0


@pytest.mark.parametrize("name", ["expand", "macro_expand"])
def test_another_tool_called_expand_is_compressed_like_any_other(name):
    result = StableCompressor().process(history((name, {"macro": "ORDERS"}, orders(30))))
    assert [step.method for step in result.compression] == ["lossless"]


def test_excluded_tools_are_left_alone():
    assert sent(("raw", {}, orders(600)), store=MemoryStore(), exclude_tools=["raw"]) == [orders(600)]


def test_the_original_outlives_a_restart_and_stays_in_its_namespace(tmp_path):
    def tool(namespace):
        return ExpandTool(SQLiteStore(tmp_path / "store.db", namespace=namespace))

    [text] = sent(("plan", {}, notes(900, "billing")), store=tool("a").store)
    arguments = json.dumps({"ref": ref_in(text), "lines": "201-201", "grep": None, "path": "", "page": 1.0})
    assert "billing team measured" not in tool("b").handle(arguments)
    assert "Run the tool again" in tool("b").handle(arguments)
    assert "on day 200 " in tool("a").handle(arguments)
    assert "on day 200 " in tool("a").handle({"ref": ref_in(text), "lines": 201})


@pytest.mark.parametrize(
    "arguments", ["{", "[]", {}, {"ref": 5}, {"ref": "r1", "store": 1}, {"ref": "r1", "page": "last"}, None]
)
def test_a_bad_call_of_the_expand_tool_is_answered(arguments):
    assert ExpandTool(MemoryStore()).handle(arguments).startswith("Error: ")


def test_a_pruned_original_is_saved_again():
    stage, messages = StableCompressor(MemoryStore()), history(("notes", {}, notes(900)))
    before = stage.process(messages).messages
    assert stage.store.prune(timedelta(0)) == 1
    assert stage.process(messages).messages == before
    assert stage.store.get(ref_in(results(before)[0])) == notes(900)


def test_a_result_is_worked_on_once_and_the_cache_is_bounded(monkeypatch):
    worked_on = []
    monkeypatch.setattr(
        shrink, "ParsedText", lambda text, **options: worked_on.append(text) or ParsedText(text, **options)
    )
    monkeypatch.setattr(compressor, "_CACHE_BYTES", 30_000)
    stage, messages = StableCompressor(), history(*(("notes", {"n": n}, notes(5, n)) for n in range(5)))
    for end in (3, 5, 7, 9, 11, 11):
        stage.process(copy.deepcopy(messages[:end]))
    stage.process(history(("huge", {}, notes(900))))
    stage.process(messages)
    assert len(worked_on) == 6
    stage.process(history(*(("other", {"n": n}, notes(20, n)) for n in range(20))))
    stage.process(messages)
    assert len(worked_on) == 31


def test_one_compressor_serves_many_conversations_at_once():
    conversations = [
        history(
            ("a", {}, notes(30, n % 3)),
            ("b", {}, notes(30, n % 2)),
            ("c", {}, orders(300, n % 4)),
            task=str(n),
        )
        for n in range(12)
    ]
    alone = [StableCompressor(MemoryStore()).process(messages) for messages in conversations]
    shared = StableCompressor(MemoryStore())
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(shared.process, conversations * 3)) == alone * 3
    assert asyncio.run(copy.deepcopy(StableCompressor()).aprocess(conversations[0])).compression


@pytest.mark.parametrize(
    "options",
    [{"store": "store.db"}, {"result_budget": 5}, {"result_budget": 1.5}, {"exclude_tools": "bash"}],
)
def test_wrong_configuration_raises_at_once(options):
    with pytest.raises(ConfigError, match=next(iter(options))):
        StableCompressor(**options)


@pytest.mark.parametrize("tag", ["system-reminder", "session_context", "environment_context"])
def test_what_a_coding_agent_adds_to_the_question_does_not_steer_a_cut(tag):
    log = "".join(f"12:00:00 INFO compiled module_{n}.c into unit {n * 7919 % 10007}\n" for n in range(900))
    added = f"<{tag}>The open file is module_411.c. {'Follow the rules of the project. ' * 30}</{tag}>"
    messages = history(("build", {}, log), task=f"{added}\nWhich unit holds module_733.c?")
    [cut] = results(StableCompressor(MemoryStore()).process(messages).messages)
    assert "module_733.c" in cut
    assert "module_411.c" not in cut
