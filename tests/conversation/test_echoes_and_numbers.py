"""Numbered reads, echoes of a call, and passages that an earlier search returned."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from inline_snapshot import snapshot
from support.histories import history, notes, results, source

from tersely import ContextCompactor, MemoryStore, Pipeline, StableCompressor

READ = ("Read", {"file_path": "/srv/area.py"})
SETTINGS = json.dumps(
    {"name": "shop", "scripts": {"test": "jest", "lint": "eslint ."}, "private": True}, indent=2
)


def numbered(text, first=1, sign="\t"):
    return "\n".join(f"{n:6}{sign}{line}" for n, line in enumerate(text.split("\n"), first))


def sent(*calls, tools=()):
    definitions = [
        {
            "type": "function",
            "function": {"name": name, "parameters": {"properties": {key: {} for key in keys}}},
        }
        for name, *keys in tools
    ]
    body = StableCompressor().process_request({"messages": history(*calls), "tools": definitions}).body
    return results(body["messages"])


def counted_back(text):
    """As a model would: a line without a number has the next after that of the line above."""
    number, lines = 0, {}
    for line in text.split("\n")[1:]:
        own = re.match(r"(\d+)[\t→]", line)
        number = int(own[1]) if own else number + 1
        lines[number] = line[own.end() :] if own else line
    return lines


def test_a_read_shows_its_first_its_last_and_every_tenth_number():
    [text] = sent((*READ, numbered("\n".join(f"step_{n}()" for n in range(7, 33)), 7)))
    assert text == snapshot("""\
[… line numbers are shown only for the first, the last and every tenth line]
7	step_7()
step_8()
step_9()
10	step_10()
step_11()
step_12()
step_13()
step_14()
step_15()
step_16()
step_17()
step_18()
step_19()
20	step_20()
step_21()
step_22()
step_23()
step_24()
step_25()
step_26()
step_27()
step_28()
step_29()
30	step_30()
step_31()
32	step_32()\
""")


@given(
    st.lists(st.sampled_from(["", "\tx = 1", "7\tseven", "12: late", "  y"]), max_size=30),
    st.integers(1, 995),
    st.sampled_from("\t→"),
)
def test_every_line_can_be_counted_back(odd, first, sign):
    lines = [*source(8).split("\n"), *odd]
    [text] = sent((*READ, numbered("\n".join(lines), first, sign)))
    assert counted_back(text) == dict(enumerate(lines, first))


@pytest.mark.parametrize(
    ("call", "tools", "drops"),
    [
        (READ, [("Edit", "file_path", "old_string", "new_string")], True),
        (READ, [("Edit", "old_string"), ("replace_lines", "start_line", "end_line", "text")], False),
        (("read_file", {"path": "area.py"}), [("patch", "old_string", "new_string")], True),
        (("read_file", {"path": "area.py"}), [], False),
        (
            ("str_replace_editor", {"command": "view", "path": "a.py"}),
            [("str_replace_editor", "old_str", "insert_line")],
            False,
        ),
        (("bash", {"command": "cat -n area.py"}), [("Edit", "old_string", "new_string")], False),
    ],
)
def test_numbers_go_only_where_edits_surely_match_text(call, tools, drops):
    [text] = sent((*call, numbered(source(8))), tools=tools)
    assert ("\n7\t" not in text) == drops


def test_an_agent_that_has_edited_by_line_keeps_its_numbers():
    *_, text = sent(
        ("edit_file", {"path": "b.py", "line": 3, "text": "x"}, "Done."), (*READ, numbered(source(8)))
    )
    assert "\n7\t" in text


def test_a_pointer_into_a_sparse_read_quotes_what_is_on_show():
    first, second = sent(
        (*READ, numbered(source(12))),
        ("Read", {"file_path": "/srv/copy.py"}, numbered("import os\n" + source(12))),
    )
    pointer = re.search(r'now numbered.*from "(.*?)…?" to "(.*?)…?"\]', second)
    assert all(" ".join(first.split()).count(quote) == 1 for quote in pointer.groups())


@pytest.mark.parametrize("sign", ["\t", "→"])
def test_an_echo_of_the_call_becomes_a_pointer(sign):
    content = source(12)
    [text] = sent(
        ("Write", {"file_path": "/srv/area.py", "content": content}, f"Saved:\n{numbered(content, 1, sign)}")
    )
    assert re.search(
        r'^\[… \d+ lines, now numbered 1-\d+, as written in this call, from "import math" to', text, re.M
    )
    assert len(text) < len(content) / 2


def hits(*topics):
    pages = [{"url": f"https://docs.example/{t}", "content": notes(9, t).replace("\n", " ")} for t in topics]
    return json.dumps([page | {"score": len(topics) / (n + 1)} for n, page in enumerate(pages)])


SEARCHES = [
    ("search", {"query": "who runs the queue"}, hits("storage", "billing")),
    ("search", {"query": "mirror owners"}, hits("network", "billing", "sales")),
]


def test_a_passage_that_an_earlier_search_returned_becomes_a_pointer():
    first, second = sent(*SEARCHES)
    pointer = re.search(
        r'\[… (\d+) characters as last shown by search\(who runs the queue\), from "(.*?)" to "(.*?)"\]',
        second,
    )
    assert first.count(pointer[2]) == first.count(pointer[3]) == 1
    passage = first[first.index(pointer[2]) : first.index(pointer[3]) + len(pointer[3])]
    assert len(passage) == int(pointer[1])
    assert second.replace(pointer[0], passage) == sent(SEARCHES[1])[0]


def test_a_passage_comes_back_when_its_source_is_compacted_away():
    messages = history(
        ("log", {}, notes(300)), SEARCHES[0], ("log", {"n": 2}, notes(300, "audit")), SEARCHES[1]
    )
    kept = results(
        Pipeline(StableCompressor(), ContextCompactor(1500, reserve_tokens=100)).process(messages).messages
    )
    assert kept[-1] == sent(SEARCHES[1])[0]


@pytest.mark.parametrize(
    "call",
    [
        ("get_document", {"path": "package.json"}),
        ("blob", {"key": "apps/web/package.json"}),
        ("bash", {"command": "sops -d package.json"}),
        ("bash", {"command": "aws s3 cp s3://shop/package.json -"}),
    ],
)
def test_a_call_that_names_a_file_reads_it_whatever_its_name(call):
    assert sent((*call, SETTINGS)) == [SETTINGS]
    assert sent(("get_settings", {}, SETTINGS)) != [SETTINGS]


def test_a_result_whose_call_is_not_in_the_request_may_be_a_file():
    messages = [
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": SETTINGS}]}
    ]
    assert (
        StableCompressor().process_request({"messages": messages, "thread": "t1"}).body["messages"]
        == messages
    )


def with_store(*calls):
    return results(StableCompressor(MemoryStore()).process(history(*calls)).messages)


def entries(count):
    return "".join(
        f"2026-03-01 10:00:{n % 60:02} INFO request {n * 7919:x} of session {n * 104729:x} was served\n"
        for n in range(count)
    )


@pytest.mark.parametrize(
    "command", ["tail -n 90 app.log", "sed -n '400,489p' app.log", "cat app.log | head -90"]
)
def test_lines_that_were_picked_by_number_all_show(command):
    assert with_store(("bash", {"command": command}, entries(90))) == [entries(90)]
    assert "omitted" in with_store(("bash", {"command": "cat app.log"}, entries(90)))[0]


@pytest.mark.parametrize("wrap", [str, lambda text: json.dumps({"type": "text", "text": text})])
def test_each_file_of_one_read_follows_its_own_rule(wrap):
    text = f"api.log:\n{entries(3000)}\n---\nREADME.md:\n{notes(150)}\n"
    [shown] = with_store(("read_multiple_files", {"paths": ["api.log", "README.md"]}, wrap(text)))
    assert f"README.md:\n{notes(150)}" in shown
    assert shown.index("api.log:") < shown.index("omitted") < shown.index("README.md:")
    assert len(shown) < len(text) / 5
