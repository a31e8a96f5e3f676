"""A table of records under a budget: the records that matter first, then fewer columns."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress, groupby

from tersely import _markers
from tersely.content._blocks import Table
from tersely.content._codecs.tables.grid import csv_lines
from tersely.content._codecs.tables.writer import fields_by_row, grid
from tersely.content._cutting.lines import grouped
from tersely.content._cutting.ranking.query import NAMED_VALUE, Goal, Query
from tersely.content._cutting.records.scores import STATE_COUNTS, error_cells, holds_output, rate_records
from tersely.content._cutting.records.states import States
from tersely.content._cutting.units import ESSENTIAL, IMPORTANT, ROW, Unit, UnitType, append_units
from tersely.content._records import syntax as syntax
from tersely.content._records.columns import MAX_COLUMNS, Column, columns_of, identifying

TITLE_SCORE = 1.5  # above any row that was not asked for: a table that goes unseen reads as no data

# The rows that the columns are chosen for.
_NEAR_THE_BEST = 0.7  # of the best row's score
_NOTABLE = 0.9 * IMPORTANT  # a failure that many rows share still counts
_SAMPLE_ROWS = 3  # shown where nothing singles any out
_MAX_WANTED_ROWS = 50
_USUAL_ROW_TOKENS = 100
_ASKED_FOR = 0.5  # what a row gains from the query, if it does so at all
_FEW_MATCHES = 2  # so many rows may go ahead of the counts of the states

# The budget for columns.
_MARKERS_TOKENS = 60
_WHOLE_SHARE = 0.9  # all columns stay if the wanted rows take no more
_NARROW_SHARE = 0.7  # otherwise they take this, which leaves some for other rows
_VITAL_COLUMNS = 2  # stay even if only a few rows then fit: a row needs a name and something to say
_VITAL_ROWS = 3

# The weights of a column.
_ROW_KEY = 9.0  # outweighs all others together, as a keyed row means nothing without its key
_BEST_IDENTIFIER = 3.0  # the model needs it to ask for more
_PRINTED = 4.0  # the other columns only say when and where it was printed
_SPELLED_OUT = 3.0  # the query has its very name
_NAME_MATCHES = 2.0
_CELL_MATCHES = 1.5  # shows why a row was chosen
_HOLDS_FAILURE = 1.5  # likewise
_OTHER_IDENTIFIER = 1.0
_HOLDS_STATE = 1.0  # the counts below the table speak of it
_VARYING, _CONSTANT = 0.6, 0.3  # the most that any other column gets, if it is full and short
_LONG_CELL_TOKENS = 20  # halves that
_IDENTIFIERS = 3

_FEW_ROWS_SHARE = 0.25
_NAMED_OMISSIONS = 8
_OMISSIONS_CHARACTERS = 100


def record_units(
    title: str,
    columns: list[Column],
    goal: Goal,
    keys: Sequence[str] = (),
    *,
    below: Mapping[int, list[Unit]] | None = None,
) -> list[Unit]:
    """`keys` label the rows of an object that maps keys to records. `below` has lines that follow a row."""
    rows = range(columns[0].rows)
    if keys:
        columns = [Column((), dict(enumerate(keys)), len(keys)), *columns]
        columns[0].name = syntax.ROW_KEY
    base_scores = rate_records(columns, len(rows), goal.query)
    scores = _row_scores(columns, base_scores, goal.query)
    states = States.of(columns, counts_first=sum(score > STATE_COUNTS for score in scores) > _FEW_MATCHES)
    wanted = _wanted_rows(scores, base_scores, goal.budget)
    kept = _fitting_columns(columns, wanted, goal, states, has_keys=bool(keys))

    head = [title]
    if constant := [column for column in kept if column.is_constant]:
        head.append(syntax.EVERY_ROW + syntax.write_fields((c.path, c.values[0]) for c in constant))
    if len(kept) < len(columns):
        head.append(_omitted_columns(columns, kept))
    varying = [column for column in kept if not column.is_constant]
    if len(varying) > MAX_COLUMNS:
        # So few rows of a wide table fit that each is easier to read with its own keys.
        objects = fields_by_row([column for column in varying if column.path])
        bare = [column for column in varying if not column.path]
        lines = [
            ": ".join([*(c.cells[row] for c in bare if row in c.cells), *filter(None, [objects.get(row)])])
            or "{}"
            for row in rows
        ]
    else:
        cells = [(column.name, column.cells) for column in varying]
        if len(cells) < 2:
            cells.insert(0, (syntax.ROW_NUMBER, {row: str(row + 1) for row in rows}))
        header, *lines = grid(syntax.COLUMNS, cells, rows)
        head.append(header)

    units = [Unit(head[0], TITLE_SCORE, count=0), Unit("\n".join(head[1:]), 0.0, (0,), count=0)][: len(head)]
    needs = (len(units) - 1,)
    if len(kept) < len(columns):
        base_scores = scores  # a row may match in a column that is no longer shown
    numbered = enumerate(_rows(lines, base_scores, columns, states, needs))
    for followed, run in groupby(numbered, lambda pair: pair[0] if below and pair[0] in below else None):
        units += grouped((unit for _, unit in run), len(rows))
        if below and followed is not None:
            append_units(units, below[followed], needs=(len(units) - 1,))
    return units


def split_table(table: Table, goal: Goal) -> list[Unit]:
    """CSV and the lines of a file keep their own notation. A drawn table is cut in the table form."""
    is_filled = list(map(any, table.rows))
    columns = columns_of(table.names, list(compress(table.rows, is_filled)))
    notes, header, rows = (
        csv_lines(table)
        if table.separator and not goal.own_lines
        else ([], table.header_text, table.row_texts)
    )
    head = "\n".join([*notes, header])
    if not goal.own_lines and any(is_filled):
        is_regular = all(len(row) == len(table.names) for row in compress(table.rows, is_filled))
        if not table.separator or (
            is_regular and goal.tokenizer.count(head + max(rows, key=len)) > goal.budget
        ):
            return record_units(syntax.table_title(columns[0].rows, table.extent), columns, goal)
    units = [Unit(head, ESSENTIAL, unit_type=UnitType("header"))] if head else []
    needs = (0,) if head else ()
    base_scores = rate_records(columns, columns[0].rows, goal.query)
    states = States.of(columns if table.has_header else [], counts_first=bool(goal.query))
    records = _rows(list(compress(rows, is_filled)), base_scores, columns, states, needs)
    all_rows = (
        next(records) if filled else Unit(row, 0.0, needs, count=0, unit_type=ROW)
        for row, filled in zip(rows, is_filled, strict=True)
    )
    units += grouped(all_rows, len(rows))
    return [*units, Unit(table.closing_rule, IMPORTANT, needs, count=0)] if table.closing_rule else units


def score_rows(
    units: Sequence[Unit], names: Sequence[str], rows: Sequence[Sequence[str]], query: Query
) -> None:
    """For a table that keeps a notation of its own. Its rows get the same states as any other's."""
    columns = columns_of(names, rows)
    states = States.of(columns, counts_first=bool(query))
    for row, (unit, score) in enumerate(zip(units, rate_records(columns, len(rows), query), strict=True)):
        unit.score = max(unit.score, score)
        states.mark(unit, [columns[place].cells.get(row, "") for place in states.places])


def _rows(
    lines: Sequence[str],
    base_scores: list[float],
    columns: list[Column],
    states: States,
    needs: tuple[int, ...],
) -> Iterator[Unit]:
    for row, (line, score) in enumerate(zip(lines, base_scores, strict=True)):
        unit = Unit(line, score, needs, unit_type=ROW, total=len(lines))
        states.mark(unit, [columns[index].cells.get(row, "") for index in states.places])
        yield unit


def _row_scores(columns: list[Column], base_scores: list[float], query: Query) -> list[float]:
    if not query:
        return base_scores
    cells: list[list[str]] = [[] for _ in base_scores]
    for column in columns:
        if not column.is_constant:
            # A field that few rows have tells them apart by its name too.
            name = column.name + " " if len(column.values) < _FEW_ROWS_SHARE * column.rows else ""
            for row, cell in column.cells.items():
                cells[row].append(name + cell)
    return query.score([Unit("|".join(row), score) for row, score in zip(cells, base_scores, strict=True)])


def _wanted_rows(scores: list[float], base_scores: list[float], budget: int) -> list[int]:
    ranked = sorted(range(len(scores)), key=scores.__getitem__, reverse=True)
    threshold = max(_NEAR_THE_BEST * scores[ranked[0]], _NOTABLE)
    notable = [row for row in ranked[:_MAX_WANTED_ROWS] if scores[row] >= threshold]
    # A few failures with their messages say more than many without, unless the query asks for those.
    few = max(_SAMPLE_ROWS, budget // _USUAL_ROW_TOKENS)
    asked = [
        row
        for row in notable[few:]
        if scores[row] - base_scores[row] >= _ASKED_FOR or base_scores[row] >= NAMED_VALUE
    ]
    return notable[:few] + asked or ranked[:_SAMPLE_ROWS]


def _fitting_columns(
    columns: list[Column], rows: list[int], goal: Goal, states: States, *, has_keys: bool
) -> list[Column]:
    """All columns if the wanted rows fit whole, or else the most useful that do."""
    samples = [
        "|".join(
            [column.name, *(column.cells.get(row, "") for row in rows[: 1 if column.is_constant else None])]
        )
        for column in columns
    ]
    costs = goal.tokenizer.count_each(samples)
    room = max(goal.budget - _MARKERS_TOKENS, goal.budget // 2)
    # Each row of a wide table repeats the keys that it has.
    varying = [column for column in columns if not column.is_constant]
    whole = sum(costs)
    if len(varying) > MAX_COLUMNS:
        held = [column for column in columns if any(row in column.values for row in rows)]
        constant = syntax.write_fields((c.path, c.values[0]) for c in held if c.is_constant)
        fields = ([(c.path, c.values[row]) for c in varying if row in c.values] for row in rows)
        whole = sum(goal.tokenizer.count_each([constant, *map(syntax.write_fields, fields)]))
    if whole <= _WHOLE_SHARE * room:
        return columns

    priority = _column_priorities(columns, rows, costs, goal.query)
    if has_keys:
        priority[0] = _ROW_KEY
    for index in states.places:
        priority[index] += _HOLDS_STATE
    left, slots = _NARROW_SHARE * room, MAX_COLUMNS
    kept: set[int] = set()
    for index in sorted(range(len(columns)), key=priority.__getitem__, reverse=True):
        is_vital = len(kept) < _VITAL_COLUMNS and costs[index] / len(rows) < room / _VITAL_ROWS
        if slots and (costs[index] <= left or is_vital):
            kept.add(index)
            left -= costs[index]
            slots -= 1
    return [columns[index] for index in sorted(kept)]


def _column_priorities(columns: list[Column], rows: list[int], costs: list[int], query: Query) -> list[float]:
    named = query.relevance([Unit(column.name) for column in columns])
    shown = [[column.cells[row] for row in rows if row in column.cells] for column in columns]
    holds_match = query.relevance([Unit("|".join(cells)) for cells in shown])
    is_printed = list(map(holds_output, columns))  # such lines are not asked for by an id, or by their time
    ids = {
        id(column): _OTHER_IDENTIFIER if rank else _BEST_IDENTIFIER
        for rank, column in enumerate([] if any(is_printed) else identifying(columns)[:_IDENTIFIERS])
    }
    return [
        ids.get(id(column), 0.0)
        + _PRINTED * is_printed[index]
        + _SPELLED_OUT * (column.name in query.values)
        + _NAME_MATCHES * named[index]
        + _CELL_MATCHES * holds_match[index]
        + _HOLDS_FAILURE * bool(error_cells(column.path, shown[index]))
        + (_CONSTANT if column.is_constant else _VARYING)
        * len(shown[index])
        / (len(rows) + costs[index] / _LONG_CELL_TOKENS)
        for index, column in enumerate(columns)
    ]


def _omitted_columns(columns: list[Column], kept: list[Column]) -> str:
    shown = set(map(id, kept))
    names = [column.name for column in columns if id(column) not in shown]
    are_few = len(names) <= _NAMED_OMISSIONS and len(", ".join(names)) < _OMISSIONS_CHARACTERS
    how_many = f"{len(names)} of {_markers.counted(len(columns), 'column')}"
    return _markers.omitted(how_many, names if are_few else ())
