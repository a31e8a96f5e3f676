import json

import pytest
from inline_snapshot import snapshot
from support import samples

from tersely import compress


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
