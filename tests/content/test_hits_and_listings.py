from inline_snapshot import snapshot
from support import samples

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
