"""Runs an MCP server, and carries lines between it and the client on our standard input and output."""

import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import IO, cast

from tersely._errors import ConfigError
from tersely.integrations.mcp._lines import log
from tersely.integrations.mcp._session import Session

_LARGE_LINE = 50_000  # bytes: a result that takes long enough to hold up the messages behind it
_GRACE_SECONDS = 1.5  # under the 2 that clients give us, so that we can still clean up
_LAST_ANSWERS_SECONDS = 60
_SIGNALLED = 128


def relay(command: Sequence[str], session: Session) -> int:
    """Relay until either side ends, and return the exit status."""
    try:
        # On Windows only `which` finds npx.cmd from "npx".
        program = shutil.which(command[0]) or command[0]
        server = subprocess.Popen([program, *command[1:]], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    except OSError as error:
        cause = f"Cannot start the MCP server {command[0]!r}: {error.strerror}."
        if "://" in command[0]:
            cause += " Give a command that speaks MCP on its standard input and output, not a URL."
        elif " " in command[0]:
            cause += " Give the program and its options as separate arguments."
        raise ConfigError(cause) from error
    return _Relay(server, session).run()


class _Relay:
    def __init__(self, server: subprocess.Popen[bytes], session: Session) -> None:
        self._server = server
        self._session = session
        self._workers = ThreadPoolExecutor(max_workers=2)
        self._writing = threading.Lock()
        self._handling = threading.Lock()
        self._lines_read = 0
        self._is_stopped = False  # by us, and not of its own accord
        self._must_stop = False
        self._client_left_at: float | None = None

    def run(self) -> int:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._on_signal)
        # Daemons, since a read cannot be interrupted.
        threading.Thread(target=self._read_client, daemon=True).start()
        reader = threading.Thread(target=self._read_server, daemon=True)
        reader.start()
        status = self._wait(reader)
        self._drain(reader)
        self._workers.shutdown()
        how = f"exited with status {status}" if status >= 0 else f"was ended by signal {-status}"
        self._to_client(self._session.abandon(f"The MCP server {how}."))
        if self._is_stopped or status == 0:
            return 0
        log.error("The MCP server %s.", how)
        return status if status > 0 else _SIGNALLED - status

    def _on_signal(self, *_: object) -> None:
        self._must_stop = True

    def _wait(self, reader: threading.Thread) -> int:
        last_needed = time.monotonic()
        while not self._must_stop and time.monotonic() - last_needed < _GRACE_SECONDS:
            with suppress(subprocess.TimeoutExpired):
                return self._server.wait(0.1)
            if reader.is_alive() and self._is_needed():
                last_needed = time.monotonic()
        self._is_stopped = self._must_stop or self._client_left_at is not None
        self._server.terminate()
        with suppress(subprocess.TimeoutExpired):
            return self._server.wait(_GRACE_SECONDS)
        self._server.kill()
        return self._server.wait()

    def _is_needed(self) -> bool:
        if self._client_left_at is None:
            return True
        # A client that pipes its requests in closes our input before it has its answers.
        return self._session.is_waiting and time.monotonic() - self._client_left_at < _LAST_ANSWERS_SECONDS

    def _drain(self, reader: threading.Thread) -> None:
        """Pass on the server's last words. A child that it left behind may hold its output open for ever."""
        lines_read = -1
        while reader.is_alive() and not self._must_stop:
            with self._handling:
                if lines_read == self._lines_read:
                    return
                lines_read = self._lines_read
            reader.join(_GRACE_SECONDS / 3)

    def _read_client(self) -> None:
        to_server = cast(IO[bytes], self._server.stdin)
        # Not sys.stdin, which Python cannot close at exit while a thread waits on it.
        with suppress(OSError), to_server, open(sys.stdin.fileno(), "rb", closefd=False) as lines:
            for line in lines:
                forwarded, answer = self._session.from_client(line)
                self._to_client(answer)
                to_server.write(forwarded)
                to_server.flush()
            self._client_left_at = time.monotonic()

    def _read_server(self) -> None:
        for line in cast(IO[bytes], self._server.stdout):
            with self._handling:
                self._lines_read += 1
                self._pass_on(line)

    def _pass_on(self, line: bytes) -> None:
        if len(line) > _LARGE_LINE and b'"result"' in line:
            self._workers.submit(lambda: self._to_client(self._session.from_server(line)))
        else:
            self._to_client(self._session.from_server(line))

    def _to_client(self, data: bytes) -> None:
        if not data:
            return
        # A server that dies may leave half a line, which must not swallow the next.
        data = data if data.endswith(b"\n") else data + b"\n"
        try:
            with self._writing, open(sys.stdout.fileno(), "wb", closefd=False) as output:
                output.write(data)
        except OSError:
            self._must_stop = True  # the client is gone
