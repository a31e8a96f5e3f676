"""The selector, on units that belong to no kind."""

from inline_snapshot import snapshot

from tersely._tokens import Tokenizer
from tersely.content._engine import ROW, Tally, Unit, count_by, select


def cut(units, budget):
    return select(units, [unit.worth for unit in units], budget, Tokenizer())[0]


def test_a_tally_counts_what_was_omitted():
    states = ["failed" if n % 10 == 3 else "paid" for n in range(90)]
    rows = [Unit(f"order {n}|{state}", 1 / (1 + n), grain=ROW, total=90) for n, state in enumerate(states)]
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
