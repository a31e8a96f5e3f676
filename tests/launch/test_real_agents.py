"""`tersely launch` with the real four, each in a network of its own with a scripted model."""

import base64
import json
import re
import subprocess
import sys
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

import pytest
from support.coding_agents import AGENTS, ANSWERS, URL, Machine, why_not
from support.histories import many_tools
from support.providers import Turn

pytestmark = [pytest.mark.slow]
TERSELY = [sys.executable, "-m", "tersely"]
ERROR = "error: undefined reference to frobnicate"
# OpenCode may lose what it has not read when a command ends, so this writes once and then waits.
BUILD = f"""
log=$(for i in $(seq 1 ${{1:-400}}); do
  printf "12:00:0$((i / 50 % 10)) INFO "
  echo "compiling module_$i.c with $((i * 37 % 101)) symbols into unit $((i * 7919 % 10007))"
  [ $i = 200 ] && echo "{ERROR}"
done)
printf '%s\\nbuild finished\\n' "$log"
sleep 0.3
exit ${{2:-0}}
"""
HIDDEN = "compiling module_123.c with 6 symbols into unit 3358"
VARYING = {"id", "cache_control", "client_metadata", "metadata", "prompt_cache_key"}
VARYING |= {"internal_chat_message_metadata_passthrough"}


@pytest.fixture(params=AGENTS)
def agent(request):
    if reason := why_not(request.param):
        pytest.skip(reason)
    return AGENTS[request.param]


@pytest.fixture
def machine(agent, tmp_path):
    machine = Machine(tmp_path)
    machine.write("build.sh", BUILD)
    machine.go_behind_a_corporate_proxy()
    agent.set_up(machine)
    return machine


def only(name):
    return pytest.mark.parametrize("agent", [name], indirect=True)


def launched(agent, *arguments, options=()):
    return [*TERSELY, "launch", *options, "--", agent.name, *(arguments or (*agent.ask, "Build it"))]


def alone(agent, *arguments):
    return [agent.name, *(arguments or (*agent.ask, "Build it"))]


def script(agent, *commands, skip=0):
    """Runs the commands, expands the last result if that was cut, and finishes."""

    def reply(body):
        results = agent.results(body)[skip:] if agent.tools(body) else None
        if results is not None and len(results) < len(commands):
            return agent.shell(commands[len(results)])
        if results and (ref := re.search(r"expand ref (r\d+)", results[-1])):
            return agent.expand(ref=ref[1], grep="module_123.c")
        return Turn("All done.")

    return reply


def turns(agent, run):
    """The conversation's requests, without those for a title."""
    assert run.status == 0, run.err
    assert "All done." in run.out
    bodies = [request.body.get("request", request.body) for request in run.requests]
    return [body for body in bodies if agent.tools(body)]


def bare(value):
    """Without ids and cache marks, and with a lone text block as its text, which providers hold the same."""
    if isinstance(value, dict):
        return {key: bare(item) for key, item in value.items() if key not in VARYING}
    if not isinstance(value, list):
        return value
    items = [bare(item) for item in value]
    is_lone_text = len(items) == 1 and isinstance(items[0], dict) and items[0].get("type") == "text"
    return items[0]["text"] if is_lone_text else items


def without_our_tool(value):
    if isinstance(value, dict):
        return {key: without_our_tool(item) for key, item in value.items()}
    if isinstance(value, list):
        return [
            without_our_tool(v) for v in value if not (isinstance(v, dict) and "tersely" in v.get("name", ""))
        ]
    return value


def assert_each_extends_the_last(agent, bodies):
    for before, after in pairwise(map(bare, bodies)):
        history = before[agent.history_key]
        assert {**after, agent.history_key: after[agent.history_key][: len(history)]} == before


def assert_cut_and_expanded(agent, run):
    cut, expansion = agent.results(turns(agent, run)[-1])
    assert ERROR in cut
    assert HIDDEN not in cut
    assert HIDDEN in expansion


def said(run):
    return [line for line in run.err.splitlines() if line.startswith("tersely: ")]


def test_a_long_output_is_cut_expanded_resumed_and_replayed(agent, machine):
    run = machine.run(launched(agent), script(agent, "sh build.sh"))
    assert_cut_and_expanded(agent, run)
    assert all(request.url.startswith(agent.origin) for request in run.requests)
    assert "dummy" in str(run.requests[-1].headers)
    assert "websocket" not in run.err.lower()
    [line] = said(run)
    assert re.fullmatch(r"tersely: Saved [1-9][\d,]+ of .* 1 cut, 1 expanded\.", line)
    first = turns(agent, run)
    assert_each_extends_the_last(agent, first)

    other_budget = ["--result-budget", "300"]
    again = machine.run(launched(agent, *agent.resume, "Go on", options=other_budget), script(agent))
    assert agent.results(turns(agent, again)[0]) == agent.results(first[-1])
    assert agent.tools(turns(agent, again)[0]) == agent.tools(first[-1])

    left = machine.run(alone(agent, *agent.resume, "And on"), script(agent))
    assert HIDDEN in agent.results(turns(agent, left)[0])[0]

    replay = [*TERSELY, "replay", "--json", machine.home / agent.transcripts]
    bill = json.loads(subprocess.check_output(replay, env=machine.env))
    assert (bill["conversations"], bill["requests"]) == (1, len(first) + 2)


def test_a_conversation_that_began_without_us_keeps_its_results(agent, machine):
    [whole] = agent.results(turns(agent, machine.run(alone(agent), script(agent, "sh build.sh")))[-1])
    run = machine.run(launched(agent, *agent.resume, "Again"), script(agent, "sh build.sh 420 | tac", skip=1))
    old, new, *_ = agent.results(turns(agent, run)[-1])
    assert old == whole
    assert len(new) < len(whole) / 2
    assert_each_extends_the_last(agent, turns(agent, run))


def test_only_the_expand_tool_is_added_to_the_users_own_setup(agent, machine):
    agent.customise(machine)
    machine.env["NO_PROXY"] = "127.0.0.1"
    theirs = {file: file.read_bytes() for file in machine.written}
    without = machine.run(alone(agent), script(agent))
    run = machine.run(launched(agent), script(agent))
    [before], [after] = turns(agent, without), turns(agent, run)
    assert "list_notes" in json.dumps(agent.tools(after))
    assert "tersely_expand" in json.dumps(agent.tools(after))
    for body in (before, after):  # Claude Code puts a placeholder before whichever tool is the last
        agent.tools(body).sort(key=lambda tool: tool.get("name", ""))
    assert bare(without_our_tool(after)) == bare(before)
    assert json.dumps(after).count("cache_control") == json.dumps(before).count("cache_control")
    assert {request.url for request in run.requests} == {request.url for request in without.requests}
    assert run.requests[-1].url.startswith(f"{URL}/mine/")
    assert {file: file.read_bytes() for file in theirs} == theirs
    assert not (machine.home / ".gemini/extensions").exists()


def test_upstream_names_the_providers_origin(agent, machine):
    run = machine.run(launched(agent, options=["--upstream", URL]), script(agent))
    assert turns(agent, run)
    assert run.requests[-1].url.startswith(re.sub("https://[^/]+", URL, agent.origin))


@only("claude")
def test_claude_code_keeps_tool_search_caching_and_the_proxy_in_its_settings(agent, machine):
    machine.write("~/.claude/settings.json", {"env": {"HTTPS_PROXY": machine.env.pop("HTTPS_PROXY")}})
    [before], [after] = (turns(agent, machine.run(c(agent), script(agent))) for c in (alone, launched))
    names = [sorted(tool["name"] for tool in body["tools"]) for body in (before, without_our_tool(after))]
    assert names[0] == names[1]
    assert "ToolSearch" in [tool["name"] for tool in after["tools"]]
    assert json.dumps(after).count("cache_control") == json.dumps(before).count("cache_control") > 0


@only("claude")
def test_claude_code_is_shown_a_cut_of_what_it_would_have_truncated(agent, machine):
    run = machine.run(launched(agent), script(agent, "sh build.sh 5000"))
    assert_cut_and_expanded(agent, run)
    assert "build finished" in agent.results(turns(agent, run)[-1])[0]
    assert "whole output is in" in json.dumps(turns(agent, run)[-1])


@only("claude")
def test_claude_code_is_shown_a_cut_of_a_long_output_that_bash_did_not_save(agent, machine):
    run = machine.run(launched(agent), script(agent, "sh build.sh 1200"))
    assert_cut_and_expanded(agent, run)
    command = re.search(r"also shown by: (.*?)(?:\\n|\")", json.dumps(turns(agent, run)[-1]))[1]
    shown = subprocess.check_output(f"{command} --grep module_123.c", shell=True, env=machine.env, text=True)
    assert HIDDEN in shown


@only("claude")
def test_claude_code_may_keep_its_environment_from_mcp_servers(agent, machine):
    machine.env["CLAUDE_CODE_MCP_ALLOWLIST_ENV"] = "1"
    assert_cut_and_expanded(agent, machine.run(launched(agent), script(agent, "sh build.sh")))


@only("claude")
def test_claude_code_is_shown_the_true_end_of_a_failure(agent, machine):
    run = machine.run(launched(agent), script(agent, "sh build.sh 2000 1"))
    assert "build finished" in agent.results(turns(agent, run)[-1])[0]


@only("claude")
@pytest.mark.parametrize("lines", [600, 6000])
def test_claude_code_is_shown_the_middle_of_a_failure(agent, machine, lines):
    run = machine.run(launched(agent), script(agent, "sh build.sh 300 0", f"sh build.sh {lines} 1"))
    last = json.dumps(turns(agent, run)[-1]["messages"]).partition("Exit code 1")[2]
    assert ERROR in last.partition("This is made from all of it")[2]


@only("claude")
def test_the_shell_prefix_changes_nothing_else(agent, machine):
    server = machine.write(
        "my server.py", (Path(__file__).parents[1] / "support/coding_agents/_notes_server.py").read_text()
    )
    machine.write(
        ".mcp.json",
        {"mcpServers": {"notes": {"command": sys.executable, "args": [str(server)], "alwaysLoad": True}}},
    )
    guard = {"type": "command", "command": "if grep -q forbidden; then echo 'not that' >&2; exit 2; fi"}
    machine.write(
        "~/.claude/settings.json", {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [guard]}]}}
    )
    background = {"command": "echo started; sleep 0.5; echo ended > done.txt", "run_in_background": True}
    calls = [
        agent.shell("mkdir -p sub && cd sub"),
        agent.shell('basename "$PWD"; echo "$0 ${CLAUDE_CODE_SHELL_PREFIX-none}" \'it is\'; (exit 3)'),
        agent.shell("echo forbidden"),
        Turn(calls=[("Bash", background)]),
        agent.shell("sleep 1.5; cat done.txt; rm done.txt"),
    ]

    def reply(body):
        results = agent.results(body) if agent.tools(body) else calls
        return calls[len(results)] if len(results) < len(calls) else Turn("All done.")

    without, under = (turns(agent, machine.run(start(agent), reply))[-1] for start in (alone, launched))
    results = agent.results(under)
    assert [*results[:3], results[4]] == [*agent.results(without)[:3], "ended"]
    assert results[1].startswith("Exit code 3\nsub\n")
    assert "not that" in results[2]
    assert any(tool["name"].startswith("mcp__notes") for tool in agent.tools(under))


@only("claude")
def test_tersely_run_keeps_the_middle_of_a_failure_and_its_cut_expands(agent, machine):
    command = f"{' '.join(TERSELY)} run --quiet --budget 1500 -- sh build.sh 2000 1"

    def reply(body):
        if len(results := agent.results(body)) == 1:
            return agent.expand(ref=re.search(r"r\d{15}", results[0])[0], grep="module_123.c")
        return script(agent, command)(body)

    assert_cut_and_expanded(agent, machine.run(launched(agent), reply))


@only("claude")
@pytest.mark.parametrize("as_file", [False, True])
def test_claude_codes_permission_rules_decide_as_without_us(agent, machine, as_file):
    rules = {"permissions": {"defaultMode": "default", "allow": ["Bash(sh *)"], "deny": ["Bash(rm *)"]}}
    settings = str(machine.write("rules.json", rules)) if as_file else json.dumps(rules)
    commands = script(agent, "sh build.sh 2", "rm build.sh", "touch new.txt")
    without, run = (
        machine.run(c(agent, "Go", "-p", "--settings", settings), commands) for c in (alone, launched)
    )
    allowed, denied, _ = results = agent.results(turns(agent, run)[-1])
    assert results == agent.results(turns(agent, without)[-1])
    assert "build finished" in allowed
    assert "denied" in denied
    assert not (machine.project / "new.txt").exists()


@only("claude")
def test_an_organisations_rules_keep_claude_code_out_of_the_proxy(agent, machine, monkeypatch):
    rules = {"uuid": "1", "checksum": "1", "settings": {"permissions": {"deny": ["Bash(sh *)"]}}}
    monkeypatch.setitem(ANSWERS, "/claude_code/settings", rules)
    machine.run(alone(agent), script(agent))
    run = machine.run(launched(agent), script(agent, "sh build.sh"))
    assert "denied" in agent.results(turns(agent, run)[-1])[0]
    assert "your organisation" in said(run)[0]


@only("claude")
def test_without_the_expand_tool_nothing_is_cut_and_we_say_so_once(agent, machine):
    denied = ("--disallowedTools=mcp__tersely__tersely_expand", *agent.ask, "Build it")
    run = machine.run(launched(agent, *denied), script(agent, "sh build.sh", "sh build.sh 420 | tac"))
    assert "expand ref" not in json.dumps(turns(agent, run))
    why, _ = said(run)
    assert "not cut" in why


def log_in_to_chatgpt(machine):
    claims = {"exp": 4102444800, "https://api.openai.com/auth": {"chatgpt_account_id": "mine"}}
    token = f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.dummy"
    tokens = {"id_token": token, "access_token": token, "refresh_token": "dummy", "account_id": "mine"}
    now = datetime.now(UTC).isoformat()
    machine.write("~/.codex/auth.json", {"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": now})
    del machine.env["CODEX_API_KEY"]


@only("claude")
@pytest.mark.parametrize("name", ["CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD", "CLAUDE_CODE_USE_GATEWAY"])
def test_claude_code_reaches_a_cloud_or_a_gateway_as_without_us(agent, machine, name):
    machine.env |= {
        name: "1",
        "CLAUDE_CODE_SKIP_ANTHROPIC_GOOGLE_CLOUD_AUTH": "1",
        "ANTHROPIC_AUTH_TOKEN": "dummy",
    }
    machine.env |= dict.fromkeys(
        ["ANTHROPIC_BASE_URL", "ANTHROPIC_GOOGLE_CLOUD_BASE_URL"], "https://gateway.example"
    )
    machine.env |= dict.fromkeys(
        ["ANTHROPIC_GOOGLE_CLOUD_PROJECT", "ANTHROPIC_GOOGLE_CLOUD_WORKSPACE_ID"], "test"
    )
    without, run = (machine.run(command(agent), script(agent)) for command in (alone, launched))
    assert f"With {name}, Claude Code signs in" in run.err
    assert [request.url for request in run.requests] == [request.url for request in without.requests] != []


@pytest.mark.parametrize("agent", ["gemini", "opencode"], indirect=True)
def test_tools_on_demand_in_an_agent_that_sends_every_definition(agent, machine):
    catalog = [
        str(Path(__file__).parents[1] / "support/catalog_server.py"),
        str(machine.write("t.json", many_tools(300))),
    ]
    config = machine.write(
        "servers.json", {"mcpServers": {"crm": {"command": sys.executable, "args": catalog}}}
    )
    command = [*TERSELY, "mcp", "--config", str(config), "--on-demand"]
    if agent.name == "gemini":
        agent.set_up(machine, mcpServers={"all": {"command": command[0], "args": command[1:], "trust": True}})
    else:
        machine.write("opencode.json", {"mcp": {"all": {"type": "local", "command": command}}})
    prefix = "mcp_all_tersely_" if agent.name == "gemini" else "all_tersely_"
    calls = [
        (prefix + "describe_tools", {"query": "fetch a parcel"}),
        (prefix + "call_read_only_tool", {"name": "crm__get_parcel_8", "arguments": {"id": 5}}),
    ]

    def reply(body):
        return (
            Turn(calls=calls[len(agent.results(body)) :][:1])
            if agent.tools(body) and len(agent.results(body)) < 2
            else Turn("Done.")
        )

    bodies = [
        request.body for request in machine.run(alone(agent), reply).requests if agent.tools(request.body)
    ]
    described, answered = agent.results(bodies[-1])
    assert "crm__get_parcel_" in described and 'get_parcel_8 got {"id": 5}' in answered
    listed = {json.dumps(agent.tools(body)) for body in bodies}
    assert len(listed) == 1 and all(f"crm__{tool['name']}:" in str(listed) for tool in many_tools(300))


@only("codex")
def test_codex_with_a_chatgpt_login(agent, machine):
    log_in_to_chatgpt(machine)
    run = machine.run(launched(agent), script(agent, "sh build.sh"))
    assert_cut_and_expanded(agent, run)
    assert {request.url for request in run.requests} == {"https://chatgpt.com/backend-api/codex/responses"}


@only("codex")
def test_a_codex_workspace_stays_in_its_region(agent, machine, monkeypatch):
    log_in_to_chatgpt(machine)
    account = {"id": "mine", "workspace_backend_origin": "https://gateway.example"}
    monkeypatch.setitem(
        ANSWERS, "/accounts/check", {"accounts": [{**account, "account_routing_override": "us"}]}
    )
    run = machine.run(launched(agent), script(agent))
    assert run.requests[0].url.startswith("https://gateway.example/")
    assert "region" in said(run)[0]


@only("codex")
def test_codex_with_a_model_that_calls_tools_directly(agent, machine):
    def reply(body):
        if not agent.results(body):
            return Turn(calls=[("exec_command", {"cmd": 'echo "log=$RUST_LOG."; sh build.sh'})])
        return script(agent)(body)

    run = machine.run(launched(agent, *agent.ask, "-c", "model=gpt-5.5", "Build it"), reply)
    assert_cut_and_expanded(agent, run)
    assert "log=." in agent.results(turns(agent, run)[-1])[0]


@only("codex")
def test_codex_may_expand_in_its_default_sandbox(agent, machine):
    def reply(body):
        return Turn("All done.") if agent.results(body) else agent.expand(ref="r1")

    run = machine.run(launched(agent, "exec", "--skip-git-repo-check", "Look it up"), reply)
    assert "Nothing is stored" in agent.results(turns(agent, run)[-1])[0]


@only("codex")
def test_tersely_run_cuts_and_expands_inside_codexs_sandbox(agent, machine):
    # The sandbox would otherwise open all of /tmp, which holds this test's home.
    sandbox = ["--sandbox", "workspace-write", "-c", "sandbox_workspace_write.exclude_slash_tmp=true"]
    build = f"{' '.join(TERSELY)} run --quiet --budget 1500 -- sh build.sh 2000 1"

    def reply(body):
        if len(results := agent.results(body)) == 1:
            command = re.search(r"(\S+ -P -m tersely expand .*?)\]?$", results[0], re.MULTILINE)
            return agent.shell(f"{command[1] if command else 'echo'} --grep module_123.c")
        return Turn("All done.") if results else agent.shell(build)

    run = machine.run(alone(agent, "exec", "--skip-git-repo-check", *sandbox, "Build it"), reply)
    assert_cut_and_expanded(agent, run)
    assert not (machine.home / ".local/share/tersely").exists()


@only("gemini")
def test_gemini_cli_with_a_google_login(agent, machine):
    agent.set_up(machine, security={"auth": {"selectedType": "oauth-personal"}})
    del machine.env["GEMINI_API_KEY"]
    machine.write("~/.gemini/oauth_creds.json", {"access_token": "dummy", "expiry_date": 4102444800000})
    as_a_user = ["unshare", "--map-user=1000", "--map-group=1000"]  # it trusts root's files more
    run = machine.run([*as_a_user, *launched(agent)], script(agent, "sh build.sh"))
    assert_cut_and_expanded(agent, run)
    assert run.requests[-1].url.startswith("https://cloudcode-pa.googleapis.com/v1internal:")


@only("gemini")
def test_gemini_cli_on_vertex_with_its_extensions_off(agent, machine):
    del machine.env["GEMINI_API_KEY"]
    machine.env |= {"GOOGLE_GENAI_USE_VERTEXAI": "true", "GOOGLE_API_KEY": "dummy"}
    without = machine.run(alone(agent), script(agent))
    run = machine.run(launched(agent, "-e", "none", *agent.ask, "Build it"), script(agent, "sh build.sh"))
    assert_cut_and_expanded(agent, run)
    assert run.requests[-1].url == without.requests[-1].url


@only("opencode")
def test_opencode_with_a_provider_whose_models_differ_in_url(agent, machine):
    models = {name: {"provider": {"npm": "@ai-sdk/anthropic", "api": f"{URL}/{name}/v1"}} for name in "ab"}
    provider = {"options": {"apiKey": "dummy"}, "models": models}
    machine.env["OPENCODE_CONFIG_CONTENT"] = json.dumps({"provider": {"mine": provider}})
    machine.write("opencode.json", {"permission": {"*": "ask", "bash": "allow"}})
    run = machine.run(launched(agent, "run", "-m", "mine/b", "Build it"), script(agent, "sh build.sh"))
    assert_cut_and_expanded(agent, run)
    assert run.requests[-1].url == f"{URL}/b/v1/messages"
