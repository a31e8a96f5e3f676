"""Conversations in each wire format, and tool output to fill them."""

import json
import re
import struct
import zlib
from itertools import pairwise

from support.provider_formats import Gemini

MESSAGES_KEYS = {
    "openai": "messages",
    "openai-responses": "input",
    "anthropic": "messages",
    "gemini": "contents",
}
PROVIDERS = tuple(MESSAGES_KEYS)
MESSAGES_KEYS |= {"bedrock": "messages", "ollama": "messages"}
FORMATS = tuple(MESSAGES_KEYS)


def said(provider, role, text):
    if provider == "gemini":
        return {"role": "model" if role == "assistant" else role, "parts": [{"text": text}]}
    return {"role": role, "content": [{"text": text}] if provider == "bedrock" else text}


def exchange(provider, number, *calls):
    """The messages for parallel calls, each given as (name, arguments, result)."""
    calls = [(f"call_{number}_{i}", *call) for i, call in enumerate(calls)]
    if provider == "openai":
        asked = [
            {"id": id_, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
            for id_, name, arguments, _ in calls
        ]
        results = [{"role": "tool", "tool_call_id": id_, "content": result} for id_, _, _, result in calls]
        return [{"role": "assistant", "content": None, "tool_calls": asked}, *results]
    if provider == "openai-responses":
        asked = [
            {"type": "function_call", "call_id": id_, "name": name, "arguments": json.dumps(arguments)}
            for id_, name, arguments, _ in calls
        ]
        return asked + [{"type": "function_call_output", "call_id": c[0], "output": c[3]} for c in calls]
    if provider == "anthropic":
        asked = [
            {"type": "tool_use", "id": id_, "name": name, "input": given} for id_, name, given, _ in calls
        ]
        results = [{"type": "tool_result", "tool_use_id": c[0], "content": c[3]} for c in calls]
        return [{"role": "assistant", "content": asked}, {"role": "user", "content": results}]
    if provider == "bedrock":
        asked = [{"toolUse": {"toolUseId": c[0], "name": c[1], "input": c[2]}} for c in calls]
        results = [{"toolResult": {"toolUseId": c[0], "content": [{"text": c[3]}]}} for c in calls]
        return [{"role": "assistant", "content": asked}, {"role": "user", "content": results}]
    if provider == "ollama":
        asked = [{"function": {"name": name, "arguments": arguments}} for _, name, arguments, _ in calls]
        results = [{"role": "tool", "tool_name": name, "content": result} for _, name, _, result in calls]
        return [{"role": "assistant", "tool_calls": asked}, *results]
    asked = [{"functionCall": {"name": name, "args": arguments}} for _, name, arguments, _ in calls]
    asked[0]["thoughtSignature"] = Gemini.signature(asked[0]["functionCall"])
    results = [{"functionResponse": {"name": c[1], "response": {"output": c[3]}}} for c in calls]
    return [{"role": "model", "parts": asked}, {"role": "user", "parts": results}]


def history(*calls, provider="openai", task="Find out what went wrong."):
    """A task, then one exchange for each (name, arguments, result)."""
    return [said(provider, "user", task), *(m for n, c in enumerate(calls) for m in exchange(provider, n, c))]


def reports(count, provider="openai", lines=20):
    """A run of `count` calls, each answered with other prose."""
    return history(
        *(("report", {"n": n}, notes(lines, f"site {n}")) for n in range(count)), provider=provider
    )


def results(messages):
    """The text of each result, read without the code under test."""
    found = []
    for message in messages:
        if message.get("role") == "tool":
            found.append(message["content"])
        elif message.get("type") == "function_call_output":
            found.append(message["output"])
        elif isinstance(message.get("content"), list):
            for block in message["content"]:
                found += [block["content"]] if block.get("type") == "tool_result" else []
                found += [part["text"] for part in block.get("toolResult", {}).get("content", ())]
        for part in message.get("parts", ()):
            found += part["functionResponse"]["response"].values() if "functionResponse" in part else []
    return found


def ref_in(text):
    return re.search(r"expand ref (\w+)", text)[1]


def edits(requests):
    """How many of these message lists do not extend the one before."""
    return sum(later[: len(earlier)] != earlier for earlier, later in pairwise(requests))


def orders(count, start=0):
    cities = ("Oslo", "Lima", "Pune", "Cork")
    rows = [
        {"id": f"ORD-{10000 + n}", "status": "shipped", "city": cities[n % 4], "total": n * 37 % 991}
        for n in range(start, start + count)
    ]
    return json.dumps(rows, indent=2)


def notes(count, topic="storage"):
    """Distinct lines of prose."""
    verbs = ("checked", "moved", "rebuilt", "measured", "retired", "renamed", "patched")
    things = ("queue", "index", "mirror", "gateway", "ledger")
    return "\n".join(
        f"The {topic} team {verbs[n % 7]} the {things[n % 5]} on day {n} and wrote it down."
        for n in range(count)
    )


def source(functions, newline="\n"):
    lines = ["import math", ""]
    for n in range(functions):
        lines += [f"def area_{n}(radius):", f"\tscale = {n} + radius", f"\treturn math.pi * scale**{n}", ""]
    return newline.join(lines)


def png(width, height):
    """A black image."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
    return (
        b"\x89PNG\r\n\x1a\n"
        + header
        + chunk(b"IDAT", zlib.compress(bytes((width + 1) * height)))
        + chunk(b"IEND", b"")
    )


def many_tools(count):
    """MCP definitions of about 200 tokens each. Every other one only reads."""
    things = ("invoice", "ticket", "branch", "meeting", "parcel", "sensor")
    return [
        {
            "name": f"{('get', 'delete')[n % 2]}_{things[n // 2 % 6]}_{n}",
            "description": f"{('Fetch', 'Remove')[n % 2]} one {things[n // 2 % 6]} by its ID. {notes(8, n)}",
            "inputSchema": {
                "$schema": "http://json-schema.org/draft-07/schema#",
                "type": "object",
                "properties": {"id": {"type": "integer", "title": "Id"}, "title": {"$ref": "#/$defs/Used"}},
                "required": ["id"],
                "$defs": {"Used": {"type": "string"}, "Unused": {"type": "null"}},
            },
            "annotations": {"readOnlyHint": n % 2 == 0},
        }
        for n in range(count)
    ]
