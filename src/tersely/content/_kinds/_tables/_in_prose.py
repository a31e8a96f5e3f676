"""The Markdown tables of a document, whose rows are otherwise rated as its sentences are."""

from itertools import groupby

from tersely.content._engine import ROW, Query, Unit
from tersely.content._kinds._tables._ruled import read_ruled
from tersely.content._kinds._tables._table import UncertainError
from tersely.content._records import States, columns_of

_HEAD = 2  # lines: the header and its rule


def keep_each_state(units: list[Unit], query: Query) -> None:
    """A table that surely tells of states keeps one row of each, and counts the others."""
    for header, group in groupby(units, lambda unit: unit.needs[:1] if unit.grain == ROW else None):
        lines = list(group)
        try:
            table = read_ruled([unit.text for unit in lines], 0) if header else None
        except UncertainError:
            continue
        if not table or _HEAD + len(table.rows) != len(lines):
            continue
        columns = columns_of(table.names, table.rows)
        states = States.of(columns, counts_first=bool(query))
        for row, unit in enumerate(lines[_HEAD:] if states.are_sure else ()):
            states.mark(unit, [columns[at].cells.get(row, "") for at in states.places])
