"""How each agent is set up and asked, and how a model calls its tools."""

import json
import sys
from pathlib import Path

from support.coding_agents._model import URL
from support.providers import Turn

_NOTES = [sys.executable, str(Path(__file__).with_name("_notes_server.py"))]


class Claude:
    name = "claude"
    ask = ("--allowedTools=Bash", "-p")
    resume = ("--continue", *ask)
    key = "ANTHROPIC_API_KEY"
    origin = "https://api.anthropic.com/v1/messages"
    transcripts = ".claude/projects"
    history_key = "messages"

    def set_up(self, machine):
        machine.env[self.key] = "dummy"

    def customise(self, machine):
        """A base URL and an MCP server of the user's own, in their settings files."""
        machine.write("~/.claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": f"{URL}/mine"}})
        server = {"command": _NOTES[0], "args": _NOTES[1:], "alwaysLoad": True}
        machine.write(".mcp.json", {"mcpServers": {"notes": server}})

    def shell(self, command):
        return Turn(calls=[("Bash", {"command": command})])

    def expand(self, **arguments):
        return Turn(calls=[("mcp__tersely__tersely_expand", arguments)])

    def results(self, body):
        blocks = [b for m in body["messages"] if isinstance(m["content"], list) for b in m["content"]]
        return [_text(block["content"]) for block in blocks if block["type"] == "tool_result"]

    def tools(self, body):
        return body.get("tools", [])


class OpenCode(Claude):
    name = "opencode"
    ask = ("run", "--model", "anthropic/claude-sonnet-4-5")
    resume = (*ask, "--continue")
    transcripts = ".local/share/opencode"

    def customise(self, machine):
        settings = {
            "$schema": "https://opencode.ai/config.json",  # or OpenCode adds it to the file
            "provider": {"anthropic": {"options": {"baseURL": "{env:MY_GATEWAY}/v1"}}},
            "mcp": {"notes": {"type": "local", "command": _NOTES}},
        }
        machine.env["MY_GATEWAY"] = f"{URL}/mine"
        machine.write("~/.config/opencode/opencode.jsonc", f"// mine\n{json.dumps(settings)}")

    def shell(self, command):
        return Turn(calls=[("bash", {"command": command, "description": "Runs it"})])

    def expand(self, **arguments):
        return Turn(calls=[("tersely_tersely_expand", arguments)])


class Codex:
    name = "codex"
    ask = ("exec", "--skip-git-repo-check", "--sandbox", "danger-full-access")
    resume = (*ask, "resume", "--last")
    origin = "https://api.openai.com/v1/responses"
    transcripts = ".codex/sessions"
    history_key = "input"
    QUIET = "[analytics]\nenabled = false\n"

    def set_up(self, machine):
        machine.env["CODEX_API_KEY"] = "dummy"
        machine.write("~/.codex/config.toml", self.QUIET)

    def customise(self, machine):
        machine.write(
            "~/.codex/config.toml",
            f'model_provider = "mine"\n{self.QUIET}'
            f'[model_providers.mine]\nname = "Mine"\nbase_url = "{URL}/mine/v1"\nenv_key = "CODEX_API_KEY"\n'
            f'[mcp_servers.notes]\ncommand = "{_NOTES[0]}"\nargs = ["{_NOTES[1]}"]\n'
            'required = true\nomit_tools_from = ["deferred"]\n',
        )

    def shell(self, command):
        options = {"cmd": command, "yield_time_ms": 30_000}  # on a busy machine, the usual 10 s may not do
        code = '// @exec: {"yield_time_ms": 60000}\n'
        code += f"text((await tools.exec_command({json.dumps(options)})).output);"
        return [{"type": "custom_tool_call", "name": "exec", "input": code}]

    def expand(self, **arguments):
        call = {"type": "function_call", "namespace": "mcp__tersely", "name": "tersely_expand"}
        return [{**call, "arguments": json.dumps(arguments)}]

    def results(self, body):
        return [_text(item["output"]) for item in body["input"] if item.get("type", "").endswith("_output")]

    def tools(self, body):
        listed = [item["tools"] for item in body["input"] if item.get("type") == "additional_tools"]
        return body.get("tools") or listed[0]


class Gemini:
    name = "gemini"
    ask = ("--model", "gemini-2.5-pro", "--allowed-tools", "run_shell_command", "-p")
    resume = ("--resume", "latest", *ask)
    origin = "https://generativelanguage.googleapis.com/v1beta/models/"
    transcripts = ".gemini/tmp"
    history_key = "contents"

    def set_up(self, machine, **settings):
        machine.env |= {"GEMINI_API_KEY": "dummy", "GEMINI_CLI_TRUST_WORKSPACE": "true"}
        machine.write("~/.gemini/settings.json", {"privacy": {"usageStatisticsEnabled": False}, **settings})

    def customise(self, machine):
        servers = {"notes": {"command": _NOTES[0], "args": _NOTES[1:], "trust": True}}
        self.set_up(machine, mcpServers=servers, security={"auth": {"selectedType": "gemini-api-key"}})
        machine.write(".env", f'export GOOGLE_GEMINI_BASE_URL="{URL}/mine"  # our gateway\n')

    def shell(self, command):
        return Turn(calls=[("run_shell_command", {"command": command})])

    def expand(self, **arguments):
        return Turn(calls=[("mcp_tersely_tersely_expand", arguments)])

    def results(self, body):
        parts = [part for content in body["contents"] for part in content["parts"]]
        answers = [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]
        return [answer.get("output") or answer["error"] for answer in answers]

    def tools(self, body):
        return [tool for group in body.get("tools", ()) for tool in group.get("functionDeclarations", ())]


def _text(content):
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


AGENTS = {agent.name: agent for agent in (Claude(), Codex(), Gemini(), OpenCode())}
