"""Settings that the chosen model would refuse, left out or put in the form that it takes."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from tersely.models import Traits, traits_of
from tersely.prompts._file import PromptFile
from tersely.prompts._problems import NOT_USED, Problem
from tersely.prompts._schema import Settings
from tersely.prompts._yaml import KeyPath

_TEMPERATURE, _TOP_P = ("sampling", "temperature"), ("sampling", "top_p")
_TOP_K = ("provider_options", "anthropic", "top_k")
_PENALTIES = (("sampling", "frequency_penalty"), ("sampling", "presence_penalty"))
_BUDGET, _LIMIT = ("reasoning", "budget_tokens"), ("sampling", "max_output_tokens")
_LEAST_BUDGET = 1024  # Anthropic's


class Change(NamedTuple):
    path: KeyPath
    value: object  # None leaves the setting out
    cause: str  # completes a sentence that starts with the setting's name

    def problem(self, file: PromptFile) -> Problem:
        return file.place(self.path).problem(NOT_USED, f'"{".".join(map(str, self.path))}" {self.cause}')


def changes_for(provider: str, settings: Settings) -> Iterator[Change]:
    """OpenRouter has none: it leaves out by itself what a model does not take."""
    model = settings.get("model", "")
    traits = traits_of(model)
    if provider == "anthropic" and traits.reasons != "unknown":
        yield from _claude(model, traits, settings)
    elif provider in ("openai", "openai-responses") and _gpt_reasons(traits, settings):
        for path in (_TEMPERATURE, _TOP_P, *_PENALTIES):
            if _at(settings, path) not in (None, 1 if path in (_TEMPERATURE, _TOP_P) else 0):
                yield Change(path, None, f"is not sent: {model} refuses it while it reasons.")
        if provider == "openai" and settings.get("tools") and not traits.chat_takes_tools:
            cause = f"is sent, but {model} refuses it here while it reasons. Render for openai-responses."
            yield Change(("tools",), settings["tools"], cause)


def changed(settings: Settings, path: KeyPath, value: object) -> Settings:
    key, *rest = path
    others = {name: inner for name, inner in settings.items() if name != key}
    if rest:
        return others | {str(key): changed(settings[str(key)], tuple(rest), value)}
    return others if value is None else others | {str(key): value}


def _gpt_reasons(traits: Traits, settings: Settings) -> bool:
    raw = [block for name, block in settings.get("raw", {}).items() if name.startswith("openai")]
    efforts = [block.get("reasoning_effort") or _at(block, ("reasoning", "effort")) for block in raw]
    effort = next(filter(None, efforts), _at(settings, ("reasoning", "effort")))
    is_on = effort != "none" if effort else traits.reasons == "by default"
    return is_on and not traits.samples_while_reasoning


def _claude(model: str, traits: Traits, settings: Settings) -> Iterator[Change]:
    for path in (_TEMPERATURE, _TOP_P, _TOP_K):
        if _at(settings, path) is not None:
            yield Change(path, None, "is not sent: Anthropic's API takes none since version 2026-10-21.")
    budget, limit = _at(settings, _BUDGET), _at(settings, _LIMIT)
    if budget and not traits.takes_budget:
        yield Change(_BUDGET, budget, f"is sent as adaptive thinking: {model} refuses a budget.")
    elif budget:
        if budget < _LEAST_BUDGET:
            budget = _LEAST_BUDGET
            yield Change(_BUDGET, budget, f"is raised to {budget}, the least that {model} takes.")
        if limit and limit <= budget:
            yield Change(
                _LIMIT, limit + budget, f"is raised by the thinking budget, which {model} counts in it."
            )


def _at(settings: Any, path: KeyPath) -> Any:
    for key in path:
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings
