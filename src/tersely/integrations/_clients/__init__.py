"""wrap(): an official SDK's client that compresses the tool results it sends."""

from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import Any, TypeVar

from tersely._errors import ConfigError
from tersely.conversation import Stage
from tersely.integrations._shrinker import OnReport, Shrinker
from tersely.store import Store

__all__ = ["wrap"]

Client = TypeVar("Client")

# Told by the names of base classes, so that no SDK is imported but the caller's own.
_HOOKS = {
    ("openai", "OpenAI"): "_openai",
    ("openai", "AsyncOpenAI"): "_openai",
    ("anthropic", "SyncAPIClient"): "_anthropic",
    ("anthropic", "AsyncAPIClient"): "_anthropic",
    ("google.genai.client", "Client"): "_gemini",
    ("google.genai.client", "AsyncClient"): "_gemini",
    ("botocore.client", "BedrockRuntime"): "_bedrock",
    ("ollama", "BaseClient"): "_ollama",
}


def wrap(
    client: Client,
    *,
    store: Store | None = None,
    result_budget: int | None = None,
    exclude_tools: Sequence[str] | None = None,
    on_report: OnReport | None = None,
    stage: Stage | None = None,
    cache: bool | None = None,
    defer_tools: bool | None = None,
) -> Client:
    """Return a copy of a provider's client that compresses the tool results it sends.

    Nothing is lost, unless a `store` is given and a request offers the expand tool: then large results are
    also cut. A `stage` runs in place of that. `on_report` gets the savings and warnings of each request.
    `cache` adds the marks that Anthropic and Bedrock need, and `defer_tools` has the provider load many
    tools on demand.

    A client that is wrapped again is still compressed once, and keeps the options that are not given.
    """
    hook = _hook_for(client)
    earlier: Shrinker = hook.shrinker_of(client) or Shrinker(None, None, (), None)
    on_report = earlier.on_report if on_report is None else on_report
    prefix = {
        "cache": earlier.prefix.cache if cache is None else cache,
        "defer_tools": earlier.prefix.defer_tools if defer_tools is None else defer_tools,
    }
    if stage is not None:
        shrinker = Shrinker(store, result_budget, exclude_tools or (), on_report, stage, **prefix)
    else:
        shrinker = Shrinker(
            earlier.store if store is None else store,
            earlier.result_budget if result_budget is None else result_budget,
            earlier.exclude_tools if exclude_tools is None else exclude_tools,
            on_report,
            earlier.stage,
            **prefix,
        )
    try:
        wrapped: Client = hook.wrapped(client, shrinker)
    except TypeError as error:
        raise ConfigError(
            f"{type(client).__name__} cannot be copied. Its constructor must take the SDK's own "
            f"arguments: {error}"
        ) from error
    return wrapped


def _hook_for(client: object) -> Any:
    for base in type(client).__mro__:
        for (package, name), module in _HOOKS.items():
            if base.__name__ == name and f"{base.__module__}.".startswith(f"{package}."):
                return import_module(f"{__name__}.{module}")
    raise ConfigError(
        "wrap() takes a client of the official OpenAI, Anthropic, Gemini or Ollama SDK, or boto3's "
        "bedrock-runtime client, such as openai.OpenAI(), "
        f"not {_described(client)}. For any other client, use `tersely proxy`."
    )


def _described(given: object) -> str:
    """Never by its repr, which may hold a key."""
    if isinstance(given, type):
        return f"the class {given.__name__} itself"
    if isinstance(given, ModuleType):
        return f"the module {given.__name__}"
    return f"{type(given).__module__}.{type(given).__qualname__}".removeprefix("builtins.")
