"""What the relay does with each JSON-RPC message. All that is not named here passes byte for byte."""

import json
import re
from collections.abc import Callable
from typing import Any

from tersely.integrations._shrinker import Shrinker, log
from tersely.integrations.mcp._expand import Expander
from tersely.integrations.mcp._results import shrink_result

_CLASH_PREFIX = "server_"
_CONNECTION_CLOSED = -32000


class Session:
    """One thread calls `from_client`, and others `from_server`."""

    def __init__(self, shrinker: Shrinker, expander: Expander | None, *, keep_structured: bool) -> None:
        self._shrinker = shrinker
        self._expander = expander
        self._keep_structured = keep_structured
        self._waiting: dict[str, dict[str, Any]] = {}  # the client's requests, by id
        self._with_interface: set[str] = set()

    @property
    def is_waiting(self) -> bool:
        return bool(self._waiting)

    def from_client(self, line: bytes) -> tuple[bytes, bytes]:
        """Return what to pass to the server, and what to answer the client. Either may be empty."""
        answers: list[dict[str, Any]] = []
        forwarded = _edit_each(line, lambda message: self._request(message, answers))
        if not answers:
            return forwarded, b""
        return forwarded, _line(answers if line.lstrip().startswith(b"[") else answers[0])

    def from_server(self, line: bytes) -> bytes:
        return _edit_each(line, self._response)

    def abandon(self, cause: str) -> bytes:
        """An error for each request that will now never be answered."""
        error = {"code": _CONNECTION_CLOSED, "message": cause}
        waiting, self._waiting = list(self._waiting.values()), {}
        return b"".join(_line({"jsonrpc": "2.0", "id": request["id"], "error": error}) for request in waiting)

    def _request(self, message: dict[str, Any], answers: list[dict[str, Any]]) -> dict[str, Any] | None:
        method, params = message.get("method"), _params(message)
        if method == "notifications/cancelled":
            self._waiting.pop(repr(params.get("requestId")), None)
        if method is None or "id" not in message:
            return message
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
        if request is None or not isinstance(result, dict):
            return message
        params = _params(request)
        if request["method"] == "tools/list" and isinstance(result.get("tools"), list):
            result = {**result, "tools": self._listed(result["tools"], is_first=not params.get("cursor"))}
        elif request["method"] == "tools/call" and not self._is_left_alone(name := str(params.get("name"))):
            arguments = params.get("arguments") or {}
            result = shrink_result(
                result, name, arguments, self._shrinker, keep_structured=self._keep_structured
            )
        return message if result is message["result"] else {**message, "result": result}

    def _listed(self, tools: list[Any], *, is_first: bool) -> list[Any]:
        listed = []
        for tool in tools:
            tool = dict(tool)
            if _has_interface(tool):
                self._with_interface.add(tool["name"])
            if not self._keep_structured and not self._is_left_alone(tool["name"]):
                tool.pop("outputSchema", None)  # with it, clients insist on the structured copy
            if self._clashes(tool["name"]):
                tool["name"] = _CLASH_PREFIX + tool["name"]
            listed.append(tool)
        # On the first page, since some hosts read no other.
        return [*listed, self._expander.definition()] if self._expander and is_first else listed

    def _is_left_alone(self, name: str) -> bool:
        return name in self._shrinker.exclude_tools or name in self._with_interface

    def _clashes(self, name: object) -> bool:
        """Whether a name is the expand tool's, or one that a tool of that name could be renamed to."""
        return bool(self._expander and re.fullmatch(f"(?:{_CLASH_PREFIX})*{self._expander.name}", str(name)))


def _has_interface(tool: dict[str, Any]) -> bool:
    """Whether the host draws the tool's results in a page of the server's own, which needs them whole."""
    meta = tool.get("_meta") or {}
    return any(key in meta for key in ("ui", "ui/resourceUri", "openai/outputTemplate"))


def _params(message: dict[str, Any]) -> dict[str, Any]:
    params = message.get("params")
    return params if isinstance(params, dict) else {}


def _edit_each(line: bytes, edit: Callable[[dict[str, Any]], dict[str, Any] | None]) -> bytes:
    """Edit, or drop, each message of a line that holds one or a batch."""
    try:
        parsed = json.loads(line)
    except (ValueError, RecursionError):
        return line  # for its receiver to judge
    messages = parsed if isinstance(parsed, list) else [parsed]
    try:
        edited = [edit(message) if isinstance(message, dict) else message for message in messages]
        if all(new is old for new, old in zip(edited, messages, strict=True)):
            return line
        kept = [new for new, old in zip(edited, messages, strict=True) if new is not None or old is None]
        return _line(kept if isinstance(parsed, list) else kept[0]) if kept else b""
    except Exception as error:  # a shape that we did not foresee must not end the session
        log.warning("A message was forwarded as it was. %s: %s", type(error).__name__, error)
        return line


def _line(message: object) -> bytes:
    text = json.dumps(message, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return text.encode("utf-8", "backslashreplace") + b"\n"  # a lone surrogate becomes its JSON escape
