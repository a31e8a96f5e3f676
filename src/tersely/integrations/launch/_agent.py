"""What the module of an agent is given, and what it says back."""

import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from tersely._errors import ConfigError

_ASSIGNMENT = re.compile(
    r"""^\s*(?:export\s+)?(\w+)(?:\s*=|: )[ \t]*(?:(["'`])(.*?)\2|([^#\n]*))""", re.MULTILINE
)
_STRING = r'("(?:[^"\\]|\\.)*")'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?\*/", re.DOTALL)
_LAST_COMMA = re.compile(_STRING + r"|,(?=\s*[\]}])")


class Unsupported(ConfigError):
    """The agent, as it is set up, cannot go through a proxy and still do what it would without one."""


class Launch(NamedTuple):
    program: str
    arguments: list[str]
    route: Callable[[str], str]  # from a base URL that the agent would use to the one that it must use
    upstream: str | None  # named by the user, in place of the agent's own
    expands: Mapping[str, str]  # the variables for the expand tool's server; none if the agent gets no tool
    cuts: Callable[[str], bool]  # whether a tool's results are cut
    cleanup: ExitStack  # closed when the agent has ended

    def has(self, *flags: str) -> bool:
        return any(word.partition("=")[0] in flags for word in _options(self.arguments))

    def values(self, *flags: str) -> list[str]:
        return [value for _, value in given(self.arguments, *flags)]


class Changes(NamedTuple):
    arguments: list[str]  # all of them
    environment: dict[str, str]  # only what is added


def given(arguments: Sequence[str], *flags: str) -> list[tuple[slice, str]]:
    """Where each use of an option stands, and its value: `--name value`, `--name=value` or `-nvalue`."""
    found = []
    words = _options(arguments)
    for at, word in enumerate(words):
        name, equals, value = word.partition("=")
        if name in flags and equals:
            found.append((slice(at, at + 1), value))
        elif name in flags and at + 1 < len(words):
            found.append((slice(at, at + 2), words[at + 1]))
        elif word[:2] in flags and word[2:]:
            found.append((slice(at, at + 1), word[2:]))
    return found


def _options(arguments: Sequence[str]) -> Sequence[str]:
    return arguments[: arguments.index("--")] if "--" in arguments else arguments


def folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or os.path.expanduser(default))


def parse_settings(text: str) -> dict[str, Any]:
    """JSON with comments and trailing commas. A fault in it is the agent's to report."""
    try:
        value = json.loads(_LAST_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text)))
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""


def read_settings(path: Path) -> dict[str, Any]:
    return parse_settings(read_text(path))


def read_dotenv(path: Path) -> dict[str, str]:
    return {name: quoted or bare.strip() for name, _, quoted, bare in _ASSIGNMENT.findall(read_text(path))}


def setting(layers: Sequence[object], *keys: str) -> Any:
    """The value at these keys in the last layer that has one."""
    for value in reversed(layers):
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        if value is not None:
            return value
    return None


def merged(theirs: Any, ours: Any) -> Any:
    """Objects merge, and lists add up."""
    if isinstance(theirs, dict) and isinstance(ours, dict):
        return theirs | {key: merged(theirs.get(key), value) for key, value in ours.items()}
    return theirs + ours if isinstance(theirs, list) and isinstance(ours, list) else ours
