import pytest
from support import samples

import tersely
from tersely import ConfigError, InputError, compress, count_tokens


@pytest.mark.parametrize("text", ["", " ", "\n\n", "\ud800", "[… 3 lines omitted]", "null", "{}"])
@pytest.mark.parametrize("budget", [None, 20])
def test_next_to_nothing_comes_back_as_it_is(text, budget):
    result = compress(text, budget=budget)
    assert (result.text, result.lossless, result.warnings) == (text, True, ())


def test_text_with_our_markers_gets_no_more_that_could_be_confused_with_them():
    text = "12:00:01 INFO waiting for the broker\n" * 20 + "[… same line 5 more times]\n"
    assert compress(text).text == text


def test_a_lone_surrogate_is_stored_and_shown():
    store = tersely.MemoryStore()
    text = samples.prose().replace("island", "isl\udc80nd")
    result = compress(text, query="ferry \udc80", budget=70, store=store)
    assert "isl\udc80nd" in result.text
    assert store.get(result.ref) == text


def test_binary_input_is_left_alone():
    text = bytes(range(256)).decode("utf-8", "replace") * 20
    result = compress(text, budget=50)
    assert (result.text, result.warnings[0].code) == (text, "binary")


def test_bytes_are_refused():
    with pytest.raises(InputError, match="not bytes"):
        compress(b"text")


@pytest.mark.parametrize(("character", "count"), [("x", 64 * 2**20 + 1), ("中", 22 * 2**20)])
def test_more_than_64_mb_is_refused(character, count):
    with pytest.raises(InputError, match="larger than 64 MB"):
        compress(character * count)


@pytest.mark.parametrize(
    "text",
    ["[" * 150 + "]" * 150, '{"a":' * 50_000 + "1" + "}" * 50_000, "<html>" + "<div>" * 20_000 + "deep"],
    ids=["lists", "objects", "elements"],
)
def test_absurd_nesting_is_treated_as_text(text):
    assert compress(text).text == text
    result = compress(text, budget=60)
    assert count_tokens(result.text) <= 60
    assert "nested more than" in result.warnings[0].message


def test_a_budget_too_small_for_a_marker_says_what_would_do():
    with pytest.raises(ConfigError, match=r"Use at least (\d+)") as caught:
        compress(samples.log(), budget=3)
    enough = int(str(caught.value).split()[-1].rstrip("."))
    assert compress(samples.log(), budget=enough).text == "[… lines 1-212 omitted]"


@pytest.mark.parametrize(
    "option",
    [
        {"budget": 0},
        {"budget": 1.5},
        {"budget": True},
        {"kind": "toml"},
        {"query": 3},
        {"store": {}},
        {"encoding": "x"},
    ],
)
def test_a_wrong_option_raises_and_is_named(option):
    with pytest.raises(ConfigError, match=next(iter(option))):
        compress("text", **option)


def test_the_budget_holds_in_another_encoding():
    cut = compress("第一号仓库位于城市北部。" * 99, budget=80, encoding="cl100k_base").text
    assert 60 < count_tokens(cut, encoding="cl100k_base") <= 80
