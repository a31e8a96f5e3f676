"""`tersely run`, as a real process under a real shell."""

import json
import os
import re
import shlex
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress

import pytest
from support import samples
from support.redis_server import RedisServer

from tersely import _markers, count_tokens, to_json
from tersely.cli._running._glance import has_little_to_gain
from tersely.integrations import originals, stats

pytestmark = pytest.mark.slow

RUN = [sys.executable, "-m", "tersely", "run"]


@pytest.fixture
def shell(place):
    def run(script, program="bash"):
        script = script.replace("RUN", shlex.join(RUN))
        return subprocess.run([program, "-c", script], capture_output=True, timeout=30, **place)

    return run


@pytest.fixture
def started(place):
    @contextmanager
    def start(*arguments):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        with subprocess.Popen([*RUN, *arguments], start_new_session=True, **pipes, **place) as process:
            try:
                yield process
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    return start


def soon(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_run_compresses_both_streams_and_keeps_the_status(tersely):
    program = (
        "import sys; print('INFO waiting for the broker\\n' * 50, flush=True); sys.exit('ERROR gave up')"
    )
    done = tersely("run", "--", sys.executable, "-c", program)
    assert done.returncode == 1
    assert (
        done.stdout
        == b"INFO waiting for the broker\n[\xe2\x80\xa6 same line 49 more times]\n\nERROR gave up\n"
    )


def test_run_passes_arguments_as_text(tersely):
    assert tersely("run", "--", "echo", "$HOME; --budget").stdout == b"$HOME; --budget\n"


def test_run_loses_no_output_to_a_budget_that_is_too_small(tersely):
    done = tersely("run", "--budget", "1", "--", sys.executable, "-c", "print('a b c d'); exit(3)")
    assert (done.returncode, done.stdout) == (3, b"a b c d\n")


def test_run_reports_statuses_as_a_shell_does(tersely):
    assert tersely("run", "--", "no-such-program").returncode == 127
    assert tersely("run", "--", sys.executable, "-c", "import os; os.kill(os.getpid(), 9)").returncode == 137


def test_quiet_prints_only_the_output(tersely):
    done = tersely("run", "--quiet", "--", "sh", "-c", "yes waiting for the broker | head -50")
    assert (done.stdout.decode(), done.stderr) == (
        "waiting for the broker\n[… same line 49 more times]\n",
        b"",
    )


@pytest.mark.parametrize("options", ["--quiet --", "-b 900 --quiet", "--quiet --store=a.db -q why --"])
def test_quiet_loads_nothing_heavy_for_a_short_output(shell, options):
    done = shell(f"PYTHONPROFILEIMPORTTIME=1 RUN {options} echo hi")
    loaded = set(re.findall(r"\| +(\S+)", done.stderr.decode()))
    assert done.stdout == b"hi\n"
    assert "tersely.cli" in loaded
    assert not loaded & {"click", "toktok", "platformdirs", "dataclasses", "tersely.content"}


@pytest.mark.parametrize("options", ["--budget 0", "--budget x", "--kind nope", "--queit", "--namespace ''"])
def test_a_wrong_option_does_not_cost_a_run(shell, tmp_path, options):
    assert b"Error" in shell(f"RUN --quiet {options} -- touch ran").stderr
    assert not (tmp_path / "ran").exists()


def test_descriptors_and_standard_input_reach_the_command(shell):
    done = shell("RUN --quiet -- diff <(echo a) <(echo b)")
    assert (done.returncode, done.stdout) == (1, b"1c1\n< a\n---\n> b\n")
    assert shell("echo in | RUN --quiet -- sh -c 'cat >&7' 7>out; cat out").stdout == b"in\n"


def test_the_command_gets_the_environment_that_was_given(shell):
    for reader in ("", "| cat"):
        assert re.fullmatch(
            rb"HOME=.*\n", shell(f"env -i HOME=$HOME RUN --quiet /usr/bin/env {reader}").stdout
        )


@pytest.mark.parametrize(
    ("redirection", "expected"),
    [
        ("2>/dev/null", b"out\n"),
        ("> f; cat f", b"out\n"),
        ("2> f >/dev/null; cat f", b"err\n"),
        ("&> f; cat f", b"out\nerr\n"),
    ],
)
def test_streams_that_are_sent_apart_stay_apart(shell, redirection, expected):
    assert shell(f"RUN --quiet -- sh -c 'echo out; echo err >&2' {redirection}").stdout == expected


def test_a_daemon_neither_holds_us_up_nor_dies_of_our_end(shell, tmp_path):
    os.mkfifo(tmp_path / "go")
    daemon = "sh -c '(cat go; echo late; echo later; touch lived) & echo built'"
    for redirection in ("", "> log"):
        assert shell(f"RUN --quiet -- {daemon} {redirection} 2>&1; cat log").stdout == b"built\n"
        (tmp_path / "go").write_text("")
        soon((tmp_path / "lived").exists)
        (tmp_path / "lived").unlink()
    soon(lambda: (tmp_path / "log").read_text() == "built\nlate\nlater\n")


def test_the_command_ends_when_nobody_reads(started):
    with started("--quiet", "--", "sh", "-c", "while echo y; do sleep .1; done") as process:
        assert process.stdout.readline() == b"y\n"
        process.stdout.close()
        assert process.wait() == 141


REPEATS = "sh -c 'yes PASSED | head -400'"


@pytest.mark.parametrize("program", ["bash", "sh"])
@pytest.mark.parametrize(
    "pipeline",
    [
        "RUN --quiet -- COMMAND | wc -l",
        "RUN -b 100 -- COMMAND 2>&1 | grep -c .",
        "(cd /; timeout 60 RUN --quiet -- COMMAND; true) | cat | wc -l",
        'echo "$(RUN --quiet -- COMMAND | wc -l)"',
        "RUN --quiet -- COMMAND | { n=0; while read _; do n=$((n + 1)); done; echo $n; }",
        "mkfifo f; wc -l <f & RUN --quiet -- COMMAND >f; wait",
    ],
)
def test_a_program_of_the_same_pipeline_gets_the_commands_own_output(shell, program, pipeline):
    assert shell(pipeline.replace("COMMAND", REPEATS), program).stdout.split() == [b"400"]


@pytest.mark.parametrize(
    "script",
    [
        "true | RUN --quiet -- COMMAND; true",
        "sleep 5 >/dev/null 2>&1 & (RUN --quiet -- COMMAND; true); kill $!",
        'echo "$(RUN --quiet -- COMMAND)"',
        "RUN --quiet -- COMMAND >f; cat f",
        "RUN --json -- COMMAND | cat",
    ],
)
def test_other_readers_get_it_compressed(shell, script):
    assert b"399 more times" in shell(script.replace("COMMAND", REPEATS)).stdout


@pytest.mark.skipif(not os.path.exists("/bin/ps"), reason="There is no ps.")
def test_a_pipeline_is_found_without_proc_too(shell):
    code = "from tersely.cli._running import _pipeline as p; p._PROCESSES = '/no'; print(p.feeds_a_program())"
    ask = shlex.join([sys.executable, "-c", code])
    assert shell(f"{ask} | cat; {ask}; echo $({ask})").stdout.split() == [b"True", b"False", b"False"]


COUNTING = """
import signal, sys, time, pathlib
seen = []
signal.signal(int(sys.argv[1]), lambda *_: seen.append(1))
pathlib.Path("ready").touch()
while not seen: time.sleep(0.01)
time.sleep(0.3)
print(len(seen)); sys.exit(7)
"""


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_reaches_the_command_once(started, tmp_path, send, number):
    with started("--quiet", "--", sys.executable, "-c", COUNTING, str(int(number))) as process:
        soon((tmp_path / "ready").exists)
        time.sleep(0.1)
        send(process.pid, number)
        assert (process.stdout.read(), process.wait()) == (b"1\n", 7)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, -signal.SIGINT), (signal.SIGHUP, 129)])
def test_what_an_interrupted_command_printed_is_shown(started, tmp_path, number, status):
    with started("--quiet", "--", "sh", "-c", "echo so far; touch ready; exec sleep 60") as process:
        soon((tmp_path / "ready").exists)
        process.send_signal(number)
        assert (process.stdout.read(), process.wait()) == (b"so far\n", status)


def test_an_ignored_signal_stays_ignored(shell):
    assert shell("trap '' HUP; RUN --quiet -- sh -c 'kill -HUP $$; echo alive'").stdout == b"alive\n"


def test_a_server_shows_its_port_and_dies_with_us(started, tmp_path):
    os.mkfifo(tmp_path / "held")
    server = "exec 3>held; echo Listening on 8123; exec sleep 60"
    with started("--budget", "200", "--", "sh", "-c", server) as process, open(tmp_path / "held") as held:
        assert process.stdout.readline() == b"Listening on 8123\n"
        process.kill()
        start = time.monotonic()
        assert held.read() == ""
        assert time.monotonic() - start < 30


def test_a_command_that_hangs_shows_its_latest_lines_before_it_is_killed(started):
    with started(
        "--quiet", "-b", "1500", "--", "sh", "-c", "seq 3000; echo waits; exec sleep 120"
    ) as process:
        shown = b""
        while not shown.endswith(b"waits\n"):
            shown += (line := process.stdout.readline())
            assert line
        assert process.poll() is None
        assert b"more is held back" in shown


def test_a_question_is_shown_before_it_is_answered(started):
    with started("--quiet", "--", "sh", "-c", "printf 'Go on? '; read answer; echo $answer") as process:
        assert process.stdout.read(7) == b"Go on? "
        assert process.communicate(b"yes\n")[0] == b"yes\n"


@pytest.fixture
def in_two_parts(started, tmp_path):
    """The output of a command that waits after printing the start of `text` until we have seen some."""

    def run(text, *options):
        (tmp_path / "text").write_text(text)
        script = "exec 2>/dev/null; dd if=text bs=3000 count=1; read _; dd if=text bs=3000 skip=1"
        with started("--quiet", *options, "--", "sh", "-c", script) as process:
            first = process.stdout.readline()
            time.sleep(0.3)
            return (first + process.communicate(b"\n")[0]).decode()

    return run


def test_a_cut_after_first_lines_holds_the_budget_and_tells_of_the_whole(in_two_parts, tersely):
    text = "".join(f"10:00:00 INFO step {n} is done\n" for n in range(900))
    output = in_two_parts(text, "--budget", "400")
    assert count_tokens(output) <= 400
    assert "[… 900 lines like this in all]" in output
    assert tersely("expand", re.search(r"expand (r\d+)", output)[1], "--lines", "1").stdout.startswith(
        b"10:00:00 INFO step 0 "
    )


def test_first_lines_leave_a_count_of_repeats_true(in_two_parts):
    output = in_two_parts("waiting for the broker\n" * 1000)
    assert output.count("waiting") + int(re.search(r"(\d+) more times", output)[1]) == 1000


def test_json_that_comes_slowly_is_still_read_whole(in_two_parts):
    rows = [{"id": n, "name": f"item {n}", "open": n % 2 == 0} for n in range(300)]
    _, whole = in_two_parts(json.dumps(rows, indent=2)).split("[… the whole output, from its first line]\n")
    assert json.loads(to_json(whole)) == rows


@pytest.mark.parametrize("options", [["--quiet"], []])
def test_output_that_is_not_utf8_passes_untouched(tersely, options):
    data = ("正在编译模块\r\n" * 30 + "错误\r\n").encode("gbk")
    assert tersely("run", *options, "--budget", "60", "--", "cat", stdin=data).stdout == data


@pytest.mark.parametrize(
    "options",
    [[], ["--store", "my store's.db", "--namespace", "a b; $c"], ["--store", "odd[1].db", "--namespace=-n"]],
)
def test_a_cut_names_the_command_that_expands_it_from_any_folder(tersely, shell, options):
    text = samples.log()
    output = tersely(
        "run", "--quiet", "-b", "300", *options, "--", "cat", stdin=text.encode()
    ).stdout.decode()
    command = re.search(r"(tersely expand r\d+.*?)\]?$", output)[1]
    assert count_tokens(output) <= 300
    assert "expand" in _markers.MARKER.findall(output)[-1]
    assert ("--store" in command) == bool(options)
    assert shell(f"cd /; {command} --lines 5").stdout.decode() == text.split("\n")[4]


@pytest.fixture
def read_only(place, tmp_path):
    """The data folder cannot be made. A file is in its way, since root ignores permissions."""
    (tmp_path / "data").touch()
    (tmp_path / "tmp").mkdir()
    place["env"] |= {"XDG_DATA_HOME": str(tmp_path / "data"), "TMPDIR": str(tmp_path / "tmp")}
    return tmp_path / f"tmp/tersely-{os.getuid()}"


def test_with_a_read_only_data_folder_originals_go_to_a_private_temporary_one(shell, read_only):
    done = shell("RUN --quiet -b 200 -- seq 3000")
    command, ref = re.search(r"(tersely expand (r\d+).*?)\]?$", done.stdout.decode()).groups()
    assert (done.stderr, read_only.stat().st_mode & 0o777) == (b"", 0o700)
    assert count_tokens(done.stdout.decode()) <= 200
    assert shell(f"TMPDIR=/ {command} --lines 1234").stdout == b"1234"
    assert shell(f"tersely expand {ref} --lines 1234").stdout == b"1234"


def test_a_store_that_was_named_has_no_stand_in(shell, read_only):
    done = shell("RUN --quiet -b 200 --store data/mine.db -- seq 3000")
    assert b"mine.db" in done.stderr
    assert b"\n1234\n" in done.stdout
    assert not read_only.exists()


@pytest.mark.parametrize("is_link", [False, True])
def test_a_temporary_folder_that_others_could_read_is_not_used(tmp_path, monkeypatch, is_link):
    folder = tmp_path / "shared"
    (tmp_path / "target").mkdir(mode=0o700)
    if is_link:
        folder.symlink_to("target")
    else:
        folder.mkdir()
        folder.chmod(0o777)
    (tmp_path / "data").touch()
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setattr(originals, "_temporary_folders", lambda: [folder, tmp_path / "ours"])
    assert originals.writable_default("default", 30) == str(tmp_path / "ours/store.db")


def test_old_originals_leave_the_temporary_store(shell, read_only, tmp_path):
    ref = re.search(r"expand (r\d+)", shell("RUN --quiet -b 200 -- seq 3000").stdout.decode())[1]
    with closing(sqlite3.connect(read_only / "store.db")) as db, db:
        db.execute("UPDATE entries SET saved = saved - 31 * 86400")
    assert shell(f"tersely expand {ref}").returncode == 0
    shell("RUN --quiet -b 200 -- seq 4000")
    assert shell(f"tersely expand {ref}").returncode == 1


def test_a_cut_does_not_show_the_stores_password(tersely):
    with RedisServer() as server:
        url = server.url.replace("://", "://default:hunter2@")
        done = tersely("run", "-b", "300", "--store", url, "--", "cat", stdin=samples.log().encode())
    assert done.stdout.rstrip().endswith(b'--store "$TERSELY_STORE"]')
    assert b"hunter2" not in done.stdout + done.stderr


def test_the_settings_give_a_program_its_budget_and_a_flag_wins(tersely, tmp_path):
    (tmp_path / "tersely.toml").write_text('exclude_tools = ["tee"]\n[tool_budgets]\ncat = 100')

    def output(*arguments):
        return tersely("run", "--quiet", *arguments, stdin=samples.log().encode()).stdout.decode()

    assert count_tokens(output("/bin/cat")) <= 100 < count_tokens(output("-b", "400", "cat")) <= 400
    assert output("-b", "400", "tee") == samples.log()


def test_a_misspelt_setting_stops_us_unless_we_are_off(shell, tmp_path):
    (tmp_path / "tersely.toml").write_text("result_budjet = 100")
    done = shell("RUN --quiet -- echo hi")
    assert (done.returncode, done.stdout) == (1, b"")
    assert b"Did you mean 'result_budget'?" in done.stderr
    done = shell("TERSELY_OFF=1 RUN -- sh -c 'yes | head -50; echo err >&2'")
    assert (done.stdout, done.stderr) == (b"y\n" * 50, b"err\n")


def test_the_stats_count_a_cut_and_its_expansion(tersely, tmp_path, place, monkeypatch):
    cut = json.loads(tersely("run", "--json", "-b", "100", "cat", stdin=samples.log().encode()).stdout)
    line = tersely("expand", cut["ref"], "--lines", "5").stdout.decode()
    monkeypatch.setattr(os, "environ", place["env"])
    [(_, command, tool, counts)] = stats.read()
    assert (command, tool, counts.tokens_before, counts.cuts_expanded) == (
        "run",
        "cat",
        cut["input_tokens"],
        1,
    )
    assert counts.tokens_after == cut["output_tokens"] + count_tokens(line)


@pytest.mark.parametrize("command", [["cat", "package.json"], ["bash", "-c", "cat package.json"]])
def test_a_read_of_a_file_gives_its_own_lines(tersely, tmp_path, command):
    text = json.dumps({"dependencies": {f"package-{n}": f"^1.{n}.0" for n in range(60)}}, indent=2)
    (tmp_path / "package.json").write_text(text)
    assert tersely("run", "--", *command).stdout.decode() == text


def test_a_script_without_a_first_line_runs_as_in_a_shell(shell):
    assert shell("echo 'echo $1' > s; chmod +x s; RUN --quiet ./s 'a b'").stdout == b"a b\n"


@pytest.mark.parametrize(
    ("text", "budget", "is_passed_on"),
    [
        ("".join(f"{n}\n" for n in range(500)), None, True),
        ("".join(f"{n}\n" for n in range(500)), 300, False),
        ("".join(f"src/app/models/{n}.py\n" for n in range(60)), None, False),
        ("".join(f"{n}      Running      {n}m\n" for n in range(60)), None, False),
        ("".join(f"{n},paid,{n}\n" for n in range(90)), None, False),
        (json.dumps([{"id": n, "paid": True} for n in range(40)]), None, False),
    ],
    ids=["plain", "over the budget", "paths", "padding", "csv", "json"],
)
def test_a_glance_tells_what_is_worth_compressing(text, budget, is_passed_on):
    assert has_little_to_gain(text.encode(), budget) == is_passed_on


def test_a_cut_ends_its_last_line(shell):
    *_, marker, after = shell("RUN --quiet -b 200 -- seq 3000; echo next").stdout.decode().splitlines()
    assert (marker[-1], after) == ("]", "next")
