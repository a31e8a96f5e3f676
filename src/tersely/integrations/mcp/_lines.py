"""MCP's JSON-RPC on standard input and output: a line holds one message or a batch."""

import logging
from collections.abc import Callable
from typing import Any

from tersely.integrations._exact_json import dumps, encode, loads

log = logging.getLogger("tersely")

Message = dict[str, Any]

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_VERSIONS = ("2026-07-28",)
META_PREFIX = "io.modelcontextprotocol/"  # without a handshake, each request says its version in `_meta`
CACHEABLE = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
UNSUPPORTED_VERSION = -32022
PARSE_ERROR, UNKNOWN_METHOD, INVALID_PARAMS, CONNECTION_CLOSED = -32700, -32601, -32602, -32000


def error_of(code: int, message: str) -> Message:
    return {"error": {"code": code, "message": message}}


def text_result(text: str, is_error: bool = False) -> Message:
    return {"resultType": "complete", "content": [{"type": "text", "text": text}], "isError": is_error}


def params_of(message: dict[str, Any]) -> dict[str, Any]:
    params = message.get("params")
    return params if isinstance(params, dict) else {}


def edit_each(line: bytes, edit: Callable[[dict[str, Any]], dict[str, Any] | None]) -> bytes:
    """Edit, or drop, each message of a line. If none changes, the very line is returned."""
    try:
        parsed = loads(line)
    except (ValueError, RecursionError):
        return line  # for its receiver to judge
    messages = parsed if isinstance(parsed, list) else [parsed]
    try:
        edited = [edit(message) if isinstance(message, dict) else message for message in messages]
        if all(new is old for new, old in zip(edited, messages, strict=True)):
            return line
        kept = [new for new, old in zip(edited, messages, strict=True) if new is not None or old is None]
        return line_of(kept if isinstance(parsed, list) else kept[0]) if kept else b""
    except Exception as error:  # a shape that we did not foresee must not end the session
        log.warning("A message was forwarded as it was. %s: %s", type(error).__name__, error)
        return line


def line_of(message: object) -> bytes:
    return encode(dumps(message)) + b"\n"
