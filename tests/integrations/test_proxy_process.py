"""The proxy as a service: starting, failing parts, secrets, replicas and stopping."""

import http.client
import json
import os
import select
import signal
import socket
import sqlite3
import ssl
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from inline_snapshot import snapshot
from support.certificates import self_signed
from support.histories import (
    MESSAGES_KEYS,
    PROVIDERS,
    edits,
    exchange,
    history,
    notes,
    orders,
    ref_in,
    results,
    said,
)
from support.proxy import PATHS, PATIENCE, ProxyProcess, RawUpstream, eventually
from support.redis_server import RedisServer
from support.sdk_calls import ask, status_errors

import tersely

pytestmark = pytest.mark.slow

CHAT = PATHS["openai"]
BUDGET = ("--result-budget", "2000")
KEY = "sk-Zq81hush"
needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="child processes are found through /proc")


def request_of(messages, provider="openai"):
    tool = tersely.ExpandTool(tersely.MemoryStore()).definition(provider)
    return json.dumps({"tools": [tool], MESSAGES_KEYS[provider]: messages}).encode()


SMALL = request_of(history(("notes", {}, notes(300))))
LARGE = request_of(history(("notes", {}, notes(5000))))  # goes to a worker process


def children(proxy):
    lists = Path(f"/proc/{proxy.process.pid}/task").glob("*/children")
    return [int(pid) for path in lists for pid in path.read_text().split()]


def workers(proxy):
    return [pid for pid in children(proxy) if b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes()]


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except OSError:
        return True


@pytest.fixture
def upstream():
    with RawUpstream() as server:
        yield server


@pytest.fixture
def proxy(upstream):
    with ProxyProcess(upstream.url, *BUDGET) as proxy:
        yield proxy


@pytest.fixture(scope="module")
def stranded():
    """A proxy whose upstream is down: the port is ours, but nothing listens on it."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with ProxyProcess(f"http://127.0.0.1:{reserved.getsockname()[1]}?key={KEY}") as proxy:
            yield proxy


def test_it_listens_on_loopback_and_is_healthy_without_its_upstream(stranded):
    assert stranded.url == f"http://127.0.0.1:{stranded.port}"
    assert stranded.request("GET", "/_tersely/health").status_code == 200


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("stream", [False, True])
def test_each_sdk_reads_the_502_as_its_providers_own(stranded, provider, stream):
    with pytest.raises(status_errors, match=r"tersely proxy: No reply from .*ConnectError") as caught:
        list(ask(provider, stranded.url, history(provider=provider), stream=stream, key=KEY))
    error = caught.value
    assert error.response.status_code == 502
    if provider == "gemini":
        assert (error.code, error.status) == (502, "UNAVAILABLE")
    else:
        assert error.type == "api_error"
    assert KEY not in str(error) + stranded.log


def test_on_other_paths_the_shape_of_a_502_follows_the_key(stranded):
    def error(path, **headers):
        body = stranded.request("GET", path, headers=headers).json()
        body["error"]["message"] = body["error"]["message"].partition(" from")[0]
        return body

    assert error("/v1/models") == snapshot(
        {"error": {"message": "tersely proxy: No reply", "type": "api_error", "param": None, "code": None}}
    )
    assert error("/v1/models", **{"anthropic-version": "1"}) == snapshot(
        {"type": "error", "error": {"type": "api_error", "message": "tersely proxy: No reply"}}
    )
    assert (
        error("/v1/models", **{"x-goog-api-key": "k"})
        == error("/v1/models?key=k")
        == snapshot({"error": {"code": 502, "message": "tersely proxy: No reply", "status": "UNAVAILABLE"}})
    )


def test_a_warning_is_logged_once_and_counted_every_time(stranded):
    before = stranded.metric("tersely_warnings_total", code="unknown-encoding")
    for _ in range(3):
        stranded.send("POST", CHAT, [("content-encoding", "br")], b"?")
    assert stranded.metric("tersely_warnings_total", code="unknown-encoding") == before + 3
    assert stranded.log.count("unknown-encoding") == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--upstream", "127.0.0.1:{port}"], "must be an http:// or https:// URL"),
        (["--upstream", "http://127.0.0.1:99999"], "must be an http:// or https:// URL"),
        (["--upstream", f"http://me:{KEY}@127.0.0.1:{{port}}"], "no user or password"),
        (["--upstream", "http://127.0.0.1:{port}", "--port", "{port}"], "the proxy's own address"),
        (["--upstream", "{url}", "--port", "{port}"], "Cannot listen on port"),
        (["--upstream", "{url}", "--result-budget", "1"], "at least 50"),
        (["--upstream", "{url}", "--store", "ftp://127.0.0.1:{port}"], "must start with redis://"),
    ],
)
def test_wrong_configuration_is_named_at_once(upstream, tmp_path, arguments, cause):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        arguments = [word.format(port=taken.getsockname()[1], url=upstream.url) for word in arguments]
        command = [sys.executable, "-m", "tersely", "proxy", "--port", "0", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, cwd=tmp_path)
    assert done.returncode == 1
    assert cause in done.stderr
    assert "Traceback" not in done.stderr and KEY not in done.stderr


def test_an_https_upstream_must_have_a_trusted_certificate(tmp_path):
    certificate, key = self_signed(tmp_path)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with RawUpstream(tls) as upstream:
        with ProxyProcess(upstream.url) as proxy:
            reply = proxy.send()
            assert (reply.status, upstream.requests) == (502, [])
            assert b"certificate verify failed" in reply.body
        with ProxyProcess(upstream.url, env={"SSL_CERT_FILE": str(certificate)}) as proxy:
            assert proxy.send().body == b"ok"
            # A connection that breaks below TLS is no reply either.
            upstream.answer = lambda request: os.write(request.socket.fileno(), b"not encrypted at all")
            assert proxy.send().status == 502
            assert "Traceback" not in proxy.log


def test_keys_reach_the_upstream_and_nothing_else(upstream):
    headers = [(name, KEY) for name in ("authorization", "x-api-key", "x-goog-api-key", "api-key", "cookie")]
    answers = [
        lambda request: request.reply(401, body=KEY.encode()),
        lambda request: request.socket.sendall(f"HTTP/1.1 200 OK\r\n{KEY}\r\n\r\n".encode()),
        lambda request: (request.begin(), request.socket.sendall(f"{KEY}\r\n".encode())),
    ]
    with ProxyProcess(f"{upstream.url}/base?code={KEY}") as proxy:
        for upstream.answer in answers:
            for body in (SMALL, LARGE, KEY.encode()):
                with closing(proxy.open("POST", f"{CHAT}?key={KEY}", headers, body)) as client:
                    assert client.getresponse().status in (401, 502, 200)
        metrics = proxy.request("GET", "/_tersely/metrics").text
        proxy.process.terminate()
        proxy.process.wait(PATIENCE)
        written = b"".join(path.read_bytes() for path in proxy.folder.rglob("*") if path.is_file())
    assert {request.target for request in upstream.requests} == {f"/base{CHAT}?code={KEY}&key={KEY}"}
    assert all(set(headers) <= set(request.headers) for request in upstream.requests)
    assert all(sign in written for sign in (b"upstream-failed", b"unknown-format", b"The storage team"))
    assert KEY.encode() not in written + metrics.encode()


FAULT = """
import tersely, tersely.conversation._stages.stable.shrink as stage
def draft(text, real=stage.ParsedText, **options):
    if "ORD-" in text:
        raise {}
    return real(text, **options)
stage.ParsedText = draft
"""


@pytest.mark.parametrize("error", ["RuntimeError(text)", "tersely.InputError(repr(RuntimeError(text)))"])
def test_a_fault_in_the_compressor_sends_the_original_and_logs_none_of_it(upstream, error):
    body = request_of(history(("orders", {}, orders(9))))
    with ProxyProcess(upstream.url, prelude=FAULT.format(error)) as proxy:
        assert proxy.post(CHAT, body).status_code == 200
        assert upstream.requests[0].body == body
        assert "compression-failed" in proxy.log and "RuntimeError" in proxy.log
        assert "ORD-" not in proxy.log


@needs_proc
def test_a_large_result_holds_up_nobody_and_survives_its_worker(proxy, upstream):
    proxy.post(CHAT, LARGE)
    [worker] = workers(proxy)
    upstream.reset()
    upstream.answer = upstream.hold
    with closing(proxy.open("POST", CHAT, body=SMALL)) as streaming:
        stream = upstream.wait_for()
        stream.begin()
        reply = streaming.getresponse()
        upstream.answer = lambda request: request.reply(body=request.body)

        os.kill(worker, signal.SIGSTOP)  # as if this result took for ever
        try:
            stuck = proxy.open("POST", CHAT, body=LARGE)
            rival = proxy.open("POST", CHAT, body=LARGE)
            [quick], _, _ = select.select([stuck.sock, rival.sock], [], [], PATIENCE)
            if quick is stuck.sock:  # either may have been given to the stopped worker
                stuck, rival = rival, stuck
            with closing(rival):
                assert b"expand ref" in rival.getresponse().read()
            stream.chunk(b"still here")
            assert reply.read(10) == b"still here"
            assert b"expand ref" in proxy.post(CHAT, SMALL).content
        finally:
            os.kill(worker, signal.SIGKILL)
        with closing(stuck):
            assert stuck.getresponse().read() == LARGE
    assert proxy.metric("tersely_warnings_total", code="compression-failed") == 1
    assert b"expand ref" in proxy.post(CHAT, LARGE).content


def test_a_store_that_does_not_answer_holds_up_only_those_who_need_it(proxy, upstream):
    upstream.answer = lambda request: request.reply(body=request.body)
    tersely.SQLiteStore(proxy.store_path).put("The file must exist to be locked.")
    no_results = json.dumps({"messages": history()})
    with closing(sqlite3.connect(proxy.store_path, isolation_level=None)) as lock:
        lock.execute("BEGIN EXCLUSIVE")
        with closing(proxy.open("POST", CHAT + "?left", body=SMALL)):
            waiting = proxy.open("POST", CHAT, body=SMALL)
            eventually(lambda: proxy.metric("tersely_active_requests") == 2)
            assert proxy.post(CHAT, no_results).text == no_results
        eventually(lambda: proxy.metric("tersely_active_requests") == 1)
    with closing(waiting):
        assert b"expand ref" in waiting.getresponse().read()
    assert [request.target for request in upstream.requests] == [CHAT, CHAT]


def growing_conversation(provider):
    """Twelve requests, with a new question in the fifth. The last three go to a worker process."""
    outputs = [orders(40), notes(300), "ok", orders(40), notes(400, "search"), notes(30), orders(900)]
    outputs += [notes(300), notes(30), notes(3000, "mail"), orders(40), notes(350, "search")]
    messages = [said(provider, "user", "Who rebuilt the ledger?")]
    for n, output in enumerate(outputs):
        if n == 4:
            messages += [said(provider, "assistant", "Storage."), said(provider, "user", "And on day 77?")]
        messages += exchange(provider, n, (f"tool_{n % 3}", {"page": n}, output))
        if provider == "anthropic":
            messages[-1]["content"][0]["cache_control"] = {"type": "ephemeral", "ttl": "1h"}
        yield request_of(messages, provider)


def test_two_replicas_on_one_redis_send_the_bytes_that_one_would(proxy, upstream):
    turns = list(zip(*map(growing_conversation, PROVIDERS), strict=True))

    def play(choose):
        upstream.reset()
        for n, bodies in enumerate(turns):
            replica = choose(n)
            for provider, body in zip(PROVIDERS, bodies, strict=True):
                assert replica.post(PATHS[provider], body).status_code == 200
        return [request.body for request in upstream.requests]

    def taking_turns(n):
        if n == 7:
            second.kill()
            second.start()
        return (first, second)[n % 2]

    with (
        RedisServer() as redis,
        ProxyProcess(upstream.url, *BUDGET, "--store", redis.url, env={"PYTHONHASHSEED": "1"}) as first,
        ProxyProcess(
            upstream.url, *BUDGET, env={"TERSELY_STORE": redis.url, "PYTHONHASHSEED": "2"}
        ) as second,
    ):
        by_two = play(taking_turns)
        assert by_two == play(lambda n: proxy)
        for at, provider in enumerate(PROVIDERS):
            requests = [json.loads(body)[MESSAGES_KEYS[provider]] for body in by_two[at :: len(PROVIDERS)]]
            assert edits(requests) == 0
            shown = results(requests[-1])
            assert tersely.RedisStore(redis.url).get(ref_in(shown[1])) == notes(300)
            assert "as last shown by" in shown[3]
        assert by_two[-2].count(b'"cache_control": {"type": "ephemeral", "ttl": "1h"}') == 12
        assert "WARNING" not in first.log + second.log


def test_while_redis_is_down_nothing_new_is_cut(upstream):
    upstream.answer = lambda request: request.reply(body=request.body)
    calls = [("notes", {}, notes(300)), ("more", {}, notes(300, "search")), ("last", {}, notes(300, "mail"))]

    def shown(count):
        return results(proxy.post(CHAT, request_of(history(*calls[:count]))).json()["messages"])

    with RedisServer("--requirepass", KEY) as redis:
        url = redis.url.replace("//", f"//:{KEY}@")
        with ProxyProcess(upstream.url, *BUDGET, env={"TERSELY_STORE": url}) as proxy:
            [cut] = shown(1)
            redis.kill()
            assert shown(2) == [cut, notes(300, "search")]
            redis.start()
            *earlier, last = shown(3)
            assert earlier == [cut, notes(300, "search")]
            store = tersely.RedisStore(url)
            assert [store.get(ref_in(text)) for text in (cut, last)] == [notes(300), notes(300, "mail")]
            assert "store-failed" in proxy.log and KEY not in proxy.log


def is_listening(proxy):
    try:
        socket.create_connection(("127.0.0.1", proxy.port)).close()
    except ConnectionError:
        return False
    return True


@needs_proc
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_lets_replies_finish_and_leaves_nothing_behind(proxy, upstream, number):
    assert proxy.request("GET", "/_tersely/health").is_success  # leaves an idle connection
    upstream.answer = upstream.hold
    with closing(proxy.open("POST", CHAT, body=LARGE)) as client:
        call = upstream.wait_for()
        call.begin()
        call.chunk(b"before ")
        started = children(proxy)
        os.killpg(proxy.process.pid, number)  # as a terminal or a service manager does
        eventually(lambda: not is_listening(proxy))
        call.chunk(b"after")
        call.chunk(b"")
        assert client.getresponse().read() == b"before after"
    assert proxy.process.wait(PATIENCE) == 0
    assert started and eventually(lambda: all(map(has_ended, started)))
    assert len(proxy.log.splitlines()) == 1


@pytest.mark.parametrize(("seconds", "signals"), [("0", 1), ("600", 2)], ids=["time is up", "second ctrl-c"])
def test_replies_that_outlast_the_shutdown_end_visibly(upstream, seconds, signals):
    upstream.answer = upstream.hold
    with (
        ProxyProcess(upstream.url, "--shutdown-seconds", seconds) as proxy,
        closing(proxy.open()) as streaming,
    ):
        upstream.wait_for().begin()
        reply = streaming.getresponse()
        with closing(proxy.open("POST", PATHS["anthropic"], body=b'{"messages": []}')) as waiting:
            upstream.wait_for(2)
            for _ in range(signals):
                proxy.process.send_signal(signal.SIGINT)
                eventually(lambda: not is_listening(proxy))
            refusal = waiting.getresponse()
            assert (refusal.status, json.load(refusal)["error"]["type"]) == (503, "api_error")
        with pytest.raises(http.client.IncompleteRead):
            reply.read()
        assert proxy.process.wait(PATIENCE) == 0
        assert "Traceback" not in proxy.log


@needs_proc
def test_workers_end_when_the_proxy_is_killed(proxy):
    proxy.post(CHAT, LARGE)
    started = children(proxy)
    proxy.kill()
    assert started and eventually(lambda: all(map(has_ended, started)))
