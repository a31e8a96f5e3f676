"""Claude Code: a base URL, one MCP server and hooks, all for this run only."""

import json
import os
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

from tersely.integrations.launch._agent import (
    Changes,
    Launch,
    Unsupported,
    folder,
    given,
    merged,
    parse_settings,
    read_settings,
    setting,
)
from tersely.integrations.launch._claude_hook import (
    EVENT,
    FAILURE_EVENT,
    OUTPUTS_VARIABLE,
    PREFIX_VARIABLE,
    TOOL,
    write_prefix,
)
from tersely.integrations.launch._network import adopt_network, is_about_the_network, past_corporate_proxy
from tersely.integrations.launch._setup import SERVER_NAME, helper
from tersely.integrations.settings import means_yes

_URL = "ANTHROPIC_BASE_URL"
_ANTHROPIC = "https://api.anthropic.com"
_CLOUDS = re.compile(
    r"CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|ANTHROPIC_AWS|ANTHROPIC_GOOGLE_CLOUD|GATEWAY)"
)
_ELSEWHERE = ("--bg", "--background", "--cloud", "--desktop", "--remote-control", "--tmux")
_MANAGED = {"darwin": "/Library/Application Support/ClaudeCode", "win32": r"C:\Program Files\ClaudeCode"}
_FROM_ITS_FOLDER = re.compile(r'(?:Read|Edit|Write)\(/(?!/)|"filesystem"')
# Claude Code shows the two ends of a failed command's output, but only of as much as it has read.
_READ_OF_A_FAILURE = {"BASH_MAX_OUTPUT_LENGTH": "150000"}


def changes(launch: Launch) -> Changes:
    layers = [*_saved_settings(launch), _flag_settings(launch)]
    saved = {name: value for layer in layers for name, value in _variables(layer).items()}
    managed = {name: value for layer in _managed_settings() for name, value in _variables(layer).items()}
    variables = {**os.environ, **saved, **managed}
    own = variables.get(_URL) or _ANTHROPIC
    is_direct = own.rstrip("/") == _ANTHROPIC
    for name in managed.keys() & {_URL, *past_corporate_proxy(variables)}:
        if name == _URL or "127.0.0.1" not in managed[name]:
            raise Unsupported(f"Your organisation's settings fix {name}.")
    _check(launch, variables, is_direct=is_direct)
    adopt_network(variables)

    environment = {_URL: launch.route(own), **past_corporate_proxy(variables)}
    # Some releases turn tool search off for any other URL, which would raise the bill.
    defaults = {"ENABLE_TOOL_SEARCH": "true"} if is_direct else {}
    defaults |= _READ_OF_A_FAILURE if launch.cuts(TOOL) else {}
    environment |= {name: value for name, value in defaults.items() if name not in variables}

    ours: dict[str, Any] = {}
    if overridden := {name: value for name, value in environment.items() if name in saved}:
        ours["env"] = overridden  # a settings file wins over the environment
    if launch.cuts(TOOL) and not any(map(_has_output_hook, layers + _managed_settings())):
        command, *arguments = helper("hook")
        hook = {"type": "command", "command": command, "args": arguments}
        ours["hooks"] = {EVENT: [{"matcher": TOOL, "hooks": [hook]}]}
        if sys.platform == "linux" and PREFIX_VARIABLE not in variables:  # the prefix needs /proc
            outputs = Path(launch.cleanup.enter_context(tempfile.TemporaryDirectory(prefix="tersely-")))
            if os.access(prefix := write_prefix(outputs), os.X_OK) and re.fullmatch(r"[\w/.-]+", str(prefix)):
                environment |= {PREFIX_VARIABLE: str(prefix), OUTPUTS_VARIABLE: str(outputs)}
                ours["hooks"][FAILURE_EVENT] = ours["hooks"][EVENT]
    return Changes([*_expand_tool(launch), *_with_settings(launch, ours)], environment)


def _check(launch: Launch, variables: dict[str, str], *, is_direct: bool) -> None:
    for name, value in variables.items():
        if _CLOUDS.fullmatch(name) and means_yes(value):
            raise Unsupported(
                f"With {name}, Claude Code signs in to its provider's own address, not to a proxy."
            )
    for flag in filter(launch.has, _ELSEWHERE):
        raise Unsupported(f"A session with {flag} cannot use a private proxy.")
    if variables.get("CLAUDE_CODE_CLIENT_CERT"):
        raise Unsupported("A proxy cannot present your client certificate.")
    if is_direct and not launch.upstream and read_settings(_home() / "remote-settings.json"):
        raise Unsupported("Through a proxy, Claude Code would ignore the settings from your organisation.")


def _variables(layer: dict[str, Any]) -> dict[str, str]:
    found = layer.get("env")
    return {name: str(value) for name, value in found.items()} if isinstance(found, dict) else {}


def _home() -> Path:
    return folder("CLAUDE_CONFIG_DIR", "~/.claude")


def _managed_settings() -> list[dict[str, Any]]:
    managed = Path(_MANAGED.get(sys.platform, "/etc/claude-code"))
    files = [managed / "managed-settings.json", *sorted(managed.glob("managed-settings.d/*.json"))]
    return [read_settings(file) for file in files]


def _saved_settings(launch: Launch) -> list[dict[str, Any]]:
    files = {
        "user": _home() / "settings.json",
        "project": Path(".claude/settings.json"),
        "local": Path(".claude/settings.local.json"),
    }
    sources = [",".join(files), *launch.values("--setting-sources")][-1].replace(" ", "").split(",")
    layers = {} if launch.has("--restricted") else {name: read_settings(file) for name, file in files.items()}
    layers = {name: layer for name, layer in layers.items() if name in sources}
    # Claude Code sends no key where a project says until the user trusts the project, and neither may we.
    names = (name for source in ("project", "local") for name in _variables(layers.get(source, {})))
    for name in (name for name in names if name == _URL or is_about_the_network(name)):
        if not _is_trusted(launch):
            raise Unsupported(f"This project's settings set {name}, and you have not trusted it yet.")
    return list(layers.values())


def _is_trusted(launch: Launch) -> bool:
    state = read_settings(folder("CLAUDE_CONFIG_DIR", "~") / ".claude.json")
    places = (place.as_posix() for place in (Path.cwd(), *Path.cwd().parents))
    accepted = any(setting([state], "projects", place, "hasTrustDialogAccepted") for place in places)
    return accepted or launch.has("-p", "--print") or Path.cwd() == Path.home()


def _flag_settings(launch: Launch) -> dict[str, Any]:
    value = ["{}", *launch.values("--settings")][-1]
    return parse_settings(value) if value.lstrip().startswith("{") else read_settings(Path(value))


def _has_output_hook(layer: dict[str, Any]) -> bool:
    """Ours would undo what such a hook does to the output, such as hiding secrets."""
    lists = (setting([layer], "hooks", event) for event in (EVENT, FAILURE_EVENT))
    entries = [entry for hooks in lists if isinstance(hooks, list) for entry in hooks]
    matchers = [str(setting([entry], "matcher") or "*") for entry in entries]
    return any(TOOL in matcher or not re.fullmatch(r"[\w|, -]+", matcher) for matcher in matchers)


def _expand_tool(launch: Launch) -> list[str]:
    from tersely.conversation import EXPAND_TOOL_NAME

    if not launch.expands:
        return []
    command, *arguments = helper("serve")
    # With CLAUDE_CODE_MCP_ALLOWLIST_ENV, a server gets only the variables that its entry names.
    server = {"command": command, "args": arguments, "env": launch.expands, "alwaysLoad": True}
    servers = {"mcpServers": {SERVER_NAME: server}}
    # With =, since these options would otherwise take the user's prompt as one more value.
    return [f"--mcp-config={json.dumps(servers)}", f"--allowedTools=mcp__{SERVER_NAME}__{EXPAND_TOOL_NAME}"]


def _with_settings(launch: Launch, ours: dict[str, Any]) -> list[str]:
    """Only the last --settings counts, so the user's own is merged with ours."""
    arguments = launch.arguments.copy()
    if not ours or not (found := given(arguments, "--settings")):
        return [f"--settings={json.dumps(ours)}", *arguments] if ours else arguments
    (place, value), theirs = found[-1], _flag_settings(launch)
    if value.lstrip().startswith("{") and theirs:
        arguments[place] = [f"--settings={json.dumps(merged(theirs, ours))}"]
    elif theirs and not _FROM_ITS_FOLDER.search(json.dumps(theirs)):
        # A file stays a file: it may hold a key, and others can read arguments.
        copy = Path(launch.cleanup.enter_context(tempfile.TemporaryDirectory())) / "settings.json"
        copy.write_text(json.dumps(merged(theirs, ours)), encoding="utf-8")
        arguments[place] = [f"--settings={copy}"]
    elif "env" in ours:
        raise Unsupported(
            f"Your settings fix {', '.join(ours['env'])}, and your --settings cannot be added to."
        )
    return arguments
