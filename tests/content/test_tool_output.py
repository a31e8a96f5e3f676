"""Logs, diffs, search results, CSV, and output that wraps them."""

import re

from inline_snapshot import snapshot
from support import samples

from tersely import compress


def unittest_failure(name):
    return f"""\
{"=" * 70}
FAIL: {name} (shop.tests.CartTests)
{"-" * 70}
Traceback (most recent call last):
  File "/shop/tests.py", line 12, in {name}
    self.assertEqual(cart.total(), 3)
  File "/usr/lib/python3.11/unittest/case.py", line 676, in fail
    raise self.failureException(msg)
AssertionError: totals differ in {name}:
""" + "".join(f"  item {word}\n" for word in ("tea", "rye", "oat", "jam", "fig", "ham"))


def test_colours_go_and_runs_are_counted():
    text = "\x1b[32mINFO\x1b[0m start\n" + "\x1b[33mWARN\x1b[0m broker is not ready\n" * 9 + "done\n"
    assert compress(text).text == snapshot("""\
INFO start
WARN broker is not ready
[… same line 8 more times]
done
""")


def test_a_log_keeps_failures_rare_lines_and_an_example_with_its_count():
    assert compress(samples.log(), budget=140).text == snapshot("""\
2026-03-01 10:00:00 INFO served request 7000 in 3 ms
[… 198 lines like this in all]
[… lines 2-66 omitted]
2026-03-01 10:01:06 INFO rotating the signing key
[… lines 68-100 omitted]
2026-03-01 10:01:40 ERROR disk /dev/sdb1 is read-only
[… lines 102-199 omitted]
2026-03-01 10:03:19 INFO served request 7199 in 17 ms
retrying the connection to the broker
[… same line 11 more times]\
""")


def test_a_log_line_is_found_by_a_value():
    assert "served request 7123 in" in compress(samples.log(), query="What about 7123?", budget=140).text


def test_a_collection_error_and_the_summary_stay():
    assert compress(samples.pytest_output(), query="Why did it fail?", budget=110).text == snapshot("""\
[… lines 1-89 omitted]
==================================== ERRORS ====================================
____________________ ERROR collecting tests/test_billing.py ____________________
Traceback (most recent call last):
  File "tests/test_billing.py", line 3, in <module>
    from shop.billing import refund
ImportError: cannot import name 'refund' from 'shop.billing'
========================= 88 passed, 2 errors in 4.1s ==========================\
""")


def test_an_earlier_success_does_not_pass_for_the_outcome():
    steps = "".join(f"[INFO] Compiling unit {n} of the project\n" for n in range(80))
    failure = "[ERROR] Cart.java:[4,24] cannot find symbol\n[INFO] BUILD FAILURE\n"
    text = f"{steps}[INFO] BUILD SUCCESS\n{steps}{failure}"
    cut = compress(text, budget=45).text
    assert "cannot find symbol" in cut
    assert "BUILD FAILURE" in cut
    assert "SUCCESS" not in cut


def test_unknown_text_is_cut_by_whole_lines_with_ranges():
    text = samples.settings().replace("JETTY_CEDAR", "CACHE_DIR")
    assert compress(text, query="Is CACHE_DIR set?", budget=45).text == snapshot("""\
AMBER_AMBER=value0
[… lines 2-39 omitted]
CACHE_DIR=value39
[… lines 41-58 omitted]
NORTH_DELTA=value58
ORCHARD_DELTA=value59\
""")


def test_a_line_too_long_for_the_budget_is_cut_between_values():
    line = "sent " + ", ".join(f"[id=item-{n}]" for n in range(2000))
    cut = compress(line, query="item-1500", budget=200).text
    assert "[id=item-1500]" in cut
    assert "characters omitted]" in cut


def test_every_failed_test_is_named_before_any_is_explained():
    names = ["test_an_empty_cart_is_free", "test_a_coupon_is_used_once", "test_tax_is_added_last"]
    text = compress("".join(map(unittest_failure, names)) + "FAILED (failures=3)\n", budget=150).text
    assert re.findall(r"FAIL: (\w+)", text) == re.findall(r"differ in (\w+)", text) == names


def test_the_programs_own_frame_comes_before_a_librarys():
    text = compress(unittest_failure("test_total"), budget=80).text
    assert "/shop/tests.py" in text
    assert "case.py" not in text
