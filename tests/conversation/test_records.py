"""With a store, a result that the model has answered is sent the same ever after."""

import copy
import socket
import time
from datetime import timedelta

import pytest
import redis
from support.histories import PROVIDERS, edits, exchange, history, notes, orders, ref_in, results, said
from support.redis_server import RedisServer
from support.stand_ins import UnreliableStore

from tersely import (
    CompressionManager,
    ExpandTool,
    MemoryStore,
    Pipeline,
    RedisStore,
    SQLiteStore,
    StableCompressor,
)
from tersely.content._codecs.encode import Encoder
from tersely.content._codecs.form import Form
from tersely.store import _base

EXPAND = [ExpandTool(MemoryStore()).definition("openai")]
CALLS = [
    ("orders", {}, orders(6)),
    ("notes", {}, notes(60)),
    ("short", {}, notes(9, "sales")),
    ("again", {}, notes(9, "sales") + "\nThat is all."),
]
DAY = 24 * 3600


def stage(store, **options):
    return StableCompressor(store, **{"result_budget": 300, **options})


def grown(messages, *calls):
    return messages + exchange("openai", len(messages), *calls)


def send(compressor, messages, **body):
    result = compressor.process_request({"messages": messages, **body})
    return result.body["messages"], {warning.code for warning in result.warnings}


@pytest.fixture(params=["memory", "sqlite", "redis"])
def reopen(request, tmp_path):
    """Opens the same store again, as another process would."""
    if request.param == "memory":
        store = MemoryStore()
        yield lambda: store
    elif request.param == "sqlite":
        yield lambda: SQLiteStore(tmp_path / "store.db")
    else:
        with RedisServer() as server:
            yield lambda: RedisStore(server.url)


def upgrade(monkeypatch):
    """A release in which every text has another form."""
    monkeypatch.setattr(Encoder, "encode", lambda self, block: Form([block.text[:20]]))


@pytest.mark.parametrize("keeps", ["the originals", "what was sent"])
def test_an_upgrade_changes_only_new_results(reopen, monkeypatch, keeps):
    messages = history(*CALLS, ("one", {}, '{\n  "status": "the parcel is on its way",\n  "days": 3\n}'))
    before = stage(reopen()).process(messages).messages
    assert [text != given for text, given in zip(results(before), results(messages), strict=True)] == [
        *(True, True, False, True, True)
    ]
    upgrade(monkeypatch)
    kept = messages if keeps == "the originals" else before
    after = stage(reopen()).process(grown(kept, ("new", {}, notes(5, "new")))).messages
    assert after[: len(before)] == before
    assert after[-1]["content"] == notes(5, "new")[:20]
    assert reopen().get(ref_in(results(after)[1])) == notes(60)


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize(
    "options", [{"result_budget": 60}, {"result_budget": None}, {"exclude_tools": ["orders", "notes"]}]
)
def test_other_options_apply_only_to_new_results(provider, options):
    store, messages = MemoryStore(), history(*CALLS, provider=provider)
    before = stage(store).process(messages).messages
    new = ("notes", {"page": 2}, notes(60, "night"))
    after = stage(store, **options).process(messages + exchange(provider, 9, new)).messages
    assert after[: len(before)] == before
    assert ("expand ref" in results(after)[-1]) == (options == {"result_budget": 60})


@pytest.mark.parametrize("is_warm", [True, False])
def test_the_expand_tool_comes_and_goes(is_warm):
    store, messages, sent, warned = MemoryStore(), history(), [], []
    warm = stage(store)
    for number, tools in enumerate([[], EXPAND, [], EXPAND]):
        messages = grown(messages, ("notes", {"n": number}, notes(60, "abcd"[number])))
        request, codes = send(warm if is_warm else stage(store), messages, tools=tools)
        sent.append(request)
        warned.append(codes)
    assert edits(sent) == 0
    assert ["expand ref" in text for text in results(sent[-1])] == [False, True, False, True]
    assert warned == [set(), set(), {"cannot-expand"}, set()]


def test_context_management_comes_and_goes():
    compressor, messages, sent, warned = stage(MemoryStore()), history(), [], []
    clearing = {"context_management": {"edits": [{"type": "clear_tool_uses_20250919"}]}}
    for number, body in enumerate([{}, {}, clearing, {}]):
        messages = grown(messages, ("notes", {"n": number}, notes(9)))
        request, codes = send(compressor, messages, **body)
        sent.append(request)
        warned.append(codes)
    assert edits(sent) == 0
    assert ["last shown" in text for text in results(sent[-1])] == [False, True, False, True]
    assert warned == [set(), set(), {"pointers-at-risk"}, set()]


@pytest.mark.parametrize(
    ("settings", "points"),
    [
        ({"edits": [{"type": "clear_thinking_20251015", "keep": "all"}]}, True),
        ({"edits": []}, True),
        ({"edits": [{"type": "clear_thinking_20251015"}, {"type": "compact_20260112"}]}, False),
        ({"edits": [{"type": "something_new"}]}, False),
        ([{"type": "compaction"}], False),
    ],
)
def test_only_edits_that_drop_results_switch_pointers_off(settings, points):
    sent, _ = send(StableCompressor(), history(*CALLS), context_management=settings)
    assert ("last shown" in results(sent)[-1]) == points


@pytest.mark.parametrize("is_warm", [True, False])
def test_another_conversation_never_inherits_a_cut_that_it_cannot_expand(is_warm):
    store, first = MemoryStore(), history(("notes", {}, notes(60)))
    second, warm = grown(first, ("pwd", {}, "/srv")), stage(store)

    def is_cut(messages, **body):
        return "expand ref" in results(send(warm if is_warm else stage(store), messages, **body)[0])[0]

    assert is_cut(first, tools=EXPAND)
    assert not is_cut(second, system="Another agent.")
    assert not is_cut(first)
    assert is_cut(second, tools=EXPAND)
    assert not is_cut(second)


@pytest.mark.parametrize("is_warm", [True, False])
def test_a_cut_outlasts_the_expand_tool_though_the_system_prompt_has_changed_since(is_warm):
    store, messages = MemoryStore(), history(("notes", {}, notes(60)))
    warm, sent = stage(store), []
    for system, tools in [("It is Monday.", EXPAND), ("It is Tuesday.", EXPAND), ("It is Tuesday.", [])]:
        request, warnings = send(warm if is_warm else stage(store), messages, system=system, tools=tools)
        sent.append(request)
        messages = grown(messages, ("pwd", {}, "/srv"))
    assert edits(sent) == 0
    assert warnings == {"cannot-expand"}


def test_every_way_in_has_one_rule_for_cuts():
    messages = history(("notes", {}, notes(60)))
    for compressor in (stage(MemoryStore()), Pipeline(stage(MemoryStore()))):
        for given, is_cut in [({}, True), ({"tools": EXPAND}, True), ({"tools": [{"name": "ls"}]}, False)]:
            assert ("expand ref" in results(compressor.process(messages, **given).messages)[0]) == is_cut


def test_results_outlast_the_loss_of_earlier_messages_where_calls_have_random_ids():
    store, messages = MemoryStore(), history(*CALLS)
    for number, (call, result) in enumerate(zip(messages[1::2], messages[2::2], strict=True)):
        call["tool_calls"][0]["id"] = result["tool_call_id"] = f"call_Zx81kQp0aa7Tn{number}"
    messages.append(said("openai", "assistant", "Done."))
    before = stage(store).process(messages).messages
    trimmed = stage(store, result_budget=60).process(messages[:1] + messages[3:5] + messages[7:]).messages
    assert results(trimmed)[0] == results(before)[1]
    assert "last shown" in results(before)[3] and "last shown" not in results(trimmed)[1]


def test_only_new_leaves_what_was_answered_without_us():
    store, messages = MemoryStore(), history(*CALLS[:2], ("late", {}, orders(7)))
    first = stage(store, only_new=True).process(messages).messages
    assert first[:-1] == messages[:-1] and first[-1] != messages[-1]
    second = stage(store, only_new=True).process(grown(messages, ("pwd", {}, "/srv"))).messages
    assert edits([first, second]) == 0


def test_without_a_record_the_result_is_worked_out_as_ever(reopen):
    messages = [*history(*CALLS), said("openai", "assistant", "Done.")]
    before = stage(reopen()).process(messages).messages
    assert reopen().prune(timedelta(0)) == 1
    assert stage(reopen()).process(messages).messages == before
    assert reopen().get(ref_in(results(before)[1])) == notes(60)


def test_a_running_stage_notices_that_another_process_pruned(reopen):
    running, messages = stage(reopen()), history(*CALLS)
    before = running.process(messages).messages
    reopen().prune(timedelta(0))
    running.process(messages := grown(messages, ("pwd", {}, "/srv")))
    assert reopen().get(ref_in(results(before)[1])) == notes(60)
    assert stage(reopen(), result_budget=60).process(messages).messages[: len(before)] == before


def test_a_damaged_record_counts_as_lost():
    store, messages = MemoryStore(), [*history(*CALLS), said("openai", "assistant", "Done.")]
    before = stage(store).process(messages).messages
    for damage in (b"\xff", b"[]", b'{"parts": [[1]]}'):
        for variants, _ in store._records.values():
            variants.update(dict.fromkeys(variants, damage))
        assert stage(store).process(messages).messages == before


def test_a_result_that_was_not_cut_cannot_be_read_in_the_store_and_record_false_keeps_nothing(tmp_path):
    messages = history(("short", {}, notes(9, "secret")), ("orders", {}, orders(6)))
    for record in (True, False):
        stage(SQLiteStore(tmp_path / f"{record}.db"), record=record).process(messages)
    held = (tmp_path / "True.db").read_bytes()
    assert not any(words in held for words in (b"secret", b"ORD-10003", b"orders"))
    assert not (tmp_path / "False.db").exists()


@pytest.mark.parametrize("kind", ["memory", "sqlite"])
def test_a_record_lasts_thirty_days_after_its_last_use(kind, tmp_path, monkeypatch):
    store = MemoryStore() if kind == "memory" else SQLiteStore(tmp_path / "store.db")
    messages, now = [*history(*CALLS), said("openai", "assistant", "Done.")], time.time()
    running = stage(store)
    before = running.process(messages).messages

    def on_day(day, compressor):
        monkeypatch.setattr(time, "time", lambda: now + day * DAY)
        return compressor.process(messages).messages

    assert on_day(29, running) == before
    assert on_day(58, stage(store, result_budget=60)) == before
    assert on_day(89, stage(store, result_budget=60)) != before
    assert store.get(ref_in(results(before)[1])) == notes(60)


def test_in_redis_records_expire_and_originals_do_not():
    with RedisServer() as server, redis.from_url(server.url) as client:
        stage(RedisStore(server.url)).process(history(*CALLS))
        lives = {(b":sent:" in key, round(client.ttl(key) / DAY)) for key in client.scan_iter()}
    assert lives == {(True, 30), (False, 0)}


class Counting(UnreliableStore):
    def __init__(self):
        super().__init__()
        self.trips = []

    def _read_records(self, *asked):
        self.trips.append("read")
        return super()._read_records(*asked)

    def _write(self, *written):
        self.trips.append("write")
        return super()._write(*written)

    def trips_of(self, compressor, messages):
        self.trips = []
        compressor.process(messages)
        return self.trips


def test_a_request_costs_at_most_one_read_and_one_write():
    store, messages = Counting(), history(*(("notes", {"n": n}, notes(60, "abcde"[n])) for n in range(5)))
    running = stage(store)
    assert store.trips_of(running, messages) == ["read", "write"]
    assert store.trips_of(running, [*messages, said("openai", "assistant", "Done.")]) == ["read", "write"]
    uncut = history(("pwd", {}, "/srv"))
    assert [store.trips_of(running, uncut) for _ in range(2)] == [["read", "write"], []]
    assert store.trips_of(stage(store), messages) == ["read", "write"]
    store.is_down = True
    assert store.trips_of(stage(store), messages) == ["read"]


def test_a_silent_redis_is_waited_for_once():
    calls = [("notes", {"n": n}, notes(60, "abcde"[n])) for n in range(5)]
    with socket.create_server(("127.0.0.1", 0)) as silent:
        store = RedisStore(f"redis://127.0.0.1:{silent.getsockname()[1]}/0?socket_timeout=0.1")
        sent, codes = send(stage(store), grown(history(), *calls), tools=EXPAND)
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()
    assert results(sent) == [text for _, _, text in calls]
    assert codes == {"store-failed"}


def test_an_outage_changes_nothing_that_was_answered_and_is_not_remembered():
    store, messages = UnreliableStore(), history(("notes", {}, notes(60)))
    before = stage(store).process(messages).messages
    store.is_down = True
    restarted, messages = stage(store), grown(messages, ("more", {}, notes(60, "sales")))
    during, codes = send(restarted, messages, tools=EXPAND)
    assert during == before + messages[3:] and codes == {"store-failed"}

    store.is_down = False
    messages = grown(messages, ("last", {}, notes(60, "night")))
    after, codes = send(restarted, messages, tools=EXPAND)
    assert after[:5] == during and "expand ref" in results(after)[2] and not codes
    store._backlog.clear()  # as in another process
    assert send(stage(store), messages, tools=EXPAND)[0] == after


def test_what_was_cut_by_guess_in_an_outage_is_saved_afterwards():
    store, messages = UnreliableStore(), history(("notes", {}, notes(60)), ("pwd", {}, "/srv"))
    store.is_down = True
    [cut, _] = results(stage(store).process(messages).messages)
    store.is_down = False
    stage(store).process(history(("ls", {}, "a.py")))
    assert store.get(ref_in(cut)) == notes(60)


def test_a_running_stage_needs_no_store_to_keep_what_it_sent_under_other_rules():
    running, messages = stage(UnreliableStore()), history(("notes", {}, notes(60)))
    send(running, messages)
    running.store.is_down = True
    assert send(running, grown(messages, ("pwd", {}, "/srv")), tools=EXPAND)[0][:3] == messages


def test_the_stages_of_a_pipeline_share_one_failure():
    store = Counting()
    store.is_down = True
    pipeline = Pipeline(stage(store), stage(store), CompressionManager(store=store))
    assert store.trips_of(pipeline, history(*CALLS)) == ["read"]


def test_a_store_that_cannot_be_written_gets_no_marker():
    class Full(MemoryStore):
        def _write(self, *written):
            raise _base.StoreError("The disk is full.")

    messages = history(("a", {}, notes(60, "a")), ("b", {}, notes(60, "b")))
    assert send(stage(Full()), messages, tools=EXPAND) == (messages, {"store-failed"})


def test_a_store_that_is_no_store_gets_no_marker(tmp_path):
    messages = history(("a", {}, notes(60, "a")), ("b", {}, notes(60, "b")))
    assert send(stage(SQLiteStore(tmp_path)), messages, tools=EXPAND) == (messages, {"store-failed"})


def test_two_texts_that_share_a_short_reference_stay_apart(monkeypatch):
    monkeypatch.setattr(_base, "_SHORT_DIGITS", 1)
    store, calls = MemoryStore(), [("notes", {"n": n}, notes(60, n)) for n in range(14)]
    for messages in (history(*calls[:13]), history(*calls)):
        sent = results(stage(store).process(copy.deepcopy(messages)).messages)
        assert [store.get(ref_in(text)) for text in sent] == results(messages)
