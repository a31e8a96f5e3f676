"""What is shown must not say something that the original does not."""

import json

from inline_snapshot import snapshot

from tersely import compress


def test_one_odd_value_is_not_counted_among_the_usual_ones():
    lines = [f"10:{n // 60:02}:{n % 60:02} INFO job {n} ended rc={137 * (n == 211)}" for n in range(300)]
    assert compress("\n".join(lines), budget=90).text == snapshot("""\
10:00:00 INFO job 0 ended rc=0
[… 299 lines like this in all]
10:00:01 INFO job 1 ended rc=0
[… lines 3-211 omitted]
10:03:31 INFO job 211 ended rc=137
[… lines 213-299 omitted]
10:04:59 INFO job 299 ended rc=0\
""")


def test_the_first_row_of_a_table_with_no_header_is_data():
    text = "A\tsrc/new.py\n" + "".join(
        f"M\tsrc/module_{letter}.py\n" for letter in "abcdefghijklmnopqrstuvwxyz"
    )
    assert compress(text, kind="csv").text == text


def test_a_change_that_only_colour_showed_is_written_out():
    change = "\x1b[36m@@ -1 +1 @@\x1b[m\ntimeout = \x1b[31m30\x1b[m\x1b[32m60\x1b[m\n"
    assert compress(change).text == "@@ -1 +1 @@\ntimeout = [-30-]{+60+}\n"


def commit(number, subject):
    return (
        f"commit {number:07x}{'a' * 33}\nAuthor: dev <dev@example.com>\n\n    {subject}\n\n"
        f"diff --git a/app.py b/app.py\n--- a/app.py\n+++ b/app.py\n@@ -1 +1 @@\n-old{number}\n+new{number}\n"
    )


def test_a_change_stays_under_its_own_commit():
    text = "".join(commit(number, "Tidy up") for number in range(1, 7))
    shown = compress(text, query="Which commit added new4?", budget=260).text
    assert shown[: shown.index("+new4")].rpartition("commit ")[2].startswith("0000004")


def test_both_sides_of_a_merge_conflict_stay_together():
    same = "".join(f"  setting_{n} = {n}\n" for n in range(40))
    conflict = "++<<<<<<< HEAD\n +limit = 5\n++=======\n+ limit = 9\n++>>>>>>> topic\n"
    text = f"diff --cc app.py\n--- a/app.py\n+++ b/app.py\n@@@ -1,81 -1,81 +1,85 @@@\n{same}{conflict}{same}"
    result = compress(text, budget=90)
    assert (result.kind, conflict in result.text) == ("diff", True)


def test_a_failure_in_nodes_test_runner_stays():
    lines = [f"✔ accepts order {n} (0.{n}ms)" for n in range(120)]
    lines[70] = "✖ rounds the tax (1.2ms)"
    shown = compress("\n".join([*lines, "ℹ tests 120", "ℹ pass 119", "ℹ fail 1", "ℹ todo 0"]), budget=80).text
    assert "✖ rounds the tax" in shown
    assert "fail 1" in shown


def test_a_compilers_error_stays_under_its_own_function():
    text = "".join(
        f"app.c: In function 'step_{n}':\n"
        f"app.c:{n}:5: {'error: total undeclared' if n == 25 else 'warning: unused variable'}\n"
        for n in range(40)
    )
    assert "In function 'step_25':\napp.c:25:5: error" in compress(text, budget=110).text


def test_a_setting_stays_under_its_own_keys():
    text = "services:\n" + "".join(
        f"  app{n}:\n    image: shop:{n}\n    limits:\n      memory: {n + 100}Mi\n" for n in range(40)
    )
    assert compress(text, query="Which service has 123Mi?", budget=60).text == snapshot("""\
services:
  app0:
    image: shop:0
    limits:
[… lines 5-93 omitted]
  app23:
    image: shop:23
    limits:
      memory: 123Mi
  app24:
[… lines 99-161 omitted]\
""")


def test_ranges_are_not_given_beside_other_line_numbers():
    text = "".join(f"{n:6}\tentry_{n} = {n * 3}\n" for n in range(500, 600))
    assert compress(text, query="entry_550", budget=50).text == snapshot("""\
[… 50 lines omitted]
   550	entry_550 = 1650
   551	entry_551 = 1653
[… 47 lines omitted]
   599	entry_599 = 1797\
""")


def test_a_context_line_is_not_shown_without_its_hit():
    text = "--\n".join(
        f"src/part{n}.py-9-before = {n}\nsrc/part{n}.py:10:retry({n})\nsrc/part{n}.py-11-after_{n} = 1\n"
        for n in range(40)
    )
    assert "10:retry(31)\n11-after_31 = 1" in compress(text, query="after_31", budget=70).text


def test_a_record_is_found_by_a_key_that_few_have():
    records = [{"id": n, "spec": {"size": n % 7, "zone": f"z{n % 5}"}} for n in range(200)]
    for record in records[5::10]:
        record["spec"]["pinned"] = True
    records[133]["spec"]["quarantined"] = True
    assert "133" in compress(json.dumps(records), query="Which is quarantined?", budget=70).text


def test_an_option_is_found_by_its_letter_and_comes_with_its_description():
    text = "Options:\n" + "".join(
        f"  -{letter}\n      use mode {n} for every file\n"
        for n, letter in enumerate("abcdefghijklmnopqrstuvwxyz")
    )
    assert "  -k\n      use mode 10 " in compress(text, query="What does -k do?", budget=50).text


def test_html_cells_keep_what_their_span_icon_or_box_showed():
    rows = (
        "<tr><th>Plan</th><th>Web</th><th>Phone</th></tr>"
        '<tr><td>Support</td><td colspan="2">Included</td></tr>'
        '<tr><td>Backups</td><td><svg aria-label="Yes"></svg></td><td><input type="checkbox"></td></tr>'
        "<tr><td>Price</td><td><strike>9</strike> 7</td><td>5</td></tr>"
    )
    page = f"<!doctype html><html><head><script>{'track();' * 200}</script></head><body><table>{rows}</table>"
    assert compress(page, budget=100).text == snapshot("""\
[… HTML markup omitted]
|Plan|Web|Phone|
|-|-|-|
|Support|Included|Included|
|Backups|![Yes]|[ ]|
|Price|~~9~~ 7|5|\
""")


def test_a_type_checkers_one_error_outlasts_its_many_notes():
    lines = [f"shop/part{n // 9}.py:{n}: note: Body of step_{n} is not checked" for n in range(90)]
    lines[49] = 'shop/part5.py:49: error: Name "total" is not defined  [name-defined]'
    result = compress("\n".join(lines), budget=90)
    assert lines[49] in result.text
    assert compress(result.text, budget=90).text == result.text
