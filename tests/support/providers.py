"""One loopback server that speaks OpenAI Chat and Responses, Anthropic, Gemini, Bedrock Converse and Ollama.

It answers 400 where a provider would: for a call without its result, a result without its call, a
reasoning item parted from what followed it, and a signature that no longer fits.

    with FakeProvider([Turn(calls=[("lookup", {"id": 1})]), "Done."]) as server:
        client = openai.OpenAI(base_url=server.url + "/v1", api_key="test")
        ...  # The others take server.url
        server.bodies  # every request, parsed

A script is a list of replies, or a function from the request's body to a reply. A reply is a `Turn`, a
`Failure` or plain text. When a list runs out, the server answers "ok".
"""

import json
import re
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.provider_formats import Ollama, Refused, format_for

NO_TELEMETRY = {
    "ANTHROPIC_OPEN_TELEMETRY": "false",
    "AWS_EC2_METADATA_DISABLED": "true",
    "LANGCHAIN_TRACING_V2": "false",
    "LANGSMITH_TRACING": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_MODE": "PRODUCTION",
    "LITELLM_OFFLINE_MODE": "true",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "PYDANTIC_AI_NO_BANNER": "1",
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
}


@dataclass
class Turn:
    text: str = ""
    calls: list = field(default_factory=list)  # (name, arguments)
    thinking: str = ""  # signed, in the formats that sign
    truncated: bool = False
    stop: str = ""  # the reason, in the provider's own word
    delay: float = 0  # seconds before the reply
    between_events: object = None  # called after each event of a stream is sent
    cached: int = 0  # tokens reported as read from the cache, by Responses and Anthropic


@dataclass
class Failure:
    status: int = 500
    message: str = "The server failed."
    param: str | None = None
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    path: str
    headers: dict  # lower-case names
    raw: bytes
    body: object


class FakeProvider:
    def __init__(self, script=()):
        self.script = script if callable(script) else list(script)
        self.requests = []
        self.refusals = []  # the reason for each 400
        self.most_at_once = 0
        self._at_once = 0
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    @property
    def bodies(self):
        return [request.body for request in self.requests]

    def _next_reply(self, body):
        with self._lock:
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
            reply = self.script.pop(0) if self.script and not callable(self.script) else "ok"
        if callable(self.script):
            reply = self.script(body)
        time.sleep(getattr(reply, "delay", 0))
        with self._lock:
            self._at_once -= 1
        return Turn(reply) if isinstance(reply, str) else reply


def _server_sent(event):
    name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
    return f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def do_POST(self):
        provider = self.server.provider
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            body = json.loads(raw)
        except ValueError:
            body = None
        with provider._lock:
            provider.requests.append(
                Request(self.path, {k.lower(): v for k, v in self.headers.items()}, raw, body)
            )
            number = len(provider.requests)
        if (wire := format_for(self.path)) is None:
            return self._fail(Failure(404, f"No such path: {self.path}"))
        try:
            if not isinstance(body, dict):
                raise Refused("The body is not a JSON object.")
            wire.check(body)
        except Refused as refusal:
            provider.refusals.append(str(refusal))
            return self._fail(Failure(400, str(refusal)))
        turn = provider._next_reply(body)
        if isinstance(turn, Failure):
            return self._fail(turn)
        reply = wire.reply(body, turn, number)
        if body.get("stream", wire is Ollama) or re.search(
            ":streamGenerateContent|/converse-stream", self.path
        ):
            return self._stream(wire, reply, turn)
        return self._send(200, reply, {})

    def _fail(self, failure):
        error = {
            "type": "api_error",
            "code": failure.status,
            "message": failure.message,
            "param": failure.param,
        }
        self._send(failure.status, {"type": "error", "error": error}, failure.headers)

    def _send(self, status, body, headers):
        data = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(data),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def _stream(self, wire, reply, turn):
        self.send_response(200)
        self.send_header("Content-Type", getattr(wire, "STREAM_TYPE", "text/event-stream"))
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for data in map(getattr(wire, "encoded", _server_sent), wire.events(reply)):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
            if turn.between_events:
                turn.between_events()
        self.wfile.write(b"0\r\n\r\n")
