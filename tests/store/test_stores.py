"""What all three stores do."""

import copy
import multiprocessing
import re
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from datetime import timedelta

import pytest
import redis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.histories import notes
from support.redis_server import RedisServer

import tersely
from tersely.store import _base

HOUR = timedelta(hours=1)


@pytest.fixture(scope="module")
def redis_url():
    with RedisServer() as server:
        yield server.url


@pytest.fixture(params=["memory", "sqlite", "redis"])
def make(request, tmp_path):
    """Opens a namespace of one empty store."""
    if request.param == "memory":
        return tersely.MemoryStore
    if request.param == "sqlite":
        return lambda **options: tersely.SQLiteStore(tmp_path / "store.db", **options)
    url = request.getfixturevalue("redis_url")
    with redis.Redis.from_url(url) as client:
        client.flushall()
    return lambda **options: tersely.RedisStore(url, **options)


shared = pytest.mark.parametrize("make", ["sqlite", "redis"], indirect=True)


@pytest.fixture
def wait(monkeypatch):
    def advance(age):
        later = time.time() + age.total_seconds()
        monkeypatch.setattr(time, "time", lambda: later)

    return advance


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a\r\nb\r\n",
        "\ufeffbom",
        "nul\0byte",
        "lone \ud800",
        "\ud83d\ude00",
        "退款 😀",
        "007",
        "x" * 3_000_000,
    ],
    ids=range(9),
)
def test_text_comes_back_exactly(make, text):
    store = make()
    assert store.get(store.put(text)) == text


@settings(max_examples=30, suppress_health_check=list(HealthCheck))
@given(st.text(st.characters(exclude_categories=())))
def test_any_text_comes_back_under_the_same_ref_in_every_store(make, text):
    store = make()
    ref = store.put(text)
    assert re.fullmatch(r"r\d{15}", ref)
    assert ref == store.put(text) == tersely.MemoryStore().put(text)
    assert store.get(ref) == text


@pytest.mark.parametrize("ref", ["r000000000000000", "", "*", "r1' OR '1'='1", "note:k", "\ud800", None, 7])
def test_a_miss_says_to_run_the_tool_again(make, ref):
    store = make()
    store.put("something else")
    store._remember("k", "a summary")
    with pytest.raises(tersely.UnknownRefError, match="Run the tool again"):
        store.get(ref)


def test_wrong_arguments_are_refused(make):
    for namespace in ("", None, "two\nlines", "\ud800"):
        with pytest.raises(tersely.ConfigError, match="namespace"):
            make(namespace=namespace)
    for age in (30, -HOUR):
        with pytest.raises(tersely.ConfigError, match="older_than"):
            make().prune(age)
    with pytest.raises(tersely.InputError, match="bytes"):
        make().put(b"text")


def test_texts_that_share_a_short_ref_both_come_back(make, monkeypatch):
    monkeypatch.setattr(_base, "_SHORT_DIGITS", 1)
    store = make()
    texts = [f"text {n}" for n in range(12)]
    assert [store.get(ref) for ref in [store.put(text) for text in texts]] == texts


def test_odd_namespaces_never_meet(make):
    names = [
        "a",
        "A",
        "a ",
        "a:",
        "a:note",
        "a%3A",
        "a*",
        "*",
        "?",
        "[a]",
        "\\a",
        "%",
        "_",
        "{a}",
        "é",
        "1",
        "01",
    ]
    stores = [make(namespace=name) for name in names]
    refs = [store.put(f"billing retry plan of {store.namespace}") for store in stores]
    for store in stores:
        assert store._remember("k", store.namespace) == store.namespace
        assert store._remember("note:k", store.namespace) == store.namespace
    for store, own in zip(stores, refs, strict=True):
        assert store.get(own) == f"billing retry plan of {store.namespace}"
        for ref in set(refs) - {own}:
            with pytest.raises(tersely.UnknownRefError):
                store.get(ref)
        assert store.prune(timedelta(0)) == 3


def test_pruning_goes_by_the_last_save(make, wait):
    store = make()
    old, renewed = store.put("old"), store.put("renewed")
    wait(2 * HOUR)
    store.put("renewed")
    assert store.prune(timedelta.max) == 0
    assert store.prune(HOUR) == 1
    assert store.get(renewed) == "renewed"
    with pytest.raises(tersely.UnknownRefError):
        store.get(old)
    assert store.put("old") == old


def test_the_first_summary_wins(make):
    store = make()
    assert store._recall("k") is None
    with ThreadPoolExecutor(8) as pool:
        [winner] = set(pool.map(lambda n: store._remember("k", f"summary {n}"), range(8)))
    assert store._recall("k") == winner


def test_a_damaged_entry_is_never_returned(make):
    store = make()
    ref = tersely.MemoryStore().put("the truth")
    store._add(ref, b"the trut\xff")
    store._add("note:k", b"\xff")
    for read in (lambda: store.get(ref), lambda: store._recall("k")):
        with pytest.raises(tersely.StoreError, match="damaged"):
            read()
    assert store.get(store.put("the truth")) == "the truth"


def test_a_copy_shares_its_entries(make):
    store = make()
    assert store.get(copy.deepcopy(store).put("text")) == "text"


def test_many_threads(make):
    store = make()
    texts = [f"text {n % 60}" for n in range(120)]
    with ThreadPoolExecutor(60) as pool:
        assert list(pool.map(lambda text: store.get(store.put(text)), texts)) == texts


@shared
def test_other_processes_share_it(make):
    store = make(namespace="team")
    texts = [f"text {n % 20}" for n in range(40)]
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        refs = list(pool.map(store.put, texts))
    assert [store.get(ref) for ref in refs] == texts


@shared
def test_a_marker_resolves_after_a_year_and_a_restart(make, wait):
    result = tersely.compress(notes(300), budget=200, store=make())
    wait(timedelta(days=365))
    assert notes(300).split("\n")[149] in tersely.expand(make(), result.ref, lines="150-150")
