"""The score of each record of a table: the one that is asked for by name, errors, then outliers."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from tersely.content._cutting.output.scores import scores_of_records
from tersely.content._cutting.ranking.query import NAMED_VALUE, Query
from tersely.content._cutting.units import IMPORTANT, USEFUL
from tersely.content._patterns.failures import is_failed_state
from tersely.content._records.columns import Column
from tersely.content._records.syntax import Path, write_cell
from tersely.content._records.values import Number, Value

# The weights of a row. A query's best match gains about 2, and so outranks all of these.
_ANY_ROW = 0.2  # above what the selector takes for filler
_EARLY_ROW = 0.1  # the most that the first rows gain, since a sorted result has its best there
_FAILED = IMPORTANT
_OUTLYING = USEFUL
_FAILED_AND_OUTLYING = 0.2  # how much of an outlier's gain a failure has too: only enough to order failures
_COMMON_TRAIT = 0.5  # a trait that every row has loses this share, as it says little about each
# Just above any failure, so that a hundred failures cannot hide the one success.
FIRST_OF_STATE = _ANY_ROW + _EARLY_ROW + _FAILED + _FAILED_AND_OUTLYING * _OUTLYING + 0.05
RAREST_STATE = 0.2  # the most that it gains for being rare, where not one of each fits
STATE_COUNTS = FIRST_OF_STATE + 0.9 * RAREST_STATE  # only a rare state's row says more than the counts
FAILED_STATE = 2 * RAREST_STATE  # what a failure gains, however common: it goes before those and the counts

_FEWEST_FOR_OUTLIERS = 8
_RARE_SHARE = 0.05
_FEW_VALUES = 10
_FAR_OUT = 6  # times the spread of the middle half
_MOST_FAR_OUT = 3  # on each side; a long tail is a distribution, not news
_OUTPUT_SAMPLE = 20
_OUTPUT_BUDGET = 2000  # tokens for which a column of printed lines is rated; only the order counts here

_ERROR_FIELD = re.compile(
    r"(?:^|_)(?:err|errors?|exception|fail(?:ed|ures?)?)(?:$|_?(?:message|msg|code|reason))"
    r"|^(?:exit|return)[_ ]?(?:code|status)$",
    re.I,
)
_STATUS_FIELD = re.compile(
    r"status|state|phase|level|severity|result|conclusion|outcome|reason|health|^type$", re.I
)
_SUCCESS_FIELD = re.compile(r"^(?:ok|success|succeeded|passed|healthy|ready)$", re.I)
_NO = frozenset(("false", "False", "f"))
_NOTHING = _NO | {"null", "NULL", "0", "", '""', "[]", "{}", "none", "None"}


def rate_records(columns: Sequence[Column], rows: int, query: Query, first: int = 0) -> list[float]:
    """`first` is the number of rows that came before these."""
    base_scores = [_ANY_ROW + _EARLY_ROW / (1 + first + row) for row in range(rows)]
    named: dict[int, float] = {}
    failed: dict[int, float] = {}
    outlying: dict[int, float] = {}
    for column in columns:
        if column.is_constant:
            continue
        counts = Counter(column.cells.values())
        for gains, cells, score in (
            (named, counts.keys() & query.values, NAMED_VALUE),
            (failed, error_cells(column.path, counts) | lists_with_failures(column), _FAILED),
            (outlying, set(_outlying_cells(column, counts)), _OUTLYING),
        ):
            matching = [row for row, cell in column.cells.items() if cell in cells] if cells else []
            for row in matching:
                gains[row] = max(gains.get(row, 0.0), score * (1 - _COMMON_TRAIT * len(matching) / rows))
    for row in failed.keys() & outlying.keys():
        outlying[row] *= _FAILED_AND_OUTLYING
    for gains in (named, failed, outlying):
        for row, gain in gains.items():
            base_scores[row] += gain
    for column in filter(holds_output, columns):
        lines = [value if type(value := column.values.get(row)) is str else "" for row in range(rows)]
        base_scores = [
            a + max(b, 0.0)
            for a, b in zip(base_scores, scores_of_records(lines, _OUTPUT_BUDGET), strict=True)
        ]
    return base_scores


def holds_output(column: Column) -> bool:
    """Whether its cells are the lines that a program printed, as in `go test -json` or Docker's logs."""
    sample = list(islice(column.values.values(), _OUTPUT_SAMPLE))
    lines = sum(type(value) is str and value.endswith("\n") for value in sample)
    return 4 * len(column.values) > column.rows and 2 * lines > len(sample) > 1


def names_a_state(path: Path) -> bool:
    keys = [step for step in path if isinstance(step, str)]
    return any(
        field.search(key) for key in keys[-1:] for field in (_STATUS_FIELD, _SUCCESS_FIELD, _ERROR_FIELD)
    )


def sound_bad(cells: Iterable[str]) -> set[str]:
    return set(filter(is_failed_state, set(cells)))


def error_cells(path: Path, cells: Iterable[str]) -> set[str]:
    """The values of a column that report a failure."""
    keys = [step for step in path if isinstance(step, str)]
    if any(map(_ERROR_FIELD.search, keys)):
        return set(cells) - _NOTHING
    if keys and _SUCCESS_FIELD.match(keys[-1]):
        return set(cells) & _NO
    if keys and _STATUS_FIELD.search(keys[-1]):
        return sound_bad(cells)
    return set()


def lists_with_failures(column: Column) -> set[str]:
    """The cells that are lists of records, such as the steps of a job, of which one failed."""
    if list not in map(type, column.values.values()):
        return set()
    return {
        column.cells[row]
        for row, items in column.values.items()
        if type(items) is list and _has_failure(items)
    }


def _has_failure(items: list[Value]) -> bool:
    records = [item for item in items if type(item) is dict]
    keys = {key for key in set().union(*records) if names_a_state((key,))}
    fields = ((key, value) for record in records for key, value in record.items() if key in keys)
    return any(error_cells((key,), [cell]) for key, cell in {(key, write_cell(v)) for key, v in fields})


def _outlying_cells(column: Column, counts: Counter[str]) -> Iterator[str]:
    if column.rows < _FEWEST_FOR_OUTLIERS:
        return
    rare = max(1.0, _RARE_SHARE * column.rows)
    if len(column.cells) <= rare or len(counts) <= min(_FEW_VALUES, column.rows / 3):
        yield from (cell for cell, count in counts.items() if count <= rare)
    elif set(map(type, column.values.values())) == {Number}:
        numbers = sorted(map(float, column.values.values()))
        low, high = numbers[len(numbers) // 4], numbers[3 * len(numbers) // 4]
        reach = _FAR_OUT * (high - low)
        extremes = min(_MOST_FAR_OUT, len(numbers))
        lowest = min(low - reach, numbers[extremes - 1])
        highest = max(high + reach, numbers[-extremes])
        if numbers[0] < low - reach or numbers[-1] > high + reach:
            yield from (cell for cell in counts if not lowest < float(cell) < highest and reach)
