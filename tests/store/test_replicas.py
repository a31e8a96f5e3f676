"""Replicas that share a real Redis send the same bytes, and every reference on show resolves."""

import random
import re
import time
from contextlib import ExitStack
from datetime import timedelta

import pytest
import redis
from support.histories import exchange, history, notes, orders, ref_in, results, said
from support.redis_server import RedisServer, free_port

from tersely import CompressionManager, ExpandTool, MemoryStore, RedisStore, SQLiteStore, StableCompressor
from tersely.store import BoundedStore

DAY = 24 * 3600
EXPAND = [ExpandTool(MemoryStore()).definition("openai")]


def replica(url):
    return StableCompressor(RedisStore(url), result_budget=200)


class Clock:
    def __init__(self, monkeypatch):
        self.now = time.time()
        monkeypatch.setattr(time, "time", lambda: self.now)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("keeps_originals", [True, False])
def test_random_conversations_through_outages_restarts_and_pruning(seed, keeps_originals, monkeypatch):
    """A replica that cannot reach the store must guess at what it has not seen, so it is not asked to."""
    chance, clock = random.Random(seed), Clock(monkeypatch)
    with RedisServer("--appendonly", "yes", "--appendfsync", "always") as server:
        replicas, store = [replica(server.url), replica(server.url)], RedisStore(server.url)
        messages, sent, last = [said("openai", "user", f"Task {seed}.")], [], 0
        for number in range(40):
            clock.now += DAY
            event = chance.choice(["outage", "restart", "prune", "empty", "", ""]) if number else ""
            if event == "outage":
                server.kill()
            elif event == "empty" and keeps_originals and "outage" not in str(messages):
                redis.from_url(server.url).flushall()
            else:
                last = chance.randrange(2)
            if event == "restart":
                replicas[last] = replica(server.url)
            if event == "prune":
                store.prune(timedelta(days=10))
            result = replicas[last].process(messages, tools=EXPAND)
            assert result.messages[: len(sent)] == sent, (number, event)
            assert [warning.code for warning in result.warnings] == ["store-failed"] * (event == "outage")
            sent = result.messages
            if event == "outage":
                server.start()
            for ref in re.findall(r"expand ref (r\d+)", str(sent)):
                assert store.get(ref), (number, event)
            text = chance.choice([notes(60, f"site {number}"), notes(9), orders(5, number), notes(70)])
            messages = [*(messages if keeps_originals else sent)]
            messages += exchange("openai", number, ("look", {"n": number, "after": event}, text))
        assert str(sent).count("expand ref") > 3


def test_a_result_sent_whole_in_an_outage_stays_whole_on_another_replica():
    with RedisServer("--appendonly", "yes", "--appendfsync", "always") as server:
        first, second, messages = replica(server.url), replica(server.url), history()
        first.process(messages, tools=EXPAND)
        server.kill()
        messages += exchange("openai", 1, ("look", {}, notes(300)))
        assert first.process(messages, tools=EXPAND).messages == messages
        server.start()
        later = messages + exchange("openai", 2, ("look", {"n": 2}, notes(300, "sales")))
        old, new = results(second.process(later, tools=EXPAND).messages)
        assert old == notes(300) and "expand ref" in new


def test_a_store_that_comes_back_empty_gets_the_original_again():
    with RedisServer() as server:
        stage, messages = replica(server.url), history(("look", {}, notes(60)))
        [cut] = results(stage.process(messages).messages)
        server.kill()
        server.start()
        assert results(stage.process(messages).messages) == [cut]
        assert stage.store.get(ref_in(cut)) == notes(60)


@pytest.mark.parametrize("new_stage", [StableCompressor, lambda store: CompressionManager(store=store)])
@pytest.mark.parametrize("role", ["tool", "user"])
def test_any_reference_that_a_request_carries_is_renewed(new_stage, role, tmp_path, monkeypatch):
    clock, store = Clock(monkeypatch), SQLiteStore(tmp_path / "store.db")
    carried, unused = store.put(notes(60)), store.put(notes(61))
    marker = f"[… full text: expand ref {carried}]"
    messages = history(("look", {}, marker)) if role == "tool" else history(task=marker)
    stage = new_stage(store)
    for _ in range(4):
        clock.now += 20 * DAY
        stage.process(messages)
        store.prune(timedelta(days=30))
    assert store.get(carried) == notes(60)
    with pytest.raises(LookupError):
        store.get(unused)


def test_the_same_job_again_and_again_leaves_no_large_record():
    with RedisServer() as server, redis.from_url(server.url) as client:
        for run in range(100):
            messages = history(("now", {}, f"It is run {run}."), ("list", {}, orders(6)))
            replica(server.url).process(messages)
        assert max(map(client.hlen, client.scan_iter())) == 33


def test_an_adapters_default_store_forgets_what_was_used_longest_ago(monkeypatch):
    clock, store, refs = Clock(monkeypatch), BoundedStore(40_000), []
    for number in range(40):
        clock.now += 3600
        sent = StableCompressor(store, result_budget=100).process(history(("look", {}, notes(60, number))))
        refs.append(ref_in(results(sent.messages)[0]))
    assert store.get(refs[-1]) and store._read(refs[0]) is None


@pytest.fixture
def cluster():
    with ExitStack() as stack:
        options = ("--cluster-enabled", "yes", "--cluster-require-full-coverage", "no")
        buses = [free_port() for _ in range(3)]
        nodes = [stack.enter_context(RedisServer(*options, "--cluster-port", str(bus))) for bus in buses]
        clients = [stack.enter_context(redis.from_url(node.url)) for node in nodes]
        for number, client in enumerate(clients):
            client.execute_command(
                "CLUSTER", "ADDSLOTSRANGE", number * 5462, min(number * 5462 + 5461, 16383)
            )
            client.execute_command("CLUSTER", "MEET", "127.0.0.1", nodes[0].port, buses[0])
        deadline = time.monotonic() + 60
        while not all(_is_ready(client) for client in clients):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        yield nodes


def _is_ready(client):
    info = client.execute_command("CLUSTER INFO")
    return info["cluster_state"] == "ok" and info["cluster_slots_assigned"] == "16384"


def test_a_cluster_through_any_of_its_nodes_and_with_one_killed(cluster):
    messages = history(*(("look", {"n": n}, notes(60, f"site {n}")) for n in range(12)))
    messages += [said("openai", "assistant", "Read."), said("openai", "user", "Go on.")]
    stage = replica(cluster[0].url)
    sent = stage.process(messages).messages
    other = RedisStore(cluster[1].url)
    assert [other.get(ref_in(text)) for text in results(sent)] == results(messages)
    assert all(redis.from_url(node.url).dbsize() for node in cluster)
    assert other.prune(timedelta(0)) == 12
    assert not any(redis.from_url(node.url).dbsize() for node in cluster)
    assert stage.process(messages).messages == sent
    assert StableCompressor(other, result_budget=90).process(messages).messages == sent

    cluster[2].kill()
    new = exchange("openai", 20, ("look", {"n": 20}, notes(60, "night")))
    result = stage.process(messages + new)
    assert result.messages == sent + new
    assert [warning.code for warning in result.warnings] == ["store-failed"]

    cluster[2].start()
    deadline, later = time.monotonic() + 60, [*messages, *new, said("openai", "assistant", "Done.")]
    while (result := stage.process(later)).warnings:
        assert time.monotonic() < deadline
        time.sleep(0.1)
    assert result.messages[:-1] == sent + new
    assert [other.get(ref_in(text)) for text in results(sent)] == results(messages)
