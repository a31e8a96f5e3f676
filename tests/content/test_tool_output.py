"""Logs, diffs, search results, CSV, and output that wraps them."""

import re

import pytest
from inline_snapshot import snapshot
from support import samples

from tersely import compress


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
2026-03-01 10:00:01 INFO served request 7001 in 4 ms
[… lines 3-66 omitted]
2026-03-01 10:01:06 INFO rotating the signing key
[… lines 68-100 omitted]
2026-03-01 10:01:40 ERROR disk /dev/sdb1 is read-only
[… lines 102-200 omitted]
retrying the connection to the broker
[… same line 11 more times]\
""")


def test_a_log_line_is_found_by_a_value():
    assert "served request 7123 in" in compress(samples.log(), query="What about 7123?", budget=140).text


def test_a_collection_error_and_the_summary_stay():
    assert compress(samples.pytest_output(), query="Why did it fail?", budget=110).text == snapshot("""\
============================= test session starts ==============================
[… lines 2-89 omitted]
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
    line = '{"items": [' + ", ".join(f'{{"id": "item-{n}"}}' for n in range(2000))
    cut = compress(line, query="item-1500", budget=200).text
    assert '{"id": "item-1500"}' in cut
    assert "characters omitted]" in cut


def test_a_diff_states_its_path_once():
    assert compress(samples.diff(1)).text == snapshot("""\
diff src/shop/part_0.py
index 3f2a9c1..b7d4e05 100644
@@ -10,5 +10,5 @@ def price_0(order):
     lines = order.lines_for_invoice(include_drafts=False)
     total = sum(line.amount for line in lines)
-    return total * 0
+    return round(total * 0, amber_digits)
     # Rounding happens once, on the total.
     # Lines keep their exact amounts.
""")


def test_a_cut_diff_names_every_file_and_keeps_a_change_whole():
    assert compress(samples.diff(4), query="cedar_digits", budget=130).text == snapshot("""\
diff src/shop/part_0.py
[… 8 lines omitted]
diff src/shop/part_1.py
[… 8 lines omitted]
diff src/shop/part_2.py
[… 1 line omitted]
@@ -10,5 +10,5 @@ def price_2(order):
[… 2 lines omitted]
-    return total * 2
+    return round(total * 2, cedar_digits)
     # Rounding happens once, on the total.
     # Lines keep their exact amounts.
diff src/shop/part_3.py
[… 8 lines omitted]\
""")


def test_a_diff_without_git_headers():
    text = "".join(
        line + "\n" for line in samples.diff().splitlines() if not line.startswith(("diff", "index"))
    )
    result = compress(text, budget=300)
    assert result.kind == "diff"
    assert all(f"b/src/shop/part_{n}.py" in result.text for n in range(8))


def test_grep_states_each_path_once():
    assert compress(samples.grep(2)).text == snapshot("""\
src/shop/handlers/part_0.py:
10:    total = north_north(order)
20:    total = amber_basin(order)
30:    total = basin_fjord(order)
40:    total = north_cedar(order)
src/shop/handlers/part_1.py:
11:    total = lagoon_meadow(order)
21:    total = knoll_north(order)
31:    total = ember_ember(order)
41:    total = jetty_delta(order)
""")


def test_grep_context_lines_stay_with_their_file():
    text = "".join(f"src/my-app/a.py-{n}-before\nsrc/my-app/a.py:{n + 1}:match\n" for n in (1, 3, 5))
    assert (
        compress(text).text == "src/my-app/a.py:\n1-before\n2:match\n3-before\n4:match\n5-before\n6:match\n"
    )


def test_a_cut_hit_keeps_its_file_and_line_number():
    text = samples.grep().replace("part_7.py:37:    total", "part_7.py:37:    refund")
    assert compress(text, query="refund", budget=55).text == snapshot("""\
[… 28 lines omitted]
src/shop/handlers/part_7.py:
[… 2 lines omitted]
37:    refund = fjord_inlet(order)
47:    total = knoll_inlet(order)
[… 16 lines omitted]\
""")


def test_paths_in_a_listing_stay_whole():
    text = samples.listing()
    assert compress(text).text == text
    assert "./src/fjord/module_57.py" in compress(text, query="module_57", budget=80).text
    assert compress("a.py\nb.py\nc.py\n").compression_summary.tokens_saved == 0


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("title", ["", "Orders in March\n\n"])
def test_csv_states_constant_columns_once(separator, title):
    result = compress(title + samples.csv_text(separator=separator))
    header = separator.join(["id", "depot", "total"])
    assert result.text.startswith(
        f"{title}[… every row also has currency=EUR]\n{header}\nord-1000{separator}"
    )


def test_cut_csv_keeps_the_header_and_matching_rows():
    assert compress(samples.csv_text(), query="ord-1017", budget=70).text == snapshot("""\
[… every row also has currency=EUR]
id,depot,total
ord-1000,north,16.42
ord-1001,basin,10.36
[… 15 of 60 rows omitted]
ord-1017,grove,47.57
[… 42 of 60 rows omitted]\
""")


def test_a_quoted_cell_is_never_cut_at_its_line_break():
    text = samples.csv_text().replace("ord-1017,", '"ord-1017, then\nresent",')
    assert '"ord-1017, then\nresent",' in compress(text, query="resent", budget=70).text


def test_csv_too_wide_for_the_budget_loses_columns():
    rows = [["name", *(f"metric_{n}" for n in range(2000))]]
    rows += [[f"host-{row}", *(str(row * n) for n in range(2000))] for row in range(1, 9)]
    cut = compress("\n".join(map(",".join, rows)), query="metric_1999 of host-3", budget=200).text
    assert next(line for line in cut.split("\n") if line.startswith("host-3|")).endswith("|5997")


@pytest.mark.parametrize(
    "wrapping",
    [
        "HTTP/1.1 200 OK\n\n%s\n",
        "Result: %s",
        "<output>%s</output>",
        "%s\nExit code: 0\n",
        "Here is what the service sent.\n\n```json\n%s\n```\n\nTell me what failed.\n",
    ],
)
def test_wrapped_json_is_found(wrapping):
    text = wrapping % samples.json_text()
    form = compress(samples.json_text()).text
    assert compress(text).text.split() == (wrapping % f"\n{form}\n").split()
    cut = compress(text, query="ord-1017", budget=180).text
    assert "\nord-1017|" in cut
    assert set((wrapping % " ").split()) <= set(cut.split())


def test_a_diff_inside_tags_is_cut_as_a_diff():
    text = f"<returncode>1</returncode>\n<output>\n{samples.diff()}</output>"
    cut = compress(text, budget=200).text
    assert cut.startswith("<returncode>1</returncode>\n<output>\ndiff src/shop/part_0.py\n")
    assert cut.endswith("\n</output>")
    assert all(f"src/shop/part_{n}.py" in cut for n in range(8))


def test_line_ranges_inside_a_wrapping_count_from_the_top():
    text = f"<output>\n{samples.log()}</output>"
    assert "[… lines 69-101 omitted]\n" + text.split("\n")[101] in compress(text, budget=140).text


def test_wrapped_source_code_keeps_its_line_ends():
    text = f"<output>\n{samples.code()}</output>".replace("\n", "\r\n")
    assert "def cedar_2(order):\r\n\ttotal =" in compress(text, query="cedar_2", budget=150).text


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


def test_every_failed_test_is_named_before_any_is_explained():
    names = ["test_an_empty_cart_is_free", "test_a_coupon_is_used_once", "test_tax_is_added_last"]
    text = compress("".join(map(unittest_failure, names)) + "FAILED (failures=3)\n", budget=150).text
    assert re.findall(r"FAIL: (\w+)", text) == re.findall(r"differ in (\w+)", text) == names


def test_the_programs_own_frame_comes_before_a_librarys():
    text = compress(unittest_failure("test_total"), budget=80).text
    assert "/shop/tests.py" in text
    assert "case.py" not in text
