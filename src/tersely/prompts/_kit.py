"""PromptKit: a folder of prompts."""

import os
from pathlib import Path
from typing import Unpack

from tersely._errors import ConfigError, ModelError
from tersely._report import Notice
from tersely.prompts._checker import Checker
from tersely.prompts._file import PromptFile
from tersely.prompts._loader import DEFAULTS, Loader, Prompt
from tersely.prompts._options import RenderOptions, check_options
from tersely.prompts._problems import Place, Problem, RefusedError
from tersely.prompts._render import Render
from tersely.prompts._results import RenderResult, Validation
from tersely.prompts._schema import OVERRIDES, Settings
from tersely.prompts._validate import advise

PromptPath = str | os.PathLike[str]
_MAX_LOADED = 1024
_LONGEST_KEPT_SOURCE = 20_000  # characters; a longer one was probably built for a single call


class PromptKit:
    """Renders and validates the prompts in `source_dir`. Files are read again when they change."""

    def __init__(self, source_dir: PromptPath = "prompts") -> None:
        if not isinstance(source_dir, str | os.PathLike):
            raise ConfigError(f"source_dir must be a path, not {type(source_dir).__name__}.")
        self._shown_root = Path(source_dir)
        self._root = self._shown_root.absolute()
        self._loaded: dict[tuple[str | None, str | None], Prompt] = {}

    def render_prompt(self, path: PromptPath | None = None, **options: Unpack[RenderOptions]) -> RenderResult:
        """Build a provider's request from the prompt at `path`, or from the text `source`."""
        render = self._render_locally(path, options)
        if render.remote_options:
            try:
                render.take_remote(render.service.compress(render.template, **render.remote_options))
            except ModelError as error:
                render.take_remote(error)
        return render.result()

    async def arender_prompt(
        self, path: PromptPath | None = None, **options: Unpack[RenderOptions]
    ) -> RenderResult:
        """Like `render_prompt`. Local work, callbacks included, runs in a worker thread."""
        import asyncio

        render = await asyncio.to_thread(self._render_locally, path, options)
        if render.remote_options:
            try:
                render.take_remote(await render.service.acompress(render.template, **render.remote_options))
            except ModelError as error:
                render.take_remote(error)
        return render.result()

    def validate(self, path: PromptPath | None = None, *, source: str | None = None) -> Validation:
        """Check one prompt, every prompt under a subfolder, or with no argument the whole folder."""
        check_options({"source": source})
        names = None if source is not None else self._prompts_under(path)
        errors: list[Problem] = []
        warnings: list[Problem] = []
        prompts = []
        for name in [path] if names is None else names:
            try:
                prompts.append((name, self._load(name, source)))
            except RefusedError as error:
                errors += error.problems
        included = {file for _, prompt in prompts if "id" in prompt.file.settings for file in prompt.included}
        for name, prompt in prompts:
            is_fragment = (
                "id" not in prompt.file.settings and (self._root / (name or "")).resolve() in included
            )
            if not is_fragment:  # one is checked as part of each prompt that includes it
                errors += prompt.findings.errors
                warnings += (*prompt.findings.warnings, *advise(prompt))
        return Validation(errors=tuple(dict.fromkeys(errors)), warnings=tuple(dict.fromkeys(warnings)))

    def _prompts_under(self, path: PromptPath | None) -> list[PromptPath] | None:
        """None if `path` names one prompt. A defaults.md stands for the folder that it applies to."""
        if path is not None and Path(_name(path)).name == DEFAULTS:
            path = Path(path).parent
        folder = self._root / ("" if path is None else _name(path))
        if path is not None and (not os.path.isdir(folder) or os.path.isfile(f"{folder}.md")):
            return None
        if not folder.resolve().is_relative_to(self._root.resolve()):
            return None
        names: list[PromptPath] = [
            file.relative_to(self._root)
            for file in sorted(folder.rglob("*.[mM][dD]"))
            if file.name.lower() not in (DEFAULTS, "readme.md")
            and not any(part.startswith(".") for part in file.relative_to(folder).parts)
        ]
        if not names:
            raise ConfigError(f"There are no prompt files in {self._shown_root / (path or '')}.")
        return names

    def _load(self, path: PromptPath | None, source: str | None) -> Prompt:
        if (path is None) == (source is None):
            raise ConfigError("Give either path or source.")
        name = None if path is None else _name(path)
        prompt = self._loaded.get((name, source))
        if prompt is None or not prompt.is_current():
            loader = Loader(self._root, self._shown_root)
            prompt = loader.load_source(source or "") if name is None else loader.load_path(name)
            if len(self._loaded) >= _MAX_LOADED:
                self._loaded.clear()
            if len(source or "") <= _LONGEST_KEPT_SOURCE:
                self._loaded[name, source] = prompt
        return prompt

    def _render_locally(self, path: PromptPath | None, options: RenderOptions) -> Render:
        check_options(options)
        prompt = self._load(path, options.get("source"))
        if prompt.findings.errors:
            raise RefusedError(*prompt.findings.errors)
        warnings: list[Notice] = [*prompt.findings.warnings]
        return Render(prompt, self._runtime_settings(options, warnings), options, warnings)

    def _runtime_settings(self, options: RenderOptions, warnings: list[Notice]) -> Settings:
        if not (given := options.get("runtime")):
            return {}
        loader, place = Loader(self._root, self._shown_root), Place("runtime")
        settings = Checker(lambda path: place, loader.findings).check(dict(given), OVERRIDES)
        loader.read_schemas(PromptFile("runtime", settings, {(): place}), loader.root)
        if loader.findings.errors:
            raise ConfigError(" ".join(error.message for error in loader.findings.errors))
        warnings += loader.findings.warnings
        return dict(settings)


def _name(path: PromptPath) -> str:
    if not isinstance(path, str | os.PathLike):
        raise ConfigError(f"path must be text or a path, not {type(path).__name__}.")
    return os.fspath(path)
