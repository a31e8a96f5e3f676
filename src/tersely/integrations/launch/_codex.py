"""Codex: overrides with -c. The provider keeps its name, or a session could not be resumed without us."""

import json
import os
import subprocess
import threading
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from tersely.integrations.launch._agent import Changes, Launch, Unsupported, folder, given, read_text, setting
from tersely.integrations.launch._setup import SERVER_NAME, VARIABLE, helper

_WITH_KEY = "https://api.openai.com/v1"
_WITH_LOGIN = "https://chatgpt.com/backend-api/codex"
_ELSEWHERE = ("--cloud", "--oss", "--remote")
_ANSWER_SECONDS = 20
# The default of `codex exec`, less the error that it logs before it falls back from WebSocket to HTTP.
_LOG = (
    "error,codex_mcp_startup=warn,opentelemetry_sdk=off,opentelemetry_otlp=off,"
    "codex_api::endpoint::responses_websocket=off"
)


def changes(launch: Launch) -> Changes:
    for flag in filter(launch.has, _ELSEWHERE):
        raise Unsupported(f"A session with {flag} cannot use a private proxy.")
    layers = _settings(launch)
    overrides = _base_url(launch, layers)
    environment = {}
    has_filters = setting(layers, "shell_environment_policy") is not None
    if (
        "openai_base_url" in overrides
        and _is_exec(launch)
        and not has_filters
        and "RUST_LOG" not in os.environ
    ):
        environment["RUST_LOG"] = _LOG
        overrides["shell_environment_policy.filters.RUST_LOG"] = "exclude"  # from the model's commands
    if launch.expands:
        overrides |= _expand_tool()
    ours = [f"--config={key}={json.dumps(value, ensure_ascii=False)}" for key, value in overrides.items()]
    return Changes(_with_overrides(launch, ours), environment)


def _with_overrides(launch: Launch, ours: list[str]) -> list[str]:
    """After the user's last, since the later one wins."""
    at = max((place.stop for place, _ in given(launch.arguments, "-c", "--config")), default=0)
    return [*launch.arguments[:at], *ours, *launch.arguments[at:]]


def _is_exec(launch: Launch) -> bool:
    return launch.has("exec", "e", "review")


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
            "openai_base_url": launch.route(setting(layers, "openai_base_url") or _default(launch, layers))
        }
    keys = ("model_providers", provider)
    if not setting(layers, *keys) or setting(layers, *keys, "aws") or "." in provider:
        raise Unsupported(f"The URL of the provider {provider!r} cannot be changed for one run.")
    own = setting(layers, *keys, "base_url")
    own = own or (_default(launch, layers) if setting(layers, *keys, "requires_openai_auth") else _WITH_KEY)
    return {f"model_providers.{provider}.base_url": launch.route(own)}


def _default(launch: Launch, layers: list[dict[str, Any]]) -> str:
    """It depends on the login, of which only Codex knows."""
    is_saved = (folder("CODEX_HOME", "~/.codex") / "auth.json").exists()
    may_be_in_keyring = setting(layers, "cli_auth_credentials_store") not in (None, "file")
    uses_key = _is_exec(launch) and os.environ.get("CODEX_API_KEY")
    if not uses_key and (is_saved or may_be_in_keyring or "CODEX_ACCESS_TOKEN" in os.environ):
        account = _account(launch)
        if setting([account], "account", "type") == "chatgpt":
            return _for_workspace(account)
        uses_key = setting([account], "account")
    if not (uses_key or launch.upstream or _is_exec(launch)):
        raise Unsupported("Codex is not logged in, and its URL depends on the login.")
    return _WITH_KEY


def _for_workspace(account: dict[str, Any]) -> str:
    origin = setting([account], "workspaceRouting", "backendOrigin") or ""
    region = setting([account], "workspaceRouting", "accountRoutingOverride")
    if region not in (None, "NO_CONSTRAINT") or not _WITH_LOGIN.startswith(origin):
        raise Unsupported("Through a proxy, Codex would not keep your workspace's requests in their region.")
    return _WITH_LOGIN


def _account(launch: Launch) -> dict[str, Any]:
    """Ask Codex, so that we never read a credential."""
    hello = {"clientInfo": {"name": "tersely", "version": "1"}, "capabilities": {"experimentalApi": True}}
    overrides = [f"--config={value}" for value in launch.values("-c", "--config")]
    command, pipe = [launch.program, *overrides, "app-server"], subprocess.PIPE
    answer: dict[str, Any] = {}
    with (
        suppress(OSError, ValueError),
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, bufsize=0) as server,
    ):
        assert server.stdin and server.stdout
        deadline = threading.Timer(_ANSWER_SECONDS, server.terminate)
        deadline.start()
        try:
            for method, params in (("initialize", hello), ("account/read", {})):
                server.stdin.write(
                    json.dumps({"id": method, "method": method, "params": params}).encode() + b"\n"
                )
                answer = next((m for m in map(json.loads, server.stdout) if m.get("id") == method), {})
        finally:
            deadline.cancel()
            server.terminate()
    if answer.get("id") != "account/read" or "result" not in answer:
        raise Unsupported("Codex did not say how you are logged in, and its URL depends on that.")
    return dict(answer["result"])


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
