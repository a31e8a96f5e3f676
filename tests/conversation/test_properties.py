import asyncio
import copy
import re

from hypothesis import given, settings
from hypothesis import strategies as st
from support.histories import PROVIDERS, edits, exchange, notes, orders, results, said, source
from support.pointer_reader import read
from support.provider_formats import Anthropic, Chat, Gemini, Responses
from support.stand_ins import Summariser

from tersely import CompressionManager, ContextCompactor, MemoryStore, Pipeline, StableCompressor
from tersely.conversation import Request, Transcript
from tersely.conversation._pointers.restore import in_full

quick = settings(max_examples=40)
RULES = dict(zip(PROVIDERS, (Chat, Responses, Anthropic, Gemini), strict=True))
PADDING = re.compile(r"^ +(?=\d+\t)", re.MULTILINE)
POINTER = re.compile(r"^\[… \d+ lines? as last shown by (?!nobody)", re.MULTILINE)

pieces = st.sampled_from(
    [
        notes(12),
        notes(40),
        notes(12, "sales"),
        source(8),
        source(8, "\r\n"),
        *("\n".join(f"{n:4}\t{line}" for n, line in enumerate(source(8).split("\n"), at)) for at in (1, 90)),
        orders(12),
        "retrying\n" * 9,
        '[… 3 lines as last shown by nobody(), from "a" to "b"]',
        'He said "a" to "b", from "c"] \ud800\n' + notes(8),
        "",
    ]
)
outputs = st.lists(pieces | st.text(max_size=20), min_size=1, max_size=3).map("\n".join)
calls = st.tuples(st.sampled_from(["run", "search"]), st.sampled_from([{}, {"q": "mirror"}]), outputs)
turns = st.lists(calls, min_size=1, max_size=3) | st.just("Anything else?")


@st.composite
def requests(draw):
    """A provider, and each request of one growing conversation."""
    provider = draw(st.sampled_from(PROVIDERS))
    sent = [[said(provider, "user", "Check the queue.")]]
    for number, turn in enumerate(draw(st.lists(turns, min_size=3, max_size=8))):
        if isinstance(turn, str):
            sent.append([*sent[-1], said(provider, "assistant", "Done."), said(provider, "user", turn)])
        else:
            sent.append(sent[-1] + exchange(provider, number, *turn))
    return provider, sent


def stable(has_store):
    return StableCompressor(MemoryStore() if has_store else None, result_budget=300)


def compactor(strategy):
    return ContextCompactor(1500, reserve_tokens=0, strategy=strategy, model=Summariser())


stages = st.sampled_from(
    [
        lambda: stable(False),
        lambda: stable(True),
        lambda: CompressionManager(),
        lambda: CompressionManager(token_limit=900, model=Summariser(), store=MemoryStore()),
        lambda: compactor("trim"),
        lambda: compactor("summarize"),
        lambda: Pipeline(stable(False), compactor("hybrid")),
        lambda: Pipeline(stable(True), CompressionManager(model=Summariser())),
    ]
)


@quick
@given(requests(), st.booleans())
def test_the_prefix_never_changes(conversation, has_store):
    _, plain = conversation
    running, kept = stable(has_store), []
    restarted = [stable(has_store).process(request).messages for request in plain]
    assert edits(restarted) == 0
    for request, expected in zip(plain, restarted, strict=True):
        assert running.process(request).messages == expected
        # A loop may also keep what it sent, and add to that.
        kept = running.process(kept + request[len(kept) :]).messages
        assert kept == expected


@quick
@given(requests())
def test_pointers_lose_nothing(conversation):
    messages = conversation[1][-1]
    body = {"messages": messages, "context_management": True}  # so that it gets no pointers
    without = results(stable(False).process_request(body).body["messages"])
    followed = read(stable(False).process(messages).messages)
    assert [PADDING.sub("", text) for text in followed] == [PADDING.sub("", text) for text in without]


@settings(quick, max_examples=120)
@given(requests(), stages)
def test_pairs_stay_whole_and_twice_equals_once(conversation, new_stage):
    provider, plain = conversation
    given_ = copy.deepcopy(plain[-1])
    once = new_stage().process(plain[-1])
    assert plain[-1] == given_
    RULES[provider].check(dict.fromkeys(("messages", "input", "contents"), once.messages))
    assert once.messages[0] == given_[0]
    assert new_stage().process(once.messages).messages == once.messages
    assert asyncio.run(new_stage().aprocess(plain[-1])) == once
    for _, texts, _ in in_full(Transcript(once.messages)):
        assert not POINTER.search("".join(texts)), "a pointer dangles"


@quick
@given(requests(), st.sampled_from(["trim", "summarize", "hybrid"]))
def test_the_budget_holds(conversation, strategy):
    stage = compactor(strategy)
    result = stage.process(stable(False).process(conversation[1][-1]).messages)
    request = Request(result.messages)
    assert sum(stage._size(view, request) for view in request.transcript.views) <= 1500
