"""`tersely proxy` as a real process, and both ends of HTTP as plain sockets."""

import http.client
import json
import os
import re
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import httpx2
from prometheus_client.parser import text_string_to_metric_families

PATIENCE = 60  # seconds: only a failing test waits this long
PATHS = {
    "openai": "/v1/chat/completions",
    "openai-responses": "/v1/responses",
    "anthropic": "/v1/messages",
    "gemini": "/v1beta/models/m:generateContent",
    "bedrock": "/model/m/converse",
    "ollama": "/api/chat",
}


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return value


class ProxyProcess:
    """Runs in a folder of its own, which is its home and holds its store and `files`. `prelude` is Python."""

    def __init__(self, upstream, *options, env=(), prelude="", files=()):
        self._folder = tempfile.TemporaryDirectory()
        self.folder = Path(self._folder.name)
        self.store_path = self.folder / "store.db"
        self._env = {**os.environ, "HOME": str(self.folder), "TERSELY_STORE": str(self.store_path)}
        self._env |= {"XDG_DATA_HOME": str(self.folder), "XDG_CONFIG_HOME": str(self.folder)}
        self._env |= {"TERSELY_NAMESPACE": "default", **dict(env)}
        for name, text in dict(files).items():
            (self.folder / name).write_text(text)
        program = ["-c", f"{prelude}\nimport tersely.__main__"] if prelude else ["-m", "tersely"]
        self._command = [sys.executable, *program, "proxy", "--upstream", upstream, "--port", "0", *options]

    def __enter__(self):
        self._client = httpx2.Client(timeout=PATIENCE, trust_env=False)
        self.start()
        return self

    def __exit__(self, *error):
        self.kill()
        self._client.close()
        self._folder.cleanup()

    def start(self):
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                self._command, stdout=log, stderr=log, env=self._env, cwd=self.folder, start_new_session=True
            )
        try:
            eventually(lambda: "Forwarding" in self.log or self.process.poll() is not None)
            announced = re.search(r"Forwarding (https?://\S+:(\d+)) ", self.log)
            assert announced, self.log
        except BaseException:
            self.kill()
            raise
        self.url, self.port = announced[1], int(announced[2])

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        assert self.process.wait(PATIENCE) == 0

    def stats(self):
        """What `tersely stats --json` says once the proxy has stopped."""
        self.stop()
        return json.loads(
            subprocess.check_output([sys.executable, "-m", "tersely", "stats", "--json"], env=self._env)
        )

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def request(self, method, path, **options):
        return self._client.request(method, self.url + path, **options)

    def post(self, path, content, **options):
        return self.request("POST", path, content=content, **options)

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.request("GET", "/_tersely/metrics").text)
        samples = (sample for family in families for sample in family.samples)
        return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())

    def open(self, method="GET", target="/", headers=(), body=None):
        """Send exactly this request, and return the connection. A body brings its Content-Length."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        has_host = any(name.lower() == "host" for name, _ in headers)
        connection.putrequest(method, target, skip_host=has_host, skip_accept_encoding=True)
        for name, value in [*headers, *([] if body is None else [("Content-Length", len(body))])]:
            connection.putheader(name, value)
        connection.endheaders(body)
        return connection

    def send(self, *request, **parts):
        """The same, but return the reply, with its undecoded body as `.body`."""
        connection = self.open(*request, **parts)
        try:
            reply = connection.getresponse()
            reply.body = reply.read()
        finally:
            connection.close()
        return reply


@dataclass
class Received:
    """A request as it arrived, and the way to answer it."""

    method: str
    target: str
    headers: list
    body: bytes
    socket: socket.socket

    def reply(self, status=200, headers=(), body=b"ok"):
        self.begin(status, [*headers, ("content-length", len(body))])
        self.socket.sendall(body)

    def begin(self, status=200, headers=(("transfer-encoding", "chunked"),)):
        lines = [f"HTTP/1.1 {status} Reason", *(f"{name}: {value}" for name, value in headers), "", ""]
        self.socket.sendall("\r\n".join(lines).encode("latin-1"))

    def chunk(self, data):
        """An empty chunk ends the reply."""
        self.socket.sendall(b"%x\r\n%s\r\n" % (len(data), data))

    def hang_up(self):
        self.socket.shutdown(socket.SHUT_RDWR)

    def is_closed_by_peer(self):
        with suppress(ConnectionResetError):
            return self.socket.recv(1) == b""
        return True


class RawUpstream(socketserver.ThreadingTCPServer):
    """Keeps each request and passes it to `answer`. With `hold`, the test answers it instead."""

    daemon_threads = True
    request_queue_size = 512

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.url = f"{'https' if tls else 'http'}://{self.address}"
        self.connections = 0
        self.requests = []
        self._released = threading.Event()
        self.reset()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.reset()
        self.shutdown()
        self.server_close()

    def reset(self):
        """Close every connection and forget every request."""
        for request in self.requests:
            with suppress(OSError):
                request.hang_up()
        self.requests = []
        self.answer = Received.reply
        self.reads_bodies = True
        self._released.set()
        self._released = threading.Event()

    def hold(self, request):
        self._released.wait(PATIENCE)

    def wait_for(self, count=1):
        """The request of that number, once it is here."""
        eventually(lambda: len(self.requests) >= count)
        return self.requests[count - 1]


class _Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True
    timeout = PATIENCE

    def handle(self):
        self.server.connections += 1
        with suppress(OSError):
            while line := self.rfile.readline():
                method, target, _ = line.decode().split(" ")
                lines = (line.decode("latin-1").rstrip("\r\n") for line in iter(self.rfile.readline, b"\r\n"))
                headers = [tuple(line.split(": ", 1)) for line in lines]
                size = int(dict(headers).get("content-length", 0)) if self.server.reads_bodies else 0
                request = Received(method, target, headers, self.rfile.read(size), self.request)
                answer = self.server.answer
                self.server.requests.append(request)
                answer(request)
                if not self.server.reads_bodies:
                    self.rfile.read()  # as web servers do, or the reply could be lost in a reset
