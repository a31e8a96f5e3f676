"""Gemini CLI: the base URL of its kind of login, and the expand tool as an extension."""

import os
import re
import sys
from pathlib import Path
from typing import Any

from tersely.integrations.launch._agent import (
    Changes,
    Launch,
    Unsupported,
    folder,
    read_dotenv,
    read_settings,
    setting,
)
from tersely.integrations.launch._gemini_extension import NAME, installed
from tersely.integrations.launch._network import adopt_network
from tersely.integrations.launch._setup import SERVER_NAME
from tersely.integrations.settings import means_yes

_KEY, _VERTEX, _GATEWAY, _LOGIN = "gemini-api-key", "vertex-ai", "gateway", "oauth-personal"
_COMMANDS = re.compile("mcp|extensions?|skills?|hooks?|gemma|models")  # these refuse a session's options
_URLS = ("GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "CODE_ASSIST_ENDPOINT")
_FROM_ANY_FOLDER = ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_LOCATION")
_SYSTEM = {"darwin": "/Library/Application Support/GeminiCli", "win32": r"C:\ProgramData\gemini-cli"}


def changes(launch: Launch) -> Changes:
    home = folder("GEMINI_CLI_HOME", "~")
    defaults, user, project, system = _settings(home)
    is_trusted = _is_trusted(launch, home, [defaults, user, system])
    layers = [defaults, user, project if is_trusted else {}, system]
    variables = {**_dotenv(home, layers, is_trusted=is_trusted), **os.environ}
    sandbox = str(variables.get("GEMINI_SANDBOX") or launch.has("-s", "--sandbox") or _sandbox(layers))
    if means_yes(sandbox) and (sys.platform != "darwin" or sandbox in ("docker", "podman")):
        raise Unsupported("Gemini CLI's sandbox is a container, which cannot reach a private proxy.")

    selected = setting(layers, "security", "auth", "selectedType")
    selected = variables.get("GEMINI_CLI_AUTH_OVERRIDE") or selected
    login = selected or _login_of(variables)
    adopt_network(variables)
    # With no login yet, the user may pick either, and neither may go past the upstream.
    logins = [login] if login else [_GATEWAY, _LOGIN] if launch.upstream else [_LOGIN]
    urls = dict(_base_url(each, variables) for each in logins)
    environment = {name: launch.route(variables.get(name) or default) for name, default in urls.items()}
    if login == _KEY and not selected:
        environment["GEMINI_CLI_AUTH_OVERRIDE"] = _KEY  # or it would take our URL for a gateway's
    if not launch.expands or any(map(_COMMANDS.fullmatch, launch.arguments[:1])):
        return Changes(launch.arguments, environment)
    extension = launch.cleanup.enter_context(installed(home / ".gemini/extensions"))
    ours = _allowing(launch, extension.policy, [defaults, user, project, system])
    return Changes([*ours, *launch.arguments], environment | extension.environment)


def _settings(home: Path) -> list[dict[str, Any]]:
    system = Path(_SYSTEM.get(sys.platform, "/etc/gemini-cli"), "settings.json")
    system = folder("GEMINI_CLI_SYSTEM_SETTINGS_PATH", str(system))
    defaults = folder("GEMINI_CLI_SYSTEM_DEFAULTS_PATH", str(system.with_name("system-defaults.json")))
    files = [defaults, home / ".gemini/settings.json", Path(".gemini/settings.json"), system]
    return [read_settings(file) for file in files]


def _sandbox(layers: list[dict[str, Any]]) -> object:
    value = setting(layers, "tools", "sandbox")
    return (value.get("enabled") if isinstance(value, dict) else value) or ""


def _is_trusted(launch: Launch, home: Path, layers: list[dict[str, Any]]) -> bool:
    """An untrusted project has no say in where the user's key is sent."""
    answer = "true" if launch.has("--skip-trust") else os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")
    if answer == "false" or os.environ.get("GEMINI_RESTRICTED_MODE") == "true":
        return False
    if answer == "true" or setting(layers, "security", "folderTrust", "enabled") is False:
        return True
    rules = read_settings(
        folder("GEMINI_CLI_TRUSTED_FOLDERS_PATH", str(home / ".gemini/trustedFolders.json"))
    )
    for path in sorted(rules, key=len, reverse=True):
        if Path.cwd().is_relative_to(
            (Path(path).parent if rules[path] == "TRUST_PARENT" else Path(path)).resolve()
        ):
            return rules[path] in ("TRUST_FOLDER", "TRUST_PARENT")
    return False


def _dotenv(home: Path, layers: list[dict[str, Any]], *, is_trusted: bool) -> dict[str, str]:
    """The one .env file that Gemini CLI loads. Our variables would hide a URL in it."""
    ignores_local = setting(layers, "advanced", "ignoreLocalEnv")
    files = []
    for place in (Path.cwd(), *Path.cwd().parents, home):
        files += [place / ".gemini/.env"] if is_trusted else []
        files += [place / ".env"] if place == home or not ignores_local else []
    found = next((read_dotenv(file) for file in files if os.path.exists(file)), {})
    if not is_trusted and found.keys() & _URLS:
        raise Unsupported("A .env file names a base URL, and you have not trusted this folder yet.")
    return found if is_trusted else {name: found[name] for name in found.keys() & _FROM_ANY_FOLDER}


def _login_of(variables: dict[str, str]) -> str | None:
    if variables.get("GOOGLE_GENAI_USE_GCA") == "true":
        return _LOGIN
    if variables.get("GOOGLE_GENAI_USE_VERTEXAI") == "true":
        return _VERTEX
    if variables.get("GOOGLE_GEMINI_BASE_URL"):
        return _GATEWAY
    return _KEY if variables.get("GEMINI_API_KEY") else None


def _base_url(login: str, variables: dict[str, str]) -> tuple[str, str]:
    """The variable that names it, and its default."""
    if login in (_KEY, _GATEWAY):
        return "GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com"
    if login != _VERTEX:
        return "CODE_ASSIST_ENDPOINT", "https://cloudcode-pa.googleapis.com"
    location = variables.get("GOOGLE_CLOUD_LOCATION") or "global"
    if not re.fullmatch("[a-z0-9-]+", location):  # it becomes part of a host's name
        raise Unsupported("GOOGLE_CLOUD_LOCATION does not name a location.")
    if location in ("us", "eu"):
        return "GOOGLE_VERTEX_BASE_URL", f"https://aiplatform.{location}.rep.googleapis.com"
    is_global = location == "global" or variables.get("GOOGLE_API_KEY")
    return "GOOGLE_VERTEX_BASE_URL", f"https://{'' if is_global else f'{location}-'}aiplatform.googleapis.com"


def _allowing(launch: Launch, policy: Path, layers: list[dict[str, Any]]) -> list[str]:
    """Each of these options replaces what the settings say, so none is added where that would lose a rule."""
    ours = []
    if launch.has("--admin-policy") or not setting(layers, "adminPolicyPaths"):
        ours.append(f"--admin-policy={policy}")
    if launch.has("--allowed-mcp-server-names"):
        ours.append(f"--allowed-mcp-server-names={SERVER_NAME}")
    if launch.has("-e", "--extensions"):
        ours.append(f"--extensions={NAME}")
    return ours
