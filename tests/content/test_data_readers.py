"""Python literals, YAML and XML. What is read back is compared with what the real parser gives."""

import datetime
import json
import pprint
import re
from decimal import Decimal
from xml.etree import ElementTree

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from inline_snapshot import snapshot
from support import table_form
from support.column_form import read_columns
from support.samples.records import junit, python_dicts, yaml_list

from tersely import MemoryStore, compress, count_tokens, expand, to_json

quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)
LOOK_ALIKES = [
    "None",
    "True",
    "true",
    "null",
    "yes",
    "~",
    "1",
    "1.10",
    "0x1f",
    "2026-01-02",
    "Decimal('1.10')",
]
STRINGS = st.sampled_from(
    [*LOOK_ALIKES, "", " a", "a|b", "a\nb", "# no", "'", '"', "é東", "(1, 2)", "[1]", "<a>"]
)
SCALARS = STRINGS | st.sampled_from([None, True, False, 1, -2, 1.1, datetime.date(2026, 1, 2)])


def with_ids(values):
    return [{"identifier": n, "value": value, "place": f"shelf {n}"} for n, value in enumerate(values * 12)]


def value_cells(text, read_word):
    """The middle column. A quoted cell is a string, and any other is as its notation spells it."""
    lines = compress(text).text.split("\n")
    rows = lines[lines.index("columns: identifier|value|place") + 1 :]
    cells = [re.fullmatch(r"\d+\|(.*)\|shelf \d+", row)[1] for row in rows]
    return [json.loads(cell) if cell.startswith('"') else read_word(cell) for cell in cells]


def python_word(word):
    known = [None, True, False, 1, -2, 1.1, datetime.date(2026, 1, 2), Decimal("1.10"), (1, 2), b"x"]
    return next((value for value in known if repr(value) == word), word)


def yaml_word(word):
    value = word if word.startswith(("#", "'")) else yaml.safe_load(word)
    return word if isinstance(value, str) else value


@quick
@given(
    st.lists(
        SCALARS | st.sampled_from([Decimal("1.10"), (1, 2), b"x"]), min_size=2, max_size=5, unique_by=repr
    ),
    st.sampled_from([repr, lambda rows: pprint.pformat(rows, sort_dicts=False)]),
)
def test_python_values_read_back(values, write):
    assert repr(value_cells(write(with_ids(values)), python_word)) == repr(values * 12)


@quick
@given(st.lists(SCALARS, min_size=2, max_size=5, unique_by=repr))
def test_yaml_values_read_back(values):
    class NoAliases(yaml.SafeDumper):
        def ignore_aliases(self, data):
            return True

    text = yaml.dump(with_ids(values), Dumper=NoAliases, sort_keys=False, allow_unicode=True)
    assert repr(value_cells(text, yaml_word)) == repr(values * 12)


@pytest.mark.parametrize("write", [repr, lambda value: yaml.safe_dump(value, sort_keys=False)])
def test_nested_data_that_json_could_hold_reads_back_as_json(write):
    value = {
        "total": 30,
        "items": [{"id": n, "tags": ["a", f"b{n}"], "at": {"row": n % 4}} for n in range(30)],
    }
    marker, _, form = compress(write(value)).text.partition("\n")
    assert marker.startswith("[… read from ")
    assert table_form.read(form)[0] == table_form.exactly(json.dumps(value))
    assert json.loads(to_json(form)) == value


def test_data_that_differs_never_looks_the_same():
    rows = [{1: n} for n in range(40)], [{"1": n} for n in range(40)], [(n, "x") for n in range(40)]
    more = [[n, "x"] for n in range(40)], [{"tuple[0]": n, "tuple[1]": "x"} for n in range(40)]
    texts = [*map(repr, (*rows, *more)), repr(with_ids([None, 1])), json.dumps(with_ids(["None", 1]))]
    assert len({compress(text).text for text in texts}) == len(texts)


def test_tuples_objects_and_descriptions_keep_their_spelling():
    rows = ", ".join(f"Order(number={n}, state=<State.PAID: 1>, total=Decimal('{n}.10'))" for n in range(6))
    pairs = [(n, f"depot {n}", None) for n in range(3)]
    assert compress(f"Found:\n{{'orders': [{rows}], 'stock': {pairs}}}\nexit: 0").text == snapshot("""\
Found:
[… read from Python]
orders: table of 6 rows
every row: {(class):Order,state:<State.PAID: 1>}
columns: number|total
0|Decimal('0.10')
1|Decimal('1.10')
2|Decimal('2.10')
3|Decimal('3.10')
4|Decimal('4.10')
5|Decimal('5.10')
stock: table of 3 rows
every row: {tuple[2]:None}
columns: tuple[0]|tuple[1]
0|depot 0
1|depot 1
2|depot 2
[… end of that data]
exit: 0\
""")


def test_brackets_in_strings_do_not_end_an_item():
    rows = [{"id": n, "text": "}, {" * (n % 9), "parts": [{"a": n}, {"a": 0}]} for n in range(1500)]
    assert json.loads(to_json(compress(repr(rows)).text.partition("\n")[2])) == rows


def test_spaces_after_a_python_value_change_nothing():
    assert compress(python_dicts() + "  \n").text == compress(python_dicts()).text


def test_python_is_never_evaluated(tmp_path):
    call = f"open({str(tmp_path / 'made')!r}, 'w')"
    assert call in compress(python_dicts().replace("None", call, 1)).text
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    "text",
    [
        python_dicts().replace("}, ", "},  # checked\n", 1),
        python_dicts().replace("None", "price * 2", 1),
        python_dicts().replace("None", r"'\d'", 1),
        "ROWS = " + python_dicts(),
        "['a', " * 5000 + "]" * 5000,
        "name: ci\non: push\nsteps:\n  - uses: checkout\n  - run: make\n"
        "  - run: make test\n  - name: a\n    run: b\n",
        "a0: &a0 [x, x]\n" + "".join(f"a{n}:\n- k: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60)),
        yaml_list().replace("EUR", "!!python/name:os.getcwd", 1),
        '<config><db host="a" port="1"/><cache size="2"/><log level="info"/><!-- keep --></config>',
        '<!DOCTYPE r [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]><r>' + '<i a="&b;" b="1"/>' * 40 + "</r>",
        junit()[:-30],
    ],
    ids=lambda text: text[:12],
)
def test_programs_settings_aliases_and_entities_are_not_read_as_records(text):
    result = compress(text)
    assert ("table of" in result.text, result.warnings) == (False, ())


def test_yaml_comments_stay_with_their_field():
    text = (
        yaml_list(6).replace("7.31\n", "7.31  # né 東\n").replace("- ID: ord-1003", "# rush\n- ID: ord-1003")
    )
    assert compress(f"# export\n{text}# end\n").text == snapshot("""\
# export
[… read from YAML]
data: table of 6 rows
every row: {STATUS:shipped,CURRENCY:EUR}
columns: ID|BUYER|TOTAL|NOTE|(other fields)
ord-1000|buyer0@example.com|0.00|box 0|
ord-1001|buyer7@example.com|7.31|box 1|{(comment on TOTAL):# né 東}
ord-1002|buyer14@example.com|14.62|box 2|
ord-1003|buyer21@example.com|21.93|box 3|{(comment above ID):# rush}
ord-1004|buyer28@example.com|29.24|box 4|
ord-1005|buyer35@example.com|36.55|box 5|
[… end of that data]
# end\
""")


@quick
@given(st.lists(st.tuples(STRINGS.filter(bool), STRINGS.filter(bool)), min_size=1, max_size=4))
def test_xml_values_read_back(pairs):
    root = ElementTree.Element("stock")
    rows = [[label, str(n), text] for n, (label, text) in enumerate(pairs * 12)]
    for label, number, text in rows:
        item = ElementTree.SubElement(root, "item", label=label, number=number)
        ElementTree.SubElement(item, "description").text = text
    opening, *lines = compress(ElementTree.tostring(root, encoding="unicode")).text.split("\n")
    assert read_columns(lines) == (["@label", "@number", "description"], rows)
    assert [opening, *lines] == ["<stock>", "</stock>"]


def test_xml_keeps_comments_order_and_mixed_content():
    def outputs(*insides):
        items = "".join(f'<item number="{n}"><a>{n}</a><b>x</b></item>' for n in range(20))
        return [compress(f'<r><!-- top -->{items}<item number="20">{i}</item></r>').text for i in insides]

    found = outputs(
        "<a>1</a><b>x</b>", "<b>x</b><a>1</a>", "<a>1</a><!-- why --><b>x</b>", "<a>1</a>so<b>x</b>"
    )
    assert len(set(found)) == 4
    assert all(text.startswith("<r><!-- top -->\nitem elements: table of 20 rows") for text in found[2:])
    assert "<!-- why -->" in found[2]


def test_a_junit_report_shrinks_and_keeps_its_traces_as_they_are():
    form = compress(junit()).text
    assert all(failure in form for failure in re.findall("<failure.*?</failure>", junit(), re.S))
    assert count_tokens(form) < 0.7 * count_tokens(junit())


@pytest.mark.parametrize("suites", [1, 20])
def test_every_failure_is_named_before_any_is_explained(suites):
    cut = compress(junit(400, (33, 171, 399), suites), budget=450).text
    for n in (33, 171, 399):
        assert re.search(rf"test_total\[{n}\].*failure\n(?:\[….*\n)?  failure: assert 0 == {n}\n", cut)


PEOPLE = [{"id": n, "name": f"user (no. {n}", "tags": [{"a": n}, {"a": None}]} for n in range(40)]


@pytest.mark.parametrize("write", [repr, pprint.pformat, lambda rows: "\n".join(map(repr, rows))])
@pytest.mark.parametrize("notice", ["... [truncated]", "\n\nOutput truncated at 2000 characters."])
def test_python_that_was_cut_off_keeps_its_broken_item_and_gets_no_total(write, notice):
    text = write(PEOPLE)
    text = text[: text.index("no. 30")] + notice
    store = MemoryStore()
    whole, cut = compress(text), compress(text, budget=150, store=store)
    for shown in (whole.text, cut.text):
        assert "table of the first 30 rows" in shown
        assert "already incomplete" in shown
    assert whole.text.endswith("\n{'id': 30, 'name': 'user (" + notice)
    assert "already incomplete" in expand(store, cut.ref, path="[*].id")


@pytest.mark.parametrize(
    "text",
    [
        repr(PEOPLE)[:-1] + ", ...]",
        yaml.dump([{"id": n, "to": "Rome"} for n in range(40)])[:-2] + "... [truncated]",
    ],
)
def test_data_that_had_more_records_is_not_counted_as_whole(text):
    assert not re.search(r"table of \d", compress(text).text)


@pytest.mark.parametrize("notice", ["", "... [truncated]", "\n\n[Output truncated]"])
def test_a_python_list_in_an_envelope_that_was_cut_off_is_read(notice):
    text = json.dumps({"content": [{"type": "text", "text": repr(PEOPLE)}]})
    text = text[: text.index("no. 30")] + notice
    store = MemoryStore()
    whole, cut = compress(text), compress(text, budget=170, store=store)
    for shown in (whole.text, cut.text):
        assert "table of the first 30 rows" in shown
        assert shown.count("already incomplete") == 1
        assert notice.strip(". \n") in shown
    assert expand(store, cut.ref, path="[3].name") == "user (no. 3"


@pytest.mark.parametrize(
    "line",
    [
        "Room: #ops-{n}",
        "Room:  # ops {n}",
        "Topic: Undo #{n} today",
        "Topic: Undo  #{n}",
        "Greeting: {{guest{n}}}",
    ],
)
def test_a_bulleted_list_is_not_misread_as_yaml(line):
    text = "".join(f"- Number: {n}\n  {line.format(n=n)}\n  Floor: second\n  Open: true\n" for n in range(20))
    assert all(line.format(n=n) in compress(text).text for n in range(20))


@pytest.mark.parametrize(
    ("written", "cell"),
    [
        ("4 # at most", "4 # at most"),
        ("Count the # of seats", "Count the # of seats"),
        ("'4 # at most'", '"4 # at most"'),
        ("'four' # at most", "four|# at most"),
    ],
)
def test_a_hash_after_one_space_stays_beside_its_value(written, cell):
    text = "".join(f"- room: r{n}\n  floor: two\n  seats: {written if n == 3 else n}\n" for n in range(20))
    assert f"r3|{cell}" in compress(text).text.split("\n")


@pytest.mark.parametrize("between", ["## Closed\n", "\n# Closed\n"])
def test_the_rows_of_two_sections_are_not_counted_under_the_first_heading(between):
    items = [f"- Number: {n}\n  Floor: second\n  Owner: Ada\n" for n in range(20)]
    assert "of 20 rows" not in compress("".join(["# Open\n", *items[:9], between, *items[9:]])).text


@pytest.mark.parametrize(
    ("inside", "cell"),
    [
        ("<skipped/>", "<skipped/>"),
        ("<skipped><![CDATA[]]></skipped>", "<skipped/>"),
        ('<skipped message=""/>', '<skipped message=""/>'),
        ("<skipped> </skipped>", "<skipped> </skipped>"),
    ],
)
def test_an_empty_element_shows_that_it_is_there(inside, cell):
    def report(inside):
        cases = (f'<testcase name="pays{n}" time="{n}">{inside * (n % 2)}</testcase>' for n in range(30))
        return compress(f"<testsuite>{''.join(cases)}</testsuite>").text

    names, rows = read_columns(report(inside).split("\n")[1:])
    assert (names[-1], [row[-1] for row in rows]) == ("skipped", ["", cell] * 15)
    assert report(f"<skipped>{cell.replace('<', '&lt;')}</skipped>") != report(inside)


@pytest.mark.parametrize("count", [30, 900])
def test_json_in_a_printed_object_is_read(count):
    held = json.dumps([{"id": n, "name": f"it's {n}", "left": None} for n in range(count)], indent=2)
    opening, *form, closing = compress(f"[Block(kind='text', text={held!r})]").text.split("\n")
    assert (opening, closing) == ('[Block(kind=\'text\', text="""', '""")]')
    assert json.loads(to_json("\n".join(form))) == json.loads(held)
