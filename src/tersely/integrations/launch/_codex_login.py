"""Where Codex sends its requests if its settings name no URL."""

import json
import os
import subprocess
import threading
from contextlib import suppress
from typing import Any

from tersely.integrations.launch._agent import Launch, Unsupported, folder, setting

WITH_KEY = "https://api.openai.com/v1"
_WITH_LOGIN = "https://chatgpt.com/backend-api/codex"
_ANSWER_SECONDS = 20


def is_exec(launch: Launch) -> bool:
    return launch.has("exec", "e", "review")


def may_have_login(launch: Launch, layers: list[dict[str, Any]]) -> bool:
    is_saved = (folder("CODEX_HOME", "~/.codex") / "auth.json").exists()
    may_be_in_keyring = setting(layers, "cli_auth_credentials_store") not in (None, "file")
    is_overridden = is_exec(launch) and os.environ.get("CODEX_API_KEY")
    return not is_overridden and (is_saved or may_be_in_keyring or "CODEX_ACCESS_TOKEN" in os.environ)


def default_url(launch: Launch, layers: list[dict[str, Any]]) -> str:
    account = _account(launch) if may_have_login(launch, layers) else {}
    if setting([account], "account", "type") == "chatgpt":
        return _for_workspace(account)
    if not (account.get("account") or launch.upstream or is_exec(launch)):  # it would ask for a login
        raise Unsupported("Codex is not logged in, and its URL depends on the login.")
    return WITH_KEY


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
