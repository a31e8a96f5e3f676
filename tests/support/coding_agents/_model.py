"""A scripted model for the real agents. It is also an HTTPS proxy that answers for every host itself."""

import json
import ssl
import sys
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import zstandard
from support.provider_formats import Gemini, format_for
from support.providers import Turn

PORT = 8099  # always free, since each run has a network of its own
URL = f"http://127.0.0.1:{PORT}"


@dataclass
class Request:
    url: str
    headers: dict
    body: dict


class Model(ThreadingHTTPServer):
    """`script` is a function from a request's body to a Turn, or to a list of Responses items."""

    def __init__(self, listener, script, certificate):
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self.script = script
        self.requests = []  # those that ask a model
        self.others = []  # the method and URL of the rest
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(*certificate)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # agents hang up without notice
            super().handle_error(request, client_address)


# What the agents ask before they use a login, by the end of the path.
ANSWERS = {
    ":loadCodeAssist": {"currentTier": {"id": "standard-tier"}, "cloudaicompanionProject": "test"},
    "/accounts/check": {
        "accounts": [
            {
                "id": "mine",
                "workspace_backend_origin": "https://chatgpt.com",
                "account_routing_override": "NO_CONSTRAINT",
            }
        ]
    },
    "/tokeninfo": {"scope": "", "expires_in": 3600},
    "/userinfo": {"email": "user@example.com"},
}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    scheme = "http"

    def log_message(self, *args):
        pass

    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        self.close_connection = True
        if self.path == f"127.0.0.1:{PORT}":
            return _Handler(self.connection, self.client_address, self.server)
        with self.server.tls.wrap_socket(self.connection, server_side=True) as tunnel:
            return _SecureHandler(tunnel, self.client_address, self.server)

    def do_POST(self):
        raw = self._read()
        path = self.path.partition("?")[0]
        url = self.path if "://" in path else f"{self.scheme}://{self.headers['Host']}{self.path}"
        wire = format_for(path)
        if self.command != "POST" or wire is None:
            self.server.others.append(f"{self.command} {url}")
            known = next((body for end, body in ANSWERS.items() if path.endswith(end)), None)
            status = 200 if known else 426 if "Upgrade" in self.headers else 404
            return self._send(status, "application/json", json.dumps(known or {}))
        body = json.loads(raw)
        self.server.requests.append(Request(url, {k.lower(): v for k, v in self.headers.items()}, body))
        is_wrapped = wire is Gemini and "request" in body
        reply = self._reply(wire, body["request"] if is_wrapped else body)
        wrap = (lambda event: {"response": event}) if is_wrapped else (lambda event: event)
        if not (body.get("stream") or ":streamGenerateContent" in path):
            return self._send(200, "application/json", json.dumps(wrap(reply)))
        events = "".join(_event(wrap(event)) for event in wire.events(reply))
        return self._send(200, "text/event-stream", events)

    do_GET = do_HEAD = do_POST

    def _read(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while "Transfer-Encoding" in self.headers:
            size = int(self.rfile.readline(), 16)
            raw += self.rfile.read(size + 2)[:-2]
            if not size:
                break
        if self.headers.get("Content-Encoding") == "zstd":
            return zstandard.ZstdDecompressor().decompressobj().decompress(raw)
        return raw

    def _reply(self, wire, body):
        turn = self.server.script(body)
        number = len(json.dumps(body))  # makes ids that differ along a conversation, also a resumed one
        if isinstance(turn, list):
            items = [{"id": f"item_{number}", "call_id": f"call_{number}", **item} for item in turn]
            return {**wire.reply(body, Turn(), number), "output": items}
        return wire.reply(body, turn, number)

    def _send(self, status, kind, text):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", len(text.encode()))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(text.encode())


class _SecureHandler(_Handler):
    scheme = "https"


def _event(event):
    name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
    return f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n"
