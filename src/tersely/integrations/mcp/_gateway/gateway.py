"""Answers a host for all of its servers. Their tools and prompts are named SERVER__NAME."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from tersely.conversation import EXPAND_TOOL_NAME
from tersely.integrations._exact_json import loads
from tersely.integrations.mcp._alone import outcome_of
from tersely.integrations.mcp._expand import Expander
from tersely.integrations.mcp._gateway.config import Entry
from tersely.integrations.mcp._gateway.local import Calls
from tersely.integrations.mcp._gateway.server import Server
from tersely.integrations.mcp._lines import (
    CACHEABLE,
    CONNECTION_CLOSED,
    INVALID_PARAMS,
    META_PREFIX,
    PARSE_ERROR,
    UNSUPPORTED_VERSION,
    Message,
    error_of,
    line_of,
    log,
    params_of,
    text_result,
)
from tersely.integrations.mcp._session import Session

if TYPE_CHECKING:
    from tersely.integrations.mcp._gateway.on_demand import Index

_SEPARATOR = "__"
_STRAGGLER_SHARE = 0.3  # of the time to start: how long the last servers get once another has started
_LIST_SECONDS = 10
_LAST_ANSWERS_SECONDS = 60
_LISTS = {
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}
_SERVERS_MAY_ASK = ("elicitation", "roots", "sampling")
_PASSED_ON = ("notifications/progress", "notifications/message", "notifications/elicitation/complete")
_INTERNAL_ERROR = -32603


class Gateway:
    def __init__(
        self,
        entries: Sequence[Entry],
        session: Session,
        expander: Expander | None,
        *,
        on_demand: bool,
        start_seconds: float,
    ) -> None:
        self._index: Index | None = None
        if on_demand:
            from tersely.integrations.mcp._gateway import on_demand as module

            self._index = module.Index(lambda: self._tools)
        self._servers = {entry.name: Server(entry, self._from_server) for entry in entries}
        self._session = session
        self._expander = expander
        self._start_seconds = start_seconds
        self._starting, self._gathering, self._writing = threading.Lock(), threading.Lock(), threading.Lock()
        self._has_started = self._has_handshake = False
        self._routes: dict[str, tuple[Server, str]] = {}  # by a tool's full name
        self._tools: dict[str, Message] = {}
        self._resource_owners: dict[object, Server] = {}
        self._host = Calls(self._to_host)
        self._under_way: dict[str, Future[Message]] = {}  # by the ID of the host's request

    def serve(self) -> None:
        """Answer on standard output until standard input ends."""
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        threads: list[threading.Thread] = []
        try:
            for line in filter(bytes.strip, sys.stdin.buffer):
                threads = [*filter(threading.Thread.is_alive, threads), _in_background(self._take_line, line)]
            # A host that pipes its requests in closes our input before it has its answers.
            self._host.close("The host has gone.")
            deadline = time.monotonic() + _LAST_ANSWERS_SECONDS
            for thread in threads:
                thread.join(max(deadline - time.monotonic(), 0))
        except KeyboardInterrupt:
            pass
        finally:
            for thread in [_in_background(server.close) for server in self._servers.values()]:
                thread.join()

    def _take_line(self, line: bytes) -> None:
        try:
            parsed = loads(line)
        except (ValueError, RecursionError):
            parsed = None
        if isinstance(parsed, dict):
            self._write(self._take(parsed))
        elif isinstance(parsed, list):
            self._write(
                [answer for each in parsed if isinstance(each, dict) and (answer := self._take(each))]
            )
        else:
            self._to_host({"id": None, **error_of(PARSE_ERROR, "Not JSON-RPC.")})

    def _take(self, message: Message) -> Message | None:
        method, params = message.get("method"), params_of(message)
        if method is None:
            self._host.take_answer(message)
        elif method == "notifications/cancelled":
            if asked := self._under_way.get(repr(params.get("requestId"))):
                asked.cancel()
        elif method == "notifications/roots/list_changed":
            for server in self._servers.values():
                server.tell(message)
        elif "id" in message:
            try:
                outcome = self._outcome(method, params, repr(message["id"]))
            except CancelledError:
                return None
            except Exception as error:  # a shape that we did not foresee must not leave the host waiting
                outcome = error_of(_INTERNAL_ERROR, f"tersely failed: {type(error).__name__}: {error}")
            return {"jsonrpc": "2.0", "id": message["id"], **outcome}
        return None

    def _outcome(self, method: str, params: Message, request_id: str) -> Message:
        common = outcome_of(method, params, None)
        if method == "ping" or common.get("error", {}).get("code") == UNSUPPORTED_VERSION:
            return common
        self._has_handshake |= method == "initialize"
        self._start(params.get("capabilities") or {} if method == "initialize" else {})
        if self._expander:
            self._expander.meet(params)
        if method in ("initialize", "server/discover"):
            return {"result": common["result"] | self._about()}
        if method == "tools/list":
            return {"result": {"tools": self._listing(), **CACHEABLE}}
        if method in _LISTS:
            return {"result": {_LISTS[method]: self._all_listed(method), **CACHEABLE}}
        if method == "tools/call":
            return self._call(params, request_id)
        if method == "prompts/get":
            name = str(params.get("name"))
            for server in sorted(self._servers.values(), key=lambda server: -len(server.name)):
                if name.startswith(prefix := server.name + _SEPARATOR):
                    return self._forward(
                        server, method, {**params, "name": name.removeprefix(prefix)}, request_id
                    )
            return error_of(INVALID_PARAMS, f"Unknown prompt {name!r}.")
        if method == "resources/read":
            return self._read_resource(params, request_id)
        return common

    def _start(self, capabilities: Message) -> None:
        with self._starting:
            if self._has_started:
                return
            self._has_started, settled, servers = True, threading.Condition(), self._servers.values()
            offered = {name: capabilities[name] for name in _SERVERS_MAY_ASK if name in capabilities}
            deadline = limit = time.monotonic() + self._start_seconds
            with settled:
                for server in servers:
                    _in_background(self._start_one, server, offered, settled)
                while not all(each.is_settled for each in servers) and settled.wait(
                    deadline - time.monotonic()
                ):
                    if any(each.tools for each in servers):
                        deadline = min(limit, time.monotonic() + _STRAGGLER_SHARE * self._start_seconds)
            for server in servers:
                if not server.is_settled:
                    log.warning(
                        "The MCP server %s is slow to start, so its tools are not listed.", server.name
                    )
            self._gather_tools()

    def _start_one(self, server: Server, capabilities: Message, settled: threading.Condition) -> None:
        server.start(capabilities, settled)
        self._gather_tools()

    def _gather_tools(self) -> None:
        with self._gathering:
            routes, tools = {}, []
            for server in self._servers.values():
                for tool in server.tools:
                    name = server.name + _SEPARATOR + tool["name"]
                    if name not in routes and not (
                        self._expander and tool["name"].endswith(EXPAND_TOOL_NAME)
                    ):
                        routes[name] = server, tool["name"]
                        tools.append({**tool, "name": name})
            self._routes = routes
            self._tools = {tool["name"]: tool for tool in self._session.as_listed(tools)}

    def _about(self) -> Message:
        servers = self._servers.values()
        offers: Message = {
            name: {} for name in ("prompts", "resources") if any(name in s.capabilities for s in servers)
        }
        offers["tools"] = {"listChanged": self._has_handshake and not self._index}
        instructions = "\n\n".join(
            f"# {each.name}\n{each.instructions}" for each in servers if each.instructions
        )
        return {"capabilities": offers} | ({"instructions": instructions} if instructions else {})

    def _listing(self) -> list[Message]:
        tools = self._index.listing if self._index else list(self._tools.values())
        return [*tools, self._expander.definition()] if self._expander else tools

    def _all_listed(self, method: str) -> list[Message]:
        def of(server: Server) -> list[Message]:
            with suppress(TimeoutError):
                found = server.listed(method, _LISTS[method], _LIST_SECONDS)
                if method == "prompts/list":
                    return [
                        {**each, "name": f"{server.name}{_SEPARATOR}{each.get('name')}"} for each in found
                    ]
                self._resource_owners |= {str(each.get("uri")): server for each in found}
                return found
            return []

        with ThreadPoolExecutor(len(self._servers) or 1) as pool:
            return [item for found in pool.map(of, self._servers.values()) for item in found]

    def _read_resource(self, params: Message, request_id: str) -> Message:
        """One that was not listed may come from a template, or from a result, of any server."""
        owner = self._resource_owners.get(str(params.get("uri")))
        outcome = error_of(INVALID_PARAMS, "No server has this resource.")
        for server in (
            [owner] if owner else [s for s in self._servers.values() if "resources" in s.capabilities]
        ):
            if "result" in (outcome := self._forward(server, "resources/read", params, request_id)):
                return {"result": CACHEABLE | outcome["result"]}
        return outcome

    def _call(self, params: Message, request_id: str) -> Message:
        name, arguments, index = str(params.get("name")), params.get("arguments") or {}, self._index
        if self._expander and name == self._expander.name:
            return self._expand(self._expander, params, request_id)
        if index:
            if isinstance(answer := index.take(name, arguments), dict):
                return {"result": answer}
            name, arguments = answer
        if name not in self._routes:
            return error_of(INVALID_PARAMS, f"Unknown tool {name!r}.")
        server, own_name = self._routes[name]
        outcome = self._forward(
            server, "tools/call", {**params, "name": own_name, "arguments": arguments}, request_id
        )
        if isinstance(result := outcome.get("result"), dict):
            return {"result": self._session.shrunk(result, name, arguments)}
        error = outcome["error"]
        if index and error.get("code") == INVALID_PARAMS:
            return {"result": text_result(f"Error: {error.get('message')}\n\n{index.definition(name)}", True)}
        # As a result, the model reads why and can go on with other tools.
        return (
            {"result": text_result(f"Error: {error['message']}", True)}
            if error.get("code") == CONNECTION_CLOSED
            else outcome
        )

    def _expand(self, expander: Expander, params: Message, request_id: str) -> Message:
        """A server that is itself behind tersely may keep its originals elsewhere."""
        result = expander.answer(params.get("arguments"))
        for server in self._servers.values():
            for tool in server.tools:
                if result.get("isError") and tool["name"].endswith(EXPAND_TOOL_NAME):
                    result = self._forward(
                        server, "tools/call", {**params, "name": tool["name"]}, request_id
                    ).get("result", result)
        return {"result": result}

    def _forward(self, server: Server, method: str, params: Message, request_id: str) -> Message:
        # What the host says of the protocol holds only between it and us.
        meta = {
            key: value
            for key, value in (params.get("_meta") or {}).items()
            if not key.startswith(META_PREFIX)
        }
        params = {key: value for key, value in params.items() if key not in ("_meta", "task")}
        asked = self._under_way[request_id] = server.ask(
            method, {**params, "_meta": meta} if meta else params
        )
        try:
            outcome = asked.result()
        finally:
            self._under_way.pop(request_id, None)
        result = outcome.get("result")
        return {"result": {"resultType": "complete", **result}} if isinstance(result, dict) else outcome

    def _from_server(self, server: Server, message: Message) -> Future[Message] | None:
        method = message["method"]
        if "id" in message:
            if method != "ping" and self._has_handshake:
                return self._host.ask(method, params_of(message))
            answer = Future[Message]()
            answer.set_result(outcome_of("ping" if method == "ping" else "", {}, None))
            return answer
        if method == "notifications/tools/list_changed" and server.is_settled:
            _in_background(self._refresh, server)
        elif method in _PASSED_ON:
            self._to_host(message)
        return None

    def _refresh(self, server: Server) -> None:
        before = server.tools
        server.refresh()
        self._gather_tools()
        if server.tools != before and self._has_handshake and not self._index:
            self._to_host({"method": "notifications/tools/list_changed"})

    def _to_host(self, message: Message) -> None:
        self._write({"jsonrpc": "2.0", **message})

    def _write(self, messages: Message | list[Message] | None) -> None:
        if messages:
            line = line_of(messages)
            with self._writing, suppress(OSError), open(sys.stdout.fileno(), "wb", closefd=False) as output:
                output.write(line)


def _in_background(work: Callable[..., object], *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread
