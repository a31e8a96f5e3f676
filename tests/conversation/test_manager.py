import asyncio
import threading
from datetime import timedelta

import pytest
from inline_snapshot import snapshot
from support.histories import (
    PROVIDERS,
    edits,
    exchange,
    history,
    notes,
    orders,
    ref_in,
    reports,
    results,
    said,
)
from support.providers import Failure, FakeProvider, Turn
from support.stand_ins import Summariser, UnreliableStore

from tersely import CompressionManager, ConfigError, MemoryStore, Pipeline, SQLiteStore, StableCompressor
from tersely.models import Usage, anthropic, openai

INVOICE = (
    "Invoice INV-20417 for Marta Oyelaran, issued 2026-03-05T14:30:00Z, comes to $1,250.50 for 12 seats. "
    "See https://billing.example.com/i/20417?view=full. The lookup took 45ms. Contact ap@example.com.\n"
    + "The customer has been reminded of the terms, which remain as they were agreed. "
    * 12
)


def summarised(messages):
    return [text.startswith("[… summary") for text in results(messages)]


def after_one(reply, text=INVOICE, **options):
    messages = [*history(("invoice", {}, text)), said("openai", "assistant", "Read.")]
    model = reply if isinstance(reply, Summariser) else Summariser(reply)
    result = CompressionManager(compress_after=1, model=model, **options).process(messages)
    return results(result.messages)[0], result


@pytest.mark.parametrize("provider", PROVIDERS)
def test_three_results_trigger_it_and_the_unread_one_waits(provider):
    manager = CompressionManager(model=(model := Summariser()))
    assert manager.process(reports(2, provider)).messages == reports(2, provider)
    assert summarised(manager.process(reports(3, provider)).messages) == [True, True, False]
    assert summarised(manager.process(reports(4, provider)).messages) == [True, True, False, False]
    answered = [*reports(4, provider), said(provider, "assistant", "Done.")]
    assert summarised(manager.process(answered).messages) == [True] * 4
    assert len(model.prompts) == 4


def test_either_threshold_triggers_it():
    def triggered(**options):
        return summarised(CompressionManager(model=Summariser(), **options).process(reports(3)).messages)

    assert triggered(compress_after=9, token_limit=5000) == [False] * 3
    assert triggered(compress_after=3, token_limit=5000) == [True, True, False]
    assert triggered(compress_after=9, token_limit=900) == [True, True, False]
    assert triggered(compress_after=None, token_limit=200) == [True] * 3


def test_tool_schemas_count_towards_the_limit():
    manager = CompressionManager(token_limit=1500)
    assert not manager.process(reports(2)).compression
    assert manager.process(reports(2), tools=[{"description": notes(60)}]).compression


def test_short_results_expansions_and_excluded_tools_pass():
    text = "a b " * 50
    calls = [
        ("a", {}, text),
        ("x__tersely_expand", {}, notes(20)),
        ("raw", {}, notes(20)),
        ("b", {}, text + "c"),
    ]
    messages = [*history(*calls), said("openai", "assistant", "Done.")]
    result = CompressionManager(model=Summariser(), exclude_tools=["raw"]).process(messages)
    assert summarised(result.messages) == [False, False, False, True]


def test_a_summary_is_marked_and_gets_its_identifiers_back():
    store = MemoryStore()
    text, result = after_one("Marta Oyelaran owes $1,250.50.", store=store)
    assert text == snapshot("""\
[… summary]
Marta Oyelaran owes $1,250.50.
[… also named: https://billing.example.com/i/20417?view=full, INV-20417, ap@example.com]
[… full text: expand ref r179294251771528]\
""")
    assert store.get(ref_in(text)) == INVOICE
    assert result.usage == Usage(input_tokens=100, output_tokens=10, requests=1)


def test_too_many_identifiers_are_counted_instead():
    assert after_one("All shipped, as ORD-10007.", orders(300))[0] == snapshot("""\
[… summary]
All shipped, as ORD-10007.
[… 299 more identifiers omitted]\
""")


@pytest.mark.parametrize(
    "reply",
    [
        "Path i/20417.",
        "Total 1250.5 for 12 seats.",
        "1. Issued 2026-03-05 at 14:30.\n2. Took 45 ms.",
        "Issued March 5th, 2026; invoice 20417 (inv-20417).",
        "See [it](https://billing.example.com/i/20417?view=full), or write to ap@example.com.",
    ],
)
def test_a_faithful_summary_is_accepted(reply):
    text, result = after_one(reply)
    assert reply in text
    assert not result.warnings


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ("Total $1,250.05.", "holds 1,250.05"),
        ("Total $250.", "holds 250"),
        ("For 13 seats.", "holds 13"),
        ("Issued 2026-05-03.", "holds 2026-05-03"),
        ("Issued May 3.", "holds May 3"),
        ("Issued at 14:45.", "holds 14:45"),
        ("Invoice INV-2041.", "holds INV-2041"),
        ("Invoice ORD-20417.", "holds ORD-20417"),
        ("See https://billing.example.com/i/20417/pay.", "holds https://billing.example.com/i/20417/pay"),
        ("See www.example.org/pay.", "holds www.example.org/pay"),
        ("Plan PRO-ANNUAL.", "holds PRO-ANNUAL"),
        ("Write to ar@example.com.", "holds ar@example.com"),
        ("共有７７个座位。", "holds 77"),
        (" \n", "is empty"),
        ("The output of invoice.\nFind out what went wrong.", "only repeats the request"),
        (INVOICE, "is no shorter"),
        (Summariser("Marta owes", "length"), "was not finished"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_summary_is_refused_and_local_compression_stands_in(reply, fault):
    text, result = after_one(reply)
    [warning] = result.warnings
    assert (warning.code, fault in warning.message) == ("summary-refused", True)
    assert text.startswith("[… summary: extracts]\n")
    assert len(text) < len(INVOICE)


def test_attempts_are_bounded():
    refused, failing = Summariser(""), Summariser(RuntimeError("rate limit"))
    for model in (refused, failing):
        manager = CompressionManager(model=model)
        last = [manager.process(reports(3)) for _ in range(9)][-1]
    assert (len(refused.prompts), len(failing.prompts)) == (2, 6)
    assert last.messages == reports(3)
    assert "rate limit" in last.warnings[0].message


def test_a_summary_is_made_once_even_across_a_restart(tmp_path):
    def manager(model):
        return CompressionManager(model=model, store=SQLiteStore(tmp_path / "store.db"))

    first = manager(Summariser("One wording. " * 30)).process(reports(5))
    restarted = manager(model := Summariser("Another wording."))
    assert restarted.process(reports(5)).messages == first.messages
    assert restarted.process(first.messages).messages == first.messages
    assert StableCompressor(MemoryStore(), result_budget=50).process(first.messages[:5]).compression == ()
    assert model.prompts == []


def test_a_pruned_or_failing_store():
    manager = CompressionManager(model=Summariser(), store=UnreliableStore())
    before = manager.process(reports(3)).messages
    manager.store.prune(timedelta(0))
    assert manager.process(reports(3)).messages == before
    assert manager.store.get(ref_in(results(before)[0])) == notes(20, "site 0")
    manager.store.is_down = True
    during = manager.process(reports(5))
    assert during.messages == before + reports(5)[7:]
    assert [warning.code for warning in during.warnings] == ["store-failed"]


def test_edits_come_in_batches_and_follow_from_the_history():
    def fresh(count):
        return (
            CompressionManager(compress_after=None, token_limit=6000)
            .process(reports(count, lines=40))
            .messages
        )

    assert 1 <= edits([fresh(count) for count in range(1, 15)]) <= 3


def test_results_ahead_of_signed_thinking_are_left_alone():
    messages = reports(5, "anthropic")
    messages[-2]["content"].insert(0, {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"})
    result = CompressionManager(model=Summariser()).process(messages)
    assert result.messages == messages
    assert [warning.code for warning in result.warnings] == ["signed-thinking"]


def test_a_pointer_does_not_outlive_the_lines_that_it_names():
    messages = history(("a", {}, notes(30)), ("b", {}, "ok"), ("c", {}, notes(30)))
    assert "as last shown" in results(StableCompressor().process(messages).messages)[2]
    after = Pipeline(StableCompressor(), CompressionManager(model=Summariser())).process(messages)
    assert results(after.messages)[1:] == ["ok", notes(30)]
    assert after.compression_summary.tokens_saved == sum(step.tokens_saved for step in after.compression[1:2])


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_summaries_run_concurrently_within_a_bound(provider, is_async):
    meeting = threading.Barrier(3, timeout=60)

    def in_threes(body):
        meeting.wait()
        return Turn("Routine work.", delay=0.1)  # time for a fourth to show itself

    with FakeProvider(in_threes) as server:
        make, path = (openai, "/v1") if provider == "openai" else (anthropic, "")
        model = make("small", base_url=server.url + path, api_key="test")
        manager = CompressionManager(
            model=model, instructions="Be brief.", compress_after=7, max_concurrency=3
        )
        result = asyncio.run(manager.aprocess(reports(7))) if is_async else manager.process(reports(7))
    assert results(result.messages)[:6] == ["[… summary]\nRoutine work."] * 6
    assert server.most_at_once == 3
    assert result.usage.requests == 6
    body = server.bodies[0]
    assert body.get("system", body["messages"][0]["content"]) == "Be brief."
    assert "Find out what went wrong." in body["messages"][-1]["content"]


def test_a_rate_limit_leaves_the_history_unchanged():
    with FakeProvider(lambda _: Failure(429, "Slow down.")) as server:
        model = openai("small", base_url=server.url + "/v1", api_key="test", max_retries=0)
        result = CompressionManager(model=model).process(reports(15))
    assert result.messages == reports(15)
    assert [(w.code, "Slow down." in w.message) for w in result.warnings] == [("summary-failed", True)]


@pytest.mark.parametrize(
    "options",
    [
        {"compress_after": 0},
        {"compress_after": None},
        {"token_limit": "9"},
        {"model": "gpt-4o"},
        {"instructions": ""},
        {"store": {}},
        {"max_concurrency": 0},
    ],
)
def test_wrong_configuration_raises_at_once(options):
    with pytest.raises(ConfigError, match=next(iter(options))):
        CompressionManager(**options)


@pytest.mark.parametrize("every", [2, 3, 5])
def test_history_is_edited_once_for_each_batch(every):
    manager, messages = CompressionManager(compress_after=every, model=Summariser()), reports(30)
    assert edits([manager.process(messages[:end]).messages for end in range(3, 62, 2)]) == 30 // every


def test_extracts_that_were_signed_over_are_made_again_by_a_fresh_instance():
    warm, messages = CompressionManager(), reports(5, "anthropic")
    before = warm.process(messages[:-2]).messages
    messages[-2]["content"].insert(0, {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"})
    assert summarised(before) == [True, True, False, False]
    for manager in (warm, CompressionManager()):
        assert manager.process(messages).messages == before + messages[-2:]


def test_the_ends_of_turns_do_not_bring_more_edits():
    manager, messages, sent = CompressionManager(model=Summariser()), history(), []
    for number in range(30):
        messages = messages + exchange("openai", number, ("report", {}, notes(20, number)))
        sent.append(manager.process(messages).messages)
        messages = [*messages, said("openai", "assistant", "Done."), said("openai", "user", "Next.")]
        sent.append(manager.process(messages).messages)
    assert edits(sent) <= 11
