"""The proxy and `tersely mcp`, set up by hand as the manual says, under the real Claude Code and Codex."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest
from support.coding_agents import AGENTS, URL, Machine, why_not
from support.providers import Turn

pytestmark = pytest.mark.slow
MANUAL = (Path(__file__).parents[2] / "docs/mcp.md").read_text(encoding="utf-8")
PROXY = "http://127.0.0.1:8787"  # free, since each run has a network of its own
BUILD = 'for i in $(seq 300); do echo "12:00:00 INFO compiled unit_$i.c to $((i * 7919 % 10007)) bytes"; done'
SESSION = """
tersely proxy --upstream {url} --result-budget 500 2> ../proxy.log &
until grep -q Forwarding ../proxy.log; do sleep 0.1; done
{agent} 1>&2
kill $! && wait $!
tersely stats --json
"""


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_result_is_cut_expanded_and_counted(name, tmp_path):
    if reason := why_not(name):
        pytest.skip(reason)
    agent, machine = AGENTS[name], Machine(tmp_path)
    agent.set_up(machine)
    (tmp_path / "bin/tersely").symlink_to(Path(sys.executable).with_name("tersely"))
    machine.write("build.sh", BUILD)
    command = shlex.join([name, *agent.ask, "Build it"])
    if name == "claude":
        machine.env["ANTHROPIC_BASE_URL"] = PROXY
        command = command.replace("=Bash", "=Bash,mcp__tersely__tersely_expand")
        command = re.search("(?m)^claude mcp add .*", MANUAL)[0] + f" 1>&2; {command}"
    else:
        server = re.search(r"(?s)```toml\n(.*?)```", MANUAL)[1]
        machine.write("~/.codex/config.toml", f'openai_base_url = "{PROXY}/v1"\n{agent.QUIET}{server}')

    def reply(body):
        results = agent.results(body) if agent.tools(body) else None
        if results == []:
            return agent.shell("sh build.sh")
        ref = results and re.search(r"expand ref (r\d+)", results[-1])
        return agent.expand(ref=ref[1], grep="unit_123.c") if ref else Turn("All done.")

    run = machine.run(["sh", "-c", SESSION.format(url=URL, agent=command)], reply)
    log = (tmp_path / "proxy.log").read_text()
    assert "All done." in run.err and "WARNING" not in log, run.err + log
    cut, expansion = agent.results(run.requests[-1].body)
    assert "unit_123.c" not in cut and "unit_123.c to 3358 bytes" in expansion
    [tool] = json.loads(run.out)["tools"]
    assert (tool["results"], tool["cuts"], tool["cuts_expanded"]) == (1, 1, 1)
