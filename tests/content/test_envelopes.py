"""JSON and text inside strings, at any depth."""

import json

import pytest
from inline_snapshot import snapshot
from support import samples, table_form
from support.samples.envelopes import enveloped, orders_with_items
from support.table_form import exactly

from tersely import compress, count_tokens, to_json
from tersely.content import ParsedText, Read
from tersely.content._parsers import traits
from tersely.content._parsers.parse import Parser

ORDERS = samples.orders()
INNER = {
    "minified": json.dumps(ORDERS, separators=(",", ":")),
    "indented": json.dumps(ORDERS, indent=2) + "\n",
    "tabs and escapes": json.dumps([{**order, "city": "Évora 🧠"} for order in ORDERS], indent="\t"),
    "after a heading": f"### Result\n```json\n{samples.json_text()}\n```\nDone.",
    "two documents": f"Old: {json.dumps(ORDERS[:30])}\nNew: {json.dumps(ORDERS[30:])}",
    "lines": samples.json_lines(),
    "a string for each record": json.dumps([{"n": n, "body": json.dumps(o)} for n, o in enumerate(ORDERS)]),
    "three deep": enveloped(enveloped(samples.json_text())),
}


@pytest.mark.parametrize("inner", INNER.values(), ids=INNER)
@pytest.mark.parametrize("wrap", [enveloped, json.dumps])
def test_the_records_show_and_the_very_same_string_comes_back(wrap, inner):
    text = wrap(inner)
    form = compress(text).text
    assert json.loads(to_json(form)) == json.loads(text)
    assert table_form.says(table_form.read(form)[0], exactly(text))
    assert "\\" not in form.replace("\\n", "")
    assert form.count("EUR") <= 2
    assert (
        count_tokens(ParsedText(text, for_model=True).compress().text)
        <= count_tokens(form)
        < 0.5 * count_tokens(text)
    )


def test_a_content_block_for_each_record_makes_one_table():
    text = json.dumps([{"type": "text", "text": json.dumps(order, indent=2)} for order in ORDERS[:5]])
    assert ParsedText(text, for_model=True).compress().text == snapshot("""\
table of 5 rows
every row: {type:text,text:{(parsed):{status:paid,currency:EUR,ship.country:PT}}}
columns: text.(parsed).id|text.(parsed).total|text.(parsed).ship.depot|text.(parsed).tags
ord-1000|16.42|north|[meadow,meadow]
ord-1001|10.36|basin|[harbor,meadow]
ord-1002|43.21|knoll|[grove,meadow]
ord-1003|22.85|harbor|[amber,orchard]
ord-1004|76.04|grove|[jetty,meadow]\
""")


def test_constant_columns_in_a_string_are_stated_once_and_their_place_is_kept():
    assert compress(enveloped(samples.json_text(30))).text.split("\n")[:8] == snapshot(
        [
            "content[0].type: text",
            "content[0].text: string holding JSON (indented)",
            "total_count: 30",
            "orders: table of 30 rows",
            "order of keys: id|status|total|currency|ship.depot|ship.country|tags",
            "every row: {status:paid,currency:EUR,ship.country:PT}",
            "columns: id|total|ship.depot|tags",
            "ord-1000|16.42|north|[meadow,meadow]",
        ]
    )


def test_only_a_model_gets_a_table_from_a_string_that_could_not_be_written_again():
    text = enveloped(json.dumps(ORDERS, indent=3).replace("PT", "P\\/T"))
    assert json.loads(to_json(compress(text).text)) == json.loads(text)
    form = ParsedText(text, for_model=True).compress().text
    assert "table of 60 rows" in form
    assert table_form.says(table_form.read(form)[0], exactly(text))


@pytest.mark.parametrize("inner", [samples.csv_text(), samples.log(), "Status: 200\n" + samples.json_text()])
def test_for_a_model_inner_text_gets_the_form_that_it_would_get_alone(inner):
    alone = ParsedText(inner, for_model=True).compress().text
    assert alone != inner
    assert f'text: """\n{alone}\n"""' in ParsedText(enveloped(inner), for_model=True).compress().text


def test_text_is_shown_without_its_escapes():
    inner = 'def f():\n    """\n"""\n    C:\\tmp — naïve\u00a0"x"\n' * 20
    form = compress(enveloped(inner)).text
    assert f'text: """"\n{inner}\n""""' in form
    assert json.loads(to_json(form)) == json.loads(enveloped(inner))


def test_binary_data_keeps_its_escapes():
    assert "\0" not in ParsedText(enveloped("PK\x03\x04\0\n" * 100), for_model=True).compress().text


def test_strings_nested_without_end_are_left_at_some_depth():
    text = samples.json_text(3)
    for _ in range(30):
        text = '{"a":"' + text.replace("\\", "\\u005c").replace('"', "\\u0022").replace("\n", "") + '"}'
    assert not ParsedText(text, for_model=True).compress().warnings
    assert json.loads(to_json(compress(text).text)) == json.loads(text)


def unescaped(text):
    shown = ParsedText(text, for_model=True, files=[Read("notes.md")]).compress().text
    return shown if shown != text else None


@pytest.mark.parametrize("end", [None, -300])
def test_a_file_in_an_envelope_can_keep_its_own_lines(end):
    assert samples.json_text()[:-400] in unescaped(enveloped(samples.json_text())[:end])


def test_a_json_file_is_no_envelope():
    assert unescaped(samples.json_text()) is None
    assert unescaped(json.dumps({"orders": ORDERS, "note": "a line\n" * 50})) is None


@pytest.mark.parametrize("end", [None, -300])
@pytest.mark.parametrize(
    ("inner", "is_bulk", "is_exact"),
    [
        (samples.log(), True, False),
        ("PK\x03\x04\0" * 900, True, False),
        ("iVBORw0KGgo+/" * 900, True, False),
        (samples.json_text(), False, False),
        (samples.code(), False, True),
        ("".join(f"{n:6}\t{line}\n" for n, line in enumerate(samples.code().splitlines(), 1)), False, True),
    ],
    ids=["log", "zip", "base64", "records", "code", "numbered code"],
)
def test_an_envelope_counts_as_what_it_holds(inner, is_bulk, is_exact, end):
    block = Parser().parse(enveloped(inner)[:end])
    assert (traits.is_bulk(block), traits.holds_source(block)) == (is_bulk, is_exact)


def test_each_head_is_needed_to_the_end_of_what_stands_under_it():
    parsed = ParsedText(enveloped(json.dumps({"orders": orders_with_items(3)})))
    lines, last = parsed.compress().text.split("\n"), parsed.heading_spans()
    assert {lines[head][:30]: lines[end] for head, end in last.items()} == snapshot(
        {
            "content[0].text: string holdin": "end of string",
            "orders: table of 3 rows": "ord-1002|meadow-2",
            "order of keys: id|items": "ord-1002|meadow-2",
            "columns: id": "ord-1002",
            "orders[*].items: table of 12 r": "ord-1002|meadow-2",
            "order of keys: sku|currency|ta": "ord-1002|meadow-2",
            "every row: {currency:EUR,tax:{": "ord-1002|meadow-2",
            "columns: (parent row)|sku": "ord-1002|meadow-2",
        }
    )


def test_json_after_a_heading_in_a_string_is_cut_as_records():
    cut = compress(enveloped(INNER["after a heading"]), query="ord-1017", budget=220).text
    assert "\n### Result\n" in cut
    assert "\nord-1017|paid|" in cut
