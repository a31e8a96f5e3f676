"""The options of one render, checked before any work is done."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from typing import Any, TypedDict

from tersely._errors import ConfigError
from tersely.content import Ranker
from tersely.models import TheTokenCompany
from tersely.prompts._history import HistoryOverflow
from tersely.prompts._inputs import Overflow
from tersely.prompts._problems import did_you_mean


class RenderOptions(TypedDict, total=False):
    source: str | None
    provider: str | None
    variables: Mapping[str, object] | None
    history: Sequence[Mapping[str, str]] | None
    environment: str | None
    tier: str | None
    runtime: Mapping[str, Any] | None
    strict: bool
    ranker: Ranker | None
    tool_registry: Mapping[str, Mapping[str, Any]] | None
    the_token_company: Mapping[str, Any] | None
    on_context_overflow: Callable[[Overflow], str] | None
    on_history_compaction: Callable[[HistoryOverflow], str | Mapping[str, str]] | None


_TYPES: dict[str, tuple[Any, str]] = {
    **dict.fromkeys(("source", "provider", "environment", "tier"), (str, "text")),
    **dict.fromkeys(("variables", "runtime", "tool_registry", "the_token_company"), (Mapping, "a mapping")),
    **dict.fromkeys(("on_context_overflow", "on_history_compaction", "ranker"), (Callable, "a function")),
    "history": (list | tuple, "a list"),
    "strict": (bool, "True or False"),
}


def _refuse_unknown(given: Mapping[str, object], known: Sequence[str], owner: str) -> None:
    for name in given:
        if name not in known:
            advice = did_you_mean(str(name), known) or f"Use: {', '.join(known)}."
            raise ConfigError(f'{owner} has no option "{name}". {advice}')


def check_options(options: RenderOptions) -> None:
    _refuse_unknown(options, list(_TYPES), "render_prompt")
    for name, value in options.items():
        kind, expected = _TYPES[name]
        if value is not None and not isinstance(value, kind):
            raise ConfigError(f"{name} must be {expected}, not {type(value).__name__}.")
    for name, tool in (options.get("tool_registry") or {}).items():
        if not isinstance(tool, Mapping):
            raise ConfigError(f'tool_registry must hold a definition of "{name}", not {type(tool).__name__}.')


def service_from(options: RenderOptions) -> TheTokenCompany:
    given = options.get("the_token_company") or {}
    _refuse_unknown(given, [field.name for field in fields(TheTokenCompany)], "the_token_company")
    return TheTokenCompany(**given)
