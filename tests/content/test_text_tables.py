import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from inline_snapshot import snapshot
from support import line_reader
from support.column_form import read_columns
from support.samples.records import DRAWINGS, NAMES, aligned, markdown, order_rows, psql, psql_expanded

from tersely import compress, count_tokens
from tersely.content import Read, shrink

every_drawing = pytest.mark.parametrize("draw", DRAWINGS)
ODD_CELLS = [
    "",
    "a b",
    "a|b",
    '"x"',
    '"',
    "[k]",
    "{}",
    "007",
    "1.10",
    "null",
    "C++",
    "é",
    "a, b=c",
    "\\n",
    "-",
]


def read_back(text):
    lines = compress(text).text.split("\n")
    names, rows = read_columns(lines)
    if text.startswith("-[ RECORD"):
        assert [row.pop(0) for row in (names, *rows)] == ["RECORD", *map(str, range(1, len(rows) + 1))]
    return (names, rows), lines


@every_drawing
def test_a_table_reads_back_and_is_smaller(draw):
    text = draw(NAMES, order_rows())
    assert read_back(text)[0] == (NAMES, order_rows())
    assert count_tokens(compress(text).text) < 0.95 * count_tokens(text)


def test_odd_cells_and_any_order_of_columns_read_back():
    are_left = []

    @settings(max_examples=150, derandomize=True, deadline=None, database=None)
    @given(st.sampled_from(DRAWINGS), st.permutations(range(6)), st.data())
    def check(draw, order, data):
        table = [NAMES, *([*row[:4], "euro cents with tax", row[5]] for row in order_rows(20))]
        names, *rows = ([row[at] for at in order] for row in table)
        varying = [at for at in range(1, 6) if names[at] != "CURRENCY"]
        changes = st.tuples(st.integers(0, 19), st.sampled_from(varying), st.sampled_from(ODD_CELLS))
        for row, column, cell in data.draw(st.lists(changes, max_size=6)):
            rows[row][column] = cell
        text = draw(names, rows)
        are_left.append(compress(text).text == text)  # as a doubtful table is
        assert are_left[-1] or read_back(text)[0] == (names, rows)

    check()
    assert sum(are_left) < 0.1 * len(are_left)


def test_a_value_that_pushes_its_row_out_of_line_stays_in_its_column():
    rows = [
        ["root", str(n), "12345678901" if n == 9 else str(n * 90), "?", f"[worker/{n}]"] for n in range(30)
    ]
    rows[4][4], rows[5][4] = "sh -c  'a | b'", "  sleep 1"
    header = ["USER", "PID", "VSZ", "TTY", "COMMAND"]
    text = "".join("{:8} {:>5} {:>6} {}".format(*row).ljust(31) + f"{row[4]}\n" for row in (header, *rows))
    assert read_back(text)[0] == (header, rows)


def test_names_of_two_words_stay_whole():
    names = ["CONTAINER ID", "STATUS", "PORTS", "NOMINATED NODE"]
    rows = [[f"{n:012x}", f"Up {n} hours", "80/tcp" * (n % 2), "<none>"] for n in range(30)]
    assert read_back(aligned(names, rows))[0] == (names, rows)


def test_psql_cells_of_several_lines_and_leading_spaces():
    body = "".join(f" {n:>2} | first {n:<9}+| x{n}\n    |   second       | \n" for n in range(12))
    text = f" id |      body      | tag \n----+----------------+-----\n{body}(12 rows)\n"
    (_, rows), rest = read_back(text)
    assert (rows[3], rest) == (["3", "first 3\n  second", "x3"], ["(12 rows)", ""])


@pytest.mark.parametrize(
    "text",
    [
        psql(NAMES, order_rows()).replace("(60 rows)", "(59 rows)"),
        markdown(NAMES, order_rows()).replace("box 30", "a | b | c"),
        psql_expanded(NAMES, order_rows()).replace("box 30", "box\n30"),
        aligned(NAMES, order_rows()).replace("ord-1030   ", "ord-1030 was sent twice "),
        aligned(["Ada", "Paris", "Admin"], [[f"Bo{'b' * n}", "Rome", "Guest"] for n in range(20)]),
    ],
    ids=["wrong count", "bare bars", "broken value", "out of line", "no header"],
)
def test_a_table_whose_cells_are_uncertain_is_not_rewritten(text):
    assert "table of" not in compress(text).text


@every_drawing
def test_a_cut_shows_each_state_and_counts_the_rest_truly(draw):
    cut = compress(draw(NAMES, order_rows()), budget=220).text
    shown = Counter(re.findall(r"ord-.*\|(shipped|pending|failed)\b", cut, re.M))
    counted = re.findall(r"(\w+) \((\d+)\)", re.search(r"omitted rows by STATUS: .*", cut)[0])
    assert len(shown) == 3
    assert shown + Counter({state: int(n) for state, n in counted}) == Counter(r[2] for r in order_rows())


def test_what_a_cut_record_looks_like():
    assert compress(psql_expanded(NAMES, order_rows()), query="ord-1017", budget=190).text == snapshot("""\
table of 60 rows
every row: {CURRENCY:EUR}
columns: RECORD|ID|BUYER|STATUS|TOTAL|NOTE
1|ord-1000|buyer0@example.com|shipped|0.00|box 0
[… 7 of 60 rows omitted]
9|ord-1008|buyer56@example.com|pending|58.48|box 8
[… 8 of 60 rows omitted]
18|ord-1017|buyer119@example.com|pending|124.27|box 17
[… 23 of 60 rows omitted]
42|ord-1041|buyer287@example.com|failed|299.71|box 41
[… 18 of 60 rows omitted]
[… omitted rows by STATUS: shipped (52), pending (4)]\
""")


@every_drawing
def test_a_file_is_cut_by_its_own_rows_under_its_header(draw):
    text = draw(NAMES, order_rows(600))
    cut = shrink(text, query="ord-1417", budget=300, files=[Read("orders.txt")]).text
    assert {line for line in cut.split("\n") if not line.startswith("[… ")} <= set(text.split("\n"))
    assert all(word in cut for word in ("BUYER", "ord-1417", "buyer2919@"))


def test_each_of_two_tables_keeps_its_title_and_header():
    depots = [[f"depot{n}", str(n * 3)] for n in range(80)]
    text = f"Orders\n{psql(NAMES, order_rows())}Depots\n{psql(['depot', 'stock'], depots)}"
    cut = compress(text, query="depot77", budget=250).text
    assert re.search(r"Depots\ntable of 80 rows\ncolumns: depot\|stock\n(?:[\[d].*\n)*depot77\|231", cut)


@pytest.mark.parametrize("draw", [markdown, aligned])
@pytest.mark.parametrize("notice", ["... 200 more rows", "\n[Output truncated]"])
def test_a_table_that_was_cut_off_is_given_no_total(draw, notice):
    text = draw(NAMES, order_rows()).rstrip("\n") + "\n" + notice
    for shown in (compress(text).text, compress(text, budget=200).text):
        assert "table of the first 60 rows" in shown
        assert notice.strip() in shown


def test_a_row_that_was_cut_off_stays_as_it_came():
    text = markdown(NAMES, order_rows()).rstrip("\n")[:-5] + "... [truncated]"
    shown = compress(text).text
    assert "table of the first 59 rows" in shown
    assert shown.endswith("\n" + text.rpartition("\n")[2])


def test_dots_that_stand_for_rows_are_not_counted_as_one():
    rows = order_rows()
    rows[30] = ["..."] * len(NAMES)
    assert "table of" not in compress(aligned(NAMES, rows)).text


def vertical(notes, footer):
    rule = "*" * 27
    records = (f"{rule} {n}. row {rule}\n  id: {n}\nnote: {note}\n" for n, note in enumerate(notes, 1))
    return "".join(records) + footer


@pytest.mark.parametrize("at", [0, 5, 11])
@pytest.mark.parametrize("note", ["ok\nuntil noon", "ok\n\nlater: no", "ok" + "\nand so on" * 25, ""])
def test_a_value_of_several_lines_in_mysqls_vertical_layout_stays_whole(at, note):
    notes = [note if n == at else "ok" for n in range(12)]
    lines = compress(vertical(notes, "12 rows in set (0.00 sec)\n")).text.split("\n")
    assert [row[-1] for row in read_columns(lines)[1]] == notes


def test_a_last_value_whose_end_is_unknown_is_not_rewritten():
    assert "table of 12 rows" in compress(vertical(["ok"] * 12, "")).text
    assert "table of" not in compress(vertical(["ok"] * 12, "until noon\n")).text


HOSTS = [[f"cache-{n:02}", "healthy", "serving", f"{n + 2}h"] for n in range(25)]


@pytest.mark.parametrize(
    "text",
    [
        aligned(["queue", "degraded", "paused", "soon"], HOSTS),
        aligned(["queue", "down", "unknown", "never"], [[*row[:2], "40ms", row[3]] for row in HOSTS]),
        aligned(["QUEUE", "DOWN", "PAUSED", "NEVER"], [[cell.upper() for cell in row] for row in HOSTS]),
        "".join(",".join(row) + "\n" for row in (["queue", "down", "paused", "never"], *HOSTS)),
    ],
    ids=["one number", "two numbers", "capitals", "commas"],
)
def test_a_first_row_that_failed_is_no_header(text):
    assert line_reader.read_back(compress(text).text) == text


def test_a_header_in_small_letters_needs_two_signs():
    assert read_back(aligned(["name", "health", "role", "uptime"], HOSTS))[0][1] == HOSTS


@pytest.mark.parametrize(
    "more",
    [
        ["", "", "", "", "", "fragile"],
        ["", "and Bo", "", "net", "or USD", "fragile"],
        ["ord-2000", "", "", "", "", ""],
        ["(rush)", "", "", "", "", "box 9"],
    ],
)
def test_the_second_line_of_a_cell_is_not_counted_as_a_row(more):
    rows = order_rows(30)
    assert "table of" not in compress(markdown(NAMES, [*rows[:9], more, *rows[9:]])).text


def test_a_row_with_its_own_identifier_may_be_mostly_blank():
    rows = order_rows(30)
    rows[9][2:] = [""] * 4
    assert read_back(markdown(NAMES, rows))[0] == (NAMES, rows)


def test_the_name_of_an_index_is_not_counted_as_a_row():
    rows = [[f"depot-{n:<24}", f"{n}.50", str(n * 7)] for n in range(30)]
    assert "table of 30 rows" in compress(aligned(["", "rent", "stock"], rows)).text
    assert "table of" not in compress(aligned(["", "rent", "stock"], [["depot", "", ""], *rows])).text


def test_an_index_does_not_become_part_of_the_first_column():
    rows = "".join(f"{n:<2} {-10 - n}    {n + 100}    Lisbon by the sea\n" for n in range(30))
    assert "table of" not in compress(f"   low    top    city\n{rows}").text
