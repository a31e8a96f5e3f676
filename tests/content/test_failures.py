# ruff: noqa: E501
"""A cut of a failed job, test run or check keeps what a diagnosis needs."""

import json
import re

import pytest
from inline_snapshot import snapshot
from support.samples import failures

import tersely
from tersely import compress
from tersely.content import ParsedText, Read


def cut(text, budget, **options):
    result = compress(text, budget=budget, **options)
    assert not result.lossless
    return result.text


def test_a_job_keeps_the_step_that_failed_and_drops_its_timestamps():
    assert cut(failures.ci_job(), 130) == snapshot("""\
[… each line's timestamp omitted]
Complete job name: checks (ubuntu)
##[group]Run cargo test
cargo test
##[endgroup]
[… lines 5-66 omitted]
##[group]Run just format
just format
shell: /usr/bin/bash -e {0}
##[endgroup]
pnpm format
sh: 1: pnpm: not found
##[error]Process completed with exit code 127.
Post job cleanup.
[… lines 75-83 omitted]
Removing the credentials of jetty_amber\
""")


def test_a_range_in_a_job_is_what_expand_takes():
    store = tersely.MemoryStore()
    result = compress(failures.ci_job(), budget=130, store=store)
    gap = re.search(r"lines \d+-(\d+) omitted\]\n(##\[group\]Run just.*)", result.text)
    assert tersely.expand(store, result.ref, lines=str(int(gap[1]) + 1)).endswith(f"Z {gap[2]}")


def test_timestamps_stay_for_a_question_about_a_time():
    assert "10:00:41." in cut(failures.ci_job(), 300, query="What ran at 10:00:41?")


def test_a_read_of_a_jobs_log_shows_only_the_files_own_lines():
    text = failures.ci_job(200)
    shown = ParsedText(text, for_model=True, files=[Read("job.log")]).compress(400).text.split("\n")
    assert any(line.endswith("Z sh: 1: pnpm: not found") for line in shown)
    assert {line for line in shown if not line.startswith("[… ")} <= set(text.split("\n"))


def test_findings_are_counted_by_rule_and_file_and_stand_under_their_own():
    assert cut(failures.findings_under_files(), 230) == snapshot("""\
/shop/src/cart.js
   1:7   error  'cart0' is assigned a value but never used  no-unused-vars
   2:12  error  'basin_amber' is not defined  no-undef
   5:7   error  'cart1' is assigned a value but never used  no-unused-vars
   6:12  error  'cedar_amber' is not defined  no-undef
[… lines 6-10 omitted]
  18:12  error  'fjord_amber' is not defined  no-undef
[… lines 12-69 omitted]
[… all 60 findings by rule: no-unused-vars (30), no-undef (30)]
[… all 60 findings by file: /shop/src/cart.js (12), /shop/src/order.js (12), /shop/src/pay.js (12), /shop/src/ship.js (12), /shop/src/user.js (12)]

✖ 60 problems (60 errors, 0 warnings)\
""")


def test_each_rule_has_a_full_example_before_any_has_a_second():
    assert cut(failures.findings_with_excerpts(), 210) == snapshot("""\
F821 Undefined name `amber_amber`
  --> shop/cart.py:11:5
   |
10 | # Step 0 of the checkout.
11 | def amber_amber(order):
   |     ^^^^^^^^^^^
[… lines 7-32 omitted]
ANN201 Missing return type annotation for `ember_amber`
  --> shop/cart.py:15:5
   |
14 | # Step 4 of the checkout.
15 | def ember_amber(order):
   |     ^^^^^^^^^^^
[… lines 39-232 omitted]
ANN201 Missing return type annotation for `jetty_cedar`
  --> shop/user.py:40:5
[… lines 235-240 omitted]
[… all 30 findings by rule: F821 (24), ANN201 (6)]
[… all 30 findings by file: shop/cart.py (6), shop/order.py (6), shop/pay.py (6), shop/ship.py (6), shop/user.py (6)]
Found 30 errors.\
""")


@pytest.mark.parametrize(
    ("layout", "usual", "odd"),
    [
        ("src/{}.c:{}:5: {}", "attention: variable « v{} » inutilisée", "erreur: « total » non déclaré"),
        ("src/{}.c:{}:5: {}", "警告: 使用されない変数 ‘v{}’ です", "エラー: ‘total’ が宣言されていません"),
        ("src/{}.ts({},5): {}", 'error TS2304: Der Name "v{}" fehlt.', "error TS2322: Falscher Typ."),
        ("[ERROR] /src/{}.java:[{},5] {}", "variable v{} is never read", "cannot find symbol"),
    ],
)
def test_the_one_other_finding_stays_in_any_language(layout, usual, odd):
    lines = [
        layout.format(file, n + 1, usual.format(n)) for file in ("cart", "pay", "user") for n in range(30)
    ]
    lines[47] = layout.format("pay", 18, odd)
    shown = cut("\n".join(lines), 250)
    assert lines[47] in shown
    assert len(re.findall(r"(?:cart|pay|user)\.\w+ \(30\)", shown)) == 3


def test_every_failed_test_has_its_values_and_its_own_frame():
    shown = cut(failures.jest_run(), 700)
    for at, file in enumerate(("cart", "order", "pay", "ship", "user")):
        report = shown.split(f"● {file} adds up")[1].split("FAIL t/")[0]
        assert f'-   "total": {20 + at},\n    +   "total": {30 + at},' in report
        assert f"t/{file}.test.js:23" in report
    assert "5 failed, 75 passed" in shown
    assert shown.count("✓") <= 1  # a passage may begin a line early


def test_a_crash_keeps_its_test_message_and_own_frame():
    assert cut(failures.go_crash(), 110) == snapshot("""\
[… lines 1-120, all tests that did not fail, omitted]
=== RUN   TestCache
fatal error: concurrent map writes

goroutine 7 [running]:
internal/runtime/maps.fatal(0x58c687)
	/usr/local/go/src/runtime/panic.go:1181 +0x18
shop.put(...)
	/shop/cache.go:31
[… lines 129-185 omitted]
goroutine 24 [chan receive]:
[… lines 187-188 omitted]
FAIL	shop	0.009s\
""")


def test_a_crash_is_found_in_a_run_that_is_reported_as_records():
    lines = failures.go_crash().splitlines(keepends=True)
    records = [
        {"Time": f"10:00:00.{n:06}", "Action": "output", "Output": line} for n, line in enumerate(lines)
    ]
    shown = cut("\n".join(map(json.dumps, records)), 400)
    assert "concurrent map writes" in shown
    assert "/shop/cache.go:31" in shown


def test_what_a_passing_test_logs_is_no_failure():
    text = "".join(
        f"=== RUN   TestRetry{n}\n    a_test.go:9: ERROR refused by {word}\n--- PASS: TestRetry{n} (0.00s)\n"
        for n, word in enumerate(["amber", "basin", "cedar", "delta"] * 10)
    )
    text += (
        "=== RUN   TestTotal\n    cart_test.go:63: Total() = 4, want 3\n--- FAIL: TestTotal (0.00s)\nFAIL\n"
    )
    shown = cut(text, 70)
    assert "Total() = 4, want 3\n--- FAIL: TestTotal" in shown
    assert "refused" not in shown


def test_one_test_with_many_parameters_does_not_hide_another():
    lines = [f"FAILED tests/test_tax.py::test_spain[{n}] - KeyError: 'ES'" for n in range(60)]
    lines.insert(40, "FAILED tests/test_tax.py::test_rounding - assert 244 == 245")
    shown = cut("\n".join([*lines, "61 failed, 3 passed in 2.83s"]), 160)
    assert "test_rounding - assert 244 == 245" in shown
    assert "[… one of 60 failures with the same cause; also test_spain (59)]" in shown


def test_with_no_word_of_failure_the_last_words_of_the_command_stay():
    lines = ["Running with gitlab-runner 17.0", "$ npm ci", *(f"added package p{n}" for n in range(200))]
    lines += ["$ ./deploy.sh staging", *(f"uploading chunk {n}" for n in range(100))]
    lines += ["The bucket's policy forbids this key", "ERROR: Job failed: exit code 1"]
    shown = cut("\n".join(lines), 70)
    assert "$ ./deploy.sh staging" in shown
    assert shown.endswith("\n".join(lines[-2:]))


@pytest.mark.parametrize(
    ("passed", "other"),
    [
        ("test skips::case_{} ... ok", "test skips::case_{} ... ignored, slow"),
        ("t.py::test_skip_{} PASSED [ 10%]", "t.py::test_skip_{} XFAIL (known) [ 10%]"),
        ("ok {} - sorts", "ok {} - sorts # SKIP no server"),
    ],
)
def test_what_did_not_pass_is_not_counted_among_the_passes(passed, other):
    text = "\n".join((passed if n < 10 else other).format(n) for n in range(200))
    assert re.findall(r"(\d+) lines like this", cut(text, 150)) == ["10", "190"]


def test_a_message_that_leaves_its_indent_keeps_its_values_and_frame():
    text = "  prices\n" + "".join(f"    ✔ rounds case {n}\n" for n in range(80))
    text += """
  80 passing (9ms)
  1 failing

  1) prices
       adds tax:

      AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:

107 !== 108

      at Context.<anonymous> (test/prices.js:40:12)
      at process.processImmediate (node:internal/timers:483:21)
"""
    shown = cut(text, 130)
    assert "107 !== 108" in shown
    assert "test/prices.js:40" in shown


def test_a_namesake_that_passed_is_not_shown_as_if_it_hung():
    text = ""
    for suite in range(30):
        failure = "sum.cc:9: Failure\nWhich is: 3\n[  FAILED  ]" if suite == 12 else "[       OK ]"
        text += f"[ RUN      ] Suite{suite}.Empty\n{failure} Suite{suite}.Empty (0 ms)\n"
    shown = cut(text, 200)
    assert "Suite12.Empty\nsum.cc:9: Failure\nWhich is: 3" in shown
    assert not re.search(r"RUN .*\n\[…", shown)


def test_what_a_test_prints_before_its_verdict_stands_under_its_own_start():
    text = ""
    for n in range(1, 81):
        said, verdict = {40: ("", "***Timeout"), 42: ("No licence file\n", "***Not Run")}.get(
            n, ("", "   Passed")
        )
        text += (
            f"      Start {n:2}: case{n}\n{said}{n:2}/80 Test #{n}: case{n} ..........{verdict}    0.01 sec\n"
        )
    shown = cut(text, 200)
    assert "case40 ..........***Timeout" in shown
    assert "Start 42: case42\nNo licence file" in shown


@pytest.mark.parametrize(
    ("first", "failing", "afterwards", "verdict"),
    [
        (
            'Running with gitlab-runner 17.0\nExecuting "step_script" stage of the job script\n$ make',
            "$ ./check-quota",
            "Running after_script\n$ cat db.log",
            "Cleaning up project directory\nERROR: Job failed: exit code 3",
        ),
        (
            "Started by timer\n[Pipeline] { (Build)\n+ make",
            "[Pipeline] { (Ship)\n[Pipeline] sh\n+ ./check-quota",
            '[Pipeline] { (Tell)\nStage "Tell" skipped due to earlier failure(s)\n'
            "[Pipeline] { (Declarative: Post Actions)\n+ cat db.log",
            "[Pipeline] End of Pipeline\nERROR: script returned exit code 3\nFinished: FAILURE",
        ),
    ],
)
def test_the_cleaning_up_is_not_taken_for_the_step_that_failed(first, failing, afterwards, verdict):
    built = [f"compiled unit {n}" for n in range(100)]
    logged = [f"FATAL: role user{n} is unknown" for n in range(50)]
    lines = [first, *built, failing, "The bucket holds 61 GB of 50 GB.", afterwards, *logged, verdict]
    shown = cut("\n".join(lines), 120)
    assert "./check-quota\nThe bucket holds 61 GB of 50 GB." in shown
    assert "exit code 3" in shown


def test_lines_that_only_explain_a_finding_are_not_counted_as_findings():
    text = "".join(
        f"lib/sort.h:{n}:3:   required from here\nlib/sort.h:{n}:9:   required from here\n"
        f"src/{'ab'[n % 2]}.cc:{n}:5: error: no match for call {n}\n"
        for n in range(1, 41)
    )
    assert "all 40 findings by file: src/b.cc (20), src/a.cc (20)" in cut(text, 300)


def test_values_at_the_margin_belong_to_the_indented_test_above():
    text = "".join(f"  Passed Shop.Cart.Case{n} [1 ms]\n" for n in range(100)) + "".join(
        f"  Failed Shop.Order.{name} [2 ms]\n  Error Message:\n   Values differ\nExpected: {n}\nActual:   {n + 50}\n"
        f"  Stack Trace:\n     at Shop.Order.{name}() in /src/Order.cs:line {n}\n"
        for n, name in enumerate(["Total", "Tax", "Fee", "Sum"])
    )
    shown = cut(text, 300)
    assert re.findall(r"Expected: (\d+)\nActual: +(\d+)", shown) == [(str(n), str(n + 50)) for n in range(4)]


def test_the_titles_of_passing_tests_are_not_taken_for_trouble():
    groups = [f"# throws an error on invalid input {n}\nok {n} should throw\n" for n in range(1, 300)]
    crash = "RangeError: Array limit exceeded.\n    at parse (/app/lib/parse.js:137:15)\n"
    shown = cut("TAP version 13\n" + "".join(groups) + crash, 300)
    assert crash.strip() in shown
    assert shown.count("omitted") <= 3


def test_a_frame_that_explains_a_failure_comes_with_its_source_line():
    def report(name, error):
        inner = "".join(
            f'  File "/usr/lib/python3.11/site-packages/orm/{name}{n}.py", line {n + 7}, in step_{n}\n'
            f"    return self.compiler.execute_{name}(query, chunk_size={n}, using=connection.alias)\n"
            for n in range(25)
        )
        return (
            f"{'=' * 70}\nERROR: test_{name} (tests.Reports)\n{'-' * 70}\nTraceback (most recent call last):\n"
            f'  File "/app/tests/reports.py", line 179, in test_{name}\n'
            f"    self.assertEqual(Event.objects.grouped_by_{name}('created_at', tzinfo=NAIROBI), expected)\n"
            f"{inner}{error}\n\n"
        )

    errors = {"year": "KeyError: 'tz'", "month": "OperationalError: no such table", "day": "TypeError: naive"}
    run = "".join(report(*pair) for pair in errors.items()) + "Ran 9 tests in 0.4s\n\nFAILED (errors=3)\n"
    shown = cut(run, 500)
    for name in errors:
        assert f"in test_{name}\n    self.assertEqual(Event.objects.grouped_by_{name}(" in shown


@pytest.mark.parametrize("lines_clipped", [0, 1, 2])
def test_a_deep_traceback_is_no_table_for_having_two_commas_in_each_line(lines_clipped):
    frames = [
        f'  File "/app/tree.py", line {10 * n}, in visit_{n}\n    return visit_{n + 1}(node, depth, seen)\n'
        for n in range(200)
    ]
    text = f"Traceback (most recent call last):\n{''.join(frames)}RecursionError: too deep\n"
    shown = cut(text.split("\n", lines_clipped)[-1], 200)
    assert "rows" not in shown
    assert "in visit_199\n    return visit_200(node, depth, seen)\nRecursionError: too deep" in shown
