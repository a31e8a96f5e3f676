"""The proxy as an HTTP relay: what goes in comes out."""

import gzip
import http.client
import json
import random
import socket
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from support.histories import history, orders, results
from support.proxy import PATHS, PATIENCE, ProxyProcess, RawUpstream, eventually

CHAT = PATHS["openai"]
LIMIT = 1 << 20
COMPRESSIBLE = json.dumps({"messages": history(("orders", {}, orders(30)))}).encode()
KEY = "sk-Zq81hush"


@pytest.fixture(scope="module")
def other_host():
    with RawUpstream() as server:
        yield server


@pytest.fixture(scope="module")
def server():
    with RawUpstream() as server:
        yield server


@pytest.fixture(scope="module")
def proxy(server, other_host):
    names = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy")
    env = dict.fromkeys(names, other_host.url) | {"NO_PROXY": "", "no_proxy": ""}
    with ProxyProcess(server.url + "/base/", "--max-body-mb", "1", env=env) as proxy:
        yield proxy


@pytest.fixture(autouse=True)
def upstream(server, proxy, other_host):
    logged = len(proxy.log)
    yield server
    eventually(lambda: proxy.metric("tersely_active_requests") == 0)
    server.reset()
    assert other_host.connections == 0
    assert " ERROR " not in proxy.log[logged:]


@pytest.mark.parametrize(
    ("method", "target", "body"),
    [
        ("GET", "/", None),
        ("GET", "/health", None),
        ("GET", "/metrics", None),
        ("GET", "/v1/models?after=a%20b+c&x=%2f&x=&flag&q=[1]|{2}", None),
        ("GET", "/v1//models/org%2Fname/caf%C3%A9/./v1..2/%zz", None),
        ("GET", CHAT, COMPRESSIBLE),
        ("PUT", CHAT, COMPRESSIBLE),
        ("POST", "/v1/messages/batches", COMPRESSIBLE),
        ("POST", "/v1/files", random.Random(0).randbytes(LIMIT)),
        ("POST", "/v1/responses/resp_1/cancel", b""),
        ("PATCH", "/v1/things/1", b"\xff\x00"),
        ("DELETE", "/v1/files/1", None),
        ("OPTIONS", CHAT, None),
        ("PURGE", "/cache", None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_paths_and_methods_go_byte_for_byte(proxy, upstream, method, target, body):
    assert proxy.send(method, target, body=body).body == b"ok"
    [got] = upstream.requests
    assert (got.method, got.target, got.body) == (method, "/base" + target, body or b"")
    length = [] if body is None else [("content-length", str(len(body)))]
    assert got.headers == [("host", upstream.address), *length]


def test_request_headers_keep_their_order_and_lose_only_those_of_the_connection(proxy, upstream):
    kept = [("authorization", f"Bearer {KEY}"), ("x-twice", "1"), ("x-name", "caf\xe9"), ("x-twice", "2")]
    dropped = [("Connection", "X-Hop"), ("X-Hop", "1"), ("Proxy-Authorization", "a"), ("TE", "trailers")]
    proxy.send(headers=dropped + kept)
    assert upstream.requests[0].headers == [("host", upstream.address), *kept]


def test_a_body_in_chunks_is_compressed_and_sent_with_its_length(proxy, upstream):
    proxy.post(CHAT, iter([COMPRESSIBLE[:100], COMPRESSIBLE[100:]]))
    [got] = upstream.requests
    assert "transfer-encoding" not in dict(got.headers)
    assert "ORD-10029" in results(json.loads(got.body)["messages"])[0]
    assert len(got.body) < len(COMPRESSIBLE) / 2


def test_a_client_that_waits_to_be_asked_for_its_body(proxy, upstream):
    headers = [("Expect", "100-continue"), ("Content-Length", 5)]
    with closing(proxy.open("POST", "/v1/files", headers)) as client:
        assert client.sock.recv(100).startswith(b"HTTP/1.1 100 ")
        client.send(b"hello")
        assert client.getresponse().read() == b"ok"
    assert upstream.requests[0].body == b"hello"


@pytest.mark.parametrize(("name", "module"), [("gzip", gzip), ("GZIP", gzip), ("deflate", zlib)])
def test_an_encoded_body_is_compressed_inside_its_encoding(proxy, upstream, name, module):
    proxy.send("POST", CHAT, body=COMPRESSIBLE)
    proxy.send("POST", CHAT, [("content-encoding", name)], module.compress(COMPRESSIBLE))
    plain, encoded = upstream.requests
    assert module.decompress(encoded.body) == plain.body != COMPRESSIBLE
    assert ("content-encoding", name) in encoded.headers


@pytest.mark.parametrize(
    ("header", "body", "code"),
    [
        (("content-encoding", "gzip"), gzip.compress(b'{"messages": []}', 1), None),
        (("content-encoding", "gzip"), gzip.compress(COMPRESSIBLE)[:-9], "unknown-encoding"),
        (("content-encoding", "gzip"), gzip.compress(COMPRESSIBLE) * 2, "unknown-encoding"),
        (("content-encoding", "gzip"), COMPRESSIBLE, "unknown-encoding"),
        (("content-encoding", "zstd"), b"\x28\xb5\x2f\xfd", "unknown-encoding"),
        (("content-digest", "sha-256=:abc:"), COMPRESSIBLE, "signed-body"),
        (("authorization", "AWS4-HMAC-SHA256 Credential=a, Signature=b"), COMPRESSIBLE, "signed-body"),
    ],
    ids=["nothing to gain", "truncated", "two members", "not gzip", "zstd", "digest", "aws signature"],
)
def test_a_body_that_cannot_or_need_not_change_goes_as_it_came(proxy, upstream, header, body, code):
    labels = {"code": code} if code else {}
    before = proxy.metric("tersely_warnings_total", **labels)
    proxy.send("POST", CHAT, [header], body)
    assert upstream.requests[0].body == body
    assert proxy.metric("tersely_warnings_total", **labels) - before == bool(code)


@pytest.mark.parametrize("status", [200, 201, 400, 401, 404, 413, 429, 500, 502, 529])
def test_status_headers_and_body_come_back(proxy, upstream, status):
    headers = [
        ("retry-after", "7"),
        ("x-ratelimit-remaining-tokens", "12"),
        ("anthropic-ratelimit-requests-reset", "2026-01-01T00:00:00Z"),
        ("set-cookie", "a=1"),
        ("set-cookie", "b=2"),
        ("server", "theirs"),
        ("content-encoding", "gzip"),
    ]
    body = gzip.compress(b'{"error": "slow down"}')
    upstream.answer = lambda request: request.reply(status, [*headers, ("alt-svc", 'h3=":443"')], body)
    reply = proxy.send("POST", CHAT, body=COMPRESSIBLE)
    assert (reply.status, reply.body) == (status, body)
    assert reply.getheaders() == [*headers, ("content-length", str(len(body)))]
    [got] = upstream.requests  # never retried
    assert "cookie" not in dict(got.headers)


@pytest.mark.parametrize(("method", "status"), [("HEAD", 200), ("DELETE", 204), ("GET", 304)])
def test_replies_without_a_body(proxy, upstream, method, status):
    length = [] if status == 204 else [("content-length", "1234")]
    upstream.answer = lambda request: request.begin(status, length)
    reply = proxy.send(method)
    assert (reply.status, reply.getheaders(), reply.body) == (status, length, b"")


def test_a_reply_that_ends_with_its_connection(proxy, upstream):
    upstream.answer = lambda r: (r.begin(200, ()), r.socket.sendall(b"all of it"), r.hang_up())
    assert proxy.send().body == b"all of it"


def test_an_upstream_that_refuses_before_it_has_read_the_body(proxy, upstream):
    upstream.reads_bodies = False
    upstream.answer = lambda request: request.reply(401, [("connection", "close")], b"wrong key")
    reply = proxy.send("POST", "/v1/files", body=bytes(LIMIT))
    assert (reply.status, reply.body) == (401, b"wrong key")


@pytest.mark.parametrize(
    "headers", [[("transfer-encoding", "chunked")], [("content-length", 30)]], ids=["chunks", "length"]
)
def test_each_piece_of_a_reply_arrives_before_the_next_is_sent(proxy, upstream, headers):
    upstream.answer = upstream.hold
    with closing(proxy.open("POST", CHAT, body=COMPRESSIBLE)) as client:
        call = upstream.wait_for()
        call.begin(200, headers)
        reply = client.getresponse()
        for piece in (b"d", b"ata: half an ev", b"ent\n\n"):
            (call.chunk if reply.chunked else call.socket.sendall)(piece)
            assert reply.read(len(piece)) == piece


def test_a_client_that_stops_reading_holds_the_upstream_back(proxy, upstream):
    upstream.answer = upstream.hold
    with closing(proxy.open()):
        call = upstream.wait_for()
        call.begin()
        call.socket.settimeout(0.3)
        with pytest.raises(TimeoutError):
            for _ in range(256):
                call.chunk(bytes(1 << 20))


@pytest.mark.parametrize("has_begun", [False, True])
def test_a_client_that_hangs_up_cancels_the_upstream_call(proxy, upstream, has_begun):
    upstream.answer = upstream.hold
    with closing(proxy.open("POST", CHAT, body=COMPRESSIBLE)) as client:
        call = upstream.wait_for()
        if has_begun:
            call.begin()
            call.chunk(b"first")
            assert client.getresponse().read(5) == b"first"
    assert call.is_closed_by_peer()


def test_hanging_up_on_a_fast_reply_logs_nothing(proxy, upstream):
    def flood(request):
        request.begin()
        while True:
            request.socket.sendall(b"1\r\n.\r\n" * 5000)

    upstream.answer, log = flood, proxy.log
    with closing(proxy.open()) as client:
        assert client.getresponse().read(1) == b"."
    eventually(lambda: proxy.metric("tersely_active_requests") == 0)
    assert proxy.log == log


def test_half_a_request_is_never_forwarded(proxy, upstream):
    with closing(proxy.open("POST", CHAT, [("Content-Length", 100)])) as client:
        client.send(b"{")
        eventually(lambda: proxy.metric("tersely_active_requests") == 1)
    eventually(lambda: proxy.metric("tersely_active_requests") == 0)
    assert upstream.requests == []


def test_a_reply_that_breaks_off_does_not_look_complete(proxy, upstream):
    upstream.answer = lambda request: (request.begin(), request.chunk(b"half"), request.hang_up())
    with pytest.raises(http.client.IncompleteRead) as broken:
        proxy.send()
    assert broken.value.partial == b"half"
    assert proxy.metric("tersely_warnings_total", code="reply-broken") >= 1


@pytest.mark.parametrize(
    "answer", [b"", b"not HTTP\r\n\r\n", b"HTTP/1.1 200 OK\r\nx-", b"HTTP/1.1 999 Odd\r\n\r\n"]
)
def test_an_upstream_without_a_valid_reply_gives_a_502(proxy, upstream, answer):
    upstream.answer = lambda request: (request.socket.sendall(answer), request.hang_up())
    reply = proxy.send("POST", CHAT, body=COMPRESSIBLE)
    assert reply.status == 502
    assert upstream.url in json.loads(reply.body)["error"]["message"]
    assert len(upstream.requests) == 1


def test_connections_are_reused_and_a_closed_one_is_replaced(proxy, upstream):
    assert [proxy.send().status for _ in range(2)] == [200, 200]
    first, second = upstream.requests
    assert first.socket is second.socket
    first.hang_up()
    assert proxy.send().status == 200


def test_200_streams_at_once_each_get_their_own_reply(proxy, upstream):
    upstream.answer = upstream.hold
    clients = [proxy.open("POST", f"{CHAT}?n={n}", body=COMPRESSIBLE) for n in range(200)]
    upstream.wait_for(200)
    calls = random.Random(0).sample(upstream.requests, 200)
    for call in calls:
        call.begin()
    for step in range(3):
        for call in calls:
            call.chunk(f"{call.target.partition('=')[2]}.{step} ".encode())
    for call in calls:
        call.chunk(b"")
    for n, client in enumerate(clients):
        with closing(client):
            assert client.getresponse().read() == f"{n}.0 {n}.1 {n}.2 ".encode()


def test_requests_at_once_each_send_their_own_body(proxy, upstream):
    upstream.answer = lambda request: request.reply(body=request.body)

    def echoed(n):
        body = json.dumps({"messages": history(("orders", {}, orders(10, 10 * n)))})
        return results(proxy.post(CHAT, body).json()["messages"])[0]

    with ThreadPoolExecutor(16) as pool:
        for n, text in enumerate(pool.map(echoed, range(48))):
            assert f"ORD-{10000 + 10 * n}" in text and '"status"' not in text


def test_a_declared_length_past_the_limit_is_refused_before_the_body_is_sent(proxy, upstream):
    reply = proxy.send("POST", PATHS["anthropic"], [("Content-Length", LIMIT + 1)])
    assert reply.status == 413
    error = json.loads(reply.body)["error"]
    assert error["type"] == "request_too_large"
    assert "1 MB" in error["message"] and "--max-body-mb" in error["message"]
    assert upstream.requests == []


def test_chunks_past_the_limit_are_refused_before_they_end(proxy, upstream):
    with closing(proxy.open("POST", CHAT, [("Transfer-Encoding", "chunked")])) as client:
        client.send(b"%x\r\n%s\r\n" % (LIMIT + 1, bytes(LIMIT + 1)))
        assert client.getresponse().status == 413
    assert upstream.requests == []


def test_a_client_that_sends_it_all_before_reading_still_gets_the_413(proxy, upstream):
    assert proxy.post(CHAT, bytes(20 * LIMIT)).status_code == 413
    assert proxy.post(CHAT, b"{}").status_code == 200


def test_the_limit_also_holds_after_decoding(proxy, upstream):
    reply = proxy.send("POST", CHAT, [("content-encoding", "gzip")], gzip.compress(bytes(LIMIT + 1)))
    assert (reply.status, upstream.requests) == (413, [])


@pytest.mark.parametrize(
    ("method", "target"),
    [
        ("GET", "http://{}/v1/models"),
        ("CONNECT", "{}"),
        ("GET", "@{}/v1/models"),
        ("GET", "/../admin"),
        ("GET", "/v1/%2e%2E/%2e%2e/admin"),
        ("GET", "/v1/..%2f..%2fadmin"),
        ("GET", "/..\\admin"),
    ],
)
def test_a_target_outside_the_upstream_is_refused(proxy, upstream, other_host, method, target):
    assert proxy.send(method, target.format(other_host.address)).status == 400
    assert upstream.requests == []


def test_naming_another_host_does_not_lead_there(proxy, upstream, other_host):
    address = other_host.address
    proxy.send("GET", f"//{address}/x", [("Host", address), ("X-Forwarded-Host", address)])
    [got] = upstream.requests
    assert (got.target, dict(got.headers)["host"]) == (f"/base//{address}/x", upstream.address)


def test_a_redirect_is_passed_on_and_not_followed(proxy, upstream, other_host):
    upstream.answer = lambda request: request.reply(307, [("location", other_host.url + "/x")])
    reply = proxy.send("POST", CHAT, body=COMPRESSIBLE)
    assert (reply.status, reply.getheader("location")) == (307, other_host.url + "/x")


@pytest.mark.parametrize(
    ("location", "seen"),
    [
        ("{upstream}/base/v1/models/?a=1", "/v1/models/?a=1"),
        ("/base/v1/models/", "/v1/models/"),
        ("/login", "{upstream}/login"),
        ("/basement", "{upstream}/basement"),
        ("/base//x", "{upstream}/base//x"),
    ],
)
def test_a_redirect_leads_where_the_upstream_meant(proxy, upstream, location, seen):
    upstream.answer = lambda r: r.reply(307, [("location", location.format(upstream=upstream.url))])
    assert proxy.send("GET", "/v1/models").getheader("location") == seen.format(upstream=upstream.url)


def test_a_websocket_is_refused_in_words(proxy, upstream):
    reply = proxy.send("GET", "/v1/realtime", [("Connection", "Upgrade"), ("Upgrade", "websocket")])
    assert (reply.status, upstream.requests) == (426, [])
    assert b"WebSockets are not forwarded" in reply.body


def test_an_offer_of_http2_is_passed_over(proxy, upstream):
    """Java's HTTP client makes one with its first request to an http:// URL."""
    headers = [("Connection", "Upgrade, HTTP2-Settings"), ("Upgrade", "h2c"), ("HTTP2-Settings", "AAEAAEAA")]
    assert proxy.send("POST", "/v1/files", headers, b"hello").status == 200
    [got] = upstream.requests
    assert (got.headers, got.body) == ([("host", upstream.address), ("content-length", "5")], b"hello")


def test_what_is_not_http_gets_a_400(proxy, upstream):
    with socket.create_connection(("127.0.0.1", proxy.port), PATIENCE) as client:
        client.sendall(f"GET / HTTP/1.1\r\nAuthorization {KEY}\r\n\r\n".encode())
        assert client.recv(100).startswith(b"HTTP/1.1 400 ")
    assert KEY not in proxy.log


def test_the_health_check_does_not_ask_the_upstream(proxy, upstream):
    assert proxy.request("GET", "/_tersely/health").json() == {"status": "ok"}
    assert proxy.send("HEAD", "/_tersely/health").status == 200
    assert upstream.requests == []
