"""Prompt sources, and a loopback server that records what it is sent."""

import gzip
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from textwrap import dedent
from types import SimpleNamespace

from tersely import PromptKit

FILLER = [
    f"The {place} office {habit}."
    for place in ("Lisbon", "Oslo", "Quito", "Hanoi", "Perth", "Accra")
    for habit in (
        "repaints its walls each spring",
        "keeps fresh flowers in the lobby",
        "hosts a reading club on quiet evenings",
        "serves coffee from a local roaster",
        "lends bicycles to its visitors",
    )
]
BEFORE, FACT, AFTER = "Shipping is free.", "Refunds are paid within 14 days.", "Gift cards are final."
POLICY = " ".join([*FILLER[:15], BEFORE, FACT, AFTER, *FILLER[15:]])


def source(front="", template="Hi.", system=None):
    """The front matter's own first line is line 4 of the result."""
    sections = "" if system is None else f"# System instructions\n{system}\n"
    return f"---\nid: test\nmodel: m\n{dedent(front).strip()}\n---\n{sections}# Prompt template\n{template}\n"


def render(front="", template="Hi.", system=None, **options):
    return PromptKit().render_prompt(source=source(front, template, system), **options)


def write(folder, files):
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return PromptKit(folder)


def codes(notices):
    return [notice.code for notice in notices]


@contextmanager
def recording_server():
    """Set `.status` and `.reply`, or `.stall`; read `.requests`."""
    state = SimpleNamespace(status=200, reply={}, stall=False, requests=[])
    finished = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            data = self.rfile.read(int(self.headers["Content-Length"]))
            body = json.loads(gzip.decompress(data) if self.headers["Content-Encoding"] else data)
            state.requests.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
            if state.stall:
                finished.wait()
                return
            reply = state.reply if isinstance(state.reply, bytes) else json.dumps(state.reply).encode()
            self.send_response(state.status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        state.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield state
        finally:
            finished.set()
            server.shutdown()
