"""A caller's ranker beside the ranking by words, and the one that comes with tersely."""

import pickle
import subprocess
import sys
import threading

import pytest
from support.help_centre import FACTS, PARAPHRASES, knows, retrieved
from support.histories import history

import tersely
from tersely import compress, rankers
from tersely.content._cutting.ranking import meaning

TEXT = "\n\n".join(retrieved().values())
ASK = {"query": PARAPHRASES["pets"], "budget": 80}


def codes(result):
    return [warning.code for warning in result.warnings]


def test_a_ranker_finds_what_words_miss():
    assert FACTS["pets"] not in compress(TEXT, **ASK).text
    assert FACTS["pets"] in compress(TEXT, **ASK, ranker=knows("pets")).text


def test_what_words_find_clearly_stays_against_the_ranker():
    shown = compress(TEXT, query="When do gift vouchers expire?", budget=50, ranker=knows("pets")).text
    assert FACTS["vouchers"] in shown


@pytest.mark.parametrize(("scale", "shift"), [(100, 0), (20, -11), (0.01, 0.8)])
def test_the_scale_of_its_scores_does_not_matter(scale, shift):
    def scaled(query, passages):
        return (score * scale + shift for score in knows("pets")(query, passages))

    assert compress(TEXT, **ASK, ranker=scaled).text == compress(TEXT, **ASK, ranker=knows("pets")).text


@pytest.mark.parametrize(
    ("ranker", "cause"),
    [
        (lambda query, passages: {}["sk-secret"], "raised KeyError"),
        (lambda query, passages: [1.0], "a number for each"),
        (lambda query, passages: [float("nan")] * len(passages), "a number for each"),
        (lambda query, passages: None, "raised TypeError"),
    ],
)
def test_if_it_fails_words_decide(ranker, cause):
    result = compress(TEXT, **ASK, ranker=ranker)
    assert (result.text, codes(result)) == (compress(TEXT, **ASK).text, ["ranker-failed"])
    assert cause in result.warnings[0].message
    assert "sk-secret" not in result.warnings[0].message


def test_if_it_hangs_words_decide(monkeypatch):
    monkeypatch.setattr(meaning, "WAIT_SECONDS", 0.01)
    released = threading.Event()
    result = compress(TEXT, **ASK, ranker=lambda query, passages: released.wait())
    released.set()
    assert (result.text, codes(result)) == (compress(TEXT, **ASK).text, ["ranker-failed"])


def test_it_is_asked_only_for_a_cut_with_a_query_and_for_a_bounded_amount():
    asked = []

    def ranker(query, passages):
        asked.append(passages)
        return [0.0] * len(passages)

    compress(TEXT, query="pets", ranker=ranker)
    compress(TEXT, query="pets", budget=9000, ranker=ranker)
    compress(TEXT, budget=80, ranker=ranker)
    assert asked == []
    days = " ".join(f"On day {n} the team moved {n * 7} parcels to the north depot." for n in range(3000))
    compress(f"{days} {FACTS['pets']}", query="Is my puppy welcome?", budget=80, ranker=ranker)
    (passages,) = asked
    assert FACTS["pets"] in passages
    assert len(passages) <= 600


def test_what_is_no_plain_function_is_refused_at_once():
    async def later(query, passages): ...

    for ranker in ("local", later):
        with pytest.raises(tersely.ConfigError, match="plain function"):
            compress("Short.", ranker=ranker)
        with pytest.raises(tersely.ConfigError, match="plain function"):
            tersely.StableCompressor(ranker=ranker)


@pytest.mark.parametrize(
    "stage",
    [
        lambda **options: tersely.StableCompressor(tersely.MemoryStore(), result_budget=90, **options),
        lambda **options: tersely.CompressionManager(token_limit=100, **options),
    ],
)
def test_the_stages_take_one(stage):
    messages = history(("search", {}, TEXT), task=PARAPHRASES["pets"])
    assert FACTS["pets"] not in stage().process(messages).messages[-1]["content"]
    assert FACTS["pets"] in stage(ranker=knows("pets")).process(messages).messages[-1]["content"]
    assert "ranker-failed" in codes(stage(ranker=lambda query, passages: 1 / 0).process(messages))


def test_importing_the_rankers_loads_no_model_library():
    check = (
        "import sys, tersely; tersely.rankers.local; assert not {'fastembed', 'onnxruntime'} & {*sys.modules}"
    )
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(tersely.ConfigError, match=r"has no onnx/model\.onnx"):
        rankers.local(tmp_path)
    (tmp_path / "model.onnx").write_text("not a model")
    with pytest.raises(tersely.ConfigError, match="Cannot load the model"):
        rankers.local(tmp_path)


@pytest.fixture(scope="module")
def local():
    return rankers.local()


@pytest.mark.slow
@pytest.mark.parametrize("topic", PARAPHRASES)
def test_the_local_model_answers_a_question_in_other_words(local, topic):
    ask = {"query": PARAPHRASES[topic], "budget": 120, "ranker": local}
    assert FACTS[topic] in compress(TEXT, **ask).text
    last = list(retrieved(topic).values())[::-1]
    assert FACTS[topic] in tersely.compress_documents(last, **ask).texts[-1]


@pytest.mark.slow
def test_the_local_model_loads_from_a_folder_and_crosses_to_another_process(local):
    passages = [*FACTS.values(), "", "broken \ud800 text", "long " * 3000]
    scores = local("money back", passages)
    assert len(scores) == len(passages)
    assert rankers.local(local._folder)("money back", passages) == scores
    assert pickle.loads(pickle.dumps(local))("money back", passages) == scores


@pytest.mark.slow
def test_the_default_model_leaves_another_script_to_words(local):
    assert local("Когда вернут деньги?", ["Возврат за 14 дней.", "Собаки допускаются."]) == [0, 0]
