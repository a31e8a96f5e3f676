"""JSON that was cut before it reached us."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from inline_snapshot import snapshot
from support import samples, table_form
from support.samples.envelopes import NOTICES, enveloped, orders_with_items
from support.table_form import exactly

from tersely import InputError, compress, count_tokens, to_json
from tersely.content import ParsedText

quick = settings(max_examples=80, derandomize=True, deadline=None, database=None)
MARK = "[… already incomplete when received"
DOCUMENTS = [
    {"total_count": 60, "orders": samples.orders(), "next": "c2Vj"},
    orders_with_items(),
    {"data": {"by_id": {order["id"]: order for order in samples.orders()}}},
    {"range": "A1:C200", "values": [[f"é{n}🧠", n, None] for n in range(200)]},
    {"pages": [{"number": n, "rows": samples.orders(20)} for n in range(3)]},
    {"sizes": {f"{n}.0.1": 7000 + n for n in range(300)}},
    {"history": [json.dumps(order) for order in samples.orders()]},
]
STYLES = [{}, {"indent": 2}, {"separators": (",", ":"), "ensure_ascii": False}]


@st.composite
def wholes(draw):
    text = json.dumps(draw(st.sampled_from(DOCUMENTS)), **draw(st.sampled_from(STYLES)))
    for _ in range(draw(st.integers(0, 2))):
        text = enveloped(text)
    return text


def words(text):
    """Of the part that is not near a cut, where half an escape may stand."""
    text = re.sub(r"\\+(?:u[0-9a-f]{4}|n)", " ", text)
    return set(re.findall(r"[A-Za-z0-9]{2,}", text))


@quick
@given(wholes(), st.floats(0.3, 0.95), st.sampled_from(NOTICES))
def test_a_cut_at_the_end_reads_back_as_the_start_of_the_data(whole, share, notice):
    head = whole[: int(share * len(whole))]
    result = compress(head + notice)
    assert not result.warnings
    assert notice.strip() in result.text
    assert words(head[:-12]) - words(head[-40:-12]) <= words(result.text)
    assert compress(result.text).text == result.text
    with pytest.raises(InputError):
        to_json(result.text)
    if "ord-" in head:  # what has no records may have no shorter form
        assert result.text.count(MARK) == 1
    if MARK in result.text:
        shown, rest = table_form.read(result.text)
        assert table_form.says(shown, exactly(whole), partly=True)
        assert "end of string" not in rest


@quick
@given(wholes(), st.floats(0.2, 0.45), st.floats(0.55, 0.8), st.sampled_from(NOTICES[2:]))
def test_a_cut_in_the_middle_loses_nothing_more(whole, start, end, notice):
    head, tail = whole[: int(start * len(whole))], whole[int(end * len(whole)) :]
    result = ParsedText(head + notice + tail, for_model=True).compress()
    assert not result.warnings
    assert words(notice) - {"Output"} <= words(result.text) or notice.strip() in result.text
    edges = words(head[-40:-12]) | words(tail[12:40])
    assert (words(head[:-12]) | words(tail[12:])) - edges <= words(result.text)
    assert ParsedText(result.text, for_model=True).compress().text == result.text


@quick
@given(wholes(), st.floats(0.3, 0.95), st.sampled_from(NOTICES), st.integers(150, 600))
def test_under_a_budget_the_marker_and_the_notice_stay(whole, share, notice, budget):
    result = compress(whole[: int(share * len(whole))] + notice, budget=budget)
    assert not result.warnings
    assert count_tokens(result.text) <= budget
    assert notice.strip() in result.text
    assert result.lossless or MARK in result.text


def test_the_broken_record_and_the_notice_are_as_they_came():
    text = json.dumps({"total_count": 60, "orders": samples.orders()})
    assert compress(text[: text.index("ord-1005") + 25] + "... [output truncated]").text == snapshot("""\
total_count: 60
orders: table of the first 5 rows
every row: {status:paid,currency:EUR,ship.country:PT}
columns: id|total|ship.depot|tags
ord-1000|16.42|north|[meadow,meadow]
ord-1001|10.36|basin|[harbor,meadow]
ord-1002|43.21|knoll|[grove,meadow]
ord-1003|22.85|harbor|[amber,orchard]
ord-1004|76.04|grove|[jetty,meadow]
[… already incomplete when received: the data is cut off inside orders, and the rest is shown as it came]
{"id": "ord-1005", "status": "pai... [output truncated]\
""")


@pytest.mark.parametrize("wrap", [str, enveloped])
def test_records_after_a_gap_are_a_table_with_no_path(wrap):
    text = wrap(json.dumps({"orders": samples.orders(), "next": None}))
    cut = text[: text.index("ord-1004") + 5] + "\n[4812 characters omitted]\n" + text[text.index("1055") :]
    form = compress(cut).text
    assert re.search(r"\norders: table of the first 4 rows\n", "\n" + form)
    assert '\n{"id": "ord-1\n[4812 characters omitted]\n1055", "status"' in form
    assert "\ntable of 4 further rows\n" in form
    assert "\nord-1059|" in form
    assert '], "next": null}' in form


def test_two_ends_that_meet_inside_strings_make_no_false_record():
    text = json.dumps(samples.orders())
    cut = text[: text.index("ord-1020") + 4] + "…900 tokens truncated…" + text[text.rindex("PT", 0, -900) :]
    form = compress(cut).text
    assert form.startswith("table of the first 20 rows\n")
    assert '\n{"id": "ord-…900 tokens truncated…PT"}' in form


@pytest.mark.parametrize("notice", NOTICES)
def test_json_lines(notice):
    text = samples.json_lines()
    form = compress(text[: text.index("ord-1030") + 6] + notice).text
    assert form.startswith("table of the first 30 JSON lines\n")
    assert form.partition(MARK)[2].partition("\n")[2].strip() == ('{"id": "ord-10' + notice).strip()


def test_json_lines_cut_between_lines():
    lines = samples.json_lines().splitlines()
    form = compress("\n".join([*lines[:20], "... 30 lines omitted ...", *lines[50:]])).text
    assert form.startswith("table of the first 20 JSON lines\n")
    assert "\n... 30 lines omitted ...\ntable of 10 further rows\n" in form


@pytest.mark.parametrize("wrapping", ["Result:\n%s", "<output>\n%s\n</output>", "Here:\n```json\n%s"])
def test_after_a_heading(wrapping):
    form = compress(wrapping % (samples.json_text()[:6000] + "\n[truncated]")).text
    assert form.startswith(wrapping.partition("%s")[0])
    assert "\norders: table of the first 2" in form
    assert "\n[truncated]" in form


def test_inside_a_whole_envelope_only_a_model_gets_the_table():
    text = enveloped(samples.json_text()[:6000] + "\n[truncated]")
    assert json.loads(to_json(compress(text).text)) == json.loads(text)
    assert "orders: table of the first 2" in ParsedText(text, for_model=True).compress().text


def test_text_in_a_broken_string_gets_its_own_form_but_its_last_record_does_not():
    text = enveloped(samples.csv_text(200))
    form = compress(text[: text.index("ord-1150") + 12] + " ...").text
    assert "EUR" not in form.partition("ord-1001")[2]
    assert form.partition(MARK)[2].partition("\n")[2] == text[text.index("ord-1150") :][:12] + " ..."


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"failed",', '"failed"'),
        ('"failed",', '"failed",,'),
        ('"failed"', "'failed'"),
        ('"failed"', "undefined"),
        ('"failed",', '"failed", // skipped for now'),
        ('"failed"', '"it "failed"... twice"'),
        ('"status": "failed"', 'status: "failed"'),
        ('"failed",', '"failed", "more": {'),
        ('"failed"', '"fai\nled"'),
    ],
)
def test_json_that_was_written_wrongly_is_not_called_incomplete(old, new):
    assert MARK not in ParsedText(samples.json_text().replace(old, new), for_model=True).compress().text


def test_it_is_cut_as_records():
    text = enveloped(json.dumps({"orders": samples.orders()}))
    cut = text[: text.index("ord-1050") + 5] + "\n\n(Too long: the rest is in /tmp/out.json)"
    assert compress(cut, query="ord-1017", budget=220).text == snapshot("""\
content[0].type: text
content[0].text: string holding JSON
orders: table of the first 50 rows
every row: {currency:EUR,ship.country:PT}
columns: id|status|total|ship.depot|tags
ord-1000|paid|16.42|north|[meadow,meadow]
ord-1001|paid|10.36|basin|[harbor,meadow]
[… 15 of 50 rows omitted]
ord-1017|paid|47.57|grove|[inlet,north]
[… 23 of 50 rows omitted]
ord-1041|failed|50.91|meadow|[jetty,fjord]
[… 8 of 50 rows omitted]
[… omitted rows by status: paid (46)]
[… already incomplete when received: the data is cut off inside orders, and the rest is shown as it came]
{"id": "ord-1
(Too long: the rest is in /tmp/out.json)\
""")


@pytest.mark.parametrize("cut", [slice(None), slice(9000)])
def test_a_model_reads_json_with_unescaped_quotes(cut):
    text = samples.json_text().replace('"EUR"', '"<b class="c">EUR</b>"')[cut]
    marker, _, form = ParsedText(text, for_model=True).compress().text.partition("\n")
    assert marker == "[… read from JSON that is not valid, as it has unescaped quotes in strings]"
    whole = samples.json_text().replace('"EUR"', json.dumps('<b class="c">EUR</b>'))
    assert table_form.says(table_form.read(form)[0], exactly(whole), partly=cut.stop is not None)


def test_nan_and_the_string_nan_stay_apart():
    rows = [{"reading": n, "level": [float("nan"), "NaN", 1.5][n % 3]} for n in range(30)]
    form = ParsedText(json.dumps(rows), for_model=True).compress().text
    assert form.startswith("[… read from JSON that is not valid, as it has NaN or Infinity]\n")
    assert '\n0|NaN\n1|"NaN"\n2|1.5\n' in form


def test_a_gap_after_which_the_brackets_close_too_early():
    text = json.dumps({"orders": samples.orders(), "next": "c2Vj"})
    cut = text[: text.index("ord-1020") + 4] + '…900 tokens truncated…x"}], "b": 1}], "next": "c2Vj"}'
    assert compress(cut).text.startswith("orders: table of the first 20 rows\n")


def test_the_marker_stands_at_a_gap_in_the_middle_of_a_text():
    text = enveloped(samples.prose() * 3)
    form = compress(text[:3000] + "\n[4812 characters omitted]\n" + text[-3000:]).text
    assert form.index(MARK) < form.index("[4812 characters omitted]")


@pytest.mark.parametrize("gap", ['{"id": "ord-…900 tokens truncated… "PT"}}', "[30 lines omitted]", "..."])
def test_json_lines_after_a_heading_with_a_gap(gap):
    lines = samples.json_lines().splitlines()
    form = compress("\n".join(["Output:", *lines[:20], gap, *lines[50:]])).text
    assert form.startswith("Output:\ntable of the first 20 JSON lines\n")
    assert f"\n{gap}\ntable of 10 further rows\n" in form


@pytest.mark.parametrize("line", ["Uploading...", "57 passed, 3 skipped"])
def test_other_output_after_json_lines_is_no_notice(line):
    assert compress(samples.json_lines() + line).text.startswith("table of 60 JSON lines\n")


def test_a_notice_in_brackets_where_a_value_was_due():
    text = samples.json_text()
    head, tail = text[: text.index('"ord-1020"')], text[text.index("1050") :]
    assert "\norders: table of the first 20 rows\n" in compress(head + NOTICES[-1] + tail).text


def test_white_space_does_not_decide_whether_a_key_is_a_notice():
    rows = [{"id": n, "kind": "page", **({"(body omitted)": False} if n == 7 else {})} for n in range(20)]
    assert compress(json.dumps(rows)).text == compress(json.dumps(rows, separators=(",", ":"))).text
