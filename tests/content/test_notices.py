"""Data that still parses though a notice says that some of it is missing."""

import json
import re

import pytest
import yaml
from inline_snapshot import snapshot
from support.samples.envelopes import enveloped
from support.samples.records import aligned, markdown

from tersely import compress, count_tokens, to_json
from tersely.content import ParsedText

MARK = "[… already incomplete when received"
TOTAL = re.compile(r"table of \d+ (?:rows|JSON lines)|every row also has")
PARCELS = [
    {"parcel": f"pkg-{n:03}", "grams": 7 * n, "state": "lost" if 30 <= n < 70 else "delivered on time"}
    for n in range(100)
]


def cells(records):
    return [name.upper() for name in records[0]], [list(map(str, record.values())) for record in records]


def csv(records):
    names, rows = cells(records)
    return "".join(",".join(row) + "\n" for row in (names, *rows))


def xml(records):
    rows = ('<item parcel="{parcel}" grams="{grams}" state="{state}"/>'.format(**r) for r in records)
    return f"<items>{''.join(rows)}</items>"


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def in_yaml(records):
    return yaml.safe_dump({"parcels": records}, sort_keys=False)


def in_markdown(records):
    return markdown(*cells(records))


def in_columns(records):
    return aligned(*cells(records))


def joined(text, notice):
    """Without the lost parcels: the two ends meet inside a name."""
    return text[: text.index("pkg-030") + 4] + notice + text[text.index("pkg-070") + 4 :]


def assert_no_total(text, marks=1):
    whole, cut = (ParsedText(text, for_model=True).compress(budget).text for budget in (None, 200))
    assert count_tokens(whole) < count_tokens(text)
    for shown in (whole, cut):
        assert shown.count(MARK) == marks
        assert not TOTAL.search(shown)
    assert ParsedText(whole, for_model=True).compress().text == whole


@pytest.mark.parametrize("write", [json.dumps, json_lines, repr, in_yaml, csv, xml])
@pytest.mark.parametrize("notice", ["…512 tokens truncated…", "...[omitted 9 kB]...", "(2400 more bytes)"])
def test_a_gap_inside_a_value(write, notice):
    assert_no_total(joined(write(PARCELS), notice))


@pytest.mark.parametrize("write", [json.dumps, json_lines, repr, in_yaml, csv, xml])
@pytest.mark.parametrize("notice", ["...[SECTION OMITTED]...", "(clipped)"])
def test_a_doubtful_gap_is_neither_stated_nor_denied(write, notice):
    assert_no_total(joined(write(PARCELS), notice), marks=0)


@pytest.mark.parametrize("write", [json.dumps, json_lines, repr, in_yaml, csv, xml, in_markdown, in_columns])
@pytest.mark.parametrize("at", [7, 99])
@pytest.mark.parametrize("words", ["Label (address is clipped) on top", "Name was... truncated by us"])
def test_a_sentence_in_a_value_is_no_notice(write, at, words):
    records = [parcel | {"state": words if n == at else "on its way"} for n, parcel in enumerate(PARCELS)]
    records = [{"site": "Porto north gate", **record} for record in records]
    shown = compress(write(records)).text
    assert TOTAL.search(shown) and "received" not in shown


def test_an_amount_inside_a_sentence_is_doubtful():
    records = [*PARCELS[:9], PARCELS[9] | {"state": "It said (40 lines omitted) and hung"}, *PARCELS[10:]]
    assert_no_total(json.dumps(records), marks=0)


@pytest.mark.parametrize("write", [json.dumps, json_lines, repr])
@pytest.mark.parametrize("line", ["... (log truncated)", "<steps omitted here>", "[40 lines omitted]"])
def test_a_notice_that_a_value_quotes_leaves_the_total(write, line):
    notes = (f"It printed:\n{line}\nand stopped" if n == 7 else f"door {n}" for n in range(100))
    shown = compress(
        write([parcel | {"note": note} for parcel, note in zip(PARCELS, notes, strict=True)])
    ).text
    assert TOTAL.search(shown) and "received" not in shown


@pytest.mark.parametrize("layout", ["{0}\n\n{1}", "{1}\n{0}\n"])
@pytest.mark.parametrize(
    "line", ["Showing 30 of 30 parcels", "Showing 1 to 30 of 30", "Showing all 30 of 30"]
)
def test_all_of_them_is_no_notice(layout, line):
    assert "table of 30 rows" in compress(layout.format(line, in_columns(PARCELS[:30]))).text


@pytest.mark.parametrize(
    "line", ["4f2a9c1 Mend truncated labels", "Cleanup: 12 records removed", "0 rows omitted"]
)
def test_the_words_of_another_command_do_not_make_rows_incomplete(line):
    shown = compress(f"{in_markdown(PARCELS[:30])}{line}\n").text
    assert "table of 30 " in shown and MARK not in shown


def test_a_gap_at_the_end_of_a_key():
    text = json.dumps(PARCELS)
    head, tail = text[: text.index('": 210,')], text[text.index('": 490,') :]
    assert_no_total(f"{head}[truncated]{tail}", marks=0)


def test_a_gap_in_json_that_a_string_holds():
    assert_no_total(enveloped(joined(json.dumps(PARCELS), "…512 tokens truncated…")))


def test_valid_json_with_a_gap_still_reads_back():
    text = joined(json.dumps([*PARCELS[28:31], *PARCELS[70:79]]), "…512 tokens truncated…")
    form = compress(text).text
    assert json.loads(to_json(form)) == json.loads(text)
    assert form.split("\n")[:3] == snapshot(
        [
            "[… already incomplete when received: the data may have had more than this]",
            "table of 11 received rows",
            "every row: {state:delivered on time}",
        ]
    )


@pytest.mark.parametrize("words", ["table of 3 rows", "[… every row also has x=1]"])
def test_words_like_ours_in_json_with_a_gap_are_not_reworded(words):
    text = joined(json.dumps({"log": f"{words}\n" * 30, "parcels": PARCELS}), "…512 tokens truncated…")
    form = compress(text).text
    assert json.loads(to_json(form)) == json.loads(text)
    assert "table of 60 rows" not in form


@pytest.mark.parametrize("write", [csv, in_markdown, in_columns])
@pytest.mark.parametrize(
    "notice",
    ["… +70 lines (press e to see them)", "[70 rows hidden]", "Showing 30 of 100", "Result too large"],
)
def test_a_notice_below_rows(write, notice):
    assert_no_total(f"{write(PARCELS[:30])}{notice}\n")


@pytest.mark.parametrize("notice", ["Note: the response was cut off after 2 kB", "# 70 more items"])
def test_a_notice_that_parses_as_yaml(notice):
    assert_no_total(f"{in_yaml(PARCELS[:30])}{notice}\n")


@pytest.mark.parametrize("write", [csv, in_columns, json_lines, in_yaml])
@pytest.mark.parametrize(
    "wrapping", ["<out>\n%s</out>\n<note>900 bytes elided</note>", "[truncated]\n```\n%s```"]
)
def test_a_notice_in_the_wrapping(write, wrapping):
    assert_no_total(wrapping % write(PARCELS[:30]))


@pytest.mark.parametrize("write", [csv, in_markdown, in_yaml])
def test_rows_in_a_string_that_was_cut_off(write):
    text = enveloped(write(PARCELS[70:] + PARCELS[:30]))
    assert_no_total(text[: text.index("pkg-029")] + "... [truncated]")


def test_a_closed_list_is_whole_whatever_stands_beside_it():
    form = compress(f"```json\n{json.dumps(PARCELS)}\n```\n[log truncated]").text
    assert "table of 100 rows" in form


@pytest.mark.parametrize(
    ("note", "times"),
    [
        ("The driver rang twice and then left it with a neighbour, who... [812 characters truncated]", 1),
        ("Left at the... (truncated)", 1),
        ("The driver …90 words omitted… and left", 12),
        ("The label was truncated by the printer", 1),
        ("Give a floor (may be omitted) and a door", 1),
    ],
)
def test_a_value_that_is_only_abridged_leaves_the_total(note, times):
    records = [parcel | {"note": note if n < times else f"door {n}"} for n, parcel in enumerate(PARCELS)]
    assert compress(json.dumps(records)).text.startswith("table of 100 rows\n")


@pytest.mark.parametrize(
    "text",
    [
        in_yaml(PARCELS) + "truncated: false\n",
        xml(PARCELS).replace("<items>", "<items><truncated>false</truncated>"),
    ],
    ids=["yaml", "xml"],
)
def test_a_flag_that_is_off_is_no_notice(text):
    assert "table of 100 rows" in compress(text).text
