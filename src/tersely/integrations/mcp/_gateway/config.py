"""The usual `mcpServers` file."""

import json
import os
import re
from dataclasses import dataclass, field
from difflib import get_close_matches
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from tersely._errors import ConfigError

_URL_KEYS = ("url", "httpUrl", "serverUrl")
_ALLOW, _DENY = "includeTools", ("excludeTools", "disabledTools")
_TYPES = {
    **dict.fromkeys(("command", "cwd", "type", *_URL_KEYS), (str, "a string")),
    **dict.fromkeys(("args", _ALLOW, *_DENY), (list, "a list of strings")),
    **dict.fromkeys(("env", "headers"), (dict, "an object of strings")),
    "disabled": (bool, "true or false"),
}
_ABOUT_TOOLS = re.compile(
    r"(?i)(?:allow|enable|include|deny|denied|block|disable|exclude)\w*tools?|allow|deny|tools"
)
_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")


@dataclass(frozen=True)
class Entry:
    name: str
    command: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    cwd: str | None = None
    url: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    is_sse: bool = False
    allowed: list[str] | None = None
    denied: list[str] = field(default_factory=list)
    fault: str = ""  # why it cannot be started on this machine

    def permits(self, tool: str) -> bool:
        is_allowed = self.allowed is None or any(fnmatchcase(tool, pattern) for pattern in self.allowed)
        return is_allowed and not any(fnmatchcase(tool, pattern) for pattern in self.denied)


def read_config(path: Path) -> list[Entry]:
    """No error quotes a value, which may be a key."""
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path}: The file is not valid JSON: {error}.") from None
    servers = document.get("mcpServers") if isinstance(document, dict) else None
    if not isinstance(servers, dict):
        raise ConfigError(f'{path}: The key "mcpServers" must hold an object with an entry for each server.')
    entries: dict[str, Entry] = {}
    for name, settings in servers.items():
        try:
            entry = _entry(name, settings)
            if entry and entries.setdefault(entry.name, entry) is not entry:
                raise ConfigError(f" would give its tools the same prefix, {entry.name}, as another server.")
        except ConfigError as error:
            raise ConfigError(f"{path}: mcpServers.{name}{error}") from None
    return list(entries.values())


def _entry(name: str, settings: Any) -> Entry | None:
    if not isinstance(settings, dict):
        raise ConfigError(" must be an object.")
    for key, value in settings.items():
        _check(key, value)
    if settings.get("disabled"):
        return None
    url_key = next((key for key in _URL_KEYS if key in settings), None)
    if bool(url_key) == bool(settings.get("command")):
        raise ConfigError(' must have either "command" or "url".')
    unset: list[str] = []

    def filled(text: object) -> str:
        def value_of(found: re.Match[str]) -> str:
            value = os.environ.get(found[1]) or found[2]
            unset.extend([found[1]] * (value is None and found[1] not in os.environ))
            return value or ""

        return _VARIABLE.sub(value_of, str(text))

    url = filled(settings[url_key]) if url_key else ""
    if url_key and not unset and not url.startswith(("http://", "https://")):
        raise ConfigError(f".{url_key} must start with http:// or https://.")
    return Entry(
        re.sub(r"[^A-Za-z0-9_-]", "_", name),
        [] if url_key else list(map(filled, [settings["command"], *settings.get("args", [])])),
        {key: filled(value) for key, value in settings.get("env", {}).items()},
        filled(settings.get("cwd", "")) or None,
        url,
        {key: filled(value) for key, value in settings.get("headers", {}).items()},
        settings.get("type") == "sse" or ("type" not in settings and url.partition("?")[0].endswith("/sse")),
        list(map(str, settings[_ALLOW])) if _ALLOW in settings else None,
        [str(pattern) for key in _DENY for pattern in settings.get(key, [])],
        f"its settings name the variable {unset[0]}, which is not set" if unset else "",
    )


def _check(key: str, value: Any) -> None:
    """Hosts have keys of their own, which are passed over. One that may limit the tools must not be."""
    if key not in _TYPES:
        if _ABOUT_TOOLS.fullmatch(key):
            raise ConfigError(f".{key} is not known. To choose tools, use {_ALLOW} or {_DENY[0]}.")
        if close := get_close_matches(key, _TYPES, 1, 0.85):
            raise ConfigError(f".{key} is not known. Did you mean {close[0]}?")
        return
    kind, words = _TYPES[key]
    members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    if not isinstance(value, kind) or not all(type(each) in (str, int) for each in members):
        raise ConfigError(f".{key} must be {words}.")
