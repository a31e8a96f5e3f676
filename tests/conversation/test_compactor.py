import asyncio
import json
from functools import partial

import pytest
from inline_snapshot import snapshot
from support.histories import PROVIDERS, edits, exchange, history, notes, ref_in, reports, results, said
from support.provider_formats import Responses
from support.stand_ins import Summariser, UnreliableStore

from tersely import ConfigError, ContextCompactor, MemoryStore, Pipeline, StableCompressor, count_tokens
from tersely.conversation import StageResult

SYSTEM = {"role": "system", "content": "You are careful."}
long_run = partial(reports, lines=10)


def compactor(budget, **options):
    return ContextCompactor(max_context_tokens=budget, reserve_tokens=0, **options)


def test_within_its_budget_nothing_changes():
    result = ContextCompactor(max_context_tokens=6500).process(long_run(10))
    assert (result.messages, result.compression, result.warnings) == (long_run(10), (), ())
    assert ContextCompactor(max_context_tokens=5500).process(long_run(10)).compression


@pytest.mark.parametrize("provider", PROVIDERS)
def test_the_task_and_the_running_exchange_stay(provider):
    messages, store = long_run(20, provider), MemoryStore()
    after = compactor(1500, store=store).process(messages).messages
    assert after[0] == messages[0]
    assert after[2:] == messages[-len(after) + 2 :] != []
    assert notes(10, "site 3") in store.get(ref_in(json.dumps(after[1])))


def test_the_system_prompt_and_the_latest_question_stay():
    question = said("openai", "user", "Now check the mirrors.")
    messages = [SYSTEM, *long_run(4), said("openai", "assistant", "Done."), question, *long_run(20)[9:]]
    after = compactor(1000).process(messages).messages
    assert after[:3] == [SYSTEM, messages[1], question]
    assert after[3] == snapshot({"role": "user", "content": "[… 31 earlier messages omitted]"})


def test_a_call_is_never_parted_from_its_result():
    call_a, result_a = exchange("openai", 1, ("a", {}, notes(10)))
    call_b, result_b = exchange("openai", 2, ("b", {}, notes(10)))
    result = compactor(100).process([*long_run(1), call_a, call_b, result_a, result_b])
    assert result.messages[2:] == [call_a, call_b, result_a, result_b]
    assert [warning.code for warning in result.warnings] == ["over-budget"]
    assert compactor(10).process(long_run(1)).messages == long_run(1)


def test_a_running_call_keeps_all_its_results():
    messages = long_run(9, "anthropic")
    messages[2]["content"][0]["status"] = "running"
    messages[8]["content"].append({"type": "tool_result", "tool_use_id": "call_0_0", "content": "finished"})
    for budget in range(300, 1800, 100):
        assert json.dumps(compactor(budget).process(messages).messages).count("call_0_0") in (0, 3)


def test_reasoning_stays_with_what_it_led_to():
    messages = long_run(12, "openai-responses")
    for at in range(len(messages) - 2, 0, -2):
        messages.insert(at, {"type": "reasoning", "id": f"rs_{at}", "encrypted_content": f"sealed-rs_{at}"})
    after = compactor(1000).process(messages).messages
    Responses.check({"input": after})
    assert after[2]["type"] == "reasoning"


def test_arguments_and_schemas_count_but_are_never_rewritten():
    messages = history(*(("write_file", {"text": notes(100, n)}, "ok") for n in range(3)))
    after = compactor(4000).process(messages).messages
    assert after[2:] == messages[-2:]
    assert not compactor(7000).process(messages).compression
    for outside in ({"tools": [{"description": notes(200)}]}, {"system": notes(200)}):
        assert Pipeline(compactor(7000)).process(messages, **outside).compression


def test_an_image_is_not_measured_as_text():
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "QUJD" * 75_000}}
    messages = [*long_run(1), {"role": "user", "content": [image]}, *long_run(3)[3:]]
    assert compactor(2000).process(messages).messages == messages


@pytest.mark.parametrize(
    "block",
    [
        {"type": "document", "source": {"type": "text", "data": notes(200)}},
        {
            "type": "document",
            "source": {"type": "content", "content": [{"type": "text", "text": notes(200)}]},
        },
        {"type": "search_result", "source": "wiki", "content": [{"type": "text", "text": notes(200)}]},
    ],
)
def test_documents_and_search_results_are_measured_as_text(block):
    messages = history(("read", {}, [block]), ("next", {}, "ok"), provider="anthropic")
    assert compactor(2000).process(messages).messages[2:] == messages[3:]


def test_cuts_are_rare_enough_to_lower_the_bill():
    def bill(requests):
        total, previous = 0, []
        for request in requests:
            sizes = [len(json.dumps(message)) for message in request]
            pairs = enumerate(zip(previous, request, strict=False))
            cached = next((i for i, (a, b) in pairs if a != b), len(previous))
            total, previous = total + 0.1 * sum(sizes[:cached]) + 1.25 * sum(sizes[cached:]), request
        return total

    run = long_run(40, lines=160)
    plain = [run[:end] for end in range(3, len(run) + 1, 2)]
    compacted = [ContextCompactor(max_context_tokens=60_000).process(request).messages for request in plain]
    assert edits(compacted) == 2
    assert bill(compacted) < bill(plain)


def test_summarize_keeps_four_messages_and_hybrid_as_many_as_trim():
    messages, model = long_run(31), Summariser("Sites were checked.")
    trimmed, summarised, hybrid = (
        compactor(5600, strategy=strategy, model=model).process(messages).messages
        for strategy in ("trim", "summarize", "hybrid")
    )
    assert summarised[2:] == messages[-4:]
    assert hybrid[2:] == trimmed[2:] == messages[-len(trimmed) + 2 :]
    assert 6 < len(hybrid) < 30
    assert hybrid[1] == snapshot(
        {
            "role": "user",
            "content": """\
[… 42 earlier messages summarised]
[Conversation Summary]
Sites were checked.\
""",
        }
    )
    assert len(model.prompts) == 2
    assert notes(10, "site 0") in model.prompts[1]


def test_a_summary_is_made_once_and_feeds_the_next():
    model = Summariser("Sites were checked.")
    stage = compactor(1800, strategy="summarize", model=model)
    first = stage.process(long_run(10))
    assert asyncio.run(stage.aprocess(long_run(11))).messages == first.messages + long_run(11)[-2:]
    assert (first.usage.requests, len(model.prompts)) == (1, 1)
    stage.process(first.messages + long_run(20)[21:])
    assert "Sites were checked." in model.prompts[1]


@pytest.mark.parametrize("reply", [RuntimeError("rate limit"), ""])
@pytest.mark.parametrize("strategy", ["summarize", "hybrid"])
def test_a_failed_summary_never_replaces_history(strategy, reply):
    result = compactor(1500, strategy=strategy, model=Summariser(reply)).process(long_run(15))
    assert result.messages == long_run(15)
    assert [warning.code for warning in result.warnings] == ["summary-failed"]


def test_a_summary_is_held_to_its_room_and_its_inventions_are_pointed_out():
    model = Summariser("Ticket T-9981 is open.\n" + notes(9) * 40)
    result = compactor(1500, strategy="hybrid", model=model).process(long_run(15))
    assert count_tokens(result.messages[1]["content"]) < 500
    assert "do not rely on: T-9981]" in result.messages[1]["content"]
    assert [warning.code for warning in result.warnings] == ["summary-doubtful"]


def test_without_a_model_it_trims_and_says_so():
    result = compactor(1500, strategy="summarize").process(long_run(15))
    assert result.messages == compactor(1500).process(long_run(15)).messages
    assert [warning.code for warning in result.warnings] == ["no-model"]


def test_a_failing_store_or_an_unknown_message_leaves_the_history_unchanged():
    store = UnreliableStore()
    store.is_down = True
    for stage, messages in ((compactor(900, store=store), long_run(9)), (compactor(900), [*long_run(9), 7])):
        result = stage.process(messages)
        assert (result.messages, len(result.warnings)) == (messages, 1)


class KeepLast:
    def process(self, messages):
        del messages[1:-2]
        return StageResult(messages=messages)

    async def aprocess(self, messages):
        return self.process(messages)


@pytest.mark.parametrize("later", [compactor(900), KeepLast()])
def test_a_pointer_is_written_out_when_its_lines_go(later):
    messages = history(("a", {}, notes(30)), ("b", {}, notes(30, "sales")), ("c", {}, notes(30)))
    assert results(Pipeline(StableCompressor(), later).process(messages).messages) == [notes(30)]


def test_a_stage_that_returns_a_bare_list_is_named():
    class Bare(KeepLast):
        def process(self, messages):
            return messages

    with pytest.raises(ConfigError, match=r"Bare\.process must return a StageResult"):
        Pipeline(Bare()).process(long_run(1))


def test_the_compactor_mends_pointers_on_its_own():
    messages = history(("a", {}, notes(30)), ("b", {}, notes(30, "sales")), ("c", {}, notes(30)))
    assert results(compactor(900).process(StableCompressor().process(messages).messages).messages) == [
        notes(30)
    ]


@pytest.mark.parametrize(
    "options",
    [{"max_context_tokens": 4096}, {"strategy": "drop"}, {"reserve_tokens": -1}, {"model": print}],
)
def test_wrong_configuration_raises_at_once(options):
    with pytest.raises(ConfigError, match=next(iter(options))):
        ContextCompactor(**{"max_context_tokens": 9000} | options)
    with pytest.raises(ConfigError, match="must be a stage"):
        Pipeline(StableCompressor)


def thinking_run(count):
    messages = long_run(count, "anthropic")
    for reply in messages[1::2]:
        reply["content"].insert(0, {"type": "thinking", "thinking": "Next.", "signature": "c2ln"})
    return messages


def test_in_the_middle_of_a_signed_turn_one_note_replaces_every_exchange():
    messages = thinking_run(12)
    task, note = compactor(1000).process(messages).messages
    assert task == messages[0]
    assert note["content"].startswith("[… 24 earlier messages omitted]\n[… the latest of them follow as text")
    assert note["content"].endswith(f'Call of report: {{"n":11}}\nResult of report:\n{notes(10, "site 11")}')
    next_round = thinking_run(13)[-2:]
    assert compactor(1000).process(messages + next_round).messages == [task, note, *next_round]


def test_a_model_that_does_not_sign_the_history_is_compacted_at_once_and_keeps_its_thinking():
    messages = thinking_run(12)
    after = compactor(1000).process_request({"model": "claude-sonnet-4-5", "messages": messages}).body
    assert len(after["messages"]) < 12 and after["messages"][2:] == messages[2 - len(after["messages"]) :]


def test_loaded_tools_and_items_that_we_do_not_know_stay():
    search = [
        {"type": "tool_search_call", "call_id": "s", "arguments": {"query": "report"}},
        {"type": "tool_search_output", "call_id": "s", "tools": [{"type": "function", "name": "report"}]},
    ]
    others = [{"type": "configuration_update"}, {"type": "current_time_reminder"}, {"type": "from_next_year"}]
    first, *rest = long_run(20, "openai-responses")
    result = compactor(1500).process([first, *search, said("openai", "user", "Go."), *others, *rest])
    assert len(result.messages) < 20 and not result.warnings
    assert all(item in result.messages for item in search + others)
