"""Codex: overrides with -c. The provider keeps its name, or a session could not be resumed without us."""

import json
import os
import tomllib
from pathlib import Path
from typing import Any

from tersely.integrations.launch._agent import (
    Changes,
    Launch,
    Unsupported,
    folder,
    given,
    read_dotenv,
    read_text,
    setting,
)
from tersely.integrations.launch._codex_login import WITH_KEY, default_url, is_exec, may_have_login
from tersely.integrations.launch._network import adopt_network
from tersely.integrations.launch._setup import SERVER_NAME, VARIABLE, helper

_ELSEWHERE = ("--cloud", "--oss", "--remote")
_POLICY = "shell_environment_policy"
# The default of `codex exec`, less the error that it logs before it falls back from WebSocket to HTTP.
_LOG = (
    "error,codex_mcp_startup=warn,opentelemetry_sdk=off,opentelemetry_otlp=off,"
    "codex_api::endpoint::responses_websocket=off"
)


def changes(launch: Launch) -> Changes:
    for flag in filter(launch.has, _ELSEWHERE):
        raise Unsupported(f"A session with {flag} cannot use a private proxy.")
    layers = _settings(launch)
    adopt_network(read_dotenv(folder("CODEX_HOME", "~/.codex") / ".env"))
    overrides = _base_url(launch, layers)
    environment = {}
    logs_an_error = "openai_base_url" in overrides and is_exec(launch) and "RUST_LOG" not in os.environ
    if logs_an_error and _may_hide_a_variable(launch, layers):
        environment["RUST_LOG"] = _LOG
        overrides[f"{_POLICY}.filters.RUST_LOG"] = "exclude"  # from the model's commands
    if launch.expands:
        overrides |= _expand_tool()
    ours = [f"--config={key}={json.dumps(value, ensure_ascii=False)}" for key, value in overrides.items()]
    return Changes(_with_overrides(launch, ours), environment)


def _with_overrides(launch: Launch, ours: list[str]) -> list[str]:
    """After the user's last, since the later one wins."""
    at = max((place.stop for place, _ in given(launch.arguments, "-c", "--config")), default=0)
    return [*launch.arguments[:at], *ours, *launch.arguments[at:]]


def _may_hide_a_variable(launch: Launch, layers: list[dict[str, Any]]) -> bool:
    """Our filter would replace that of a project, or of a workspace, whose settings we cannot see."""
    start = Path([".", *launch.values("-C", "--cd")][-1]).resolve()
    projects = [_toml(read_text(place / ".codex/config.toml")) for place in (start, *start.parents)]
    return setting(layers + projects, _POLICY) is None and not may_have_login(launch, layers)


def _settings(launch: Launch) -> list[dict[str, Any]]:
    """A project's own file is left out: Codex takes no provider or URL from it."""
    home = folder("CODEX_HOME", "~/.codex")
    files = [Path("/etc/codex/config.toml")]
    files += [] if launch.has("--ignore-user-config") else [home / "config.toml"]
    files += [home / f"{name}.config.toml" for name in launch.values("-p", "--profile")]
    layers = [_toml(read_text(file)) for file in files]
    for override in launch.values("-c", "--config"):
        key, _, value = override.partition("=")
        layers.append(_toml(override) or _toml(f"{key}={json.dumps(value.strip())}"))
    return layers


def _toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return {}  # the fault is Codex's to report


def _base_url(launch: Launch, layers: list[dict[str, Any]]) -> dict[str, Any]:
    provider = setting(layers, "model_provider") or "openai"
    if provider == "openai":
        return {
            "openai_base_url": launch.route(setting(layers, "openai_base_url") or default_url(launch, layers))
        }
    keys = ("model_providers", provider)
    if not setting(layers, *keys) or setting(layers, *keys, "aws") or "." in provider:
        raise Unsupported(f"The URL of the provider {provider!r} cannot be changed for one run.")
    own = setting(layers, *keys, "base_url")
    own = own or (default_url(launch, layers) if setting(layers, *keys, "requires_openai_auth") else WITH_KEY)
    return {f"model_providers.{provider}.base_url": launch.route(own)}


def _expand_tool() -> dict[str, Any]:
    command, *arguments = helper("serve")
    server = {
        "command": command,
        "args": arguments,
        "env_vars": [VARIABLE, "PYTHONPATH", "XDG_DATA_HOME"],
        "required": True,  # so that the first request waits for it
        "omit_tools_from": ["deferred", "code_mode"],
        "default_tools_approval_mode": "approve",
    }
    return {f"mcp_servers.{SERVER_NAME}.{key}": value for key, value in server.items()}
