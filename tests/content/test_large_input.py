"""Past 20,000 units, short ones are grouped. What is asked for must survive, and the counts must hold."""

import json
import re

import pytest

from tersely import compress, count_tokens, to_json

MANY = 30_000


def omitted(text, noun):
    return sum(map(int, re.findall(rf"\[… (\d+) (?:of \d+ )?{noun}s? omitted", text)))


def test_rows():
    rows = [f"{n},{'failed' if n == 27_000 else 'ok'},EUR" for n in range(MANY)]
    text = compress("\n".join(["id,status,currency", *rows]), query="12345", budget=200).text
    shown = re.findall(r"^\d+,\w+$", text, re.M)
    assert text.startswith("[… every row also has currency=EUR]\nid,status\n")
    assert {"12345,ok", "27000,failed"} <= set(shown)
    assert len(shown) + omitted(text, "row") == MANY


def test_fields():
    text = compress(json.dumps({f"k{n}": n for n in range(MANY)}), query="k23456", budget=200).text
    shown = re.findall(r"^k\d+: \d+$", text, re.M)
    assert "k23456: 23456" in shown
    assert len(shown) + omitted(text, "field") == MANY


def test_sentences():
    story = "It is so. We go on. " * (MANY // 2) + "The ferry is late. It is so."
    text = compress(story, query="ferry", budget=100).text
    assert "The ferry is late." in text
    assert text.count(".") + omitted(text, "sentence") == MANY + 2


def test_the_lines_of_one_change():
    lines = "".join(f"+x = {n}\n" for n in range(MANY))
    text = compress(f"--- a\n+++ b\n@@ -0,0 +1,{MANY} @@\n{lines}", query="23456", budget=200).text
    assert "+x = 23456\n" in text
    assert text.count("+x") + omitted(text, "line") == MANY


@pytest.mark.parametrize("record", [lambda n: {f"k{n}": n}, lambda n: {"id": n, "seen": {f"k{n}": n}}])
def test_records_whose_keys_are_data(record):
    records = [record(n) for n in range(3000)]
    assert json.loads(to_json(compress(json.dumps(records)).text)) == records
    assert "k1234:1234" in compress(json.dumps(records), query="k1234", budget=200).text


def test_white_space_does_not_use_up_the_budget():
    text = compress("start" + " " * 1_000_000 + "end", budget=1000).text
    assert text == "start[… 1000000 characters omitted]end"


def test_white_space_before_a_gap_goes_with_it():
    text = "\f" * 60 + "The ferry is late again today. " * 50
    assert count_tokens(compress(text, budget=20).text) <= 20
