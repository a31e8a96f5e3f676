import json
import os
import subprocess

import pytest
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


@pytest.fixture
def git(tmp_path):
    """Runs git in a repository whose one file changes from `old` to `new`."""

    def run(*arguments, given=None):
        environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "GIT_CONFIG_NOSYSTEM": "1"}
        done = subprocess.run(
            ["git", *arguments], cwd=tmp_path, env=environment, input=given, capture_output=True, check=True
        )
        return done.stdout.decode()

    def change(old, new):
        run("init")
        (tmp_path / "build.txt").write_bytes(old.encode())
        run("add", ".")
        (tmp_path / "build.txt").write_bytes(new.encode())
        return run

    return change


CHANGES = {
    "a line end": ("all:\nmake\n", "all:\nmake\r\n"),
    "a file with CRLF": ("one\r\ntwo\r\n", "one\r\nthree\r\n"),
    "a colour code": ("\x1b[31mstop\x1b[0m\n", "\x1b[33mstop\x1b[0m\n"),
    "equal lines": ("start\n", "start\n" + "the very same line, again and again\n" * 20),
    "progress frames": ("start\n", "start\n" + "".join(f"Fetching {n}%\r" for n in range(50)) + "\n"),
    "white space": ("a\n\tb\n", "a  \n \tb\n\n"),
    "JSON": ("start\n", "start\ndata: " + json.dumps([{"id": n, "state": "paid"} for n in range(40)]) + "\n"),
    "a page": (
        "start\n",
        "<!DOCTYPE html>\n<html><body>\n" + "<div><p>Words</p></div>\n" * 20 + "</body></html>\n",
    ),
    "no last line end": ("one\ntwo", "one\nthree"),
}


@pytest.mark.parametrize("colour", ["--no-color", "--color"])
@pytest.mark.parametrize("name", CHANGES)
def test_an_uncut_diff_is_still_a_patch(git, name, colour):
    run = git(*CHANGES[name])
    patch = compress(run("diff", colour)).text
    assert patch == run("diff", "--no-color")
    run("apply", "--cached", "--check", given=patch.encode())


def test_a_changed_line_end_stays_in_a_cut_and_in_a_log():
    change = "diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-make\n+make\r\n"
    assert "-make\n+make\r\n" in compress(change + samples.diff(), query="make", budget=250).text
    assert "-make\n+make\r\n" in compress(f"\x1b[1m{samples.log()}\x1b[0m{change}").text
    assert "> make\r\n" in compress("\x1b[1mComparing\x1b[0m\n1c1\n< make\n---\n> make\r\n").text


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("red", "green"),
        ("red bold", "green bold"),
        ("yellow", "blue"),
        ("green", "red"),
        ("#ff8800", "33 ul"),
    ],
)
def test_changed_words_are_told_apart_in_any_colours(git, old, new):
    run = git("rm -i build\n-x y\n", "rm -rf build\n-x y z\n")
    text = run("-c", f"color.diff.old={old}", "-c", f"color.diff.new={new}", "diff", "--color-words")
    assert compress(text).text.endswith("@@\nrm [--i-]{+-rf+} build\n-x y {+z+}\n")


def test_an_added_list_item_is_not_taken_for_a_removed_line(git):
    assert compress(git("", "- milk\n")("diff", "--color-words")).text.endswith("@@\n{+- milk+}\n")


def test_colours_stay_where_nothing_else_tells_old_from_new(git):
    text = git("rm build\n", "rm -rf build\n")("-c", "color.diff.new=blue", "diff", "--color-words")
    assert "rm \x1b[34m-rf\x1b[m build" in compress(text).text


def test_a_cut_log_of_commits_shows_subjects_first_and_whole_paragraphs():
    text = "".join(
        f"commit {n:07}\nAuthor: dev\nDate: today\n\n    Mend part {n}\n\n"
        f"    It is not true of part {n}, whatever the notes say, that\n    it is safe to remove.\n\n"
        for n in range(8)
    )
    shown = compress(text, budget=300).text
    assert all(f"Mend part {n}" in shown for n in range(8))
    assert shown.count("It is not true") == shown.count("safe to remove")


@pytest.mark.parametrize("budget", [None, 60])
def test_a_changed_line_end_stays_without_a_hunk_header(budget):
    text = "\x1b[31m-make\x1b[m\n\x1b[32m+make\x1b[m\r\n" + "".join(f"+part {n}\n" for n in range(40))
    assert compress(text, budget=budget, query="make").text.startswith("-make\n+make\r\n")
