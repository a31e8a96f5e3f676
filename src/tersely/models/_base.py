"""What the agent and the summarisers need of a chat model."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from tersely._errors import ConfigError, ModelError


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
    """One answer. `message` is in the provider's format, ready to be added to the history."""

    message: dict[str, Any]
    text: str
    finish_reason: str  # "stop", "tool_calls", "length", or the provider's own word
    usage: Usage


@runtime_checkable
class Model(Protocol):
    """Messages and tools are in the format of `provider`: "openai" or "anthropic".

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


def require_name(name: object) -> None:
    if not isinstance(name, str) or not name.strip():
        raise ConfigError(f"A model's name must be a non-empty string, not {name!r}.")


def require_settings(settings: dict[str, Any], create: Callable[..., Any]) -> None:
    known = inspect.signature(create).parameters
    for name in settings:
        if name in ("model", "messages", "tools", "stream"):
            raise ConfigError(f"{name} cannot be given as a setting of a model.")
        if name not in known:
            raise ConfigError(f"The SDK knows no setting {name}. Put a server's own fields in extra_body.")


def with_settings(request: dict[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
    # A request without tools, such as one for a summary, is refused if it says how to use them.
    unwanted = () if "tools" in request else ("tool_choice", "parallel_tool_calls")
    return request | {name: value for name, value in settings.items() if name not in unwanted}


@contextmanager
def as_config_error(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise ConfigError(f"Cannot set up {name}: {error}") from error


@contextmanager
def as_model_error(name: str) -> Iterator[None]:
    # Besides their own errors, the SDKs raise built-in ones on a missing key or a malformed reply.
    try:
        yield
    except Exception as error:
        raise ModelError(f"The call to {name} failed: {type(error).__name__}: {error}") from error
