import json
import os
import subprocess
import sys

import pytest
from support import samples

from tersely import compress, count_tokens


@pytest.fixture
def tersely(tmp_path):
    def run(*arguments, stdin=b""):
        environment = {key: value for key, value in os.environ.items() if not key.startswith("TERSELY_")}
        environment |= {"HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path / "data")}
        command = [sys.executable, "-m", "tersely", *arguments]
        return subprocess.run(command, input=stdin, capture_output=True, env=environment, cwd=tmp_path)

    return run


def test_the_text_goes_to_standard_output_and_the_saving_to_standard_error(tersely):
    text = samples.json_text()
    done = tersely("compress", stdin=text.encode())
    assert done.stdout.decode() == compress(text).text
    assert done.stderr.decode().startswith(
        f"{count_tokens(text):,} -> {count_tokens(compress(text).text):,} tokens"
    )


def test_a_cut_is_expanded_from_the_default_store_until_it_is_pruned(tersely, tmp_path):
    (tmp_path / "app.log").write_text(samples.log())
    result = json.loads(tersely("compress", "app.log", "--budget", "100", "--json").stdout)
    assert (result["kind"], result["lossless"]) == ("log", False)
    assert result["output_tokens"] <= 100

    assert tersely("prune").stdout == b"Deleted 0 entries.\n"
    assert tersely("expand", result["ref"], "--lines", "5").stdout.decode() == samples.log().split("\n")[4]
    assert tersely("prune", "--older-than", "0").stdout == b"Deleted 1 entry.\n"
    gone = tersely("expand", result["ref"])
    assert gone.returncode == 1
    assert b"Run the tool again" in gone.stderr


def test_bytes_that_are_not_utf8_pass_through(tersely):
    assert tersely("compress", stdin=b"caf\xe9 ouvert\r\n").stdout == b"caf\xe9 ouvert\r\n"


def test_count(tersely):
    assert tersely("count", stdin=b"hello world").stdout == b"2\n"


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        (["compress"], bytes(range(256)), b"binary"),
        (["compress"], "words".encode("utf-16"), b"UTF-16"),
        (["compress", "missing.txt"], b"", b"No such file"),
        (["compress", "--kind", "nope"], b"text", b"Unknown kind"),
        (["compress", "--budget", "2"], samples.log().encode(), b"too small"),
        (["prune", "--older-than", "soon"], b"", b"no age"),
    ],
    ids=range(6),
)
def test_bad_input_gets_a_message_and_no_traceback(tersely, arguments, stdin, message):
    done = tersely(*arguments, stdin=stdin)
    assert done.returncode != 0
    assert message in done.stderr
    assert b"Traceback" not in done.stderr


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
