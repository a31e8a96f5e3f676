"""The OpenAI and Anthropic SDKs lay `extra_body` over a request only as they send it."""

from collections.abc import Mapping
from typing import Any


def as_sent(body: Mapping[str, Any], extra: object) -> dict[str, Any]:
    """What the provider will get. Tools and context management given in `extra` count like any others."""
    return {**body, **extra} if isinstance(extra, Mapping) else dict(body)


def with_changes(fields: Any, before: Mapping[str, Any], after: Mapping[str, Any]) -> Any:
    """`fields`, the body or the extra body, with those of its own values that compression replaced."""
    if after is before or not isinstance(fields, Mapping):
        return fields
    return {key: value if after[key] is before[key] else after[key] for key, value in fields.items()}
