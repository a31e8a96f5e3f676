"""A connection to a server that runs as a command. Messages pass as they are, numbers with their digits."""

import itertools
import os
import shutil
import signal
import subprocess
import threading
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from importlib.metadata import version
from queue import SimpleQueue
from typing import IO, Any, cast

from tersely.integrations._exact_json import loads
from tersely.integrations.mcp._gateway.config import Entry
from tersely.integrations.mcp._lines import (
    CONNECTION_CLOSED,
    HANDSHAKE_VERSIONS,
    META_PREFIX,
    STATELESS_VERSIONS,
    Message,
    error_of,
    line_of,
)

_GRACE_SECONDS = 1.0


class Calls:
    """Our requests to a peer that it has yet to answer."""

    def __init__(self, send: Callable[[Message], None]) -> None:
        self._send = send
        self._ids = itertools.count(1)
        self._waiting: dict[object, Future[Message]] = {}
        self._closed_because = ""

    def ask(self, method: str, params: Message) -> Future[Message]:
        """The future's value has a "result" or an "error". Cancelling it tells the peer."""
        number, future = next(self._ids), Future[Message]()

        def forget(_: object) -> None:
            self._waiting.pop(number, None)
            if future.cancelled():
                self._send({"method": "notifications/cancelled", "params": {"requestId": number}})

        self._waiting[number] = future
        future.add_done_callback(forget)
        self._send({"id": number, "method": method, "params": params})
        if self._closed_because:
            self.close(self._closed_because)
        return future

    def take_answer(self, message: Message) -> None:
        if isinstance(number := message.get("id"), int) and (future := self._waiting.get(number)):
            with suppress(InvalidStateError):
                future.set_result({key: message[key] for key in ("result", "error") if key in message})

    def close(self, cause: str) -> None:
        self._closed_because = cause
        for number in list(self._waiting):
            self.take_answer({"id": number, **error_of(CONNECTION_CLOSED, cause)})


class LocalConnection:
    """on_message takes the server's notifications and requests. For a request it returns the answer."""

    def __init__(
        self,
        entry: Entry,
        on_message: Callable[[Message], Future[Message] | None],
        on_end: Callable[[str], None],
    ) -> None:
        environment = os.environ | entry.env
        # On Windows only `which` finds npx.cmd from "npx".
        program = shutil.which(entry.command[0], path=environment.get("PATH")) or entry.command[0]
        self._process = subprocess.Popen(
            [program, *entry.command[1:]],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            cwd=entry.cwd,
            start_new_session=True,  # so that what it starts can be stopped with it
        )
        self._name = entry.name
        self._on_message = on_message
        self._on_end = on_end
        self._outgoing = SimpleQueue[Message | None]()  # a server that does not read must hold up no other
        self._calls = Calls(self._outgoing.put)
        self._meta: Message = {}
        self._has_read_all = threading.Event()
        for target in (self._read, self._write, self._wait):
            threading.Thread(target=target, daemon=True).start()

    def open(self, capabilities: Message) -> Message:
        """Agree on a version of the protocol, and return the server's answer."""
        about = {"name": "tersely", "version": version("tersely")}
        offer = {"protocolVersion": HANDSHAKE_VERSIONS[-1], "capabilities": capabilities, "clientInfo": about}
        if "result" in (answer := self.ask("initialize", offer).result()):
            self.tell({"method": "notifications/initialized"})
            return answer
        stated = {"protocolVersion": STATELESS_VERSIONS[-1], "clientCapabilities": {}, "clientInfo": about}
        self._meta = {META_PREFIX + key: value for key, value in stated.items()}
        return found if "result" in (found := self.ask("server/discover", {}).result()) else answer

    def ask(self, method: str, params: Message) -> Future[Message]:
        meta = {**params.get("_meta", {}), **self._meta}
        return self._calls.ask(method, {**params, "_meta": meta} if meta else params)

    def tell(self, notification: Message) -> None:
        self._outgoing.put(notification)

    def close(self) -> None:
        self._outgoing.put(None)
        for number in (signal.SIGTERM, getattr(signal, "SIGKILL", signal.SIGTERM)):
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_GRACE_SECONDS / 2)
            with suppress(OSError):
                os.killpg(self._process.pid, number) if os.name == "posix" else self._process.kill()

    def _write(self) -> None:
        with suppress(OSError), cast(IO[bytes], self._process.stdin) as pipe:
            for message in iter(self._outgoing.get, None):
                pipe.write(line_of({"jsonrpc": "2.0", **message}))
                pipe.flush()

    def _read(self) -> None:
        for line in cast(IO[bytes], self._process.stdout):
            with suppress(ValueError, RecursionError):  # some servers print other things there
                parsed = loads(line)
                for message in parsed if isinstance(parsed, list) else [parsed]:
                    if isinstance(message, dict):
                        self._take(message)
        self._has_read_all.set()

    def _take(self, message: dict[str, Any]) -> None:
        if "method" not in message:
            self._calls.take_answer(message)
        elif answer := self._on_message(message):
            answer.add_done_callback(lambda done: self.tell({"id": message["id"], **done.result()}))

    def _wait(self) -> None:
        status = self._process.wait()
        self._has_read_all.wait(_GRACE_SECONDS)  # a child that it left behind may hold its output open
        cause = f"exited with status {status}" if status >= 0 else f"was ended by signal {-status}"
        self._on_end(f"it {cause}")
        self._calls.close(f"The MCP server {self._name} {cause}.")
