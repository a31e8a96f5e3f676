"""OpenCode: inline settings, which it merges over the user's. Each provider in use gets its own route."""

import json
import os
import re
import subprocess
import tempfile
from collections import defaultdict
from contextlib import suppress
from typing import Any

from tersely._errors import ConfigError
from tersely.integrations.launch._agent import (
    Changes,
    Launch,
    Unsupported,
    folder,
    merged,
    parse_settings,
    read_settings,
    setting,
)
from tersely.integrations.launch._setup import SERVER_NAME, helper

_INLINE = "OPENCODE_CONFIG_CONTENT"
_ANSWER_SECONDS = 120  # its first start installs packages
# The SDKs whose requests the proxy reads, with the variable and the URL that each falls back on.
_SDKS = {
    "@ai-sdk/anthropic": ("ANTHROPIC_BASE_URL", "https://api.anthropic.com/v1"),
    "@ai-sdk/cerebras": ("", "https://api.cerebras.ai/v1"),
    "@ai-sdk/google": ("", "https://generativelanguage.googleapis.com/v1beta"),
    "@ai-sdk/groq": ("", "https://api.groq.com/openai/v1"),
    "@ai-sdk/mistral": ("", "https://api.mistral.ai/v1"),
    "@ai-sdk/openai": ("OPENAI_BASE_URL", "https://api.openai.com/v1"),
    "@ai-sdk/openai-compatible": ("", ""),
    "@ai-sdk/xai": ("", "https://api.x.ai/v1"),
    "@openrouter/ai-sdk-provider": ("", "https://openrouter.ai/api/v1"),
}
# The providers that are known without asking, and the variable with the key of each.
_KEYS = {
    "anthropic": "ANTHROPIC_API_KEY",
    "google": "GOOGLE_GENERATIVE_AI_API_KEY",
    "openai": "OPENAI_API_KEY",
}
_MODEL = re.compile(r"^\{$.*?^\}$", re.MULTILINE | re.DOTALL)


def changes(launch: Launch) -> Changes:
    if launch.has("--attach") or launch.arguments[:1] == ["attach"]:
        raise Unsupported("A server that is already running cannot use a private proxy.")
    settings, urls = _set_up(launch)
    ours: dict[str, Any] = {"provider": {}}
    for provider in _to_route(launch, settings, list(urls)):
        ours["provider"][provider] = _routed(launch, urls[provider])
    if not ours["provider"]:
        raise Unsupported(
            "OpenCode has no provider whose requests tersely reads. Log in, or choose with its --model."
        )
    if launch.expands:
        from tersely.conversation import EXPAND_TOOL_NAME

        ours["mcp"] = {SERVER_NAME: {"type": "local", "command": helper("serve"), "enabled": True}}
        ours["permission"] = {f"{SERVER_NAME}_{EXPAND_TOOL_NAME}": "allow"}
    inline = os.environ.get(_INLINE, "")
    if not (theirs := parse_settings(inline)) and inline.strip("{} \n"):
        raise Unsupported(f"Your {_INLINE} is not JSON, and cannot be added to.")
    if isinstance(theirs.get("permission"), str):  # short for one rule, which ours must not replace
        theirs["permission"] = {"*": theirs["permission"]}
    return Changes(launch.arguments, {_INLINE: json.dumps(merged(theirs, ours))})


def _set_up(launch: Launch) -> tuple[dict[str, Any], dict[str, dict[str, str]]]:
    """Its settings, and the URLs of its providers. An upstream needs no URL, so it can do without answers."""
    settings, listed = parse_settings(os.environ.get(_INLINE, "")), ""
    with suppress(*[Unsupported] if launch.upstream else []):
        # One after the other: two first starts at once fail on its database.
        settings = parse_settings(_ask(launch, ["debug", "config"])) or settings
        listed = _ask(launch, ["models", "--verbose"])
    models = [parse_settings(text) for text in _MODEL.findall(listed)]
    if launch.upstream and not any(models):
        with_key = [provider for provider, key in _KEYS.items() if os.environ.get(key)]
        known = _KEYS if launch.values("-m", "--model") or settings.get("model") else with_key
        models = [{"providerID": name, "id": "", "api": {"npm": f"@ai-sdk/{name}"}} for name in known]
    return settings, _base_urls(settings, models)


def _ask(launch: Launch, question: list[str]) -> str:
    """OpenCode has many sources of settings, and only it knows the outcome."""
    places = [*launch.values("--dir"), *filter(os.path.isdir, launch.arguments[:1]), None]
    command = [launch.program, *question, *filter(launch.has, ["--pure"])]
    with tempfile.TemporaryFile() as output:  # it may exit before a pipe has taken everything
        try:
            subprocess.run(
                command,
                cwd=places[0],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.DEVNULL,
                timeout=_ANSWER_SECONDS,
                check=True,
            )
        except (OSError, subprocess.SubprocessError):
            raise Unsupported(f"`opencode {' '.join(question)}` failed, so its URLs are not known.") from None
        output.seek(0)
        return output.read().decode(errors="replace")


def _base_urls(settings: dict[str, Any], models: list[dict[str, Any]]) -> dict[str, dict[str, str]]:
    """For each provider, the URL of each model, or "" where we cannot stand in for it."""
    urls = defaultdict[str, dict[str, str]](dict)
    for model in filter(None, models):
        provider, sdk = model["providerID"], model["api"]["npm"]
        variable, default = _SDKS.get(sdk, ("", ""))
        url = setting([settings], "provider", provider, "options", "baseURL") or model["api"].get("url")
        url = url or os.environ.get(variable) or default
        urls[provider][model["id"]] = url if sdk in _SDKS and "${" not in url else ""
    return {provider: found for provider, found in urls.items() if any(found.values())}


def _to_route(launch: Launch, settings: dict[str, Any], providers: list[str]) -> list[str]:
    agent = [settings.get("default_agent") or "build", *launch.values("--agent")][-1]
    recent = read_settings(folder("XDG_STATE_HOME", "~/.local/state") / "opencode/model.json").get("recent")
    named = [
        *launch.values("-m", "--model"),
        setting([settings], "agent", agent, "model"),
        settings.get("model"),
        *(entry.get("providerID") for entry in recent or () if entry.get("providerID") in providers),
    ]
    chosen = next((name.partition("/")[0] for name in named if name), None)
    if not chosen and settings.get("provider"):
        # It then starts with the first provider that the settings name, so we must name no other.
        providers = [provider for provider in providers if provider in settings["provider"]]
    if not launch.upstream:
        return providers
    # One provider's key must not go to another's origin.
    own = [chosen] if chosen else [provider for provider in providers if provider != "opencode"] or providers
    if len(own) > 1:
        raise ConfigError("OpenCode has several providers. With --upstream, choose one with its --model.")
    return [provider for provider in own if provider in providers]


def _routed(launch: Launch, urls: dict[str, str]) -> dict[str, Any]:
    if len(distinct := set(urls.values())) == 1:
        return {"options": {"baseURL": launch.route(distinct.pop())}}
    return {"models": {model: {"provider": {"api": launch.route(url)}} for model, url in urls.items() if url}}
