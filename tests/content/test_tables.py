import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from inline_snapshot import snapshot
from support import samples
from support.column_form import with_constants

from tersely import compress
from tersely.content import Read, shrink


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


def test_the_first_row_of_a_table_with_no_header_is_data():
    text = "A\tsrc/new.py\n" + "".join(
        f"M\tsrc/module_{letter}.py\n" for letter in "abcdefghijklmnopqrstuvwxyz"
    )
    assert compress(text, kind="csv").text == text


def test_a_record_is_found_by_a_key_that_few_have():
    records = [{"id": n, "spec": {"size": n % 7, "zone": f"z{n % 5}"}} for n in range(200)]
    for record in records[5::10]:
        record["spec"]["pinned"] = True
    records[133]["spec"]["quarantined"] = True
    assert "133" in compress(json.dumps(records), query="Which is quarantined?", budget=70).text


def csv_cells(line):
    return re.findall(r'("(?:[^"]|"")*"|[^,]*),', line + ",")


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.permutations(range(4)), st.lists(st.sampled_from(["", '""', "a", '"a,b"', '"a""b"']), min_size=1))
def test_csv_reads_back_with_its_order_and_its_quotes(order, notes):
    table = [["id", "country", "note", "total"]]
    table += [[f"n{n}", "Portugal", notes[n % len(notes)], str(n)] for n in range(30)]
    table = [[row[at] for at in order] for row in table]
    marker, *lines = compress("\n".join(map(",".join, table))).text.split("\n")
    header, *rows = map(csv_cells, lines)
    with_constants(marker.replace('\\"', '""').replace("(empty)", ""), header, rows)
    assert [header, *rows] == table


@pytest.mark.parametrize("between", ["", "\n", "\nDepots\n"])
@pytest.mark.parametrize(
    "header", ["depot,stock,staff", "depot,stock,staff,vans", "depot,stock,staff,vans,bays"]
)
def test_each_of_two_csv_tables_keeps_its_own_header(between, header):
    depots = "".join(f"depot{n}" + f",{n}" * header.count(",") + "\n" for n in range(90))
    cut = compress(f"{samples.csv_text()}{between}{header}\n{depots}", query="depot77", budget=130).text
    assert re.search(rf"\n{header}\n(?:[\[d].*\n)*depot77,77", cut)
    assert "of 90 rows" in cut


@pytest.mark.parametrize("name", ["status", "antwort"])
def test_the_one_success_among_failures_stays(name):
    rows = [f"job-{n},{200 if n == 700 else 502}" for n in range(1000)]
    cut = compress("\n".join([f"id,{name}", *rows]), budget=90).text
    assert "job-700,200" in cut
    assert f"omitted rows by {name}: 502 ({999 - cut.count(',502')})" in cut


def test_a_csv_file_is_cut_by_its_own_lines():
    text = samples.csv_text(200)
    cut = shrink(text, query="ord-1117", budget=150, files=[Read("orders.csv")]).text
    shown = [line for line in cut.split("\n") if not line.startswith("[… ")]
    assert set(shown) <= set(text.split("\n"))
    assert shown[0] == "id,depot,total,currency"
    assert "ord-1117" in cut


def test_rows_that_are_printed_lines_keep_the_crash():
    lines = [f"--- PASS: TestCart{n} (0.00s)\n" for n in range(200)]
    lines += [
        "fatal error: concurrent map writes\n",
        "\n",
        "goroutine 7 [running]:\n",
        "\t/app/cart.go:41 +0x2c\n",
    ]
    events = [json.dumps({"Seq": n, "Action": "output", "Output": line}) for n, line in enumerate(lines)]
    cut = compress("\n".join(events), budget=200).text
    assert "concurrent map writes" in cut
    assert "cart.go:41" in cut


@pytest.mark.parametrize("budget", range(70, 140, 6))
def test_a_failed_row_goes_before_the_counts_and_ordinary_rows(budget):
    orders = [{"id": f"A-{n}", "status": "failed" if n == 71 else "paid", "total": 3 * n} for n in range(90)]
    cut = compress(json.dumps(orders), query="What did A-40 cost?", budget=budget).text
    assert "A-40|paid|120" in cut
    assert "A-71|failed|213" in cut


def test_many_matches_do_not_hide_that_a_row_failed():
    orders = [{"id": f"A-{n}", "status": "failed" if n == 71 else "paid", "total": 3 * n} for n in range(90)]
    assert "failed" in compress(json.dumps(orders), query="status paid", budget=120).text


@pytest.mark.parametrize("footer", ["(90 rows)", "\n[Output truncated: 20 kB more]"])
def test_a_count_or_a_notice_below_separated_values_is_no_row(footer):
    text = "id|name|unit\n" + "".join(f"{n}|part {n}|kg\n" for n in range(90)) + footer + "\n"
    assert compress(text).text.endswith(f"\n89|part 89\n{footer}\n")
    cut = compress(text, budget=90).text
    assert "of 90 rows omitted" in cut
    assert cut.endswith(footer.strip())


def test_the_rules_of_a_drawn_table_are_not_counted_as_rows():
    rule = "+----+--------+\n"
    rows = "".join(f"| {n} | box {n} |\n" for n in range(10, 70)).replace("box 30", "box\n30")
    assert "rows omitted" not in compress(f"{rule}| id | name   |\n{rule}{rows}{rule}", budget=90).text


def test_a_name_is_no_failure():
    fruit = ["plum"] * 20 + ["cherry"] * 40
    rows = [{"id": n, "type": fruit[n], "status": "timed_out" if n == 50 else "done"} for n in range(60)]
    assert "timed_out" in compress(json.dumps(rows), budget=55).text
