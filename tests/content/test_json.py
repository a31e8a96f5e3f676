import json
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from inline_snapshot import snapshot
from support import samples, table_form
from support.samples.envelopes import orders_with_items
from support.table_form import exactly

from tersely import InputError, compress, count_tokens, to_json
from tersely.content._codecs.tables.layout import Layout, if_shown_exactly
from tersely.content._codecs.tables.reader import decodes_to
from tersely.content._records.embedded import open_strings
from tersely.content._records.values import JsonParser

quick = settings(max_examples=400, derandomize=True, deadline=None, database=None)

AWKWARD = [
    *["", " ", "a", "b", "id", "a.b", "a|b", "a=b", "a: b", "[0]", "#", "(key)", "(value)", "(other fields)"],
    *[
        "1",
        "1.0",
        "-0",
        "1e5",
        "true",
        "null",
        '"',
        "{}",
        "x,y",
        "x:{}",
        "\n",
        "\t",
        "\\",
        "é",
        "\ud800",
        "\u2028",
    ],
    *["table of 2 rows", "columns", "more columns", "every row", '"""', "end of string", "[… 1 row omitted]"],
    *[
        "(parsed)",
        "(text after)",
        "unless a row says otherwise",
        "order of keys",
        "[*]",
        "NaN",
        "string holding JSON",
        "line\n" * 50,
        'line\n"""\n' * 30,
        json.dumps(samples.orders(5)),
    ],
]
strings = st.sampled_from(AWKWARD) | st.text(max_size=4)
keys = st.sampled_from(["a", "b", "c"]) | strings
values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-2, 2)
    | st.floats(allow_nan=False, allow_infinity=False)
    | strings,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(keys, inner, max_size=3)
        | st.lists(st.dictionaries(keys, inner, max_size=3), min_size=2, max_size=6)
        | st.dictionaries(keys, inner, max_size=3).map(lambda record: [record] * 5)
    ),
    max_leaves=25,
)


def anything(random, depth=2):
    if depth and random.random() < 0.4:
        fields = {
            random.choice(AWKWARD[:40]): anything(random, depth - 1) for _ in range(random.randint(0, 3))
        }
        return fields if random.random() < 0.6 else list(fields.values())
    return random.choice([None, True, 0, 1.5, random.choice(AWKWARD), random.choice(AWKWARD)])


def much_alike(random, depth=2):
    """Records that differ in few fields, as real ones do."""
    usual = {"a long name": "a long value " * 3} | {random.choice("abc"): anything(random) for _ in range(2)}
    inner = much_alike(random, depth - 1) if depth and random.random() < 0.5 else []
    style, has_id = random.choice([None, None, None, {}, {"indent": 2}]), random.random() < 0.5
    records = []
    for number in range(random.choice([2, 5, 12])):
        record = ({"id": number} if has_id else {}) | usual
        if random.random() < 0.15:
            record[random.choice([*usual, *AWKWARD[:8]])] = anything(random)
        if inner and random.random() < 0.95:
            record["items"] = inner[: random.randint(0, len(inner))]
        if random.random() < 0.02:
            record = dict(reversed(record.items()))
        records.append(record if style is None else {"body": json.dumps(record, **style)})
    return (
        random.choice([records, records, {f"k{n}": record for n, record in enumerate(records)}])
        if depth == 2
        else records
    )


@pytest.mark.parametrize("seed", range(40))
def test_records_that_are_much_alike_read_back(seed):
    records = much_alike(Random(seed))
    reads_back(records)
    reads_back({"text": json.dumps(records)})


@quick
@given(values)
def test_the_table_form_gives_back_every_value(value):
    reads_back(value)


def reads_back(value):
    text = json.dumps(value)
    parsed, layout = JsonParser().parse(text), Layout(if_shown_exactly)
    if form := "\n".join(layout.document(open_strings(parsed, exactly=True))):
        assert decodes_to([form], parsed, (), None, is_spelled=False)
        assert exactly(to_json(form)) == exactly(text)
        assert table_form.says(table_form.read(form)[0], exactly(text))
    if form := "\n".join(layout.document(open_strings(parsed, exactly=False))):
        assert table_form.says(table_form.read(form)[0], exactly(text))
    once = compress(text).text
    assert exactly(to_json(once)) == exactly(text)
    assert compress(once).text == once


@quick
@given(values, st.integers(30, 200), st.sampled_from([None, "a", "ord-1002"]))
def test_any_json_is_cut_within_its_budget(value, budget, query):
    result = compress(json.dumps(value), budget=budget, query=query)
    assert not result.warnings
    assert count_tokens(result.text) <= budget


@quick
@given(st.data())
def test_a_damaged_table_is_read_or_refused_clearly(data):
    form = compress(samples.json_text(4)).text
    at = data.draw(st.integers(0, len(form)))
    damaged = (
        form[:at]
        + data.draw(st.text('|{}[]":,.=\n#09', max_size=3))
        + form[at + data.draw(st.integers(0, 3)) :]
    )
    try:
        json.loads(to_json(damaged))
    except InputError as error:
        assert "line " in str(error)


def test_table_form():
    assert compress(samples.json_text(4)).text == snapshot("""\
total_count: 4
orders: table of 4 rows
every row: {status:paid,currency:EUR,ship.country:PT}
columns: id|total|ship.depot|tags
ord-1000|16.42|north|[meadow,meadow]
ord-1001|10.36|basin|[harbor,meadow]
ord-1002|43.21|knoll|[grove,meadow]
ord-1003|22.85|harbor|[amber,orchard]\
""")


def test_records_of_mixed_shape():
    events = [{"type": "view", "page": f"/p/{n}", "url": f"/p/{n}"} for n in range(8)]
    events[2] = {"type": "buy", "sku": "00420"}
    events[5] = {"type": "crash", "error": {"code": 7}}
    assert compress(json.dumps(events)).text == snapshot("""\
table of 8 rows
columns: type|page=url|(other fields)
view|/p/0|
view|/p/1|
buy||{sku:"00420"}
view|/p/3|
view|/p/4|
crash||{error.code:7}
view|/p/6|
view|/p/7|\
""")


def test_an_object_of_records_is_a_keyed_table():
    variants = {
        f"v{n}": {"colour": colour, "price": n}
        for n, colour in enumerate(["red", "tan", "sky", "ash", "fig"])
    }
    assert compress(json.dumps({"variants": variants})).text == snapshot("""\
variants: table of 5 keyed rows
columns: (key)|colour|price
v0|red|0
v1|tan|1
v2|sky|2
v3|ash|3
v4|fig|4\
""")


def test_a_wide_table_is_split_and_repeats_the_id():
    text = json.dumps([{"id": f"r{row}", **{f"c{n}": row * 100 + n for n in range(50)}} for row in range(6)])
    lines = compress(text).text.split("\n")[1:]
    assert max(line.count("|") + 1 for line in lines) <= 20
    assert [line.split("|")[0] for line in lines if "columns" not in line] == [f"r{n}" for n in range(6)] * 3
    assert exactly(to_json(compress(text).text)) == exactly(text)


def test_json_lines_come_back_as_json_lines():
    text = samples.json_lines()
    form = compress(text).text
    assert form.startswith("table of 60 JSON lines\n")
    assert list(map(exactly, to_json(form).splitlines())) == list(map(exactly, text.splitlines()))


@pytest.mark.parametrize("style", [{}, {"indent": 2}, {"separators": (",", ":")}])
def test_json_in_a_string_becomes_a_table_and_the_same_string_again(style):
    text = json.dumps({"status": 200, "body": json.dumps(samples.orders(), **style)})
    form = compress(text).text
    assert "table of 60 rows" in form
    assert json.loads(to_json(form)) == json.loads(text)


def test_digits_and_types_are_unchanged():
    record = (
        '{"id":12345678901234567891%d,"p":1.10,"big":1e400,"zip":"00420","s":"null","n":"7","u":"\\ud800"}'
    )
    text = "[" + ",".join(record % n for n in range(9)) + "]"
    form = compress(text).text
    assert form.startswith("table of")
    assert exactly(to_json(form)) == exactly(text)


def test_duplicate_keys_are_both_kept():
    text = json.dumps(samples.orders(9), indent=2).replace('"currency"', '"status"')
    pairs = {"object_pairs_hook": list}
    assert json.loads(to_json(compress(text).text), **pairs) == json.loads(text, **pairs)


def test_the_cheapest_form_wins():
    nested = '{"p":{"q":{"r":{"s":{"t":[1,{"u":2}]}}}}}'
    assert count_tokens(compress(nested).text) <= count_tokens(nested)
    assert compress("[\n  1,\n  2\n]").text == "[1,2]"


@pytest.mark.parametrize(
    "broken", [samples.json_text().replace("]\n}", "],\n}"), samples.json_text().replace("60", "NaN", 1)]
)
def test_faulty_json_is_not_repaired(broken):
    result = compress(broken)
    assert (result.text, result.kind) == (broken, "invalid-json")
    assert compress(broken, kind="json").warnings[0].code == "treated-as-text"


def test_matches_and_errors_go_first_and_totals_stay():
    assert compress(samples.json_text(), query="ord-1017", budget=160).text == snapshot("""\
total_count: 60
orders: table of 60 rows
every row: {currency:EUR,ship.country:PT}
columns: id|status|total|ship.depot|tags
ord-1000|paid|16.42|north|[meadow,meadow]
ord-1001|paid|10.36|basin|[harbor,meadow]
[… 15 of 60 rows omitted]
ord-1017|paid|47.57|grove|[inlet,north]
[… 23 of 60 rows omitted]
ord-1041|failed|50.91|meadow|[jetty,fjord]
[… 18 of 60 rows omitted]
[… omitted rows by status: paid (56)]\
""")


def test_an_outlier_is_kept():
    orders = samples.orders()
    orders[30]["total"] = 98000.5
    assert "98000.5" in compress(json.dumps(orders), budget=150).text


def test_columns_go_when_the_record_does_not_fit():
    records = [
        {"name": f"host-{n}", **{f"metric_{m}": n * m for m in range(300)}, "rack": n} for n in range(30)
    ]
    cut = compress(json.dumps(records), query="Which rack holds host-17?", budget=200).text
    header, *rows = cut.partition("columns: ")[2].split("\n")
    record = dict(
        zip(header.split("|"), next(r for r in rows if r.startswith("host-17|")).split("|"), strict=True)
    )
    assert record["rack"] == "17"
    assert "of 302 columns omitted]" in cut


def test_omitted_items_are_counted():
    text = json.dumps({"n": 90, "hosts": [f"h{n}" for n in range(90)]})
    assert compress(text, budget=50, query="h57").text == snapshot("""\
n: 90
hosts: list of 90 items
h0
h1
h2
h3
[… 53 of 90 items omitted]
h57
[… 32 of 90 items omitted]\
""")


def test_long_text_in_a_record_is_cut_inside():
    results = [
        {"title": "Tides", "body": samples.prose(1) * 20},
        {"title": "Travel", "body": samples.prose()},
    ]
    cut = compress(json.dumps({"results": results}), query="When does the ferry leave?", budget=120).text
    assert "results[1].title: Travel" in cut
    assert "It leaves at 06:45 daily." in cut


def test_a_table_can_be_cut_later():
    assert "ord-1017|" in compress(compress(samples.json_text()).text, query="ord-1017", budget=130).text


@pytest.mark.parametrize("text", ["", "plain words", compress(samples.json_text(), budget=100).text])
def test_to_json_refuses_what_is_not_lossless_json(text):
    with pytest.raises(InputError, match="neither JSON nor its lossless table form"):
        to_json(text)


def test_lists_of_records_in_a_list_share_one_table():
    legs = [{"flight": f"TP{n}", "gate": n % 3, "status": "on time"} for n in range(5)]
    journeys = [legs[:2], legs[2:3], legs[3:]]
    text = compress(json.dumps(journeys)).text
    assert json.loads(to_json(text)) == journeys
    assert text == snapshot("""\
table of 5 grouped rows
every row: {status:on time}
columns: (group)|flight|gate
1|TP0|0
1|TP1|1
2|TP2|2
3|TP3|0
3|TP4|1\
""")


def test_lists_of_records_in_rows_are_a_table_of_their_own():
    assert compress(json.dumps({"orders": orders_with_items(4)})).text == snapshot("""\
orders: table of 4 rows
columns: id
ord-1000
ord-1001
ord-1002
ord-1003
orders[*].items: table of 14 rows
every row: {currency:EUR,tax:{rate:0.23,included:true},warehouse:Porto}
columns: (parent row)|sku
ord-1000|meadow-0
ord-1000|meadow-0
ord-1001|harbor-1
ord-1001|meadow-1
ord-1001|harbor-1
ord-1001|meadow-1
ord-1002|grove-2
ord-1002|meadow-2
ord-1002|grove-2
ord-1002|meadow-2
ord-1002|grove-2
ord-1002|meadow-2
ord-1003|amber-3
ord-1003|orchard-3\
""")


def test_equal_rows_are_stated_once():
    text = json.dumps({"heights": [{"pixels": 21}] * 900, "columns": 3})
    assert compress(text).text == snapshot("""\
heights: table of 900 rows
every row: {pixels:21}
"columns": 3\
""")
    assert json.loads(to_json(compress(text).text)) == json.loads(text)
    with pytest.raises(InputError, match="too many rows"):
        to_json("table of 999999999 rows\nevery row: {a:1}")


def test_a_value_that_nearly_all_rows_have_is_stated_once():
    pods = [{"pod": f"web-{n}", "phase": "Running", "image": "shop/web:4.1.7"} for n in range(9)]
    pods[4] |= {"phase": "Failed", "image": "shop/web:4.2.0"}
    assert compress(json.dumps(pods)).text == snapshot("""\
table of 9 rows
unless a row says otherwise: {phase:Running,image:shop/web:4.1.7}
columns: pod|(other fields)
web-0|
web-1|
web-2|
web-3|
web-4|{phase:Failed,image:shop/web:4.2.0}
web-5|
web-6|
web-7|
web-8|\
""")


def test_a_key_that_each_record_repeats_is_stated_once():
    items = {order["id"]: order for order in samples.orders(5)}
    assert "\ncolumns: (key)=id|total|" in compress(json.dumps(items)).text
    reads_back(items)


@pytest.mark.parametrize(
    ("shape", "noun"), [(dict, "fields"), (lambda health: list(health.values()), "items")]
)
def test_the_odd_value_among_many_members_stays_and_the_others_are_counted(shape, noun):
    health = {f"host{n}": "draining" if n == 150 else "serving" for n in range(200)}
    shown, counts = compress(json.dumps(shape(health)), budget=110).text.rsplit("\n", 1)
    assert "draining" in shown
    assert counts == f"[… omitted {noun} by value: serving ({199 - shown.count('serving')})]"


@pytest.mark.parametrize("budget", [200, 400, 1500])
def test_a_failure_in_a_long_inner_list_stays_with_its_record(budget):
    def steps(job):
        return [{"n": job + n, "status": "failed" if (job, n) == (33, 20) else "ok"} for n in range(25)]

    cut = compress(json.dumps([{"id": f"job-{n}", "steps": steps(n)} for n in range(60)]), budget=budget).text
    assert "failed" in cut.split("job-33")[1].split("job-")[0]


def test_indented_records_in_a_row_are_read_as_json_lines():
    form = compress("\n".join(json.dumps(order, indent=2) for order in samples.orders()) + "\n").text
    assert form.startswith("table of 60 JSON lines\n")
    assert list(map(json.loads, to_json(form).split("\n"))) == samples.orders()


def test_unlike_documents_in_a_row_each_keep_their_own_form():
    text = "\n".join(json.dumps({name: samples.orders(8)}, indent=2) for name in ("a", "b", "c", "d"))
    assert "\nd: table of 8 rows\n" in compress(text).text
