"""A server with only the expand tool.

It does without the MCP SDK, which takes five times as long to load. A host that does not wait for it sends
its first request without the tool, and loses its prompt cache when the tool arrives.
"""

import sys
from contextlib import suppress
from importlib.metadata import version
from typing import Any

from tersely.integrations.mcp._expand import Expander
from tersely.integrations.mcp._lines import (
    CACHEABLE,
    HANDSHAKE_VERSIONS,
    INVALID_PARAMS,
    META_PREFIX,
    PARSE_ERROR,
    STATELESS_VERSIONS,
    UNKNOWN_METHOD,
    UNSUPPORTED_VERSION,
    edit_each,
    error_of,
    line_of,
    params_of,
)

_CAPABILITIES: dict[str, Any] = {"tools": {}}


def serve_alone(expander: Expander) -> None:
    """Answer on standard output until standard input ends."""
    with suppress(KeyboardInterrupt, BrokenPipeError):
        for line in filter(bytes.strip, sys.stdin.buffer):
            answer = edit_each(line, lambda message: _answer(message, expander))
            if answer is line:
                answer = line_of({"jsonrpc": "2.0", "id": None, **error_of(PARSE_ERROR, "Not JSON-RPC.")})
            sys.stdout.buffer.write(answer)
            sys.stdout.buffer.flush()


def _answer(message: dict[str, Any], expander: Expander) -> dict[str, Any] | None:
    if "id" not in message or "method" not in message:
        return None
    return {
        "jsonrpc": "2.0",
        "id": message["id"],
        **outcome_of(message["method"], params_of(message), expander),
    }


def outcome_of(method: object, params: dict[str, Any], expander: Expander | None) -> dict[str, Any]:
    meta = params.get("_meta")
    stated = meta.get(META_PREFIX + "protocolVersion") if isinstance(meta, dict) else None
    if stated is not None and stated not in STATELESS_VERSIONS:
        data = {"supported": STATELESS_VERSIONS, "requested": stated}
        return {
            "error": {"code": UNSUPPORTED_VERSION, "message": "Unsupported protocol version", "data": data}
        }
    match method:
        case "initialize":
            asked = params.get("protocolVersion")
            agreed = asked if asked in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
            about = {"name": "tersely", "version": version("tersely")}
            return {"result": {"protocolVersion": agreed, "capabilities": _CAPABILITIES, "serverInfo": about}}
        case "server/discover":
            return {
                "result": {
                    "supportedVersions": STATELESS_VERSIONS,
                    "capabilities": _CAPABILITIES,
                    **CACHEABLE,
                }
            }
        case "ping":
            return {"result": {}}
        case "tools/list" if expander:
            return {"result": {"tools": [expander.definition()], **CACHEABLE}}
        case "tools/call" if expander and params.get("name") == expander.name:
            return {"result": expander.answer(params.get("arguments"))}
        case "tools/call" if expander:
            return error_of(INVALID_PARAMS, f"Unknown tool {params.get('name')!r}. Use {expander.name}.")
    return error_of(UNKNOWN_METHOD, "Method not found")
