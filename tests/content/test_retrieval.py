"""Retrieved documents in one budget, given apart or joined into one text."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from inline_snapshot import snapshot
from support.help_centre import FACTS, PARAPHRASES, chunk, knows, retrieved

import tersely
from tersely import compress, compress_documents, count_tokens

CHUNKS = list(retrieved().values())
MARKER = re.compile(r"\[… [^\]]+\]")
LOG = "\n".join(f"10:00:{n:02} INFO copied batch {n}" for n in range(60)) + "\nexit code 3"
ROWS = json.dumps([{"id": f"A-{n}", "total": n * 7} for n in range(60)], indent=2)
CODE = "\n\n".join(f"def step_{n}(x):\n    y = x + {n}\n    return y * 2" for n in range(20))


def total(result):
    return sum(map(count_tokens, result.texts))


def test_what_the_model_receives():
    result = compress_documents(
        [FACTS["pets"], *CHUNKS[3:5]], query="Are faulty devices repaired?", budget=40
    )
    assert result.texts == snapshot(
        [
            "",
            "",
            "[… 2 sentences omitted] Faulty devices are repaired free of charge for two years. "
            "Earlier wordings of part 5 are void. Regional offices hold a signed copy of part 5.",
        ]
    )
    assert result.compression_summary.output_tokens == total(result)


def test_documents_that_fit_stay_whole():
    result = compress_documents([CHUNKS[0], "", ROWS], query="refunds", budget=5000)
    assert result.texts == [CHUNKS[0], "", compress(ROWS).text]
    assert compress_documents([], query="refunds", budget=10).texts == []


@given(
    st.lists(
        st.sampled_from([*CHUNKS[:6], LOG, ROWS, CODE, "", " \n", "Short.", "没有句号" * 99]), max_size=9
    ),
    st.sampled_from([None, "", "refunds paid", "A-17", "step_7", "nothing alike"]),
    st.integers(1, 900),
    st.booleans(),
)
@settings(max_examples=150)
def test_the_budget_holds_and_each_text_keeps_its_place(texts, query, budget, has_store):
    store = tersely.MemoryStore() if has_store else None
    result = compress_documents(texts, query=query, budget=budget, store=store)
    assert total(result) <= budget
    for text, shown, ref in zip(texts, result.texts, result.refs, strict=True):
        whole = compress(text).text
        assert count_tokens(shown) <= count_tokens(whole)
        if shown and shown != whole:
            assert "[… " in shown
            assert ref is None or ref in shown
        if shown and text == LOG:
            assert "exit code 3" in shown
        if text in CHUNKS:
            assert all(part.strip() in text for part in MARKER.split(shown))
        if store and shown != whole:
            assert store.get(ref) == text


@pytest.mark.parametrize("topic", PARAPHRASES)
@pytest.mark.parametrize("budget", [60, 150, 300])
def test_where_words_say_little_the_order_decides(topic, budget):
    texts = list(retrieved(topic).values())
    assert compress_documents(texts, query=PARAPHRASES[topic], budget=budget).texts[0] == chunk(topic)


def test_a_clear_match_stays_however_late_its_document():
    result = compress_documents(CHUNKS, query="Are dogs on a lead welcome?", budget=100)
    assert FACTS["pets"] in result.texts[-1]


def test_a_ranker_finds_what_words_and_order_miss():
    ask = {"query": PARAPHRASES["pets"], "budget": 100}
    assert compress_documents(CHUNKS, **ask).texts[-1] == ""
    assert FACTS["pets"] in compress_documents(CHUNKS, **ask, ranker=knows("pets")).texts[-1]


def test_a_store_that_is_down_leaves_them_whole(tmp_path):
    store = tersely.RedisStore(f"unix://{tmp_path}/absent.sock")
    result = compress_documents(CHUNKS, query="refunds", budget=100, store=store)
    assert (result.texts, [warning.code for warning in result.warnings]) == (CHUNKS, ["store-failed"])


@pytest.mark.parametrize(
    ("texts", "budget", "error", "cause"),
    [
        ("one text", 50, tersely.InputError, "list of texts"),
        (["fine", None], 50, tersely.InputError, "NoneType"),
        (["fine"], None, tersely.ConfigError, "budget"),
        (["fine"], 0, tersely.ConfigError, "budget"),
    ],
)
def test_wrong_arguments_are_named(texts, budget, error, cause):
    with pytest.raises(error, match=cause):
        compress_documents(texts, query="refunds", budget=budget)


@pytest.mark.parametrize(
    ("layout", "between"),
    [
        ("[{n}] Source: {name}.md\n{text}", "\n\n"),
        ("[{n}] Source: {name}.md\n\n{text}", "\n\n"),
        ("Source: {name}.md\n{text}", "\n"),
        ("Source: {name}.md\n{text}", "\n---\n"),
        ("Document {n}: {name}.md\nscore: 0.{n}\n\n{text}", "\n\n---\n\n"),
        ('<document source="{name}.md">\n{text}\n</document>', "\n"),
        ("<document>\n<source>{name}.md</source>\n<content>\n{text}\n</content>\n</document>", "\n"),
        ("Source: {name}.md\n<content>{text}</content>", "\n\n"),
        ('<doc id="{name}.md">{text}</doc>', "\n"),
        ("## {name}.md\n\n{text}", "\n\n"),
        ("{text}\nSource: {name}.md", "\n\n"),
    ],
)
@pytest.mark.parametrize("topic", ["refunds", "hours", "pets"])
@pytest.mark.parametrize("budget", [120, 300])
def test_joined_chunks_keep_their_sources(layout, between, topic, budget):
    parts = [
        layout.format(n=n, name=name, text=text) for n, (name, text) in enumerate(retrieved().items(), 1)
    ]
    shown = compress(between.join(parts), query=FACTS[topic], budget=budget).text
    assert FACTS[topic] in shown
    sources = [(found.start(), found[1]) for found in re.finditer(r"(\w+)\.md", shown)]
    for found in re.finditer(r"part (\d+)|" + "|".join(map(re.escape, FACTS.values())), shown):
        own = next(name for name in FACTS if re.search(re.escape(found[0]) + r"(?!\d)", chunk(name)))
        if layout.startswith("{text}"):
            assert min(source for source in sources if source[0] > found.start())[1] == own
        else:
            assert max(source for source in sources if source[0] < found.start())[1] == own


@pytest.mark.parametrize("budget", [100, 300])
def test_chunks_as_records_keep_the_answer_and_its_source(budget):
    records = [{"index": n, "source": f"{name}.md", "text": chunk(name)} for n, name in enumerate(FACTS)]
    element = '<hit index="{index}">\n<source>{source}</source>\n<text>\n{text}\n</text>\n</hit>\n'
    for text in (
        json.dumps(records),
        f"<hits>\n{''.join(element.format(**each) for each in records)}</hits>",
    ):
        shown = compress(text, query="Are dogs welcome?", budget=budget).text
        assert FACTS["pets"] in shown
        assert "pets.md" in shown
