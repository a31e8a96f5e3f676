"""What the relay does with each JSON-RPC message. All that is not named here passes byte for byte."""

import re
from typing import Any

from tersely.integrations.mcp._expand import Expander
from tersely.integrations.mcp._lines import CONNECTION_CLOSED, edit_each, line_of, params_of
from tersely.integrations.mcp._results import Results

_CLASH_PREFIX = "server_"


class Session:
    """One thread calls `from_client`, and others `from_server`. Without `results`, none is touched."""

    def __init__(self, results: Results | None, expander: Expander | None) -> None:
        self._results = results
        self._expander = expander
        self._waiting: dict[str, dict[str, Any]] = {}  # the client's requests, by id
        self._with_interface: set[str] = set()

    @property
    def is_waiting(self) -> bool:
        return bool(self._waiting)

    def from_client(self, line: bytes) -> tuple[bytes, bytes]:
        """Return what to pass to the server, and what to answer the client. Either may be empty."""
        answers: list[dict[str, Any]] = []
        forwarded = edit_each(line, lambda message: self._request(message, answers))
        if not answers:
            return forwarded, b""
        return forwarded, line_of(answers if line.lstrip().startswith(b"[") else answers[0])

    def from_server(self, line: bytes) -> bytes:
        return edit_each(line, self._response)

    def abandon(self, cause: str) -> bytes:
        """An error for each request that will now never be answered."""
        error = {"code": CONNECTION_CLOSED, "message": cause}
        waiting, self._waiting = list(self._waiting.values()), {}
        return b"".join(
            line_of({"jsonrpc": "2.0", "id": request["id"], "error": error}) for request in waiting
        )

    def _request(self, message: dict[str, Any], answers: list[dict[str, Any]]) -> dict[str, Any] | None:
        method, params = message.get("method"), params_of(message)
        if method == "notifications/cancelled":
            self._waiting.pop(repr(params.get("requestId")), None)
        if method is None or "id" not in message:
            return message
        if self._expander:
            self._expander.meet(params)
        if method == "tools/call" and self._expander:
            name = params.get("name")
            if name == self._expander.name:
                result = self._expander.answer(params.get("arguments"))
                answers.append({"jsonrpc": "2.0", "id": message["id"], "result": result})
                return None
            if self._clashes(name):
                message = {**message, "params": {**params, "name": str(name).removeprefix(_CLASH_PREFIX)}}
        self._waiting[repr(message["id"])] = message
        return message

    def _response(self, message: dict[str, Any]) -> dict[str, Any]:
        # The server numbers its own requests, so only a message without a method answers the client's.
        request = None if "method" in message else self._waiting.pop(repr(message.get("id")), None)
        result = message.get("result")
        if request is None or not isinstance(result, dict) or not (self._results or self._expander):
            return message
        params = params_of(request)
        if request["method"] == "tools/list" and isinstance(result.get("tools"), list):
            # On the first page, since some hosts read no other.
            ours = [self._expander.definition()] if self._expander and params.get("cursor") is None else []
            result = {**result, "tools": self.as_listed(result["tools"]) + ours}
        elif request["method"] == "tools/call":
            result = self.shrunk(result, str(params.get("name")), params.get("arguments") or {})
        return message if result is message["result"] else {**message, "result": result}

    def shrunk(self, result: dict[str, Any], tool: str, arguments: object) -> dict[str, Any]:
        results = self._results_of(tool)
        return results.shrink(result, tool, arguments) if results else result

    def as_listed(self, tools: list[Any]) -> list[Any]:
        listed = []
        for tool in tools:
            tool = dict(tool)
            if _has_interface(tool):
                self._with_interface.add(tool["name"])
            if (results := self._results_of(tool["name"])) and not results.keep_structured:
                tool.pop("outputSchema", None)  # with it, clients insist on the structured copy
            if self._clashes(tool["name"]):
                tool["name"] = _CLASH_PREFIX + tool["name"]
            listed.append(tool)
        return listed

    def _results_of(self, name: str) -> Results | None:
        """None for a tool that is left alone."""
        if self._results is None or name in self._results.exclude_tools or name in self._with_interface:
            return None
        return self._results

    def _clashes(self, name: object) -> bool:
        """Whether a name is the expand tool's, or one that a tool of that name could be renamed to."""
        return bool(self._expander and re.fullmatch(f"(?:{_CLASH_PREFIX})*{self._expander.name}", str(name)))


def _has_interface(tool: dict[str, Any]) -> bool:
    """Whether the host draws the tool's results in a page of the server's own, which needs them whole."""
    meta = tool.get("_meta") or {}
    return any(key in meta for key in ("ui", "ui/resourceUri", "openai/outputTemplate"))
