# ruff: noqa: E501
"""What every cut keeps, whatever kind the text is taken for."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from inline_snapshot import snapshot
from support.samples import SAMPLES
from support.samples.records import aligned, markdown

from tersely import compress, count_tokens

TEXTS = {name: make() for name, (make, _) in SAMPLES.items()}
BEFORE = ["", "/home/kim/shop\n", "pod/web-5c6d\n", "$ ./export --all\n"]
ENDINGS = [
    ["rsync error: some files were not transferred", "Exit code 23"],
    ["fatal: bad revision 'v9'"],
    ["ERROR:  canceling statement due to statement timeout"],
    ["Process exited with code 0"],
    ["[Command finished with exit code 2]"],
]
NOTICE = "... [48120 characters truncated] ..."


def cut(text, budget, **options):
    result = compress(text, budget=budget, **options)
    assert not result.lossless
    return result.text


def clock(n):
    return f"2026-03-01 10:{n // 60 % 60:02}:{n % 60:02}"


@settings(max_examples=300)
@given(
    st.sampled_from(sorted(TEXTS)),
    st.sampled_from(BEFORE),
    st.sampled_from(ENDINGS),
    st.sampled_from([None, "cedar ord-1017"]),
)
def test_how_a_command_ended_always_shows(name, before, ending, query):
    text = before + TEXTS[name].rstrip("\n") + "\n" + "\n".join(ending) + "\n"
    shown = compress(text, budget=160, query=query).text
    assert all(line in shown for line in ending)


CRASHES = {
    "ValueError: invalid literal": 'Traceback (most recent call last):\n  File "/app/p.py", line 3, in <module>\n    load("n/a", 1, 2)\nValueError: invalid literal for int()\n',
    "TypeError: Cannot read": "/app/n.js:1\norder.depot.name\n            ^\n\nTypeError: Cannot read properties of undefined\n"
    + "    at Module.load (node:internal/modules/cjs/loader:1266:32)\n" * 8
    + "\nNode.js v20.20.2\n",
    "java.lang.NumberFormatException": 'Exception in thread "main" java.lang.NumberFormatException: For input string: "n/a"\n'
    + "\tat M.f(M.java:1)\n" * 14,
    "index out of bounds": "\nthread 'main' panicked at r.rs:1:63:\nindex out of bounds: the len is 3\nnote: run with `RUST_BACKTRACE=1` to display a backtrace\n",
    "cp: cannot stat": "cp: cannot stat 'nope': No such file or directory\nmake: *** [Makefile:2: all] Error 1\n",
    "jqq: command not found": "bash: line 1: jqq: command not found\n",
}


@pytest.mark.parametrize("name", sorted(TEXTS))
def test_the_message_of_a_crash_shows_after_any_output(name):
    for message, crash in CRASHES.items():
        assert message in compress(TEXTS[name].rstrip("\n") + "\n" + crash, budget=300).text


@pytest.mark.parametrize("name", ["grep", "listing", "prose", "log", "diff", "aligned"])
def test_a_closing_diagnostic_shows_without_any_word_of_failure(name):
    message = "dpkg-query: Paket »ferry« ist nicht installiert"
    advice = "Verwenden Sie dpkg --contents zum Auflisten von Archivinhalten."
    assert message in cut(f"{TEXTS[name].rstrip()}\n{message}\n{advice}\n", 200)


def test_a_stack_trace_below_csv_is_not_counted_among_its_rows():
    table = "id,name,total\n" + "".join(f"{n},customer {n},{n * 3.5}\n" for n in range(900))
    crash = CRASHES["ValueError: invalid literal"]
    assert f" of 900 rows omitted]\n{crash}" in cut(table + crash, 200) + "\n"


def test_milliseconds_after_a_comma_are_no_state():
    text = "".join(
        f"2026-03-01 10:00:54,{725 + n // 60} - root - INFO - loaded shard {n}\n" for n in range(400)
    )
    assert re.findall(r"(\d+) lines like this in all", cut(text, 200, kind="log")) == ["400"]


@pytest.mark.parametrize("name", sorted(TEXTS))
def test_a_notice_of_truncation_always_shows(name):
    lines = TEXTS[name].split("\n")
    text = "\n".join([*lines[: len(lines) // 2], NOTICE, *lines[len(lines) // 2 :]])
    assert NOTICE in compress(text, budget=200).text


def test_no_line_below_a_notice_stands_under_a_heading_above_it():
    frames = "".join(f"    step_{n}()\n" for n in range(80))
    shown = cut(f"____ test_tax ____\n{frames}{NOTICE}\n{frames}E   KeyError: 'depot'\n1 failed in 2s\n", 120)
    assert shown.index(NOTICE) < shown.index("KeyError")


@pytest.mark.parametrize("before", BEFORE)
@pytest.mark.parametrize("kind", [None, "grep", "listing", "prose", "code", "diff", "text"])
def test_the_one_error_stays_whatever_the_kind(before, kind):
    lines = [f"{clock(n)} INFO served request {n}" for n in range(300)]
    lines[140] = f"{clock(140)} ERROR the ledger is locked"
    assert "ERROR the ledger is locked" in cut(before + "\n\n".join(lines), 200, kind=kind)


def test_the_latest_of_a_run_stays():
    text = "".join(f"copied {n * 500} of 200000 objects\n" for n in range(400))
    assert "copied 199500 of 200000 objects" in cut(text, 80)


def test_the_last_frame_of_a_display_that_is_printed_again_and_again_stays():
    frame = "Refreshing every 3 seconds.\n\n{0} main deploy\n{0} build (ID 17)\n  {0} Run tests\n\n"
    shown = cut(frame.format("*") * 90 + frame.format("✓") + "✓ Run deploy completed with 'success'\n", 150)
    assert shown.rindex("✓ Run tests") > shown.rfind("* Run tests")
    assert "completed with 'success'" in shown


def test_an_odd_state_and_an_outlier_stay():
    lines = [
        f"{clock(n)} web{n % 7} ok=12 unreachable={int(n == 611)} "
        f"took {48211 if n == 90 else 8 + n * 7 % 83}ms"
        for n in range(900)
    ]
    shown = cut("\n".join(lines), 300)
    assert lines[611] in shown
    assert lines[90] in shown


NAMES = ["device", "site", "status", "load"]
ROWS = [[f"dev-{n:03}", f"rack {n}", "Up 3 hours", str(n * 37 % 89)] for n in range(120)]


def snapshot_of(names, rows):
    def row(number, cells, role):
        return f"  - row [ref=e{number}]:\n" + "".join(
            f'    - {role} "{c}" [ref=e{number}x{n}]\n' for n, c in enumerate(cells)
        )

    return (
        "- table [ref=e0]:\n"
        + row(1, names, "columnheader")
        + "".join(row(n, cells, "cell") for n, cells in enumerate(rows, 2))
    )


NOTATIONS = {
    "JSON": lambda names, rows: json.dumps([dict(zip(names, row, strict=True)) for row in rows]),
    "columns and rows": lambda names, rows: json.dumps({"columns": names, "rows": rows}),
    "list of lists": lambda names, rows: json.dumps([names, *rows]),
    "Python": lambda names, rows: repr([dict(zip(names, row, strict=True)) for row in rows]),
    "CSV": lambda names, rows: "".join(",".join(row) + "\n" for row in (names, *rows)),
    "Markdown": markdown,
    "Markdown in a document": lambda names, rows: (
        "# Fleet\n\n" + "These are all of our devices, as of today. " * 150 + "\n\n" + markdown(names, rows)
    ),
    "aligned": lambda names, rows: aligned([name.upper() for name in names], rows),
    "snapshot": snapshot_of,
}


@pytest.mark.parametrize("notation", NOTATIONS)
@pytest.mark.parametrize("odd", ["Offline", "Paused 3 hours ago"])
@pytest.mark.parametrize(("before", "after"), [("", ""), ("$ fleet list\n", "\nExit code 0\n")])
def test_every_notation_of_a_table_keeps_the_odd_row_and_counts_the_rest(notation, odd, before, after):
    rows = [[*row[:2], odd, row[3]] if n == 77 else row for n, row in enumerate(ROWS)]
    shown = cut(before + NOTATIONS[notation](NAMES, rows) + after, 350)
    assert re.search(f"dev-077.*{odd}", shown)
    [count] = re.findall(r"omitted rows by (?i:status): Up \((\d+)\)", shown)
    assert int(count) + shown.count("Up 3 hours") == 119


@pytest.mark.parametrize("kind", [None, "text", "log", "code"])
@pytest.mark.parametrize("budget", range(60, 300, 30))
def test_fences_stay_paired(kind, budget):
    block = "```sh\n" + "".join(f"ferry book --seat {n}\n" for n in range(12)) + "```\n"
    text = "".join(f"## Route {n}\n\nThe boat to pier {n} leaves at noon.\n\n{block}\n" for n in range(20))
    lines = cut(text, budget, query="seat 7", kind=kind).split("\n")
    fences = [line for line in lines if line.startswith("```")]
    assert fences == ["```sh", "```"] * (len(fences) // 2)


def test_what_the_query_names_shows_from_a_part_that_is_dropped_whole():
    body = "<p>The ferry leaves from the north pier every day.</p>" * 200
    page = f'<html><head><script>var build = "b7741x";</script></head><body>{body}</body></html>'
    assert "b7741x" in cut(page, 150, query="Is this build b7741x?")


def test_a_header_that_the_query_names_brings_its_rows():
    tables = "".join(
        f"== {name} ==\n" + "".join(f"item {n} of {len(name)}\n" for n in range(80))
        for name in ("fruit", "spare_parts", "tools")
    )
    assert re.search(
        r"== spare_parts ==\nitem 0 of 11\nitem 1 of 11", cut(tables, 120, query="What is in spare_parts?")
    )


def test_a_crash_shows_its_innermost_frames():
    passing = "".join(f"tests/test_a.py::test_{n} PASSED\n" for n in range(60))
    frames = "".join(f'  File "/srv/shop/layer{n}.py", line {n + 1} in call\n' for n in range(35))
    shown = cut(
        f"{passing}Fatal Python error: Segmentation fault\n\n"
        f"Current thread 0x01 (most recent call first):\n{frames}",
        200,
    )
    assert "Segmentation fault" in shown
    assert "layer0.py" in shown
    assert "layer1.py" in shown


def failure(name, handled, error):
    return f"""\
_______________ {name} _______________

    def {name}():
>       check(cart)
E       ValueError: {handled}

shop/rules.py:9: ValueError

During handling of the above exception, another exception occurred:

    def record(problem):
>       {error[0]}
E       AttributeError: {error[1]}

shop/{error[2]}: AttributeError
"""


def test_failures_are_grouped_by_their_final_cause():
    causes = [
        ("log.keep(problem)", "no attribute 'keep'", "log.py:4"),
        ("tax.rate()", "no attribute 'rate'", "tax.py:7"),
    ]
    text = "".join(failure(f"test_{n}", f"rule {n} is broken", causes[n % 4 == 3]) for n in range(24))
    assert cut(text + "24 failed, 3 passed in 1.0s\n", 330) == snapshot("""\
_______________ test_0 _______________
[… one of 18 failures with the same cause; also test_1, test_2, test_4, test_5, test_6, test_8, test_9, test_10, test_12, test_13, test_14, test_16, test_17, test_18, test_20, test_21, test_22]

    def test_0():
>       check(cart)
E       ValueError: rule 0 is broken

shop/rules.py:9: ValueError

During handling of the above exception, another exception occurred:

    def record(problem):
>       log.keep(problem)
E       AttributeError: no attribute 'keep'

shop/log.py:4: AttributeError
[… lines 16-45 omitted]
_______________ test_3 _______________
[… one of 6 failures with the same cause; also test_7, test_11, test_15, test_19, test_23]

    def test_3():
>       check(cart)
E       ValueError: rule 3 is broken

shop/rules.py:9: ValueError

During handling of the above exception, another exception occurred:

    def record(problem):
>       tax.rate()
E       AttributeError: no attribute 'rate'

shop/tax.py:7: AttributeError
[… lines 61-360 omitted]
24 failed, 3 passed in 1.0s\
""")


def test_every_total_that_has_a_failure_stays():
    def target(passed, failed):
        tests = "".join(f"test case_{n} ... ok\n" for n in range(60))
        return f"{tests}test result: FAILED. {passed} passed; {failed} failed; 0 ignored\n\n"

    shown = cut(target(0, 2) + target(8, 1) + target(11, 9) + "error: 3 targets failed\n", 200)
    assert re.findall(r"(\d+) failed;", shown) == ["2", "1", "9"]
    assert shown.endswith("error: 3 targets failed")


def test_errors_come_before_warnings_and_are_whole():
    def finding(level, n):
        return (
            f"{level}: something about `v{n}`\n --> src/lib.rs:{n}:9\n  |\n"
            + f"{n} |     let v{n} = 1;\n  |         ^^^ here\n\n"
        )

    shown = cut(
        "".join(finding("warning", n) for n in range(10, 50))
        + finding("error[E0308]", 70)
        + finding("error[E0425]", 80),
        250,
    )
    assert all(
        finding(level, n).strip() in shown for level, n in (("error[E0308]", 70), ("error[E0425]", 80))
    )
    assert "warning: " not in shown


def test_a_run_that_passed_is_said_in_few_tokens():
    passed = "".join(f"tests/test_{n % 9}.py::test_case_{n} PASSED\n" for n in range(400))
    warned = "".join(f"shop/old{n}.py:3: DeprecationWarning: use new{n} instead\n" for n in range(40))
    shown = cut(f"{passed}=== warnings summary ===\n{warned}=== 400 passed, 40 warnings in 3.1s ===\n", 1500)
    assert "400 passed, 40 warnings" in shown
    assert count_tokens(shown) < 150


def test_a_count_names_a_file_only_where_that_is_certain():
    def under(heading):
        return (
            f"{heading}\n"
            + "".join(f"  {n}:1  warning  Line is too long  max-len\n" for n in range(1, 60))
            + "\n"
        )

    assert "by file" not in cut(under("./scripts/a.js") + under("/srv/My Shop/b (copy).js"), 200)


def test_the_unlike_change_of_a_diff_comes_first():
    def change(n):
        old, new = ("replicas: 3", "replicas: 0") if n == 120 else (f"version: 1.{n}.0", f"version: 1.{n}.1")
        return (
            f"diff --git a/app{n}.yaml b/app{n}.yaml\n--- a/app{n}.yaml\n+++ b/app{n}.yaml\n"
            + f"@@ -2 +2 @@\n-{old}\n+{new}\n"
        )

    assert "+replicas: 0" in cut("".join(map(change, range(150))), 400)


def test_no_gap_saves_about_what_its_marker_costs():
    hunk = "@@ -{0},9 +{0},9 @@\n a\n b\n c\n-x = {0}\n+x = y + {0}\n d\n e\n f\n-z = {0}\n+z = w({0})\n g\n"
    text = "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n" + "".join(
        hunk.format(n * 20) for n in range(1, 200)
    )
    assert not re.search(r"\[… [1-4] lines? omitted", cut(text, 2000))
