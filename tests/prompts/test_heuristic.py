import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from inline_snapshot import snapshot
from support.help_centre import FACTS, PARAPHRASES, knows
from support.prompts import AFTER, BEFORE, FACT, FILLER, POLICY, codes, render

from tersely import count_tokens

MARKER = re.compile(r"\s*\[… [^\]]+\]\s*")
PROSE = " ".join(FILLER)
TABLE = "| Plan | Price |\n|---|---|\n" + "\n".join(f"| plan {n} | {n}0 |" for n in range(12))
LIST = "\n".join(f"- Step {n} comes next. It is easy." for n in range(8))
FENCE = "```python\n# Say it. Twice.\nprint(1)\n\nprint(1)\n```"
CODE = "def total(items):\n    # Add them up. Skip none.\n    return sum(items)\n\nprint(total([1, 2]))"
RECORDS = [{"id": n, "note": f"Refunds are slow. Case {n} is open."} for n in range(12)]


def squeeze(text, **options):
    block = json.dumps({"query": "When are refunds paid?"} | options)
    return render(
        f"context: {{inputs: [{{name: x, compression: {{heuristic: {block}}}}}]}}",
        "{{ x }}",
        variables={"x": text},
    )


def kept(text, **options):
    return squeeze(text, **options).prompt_template


def sentences(output):
    return re.findall(r"[^.\s][^.]*\.", MARKER.sub(" ", output))


def test_what_the_model_receives():
    assert kept(POLICY, max_sentences=3) == snapshot(
        "[… 15 sentences omitted] Shipping is free. "
        "Refunds are paid within 14 days. Gift cards are final. [… 15 sentences omitted]"
    )


def test_nothing_is_compressed_unless_asked():
    front = "compression: {heuristic: {query: refunds}, code: {}, thetokencompany: {model: bear-2}}"
    result = render(front, "{{ x }}", variables={"x": POLICY})
    assert (result.prompt_template, result.compression, result.warnings) == (POLICY, (), ())
    assert kept(POLICY, enabled=False) == POLICY


def test_min_tokens_is_a_threshold_and_a_floor():
    result = squeeze(POLICY, min_tokens=count_tokens(POLICY))
    assert (result.prompt_template, result.warnings) == (POLICY, ())
    assert 130 < count_tokens(kept(POLICY, min_tokens=150, target_reduction=1)) <= 150


@pytest.mark.parametrize("reduction", [0.2, 0.5, 0.8])
def test_target_reduction_is_met_on_a_long_text(reduction):
    text = "\n\n".join([POLICY, PROSE, PROSE])
    result = squeeze(text, target_reduction=reduction)
    assert reduction <= result.compression_summary.reduction_ratio < reduction + 0.05
    assert FACT in result.prompt_template


@pytest.mark.parametrize(("options", "count"), [({}, 10), *(({"max_sentences": n}, n) for n in (1, 2, 5))])
def test_max_sentences_is_a_cap(options, count):
    output = kept(POLICY, **options)
    assert len(sentences(output)) == count
    assert FACT in output


def test_neighbours_come_after_matches_and_before_the_rest():
    text = f"{POLICY} Staff must never share refunds data. {PROSE}"
    assert sentences(kept(text, max_sentences=2)) == [FACT, "Staff must never share refunds data."]
    assert sentences(kept(text, max_sentences=4))[:3] == [BEFORE, FACT, AFTER]
    for options in ({"preserve_neighbors": False}, {"mode": "balanced"}):
        assert not {BEFORE, AFTER} <= set(sentences(kept(text, max_sentences=4, **options)))


LIMIT = "This does not apply to hardware that was bought from a reseller or opened by anyone else at all."


@pytest.mark.parametrize("options", [{"max_sentences": 2}, {"max_sentences": 10}, {}])
def test_a_neighbour_stays_past_the_budget_while_there_are_slots(options):
    text = f"{PROSE} {BEFORE} {FACT} {LIMIT} {PROSE}"
    output = kept(text, min_tokens=20, target_reduction=1, **options)
    assert f"{FACT} {LIMIT}" in output
    assert len(sentences(output)) == min(3, options.get("max_sentences", 3))
    assert LIMIT not in kept(text, min_tokens=20, target_reduction=1, preserve_neighbors=False, **options)


def test_without_a_cap_many_matches_each_keep_their_neighbours_within_the_budget():
    text = " ".join(f"Refunds of kind {n} are paid soon. {LIMIT} {' '.join(FILLER[:3])}" for n in range(40))
    result = squeeze(text, target_reduction=0.8)
    assert (
        result.prompt_template.count("are paid soon.") == result.prompt_template.count(f"soon. {LIMIT}") > 5
    )
    assert result.compression_summary.reduction_ratio >= 0.8


def test_a_rule_outranks_other_unmatched_sentences():
    rule = "Visitors must sign the book."
    assert rule in kept(f"{POLICY} {rule} {PROSE}", max_sentences=4)


@pytest.mark.parametrize("query", ["zebra migration", "the of and"])
def test_low_confidence_leaves_the_text_unless_best_effort_is_accepted(query):
    result = squeeze(POLICY, query=query)
    assert (result.prompt_template, codes(result.warnings)) == (POLICY, ["POK031"])
    assert kept(POLICY, query=query, mode="balanced", fail_on_low_confidence=True) == POLICY
    for options in ({"mode": "balanced"}, {"fail_on_low_confidence": False}):
        assert len(sentences(kept(POLICY, query=query, **options))) == 10


def test_the_query_is_the_option_then_the_variable_then_the_system_instructions():
    def best(options, **variables):
        front = f"compression: {{heuristic: {{enabled: true, max_sentences: 1, {options}}}}}"
        return sentences(render(front, POLICY, "Explain gift cards.", variables=variables).prompt_template)

    assert best("query: refunds, query_variable: q", q="shipping") == [FACT]
    assert best("query_variable: q", q="shipping") == [BEFORE]
    assert best("query_variable: q") == best("") == [AFTER]


def test_a_bare_modifier_sees_the_question_or_the_system_instructions():
    variables = {"x": POLICY, "q": "How soon is a refund paid?"}
    assert FACT in render(template="{{ x | compress }}\n{{ q }}", variables=variables).prompt_template
    result = render(template="Context: {{ x | compress }}", system="Explain refunds.", variables=variables)
    assert FACT in result.prompt_template
    assert result.compression


def test_adjacent_repeats_go_but_opposites_stay():
    output = kept(
        f"{FACT} {FACT.upper()} {FACT} Refunds need x > 5. Refunds need x < 5. {PROSE}", max_sentences=3
    )
    assert output == snapshot(
        "Refunds are paid within 14 days. [… 2 repeated sentences omitted] "
        "Refunds need x > 5. Refunds need x < 5. [… 30 sentences omitted]"
    )


@pytest.mark.parametrize("block", [TABLE, LIST, FENCE, "| a | b |\n| c | d |"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_conservative_mode_keeps_structure_and_cuts_the_prose_around_it(block, newline):
    output = kept(f"{PROSE}\n\n{block}\n\n{POLICY}".replace("\n", newline), max_sentences=1)
    assert MARKER.split(output) == ["", block.replace("\n", newline), FACT, ""]


def test_balanced_mode_may_cut_a_table_but_keeps_its_header():
    output = kept(f"{TABLE}\n\n{PROSE}", query="plan 7", mode="balanced", max_sentences=1)
    assert output == snapshot("""\
| Plan | Price |
|---|---|
[… 7 of 12 rows omitted]
| plan 7 | 70 |
[… 4 of 12 rows, 30 sentences omitted]\
""")


@pytest.mark.parametrize("mode", ["conservative", "balanced"])
@pytest.mark.parametrize(
    "data",
    [
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        json.dumps(RECORDS)[:-9],
        "\n\n".join([CODE] * 5),
        FENCE,
    ],
)
def test_json_and_code_are_never_cut_as_prose(mode, data):
    assert kept(data, mode=mode, min_tokens=1, max_sentences=1) == data
    lines = "\n".join(FILLER)
    output = kept(f"{POLICY}\n\nPayload:\n{data}\n\n{lines}", mode=mode, max_sentences=1)
    assert data in output
    assert FILLER[7] not in output


def test_the_template_pass_leaves_toon_and_tags_whole():
    front = "compression: {heuristic: {enabled: true, query: gift, max_sentences: 1}}"
    result = render(
        front, "<policy>\n{{ a }}\n</policy>\n{{ b | toon }}", variables={"a": POLICY, "b": RECORDS[:2]}
    )
    assert result.prompt_template == snapshot("""\
<policy>
[… 17 sentences omitted] Gift cards are final. [… 15 sentences omitted]
</policy>
[2]{id,note}:
  0,Refunds are slow. Case 0 is open.
  1,Refunds are slow. Case 1 is open.\
""")


def test_lines_without_full_stops_are_chosen_one_by_one():
    text = POLICY.replace(". ", "\n")
    assert MARKER.split(kept(text, max_sentences=1)) == ["", FACT[:-1], ""]


def test_a_wrapped_sentence_stays_whole_with_its_heading():
    fact = "Refunds for every order that was placed in\nNorway are paid within 14 days."
    assert (
        MARKER.split(kept(f"{PROSE}\n\n## Money\n\n{fact}\n\n## Other\n\n{PROSE}", max_sentences=1))[1]
        == f"## Money\n\n{fact}"
    )


def test_the_best_sentence_is_kept_whole_past_the_budget():
    long = "Refunds cover " + ", ".join(f"part {n}" for n in range(60)) + "."
    assert long in kept(f"{long} {PROSE}", min_tokens=1, target_reduction=1)


def test_chinese_keeps_whole_sentences():
    text = "".join(f"第{n}号仓库今天天气很好。" for n in range(30)) + "退款不得超过三十天。请保留发票。"
    assert MARKER.split(kept(text, query="退款期限", max_sentences=1)) == ["", "退款不得超过三十天。", ""]


@pytest.mark.slow
@settings(max_examples=150)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(
                [*FILLER[:6], FACT, TABLE, LIST, FENCE, CODE, "# Title", '{"a": [', "\ud800", "\ufeff"]
            ),
            st.sampled_from([" ", "\n", "\n\n", "\r\n"]),
        ),
        max_size=25,
    ),
    st.sampled_from(["conservative", "balanced"]),
    st.integers(1, 6),
)
def test_output_is_never_larger_and_is_verbatim_between_markers(parts, mode, max_sentences):
    text = "".join(piece + gap for piece, gap in parts)
    output = kept(text, mode=mode, max_sentences=max_sentences, min_tokens=10)
    assert count_tokens(output) <= count_tokens(text)
    position = 0
    for piece in MARKER.split(output):
        position = text.index(piece, position) + len(piece)


def test_the_template_pass_leaves_an_inserted_table_of_data_whole():
    rows = "id,city,total\n" + "\n".join(f"{n},Oslo,{n}.50" for n in range(20))
    front = "compression: {heuristic: {enabled: true, query: refunds, max_sentences: 1}}"
    output = render(front, "{{ a }}\n\n{{ b }}", variables={"a": POLICY, "b": rows}).prompt_template
    assert MARKER.split(output) == ["", FACT, rows]


def test_absurdly_nested_json_is_left_with_a_warning():
    result = squeeze("[" * 5000 + "]" * 5000)
    assert (result.compression, codes(result.warnings)) == ((), ["POK031"])


def test_yaml_is_code_but_a_transcript_is_prose():
    settings = "".join(f"service{n}:\n  image: refunds:{n}\n  ports:\n    - 80\n" for n in range(20))
    assert kept(settings) == settings
    for ending in (".", ""):
        said = [sentence[:-1] + ending for sentence in (*FILLER, FACT)]
        transcript = "\n".join(f"{('user', 'agent')[n % 2]}: {line}" for n, line in enumerate(said))
        assert MARKER.split(kept(transcript, max_sentences=1)) == ["", f"user: {said[-1]}"]


def test_a_text_over_its_budget_that_cannot_be_cut_is_named():
    one_sentence = POLICY.replace(". ", " and ").lower()
    result = render(template="Refunds? {{ x | compress }}", variables={"x": one_sentence})
    assert (result.prompt_template, codes(result.warnings)) == (f"Refunds? {one_sentence}", ["POK031"])


HELP = " ".join(FACTS.values())
ASKED = "Policy: {{ policy | compress }}\nQuestion: {{ question }}"


@pytest.mark.parametrize("question", [*PARAPHRASES.values(), "Can I get a card payment reversed?"])
def test_a_weak_match_leaves_the_text_and_says_why(question):
    result = render("", ASKED, variables={"policy": HELP, "question": question})
    assert HELP in result.prompt_template
    assert codes(result.warnings) == ["POK031"]
    assert "compression was skipped, since no sentence matches the query" in result.warnings[0].message


def test_a_good_match_or_a_ranker_lets_it_cut():
    for question, ranker in [("How long do refunds take?", None), (PARAPHRASES["refunds"], knows("refunds"))]:
        result = render("", ASKED, variables={"policy": HELP, "question": question}, ranker=ranker)
        assert FACTS["refunds"] in result.prompt_template
        assert (HELP in result.prompt_template, result.warnings) == (False, ())


def test_a_failed_ranker_is_no_good_match():
    variables = {"policy": HELP, "question": PARAPHRASES["refunds"]}
    result = render("", ASKED, variables=variables, ranker=lambda query, passages: 1 / 0)
    assert HELP in result.prompt_template
    assert codes(result.warnings) == ["POK031", "ranker-failed"]
