"""What the agent and the summarisers need of a chat model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from tersely._errors import ConfigError


@dataclass(frozen=True, kw_only=True)
class Usage:
    """Tokens as the provider counted them. `input_tokens` includes `cached_tokens`."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    requests: int = 0

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            requests=self.requests + other.requests,
        )


@dataclass(frozen=True, kw_only=True)
class Reply:
    """One answer. `message` is in the provider's format, ready to be added to the history.

    In the Responses format a reply is several `items`, such as reasoning and calls. Add those instead.
    """

    message: dict[str, Any]
    text: str
    finish_reason: str  # "stop", "tool_calls", "length", or the provider's own word
    usage: Usage
    items: tuple[dict[str, Any], ...] = ()


@runtime_checkable
class Model(Protocol):
    """Messages and tools are in the format of `provider`: "openai", "openai-responses" or "anthropic".

    Messages with the role "system" may lead the list. A failed call raises ModelError.
    """

    name: str
    provider: str

    def complete(
        self,
        messages: Sequence[Any],
        *,
        tools: Sequence[Any] = (),
        max_tokens: int | None = None,
        temperature: float | None = None,
    ) -> Reply: ...

    async def acomplete(
        self,
        messages: Sequence[Any],
        *,
        tools: Sequence[Any] = (),
        max_tokens: int | None = None,
        temperature: float | None = None,
    ) -> Reply: ...


def require_model(model: object) -> None:
    if not isinstance(model, Model):
        raise ConfigError(f'model must be a model, such as tersely.models.openai("gpt-4o"), not {model!r}.')
