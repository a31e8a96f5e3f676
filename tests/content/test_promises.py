"""The promises, on every kind of content and on damaged and spliced variants of each."""

import json
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.samples import SAMPLES

import tersely
from tersely import compress, count_tokens

quick = settings(max_examples=250, derandomize=True, deadline=None, database=None)
every_sample = pytest.mark.parametrize("name", SAMPLES)
TEXTS = [make() for make, _ in SAMPLES.values()]
MARKER = re.compile(r"\[… [^\n]*?\]")
ODDITIES = [
    "\r\n",
    "\r",
    "\n\n",
    "\ufeff",
    "\x1b[31m",
    "\ud800",
    "[… 3 lines omitted]",
    "```\n",
    '"',
    "\t",
    "中文。",
]


@st.composite
def texts(draw):
    def piece():
        text = draw(st.sampled_from(TEXTS))
        start = draw(st.just(0) | st.integers(0, len(text)))
        return text[start : draw(st.just(len(text)) | st.integers(start, len(text)))]

    text = "".join(piece() for _ in range(draw(st.integers(1, 2))))
    for oddity in draw(st.lists(st.sampled_from(ODDITIES) | st.text(max_size=8), max_size=3)):
        at = draw(st.integers(0, len(text)))
        text = text[:at] + oddity + text[at:]
    return text


options = st.fixed_dictionaries(
    {
        "budget": st.none() | st.integers(50, 1500),
        "query": st.sampled_from([None, "when does the ferry leave?", "ord-1017", "why did it fail"]),
        "kind": st.none() | st.sampled_from([None, *sorted({kind for _, kind in SAMPLES.values()})]),
    }
)


@quick
@given(texts(), options)
def test_never_larger_within_budget_recoverable_and_final(text, options):
    store = tersely.MemoryStore()
    result = compress(text, store=store, **options)
    size = count_tokens(result.text)

    assert [warning for warning in result.warnings if warning.code != "treated-as-text"] == []
    assert size < count_tokens(text) or result.text == text or size == count_tokens(text.lstrip("\ufeff"))
    assert size <= (options["budget"] or size)
    assert result.compression_summary.output_tokens == size
    if result.lossless:
        assert result.ref is None
    else:
        assert store.get(result.ref) == text
        assert result.text.endswith(f"[… full text: expand ref {result.ref}]")
    assert compress(result.text, store=store, **options).text == result.text


@every_sample
def test_nothing_is_cut_while_the_lossless_form_fits(name):
    text = SAMPLES[name][0]()
    lossless = compress(text).text
    assert compress(text, budget=count_tokens(lossless)).text == lossless
    assert not compress(text, budget=count_tokens(lossless) - 1).lossless


@every_sample
def test_the_kind_is_detected(name):
    make, kind = SAMPLES[name]
    assert compress(make()).kind == kind


@pytest.mark.parametrize("name", ["log", "pytest", "code", "settings"])
@pytest.mark.parametrize("budget", [40, 90, 200])
def test_shown_lines_and_marked_ranges_add_up_to_the_original(name, budget):
    lines = SAMPLES[name][0]().splitlines()
    rebuilt = []
    for line in compress("\n".join(lines), budget=budget, query="cedar").text.split("\n"):
        if gap := re.fullmatch(r"\[… lines? (\d+)-?(\d*) omitted\]", line):
            assert int(gap[1]) == len(rebuilt) + 1
            rebuilt += lines[int(gap[1]) - 1 : int(gap[2] or gap[1])]
        elif run := re.fullmatch(r"\[… same line (\d+) more times?\]", line):
            rebuilt += rebuilt[-1:] * int(run[1])
        elif not MARKER.fullmatch(line):
            rebuilt.append(line)
    assert rebuilt == lines


@pytest.mark.parametrize("budget", [40, 90, 200, 500])
def test_shown_and_counted_sentences_add_up_to_the_original(budget):
    text = SAMPLES["prose"][0]()
    sentences = re.findall(r"\S[^.]*\.", text)
    position = 0
    for piece in re.findall(r"\[… \d+ sentences? omitted\]|\S[^.]*\.", compress(text, budget=budget).text):
        if MARKER.fullmatch(piece):
            position += int(piece.split()[1])
        else:
            assert piece == sentences[position]
            position += 1
    assert position == len(sentences)


@every_sample
@pytest.mark.parametrize("budget", [None, 150])
def test_a_bom_or_crlf_gives_the_same_result(name, budget):
    text = SAMPLES[name][0]()
    clean = compress(text, budget=budget)
    assert compress("\ufeff" + text, budget=budget).text == clean.text
    windows = compress(text.replace("\n", "\r\n"), budget=budget)
    assert windows.kind == clean.kind
    if clean.text == text:
        assert windows.text == text.replace("\n", "\r\n")
    elif name != "code":
        assert windows.text == clean.text


def test_other_processes_give_the_same_bytes_offline_and_quietly():
    program = """
import json, socket, sys
socket.socket = None
import tersely
store = tersely.MemoryStore()
options = [{}, {"budget": 150}, {"budget": 300, "query": "cedar ferry"}]
print(json.dumps([tersely.compress(t, store=store, **o).text for t in json.load(sys.stdin) for o in options]))
"""
    runs = [
        subprocess.run(
            [sys.executable, "-c", program],
            input=json.dumps(TEXTS),
            env={"PYTHONHASHSEED": seed},
            capture_output=True,
            text=True,
            check=True,
        )
        for seed in ("1", "2")
    ]
    assert runs[0].stdout == runs[1].stdout
    assert len(json.loads(runs[0].stdout)) == 3 * len(TEXTS)
    assert runs[0].stderr == ""


def test_a_store_that_fails_leaves_the_input_unchanged(tmp_path):
    (tmp_path / "store.db").write_text("not a database, but long enough to be read as one" * 40)
    text = SAMPLES["log"][0]()
    result = compress(text, budget=100, store=tersely.SQLiteStore(tmp_path / "store.db"))
    assert (result.text, result.ref) == (text, None)
    assert result.warnings[0].code == "store-failed"
    assert "not a database" in result.warnings[0].message


def test_a_fault_of_ours_leaves_the_input_unchanged(monkeypatch):
    monkeypatch.setattr("tersely.content._parsed_text.select", lambda *_, **__: 1 / 0)
    text = SAMPLES["log"][0]()
    result = compress(text, budget=100)
    assert result.text == text
    assert "ZeroDivisionError" in result.warnings[0].message
