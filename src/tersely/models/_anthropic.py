"""Anthropic Messages, and every server that speaks it."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from tersely.models._base import Model, Reply, Usage
from tersely.models._sdk import SdkModel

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

    def _connect(self) -> Any:
        return self._sdk.Anthropic(**self._client_options).messages.create

    def complete(
        self,
        messages: Sequence[Any],
        *,
        tools: Sequence[Any] = (),
        max_tokens: int | None = None,
        temperature: float | None = None,
    ) -> Reply:
        with self._naming_failures():
            return _reply(self._create(**self._request(messages, tools, max_tokens)))

    async def acomplete(
        self,
        messages: Sequence[Any],
        *,
        tools: Sequence[Any] = (),
        max_tokens: int | None = None,
        temperature: float | None = None,
    ) -> Reply:
        with self._naming_failures():
            async with self._sdk.AsyncAnthropic(**self._client_options) as client:
                return _reply(await client.messages.create(**self._request(messages, tools, max_tokens)))

    def _request(
        self, messages: Sequence[Any], tools: Sequence[Any], max_tokens: int | None
    ) -> dict[str, Any]:
        system = [message["content"] for message in takewhile(_is_system, messages)]
        # Thinking counts towards max_tokens, and the API refuses a budget that is not below it.
        thinking = (self._settings.get("thinking") or {}).get("budget_tokens", 0)
        request = {
            "model": self.name,
            "max_tokens": (max_tokens or DEFAULT_MAX_TOKENS) + thinking,
            "messages": list(messages[len(system) :]),
        }
        if len(system) == 1:
            request["system"] = system[0]
        elif system:
            request["system"] = [block for content in system for block in _blocks(content)]
        if tools:
            request["tools"] = list(tools)
        return self._with_settings(request)


def _is_system(message: object) -> bool:
    return isinstance(message, dict) and message.get("role") == "system"


def _blocks(content: Any) -> Any:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _reply(message: Any) -> Reply:
    cached, written, fresh, output = (
        getattr(message.usage, f"{kind}_tokens", 0) or 0
        for kind in ("cache_read_input", "cache_creation_input", "input", "output")
    )
    return Reply(
        message={"role": "assistant", "content": [block.to_dict() for block in message.content]},
        text="".join(block.text for block in message.content if block.type == "text"),
        finish_reason=_FINISH_REASONS.get(message.stop_reason, message.stop_reason or "stop"),
        usage=Usage(
            input_tokens=cached + written + fresh, output_tokens=output, cached_tokens=cached, requests=1
        ),
    )
