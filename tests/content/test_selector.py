"""The selector, on units that belong to no kind."""

from inline_snapshot import snapshot

from tersely._tokens import Tokenizer
from tersely.content._cutting.select import select
from tersely.content._cutting.tally import count_by
from tersely.content._cutting.units import ROW, Tally, Unit


def cut(units, budget):
    return select(units, [unit.score for unit in units], budget, Tokenizer())[0]


def test_a_tally_counts_what_was_omitted():
    states = ["failed" if n % 10 == 3 else "paid" for n in range(90)]
    rows = [
        Unit(f"order {n}|{state}", 1 / (1 + n), unit_type=ROW, total=90) for n, state in enumerate(states)
    ]
    count_by(rows, Tally("status"), states)
    assert cut([*rows, Unit("end", 1.0)], 70) == snapshot("""\
order 0|paid
order 1|paid
order 2|paid
order 3|failed
order 4|paid
order 5|paid
order 6|paid
[… 83 of 90 rows omitted]
[… omitted rows by status: paid (75), failed (8)]
end\
""")


def test_without_padding_what_is_counted_leaves_the_room_unused():
    lines = [Unit(f"served {n}", 0.2, line=n + 1, is_counted=n > 0) for n in range(90)]
    lines[50].score = 2.0
    shown = select(lines, [line.score for line in lines], 200, Tokenizer(), pads=False)[1]
    assert shown == [0, 50]
    assert cut(lines, 200).count("served") > 20


def test_a_tally_follows_the_lines_that_belong_to_its_last_row():
    rows = [Unit(f"order {n}", n / 90, unit_type=ROW, total=90) for n in range(90)]
    count_by(rows, Tally("status"), ["paid"] * 90)
    assert "order 89\n  refunded\n[… omitted rows by" in cut([*rows, Unit("  refunded", 1.0, (89,))], 60)
