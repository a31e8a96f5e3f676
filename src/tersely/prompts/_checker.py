"""Checks settings against the schema, and names what is wrong with them.

Not a validation library: jsonschema cannot name the wrong key inside a value that has a short and a long
form, and takes 3.0 for a whole number and NaN for one in range. Pydantic would add 8 MB to the core. With
either, this file would still have to word the errors and leave out what is invalid.
"""

import reprlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from tersely.prompts._problems import NOT_USED, Findings, Place, did_you_mean
from tersely.prompts._schema import (
    ANY,
    Block,
    ListOf,
    Named,
    Settings,
    ShortOrLong,
    Spec,
    Unused,
    Value,
    spec_of,
)
from tersely.prompts._yaml import KeyPath


def _dotted(path: KeyPath) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).lstrip(".")


@dataclass
class Checker:
    """`check` returns only what is valid and known."""

    place_of: Callable[[KeyPath], Place]
    findings: Findings

    def check(self, value: Any, spec: Spec, path: KeyPath = ()) -> Any:
        if isinstance(spec, Unused):
            cause = f'"{_dotted(path)}" has no effect: {spec.reason}.'
            self.findings.warnings.append(self.place_of(path).problem(NOT_USED, cause))
            return value
        if isinstance(spec, Value):
            return value if spec.accepts(value) else self._wrong(value, spec.expected, path, spec.words)
        if isinstance(spec, ShortOrLong):
            if not isinstance(value, dict):
                return self.check(value, spec.short, path)
            if spec.required and value.get(spec.required) is None:
                return self._wrong(value, f'a mapping with "{spec.required}"', path)
            checked = self.check(value, spec.long, path)
            return checked if not spec.required or spec.required in checked else None
        if isinstance(spec, ListOf):
            if not isinstance(value, list | tuple):
                return self._wrong(value, "a list", path)
            items = [self.check(item, spec.item, (*path, index)) for index, item in enumerate(value)]
            return None if None in items else items
        if not isinstance(value, dict):
            return self._wrong(value, "a mapping", path)
        return dict(self._entries(value, spec, path))

    def _entries(self, value: Settings, spec: Named | Block, path: KeyPath) -> Iterator[tuple[str, Any]]:
        for key, item in value.items():
            inner = spec_of(key, spec)
            if inner is None:
                assert isinstance(spec, dict)
                self._unknown(str(key), spec, path)
            elif inner is ANY:
                yield key, item
            elif item is None:
                if isinstance(inner, dict):  # `heuristic:` with nothing under it is an empty block
                    yield key, {}
            elif (checked := self.check(item, inner, (*path, key))) is not None:
                yield key, checked

    def _unknown(self, key: str, block: Block, path: KeyPath) -> None:
        nested = [
            f"{name}.{key}" for name, inner in block.items() if isinstance(inner, dict) and key in inner
        ]
        suggestion = f'Did you mean "{nested[0]}"?' if nested else did_you_mean(key, block)
        cause = f'Unknown key "{_dotted((*path, key))}" is ignored.'
        self.findings.warnings.append(self.place_of((*path, key)).problem("POK010", cause, suggestion))

    def _wrong(self, value: Any, expected: str, path: KeyPath, words: tuple[str, ...] = ()) -> Any:
        cause = f"{_dotted(path) or 'The front matter'} must be {expected}, not {reprlib.repr(value)}."
        suggestion = did_you_mean(value, words) if isinstance(value, str) else None
        self.findings.errors.append(self.place_of(path).problem("POK001", cause, suggestion))
        return None
