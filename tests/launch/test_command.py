"""The command itself, with a script in the agent's place."""

import json
import os
import pty
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from urllib.parse import urlsplit

import pytest

from tersely import SQLiteStore, UnknownRefError

pytestmark = [pytest.mark.slow]
PROVIDER = "http://127.0.0.1:9"  # never called, since these scripts ask no model
REPORT = "print(json.dumps({'arguments': sys.argv[1:], 'url': os.environ.get('ANTHROPIC_BASE_URL')}))"


@pytest.fixture
def start(tmp_path):
    started = []

    def start(code, *words, options=(), prefix=(), streams=None, **variables):
        agent = tmp_path / "claude"
        agent.write_text(f"#!{sys.executable} -u\nimport json, os, signal, sys, time\n{code}\n")
        agent.chmod(0o755)
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen(
            [*prefix, sys.executable, "-m", "tersely", "launch", *options, "--", *(words or ["claude"])],
            env={"HOME": str(tmp_path), "PATH": str(tmp_path), "ANTHROPIC_BASE_URL": PROVIDER, **variables},
            cwd=tmp_path,
            text=True,
            start_new_session=True,
            **(streams or pipes),
        )
        started.append(process)
        return process

    yield start
    for process in started:
        with process, suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def finish(process, given=None):
    out, err = process.communicate(given, timeout=60)
    return process.returncode, out, err


def test_the_agent_has_the_streams_and_the_status_and_the_proxy_ends_with_it(start):
    status, out, err = finish(start(f"{REPORT}; sys.exit(int(input()))", "claude", "-p", "a b"), "7\n")
    report = json.loads(out)
    assert (status, report["arguments"][-2:]) == (7, ["-p", "a b"])
    assert err == "tersely: No request to a model was counted.\n"
    assert report["url"] != PROVIDER
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", urlsplit(report["url"]).port))


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_reaches_the_agent_once_and_the_proxy_goes_on(start, send, number):
    process = start(f"""
import urllib.request
got = []
signal.signal({int(number)}, lambda *_: got.append(1))
print("ready")
while not got: time.sleep(0.01)
time.sleep(0.5)
print(len(got), urllib.request.urlopen(os.environ["ANTHROPIC_BASE_URL"] + "/_tersely/health").status)
""")
    process.stdout.readline()
    time.sleep(0.3)
    send(process.pid, number)
    assert finish(process)[:2] == (0, "1 200\n")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_agent_has_the_status_that_a_shell_gives(start, number):
    status, _, err = finish(start(f"os.kill(os.getpid(), {int(number)})"))
    assert status == 128 + number
    assert err.startswith("tersely: ")


def test_the_agent_does_not_outlive_us(start):
    process = start("print('ready'); time.sleep(600)")
    process.stdout.readline()
    time.sleep(0.3)
    process.kill()
    assert finish(process)[0] == -signal.SIGKILL  # which waits for the agent to let go of the pipes


def test_the_agent_has_the_terminal_and_can_suspend_the_job(start):
    ours, theirs = pty.openpty()
    take = "import os, sys; os.login_tty(os.dup(0)); os.execv(sys.argv[1], sys.argv[1:])"
    code = """
os.kill(os.getpid(), signal.SIGSTOP)
sys.exit(3 if all(map(os.isatty, range(3))) and os.tcgetpgrp(0) == os.getpgrp() else 1)
"""
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with open(ours, "rb"), open(theirs, "rb"):
        process = start(code, prefix=[sys.executable, "-c", take], streams=streams)
        assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
        process.send_signal(signal.SIGCONT)
        assert process.wait(60) == 3


@pytest.mark.parametrize(
    ("words", "options", "variables", "cause"),
    [
        (["aider"], [], {}, "Name one of claude, codex, gemini, opencode"),
        (["codex"], [], {}, "npm install -g @openai/codex"),
        (["claude"], ["--upstream", "api.anthropic.com"], {}, "http:// or https://"),
        (["claude"], ["--result-budget", "3"], {}, "at least 50"),
        (["claude", "--bg"], ["--upstream", PROVIDER], {}, "--bg"),
    ],
)
def test_if_we_cannot_start_the_agent_does_not(start, words, options, variables, cause):
    status, out, err = finish(start(REPORT, *words, options=options, **variables))
    assert (status, out) == (1, "")
    assert cause in err
    assert "Traceback" not in err


def test_a_deleted_folder_is_named(start):
    in_deleted = ["/bin/sh", "-c", '/bin/mkdir gone && cd gone && /bin/rmdir ../gone && exec "$@"', "sh"]
    status, out, err = finish(start(REPORT, prefix=in_deleted))
    assert (status, out, err) == (1, "", "Error: The working folder no longer exists. Change to another.\n")


def test_settings_of_the_wrong_type_are_left_for_the_agent_to_refuse(start, tmp_path):
    (tmp_path / ".claude").mkdir()
    (tmp_path / ".claude" / "settings.json").write_text('{"hooks": {"PostToolUse": true}}')
    assert finish(start("sys.exit(7)"))[0] == 7


def test_an_agent_that_cannot_use_a_proxy_runs_alone(start):
    status, out, err = finish(start(REPORT, CLAUDE_CODE_USE_BEDROCK="1"))
    assert (status, json.loads(out)) == (0, {"arguments": [], "url": PROVIDER})
    assert "CLAUDE_CODE_USE_BEDROCK" in err


def test_off_means_off_but_the_upstream_holds(start):
    assert finish(start(REPORT, TERSELY_OFF="1")) == (0, f'{{"arguments": [], "url": "{PROVIDER}"}}\n', "")
    _, out, err = finish(start(REPORT, options=["--upstream", f"{PROVIDER}/other"], TERSELY_OFF="1"))
    assert (json.loads(out), err) == ({"arguments": [], "url": f"{PROVIDER}/other"}, "")


def test_without_a_store_nothing_is_cut_and_we_say_so_first(start, tmp_path):
    (tmp_path / "broken.db").write_text("no database" * 100)
    code = f"{REPORT}; print('agent', file=sys.stderr)"
    status, out, err = finish(start(code, options=["--store", "broken.db"]))
    assert (status, json.loads(out)["arguments"]) == (0, [])
    assert err.startswith("tersely: Nothing will be cut")
    assert err.splitlines()[1] == "agent"


def test_only_our_own_unused_originals_are_pruned(start, tmp_path, monkeypatch):
    ours, others = SQLiteStore(tmp_path / "s.db", namespace="launch"), SQLiteStore(tmp_path / "s.db")
    now = time.time()
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: now - 31 * 86400)
        old, theirs = ours.put("old"), others.put("theirs")
        patch.setattr(time, "time", lambda: now - 29 * 86400)
        recent = ours.put("recent")
    finish(start("", options=["--store", "s.db"]))
    assert (ours.get(recent), others.get(theirs)) == ("recent", "theirs")
    with pytest.raises(UnknownRefError):
        ours.get(old)


@pytest.mark.parametrize(("namespace", "ours"), [("default", "launch"), ("team", "team.launch")])
def test_the_other_commands_expand_our_cuts(tmp_path, namespace, ours):
    ref = SQLiteStore(tmp_path / "s.db", namespace=ours).put("what was cut\n")
    call = {"name": "tersely_expand", "arguments": {"ref": ref}}
    asked = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}) + "\n"

    def shown(*words, namespace=namespace):
        command = [sys.executable, "-m", "tersely", *words, "--store", "s.db", "--namespace", namespace]
        return subprocess.run(command, input=asked, cwd=tmp_path, capture_output=True, text=True).stdout

    assert "what was cut" in shown("expand", ref)
    assert "what was cut" in shown("mcp")
    assert "what was cut" not in shown("expand", ref, namespace="another")
