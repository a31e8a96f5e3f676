"""A prompt with its defaults, includes and response schemas, read from inside one folder."""

import json
import os
import stat
from dataclasses import dataclass
from pathlib import Path

from tersely.prompts._file import PromptFile, parse_file
from tersely.prompts._inputs import Input, read_inputs
from tersely.prompts._problems import NOT_USED, Findings, Place, RefusedError
from tersely.prompts._schema import Settings, merge, override_layers
from tersely.prompts._template import Template, join_templates
from tersely.prompts._yaml import KeyPath

DEFAULTS = "defaults.md"
INLINE = "<source>"
MAX_FILE_BYTES = 4_000_000
MAX_INCLUDE_DEPTH = 64
_DESCRIPTIVE = ("id", "schema_version", "description", "metadata")

Stamp = tuple[int, ...] | None


@dataclass(frozen=True)
class Prompt:
    file: PromptFile  # with defaults and includes applied
    inputs: dict[str, Input]
    findings: Findings
    included: frozenset[Path]
    stamps: dict[str, Stamp]  # of every file that was read or looked for

    def is_current(self) -> bool:
        return all(_stamp(path) == stamp for path, stamp in self.stamps.items())


def _stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Loader:
    """Loads one prompt. What stops it altogether is raised; other problems collect in `findings`."""

    def __init__(self, root: Path, shown_root: Path) -> None:
        self.root = root.resolve()
        self.shown_root = shown_root  # as the caller wrote it, for messages
        self.findings = Findings()
        self.stamps: dict[str, Stamp] = {}
        self.included: set[Path] = set()

    def load_source(self, source: str) -> Prompt:
        if len(source) > MAX_FILE_BYTES:
            raise RefusedError(Place(INLINE).problem("POK001", f"It is over {MAX_FILE_BYTES:,} characters."))
        file = parse_file(source, INLINE, self.findings)
        self.read_schemas(file, self.root)
        if file.settings.get("includes"):
            cause = '"includes" has no effect in an inline source.'
            self.findings.warnings.append(file.place(("includes",)).problem(NOT_USED, cause))
        return self._finish(file)

    def load_path(self, name: str) -> Prompt:
        name = name if name.lower().endswith(".md") else f"{name}.md"
        place = Place(str(self.shown_root / name))
        path = self._locate(self.root, name, place, "unreadable")
        own = self._parse(path, place, "unreadable")
        file, includer, includer_path = PromptFile(own.name, template=own.template), own, path
        for layer_path, layer in [*self._defaults(path), (path, own)]:
            self.read_schemas(layer, layer_path.parent)
            file.settings = merge(file.settings, layer.settings)
            file.places |= layer.places
            file.system = layer.system or file.system
            if "includes" in layer.settings:
                includer, includer_path = layer, layer_path
        # A fragment that its folder's defaults include must not include itself.
        self.included.add(path)
        file.system = join_templates([*self._includes(includer, (includer_path,)), file.system])
        self.included.discard(path)
        return self._finish(file)

    def _finish(self, file: PromptFile) -> Prompt:
        if not file.settings.get("id", "").strip():
            self.findings.errors.append(file.place(("id",)).problem("POK002", 'The prompt has no "id".'))
        if not file.system and not file.template:
            cause = 'The prompt has no text under "# System instructions" or "# Prompt template".'
            self.findings.errors.append(file.place().problem("POK003", cause))
        inputs = read_inputs(file, self.findings)
        return Prompt(file, inputs, self.findings, frozenset(self.included), self.stamps)

    def _defaults(self, prompt: Path) -> list[tuple[Path, PromptFile]]:
        layers = []
        for folder in reversed(prompt.relative_to(self.root).parents):
            name, place = str(folder / DEFAULTS), Place(str(self.shown_root / folder / DEFAULTS))
            path = self._locate(self.root, name, place, "unreadable")
            if path == prompt or not path.exists():
                continue
            layer = self._parse(path, place, "unreadable")
            unused = [key for key in ("id", "description") if layer.settings.pop(key, None)]
            self._warn_unused(layer, unused, DEFAULTS)
            layers.append((path, layer))
        return layers

    def _includes(self, file: PromptFile, chain: tuple[Path, ...]) -> list[Template]:
        """The system instructions that `file` includes, in order. A file reached twice counts once."""
        systems = []
        for index, name in enumerate(file.settings.get("includes", [])):
            place = file.place(("includes", index))
            try:
                path = self._locate(chain[-1].parent, name, place, "POK020")
                if path in chain:
                    cycle = " -> ".join(map(self._shown, (*chain[chain.index(path) :], path)))
                    raise RefusedError(place.problem("POK021", f"Circular include: {cycle}."))
                if len(chain) > MAX_INCLUDE_DEPTH:
                    raise RefusedError(
                        place.problem("POK020", f"Includes nest over {MAX_INCLUDE_DEPTH} deep.")
                    )
                if path in self.included:
                    continue
                included = self._parse(path, place, "POK020")
            except RefusedError as error:
                self.findings.errors.extend(error.problems)
                continue
            self.included.add(path)
            unused = [key for key in included.settings if key not in (*_DESCRIPTIVE, "includes")]
            self._warn_unused(included, unused, "an included file")
            systems += [*self._includes(included, (*chain, path)), included.system]
        return systems

    def _warn_unused(self, file: PromptFile, keys: list[str], role: str) -> None:
        for key in keys:
            cause = f'"{key}" has no effect in {role}.'
            self.findings.warnings.append(file.place((key,)).problem(NOT_USED, cause))
        if file.template:
            cause = f'Only "# System instructions" is taken from {role}; its template is not sent.'
            self.findings.warnings.append(file.place().problem(NOT_USED, cause))

    def read_schemas(self, file: PromptFile, folder: Path) -> None:
        """Replace each `response.schema_ref` by the schema that it names."""
        base: tuple[KeyPath, Settings] = ((), file.settings)
        for path, layer in [base, *override_layers(file.settings)]:
            response = layer.get("response", {})
            if "schema_ref" in response:
                try:
                    place = file.place((*path, "response", "schema_ref"))
                    response["schema"] = self._schema(response, folder, place)
                except RefusedError as error:
                    self.findings.errors.extend(error.problems)

    def _schema(self, response: Settings, folder: Path, place: Place) -> Settings:
        name = response.pop("schema_ref")
        if "schema" in response:
            raise RefusedError(place.problem("POK001", "Give response.schema or schema_ref, not both."))
        if not name.lower().endswith(".json"):
            cause = f'schema_ref "{name}" is not a .json file.'
            raise RefusedError(place.problem("POK051", cause, "Export the schema as JSON Schema."))
        text = self._read(self._locate(folder, name, place, "POK050"), place, "POK050")
        try:
            schema = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise RefusedError(place.problem("POK050", f'"{name}" is not valid JSON: {error}.')) from None
        if not isinstance(schema, dict):
            raise RefusedError(place.problem("POK050", f'"{name}" must hold a JSON object.'))
        return schema

    def _locate(self, folder: Path, name: str, place: Place, code: str) -> Path:
        """The real path of `name`, links followed, provided that it is inside the prompt folder."""
        written = folder / name.replace("\\", "/")
        try:
            path = written.resolve()
        except (OSError, ValueError, RuntimeError) as error:
            raise RefusedError(place.problem(code, f"{name!r} is not a usable path: {error}.")) from None
        if not path.is_relative_to(self.root):
            raise RefusedError(
                place.problem(code, f'"{name}" is outside the prompt folder {self.shown_root}.')
            )
        self.stamps[str(written)] = _stamp(str(written))
        return path

    def _parse(self, path: Path, place: Place, code: str) -> PromptFile:
        return parse_file(self._read(path, place, code), self._shown(path), self.findings)

    def _read(self, path: Path, place: Place, code: str) -> str:
        try:
            status = path.stat()
            if not stat.S_ISREG(status.st_mode):
                cause = "it is not a file"
            elif status.st_size > MAX_FILE_BYTES:
                cause = f"it is over {MAX_FILE_BYTES:,} bytes"
            else:
                return path.read_text(encoding="utf-8-sig")
        except OSError as error:
            cause = str(error.strerror)
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            cause = f"line {line} is not UTF-8. Save the file as UTF-8"
        name = "the file" if place.file == self._shown(path) else self._shown(path)
        raise RefusedError(place.problem(code, f"Cannot read {name}: {cause}."))

    def _shown(self, path: Path) -> str:
        return str(self.shown_root / path.relative_to(self.root))
