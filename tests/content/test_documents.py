"""Prose, Markdown and HTML."""

import pytest
from inline_snapshot import snapshot
from support import samples

from tersely import compress


def test_a_sentence_comes_with_its_heading_and_the_one_it_leans_on():
    assert compress(samples.markdown(), query="What leaves daily?", budget=55).text == snapshot("""\
[… 26 sentences omitted]

## Section 5

[… 4 sentences omitted] The ferry to the island is run by the port. It leaves at 06:45 daily.

[… 21 sentences, 15 of 15 rows, 3 lines omitted]\
""")


def test_a_table_row_comes_with_its_header():
    assert compress(samples.markdown(), query="price 11.50", budget=55).text == snapshot("""\
# Guide

[… 52 sentences omitted]

## Prices

| plan | price |
|---|---|
[… 11 of 15 rows omitted]
| lagoon | 11.50 |
[… 3 of 15 rows, 3 lines omitted]\
""")


def test_a_line_of_a_fence_comes_with_both_fences():
    assert "```sh\nferry book --seats 2\n```" in compress(samples.markdown(), query="seats", budget=50).text


def test_a_negation_is_kept_with_its_sentence():
    rule = "<rule>Do NOT pass -R unless backups exist.</rule>"
    assert (
        rule in compress(f"{samples.prose()}\n{rule}\n\n{samples.prose()}", query="backups", budget=50).text
    )


@pytest.mark.parametrize(
    ("filler", "sentence", "query"),
    [
        ("第{}号仓库位于城市北部。", "退款不得超过三十天。", "退款期限是多久？"),
        ("倉庫{}は町の北にあります。", "返金は三十日以内です。", "返金の期限は？"),
        (
            "Склад номер {} находится на севере. ",
            "Возвраты принимаются тридцать дней.",
            "Каков срок возврата?",
        ),
        (
            "Das Lager {} liegt im Norden. ",
            "Erstattungen dauern dreißig Tage.",
            "Wie lange dauert die Erstattung?",
        ),
        ("يقع المستودع {} في الشمال. ", "يتم الاسترداد خلال ثلاثين يوما.", "متى استرداد المبلغ؟"),
        ("गोदाम {} उत्तर में है। ", "वापसी तीस दिनों में होती है।", "वापसी कब होती है?"),
        ("คลังสินค้า{}ตั้งอยู่ทางทิศเหนือของเมืองใกล้กับแม่น้ำ ", "การคืนเงินต้องทำภายในสามสิบวัน", "คืนเงินได้เมื่อไร"),
    ],
)
def test_whole_sentences_in_any_script(filler, sentence, query):
    others = [filler.format(n) for n in range(50)]
    text = "".join([*others[:30], sentence + " " * filler.endswith(" "), *others[30:]])
    cut = compress(text, query=query, budget=110).text
    assert sentence in cut
    assert all(piece.partition("]")[2].strip() in text for piece in ("]" + cut).split("[…"))


def test_an_answer_one_step_away_is_kept():
    first = "The ferry was built by Northern Slipway Works. Its hull is steel.\n\n"
    second = "\nNorthern Slipway Works closed in 1987.\n\n"
    text = first + samples.prose(8) + second + samples.prose(3).replace("ferry", "bus")
    assert "1987" in compress(text, query="What became of the firm that built the ferry?", budget=80).text


def test_with_no_query_only_the_first_and_latest_of_a_repeat_stay():
    text = "Subscribe to our letter for news about the harbor today.\n\n" * 30 + samples.prose(4)
    assert compress(text, budget=120).text.count("Subscribe") <= 2


def test_a_table_in_a_document_keeps_its_failed_row():
    story = "".join(f"The build of part {n} was started by the nightly job, as usual. " for n in range(60))
    rows = "".join(f"| part{n} | {'failed' if n == 40 else 'passed'} |\n" for n in range(60))
    result = compress(f"# Builds\n\n{story}\n\n| Part | State |\n|---|---|\n{rows}", budget=200, kind="prose")
    assert "| part40 | failed |" in result.text
