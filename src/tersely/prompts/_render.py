"""One render, from a loaded prompt to a request. The call to TheTokenCompany is left to the caller."""

from copy import deepcopy

from tersely._errors import ConfigError, ModelError
from tersely._report import Notice
from tersely.content import Ranking
from tersely.models import DEFAULT_MODEL
from tersely.prompts._compression import Compressor
from tersely.prompts._history import fold_history
from tersely.prompts._inputs import admit, as_text
from tersely.prompts._loader import Prompt
from tersely.prompts._model_rules import changed, changes_for
from tersely.prompts._options import RenderOptions, service_from
from tersely.prompts._problems import NOT_USED, Place, RefusedError, did_you_mean
from tersely.prompts._requests import BUILDERS, Draft
from tersely.prompts._results import ProviderRequest, RenderResult
from tersely.prompts._schema import Settings, merge
from tersely.prompts._sdk_arguments import sdk_arguments
from tersely.prompts._template import literal_names, placeholders


class Render:
    """Everything local is done on construction."""

    def __init__(
        self, prompt: Prompt, runtime: Settings, options: RenderOptions, warnings: list[Notice]
    ) -> None:
        self.service = service_from(options)
        self.template = self._system = ""
        self.remote_options: Settings | None = None  # set if the template is to go to TheTokenCompany
        self._prompt, self._options, self._warnings = prompt, options, warnings
        self._settings = self._resolve(runtime)
        self._provider = self._choose_provider()

        prompt_id, values = self._settings["id"], as_text(options.get("variables") or {})
        self._compressor = Compressor(prompt, values, warnings, Ranking(options.get("ranker")))
        self._return_message = admit(
            prompt_id, prompt.inputs, values, options.get("on_context_overflow"), warnings
        )
        if self._return_message is not None:
            return
        self._report_missing(values)
        max_items = self._settings.get("context", {}).get("history", {}).get("max_items")
        history, on_compaction = options.get("history") or (), options.get("on_history_compaction")
        self._history = fold_history(prompt_id, history, max_items, on_compaction)

        compression = self._settings.get("compression", {})
        self._system, self.template = self._compressor.fill(compression)
        remote = dict(compression.get("thetokencompany", {}))
        if remote.pop("enabled", False) and self.template.strip():
            if compression.get("code", {}).get("enabled"):
                cause = "TheTokenCompany was skipped, since compression.code is enabled."
                warnings.append(Notice("POK033", cause))
            else:
                self.remote_options = {"model": DEFAULT_MODEL} | remote

    def _resolve(self, runtime: Settings) -> Settings:
        file = self._prompt.file
        settings = {
            key: value for key, value in file.settings.items() if key not in ("environments", "tiers")
        }
        for kind, name in (
            ("environment", self._options.get("environment")),
            ("tier", self._options.get("tier")),
        ):
            layers = file.settings.get(f"{kind}s", {})
            if name in layers:
                settings = merge(settings, layers[name])
            elif name and layers:
                cause = f'There is no {kind} "{name}", so none is applied.'
                self._warnings.append(
                    file.place((f"{kind}s",)).problem(NOT_USED, cause, did_you_mean(name, layers))
                )
        # A copy, so that a caller who edits the request cannot change the loaded prompt.
        return deepcopy(merge(settings, runtime))

    def _choose_provider(self) -> str:
        named = self._settings.get("provider", "any")
        provider: str = self._options.get("provider") or ("openai" if named == "any" else named)
        if provider not in BUILDERS:
            advice = did_you_mean(provider, BUILDERS) or f"Use one of: {', '.join(BUILDERS)}."
            raise ConfigError(f'Cannot build a request for provider "{provider}". {advice}')
        return provider

    def _report_missing(self, values: dict[str, str]) -> None:
        file, inputs = self._prompt.file, self._prompt.inputs
        used = placeholders(file.system + file.template)
        spare = [str(name) for name in values.keys() - {placeholder.name for placeholder in used}]
        missing = {}
        for placeholder in used:
            name = placeholder.name
            if name not in values and name not in missing and not (name in inputs and inputs[name].optional):
                advice = did_you_mean(name, spare)
                missing[name] = placeholder.place.problem(
                    "missing-variable", f'No value for "{name}".', advice
                )
        if unusable := {name for name in spare if not (name.isascii() and name.isidentifier())}:
            for name in sorted(unusable & literal_names(file.system + file.template)):
                cause = f'"{name}" is not inserted: a placeholder\'s name has only A-Z, a-z, 0-9 and _.'
                missing[name] = Place(file.name).problem("missing-variable", cause)
        if missing and self._options.get("strict"):
            raise RefusedError(*missing.values())
        self._warnings += missing.values()

    def take_remote(self, reply: str | ModelError) -> None:
        assert self.remote_options
        self.template = self._compressor.take_remote(self.template, reply, self.remote_options["model"])

    def result(self) -> RenderResult:
        if self._return_message is not None:
            warnings = tuple(self._warnings)
            return RenderResult(
                resolved=self._settings, return_message=self._return_message, warnings=warnings
            )
        draft = Draft(
            self._as_the_model_takes_them(),
            self._system,
            self._history,
            self.template,
            self._options.get("tool_registry") or {},
        )
        http_body = BUILDERS[self._provider](draft)
        model = http_body.get("model", self._settings.get("model"))
        self._report_gaps(draft, model)
        steps, warnings = tuple(self._compressor.steps), tuple(dict.fromkeys(self._warnings))
        request = ProviderRequest(
            provider=self._provider,
            model=model,
            body=sdk_arguments(self._provider, model, http_body),
            http_body=http_body,
            compression=steps,
            warnings=warnings,
        )
        return RenderResult(
            resolved=self._settings,
            request=request,
            system_instructions=self._system,
            prompt_template=self.template,
            compression=steps,
            warnings=warnings,
        )

    def _as_the_model_takes_them(self) -> Settings:
        settings = self._settings
        for change in changes_for(self._provider, self._settings):
            settings = changed(settings, change.path, change.value)
            self._warnings.append(change.problem(self._prompt.file))
        return settings

    def _report_gaps(self, draft: Draft, model: str | None) -> None:
        place, warn = self._prompt.file.place, self._warnings.append
        if model is None:
            warn(place().problem("POK044", "No model is set, so the request has none."))
        for path in draft.left_over():
            warn(place(path).problem(NOT_USED, f'"{".".join(path)}" is not sent to {self._provider}.'))
        for tool in self._settings.get("tools", []):
            if isinstance(tool, str) and tool not in draft.tool_registry:
                cause = f'Tool "{tool}" is not in tool_registry, so it is sent with no parameters.'
                warn(place(("tools",)).problem("POK047", cause))
