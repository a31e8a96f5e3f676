"""Advice on a loaded prompt: what would render, but perhaps not as its author means it to."""

from collections.abc import Iterator
from typing import Any

from tersely.prompts._compression import method_for
from tersely.prompts._file import PromptFile
from tersely.prompts._inputs import Input
from tersely.prompts._loader import Prompt
from tersely.prompts._model_rules import changes_for
from tersely.prompts._problems import NOT_USED, Place, Problem, did_you_mean
from tersely.prompts._schema import Settings, merge, override_layers
from tersely.prompts._template import placeholders
from tersely.prompts._yaml import KeyPath

_LARGE_INPUT_WORDS = (
    *("body", "content", "context", "document", "history"),
    *("input", "message", "prompt", "transcript"),
)
_OPENAI_SCHEMA = ("POK052", {"patternProperties", "unevaluatedProperties", "$dynamicRef"})
_GEMINI_SCHEMA = ("POK053", {"patternProperties", "dependentSchemas", "$dynamicRef"})
_UNPORTABLE_KEYWORDS = {
    **dict.fromkeys(("openai", "openai-responses", "openrouter"), _OPENAI_SCHEMA),
    **dict.fromkeys(("gemini", "google"), _GEMINI_SCHEMA),
    "anthropic": ("POK054", {"if", "then", "else"}),
}
_CACHE_BLOCKS = {
    "openai": ("openai",),
    "anthropic": ("anthropic",),
    **dict.fromkeys(("gemini", "google"), ("gemini", "google")),
}


def advise(prompt: Prompt) -> Iterator[Problem]:
    yield from _variables(prompt)
    for declared in prompt.inputs.values():
        if declared.warns:
            yield from _input(declared)
    yield from _never_enabled(prompt.file)
    yield from _lossy_template(prompt.file)
    yield from _lossy_system(prompt)
    yield from _provider(prompt.file)
    yield from _cache(prompt.file)
    yield from _tools(prompt.file)


def _variables(prompt: Prompt) -> Iterator[Problem]:
    file = prompt.file
    used: dict[str, Place] = {}
    for placeholder in placeholders(file.system + file.template):
        used.setdefault(placeholder.name, placeholder.place)
    if used and not prompt.inputs:
        yield file.place(("context",)).problem("POK046", "Variables are used, but context.inputs has none.")
    for name, place in used.items():
        if name not in prompt.inputs:
            cause = f'Variable "{name}" is not declared in context.inputs.'
            yield place.problem("POK011", cause, did_you_mean(name, prompt.inputs))

    layers = [file.settings, *(layer for _, layer in override_layers(file.settings))]
    blocks = [(layer.get("compression", {}), file.place(("compression",))) for layer in layers]
    for compression, place in blocks + [(each.compression, each.place) for each in prompt.inputs.values()]:
        name = compression.get("heuristic", {}).get("query_variable")
        if name and name not in used:
            used[name] = place
            if name not in prompt.inputs:
                cause = f'query_variable "{name}" is not declared in context.inputs.'
                yield place.problem(
                    "POK011", cause, did_you_mean(name, [*prompt.inputs, *used.keys() - {name}])
                )
    for name, declared in prompt.inputs.items():
        if name not in used and declared.warns and not declared.optional:
            yield declared.place.problem("POK012", f'Input "{name}" is declared but never used.')


def _input(declared: Input) -> Iterator[Problem]:
    name, place = declared.name, declared.place
    if declared.max_size is None:
        if declared.trim:
            yield place.problem("POK014", f'Input "{name}" has trim but no max_size, so it is never trimmed.')
        if any(word in name.lower() for word in _LARGE_INPUT_WORDS):
            yield place.problem("POK040", f'Input "{name}" can grow without limit.', "Set max_size.")
    if not declared.validators and not declared.optional:
        advice = "Add non_empty, reject_secrets, allow_regex or deny_regex, or set warnings: false."
        yield place.problem("POK041", f'Input "{name}" has no validator.', advice)
    for validator in declared.validators:
        if not validator.linear:
            cause = f'The {validator.option} of "{name}" needs backtracking, which a value can make slow.'
            advice = "Avoid look-around, back-references and counts above 1,000."
            yield validator.place.problem("slow-regex", cause, advice)


def _never_enabled(file: PromptFile) -> Iterator[Problem]:
    """Options in defaults.md may be there for other prompts, so only the prompt's own are named."""
    layers = [file.settings, *(layer for _, layer in override_layers(file.settings))]
    for name in file.settings.get("compression", {}):
        place = file.place(("compression", name))
        is_decided = any("enabled" in layer.get("compression", {}).get(name, {}) for layer in layers)
        if place.file == file.name and not is_decided:
            yield place.problem(NOT_USED, f'"compression.{name}" has no effect.', "Add enabled: true.")


def _cuts_template(compression: Settings) -> bool:
    heuristic = compression.get("heuristic", {})
    displaced = compression.get("code", {}).get("enabled") or heuristic.get("json_to_toon")
    return bool(heuristic.get("enabled") and not displaced)


def _lossy_template(file: PromptFile) -> Iterator[Problem]:
    """Looks at the base, at each override, and at each pair of an environment and a tier."""
    layers = [(path, layer) for path, layer in override_layers(file.settings) if "compression" in layer]
    stacks: list[list[tuple[KeyPath, Settings]]] = [[], *([layer] for layer in layers)]
    stacks += [
        [one, two] for one in layers for two in layers if (one[0][0], two[0][0]) == ("environments", "tiers")
    ]
    reported: set[KeyPath] = set()
    for stack in stacks:
        settings = {"compression": file.settings.get("compression", {})}
        for _, layer in stack:
            settings = merge(settings, layer)
        paths = [path for path, _ in stack] or [()]
        if _cuts_template(settings["compression"]) and reported.isdisjoint([(), *paths]):
            reported.add(paths[-1])
            names = " and ".join(f'{str(group)[:-1]} "{name}"' for (group, name), _ in stack)
            under = f" under {names}" if names else ""
            yield file.place((*paths[-1], "compression", "heuristic")).problem(
                "POK055",
                f"Heuristic compression can cut the template's own instructions{under}.",
                "Compress the large placeholders instead.",
            )


def _lossy_system(prompt: Prompt) -> Iterator[Problem]:
    for placeholder in placeholders(prompt.file.system):
        method, options = method_for(placeholder, prompt.inputs.get(placeholder.name))
        if method == "heuristic" and not options.get("json_to_toon"):
            cause = f'Heuristic compression can cut "{placeholder.name}" inside the system instructions.'
            yield placeholder.place.problem("POK056", cause, "Move it to the prompt template.")


def _provider(file: PromptFile) -> Iterator[Problem]:
    provider = file.settings.get("provider")
    if provider and "model" not in file.settings:
        yield file.place(("provider",)).problem("POK044", f'Provider "{provider}" is set, but no model.')
    yield from (change.problem(file) for change in changes_for(provider or "", file.settings))
    if provider in _UNPORTABLE_KEYWORDS:
        code, keywords = _UNPORTABLE_KEYWORDS[provider]
        if found := sorted(keywords.intersection(_keywords(file.settings.get("response", {}).get("schema")))):
            cause = f"{provider} may not support {', '.join(found)} in a response schema."
            yield file.place(("response", "schema")).problem(code, cause)


def _keywords(schema: Any) -> Iterator[str]:
    pending = [schema]
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending += value
        elif isinstance(value, dict):
            yield from value
            for key, inner in value.items():
                names_fields = key == "properties" and isinstance(inner, dict)  # a field may be called "if"
                pending.append(list(inner.values()) if names_fields else inner)


def _cache(file: PromptFile) -> Iterator[Problem]:
    provider, cache = file.settings.get("provider"), file.settings.get("cache", {})
    blocks = _CACHE_BLOCKS.get(provider or "", ())
    if blocks and not any(block in cache for block in blocks):
        cause = f'Provider "{provider}" has no cache settings.'
        yield file.place(("provider",)).problem("POK042", cause, f"Set cache.{blocks[0]}.")
    if len({cache.get(block, {}).get("cached_content") for block in ("gemini", "google")} - {None}) > 1:
        cause = "cache.gemini and cache.google name different content; cache.gemini is used."
        yield file.place(("cache", "google")).problem("POK043", cause)
    for path, layer in override_layers(file.settings):
        if cache and "cache" not in layer:
            yield file.place(path).problem("POK045", f'"{path[-1]}" shares the cache settings of the base.')


def _tools(file: PromptFile) -> Iterator[Problem]:
    for index, tool in enumerate(file.settings.get("tools", [])):
        for key in ("description", "input_schema"):
            if isinstance(tool, dict) and not tool.get(key):
                yield file.place(("tools", index)).problem("POK047", f'Tool "{tool["name"]}" has no {key}.')
