"""`tersely mcp` line by line, with messages that the official SDK would never write."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from click.testing import CliRunner
from support.histories import ref_in
from support.investigation import EXPAND, LOG, ORDERS

import tersely
from tersely.cli import main

pytestmark = pytest.mark.slow

ECHO = """
import sys
for line in sys.stdin.buffer:
    sys.stdout.buffer.write(line)
    sys.stdout.buffer.flush()
"""
# Answers each request with the result that the request itself holds.
OBEY = """
import json, sys
def answer(request):
    return {"jsonrpc": "2.0", "id": request["id"], "result": request["params"]["result"]}
for line in sys.stdin.buffer:
    given = json.loads(line)
    print(json.dumps(list(map(answer, given)) if isinstance(given, list) else answer(given)), flush=True)
"""


@pytest.fixture
def command(tmp_path):
    def command(server, *options):
        own = ["mcp", "--store", str(tmp_path / "cuts.db"), *options]
        return [sys.executable, "-m", "tersely", *own, "--", sys.executable, "-c", server]

    return command


def run(command, data):
    return subprocess.run(command, input=data, capture_output=True, timeout=120)


def start(command):
    """With its input left open: once that closes, a server that owes no answer is soon stopped."""
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def exchange(command, *messages):
    done = run(command, "".join(json.dumps(message) + "\n" for message in messages).encode())
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def request(number, result, method="tools/call", **params):
    params = {"name": "look", "result": result, **params}
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


def texts(*texts, **fields):
    return {"content": [{"type": "text", "text": text} for text in texts], **fields}


def test_other_lines_pass_byte_for_byte(command):
    lines = (
        b'{ "jsonrpc":"2.0", "method":"notifications/new", "params":{"n":1.10,"s":"caf\\u00e9"} }\r\n'
        b'{"jsonrpc":"2.0","id":"asked-by-the-server","result":{"content":[]}}\n'
        b"not JSON \xff\n\n[]\nnull\n"
    )
    with start(command(ECHO)) as relay:
        relay.stdin.write(lines)
        relay.stdin.flush()
        assert b"".join(relay.stdout.readline() for _ in range(lines.count(b"\n"))) == lines
        assert (*relay.communicate(timeout=120), relay.returncode) == (b"", b"", 0)


def test_the_expand_tool_is_on_the_first_page_only(command):
    first, second = exchange(
        command(OBEY),
        request(1, {"tools": [{"name": "a"}], "nextCursor": "2"}, "tools/list"),
        request(2, {"tools": [{"name": "b"}]}, "tools/list", cursor="2"),
    )
    assert [tool["name"] for tool in first["result"]["tools"]] == ["a", EXPAND]
    assert (first["result"]["nextCursor"], second["result"]) == ("2", {"tools": [{"name": "b"}]})


def test_a_batch_and_ids_that_look_alike(command):
    [[tool, other]] = exchange(command(OBEY), [request(1, texts(LOG)), request("1", texts(LOG), "x/y")])
    assert ref_in(tool["result"]["content"][0]["text"])
    assert other["result"] == texts(LOG)


def test_many_large_results_each_reach_their_own_request(command, tmp_path):
    logs = {number: f"run {number}\n{LOG}" for number in range(12)}
    answers = exchange(command(OBEY), *(request(number, texts(log)) for number, log in logs.items()))
    store = tersely.SQLiteStore(tmp_path / "cuts.db")
    assert {a["id"]: store.get(ref_in(a["result"]["content"][0]["text"])) for a in answers} == logs


def test_many_blocks_of_text_keep_to_the_budget(command):
    lines = LOG.splitlines()
    result = texts(*lines, structuredContent={"result": lines})
    [answer] = exchange(command(OBEY, "--result-budget", "2000"), request(1, result))
    [block] = answer["result"]["content"]
    assert tersely.count_tokens(block["text"]) <= 2000
    assert "structuredContent" not in answer["result"]


def test_the_two_copies_become_one_only_if_no_host_then_reads_more(command):
    prose = " ".join(f"Order {order['id']} came to {order['total']} euros." for order in ORDERS)
    given = [
        texts(prose, structuredContent={"orders": ORDERS}),
        texts(LOG, structuredContent={"lines": 912}),
        texts(LOG, structuredContent={"log": LOG, "status": 1}),
    ]
    answers = exchange(command(OBEY), *(request(number, result) for number, result in enumerate(given)))
    retold, counted, repeated = (answer["result"] for answer in sorted(answers, key=lambda a: a["id"]))
    assert retold == given[0]
    [cut] = counted["content"]
    assert ref_in(cut["text"])
    assert counted["structuredContent"] == {"lines": 912}
    assert repeated == texts(repeated["content"][0]["text"], '{"status":1}')
    assert ref_in(repeated["content"][0]["text"])


def test_results_of_odd_shapes_are_forwarded(command):
    odd = [
        {},
        {"content": "text"},
        {"content": [None, {"type": "text"}, {"type": "text", "text": 1}, {"type": "new"}]},
        {"content": [{"type": "text", "text": "ok", "annotations": "none"}]},
        {"resultType": "input_required", "requestState": LOG},
        texts("a \ud800 b", structuredContent=[]),
    ]
    answers = exchange(command(OBEY), *(request(number, result) for number, result in enumerate(odd)))
    assert {answer["id"]: answer["result"] for answer in answers} == dict(enumerate(odd))


def test_when_the_store_is_down_nothing_is_cut(command, tmp_path):
    (tmp_path / "cuts.db").write_text("This is no database. " * 99)
    done = run(command(OBEY), json.dumps(request(1, texts(LOG))).encode() + b"\n")
    assert json.loads(done.stdout)["result"] == texts(tersely.compress(LOG).text)
    assert b"store-failed" in done.stderr


def test_verbose_writes_savings_to_standard_error(command):
    line = json.dumps(request(1, texts(text := json.dumps(ORDERS)))).encode() + b"\n"
    done = run(command(OBEY, "--verbose"), line)
    before, after = map(tersely.count_tokens, (text, json.loads(done.stdout)["result"]["content"][0]["text"]))
    assert done.stderr.decode() == f"tersely: lossless, {before} -> {after} tokens\n"


def test_the_servers_standard_error_and_exit_status_come_through(command):
    with start(command("import sys; print('No token.', file=sys.stderr); sys.exit(7)")) as relay:
        assert relay.wait(120) == 7
        said = relay.stderr.read().decode().splitlines()
    assert said == ["No token.", "tersely: The MCP server exited with status 7."]


@pytest.mark.parametrize("ending", ["hang-up", "signal"])
def test_a_server_that_will_not_stop_is_not_left_behind(command, ending):
    stubborn = (
        "import os, signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); "
        "print(os.getpid(), flush=True); time.sleep(100)"
    )
    with start(command(stubborn)) as relay:
        server = int(relay.stdout.readline())
        relay.stdin.close() if ending == "hang-up" else relay.send_signal(signal.SIGTERM)
        assert relay.wait(60) == 0
    with pytest.raises(ProcessLookupError):
        os.kill(server, 0)


# Answers each request with the text of the result in it, so that no parser of the test's touches a number.
QUOTE = """
import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    print('{"jsonrpc":"2.0","id":%d,"result":%s}' % (asked["id"], asked["params"]["result"]), flush=True)
"""
NUMBERS = ["12345678901234567.89", "1.10", "1E400", "-0", "1e-7", "9" * 5000]


@pytest.mark.parametrize("options", [(), ("--keep-structured",), ("--lossless",)])
def test_numbers_keep_their_digits(command, options):
    data = f'{{"amounts":[{",".join(NUMBERS[:-1])}]}}'
    result = json.dumps(texts(json.dumps(ORDERS, indent=2)))[:-1]
    result += f',"structuredContent":{data},"_meta":{{"n":{NUMBERS[-1]}}}}}'
    listing = '{"tools":[{"name":"pay","inputSchema":{"maximum":12345678901234567.89}}]}'
    lines = (
        json.dumps(message) + "\n" for message in (request(1, result), request(2, listing, "tools/list"))
    )
    called, listed = sorted(
        run(command(QUOTE, *options), "".join(lines).encode()).stdout.decode().splitlines()
    )
    assert len(called) < len(result)
    assert f"[{','.join(NUMBERS[:-1])}]" in called and NUMBERS[-1] in called
    assert "12345678901234567.89" in listed


@pytest.mark.parametrize(("digits", "is_a_copy"), [("1.10", True), ("1.1000000000000000001", False)])
def test_a_structured_copy_goes_only_if_its_numbers_are_in_the_text(command, digits, is_a_copy):
    data = json.dumps({"rate": 1.1, "orders": ORDERS})
    result = f'{json.dumps(texts(data))[:-1]},"structuredContent":{data.replace("1.1,", digits + ",", 1)}}}'
    answer = run(
        command(QUOTE, "--lossless"), json.dumps(request(1, result)).encode() + b"\n"
    ).stdout.decode()
    assert "structuredContent" not in answer if is_a_copy else digits in answer


def test_results_stay_parseable_for_code_and_the_expand_tool_stays_loaded(command):
    tool, result = {"name": "look", "outputSchema": {"type": "object"}}, texts(json.dumps(ORDERS), LOG)
    listed, called = exchange(
        command(OBEY, "--keep-parseable"), request(1, {"tools": [tool]}, "tools/list"), request(2, result)
    )
    theirs, ours = listed["result"]["tools"]
    assert (theirs, called["result"]) == (tool, result)
    assert (ours["name"], ours["_meta"]) == (EXPAND, {"anthropic/alwaysLoad": True})


def test_when_we_are_off_nothing_changes(command, monkeypatch):
    monkeypatch.setenv("TERSELY_OFF", "1")
    listing = {"tools": [{"name": "look", "outputSchema": {}}]}
    answers = exchange(command(OBEY), request(1, listing, "tools/list"), request(2, texts(LOG)))
    assert [answer["result"] for answer in answers] == [listing, texts(LOG)]


def test_the_settings_file_sets_budgets_and_exclusions(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tersely.toml").write_text('exclude_tools = ["exact"]\n[tool_budgets]\nlook = 100')
    answers = exchange(command(OBEY), request(1, texts(LOG)), request(2, texts(LOG), name="exact"))
    cut, exact = (a["result"]["content"][0]["text"] for a in sorted(answers, key=lambda a: a["id"]))
    assert tersely.count_tokens(cut) <= 100 and exact == LOG


def test_the_store_holds_only_the_originals_of_cuts(command, tmp_path):
    exchange(command(OBEY), request(1, texts(LOG)), request(2, texts(json.dumps(ORDERS[:9], indent=2))))
    with closing(sqlite3.connect(tmp_path / "cuts.db")) as db:
        assert db.execute("SELECT data FROM entries").fetchall() == [(LOG.encode(),)]


def test_the_stats_count_results_and_an_expansion_after_a_restart(command, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    answers = exchange(command(OBEY), request(1, texts(LOG)), request(2, texts("ok")))
    cut = max((answer["result"]["content"][0]["text"] for answer in answers), key=len)
    arguments = {"ref": ref_in(cut), "lines": "1-30"}
    [answer] = exchange(command(OBEY), request(1, None, name=EXPAND, arguments=arguments))
    [row] = json.loads(CliRunner().invoke(main, ["stats", "--json"]).output)["tools"]
    spent = tersely.count_tokens(cut) + tersely.count_tokens(answer["result"]["content"][0]["text"])
    assert (row["command"], row["tool"], row["results"], row["cuts"], row["cuts_expanded"]) == (
        "mcp",
        "look",
        2,
        1,
        1,
    )
    assert row["tokens_saved"] == tersely.count_tokens(LOG) - spent


def test_the_expand_tool_alone_answers_requests_and_nothing_else(command):
    alone = command("")[:-4]
    lines = [
        '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-03-26"}}',
        '{"jsonrpc":"2.0","method":"notifications/initialized"}',
        "",
        "not JSON",
        '{"jsonrpc":"2.0","id":2,"method":"resources/list"}',
        '[{"jsonrpc":"2.0","id":3,"method":"ping"}]',
    ]
    begun, garbled, unknown, batch = map(
        json.loads, run(alone, "\n".join(lines).encode()).stdout.splitlines()
    )
    assert begun["result"]["protocolVersion"] == "2025-03-26"
    assert (garbled["error"]["code"], unknown["error"]["code"]) == (-32700, -32601)
    assert batch == [{"jsonrpc": "2.0", "id": 3, "result": {}}]


def test_an_empty_cursor_asks_for_a_later_page(command):
    page = {"id": 1, "method": "tools/list", "params": {"cursor": "", "result": {"tools": []}}}
    assert json.loads(run(command(OBEY), json.dumps(page).encode() + b"\n").stdout)["result"] == {"tools": []}


def test_an_unknown_protocol_version_is_refused(command):
    meta = {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}
    asked = json.dumps({"id": 1, "method": "tools/list", "params": {"_meta": meta}}).encode() + b"\n"
    error = json.loads(run(command("")[:-4], asked).stdout)["error"]
    assert (error["code"], error["data"]) == (
        -32022,
        {"supported": ["2026-07-28"], "requested": "2099-01-01"},
    )
