from inline_snapshot import snapshot
from support import samples

from tersely import compress


def commit(number, subject):
    return (
        f"commit {number:07x}{'a' * 33}\nAuthor: dev <dev@example.com>\n\n    {subject}\n\n"
        f"diff --git a/app.py b/app.py\n--- a/app.py\n+++ b/app.py\n@@ -1 +1 @@\n-old{number}\n+new{number}\n"
    )


def test_an_uncut_diff_is_left_as_it_is():
    assert compress(samples.diff()).text == samples.diff()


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


def test_a_change_that_only_colour_showed_is_written_out():
    change = "\x1b[36m@@ -1 +1 @@\x1b[m\ntimeout = \x1b[31m30\x1b[m\x1b[32m60\x1b[m\n"
    assert compress(change).text == "@@ -1 +1 @@\ntimeout = [-30-]{+60+}\n"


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
