"""The benchmark with which the ranking is retuned."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "ranking.py"


def run(*arguments):
    return subprocess.run([sys.executable, SCRIPT, *arguments], capture_output=True, text=True, check=False)


def test_the_starter_cases_keep_all_that_they_name():
    means = [line.split() for line in run().stdout.splitlines() if "mean" in line]
    assert means == [["25%", "mean", "6", "1.000", "1.000"], ["10%", "mean", "6", "1.000", "1.000"]]


@pytest.mark.slow
def test_a_loss_is_scored_and_named(tmp_path):
    lines = [f"10:00:00 INFO served request {n}" for n in range(300)]
    (tmp_path / "app.log").write_text("\n".join([*lines, "10:00:01 ERROR disk full"]))
    (tmp_path / "app.toml").write_text('file = "app.log"\n[[check]]\nkeep = ["disk full", "request 150"]')
    printed = run(tmp_path, "--budget", "80", "--misses").stdout.splitlines()
    assert printed[-2].split() == ["80", "mean", "1", "0.000", "0.500"]
    assert printed[-1] == "app at 80 lost 'request 150'"


@pytest.mark.slow
def test_a_string_that_the_text_lacks_is_refused(tmp_path):
    (tmp_path / "app.log").write_text("all is well")
    (tmp_path / "app.toml").write_text('file = "app.log"\n[[check]]\nkeep = ["disk full"]')
    result = run(tmp_path)
    assert result.returncode == 1
    assert "app.toml: ['disk full'] is not in app.log" in result.stderr
