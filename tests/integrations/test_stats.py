"""What `tersely stats` and the proxy's metrics say, against what was really sent."""

import json
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import httpx2
import pytest
from click.testing import CliRunner
from inline_snapshot import snapshot
from support.histories import FORMATS, MESSAGES_KEYS, exchange, history, notes, orders, results, said
from support.proxy import PATHS, PATIENCE, ProxyProcess, RawUpstream

import tersely
from tersely import count_tokens
from tersely.cli import main
from tersely.integrations import stats
from tersely.integrations.proxy import running

CHAT = PATHS["openai"]
CALLS = [("orders", {}, orders(12)), ("notes", {"topic": "ledger"}, notes(300)), ("clock", {}, "noon")]


@pytest.fixture(autouse=True)
def data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))


@pytest.fixture
def upstream():
    with RawUpstream() as server:
        yield server


def shown(*options):
    done = CliRunner().invoke(main, ["stats", *options])
    assert done.exit_code == 0, done.output
    return json.loads(done.output) if "--json" in options else done.output


def by_tool(data):
    return {row["tool"]: row for row in data["tools"]}


def body_of(messages, provider="openai"):
    tools = [tersely.ExpandTool(tersely.MemoryStore()).definition(provider)]
    offered = {"toolConfig": {"tools": tools}} if provider == "bedrock" else {"tools": tools}
    return json.dumps({MESSAGES_KEYS[provider]: messages, **offered})


def play(upstream, requests, provider="openai", path=None):
    stage = tersely.StableCompressor(tersely.MemoryStore(), result_budget=500)
    with running(upstream.url, stage, command="launch") as proxy, httpx2.Client(timeout=PATIENCE) as client:
        for messages in requests:
            client.post(proxy.url + (path or PATHS[provider]), content=body_of(messages, provider))
    return proxy


def growing(calls, provider="openai"):
    return [history(*calls[:count], provider=provider) for count in range(len(calls) + 1)]


def expanding(ref, lines):
    return "mcp__t__tersely_expand", {"ref": ref, "lines": lines}, notes(20, lines)


@pytest.mark.parametrize("provider", FORMATS)
def test_a_result_saves_tokens_each_time_it_is_sent_and_is_one_result(upstream, provider):
    proxy = play(upstream, growing(CALLS, provider), provider)
    table, cut, _ = results(json.loads(upstream.requests[-1].body)[MESSAGES_KEYS[provider]])
    saved = (
        3 * (count_tokens(orders(12)) - count_tokens(table)),
        2 * (count_tokens(notes(300)) - count_tokens(cut)),
    )
    data = shown("--json")
    assert {
        name: (row["results"], row["cuts"], row["tokens_saved"]) for name, row in by_tool(data).items()
    } == {
        "orders": (1, 0, saved[0]),
        "notes": (1, 1, saved[1]),
        "clock": (1, 0, 0),
    }
    [day] = data["days"]
    assert (day["day"], day["command"], day["requests"]) == (time.strftime("%Y-%m-%d"), "launch", 4)
    assert day["tokens_saved"] == proxy.saving.tokens_saved == sum(saved)


def test_shares_are_of_whole_requests(upstream):
    task = notes(400, "task")
    messages = history(("orders", {}, orders(40)), task=task)
    with ProxyProcess(upstream.url) as proxy:
        proxy.post(CHAT, json.dumps({"messages": messages, "tools": [{"description": notes(100, "tool")}]}))
        before, after = (proxy.metric(f"tersely_request_{way}put_tokens_total") for way in ("in", "out"))
        [whole] = proxy.stats()["commands"]
    [table] = results(json.loads(upstream.requests[0].body)["messages"])
    assert (whole["tokens_before"], whole["tokens_after"]) == (before, after)
    assert before == pytest.approx(sum(map(count_tokens, (task, orders(40), notes(100, "tool")))), rel=0.02)
    assert before - after == count_tokens(orders(40)) - count_tokens(table)


def test_an_expansion_counts_against_the_tool_that_was_cut(upstream):
    ref = tersely.MemoryStore().put(notes(300))
    calls = [*CALLS, ("logs", {}, notes(300, "logs")), expanding(ref, "1-20"), expanding(ref, "21-40")]
    proxy = play(upstream, growing(calls))
    tools = by_tool(shown("--json"))
    assert {name: (row["cuts"], row["cuts_expanded"]) for name, row in tools.items()} == {
        "notes": (1, 1),
        "logs": (1, 0),
        "orders": (0, 0),
        "clock": (0, 0),
    }
    answers = 2 * count_tokens(calls[-2][2]) + count_tokens(calls[-1][2])
    assert answers < tools["notes"]["expanded_tokens"] < answers + 3 * 30  # and the calls
    cut = results(json.loads(upstream.requests[-1].body)["messages"])[1]
    gross = 5 * (count_tokens(notes(300)) - count_tokens(cut))
    assert tools["notes"]["tokens_saved"] == gross - tools["notes"]["expanded_tokens"]
    assert proxy.saving.tokens_saved == sum(row["tokens_saved"] for row in tools.values())
    # The two requests that only carried an expansion would not have been made.
    key = ("", 0, stats.WITHOUT_US, "cached")
    assert proxy.saving.bill[key] == play(upstream, growing(calls[:-2])).saving.bill[key]


def test_the_expansion_of_anothers_cut_is_left_to_them(upstream):
    cut = tersely.compress(notes(300), budget=100, store=tersely.MemoryStore())
    saving = play(upstream, growing([("bash", {}, cut.text), expanding(cut.ref, "1-20")])).saving
    assert (saving.tokens_saved, saving.cuts, saving.cuts_expanded) == (0, 0, 0)


def test_the_bill_is_the_one_that_replay_estimates(upstream, tmp_path):
    calls = [(f"orders_{n}", {}, orders(10, start=100 * n)) for n in range(6)]
    requests = growing(calls)
    stage = tersely.StableCompressor()
    with running(upstream.url, stage, command="proxy") as proxy, httpx2.Client(timeout=PATIENCE) as client:
        for messages in requests:
            client.post(proxy.url + CHAT, json={"messages": messages})
    (tmp_path / "run.json").write_text(json.dumps([*requests[-1], said("openai", "assistant", "Done.")]))
    replayed = json.loads(CliRunner().invoke(main, ["replay", "--json", str(tmp_path / "run.json")]).stdout)
    bills = {strategy["key"]: strategy["bill"] for strategy in replayed["strategies"]}
    bill = shown("--json")["commands"][0]["bill"]
    assert (bill["before"], bill["after"]) == pytest.approx((bills["nothing"], bills["stable"]))


def test_a_request_that_is_repeated_brings_no_new_cut(upstream):
    saving = play(upstream, [history(CALLS[1])] * 2).saving
    assert (saving.requests, saving.results, saving.cuts) == (2, 1, 1)
    assert (
        saving.bill["", 0, "Results of notes", "cached"] == saving.bill["", 0, "Results of notes", "written"]
    )


def test_refused_requests_and_token_counts_save_nothing(upstream):
    play(upstream, growing(CALLS, "anthropic"), "anthropic", "/v1/messages/count_tokens")
    upstream.answer = lambda request: request.reply(429)
    assert play(upstream, growing(CALLS)).summary() == "No request to a model was counted."
    assert shown().startswith("Nothing has been counted yet.")


def test_a_worker_process_and_the_main_one_count_alike(upstream):
    small = history(CALLS[0])
    large = small + exchange("openai", 1, ("notes", {}, notes(5000)))
    with ProxyProcess(upstream.url, "--result-budget", "500") as proxy:
        for messages in (small, large):
            proxy.post(CHAT, body_of(messages))
        [theirs] = proxy.stats()["commands"]
    play(upstream, [small, large])
    assert shown("--json")["commands"] == [theirs | {"command": "launch"}]


def test_only_counts_and_tool_names_are_kept(upstream):
    play(upstream, growing(CALLS))
    ref = tersely.MemoryStore().put(notes(300))
    stats.record_result("run", "pytest", 900, 100, ref)
    kept = Path(stats.location()).read_bytes()
    assert b"orders" in kept and Path(stats.location()).stat().st_mode & 0o077 == 0
    assert not any(word.encode() in kept for word in ("ORD-", "ledger", "storage", "went wrong", ref[1:]))


def test_a_locked_file_holds_up_no_request_and_loses_no_count(upstream):
    stats.record_result("run", "ls", 1, 1)
    with (
        running(upstream.url, tersely.StableCompressor(), command="proxy") as proxy,
        closing(sqlite3.connect(stats.location(), isolation_level=None)) as lock,
    ):
        lock.execute("BEGIN EXCLUSIVE")
        assert httpx2.post(proxy.url + CHAT, content=body_of(history(CALLS[0]))).status_code == 200
        stats.record_result("run", "ls", 1, 1)  # gives up
    assert by_tool(shown("--json"))["orders"]["results"] == 1


def test_a_damaged_file_fails_only_the_command_that_shows_it(upstream):
    Path(stats.location()).parent.mkdir()
    Path(stats.location()).write_text("This is no database. " * 99)
    stats.record_result("run", "ls", 1, 1)
    assert play(upstream, growing(CALLS)).saving.requests == 4
    done = CliRunner().invoke(main, ["stats"])
    assert done.exit_code == 1 and stats.location() in done.output and "Delete it" in done.output


def test_writers_at_the_same_time_add_up():
    with ThreadPoolExecutor(4) as pool:
        written = list(pool.map(lambda _: stats.record("run", {"ls": stats.Counts(results=1)}), range(20)))
    assert by_tool(shown("--json"))["ls"]["results"] == sum(written) > 1


def test_the_tables():
    whole = stats.Counts(requests=40, tokens_before=900_000, tokens_after=810_000)
    amounts = {stats.WITHOUT_US: (850_000, 50_000), "Results of Bash": (767_000, 43_000)}
    for name, (cached, written) in amounts.items():
        whole.bill |= {("", 0, name, "cached"): cached, ("", 0, name, "written"): written}
    bash = stats.Counts(results=31, tokens_before=400_000, tokens_after=310_000, cuts=4, cuts_expanded=1)
    stats.record("launch", {stats.WHOLE_REQUESTS: whole, "Bash": bash})
    stats.record_result("run", "make\x1b[2J", 5000, 2000, "r123456789012345")
    for ref in ("r123456789012345", "r123456789012345", "r999999999999999"):
        stats.record_expansion(ref, 1800)
    assert shown().replace(time.strftime("%Y-%m-%d"), "YYYY-MM-DD") == snapshot("""\
Day         Command  Requests   Tokens   Saved    Share   Bill
YYYY-MM-DD  launch         40  900,000  90,000    10.0%  11.6%
YYYY-MM-DD  run             -    5,000    -600  -12.0%*      -
All days    launch         40  900,000  90,000    10.0%  11.6%
All days    run             -    5,000    -600  -12.0%*      -

Tool      Command  Results   Tokens   Saved  Of requests  Cuts  Expanded
Bash      launch        31  400,000  90,000        10.0%     4   1 (25%)
make?[2J  run            1    5,000    -600            -     1  1 (100%)

The input bill is for       Cost   Share
Results of Bash          130,450  100.0%
All                      130,450  100.0%

Tokens: input as it would have been without tersely. Saved: net of expansions.
Share: of whole requests, where a result counts each time it is sent. Bill: of the input
  bill.
What was sent is priced from the provider's own usage for 0 of 40 requests, and estimated
  for any others. What was not sent, and so each saving, is an estimate.
Costs are in tokens at the input price, since not every model's price is known. If it is
  not, a cache read costs 0.1 and a write 1.25 times that.
* An upper bound, of tool results only, each counted once. `mcp` and `run` never see the
  requests, and an agent would have truncated very long output by itself.
Where most cuts are expanded, raise that tool's budget or exclude it in tersely.toml.

The step that would save most: set a lower budget for Bash, whose results are 100% of this
  bill. Cuts need the expand tool.
""")
