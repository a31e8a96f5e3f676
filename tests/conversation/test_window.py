"""With a compactor, no request is over its limit."""

import base64
import json

import pytest
from support.histories import PROVIDERS, exchange, history, notes, png, ref_in, results, said
from support.provider_formats import Anthropic
from support.providers import Turn
from support.stand_ins import Summariser

import tersely
from tersely import ContextCompactor, MemoryStore, Pipeline, StableCompressor, count_tokens

TASK = "Check every site, and never touch the ledger."


def size(messages):
    """Every string that is not a signature, counted without the code under test."""
    if isinstance(messages, dict):
        return sum(
            size(value) for key, value in messages.items() if key in ("content", "text", "thinking", "input")
        )
    if isinstance(messages, list):
        return sum(map(size, messages))
    return count_tokens(messages or "")


@pytest.mark.parametrize("model", ["claude-opus-5-5", "team-alias"])
@pytest.mark.parametrize("strategy", ["trim", "hybrid"])
def test_one_turn_of_200_signed_rounds(server, model, strategy):
    def report(site: int) -> str:
        return notes(20, f"site {site}")

    server.script = [Turn(thinking="On to the next.", calls=[("report", {"site": n})]) for n in range(200)]
    store = MemoryStore()
    result = tersely.Agent(
        model=tersely.models.anthropic(model, base_url=server.url, api_key="test"),
        tools=[report],
        compression_manager=StableCompressor(store),
        context_compactor=ContextCompactor(
            6000, reserve_tokens=0, strategy=strategy, model=Summariser(), store=store
        ),
        max_tool_roundtrips=201,
    ).run(TASK)
    assert result.text == "ok"
    for number, body in enumerate(server.bodies[1:]):
        assert size(body["messages"]) <= 6000
        assert body["messages"][0]["content"] == TASK
        assert report(number)[-60:] in json.dumps(body["messages"][-1])
    removed = result.messages[1]["content"]
    while report(0) not in removed:
        removed = store.get(ref_in(removed))


@pytest.mark.parametrize("keeps", ["the originals", "what was sent"])
def test_signatures_hold_whichever_history_is_kept(keeps):
    store, messages = MemoryStore(), [said("anthropic", "user", TASK)]
    for number in range(45):
        stage = Pipeline(StableCompressor(store), ContextCompactor(3000, reserve_tokens=0, store=store))
        sent = stage.process(messages).messages
        Anthropic.check({"messages": sent})
        assert size(sent) <= 3000
        messages = sent if keeps == "what was sent" else messages
        thinking = {"type": "thinking", "thinking": "Hm.", "signature": Anthropic.signature({}, sent, "Hm.")}
        if number % 17 == 16:
            reply = {"role": "assistant", "content": [thinking, {"type": "text", "text": "Done."}]}
            messages = [*messages, reply, said("anthropic", "user", f"Go on from {number}.")]
            continue
        text = notes(400 if number % 7 == 3 else 15, f"site {number % 5}")
        reply, answer = exchange("anthropic", number, ("report", {"n": number}, text))
        reply["content"].insert(0, thinking)
        messages = [*messages, reply, answer]


@pytest.mark.parametrize("provider", PROVIDERS)
def test_results_that_overflow_together_share_what_is_free(provider):
    texts = ["It is small.", *(notes(660, f"site {n}") for n in range(8))]
    calls = [("report", {"n": n}, text) for n, text in enumerate(texts)]
    messages, store = [said(provider, "user", TASK), *exchange(provider, 1, *calls)], MemoryStore()
    result = Pipeline(StableCompressor(store), ContextCompactor(32_000, store=store)).process(messages)
    small, *cuts = results(result.messages)
    assert (small, result.warnings) == ("It is small.", ())
    assert 32_000 - 4096 > sum(map(count_tokens, cuts)) > 18_000
    assert [store.get(ref_in(cut)) for cut in cuts] == texts[1:]

    later = messages + exchange(provider, 2, ("pwd", {}, "/srv"))
    again = Pipeline(StableCompressor(store), ContextCompactor(32_000, store=store)).process(later)
    assert again.messages[: len(messages)] == result.messages


def test_a_call_that_is_too_large_is_quoted_in_part():
    messages = history(("write_file", {"text": notes(900)}, "Written."), task=TASK)
    sent = ContextCompactor(2000, reserve_tokens=0).process(messages).messages
    assert size(sent) <= 2000
    assert sent[1]["content"].endswith("Result of write_file:\nWritten.")


@pytest.mark.parametrize(
    ("model", "width", "height", "tokens"),
    [
        ("claude-opus-5", 1920, 1080, 2691),
        ("claude-opus-5", 3840, 2160, 4784),
        ("claude-sonnet-4-5", 1920, 1080, 1600),
        ("claude-opus-5", 280, 280, 100),
        ("gpt-5.6", 3840, 2160, 8160),
    ],
)
def test_an_image_counts_by_its_size(model, width, height, tokens):
    data = base64.b64encode(png(width, height)).decode()
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}
    if model.startswith("gpt"):
        image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}"}}
    body = {"model": model, "messages": [{"role": "user", "content": [image]}]}
    over = [
        bool(ContextCompactor(tokens + n, reserve_tokens=0).process_request(body).warnings) for n in (0, 10)
    ]
    assert over == [True, False]


def test_a_hundred_screenshots_fit():
    data = base64.b64encode(png(1920, 1080)).decode()
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}
    messages = history(*[("screenshot", {}, [image])] * 100, provider="anthropic")
    sent = ContextCompactor(200_000).process(messages).messages
    assert 0 < json.dumps(sent).count(data) * 2691 < 200_000 - 4096


def test_it_says_so_when_the_system_prompt_and_tools_do_not_fit():
    [warning] = ContextCompactor(1000, reserve_tokens=0).process(history(), system=notes(99)).warnings
    assert warning.code == "over-budget"
    assert warning.message.startswith("The system prompt and the tools alone take about")
