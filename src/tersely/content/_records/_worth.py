"""What each record of a table is worth: the one that is asked for by name, errors, then outliers."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from tersely.content._engine import IMPORTANT, NAMED_VALUE, USEFUL, Query
from tersely.content._records._columns import Column
from tersely.content._records._values import Number

_ERROR_FIELD = re.compile(
    r"(?:^|_)(?:err|errors?|exception|fail(?:ed|ures?)?)(?:$|_?(?:message|msg|code|reason))", re.I
)
_STATUS_FIELD = re.compile(
    r"status|state|phase|level|severity|result|conclusion|outcome|reason|health|^type$", re.I
)
_SUCCESS_FIELD = re.compile(r"^(?:ok|success|succeeded|passed|healthy|ready)$", re.I)
_BAD_STATUS = re.compile(r"err|fail|fatal|crit|crash|denied|time.?out|unhealthy|warn|^down$|^[45]\d\d$", re.I)
_NOTHING = frozenset(("null", "false", "0", '""', "[]", "{}", "none", "None"))
_FEWEST_FOR_OUTLIERS = 8
_RARE_SHARE = 0.05
_FAR_OUT = 6  # times the spread of the middle half


def rate_records(columns: Sequence[Column], rows: int, query: Query, first: int = 0) -> list[float]:
    """`first` is the number of rows that came before these."""
    worths = [0.2 + 0.1 / (1 + first + row) for row in range(rows)]
    bonuses: list[dict[int, float]] = [{}, {}, {}]
    for column in columns:
        if column.is_constant:
            continue
        counts = Counter(column.cells.values())
        found = (
            (counts.keys() & query.values, NAMED_VALUE),
            (error_cells(column), IMPORTANT),
            (set(_outlying_cells(column, counts)), USEFUL),
        )
        for bonus, (cells, worth) in zip(bonuses, found, strict=True):
            matching = [row for row, cell in column.cells.items() if cell in cells] if cells else []
            for row in matching:
                # The fewer rows share a trait, the more it says about each.
                bonus[row] = max(bonus.get(row, 0.0), worth * (1 - 0.5 * len(matching) / rows))
    for bonus in bonuses:
        for row, worth in bonus.items():
            worths[row] += worth
    return worths


def error_cells(column: Column) -> set[str]:
    """The values of a column that report a failure."""
    keys = [step for step in column.path if isinstance(step, str)]
    if any(map(_ERROR_FIELD.search, keys)):
        return set(column.cells.values()) - _NOTHING
    if keys and _SUCCESS_FIELD.match(keys[-1]):
        return {"false"} & set(column.cells.values())
    if keys and _STATUS_FIELD.search(keys[-1]):
        return {cell for cell in set(column.cells.values()) if len(cell) < 40 and _BAD_STATUS.search(cell)}
    return set()


def _outlying_cells(column: Column, counts: Counter[str]) -> Iterator[str]:
    if column.rows < _FEWEST_FOR_OUTLIERS:
        return
    rare = max(1.0, _RARE_SHARE * column.rows)
    if len(column.cells) <= rare or len(counts) <= min(10, column.rows / 3):
        yield from (cell for cell, count in counts.items() if count <= rare)
    elif set(map(type, column.values.values())) == {Number}:
        numbers = sorted(map(float, column.values.values()))
        low, high = numbers[len(numbers) // 4], numbers[3 * len(numbers) // 4]
        reach = _FAR_OUT * (high - low)
        lowest = min(low - reach, numbers[min(2, len(numbers) - 1)])
        highest = max(high + reach, numbers[-min(3, len(numbers))])
        if numbers[0] < low - reach or numbers[-1] > high + reach:
            yield from (cell for cell in counts if not lowest < float(cell) < highest and reach)
