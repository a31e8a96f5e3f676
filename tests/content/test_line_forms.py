"""What lines share or repeat is stated once, and can be read back."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from inline_snapshot import snapshot
from support.line_reader import read_back
from support.samples import lines as samples

from tersely import compress
from tersely.content import ParsedText
from tersely.content._normalize.padding import unpadded

FOLDERS = ["/srv/shop/app/", "/srv/shop/app/handlers/", "./docs/guides/advanced/", "C:\\shop\\app\\bin\\"]
FILES = ["logs/service/app.log", "logs/service/app.log-2024-01-01", "src/my-app/cart.ts", "2024-01-01.log"]
NAMES = ["x", "12 x", "May 2 2020 x", "y"]
FRAMES = ["load_settings", "parse_header", "open_socket", "retry_later"]
CRATES = ["libc", "log", "rand", "serde", "syn", "zip"]
# Each makes a few lines from two small numbers. Padding is read back in test_layouts.py.
SHAPES = [
    lambda a, n: f"2026-03-01T10:0{a}:{n:02}.1234567Z step {n}",
    lambda a, n: f"2026-03-0{a + 1} 10:00:{n:02} INFO tick",
    lambda a, n: f"{FOLDERS[a]}file_{n}.py",
    lambda a, n: f"{FOLDERS[a]}{n}",
    lambda a, n: f"{FOLDERS[a]}sub{n // 3}/",
    lambda a, n: f"{n}K\t{FOLDERS[a]}part{n}",
    lambda a, n: f"{[' M', 'M ', '??', ' '][a if n % 9 else 1]} {FOLDERS[0]}file_{n}.py",
    lambda a, n: f"{FOLDERS[a]}{NAMES[a]} {n}.txt",
    lambda a, n: f"{FOLDERS[a]}file_{n}.py:{n % 3}",
    lambda a, n: f"web-{a}  | 2026-03-01 10:00:{n:02},5 served",
    lambda a, n: f"{FILES[a]}:{n + 2020}:found it",
    lambda a, n: f"{FILES[a]}-{n + 2020}-near: it",
    lambda a, n: f"{FILES[a]}:2024-01-{n:02} ERROR old",
    lambda a, n: f"{FILES[a]}({n},3): error TS2304: no name",
    lambda a, n: f"{FILES[a]}:{n}:5: error: no name\n  because of {n}",
    lambda a, n: f"error: no name {n}\n--> {FILES[a]}:{n}:5",
    lambda a, n: f"tests/unit/test_part_{a}.py::test_{n} {'FAILED' if n == 7 else 'PASSED'}",
    lambda a, n: f"Deleted: report {n}",
    lambda a, n: (
        f"{'^' * (a == 1)}5e1f00{n // 9} (Dev {a}   2026-03-01 10:00:00 +0100 {n + 1:3}) {' ' * a}x = {n}"
    ),
    lambda a, n: f"{'-d'[n % 5 == a]}rw-r--r-- 1 dev dev {n} Mar 1 10:0{n // 9} {NAMES[a]}",
    lambda a, n: f"commit {n:07}\nAuthor: Developer {n // 8} <dev@example.com>\nDate: today\n\n    Tidy {n}",
    lambda a, n: (
        f'  File "/srv/{FRAMES[n % 4]}.py", line {a}, in {FRAMES[n % 4]}\n    {FRAMES[n % 4]}(request)'
    ),
    lambda a, n: f"the service said, at some length, that part number {n} is fine",
    lambda a, n: "the very same line, again and again",
    lambda a, n: ["", "--", " indented", f"{n}:30 is late"][a],
]


def is_heading(line):
    return re.fullmatch(r"\S+:", line)


@st.composite
def outputs(draw):
    blocks = []
    for _ in range(draw(st.integers(1, 4))):
        shape, variant = draw(st.sampled_from(SHAPES)), draw(st.integers(0, 3))
        start, count = draw(st.sampled_from([0, 0, 4])), draw(st.sampled_from([1, 2, 4, 9, 25]))
        blocks.append("\n".join(shape(variant, n) for n in range(start, start + count)))
    return "\n".join(draw(st.lists(st.sampled_from(blocks), min_size=1, max_size=7))) + "\n"


@settings(max_examples=200)
@given(outputs(), st.sampled_from(["log", "text", "grep", "listing"]))
def test_the_forms_read_back(text, kind):
    result = compress(text, kind=kind)
    assert result.warnings == ()
    assert read_back(result.text) == text
    assert compress(result.text, kind=kind).text == result.text


def test_a_ci_log_states_its_minute_once():
    assert compress(samples.ci_log(7)).text == snapshot("""\
[… the next 7 lines each start with "2026-03-01T10:00:"]
00.0000000Z step 0 of the build is done
02.0007919Z step 1 of the build is done
04.0015838Z step 2 of the build is done
06.0023757Z step 3 of the build is done
08.0031676Z step 4 of the build is done
10.0039595Z step 5 of the build is done
12.0047514Z step 6 of the build is done
""")


def test_whole_seconds_keep_their_hour_and_minute():
    text = "".join(f"2026-03-01 10:00:{n:02} INFO served request {n}\n" for n in range(15))
    assert compress(text).text.split("\n")[:2] == snapshot(
        ['[… the next 15 lines each start with "2026-03-01 "]', "10:00:00 INFO served request 0"]
    )


def test_a_few_lines_are_not_worth_a_heading():
    assert compress(samples.ci_log(4)).text == samples.ci_log(4)


def test_a_failed_test_keeps_its_whole_name():
    text = "".join(f"tests/test_cart.py::test_{n} {'FAILED' if n == 9 else 'PASSED'}\n" for n in range(20))
    shown = compress(text).text
    assert "\ntests/test_cart.py::test_9 FAILED\n" in shown
    assert "\ntest_8 PASSED\n" in shown


def test_a_compiler_names_its_file_once_and_its_marks_stay_in_place():
    assert compress(samples.compiler_errors(2)).text == snapshot("""\
src/net/socket_pool.c:
10:12: error: 'missing_0' undeclared
10 |     return missing_0;
                ^~~~~~~~~
11:12: error: 'missing_1' undeclared
11 |     return missing_1;
                ^~~~~~~~~
src/net/resolver.c:
10:12: error: 'missing_0' undeclared
10 |     return missing_0;
                ^~~~~~~~~
11:12: error: 'missing_1' undeclared
11 |     return missing_1;
                ^~~~~~~~~
""")


def test_a_mark_stays_under_its_code_beside_a_chosen_line():
    frame = "      22 | test(() => {\n    > 23 |   expect(total).toBe(2);\n         |                 ^\n"
    text = frame + "      24 | });\n      25 | test('tax', () => {\n      26 | });\n"
    assert compress(text, kind="log").text == re.sub(r"(?m)^    ", "", text).replace("     |", "      ")


def test_a_repeated_traceback_points_to_the_first():
    frames = "".join(
        f'  File "/srv/shop/{name}.py", line 7, in {name}\n    {name}(request)\n' for name in FRAMES
    )
    text = "".join(
        f"Job {n} failed\nTraceback (most recent call last):\n{frames}KeyError: {n}\n" for n in (1, 2)
    )
    assert compress(text).text.split("\n")[11:14] == [
        "Job 2 failed",
        '[… same 9 lines as above, from "Traceback (most recent call last):" to "retry_later(request)"]',
        "KeyError: 2",
    ]


def test_a_tree_is_drawn_by_its_indents():
    text = "shop\n" + "".join(f"├─┬ part{n}@1.0.0\n│ └── helper{n}@2.0.0\n" for n in range(6))
    assert compress(text).text == "shop\n" + "".join(
        f"  part{n}@1.0.0\n    helper{n}@2.0.0\n" for n in range(6)
    )


@pytest.mark.parametrize(
    ("frames", "shown"),
    [
        ("".join(f"\rFetching {n}%" for n in range(101)) + "\nDone\n", "Fetching 100%\nDone\n"),
        (
            "Got 1% 900 KiB\rGot 9% 1.2 MiB | 3 MiB/s\rGot 9% 1.2 MiB | 3 MiB/s, done.\n",
            "Got 9% 1.2 MiB | 3 MiB/s\nGot 9% 1.2 MiB | 3 MiB/s, done.\n",
        ),
        (
            "".join(f"Fetching {n}/741\r" for n in range(742)) + "No space left\n",
            "Fetching 741/741\nNo space left\n",
        ),
        ("Reading 5%\rReading 100%\rWriting 5%\rWriting 60%\n", "Reading 100%\nWriting 60%\n"),
        ("".join(f"{spinner} Resolving\r" for spinner in "⠋⠙⠹⠸") + "⠼ Resolving\n", "⠼ Resolving\n"),
        ("".join(f"\x1b[2K\x1b[1GCopied {n} files" for n in range(50)) + "\n", "Copied 49 files\n"),
    ],
)
def test_only_the_last_progress_frame_stays(frames, shown):
    assert compress(frames, kind="log").text == shown


@pytest.mark.parametrize("message", ["unreadable, left out", "✗", "Status.STALE", "rate=inf", "see old.log"])
@pytest.mark.parametrize(
    ("usual", "odd"), [("", {0}), ("fine", {3}), ("Status.FRESH", {3, 4}), ("", {1, 2, 3, 4, 5, 6})]
)
def test_a_frame_with_words_of_its_own_stays(message, usual, odd):
    frames = [f"Sync {n}/8 page{n}.md {message if n in odd else usual}".strip() for n in range(9)]
    shown = re.split("[\r\n]", compress("\r".join(frames) + "\n", kind="log").text)
    assert {frames[n] for n in odd} <= set(shown)


def test_each_item_that_failed_stays_even_if_all_did():
    text = "\r".join(f"Testing {n}/6 {name} failed" for n, name in enumerate(CRATES, 1)) + "\n"
    assert compress(text, kind="log").text == text


def test_the_frames_around_a_message_still_go():
    frames = [f"{n:3}%|{'█' * (n // 20):5}| [{n / 7:.1f}rows/s]" for n in range(101)]
    frames[40] += "row 40 has no key"
    assert compress("\r".join(frames) + "\n").text.splitlines() == [frames[39], frames[40], frames[100]]


@pytest.mark.parametrize("budget", [None, 150])
@pytest.mark.parametrize("starts", [("M  ", " M "), ("A  ", " D "), ("", "  ")])
def test_a_path_keeps_the_column_that_it_stands_in(starts, budget):
    lines = [f"{starts[n % 3 > 0]}services/billing/invoices/part_{n}.py" for n in range(24)]
    shown = compress("\n".join(lines), budget=budget).text.split("\n")
    assert {line for line in shown if not line.startswith("[… ")} <= set(lines)


def test_a_name_that_starts_with_a_number_keeps_its_indent():
    text = "".join(f"music/albums/live/disc{n}/\n  01 intro/take.mp3\n  2024/cover.jpg\n" for n in range(4))
    assert compress(text, kind="listing").text == text


@pytest.mark.parametrize("after", ["40 a.py", "8.0K\t./build", "12kB cache", "notes.txt", "ok", "/srv/shop"])
@pytest.mark.parametrize("times", [1, 2])
def test_no_mode_or_date_is_stated_for_the_lines_of_another_command(after, times):
    entries = [f"-rw-r--r-- 1 kim staff {n}00 Mar 1 10:00 part{n}.py" for n in range(1, 13)]
    shown = compress("\n".join([*entries, after] * times)).text.split("\n")
    assert shown == times * [
        '[… in the next 12 lines, entries that show no mode have "-rw-r--r-- 1 kim staff"; '
        'those with no date, "Mar 1 10:00"]',
        *(f"{n}00 part{n}.py" for n in range(1, 12)),
        entries[-1],
        after,
    ]


@pytest.mark.parametrize("budget", [None, 110])
@pytest.mark.parametrize("stray", ["7:refund()", "7-refund()", "     7\trefund()"])
def test_a_line_that_names_no_file_stands_under_no_heading(stray, budget):
    def hits(name):
        return "".join(f"src/shop/{name}.py:{n}:total += {n}\n" for n in range(1, 7))

    text = f"{hits('cart')}{hits('tax')}== next ==\n{stray}\n{hits('mail')}"
    above, found, _ = compress(text, query="refund cart", budget=budget).text.partition(stray)
    named = [line for line in above.split("\n") if line.startswith("src/")]
    assert found and not is_heading(named[-1])
    assert not (budget and any(map(is_heading, named)))
    whole = compress(text).text
    assert list(filter(is_heading, whole.split("\n"))) == ["src/shop/cart.py:", "src/shop/mail.py:"]
    assert hits("tax") in whole


def test_the_label_of_a_message_does_not_end_a_heading():
    text = "".join(f"src/shop/cart.py:{n}:total += {n}\n" for n in range(9)) + "run.sh: next\n7:refund()\n"
    assert compress(text).text == text


@pytest.mark.parametrize(
    "text",
    [
        "".join(f"+-- step {n} of the upgrade\n" for n in range(11)),
        "".join(f"+-- step {n}\n+ALTER TABLE t{n};\n" for n in range(11)),
        "".join(f"├── part{n}\n" for n in range(11)) + "+-- a comment\n",
        "".join(f" ├── part{n}\n" for n in range(11)) + "+├── added\n",
    ],
)
def test_the_lines_of_a_diff_are_not_branches(text):
    assert compress(text, kind="listing").text == text


def test_a_tree_may_fork_with_a_plus():
    parts = "".join(f"+-- part{n}@1.0.0\n| `-- helper{n}@2.0.0\n" for n in range(6))
    assert compress(f"shop\n{parts}`-- zip@1.0.0\n").text.startswith(
        "shop\n  part0@1.0.0\n    helper0@2.0.0\n"
    )


@pytest.mark.parametrize(
    ("start", "rest"),
    [
        ("worker-2  | 2026-03-01 ", "10:00:{:02} took a job"),
        ("5e1f00a (Dev   2026-03-01 10:00:00 +0100 ", "1{0:02}) x = {0}"),
    ],
)
def test_a_shared_start_is_stated_as_it_is(start, rest):
    rests = list(map(rest.format, range(12)))
    shown = compress("\n".join(start + each for each in rests)).text
    assert shown.split("\n") == [f'[… the next 12 lines each start with "{start}"]', *rests]


@pytest.mark.parametrize(
    "text",
    [
        "first line\rsecond line\rthird line\r",
        "job 1 finished\rjob 2 finished\rjob 3 finished\r",
        "2020,5%\r2021,6%\r2022,7%\n",
        "1/2 cup of sugar\r3/4 cup of milk\r7/8 cup of flour\r",
        "a\r\t\t\ta\nb\r\t\t|\tb\n",
        "Q1 5%\rQ2 6%\rQ3 7%\r",
        "north 5%\rsouth 6%\reast 7%\n",
        "1/2/2020 rent\r2/2/2020 food\r3/2/2020 fuel\n",
    ],
)
def test_lines_that_end_in_cr_are_not_frames(text):
    assert compress(text, kind="log").text == text


@given(
    st.lists(st.text(" \t\r1a:", max_size=8), min_size=3, max_size=20),
    st.integers(1, 1200),
    st.sampled_from("\t→ "),
)
def test_only_the_padding_before_line_numbers_goes(lines, first, separator):
    def numbered(width):
        return "".join(f"{n:{width}}{separator}{line}\n" for n, line in enumerate(lines, first))

    above = "<output>\n" * (separator != " ")  # with spaces alone, they could be indented under it
    assert unpadded(f"{above}{numbered(6)}</output>") == f"{above}{numbered(1)}</output>"


@pytest.mark.parametrize(
    "text",
    [
        "steps:\n  1 mix\n  2 bake\n  3 cool\n",
        "music\n  album\n      01 Intro\n      02 Theme\n      03 End\n  notes\n",
        "photos\n  202401\n      01\n      02\n",
    ],
)
def test_an_indent_is_not_padding(text):
    assert unpadded(text) == text


def test_each_form_says_which_of_its_lines_are_headings():
    makers = [samples.ci_log, samples.compiler_errors, samples.long_listing, samples.snapshot_of_orders]
    parsed = [ParsedText(make()) for make in makers]
    assert [each.compress().text.split("\n")[min(each.heading_spans())] for each in parsed] == snapshot(
        [
            '[… the next 25 lines each start with "2026-03-01T10:00:"]',
            "src/net/socket_pool.c:",
            "src/part0:",
            "[… every link with a ref also has cursor=pointer]",
        ]
    )
