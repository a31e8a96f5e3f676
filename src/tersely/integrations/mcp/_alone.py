"""A server with only the expand tool.

It does without the MCP SDK, which takes five times as long to load. A host that does not wait for it sends
its first request without the tool, and loses its prompt cache when the tool arrives.
"""

import sys
from contextlib import suppress
from importlib.metadata import version
from typing import Any

from tersely.integrations.mcp._expand import Expander
from tersely.integrations.mcp._lines import edit_each, line_of, params_of

_HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_STATELESS_VERSIONS = ("2026-07-28",)
_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
_UNSUPPORTED_VERSION = -32022
_CAPABILITIES: dict[str, Any] = {"tools": {}}
_CACHEABLE = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
_PARSE_ERROR, _UNKNOWN_METHOD, _INVALID_PARAMS = -32700, -32601, -32602


def serve_alone(expander: Expander) -> None:
    """Answer on standard output until standard input ends."""
    with suppress(KeyboardInterrupt, BrokenPipeError):
        for line in filter(bytes.strip, sys.stdin.buffer):
            answer = edit_each(line, lambda message: _answer(message, expander))
            if answer is line:
                answer = line_of({"jsonrpc": "2.0", "id": None, **_error(_PARSE_ERROR, "Not JSON-RPC.")})
            sys.stdout.buffer.write(answer)
            sys.stdout.buffer.flush()


def _answer(message: dict[str, Any], expander: Expander) -> dict[str, Any] | None:
    if "id" not in message or "method" not in message:
        return None
    return {
        "jsonrpc": "2.0",
        "id": message["id"],
        **_outcome(message["method"], params_of(message), expander),
    }


def _outcome(method: object, params: dict[str, Any], expander: Expander) -> dict[str, Any]:
    meta = params.get("_meta")
    stated = meta.get(_VERSION_KEY) if isinstance(meta, dict) else None
    if stated is not None and stated not in _STATELESS_VERSIONS:
        data = {"supported": _STATELESS_VERSIONS, "requested": stated}
        return {
            "error": {"code": _UNSUPPORTED_VERSION, "message": "Unsupported protocol version", "data": data}
        }
    match method:
        case "initialize":
            asked = params.get("protocolVersion")
            agreed = asked if asked in _HANDSHAKE_VERSIONS else _HANDSHAKE_VERSIONS[-1]
            about = {"name": "tersely", "version": version("tersely")}
            return {"result": {"protocolVersion": agreed, "capabilities": _CAPABILITIES, "serverInfo": about}}
        case "server/discover":
            return {
                "result": {
                    "supportedVersions": _STATELESS_VERSIONS,
                    "capabilities": _CAPABILITIES,
                    **_CACHEABLE,
                }
            }
        case "ping":
            return {"result": {}}
        case "tools/list":
            return {"result": {"tools": [expander.definition()], **_CACHEABLE}}
        case "tools/call" if params.get("name") == expander.name:
            return {"result": expander.answer(params.get("arguments"))}
        case "tools/call":
            return _error(_INVALID_PARAMS, f"Unknown tool {params.get('name')!r}. Use {expander.name}.")
    return _error(_UNKNOWN_METHOD, "Method not found")


def _error(code: int, message: str) -> dict[str, Any]:
    return {"error": {"code": code, "message": message}}
