"""The routes, wrappers and encodings that coding agents and further providers use."""

import json
import socket
import socketserver
import ssl
import threading
from contextlib import closing, suppress

import anthropic
import botocore.auth
import botocore.awsrequest
import botocore.credentials
import ollama
import openai
import pytest
import zstandard
from botocore.exceptions import ClientError
from support.certificates import self_signed
from support.histories import MESSAGES_KEYS, history, notes, orders, ref_in, results
from support.providers import FakeProvider
from support.proxy import PATHS, ProxyProcess, RawUpstream
from support.sdk_calls import ask

import tersely
from tersely.integrations.proxy import running

CHAT = PATHS["openai"]
TABLE = tersely.compress(orders(9)).text


def expand_tool(provider):
    return tersely.ExpandTool(tersely.MemoryStore()).definition(provider)


def request_of(provider, text=None):
    return {MESSAGES_KEYS[provider]: history(("orders", {}, text or orders(9)), provider=provider)}


@pytest.fixture(scope="module")
def server():
    with RawUpstream() as server:
        yield server


@pytest.fixture(scope="module")
def proxy(server):
    with ProxyProcess(server.url, "--max-body-mb", "1", "--result-budget", "500") as proxy:
        yield proxy


@pytest.fixture
def upstream(server):
    server.reset()
    server.answer = lambda request: request.reply(200, [("content-type", "application/json")], b"{}")
    return server


def test_the_sdks_count_and_compact_the_bytes_that_they_send(proxy, upstream):
    def requests(provider):
        messages = history(("notes", {}, notes(300, provider)), provider=provider)
        return {"model": "m", MESSAGES_KEYS[provider]: messages, "tools": [expand_tool(provider)]}

    def tokens():
        return [proxy.metric(f"tersely_{name}_tokens_total") for name in ("input", "request_input")]

    before = tokens()
    with (
        anthropic.Anthropic(base_url=proxy.url, api_key="test") as claude,
        openai.OpenAI(base_url=proxy.url + "/v1", api_key="test") as gpt,
    ):
        claude.messages.count_tokens(**requests("anthropic"))
        gpt.responses.input_tokens.count(**(body := requests("openai-responses")))
        gpt.responses.compact(model="m", input=body["input"], extra_body={"tools": body["tools"]})
        assert tokens() == before
        claude.messages.create(max_tokens=9, **requests("anthropic"))
        gpt.responses.create(**body)
    counted, sized, compacted, message, response = (json.loads(got.body) for got in upstream.requests)
    assert counted["messages"] == message["messages"] and ref_in(results(message["messages"])[0])
    assert sized["input"] == compacted["input"] == response["input"] and ref_in(results(response["input"])[0])


@pytest.mark.parametrize(
    ("provider", "path", "wrapper"),
    [
        (
            "gemini",
            "/v1internal:streamGenerateContent?alt=sse",
            '{"model": "m", "project":"p", "request": %s }',
        ),
        ("gemini", "/v1internal:countTokens", '{"request": %s}'),
        ("gemini", "/v1beta/models/m:countTokens", "%s"),
        ("gemini", "/v1beta/models/m:countTokens", '{"generateContentRequest": %s}'),
        ("anthropic", "/v1/projects/p/publishers/anthropic/models/count-tokens:rawPredict", "%s"),
        ("bedrock", "/model/arn%3Aaws%3Abedrock%3A%3Aprofile%2Fm/converse-stream", "%s"),
        ("bedrock", "/model/m/count-tokens", '{"input": {"converse": %s}}'),
    ],
)
def test_a_request_is_found_inside_its_wrapper(proxy, upstream, provider, path, wrapper):
    proxy.post(path, wrapper % json.dumps(request_of(provider)))
    expected = wrapper % json.dumps(request_of(provider, TABLE), ensure_ascii=False)
    assert upstream.requests[0].body == expected.encode()


def test_the_digits_of_a_number_in_a_bedrock_result_never_change(proxy, upstream):
    rows = orders(20).replace('"total": 0', '"total": 1.10')
    body = json.dumps(request_of("bedrock", "ROWS")).replace('"text": "ROWS"', f'"json": {{"rows": {rows}}}')
    proxy.post(PATHS["bedrock"], body)
    assert upstream.requests[0].body == body.encode()


@pytest.mark.parametrize("stream", [False, True])
def test_ollama_through_its_own_client(stream):
    store = tersely.MemoryStore()
    stage = tersely.StableCompressor(store, result_budget=500)
    messages = history(("orders", {}, orders(9)), ("notes", {}, notes(300)), provider="ollama")
    with FakeProvider() as server, running(server.url, stage) as proxy:
        server.script = ["All nine shipped."]
        reply = ask("ollama", proxy.url, messages, stream=stream, tools=[expand_tool("ollama")])
        assert "".join(reply) == "All nine shipped."
    table, cut = results(server.bodies[0]["messages"])
    assert (table, store.get(ref_in(cut)), server.refusals) == (TABLE, notes(300), [])


@pytest.mark.slow
def test_bedrock_with_an_api_key_through_its_own_client(tmp_path, monkeypatch):
    certificate, key = map(str, self_signed(tmp_path))
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "test")
    monkeypatch.setenv("AWS_CA_BUNDLE", certificate)
    messages = history(("orders", {}, orders(9)), ("notes", {}, notes(300)), provider="bedrock")
    tools = {"tools": [expand_tool("bedrock")]}
    with (
        FakeProvider() as server,
        ProxyProcess(server.url, "--tls", certificate, key, "--result-budget", "500") as proxy,
    ):
        server.script = ["All nine shipped."] * 2
        for stream in (False, True):
            assert (
                "".join(ask("bedrock", proxy.url, messages, stream=stream, toolConfig=tools))
                == "All nine shipped."
            )
            table, cut = results(server.bodies[-1]["messages"])
            assert (table, tersely.SQLiteStore(proxy.store_path).get(ref_in(cut))) == (TABLE, notes(300))
        assert server.refusals == []


@pytest.mark.parametrize(("provider", "error"), [("bedrock", ClientError), ("ollama", ollama.ResponseError)])
def test_they_read_the_proxys_error_as_their_providers(proxy, upstream, provider, error):
    upstream.answer = lambda request: request.hang_up()
    with pytest.raises(error, match=r"(: |^)tersely proxy: No reply from"):
        list(ask(provider, proxy.url, history(provider=provider)))


def test_a_signed_request_arrives_with_its_signature_intact(proxy, upstream):
    with suppress(KeyError):  # the reply is empty
        list(ask("bedrock", proxy.url, request_of("bedrock")["messages"]))
    [got] = upstream.requests
    headers = dict(got.headers)
    signed = headers["authorization"].partition("SignedHeaders=")[2].partition(",")[0].split(";")
    request = botocore.awsrequest.AWSRequest(
        "POST", upstream.url + got.target, {n: headers[n] for n in signed}, got.body
    )
    request.context["timestamp"] = headers["x-amz-date"]
    signer = botocore.auth.SigV4Auth(botocore.credentials.Credentials("test", "test"), "bedrock", "us-east-1")
    signature = signer.signature(signer.string_to_sign(request, signer.canonical_request(request)), request)
    assert headers["authorization"].endswith(signature)
    assert results(json.loads(got.body)["messages"]) == [orders(9)]
    assert "signed-body" in proxy.log and "tersely.wrap" in proxy.log


def test_zstd_without_a_declared_size_is_compressed_inside_it(proxy, upstream):
    packer = zstandard.ZstdCompressor().compressobj()
    body = packer.compress(json.dumps(request_of("openai-responses")).encode()) + packer.flush()
    proxy.send("POST", "/backend-api/codex/responses", [("content-encoding", "zstd")], body)
    [got] = upstream.requests
    assert json.loads(zstandard.decompress(got.body)) == request_of("openai-responses", TABLE)
    assert ("content-encoding", "zstd") in got.headers


@pytest.mark.parametrize(
    "damage", [lambda body: body[:-3], lambda body: body * 2], ids=["truncated", "twice"]
)
def test_damaged_zstd_goes_as_it_came(proxy, upstream, damage):
    body = damage(
        zstandard.ZstdCompressor(write_checksum=True).compress(json.dumps(request_of("openai")).encode())
    )
    proxy.send("POST", CHAT, [("content-encoding", "zstd")], body)
    assert upstream.requests[0].body == body


def test_the_size_limit_holds_once_zstd_is_undone(proxy, upstream):
    reply = proxy.send("POST", CHAT, [("content-encoding", "zstd")], zstandard.compress(bytes(50 << 20)))
    assert (reply.status, upstream.requests) == (413, [])


@pytest.mark.parametrize(("value", "shown"), [("1", orders(9)), ("0", TABLE)], ids=["off", "on"])
def test_a_header_turns_us_off_for_one_request(proxy, upstream, value, shown):
    proxy.post(CHAT, json.dumps(request_of("openai")), headers={"X-Tersely-Off": value})
    [got] = upstream.requests
    assert results(json.loads(got.body)["messages"]) == [shown]
    assert "x-tersely-off" not in dict(got.headers)


def test_a_variable_turns_us_off_whatever_the_settings_say(upstream):
    body = json.dumps(request_of("openai")).encode()
    with ProxyProcess(upstream.url, env={"TERSELY_OFF": "1"}, files={"tersely.toml": "broken"}) as proxy:
        proxy.post(CHAT, body)
        assert upstream.requests[0].body == body
        assert "TERSELY_OFF" in proxy.log and proxy.stats()["commands"] == []


class Tunnel(socketserver.StreamRequestHandler):
    """A corporate proxy, which leads only to the test's own upstream."""

    def handle(self):
        self.server.heads.append(b"".join(iter(self.rfile.readline, b"\r\n")).decode())
        with closing(socket.create_connection(self.server.upstream.server_address)) as far:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            threading.Thread(target=self.carry, args=(far, self.request), daemon=True).start()
            self.carry(self.request, far)

    def carry(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)


@pytest.mark.slow
@pytest.mark.parametrize(("no_proxy", "tunnels"), [("", 1), ("127.0.0.1", 0)])
def test_a_corporate_proxy_is_used_when_asked_for(tmp_path, no_proxy, tunnels):
    certificate, key = self_signed(tmp_path)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with RawUpstream(tls) as upstream, socketserver.TCPServer(("127.0.0.1", 0), Tunnel) as corporate:
        corporate.heads, corporate.upstream = [], upstream
        threading.Thread(target=corporate.serve_forever, args=(0.01,), daemon=True).start()
        env = {"https_proxy": f"http://me:hush@127.0.0.1:{corporate.server_address[1]}", "no_proxy": no_proxy}
        with ProxyProcess(
            upstream.url, "--use-env-proxy", env=env | {"NODE_EXTRA_CA_CERTS": str(certificate)}
        ) as proxy:
            assert proxy.post(CHAT + "?a=%2F", json.dumps(request_of("openai"))).text == "ok"
            assert "hush" not in proxy.log
        corporate.shutdown()
        [got] = upstream.requests
    assert (got.target, results(json.loads(got.body)["messages"])) == (CHAT + "?a=%2F", [TABLE])
    assert "proxy-authorization" not in dict(got.headers)
    assert [head.split()[:2] for head in corporate.heads] == [["CONNECT", upstream.address]] * tunnels
    assert all("Basic bWU6aHVzaA==" in head for head in corporate.heads)
