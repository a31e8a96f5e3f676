"""Anthropic Messages, and every server that speaks it."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from tersely.models._base import Model, Reply, Usage
from tersely.models._sdk import Request, SdkModel

DEFAULT_MAX_TOKENS = 4096
_FINISH_REASONS = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "tool_use": "tool_calls",
    "max_tokens": "length",
}


def anthropic(
    name: str,
    *,
    base_url: str | None = None,
    api_key: str | None = None,
    timeout: float = 600,
    max_retries: int = 2,
    **settings: Any,
) -> Model:
    """A model behind the Messages API. `settings`, such as `thinking={...}`, go into every request.

    The key and the address default to ANTHROPIC_API_KEY and ANTHROPIC_BASE_URL.
    """
    client = {"base_url": base_url, "api_key": api_key, "timeout": timeout, "max_retries": max_retries}
    return _Anthropic(name, client, settings)


class _Anthropic(SdkModel):
    """The Messages API has no temperature, so that argument is not sent."""

    provider = "anthropic"
    _package, _client_class, _method = "anthropic", "Anthropic", "messages.create"

    def _request(
        self, messages: Sequence[Any], tools: Sequence[Any], max_tokens: int | None, temperature: float | None
    ) -> Request:
        system = [message["content"] for message in takewhile(_is_system, messages)]
        # Thinking counts towards max_tokens, and the API refuses a budget that is not below it.
        thinking = (self._settings.get("thinking") or {}).get("budget_tokens", 0)
        return {
            "model": self.name,
            "max_tokens": (max_tokens or DEFAULT_MAX_TOKENS) + thinking,
            "messages": list(messages[len(system) :]),
            "system": system[0]
            if len(system) == 1
            else [b for part in system for b in _blocks(part)] or None,
            "tools": list(tools) or None,
            # Writing to the cache costs extra, which only a request that will be continued earns back.
            "cache_control": {"type": "ephemeral"} if tools else None,
        }

    def _reply(self, answer: Any) -> Reply:
        cached, written, fresh, output = (
            getattr(answer.usage, f"{kind}_tokens", 0) or 0
            for kind in ("cache_read_input", "cache_creation_input", "input", "output")
        )
        return Reply(
            message={"role": "assistant", "content": [block.to_dict() for block in answer.content]},
            text="".join(block.text for block in answer.content if block.type == "text"),
            finish_reason=_FINISH_REASONS.get(answer.stop_reason, answer.stop_reason or "stop"),
            usage=Usage(
                input_tokens=cached + written + fresh, output_tokens=output, cached_tokens=cached, requests=1
            ),
        )


def _is_system(message: object) -> bool:
    return isinstance(message, dict) and message.get("role") == "system"


def _blocks(content: Any) -> Any:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content
