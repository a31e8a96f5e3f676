"""Units, their ranking by a query, and the one selector. It names no kind of content."""

from tersely.content._engine._cycles import keep_odd_states
from tersely.content._engine._kind import Catalogue, Goal, Kind
from tersely.content._engine._lines import (
    GROUP_CHARACTERS,
    MANY_UNITS,
    grouped,
    line_units,
    pieces,
    split_oversize,
)
from tersely.content._engine._outline import Outline
from tersely.content._engine._rank import BEST_MATCH, NAMED_VALUE, Query
from tersely.content._engine._render import render
from tersely.content._engine._select import select
from tersely.content._engine._tally import count_by
from tersely.content._engine._units import (
    CHARACTER,
    ESSENTIAL,
    IMPORTANT,
    LINE,
    ROW,
    SENTENCE,
    USEFUL,
    Grain,
    Tally,
    Unit,
    append_units,
)

__all__ = [
    "BEST_MATCH",
    "CHARACTER",
    "ESSENTIAL",
    "GROUP_CHARACTERS",
    "IMPORTANT",
    "LINE",
    "MANY_UNITS",
    "NAMED_VALUE",
    "ROW",
    "SENTENCE",
    "USEFUL",
    "Catalogue",
    "Goal",
    "Grain",
    "Kind",
    "Outline",
    "Query",
    "Tally",
    "Unit",
    "append_units",
    "count_by",
    "grouped",
    "keep_odd_states",
    "line_units",
    "pieces",
    "render",
    "select",
    "split_oversize",
]
