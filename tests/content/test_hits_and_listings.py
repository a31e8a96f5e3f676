import re

import pytest
from inline_snapshot import snapshot
from support import samples
from support.samples.lines import long_listing

from tersely import compress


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
    assert compress(text).text.startswith("./src/amber/:\n module_0.py module_1.py ")
    shown = compress(text, query="module_57", budget=80).text
    assert shown[: shown.index(" module_57.py")].rpartition("./src/")[2].startswith("fjord/:")
    assert compress("a.py\nb.py\nc.py\n").compression_summary.tokens_saved == 0


def test_a_context_line_is_not_shown_without_its_hit():
    text = "--\n".join(
        f"src/part{n}.py-9-before = {n}\nsrc/part{n}.py:10:retry({n})\nsrc/part{n}.py-11-after_{n} = 1\n"
        for n in range(40)
    )
    assert "10:retry(31)\n11-after_31 = 1" in compress(text, query="after_31", budget=70).text


@pytest.mark.parametrize("budget", [None, 60])
def test_a_hit_that_may_be_context_stays_in_its_own_file(budget):
    text = "".join(f"logs/app.log:{n}:ERROR number {n}\n" for n in range(1, 30))
    shown = compress(text + "logs/app.log-2024-01-01:ERROR old\n", query="old", budget=budget).text
    assert "\nlogs/app.log-2024-01-01:ERROR old" in shown


def test_a_hit_that_starts_with_a_date_is_not_made_a_context_line():
    text = "".join(f"logs/service/app.log:2024-01-0{n} ERROR\n" for n in (1, 2, 3))
    assert (
        compress(text).text
        == "logs/service/app.log:\n:2024-01-01 ERROR\n:2024-01-02 ERROR\n:2024-01-03 ERROR\n"
    )


def test_a_long_listing_states_its_usual_mode_and_date_once():
    assert compress(long_listing(1, 6)).text == snapshot("""\
src/part0:
total 48
[… entries that show no mode have "-rw-r--r-- 1 dev dev"; those with no date, "Mar 1 10:00"]
drwxr-xr-x 2 dev dev 4096 .
drwxr-xr-x 9 dev dev 4096 ..
100 file_0_0.py
137 file_0_1.py
174 file_0_2.py
211 file_0_3.py
248 file_0_4.py
285 file_0_5.py
""")


def test_a_cut_of_a_long_listing_shows_names_first():
    assert compress(long_listing(3, 12), budget=230).text == snapshot("""\
[… where only a name is shown, its details are omitted; so are totals, . and ..]
src/part0:
-rw-r--r-- 1 dev dev   100 Mar  1 10:00 file_0_0.py
file_0_1.py
file_0_2.py
file_0_3.py
[… 7 lines omitted]
-rw-r--r-- 1 dev dev   507 Mar  1 10:00 file_0_11.py

src/part1:
file_1_0.py
file_1_1.py
file_1_2.py
[… 8 lines omitted]
-rw-r--r-- 1 dev dev   508 Mar  1 10:00 file_1_11.py

src/part2:
file_2_0.py
file_2_1.py
file_2_2.py
[… 8 lines omitted]
-rw-r--r-- 1 dev dev   509 Mar  1 10:00 file_2_11.py\
""")


def test_an_entry_that_is_asked_for_keeps_its_details():
    shown = compress(long_listing(), query="How large is file_2_3.py?", budget=300).text
    assert "-rw-r--r-- 1 dev dev   213 Mar  1 10:00 file_2_3.py" in shown


@pytest.mark.parametrize("budget", [60, 120, 250])
@pytest.mark.parametrize("query", [None, "file_4_7", "part3"])
@pytest.mark.parametrize(
    "text",
    [
        long_listing(),
        "".join(f"/srv/shop/src/part{a}/file_{a}_{n}.py\n" for a in range(6) for n in range(12)),
        "".join(f"src/part{a}/cart.py:{n + 1}:open(file_{a}_{n})\n" for a in range(6) for n in range(12)),
        "".join(
            f"├── part{a}\n" + "".join(f"│   ├── file_{a}_{n}.py\n" for n in range(12)) for a in range(6)
        ),
    ],
    ids=["ls", "find", "grep", "tree"],
)
def test_a_name_in_a_cut_stays_under_its_owner(text, query, budget):
    shown = compress(text, query=query, budget=budget).text
    names = list(re.finditer(r"file_(\d)_", shown))
    assert names or budget == 60
    for name in names:
        assert re.findall(r"part(\d)", shown[: name.start()])[-1] == name[1]
