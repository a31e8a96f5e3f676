"""The usage that a provider reports, read from a copy of its reply once the client has had all of it."""

import json
import re
from collections import deque
from collections.abc import Iterator
from typing import Any

import httpx2

from tersely.replay import CACHED, OUTPUT, PLAIN, WRITTEN, WRITTEN_FOR_AN_HOUR

_EDGE_BYTES = 256 * 1024  # usage stands in a stream's first or last events
_MOST_ENCODED_BYTES = 8 << 20
_LONGEST_USAGE = 8192
_KEYS = (b'"usage"', b'"usageMetadata"')
_OBJECT_START = re.compile(r'"\w+"\s*:\s*(?=\{)')
_OLLAMA = re.compile(rb'"(prompt_eval_count|eval_count)":\s*(\d{1,12})')
_MOST_TRIED = 20
# The names, in one format or another, of all the input tokens, and of parts of them.
_TOTAL = ("prompt_tokens", "promptTokenCount", "total_input_tokens", "prompt_eval_count")
_INPUT = ("input_tokens", "inputTokens")
_READ = ("cache_read_input_tokens", "cacheReadInputTokens", "cachedContentTokenCount", "total_cached_tokens")
_WRITE = ("cache_creation_input_tokens", "cacheWriteInputTokens")
_OUTPUT = (
    "output_tokens",
    "completion_tokens",
    "outputTokens",
    "candidatesTokenCount",
    "total_output_tokens",
    "eval_count",
)
_THOUGHTS = ("thoughtsTokenCount", "total_thought_tokens")  # Gemini counts them apart


class UsageReader:
    def __init__(self, wire: str, encoding: str) -> None:
        self._wire = wire
        self._encoding = encoding if encoding.lower() != "identity" else ""
        self._head = bytearray()
        self._tail = deque[bytes]()
        self._tail_size = 0

    def add(self, chunk: bytes) -> None:
        if len(self._head) < (_MOST_ENCODED_BYTES if self._encoding else _EDGE_BYTES):
            self._head += chunk
            return
        self._tail.append(chunk)
        self._tail_size += len(chunk)
        while self._tail_size - len(self._tail[0]) >= _EDGE_BYTES:
            self._tail_size -= len(self._tail.popleft())

    def tokens(self) -> dict[str, int] | None:
        """By how they were taken, in the order of a request. None if the reply does not say."""
        data = b"".join([self._head, *self._tail])
        try:
            if self._encoding:
                data = httpx2.Response(
                    200, headers={"content-encoding": self._encoding}, content=data
                ).content
        except httpx2.DecodingError:
            return None
        if self._wire == "ollama":
            return _tokens(
                {name.decode(): int(count) for name, count in _OLLAMA.findall(data[-2000:])}, self._wire
            )
        last = next(_reports(data, from_end=True), {})
        # Anthropic's stream gives the input at its start, and may give only the output at its end.
        first = (
            next(_reports(data, from_end=False), {}) if self._wire == "anthropic" and data[:1] != b"{" else {}
        )
        return _tokens(first | last, self._wire)


def _reports(data: bytes, *, from_end: bool) -> Iterator[dict[str, Any]]:
    """Inside a JSON string a quote is escaped, so the model's own words cannot pass for one."""
    for key in _KEYS:
        position = len(data) if from_end else -1
        for _ in range(_MOST_TRIED):
            if (position := data.rfind(key, 0, position) if from_end else data.find(key, position + 1)) < 0:
                break
            text = data[position : position + _LONGEST_USAGE].decode(errors="replace")
            try:
                found = (
                    json.JSONDecoder().raw_decode(text, start.end())[0]
                    if (start := _OBJECT_START.match(text))
                    else {}
                )
            except (ValueError, RecursionError):
                continue
            if _count(found, *_TOTAL, *_INPUT, *_OUTPUT):
                yield {name: value for name, value in found.items() if value is not None}


def _tokens(usage: dict[str, Any], wire: str) -> dict[str, int] | None:
    details = usage.get("prompt_tokens_details") or usage.get("input_tokens_details")
    cached = _count(usage, *_READ) or _count(details, "cached_tokens")
    written = _count(usage, *_WRITE) or _count(details, "cache_write_tokens")
    for_an_hour = min(written, _count(usage.get("cache_creation"), "ephemeral_1h_input_tokens"))
    plain = _count(usage, *_TOTAL, *_INPUT)
    if wire not in ("anthropic", "bedrock"):  # only these two leave the cache's tokens out of the input
        plain = max(plain - cached - written, 0)
    tokens = {CACHED: cached, WRITTEN_FOR_AN_HOUR: for_an_hour, WRITTEN: written - for_an_hour, PLAIN: plain}
    output = _count(usage, *_OUTPUT) + _count(usage, *_THOUGHTS)
    return tokens | {OUTPUT: output} if any(tokens.values()) else None


def _count(usage: object, *names: str) -> int:
    values = (usage.get(name) for name in names) if isinstance(usage, dict) else ()
    return next((value for value in values if type(value) is int and 0 < value < 10**10), 0)
