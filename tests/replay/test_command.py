import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from inline_snapshot import snapshot
from support.histories import history, said
from support.recordings import shop


def test_the_terminal_gets_a_short_table_with_signed_savings(replay):
    messages = [*shop()[:9], said("openai", "assistant", "It is ORD-10007.")]
    done = replay(messages, "--input-price", "3", "--strategy", "keep-last")
    assert done.stderr == ""
    assert done.stdout == snapshot("""\
1 conversation, 5 requests, 7,625 tokens, 1 fact that the agent used

Strategy                       Bill   Saved  Refetched  Tokens  Edits  Facts
Doing nothing               $0.0128       -          -       -      0   100%
Keeping the last 3 results  $0.0208  -62.4%     -66.6%   +9.7%      1     0%

Doing nothing pays for
  Results of list_orders       $0.0125  98.1%
  The model's own messages   $0.000202   1.6%
  The user's messages       $0.0000445   0.3%

Tokens: the share saved. Edits: requests that changed sent history. Facts: the
  share still visible.
The bill is for input, with prompt caching. A negative saving is a loss.
Prices (your flags): a cache read costs 0.1 and a write 1.25 times the input
  price of $3 a million tokens.
A missing fact costs a further request. Saved assumes that a search of 600
  tokens finds it, and Refetched that its whole result is read again.
Not counted: unrecorded tool definitions, which would lower each share saved.
This estimates cost, not task success: a recorded agent cannot react to what it
  is shown.

The step that would save most: set a lower budget for list_orders, whose results
are 98% of this bill. Cuts need the expand tool.
""")


def test_every_strategy_fits_in_80_columns(replay):
    lines = replay(shop(), "--max-context-tokens", "9000", "--model", "claude-sonnet-4-5").stdout.splitlines()
    assert [line.split("  ")[0] for line in lines[3:9]] == snapshot(
        [
            "Doing nothing",
            "StableCompressor",
            "StableCompressor with a store",
            "CompressionManager",
            "ContextCompactor at 9,000",
            "Keeping the last 3 results",
        ]
    )
    assert lines[4].split()[2].startswith("+")
    assert max(map(len, lines)) <= 80


def test_a_terminal_shows_progress(tmp_path):
    pty = pytest.importorskip("pty")
    (tmp_path / "run.json").write_text(json.dumps(shop()))
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "tersely", "replay", "run.json", "--json"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        with open(ours, "rb", buffering=0) as terminal, suppress(OSError):  # Linux ends a terminal with EIO
            while chunk := terminal.read(4096):
                shown += chunk
        assert json.load(process.stdout)["requests"] == 6
    assert all(part in shown for part in (b"Replaying", b" 50%", b"100%"))


def test_the_manager_is_left_out_of_very_long_conversations_unless_named(figures):
    messages = history(*[("get", {}, "ok")] * 250)
    found = figures(messages)
    assert "manager" not in found
    assert "--strategy manager" in found["warnings"][0]
    assert "manager" in figures(messages, "--strategy", "manager")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--model no-such-model", "no input price for 'no-such-model'"),
        ("--cache-read nan", "nan is not a price"),
        ("--input-price -1", "--input-price"),
        ("--strategy compactor", "needs --max-context-tokens"),
        ("--result-budget 3", "result_budget"),
        ("--html nowhere/report.html", "There is no folder 'nowhere'"),
        ("--html run.json", "a name for a recording"),
        ("missing.json", "'missing.json' does not exist"),
    ],
)
def test_a_wrong_option_names_its_cause(replay, arguments, cause):
    done = replay(shop(), *arguments.split())
    assert done.exit_code != 0
    assert cause in done.stderr
    assert json.loads(Path("run.json").read_text()) == shop()


def test_the_report_never_replaces_a_recording(replay):
    Path("log.txt").write_text(json.dumps(shop()))
    assert replay(shop(), "log.txt", "--html", "./log.txt").exit_code == 2
    assert json.loads(Path("log.txt").read_text()) == shop()


@pytest.mark.parametrize(
    ("module", "arguments"), [("jinja2", "--html report.html"), ("genai_prices", "--model gpt-4o")]
)
def test_only_the_report_and_the_price_list_need_the_extra(replay, monkeypatch, module, arguments):
    monkeypatch.setitem(sys.modules, module, None)
    assert replay(shop()).exit_code == 0
    assert "needs the 'replay' extra" in replay(shop(), *arguments.split()).stderr
