"""Without a budget, texts that mean different things never give the same output."""

import json
import re
from dataclasses import dataclass

import pydantic
import pytest
import yaml
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from inline_snapshot import snapshot
from support import table_form
from support.line_reader import read_back
from support.samples import SAMPLES
from support.samples.records import junit

from tersely import compress, count_tokens
from tersely.content import ParsedText
from tersely.content._codecs.lines import encode
from tersely.content._codecs.tables import writer

TEXTS = {name: make() for name, (make, _) in SAMPLES.items()}
VALUE = re.compile(r"(?<![\w\\.\[])(?:[A-Za-z]{4,}|[1-9]\d*)(?![\w.])(?![\"']?[:=])")


def for_model(text, budget=None):
    return ParsedText(text, for_model=True).compress(budget).text


@settings(max_examples=400)
@given(st.sampled_from(sorted(TEXTS)), st.randoms(use_true_random=False), st.booleans())
def test_two_swapped_values_show(name, random, is_for_model):
    text = TEXTS[name]
    assume(name != "html" and len(values := list(VALUE.finditer(text))) > 1)
    one, other = sorted(random.sample(values, 2), key=re.Match.start)
    assume(one[0] != other[0])
    swapped = text[: one.start()] + other[0] + text[one.end() : other.start()] + one[0] + text[other.end() :]
    shorten = for_model if is_for_model else lambda each: compress(each).text
    assert shorten(swapped) != shorten(text)


def test_a_table_that_does_not_decode_back_is_not_used(monkeypatch):
    text = json.dumps([{"sku": f"s{n}", "left": n} for n in range(20)], indent=2)
    monkeypatch.setattr(
        writer,
        "_merge_equal",
        lambda columns: [(a.name, b.cells) for a, b in zip(columns, columns[::-1], strict=True)],
    )
    assert compress(text).text == json.dumps(json.loads(text), separators=(",", ":"))


def test_a_line_form_that_does_not_decode_back_is_not_used(monkeypatch):
    text = "".join(f"src/shop/cart.py:{n}:total += {n}\n" for n in range(1, 20))
    lossy = encode._FILES_OF_HITS._replace(encode=lambda lines: encode.files.state_files_once(lines)[:-1])
    monkeypatch.setattr(encode, "_FILES_OF_HITS", lossy)
    assert compress(text).text == text


def service_log(count):
    shapes = [
        "INFO gateway accepted a connection from 10.0.{n}.7 on the public port",
        "INFO scheduler handed job j-{n} to the worker pool",
        "DEBUG the cache for tenant t{n} was refreshed in {n}ms",
    ]
    return [f"2026-03-01 10:00:{n % 60:02} {shapes[n * n % 7 % 3].format(n=n)}" for n in range(count)]


def test_patterns_that_interleave_are_each_stated_once():
    lines = service_log(24)
    lines[3] = "2026-03-01 10:00:03 INFO a new licence was installed"
    lines[6:6] = [f"2026-03-01 10:00:05 ERROR the disk sd{n} of the archive host is full" for n in range(5)]
    text = "\n".join(lines)
    assert read_back(compress(text).text) == text
    assert "\n".join(compress(text).text.split("\n")[:16]) == snapshot("""\
[… below, a line such as A|x|y is pattern A with x and y in place of its {}s]
[… pattern A is "2026-03-01 {} INFO gateway accepted a connection from {} on the public port"]
[… pattern B is "2026-03-01 {} INFO scheduler handed job {} to the worker pool"]
[… pattern C is "2026-03-01 {} DEBUG the cache for tenant {} was refreshed in {}"]
A|10:00:00|10.0.0.7
B|10:00:01|j-1
B|10:00:02|j-2
2026-03-01 10:00:03 INFO a new licence was installed
C|10:00:04|t4|4ms
B|10:00:05|j-5
2026-03-01 10:00:05 ERROR the disk sd0 of the archive host is full
2026-03-01 10:00:05 ERROR the disk sd1 of the archive host is full
2026-03-01 10:00:05 ERROR the disk sd2 of the archive host is full
2026-03-01 10:00:05 ERROR the disk sd3 of the archive host is full
2026-03-01 10:00:05 ERROR the disk sd4 of the archive host is full
B|10:00:06|j-6\
""")


@pytest.mark.parametrize("odd", ["A|x|y", "B|7", "took {} and a|b"])
def test_a_line_that_looks_like_a_pattern_is_not_misread(odd):
    text = "\n".join([*service_log(40), odd])
    shown = compress(text).text
    assert shown.endswith("\n" + odd)
    assert "pattern A" not in shown or read_back(shown) == text


@pytest.mark.parametrize("end", ["", "\n"])
@pytest.mark.parametrize(
    "line", ["Instalment {n}/2027 25 GBP", "OBX|{n}|NM|BP||12{n}/80", "Week {n}/52 closed"]
)
def test_lines_with_a_fraction_that_end_in_cr_all_stay(line, end):
    text = "".join(line.format(n=n) + "\r" for n in range(1, 9)) + end
    assert compress(text).text.splitlines() == text.splitlines()


def test_a_frame_that_differs_in_more_than_its_progress_stays():
    frames = [f"[{n}/9] checking ... exit {int(n == 4)}" for n in range(1, 10)]
    shown = compress("".join("\r" + frame for frame in frames) + "\n").text
    assert shown.splitlines() == [frames[2], frames[3], frames[8]]


def test_bold_and_underlined_words_of_a_manual_page_stay_whole():
    def bold(word):
        return "".join(f"{letter}\b{letter}" for letter in word)

    page = "{}\n       ferry - book a crossing\n\n{}\n       ferry --seats 22 {}\n"
    underlined = "".join(f"_\b{letter}" for letter in "route")
    assert compress(page.format(bold("NAME"), bold("SYNOPSIS"), underlined)).text == page.format(
        "NAME", "SYNOPSIS", "route"
    )


def columns(widths, *rows):
    return "".join(
        "".join(format(cell, width) for cell, width in zip(row, widths, strict=True)) + "\n" for row in rows
    )


@pytest.mark.parametrize(
    "text",
    [
        columns(
            ["<8", "<21", ">7", ">6"],
            ["NAME", "STATUS", "SIZE", "CPU"],
            *([f"web{n}", "Exited (1) 3 days ago", f"{560 + n} MB", n] for n in range(12)),
        ),
        columns(
            ["<8", "<21", ">7", ">6"],
            ["NAME", "STATUS", "SIZE", "CPU"],
            *([f"web{n}", ["Up", "Exited (1) 3 days ago"][n % 2], f"{n**3 % 999} MB", n] for n in range(12)),
        ),
        columns(
            ["<5", ">7", ">7", ">7", ">20"],
            ["", "Total", "Cur", "Sec", "UTC"],
            *([f"sd{n}", n * 99, 0, n, "2026-03-01 10:00:00"] for n in range(12)),
        ),
        "NAME      CITY      AGE\n" + "".join(f"山田太郎{n % 10}   東京       {20 + n}\n" for n in range(12)),
    ],
    ids=["a size with a space", "sizes of many widths", "a date before a time", "wide characters"],
)
def test_columns_that_cannot_be_told_apart_are_no_table(text):
    assert "table of" not in compress(text).text


@pytest.mark.parametrize("space", [" ", "\n"])
def test_a_space_between_inline_elements_counts(space):
    def report(inside):
        return compress(
            "<r>" + "".join(f'<note id="{n}" by="kim">{inside}</note>' for n in range(20)) + "</r>"
        ).text

    assert report(f"<b>in</b>{space}<i>valid</i>") != report("<b>in</b><i>valid</i>")


def test_a_continued_line_of_a_bullet_list_keeps_its_break():
    def report(space):
        return compress(
            "".join(f"- Task: pack box {n}{space}with care\n  Owner: kim\n" for n in range(20))
        ).text

    assert report("\n    ") != report(" ")


def test_data_is_never_edited_to_mend_a_title():
    items = [{"name": "tray of 5 figs", "shelf": n, "note": "x" * 90} for n in range(6)]
    cut = compress(repr(items)[:-60] + "... [truncated]", budget=150).text
    assert "table of the first 5 rows" in cut
    assert "tray of 5 figs" in cut


def test_what_was_yaml_says_so():
    ports = [
        {"name": f"p{n}", "port": 8000 + n, "protocol": "TCP", "targetPort": 9000 + n} for n in range(30)
    ]
    text = yaml.safe_dump(
        {"kind": "Service", "metadata": {"name": "web", "zone": "a"}, "spec": {"ports": ports}}
    )
    assert for_model(text).startswith("[… read from YAML]\n")


@pytest.mark.parametrize("rows", [8, 200])
def test_an_example_in_a_document_stays_as_written(rows):
    example = json.dumps([{"event": f"stop{n}", "allow": True} for n in range(rows)], indent=2)
    text = f"# Hooks\n\nA hook answers with a list of events, one for each stop.\n\n```json\n{example}\n```\n"
    assert for_model(text) == text


ORDERS = [{"id": f"A-{n}", "status": "failed" if n == 37 else "paid", "total": n * 7} for n in range(60)]


@pytest.mark.parametrize(
    "text",
    [
        "id,status,total\r" + "".join("{id},{status},{total}\r".format(**order) for order in ORDERS),
        json.dumps(ORDERS, indent=2).replace('"total": 0', '"total": NaN'),
        json.dumps(ORDERS, indent=2).replace("}\n]", "},\n]"),
    ],
    ids=["CSV with CR", "NaN", "trailing comma"],
)
def test_a_file_as_programs_really_write_it_is_cut_by_records(text):
    assert re.search(r"^A-37.failed.259$", compress(text, budget=200).text, re.M)


@pytest.mark.parametrize("failures", [(3,), tuple(range(0, 60, 2))])
def test_xml_gets_the_smallest_form(failures):
    text = junit(60, failures)
    assert count_tokens(compress(text).text) <= count_tokens(compress(text, kind="text").text)


def test_words_of_our_notation_in_a_log_are_no_sign_of_it():
    text = "\n".join(service_log(40))
    assert (
        compress(text + "\nend of string expected").text == compress(text).text + "\nend of string expected"
    )


class Text(pydantic.BaseModel):
    type: str
    text: str


class Reply(pydantic.BaseModel):
    content: list[Text]
    is_error: bool


def printed(text):
    return str(Reply(content=[Text(type="text", text=text)], is_error=False))


def test_a_printed_model_is_opened_through_every_escape():
    envelope = json.dumps({"result": json.dumps(ORDERS[:5], indent=2)}, indent=2)
    assert for_model(printed(envelope)) == snapshot('''\
content=[Text(type='text', text="""
result: string holding JSON
table of 5 rows
every row: {status:paid}
columns: id|total
A-0|0
A-1|7
A-2|14
A-3|21
A-4|28
end of string
""")] is_error=False\
''')


def test_a_printed_model_that_was_truncated_gets_no_total():
    text = printed(json.dumps(ORDERS, indent=2))
    shown = for_model(text[: text.index("A-20")])
    assert "table of the first 20 rows" in shown
    assert shown.count("already incomplete") == 1


@settings(max_examples=100)
@given(st.lists(st.text("ab'\"\\\né東 \t", max_size=12), min_size=1, max_size=5))
def test_a_printed_string_reads_back(pieces):
    string = "".join(f"Line {n} says: {piece}.\n" for n in range(20) for piece in pieces)
    opened = re.fullmatch(r'(.*?text=)("{3,})\n(.*)\n\2(.*)', for_model(printed(string)), re.S)
    assert opened[1] + repr(read_back(opened[3])) + opened[4] == printed(string)


@dataclass
class Parcel:
    code: str
    grams: int


@dataclass
class Page:
    parcels: list
    cursor: str


def test_a_dataclass_is_opened():
    parcels = [Parcel(f"p-{n}", n * 30) for n in range(20)]
    shown = for_model(repr(Page(parcels, "c9")).replace("test_lossless.", ""))
    assert table_form.says(
        table_form.read(shown.removeprefix("[… read from Python]\n").replace("(class)", "class"))[0],
        table_form.exactly(
            json.dumps(
                {
                    "class": "Page",
                    "parcels": [{"class": "Parcel", **vars(p)} for p in parcels],
                    "cursor": "c9",
                }
            )
        ),
    )
