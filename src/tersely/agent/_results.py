"""Tool results as messages, in each format that a model may speak."""

from collections.abc import Sequence
from typing import Any

from tersely.conversation import Call

PROVIDERS = ("openai", "openai-responses", "anthropic")


def result_messages(provider: str, calls: Sequence[Call], answers: Sequence[tuple[str, bool]]) -> list[Any]:
    """`answers` holds each call's text, and whether it failed."""
    results = [(call.id, *answer) for call, answer in zip(calls, answers, strict=True)]
    if provider == "openai":
        return [{"role": "tool", "tool_call_id": id_, "content": text} for id_, text, _ in results]
    if provider == "openai-responses":
        return [{"type": "function_call_output", "call_id": id_, "output": text} for id_, text, _ in results]
    blocks = [
        {"type": "tool_result", "tool_use_id": id_, "content": text} | ({"is_error": True} if failed else {})
        for id_, text, failed in results
    ]
    return [{"role": "user", "content": blocks}]
