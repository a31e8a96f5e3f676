"""What `run` shows of a command that goes on, by a clock of the test's own."""

import json
import os
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tersely import count_tokens
from tersely._markers import HELD_BACK, LATEST_LINES
from tersely.cli._running import Job, _output

DOTS = [f"tests/test_part_{n}.py {'.' * 50} [{n:3}%]\n" for n in range(100)]
FAILURES = "".join(
    f"____ test_order_{n} ____\n    total = price({n})\nE   KeyError: 'rate_{n}'\nshop.py:{n}: KeyError\n"
    for n in range(90)
)
END = "==== 90 failed, 5000 passed ====\n"


@pytest.fixture
def play(monkeypatch, capfdbinary, tmp_path):
    """A step is something that the command prints, or the seconds for which it is silent."""
    clock = SimpleNamespace(now=1.0)
    monkeypatch.setattr(_output, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(_output, "output_is_saved_apart", bool)
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path), "PATH": os.environ["PATH"]})

    def play(*steps, budget=None, is_killed=False):
        job = Job(["pytest"])
        job.budget, job.quiet, job.store = budget, True, str(tmp_path / "store.db")
        output = _output.Output(job)
        for step in steps:
            if isinstance(step, str | bytes):
                output.add(step.encode() if isinstance(step, str) else step)
                continue
            for _ in range(round(step * 10)):
                clock.now += 0.1
                output.add(b"")
        if not is_killed:
            output.finish()
        return capfdbinary.readouterr().out.decode(errors="surrogateescape")

    return play


@pytest.mark.parametrize("pause", [0.1, 1.5], ids=["steady", "halting"])
def test_a_slow_command_leaves_nearly_all_of_the_budget_to_its_cut(play, pause):
    slow = play(*(step for line in DOTS for step in (line, pause)), FAILURES, END, budget=1500)
    early, cut = slow.split("[… the whole output, from its first line]\n")
    assert count_tokens(slow) <= 1500
    assert len(early.splitlines()) <= 7
    spent = count_tokens(slow.removesuffix(cut))
    assert spent < 150
    assert cut == play(*DOTS, FAILURES, END, budget=1500 - spent)


@pytest.mark.parametrize("budget", [None, 400, 1500])
@pytest.mark.parametrize("earlier_pauses", [0, 1, 30])
def test_a_command_that_hangs_shows_where(play, budget, earlier_pauses):
    halting = [step for line in DOTS[:earlier_pauses] for step in (line, 2)]
    shown = play(*halting, *DOTS, "tests/test_lock.py::test_waits ", 5, budget=budget, is_killed=True)
    assert shown.startswith(DOTS[0])
    assert LATEST_LINES in shown
    assert shown.endswith(DOTS[-1] + "tests/test_lock.py::test_waits ")


def test_lines_that_are_no_longer_the_latest_do_not_pass_for_it(play):
    shown = play(*DOTS, 2, *["retrying\n", 0.5] * 200, budget=1500, is_killed=True)
    assert shown.endswith(f"{DOTS[-1]}{HELD_BACK}\n")
    assert shown.count(HELD_BACK) == 1


def test_a_short_banner_shows_as_it_is(play):
    banner = (
        "\n> app dev\n> vite\n\n  VITE ready\n\n  press h\n  Local: http://localhost:5173/\n  Network: off\n"
    )
    assert play(banner, 1.5, budget=2000, is_killed=True) == banner
    assert play(banner, 1.5, "Bye\n", budget=2000) == banner + "Bye\n"


def test_every_question_shows_at_once(play):
    steps = [step for n in range(20) for step in ("".join(DOTS), f"Replace file {n}? [y/N] ", 1.3)]
    shown = play(*steps, budget=400, is_killed=True)
    assert all(f"Replace file {n}? [y/N] " in shown for n in range(20))


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        ("".join(f"\r\x1b[32m{n}% of app.zip\x1b[0m" for n in range(61)), "\n60% of app.zip"),
        (json.dumps(list(range(3000))) + "\n", "2998, 2999]\n"),
        ("等待".encode()[:-1], "\n等"),
    ],
    ids=["progress frames", "a long line", "half a character"],
)
def test_the_latest_output_need_not_be_a_plain_line(play, last, expected):
    shown = play(*DOTS, last, 2, budget=1500, is_killed=True)
    assert shown.endswith(expected)
    assert count_tokens(shown) < 200


def test_no_marker_goes_into_data_that_is_not_text(play):
    data = bytes(range(256)) * 50
    assert play(data, 5, data, 5, budget=500).encode(errors="surrogateescape") == data * 2


def test_a_file_that_was_named_for_the_output_gets_no_remarks(play, monkeypatch):
    monkeypatch.setattr(_output, "output_is_saved_apart", lambda: True)
    text = "".join(f"{n}\n" for n in range(900))
    assert play(text[:3000], 5, text[3000:]) == text


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None, max_examples=40)
@given(
    st.lists(st.sampled_from([0.5, 1.2, 4, 30, ".", "ok\n", "\r5%", DOTS[0], FAILURES]), max_size=25),
    st.sampled_from([300, 600, 1500]),
)
def test_the_budget_holds_however_the_output_comes(play, steps, budget):
    shown = play(*steps, "\n", END, budget=budget)
    assert count_tokens(shown) <= budget
    assert END in shown
