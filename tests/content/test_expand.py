import json
import re

import pytest
from inline_snapshot import snapshot
from support import samples, table_form
from support.samples.envelopes import enveloped
from support.table_form import exactly

import tersely
from tersely import ConfigError, InputError, UnknownRefError, count_tokens
from tersely.content._expand.expand import expand_for_model


def expand(text, **options):
    store = tersely.MemoryStore()
    return tersely.expand(store, store.put(text), **options)


@pytest.mark.parametrize(
    ("lines", "shown"),
    [
        ("2", "b\r"),
        ("2-3", "b\r\nc"),
        ("3-", "c\nd"),
        ("3-99", "c\nd"),
        ("4,1", "a\n[… lines 2-3 omitted]\nd"),
    ],
)
def test_lines_come_back_exactly(lines, shown):
    assert expand("a\nb\r\nc\nd\n", lines=lines) == shown


def test_grep_gives_line_numbers():
    assert expand(samples.log(), grep="(?i)error|signing") == snapshot("""\
67:2026-03-01 10:01:06 INFO rotating the signing key
101:2026-03-01 10:01:40 ERROR disk /dev/sdb1 is read-only\
""")


@pytest.mark.parametrize("pattern", ["items[0]", "call("])
def test_grep_also_finds_a_pattern_as_plain_text(pattern):
    assert expand("other\nitems[0].call()\n", grep=pattern) == "2:items[0].call()"


def test_a_pattern_that_would_backtrack_for_ever_gets_its_answer():
    assert expand("a" * 50_000 + "!", grep="^(a+)+$") == "No line matches '^(a+)+$'."


@pytest.mark.parametrize(
    ("path", "shown"),
    [
        ("total_count", "60"),
        ("$.orders[17].id", "ord-1017"),
        ("orders.17.id", "ord-1017"),
        ('["orders"][-1].ship.country', "PT"),
        ("orders[1:3].id", '["ord-1001","ord-1002"]'),
    ],
)
@pytest.mark.parametrize("make", [samples.json_text, samples.wrapped])
def test_a_json_path(make, path, shown):
    assert expand(make(), path=path) == shown


def test_a_path_into_json_lines_and_into_a_string():
    assert json.loads(expand(samples.json_lines(), path="[*].id"))[59] == "ord-1059"
    assert expand(json.dumps({"body": '{"price": 1.10}'}), path="body.price") == "1.10"


def test_a_query_gives_the_best_parts_and_further_pages_give_others():
    first = expand(samples.prose(), query="ferry beyond the cedar", budget=100)
    second = expand(samples.prose(), query="ferry beyond the cedar", budget=100, page=2)
    assert "The ferry to the island" in first
    assert first.endswith("[… next: page=2]")
    assert "ferry" not in second
    assert "cedar" in second
    assert max(count_tokens(first), count_tokens(second)) <= 100


@pytest.mark.parametrize("text", [samples.log(), "x7" * 3000, "🧠中\ud800" * 500, " " * 30_000], ids=range(4))
def test_pages_hold_the_budget_and_join_up_to_the_original(text):
    pages = []
    while not pages or "next: page=" in pages[-1].rpartition("\n")[2]:
        pages.append(expand(text, page=len(pages) + 1, budget=150))
    assert max(map(count_tokens, pages)) <= 150
    assert "".join(page.rpartition("\n")[0] for page in pages) == text
    with pytest.raises(InputError, match=f"the last page is {len(pages)}"):
        expand(text, page=len(pages) + 1, budget=150)


def test_an_unknown_reference_says_to_run_the_tool_again():
    with pytest.raises(UnknownRefError, match="Run the tool again"):
        tersely.expand(tersely.MemoryStore(), "r000000000000000")


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"lines": "9-2"}, ConfigError, "Write them like"),
        ({"lines": "9000"}, InputError, "the text has"),
        ({"lines": "1", "grep": "a"}, ConfigError, "only one"),
        ({"page": 0}, ConfigError, "page must be"),
        ({"path": "orders[0].nope"}, InputError, "among the keys id, status"),
        ({"path": "orders[60]"}, InputError, "list of 60 items"),
        ({"path": "orders[x"}, ConfigError, "Cannot read the path"),
    ],
)
def test_a_wrong_request_says_what_to_do(options, error, message):
    with pytest.raises(error, match=message):
        expand(samples.json_text(), **options)


def test_grep_in_one_huge_line_shows_the_parts_around_each_match():
    store = tersely.MemoryStore()
    ref = store.put(json.dumps(samples.orders(2000)))
    found = tersely.expand(store, ref, grep="ord-(1500|2900)")
    assert re.fullmatch(r"1:\[… \d+ characters omitted\].*\[… \d+ characters omitted\]", found)
    assert len(found) < 1200
    for order in (samples.orders(2000)[500], samples.orders(2000)[1900]):
        assert json.dumps(order) in found


def rows_of(answer):
    return table_form.read(answer)[0]


@pytest.mark.parametrize(
    "wrap", [str, enveloped, json.dumps, lambda text: enveloped(enveloped("Result:\n" + text))]
)
def test_one_call_gives_all_rows_as_a_table_through_any_envelope(wrap):
    text = wrap(samples.json_text(400))
    answer = expand(text, path="orders")
    assert answer.startswith("table of 400 rows\n")
    assert rows_of(answer) == exactly(json.dumps(samples.orders(400)))
    assert expand(text, path="orders[7].id") == "ord-1007"
    assert "table of 400 rows" in expand(text, path="$")
    with pytest.raises(InputError, match="among the keys id, status"):
        expand(text, path="orders[0].nope")


def test_a_path_may_be_copied_from_the_table_form():
    assert expand(enveloped(samples.json_text()), path="content[0].text.(parsed).total_count") == "60"


def test_each_page_of_rows_has_the_header_and_whole_rows():
    pages, rows = [], []
    while not pages or "next: page=" in pages[-1]:
        pages.append(expand(samples.json_text(100), path="orders", page=len(pages) + 1, budget=400))
        lines = pages[-1].split("\n")
        assert lines[:3] == pages[0].split("\n")[:3]
        assert not rows or lines[3] == f"[… {len(rows)} rows on earlier pages]"
        rows += [line for line in lines if line.startswith("ord-")]
    assert len(pages) > 3
    assert max(map(count_tokens, pages)) <= 400
    assert rows == expand(samples.json_text(100), path="orders").split("\n")[3:]


@pytest.mark.parametrize("wrap", [str, enveloped])
def test_a_path_into_truncated_json_says_that_there_was_more(wrap):
    text = wrap(samples.json_text())
    text = text[: text.index("ord-1030") + 6] + "\n[truncated]"
    assert expand(text, path="orders[7].id") == "ord-1007"
    answer = expand(text, path="orders")
    assert answer.startswith("orders: table of the first 30 rows\n")
    assert answer.endswith('"ord-10\n[truncated]')
    assert expand(text, path="orders[-1].id").startswith("ord-1029\n[… already incomplete")
    with pytest.raises(InputError, match="already incomplete"):
        expand(text, path="orders[45]")


def test_a_text_at_a_path_comes_back_exactly():
    assert expand(enveloped(samples.log(20)), path="content[0].text") == samples.log(20)


def test_a_model_that_pages_through_json_hears_of_the_tables():
    store = tersely.MemoryStore()
    ref = store.put(enveloped(samples.json_text(200)))
    shown, _, footer = expand_for_model(store, ref).rpartition("\n")
    assert shown == tersely.expand(store, ref).rpartition("\n")[0]
    assert footer.startswith('[… path="$" gives all as tables] [… page 1 of ')
    assert "path=" not in expand_for_model(store, ref, page=2)
    assert "path=" not in expand_for_model(store, store.put(samples.log(900)))


@pytest.mark.parametrize("wrap", [str, enveloped])
def test_a_path_into_records_of_another_notation(wrap):
    text = wrap(repr({"orders": samples.orders()}))
    assert expand(text, path="orders[7].id") == "ord-1007"
    assert expand(text, path="orders[10:30]").startswith("table of 20 rows\n")


def test_a_path_into_broken_yaml_gives_no_half_record_as_whole():
    text = enveloped(
        "data:\n" + "".join(f"- id: {o['id']}\n  total: {o['total']}\n" for o in samples.orders())
    )
    answer = expand(text[: text.index("ord-1040") + 6] + "\n[truncated]", path="data")
    assert "ord-1039|" in answer
    assert "ord-10|" not in answer
    assert answer.endswith("the data may have had more than this]")


def test_a_path_into_data_that_still_parses_after_a_gap_says_that_there_may_be_more():
    whole = json.dumps({"jobs": [{"name": f"nightly build {n}", "ok": n < 5 or n > 95} for n in range(100)]})
    text = whole[: whole.index("build 5")] + "…900 tokens truncated…" + whole[whole.index("build 96") :]
    store = tersely.MemoryStore()
    assert len(json.loads(text)["jobs"]) == 9
    assert "incomplete" in tersely.expand(store, store.put(text), path="jobs").splitlines()[-1]
    assert "incomplete" not in tersely.expand(store, store.put(whole), path="jobs")
