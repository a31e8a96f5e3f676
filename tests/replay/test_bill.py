import socket

import genai_prices
import pytest
from pytest import approx
from support.histories import FORMATS, exchange, history, notes, orders, results, said
from support.recordings import shop

import tersely
from tersely import count_tokens


def words(count):
    """A text of exactly this many tokens."""
    text = "one" + " one" * (count - 1)
    assert count_tokens(text) == count
    return text


def two_calls(provider="openai", reply="Done."):
    """With 4 tokens around each message: a task of 100, and twice a call of 6 and a result of 200."""
    assert [count_tokens(text) for text in ("get", "{}", "[cleared]", " ORD-17")] == [1, 1, 4, 3]
    calls = ("get", {}, words(193) + " ORD-17"), ("get", {}, words(196))
    return [*history(*calls, provider=provider, task=words(96)), said(provider, "assistant", reply)]


@pytest.mark.parametrize("provider", FORMATS)
def test_doing_nothing_reads_the_last_request_from_the_cache_and_writes_the_rest(figures, provider):
    nothing = figures(two_calls(provider))["nothing"]
    assert (nothing["tokens"], nothing["cached_tokens"]) == (100 + 306 + 512, 100 + 306)
    assert nothing["bill"] == approx(125 + (10 + 257.5) + (30.6 + 257.5))


@pytest.mark.parametrize("provider", FORMATS)
def test_an_edit_saves_tokens_and_still_costs_more(figures, provider):
    # The third request blanks the first result: 106 tokens are read, and 8 + 6 + 200 written.
    found = figures(two_calls(provider), "--keep", "1", "--cache-read", "0.02")["keep-last"]
    assert (found["tokens"], found["history_edits"]) == (100 + 306 + 320, 1)
    assert found["tokens_saved_ratio"] == approx(192 / 918)
    assert found["bill"] == approx(125 + (2 + 257.5) + (2.12 + 267.5))
    assert found["bill_saved_ratio"] == approx(-6 / 648.12)


def test_a_missing_fact_costs_a_further_request(figures):
    found = figures(two_calls(reply="It is ORD-17."), "--keep", "1")["keep-last"]
    assert (found["facts"], found["facts_visible"]) == (1, 0)
    assert found["bill_for_fetches"] == approx(32 + 750)
    assert found["bill"] == approx(125 + (10 + 257.5) + (10.6 + 267.5) + 782)


def test_a_refetched_result_is_read_once_and_then_stays_in_the_history(figures):
    messages = [*two_calls(reply="It is ORD-17."), said("openai", "user", words(6))]
    found = figures(messages, "--keep", "1")
    last, searched = found["keep-last"], 32 + 750
    # The third request, of 320 tokens, is read again with the result of 196. The fourth carries that too.
    assert last["bill_if_refetched"] == approx(last["bill"] - searched + (32 + 245) + 19.6)
    assert last["bill_saved_ratio_if_refetched"] == approx(
        1 - last["bill_if_refetched"] / found["nothing"]["bill"]
    )
    assert found["stable"]["bill_if_refetched"] == found["stable"]["bill"]


def test_a_path_whose_folder_is_stated_once_is_still_visible(figures):
    paths = "\n".join(f"src/shop/part{n // 100}/module_{n}.py" for n in range(300))
    messages = [*history(("find", {}, paths)), said("openai", "assistant", "Open src/shop/part0/module_0.py")]
    found = figures(messages, "--result-budget", "200")
    assert found["stable"]["tokens_saved_ratio"] > 0
    assert [found[key]["facts_visible"] for key in ("nothing", "stable", "stable-store")] == [1, 1, 1]


@pytest.mark.parametrize(("model", "read"), [("claude-sonnet-4-5", 100), ("gpt-4o", 106)])
def test_claude_reads_an_edited_history_only_to_the_end_of_an_earlier_request(figures, model, read):
    named = figures(two_calls("anthropic"), "--keep", "1", "--model", model)
    recorded = figures({"model": model, "messages": two_calls("anthropic")}, "--keep", "1")
    assert named["keep-last"]["cached_tokens"] == recorded["keep-last"]["cached_tokens"] == 100 + read


@pytest.mark.parametrize(
    ("model", "calls", "read"),
    [
        ("claude-sonnet-4-5", 30, 150),
        ("us.anthropic.claude-sonnet-4-5", 9, 150),
        ("us.anthropic.claude-sonnet-4-5", 10, 50),
    ],
)
def test_claude_looks_back_20_positions_and_only_on_bedrock_is_each_call_one(figures, model, calls, read):
    messages = [said("anthropic", "user", words(96)), *exchange("anthropic", 0, *[("get", {}, "ok")] * calls)]
    body = {"model": model, "system": words(50), "messages": messages}
    assert figures(body)["nothing"]["cached_tokens"] == read


def test_deferred_tools_count_as_far_as_the_model_is_shown_them(figures):
    def tokens(*tools):
        return figures({"input": "Hello.", "tools": list(tools)})["nothing"]["tokens"]

    tool = {"type": "function", "name": "find", "description": words(40), "parameters": {"title": words(300)}}
    deferred = {**tool, "defer_loading": True}
    assert tokens() + 40 < tokens(deferred) < tokens() + 60 < tokens(tool) - 250
    assert tokens({"type": "namespace", "name": "crm", "tools": [deferred]}) < tokens() + 20


def test_a_write_for_an_hour_costs_more_whether_recorded_or_asked_for(figures):
    marked = {"cache_control": {"type": "ephemeral", "ttl": "1h"}, "messages": two_calls("anthropic")}
    assert figures(marked)["nothing"]["bill"] == approx(40.6 + 2 * 512)
    assert figures(marked, "--cache-ttl", "5m")["nothing"]["bill"] == approx(40.6 + 1.25 * 512)
    found = figures(two_calls(), "--cache-ttl", "1h", "--model", "claude-sonnet-4-5")
    assert found["nothing"]["bill"] == approx((406 * 0.3 + 512 * 6) / 1e6)


def test_the_settings_file_applies(figures, tmp_path):
    (tmp_path / "tersely.toml").write_text("[tool_budgets]\nread_notes = 300")
    assert 200 < figures(shop())["tools"][0]["sent"]["stable-store"] <= 300


def test_a_recording_that_ends_without_a_reply_was_sent_as_it_stands(figures):
    assert figures(two_calls()[:-1])["strategies"] == figures(two_calls())["strategies"]


def test_prices_come_from_flags(figures):
    found = figures(two_calls(), "--input-price", "2", "--cache-read", "0.5", "--cache-write", "1")
    assert found["prices"]["unit"] == "USD"
    assert found["nothing"]["bill"] == approx((406 * 1 + 512 * 2) / 1e6)


@pytest.mark.parametrize("size", [1_000, 210_000], ids=["small", "past a price tier"])
@pytest.mark.parametrize("model", ["claude-sonnet-4-5", "openai/gpt-4o", "models/gemini-2.5-flash"])
def test_a_models_bill_is_what_genai_prices_charges_and_needs_no_network(figures, monkeypatch, model, size):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("went to the network"))
    turns = ("user", words(size - 4)), ("assistant", words(6)), ("user", words(16))
    found = figures([said("openai", *turn) for turn in turns], "--model", model)

    def price(read, written):
        usage = genai_prices.Usage(
            input_tokens=read + written, cache_read_tokens=read, cache_write_tokens=written
        )
        return float(genai_prices.calc_price(usage, model.split("/")[-1]).total_price)

    assert found["nothing"]["bill"] == approx(price(0, size) + price(size, 30))


def test_a_flag_replaces_one_of_the_models_prices(figures):
    listed = figures(two_calls(), "--model", "claude-sonnet-4-5")["prices"]
    changed = figures(two_calls(), "--model", "claude-sonnet-4-5", "--cache-write", "2")["prices"]
    assert changed == listed | {"cache_write": 2, "source": listed["source"] + ", changed by your flags"}


def test_the_store_pays_for_the_expand_tool_even_where_nothing_is_cut(figures):
    found = figures(history(("get", {}, "ok")))
    assert found["stable"]["bill_saved_ratio"] == 0
    assert found["stable-store"]["bill_saved_ratio"] < 0


STAGES = {
    "stable": lambda: tersely.StableCompressor(),
    "manager": lambda: tersely.CompressionManager(),
    "compactor": lambda: tersely.ContextCompactor(3000, reserve_tokens=0),
}


@pytest.mark.parametrize("key", STAGES)
def test_the_bill_is_that_of_calling_the_stage_before_every_request(figures, key):
    # Long enough for replay to look ahead, and with repeats for pointers.
    calls = [("get", {"n": n}, orders(8, n) if n % 2 else notes(12, f"t{n % 6}")) for n in range(30)]
    messages, stage = history(*calls), STAGES[key]()
    bill, edits, last = 0, 0, []
    for length in range(1, len(messages) + 1, 2):
        request = stage.process(messages[:length]).messages
        shared = next((i for i, (a, b) in enumerate(zip(last, request, strict=False)) if a != b), len(last))
        for at, message in enumerate(request):
            called = [text for call in message.get("tool_calls", ()) for text in call["function"].values()]
            size = 4 + sum(map(count_tokens, [message["content"] or "", *called]))
            bill += size * (0.1 if at < shared else 1.25)
        edits, last = edits + (shared < len(last)), request
    found = figures(messages, "--strategy", key, "--max-context-tokens", "3000")[key]
    assert (found["bill"], found["history_edits"]) == (approx(bill), edits)
    assert found["tokens_saved_ratio"] > 0


def test_the_compactors_limit_covers_the_system_prompt(figures):
    arguments = "--strategy", "compactor", "--max-context-tokens", "2500"
    messages = shop("anthropic")[:7]
    assert figures(messages, *arguments)["compactor"]["history_edits"] == 0
    assert figures({"system": words(1000), "messages": messages}, *arguments)["compactor"]["history_edits"]


def test_savings_by_tool_count_each_result_once(figures):
    sent = results(tersely.StableCompressor().process(shop()).messages)
    tool = figures(shop(), "--strategy", "stable")["tools"][1]
    assert tool == {
        "name": "list_orders",
        "results": 4,
        "tokens": sum(map(count_tokens, results(shop())[:4])),
        "sent": {"stable": sum(map(count_tokens, sent[:4]))},
    }


def test_the_stages_options_reach_them(figures):
    notes_tool, orders_tool = figures(shop(), "--exclude-tool", "list_orders", "--result-budget", "300")[
        "tools"
    ]
    assert set(orders_tool["sent"].values()) == {orders_tool["tokens"]}
    assert 200 < notes_tool["sent"]["stable-store"] <= 300


@pytest.mark.parametrize(
    ("task", "result", "reply", "facts"),
    [
        ("Go", "See src/app.py and userName.", "Open src/app.py, then userName.", 2),
        ("Go", "订单是ORD-100号", "请查看ORD-100。", 1),
        ("Go", "12:  return the total of all of them\n", "return the total of all of them", 1),
        ("Go", "Nothing shipped", "Nothing shipped", 0),
        ("Go", "ORD-1000", "ORD-100", 0),
        ("Find ORD-100", "ORD-100", "ORD-100", 0),
        ("Go", "ok", "ORD-100", 0),
    ],
)
def test_a_fact_is_what_the_reply_quotes_and_only_a_tool_had_shown(figures, task, result, reply, facts):
    start = history(("get", {}, result), task=task)
    for ending in (
        [said("openai", "assistant", reply)],
        exchange("openai", 1, ("use", {"a": [reply]}, "ok")),
    ):
        nothing = figures(start + ending)["nothing"]
        assert nothing["facts"] == nothing["facts_visible"] == facts


def test_tools_that_are_listed_in_an_input_item_count_once(figures):
    tools = [{"type": "function", "name": "get", "description": words(1000)}]
    items = [{"type": "additional_tools", "role": "developer", "tools": tools}, said("openai", "user", "Hi")]
    assert figures({"input": items})["nothing"]["tokens"] == approx(1000, abs=40)
