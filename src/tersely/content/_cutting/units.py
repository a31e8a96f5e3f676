"""The pieces that a text is split into for the selector."""

import math
from dataclasses import dataclass
from typing import NamedTuple

# Scores before any query. The best match for a query gains about 2, so only ESSENTIAL units outrank it.
ESSENTIAL = 4.0
OUTCOME = 2.9  # how a run ended: its totals, and the command that failed
CAUSE = 2.3  # the message of a failure
DETAIL = 1.9  # its values and its place
AHEAD_OF_PASSAGES = 1.3  # units that score less get only the room that likely passages leave
IMPORTANT = 1.0
USEFUL = 0.5
ON_REQUEST = -0.01  # shown only if a query asks for it, or as part of a passage
NEVER_ALONE = -3.0  # a blank line or a rule, which no query can raise


class UnitType(NamedTuple):
    """What a unit is: how a marker counts it, and how the ranker may read it."""

    noun: str
    inherits: bool = False  # whoever asks for the unit that it needs wants it too, as with a file's lines
    names_subject: bool = False  # at the start of a passage, it says whom or what that is about
    usual_tokens: int = 1  # up to this size, being shorter does not put a unit ahead of one that scores more
    scored_for: frozenset[str] = (
        frozenset()
    )  # stems of query words that its score answers better than a match


LINE = UnitType("line", inherits=True)
SENTENCE = UnitType("sentence", names_subject=True)
ROW = UnitType("row")
CHARACTER = UnitType("character")


@dataclass(frozen=True, eq=False)
class Tally:
    """A field over which a cut counts units: `[… omitted rows by status: paid (80), failed (7)]`."""

    by: str
    noun: str = ROW.noun
    counts_all: bool = False  # those that are shown too
    share: float = 0.25  # the most of the budget that it may take; rarer values are then counted together
    score: float = math.inf  # units that score more get their room first


@dataclass(slots=True)
class Unit:
    """A piece of a text that is kept or omitted whole. A text's units cover it, in order."""

    text: str
    score: float = 0.0
    needs: tuple[int, ...] = ()  # indexes of the units that must be shown with this one
    line: int = 0  # its first line in the original, from 1; 0 where no line number applies
    count: int = 1  # how many of its type it stands for in a marker
    unit_type: UnitType = LINE
    total: int = 0  # how many of its type its table or list has, for "3 of 90 rows"
    lead: str = "\n"  # what separates it from the unit before
    passage: int = -1  # units of one passage share in each other's relevance
    pattern: int = -1  # units of one pattern say much the same: each further match counts for less
    is_counted: bool = False  # a note on another unit says how many there are like it
    note: str = ""  # a marker shown on the line below it
    caveat: str = ""  # a marker shown once, above the first unit on show that has it
    whole: "Unit | None" = None  # of which it is a piece
    likelihood: float = 0.0  # that it is part of a passage that the reader needs whole
    label: str | None = ""  # what a gap of only such units is said to hold; None for a blank line
    states: tuple[tuple[Tally, str], ...] = ()  # set by `count_by`


def append_units(units: list[Unit], more: list[Unit], *, needs: tuple[int, ...] = (), line: int = 0) -> None:
    """Add the units of an inner text that starts on `line`, or on 0 if its lines have no numbers."""
    offset = len(units)
    for unit in more:
        unit.needs = tuple(index + offset for index in unit.needs) + needs
        unit.line = unit.line + line - 1 if line and unit.line else 0
        if unit.passage >= 0:
            unit.passage += offset
        if unit.pattern >= 0:
            unit.pattern += offset
    units += more
