"""The columns with few values, such as a status: a cut keeps one row of each value and counts the others."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence

from tersely.content._cutting.records.scores import (
    FAILED_STATE,
    FIRST_OF_STATE,
    RAREST_STATE,
    STATE_COUNTS,
    error_cells,
    names_a_state,
    sound_bad,
)
from tersely.content._cutting.tally import count_by
from tersely.content._cutting.units import ROW, Tally, Unit
from tersely.content._records.columns import Column
from tersely.content._records.syntax import Path, write_path

MOST_STATES = 16  # in a column that is named like a state
_MOST_UNNAMED_STATES = 6
_FLAG_STATES = 3
_ROWS_PER_STATE = 2
_ROWS_PER_UNNAMED_STATE = 4
_MOST_COLUMNS = 2  # each costs a marker and a few rows
_LOPSIDED = 0.8  # with this share in one value, the others are news whatever the column's name
_SURE = 1  # the rank that a state's name gives; failures give twice as much
_LONGEST_STATE = 40
_AGE = re.compile(
    r" (?:\d+|(?:About|Less than) an?) (?:second|minute|hour|day|week|month|year)s?(?: ago)?\b"
    r"| (?:\d+[smhd])+ ago\b"
)
_MEASURE = re.compile(r"-?\d+\.\d+")


class States:
    def __init__(
        self, candidates: Mapping[int, tuple[Path, Counter[str]]], *, counts_first: bool, noun: str = ROW.noun
    ) -> None:
        """`candidates` has the path of a column and the counts of its cells, by the column's place.

        `counts_first` is for a query whose matches might otherwise leave no sign of the other states.
        """
        candidates = {index: (path, _by_state(cells)) for index, (path, cells) in candidates.items()}
        ranks = {index: rank for index, candidate in candidates.items() if (rank := _rank(*candidate))}
        best = sorted(ranks, key=ranks.__getitem__, reverse=True)[:_MOST_COLUMNS]
        # Beside a column that is surely a state, a lopsided one is more likely a note or a count.
        least = _SURE if best and ranks[best[0]] >= _SURE else _LOPSIDED
        self.places = best[:1] + [index for index in best[1:] if ranks[index] >= least]
        score = math.inf if counts_first else STATE_COUNTS
        self._tallies = [Tally(write_path(candidates[index][0]), noun, score=score) for index in self.places]
        self._unseen = [_scores(*candidates[index]) for index in self.places]

    @classmethod
    def of(cls, columns: Sequence[Column], *, counts_first: bool) -> "States":
        candidates = {}
        for index, column in enumerate(columns):
            if column.path and (column.distinct <= MOST_STATES or names_a_state(column.path)):
                absent = Counter({"": column.rows - len(column.cells)})
                candidates[index] = column.path, Counter(column.cells.values()) + absent
        return cls(candidates, counts_first=counts_first)

    def mark(self, row: Unit, cells: Sequence[str]) -> None:
        """Call it for each row in turn, with its cells at `places`."""
        for tally, unseen, cell in zip(self._tallies, self._unseen, map(_without_age, cells), strict=True):
            count_by([row], tally, [cell])
            if cell in unseen:
                row.score = max(row.score, unseen.pop(cell))


def _by_state(cells: Counter[str]) -> Counter[str]:
    states = Counter[str]()
    for cell, count in cells.items():
        states[_without_age(cell)] += count
    return states


def _without_age(cell: str) -> str:
    """`Exited (137) 3 hours ago` is one state, however long ago that was."""
    return (_AGE.sub("", cell) if " " in cell and len(cell) <= 2 * _LONGEST_STATE else cell) or cell


def _scores(path: Path, counts: Counter[str]) -> dict[str, float]:
    commonest, failures = max(counts.values()), _failures(path, counts)
    return {
        cell: FIRST_OF_STATE + RAREST_STATE * (1 - count / commonest) + FAILED_STATE * (cell in failures)
        for cell, count in counts.items()
    }


def _failures(path: Path, counts: Counter[str]) -> set[str]:
    return error_cells(path, counts) or sound_bad(counts)


def _rank(path: Path, counts: Counter[str]) -> float:
    """Failures first, then a name like a state's, then the share of the commonest value. 0 for no state."""
    is_named = names_a_state(path)
    most, rows_each = (
        (MOST_STATES, _ROWS_PER_STATE) if is_named else (_MOST_UNNAMED_STATES, _ROWS_PER_UNNAMED_STATE)
    )
    if not 2 <= len(counts) <= min(most, counts.total() / rows_each):
        return 0.0
    if "]" in write_path(path) or any(len(cell) > _LONGEST_STATE or "]" in cell for cell in counts):
        return 0.0  # a marker could not hold it
    if not is_named and len(counts) == 2 and "" in counts and len(path) > 1:
        return 0.0  # only says that some rows lack the outer field
    if not is_named and any(map(_MEASURE.fullmatch, counts)):
        return 0.0
    has_failures = bool(_failures(path, counts))
    if (
        not (is_named or has_failures)
        and len(counts) > _FLAG_STATES
        and 2 * max(counts.values()) < counts.total()
    ):
        return 0.0  # evenly spread, as regions or sizes are
    return _SURE * (2 * has_failures + is_named) + max(counts.values()) / counts.total()
