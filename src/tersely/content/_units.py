"""What a kind of content hands to the selector."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from tersely._tokens import Tokenizer

# Worth before any query. The best match for a query gains about 2, so only ESSENTIAL units outrank it.
ESSENTIAL = 4.0
IMPORTANT = 1.0
USEFUL = 0.5


@dataclass(slots=True)
class Unit:
    """A piece of a text that is kept or omitted whole. A text's units cover it, in order."""

    text: str
    worth: float = 0.0
    needs: tuple[int, ...] = ()  # indexes of the units that must be shown with this one
    line: int = 0  # its first line in the original, from 1; 0 where no line number applies
    count: int = 1  # how many of `noun` it stands for in a marker
    noun: str = "line"
    total: int = 0  # how many of `noun` its table or list has, for "3 of 90 rows"
    lead: str = "\n"  # what separates it from the unit before
    passage: int = -1  # units of one passage share in each other's relevance
    pattern: int = -1  # units of one pattern say much the same: each further match counts for less
    note: str = ""  # a marker shown on the line below it


@dataclass(frozen=True)
class Request:
    """What the caller asked for. Few kinds need it."""

    query: str
    budget: int
    tokenizer: Tokenizer


@dataclass(frozen=True)
class Kind:
    """A kind of content. It sees text with no BOM or colour codes, and LF line ends."""

    name: str
    detect: Callable[[str], bool]
    split: Callable[[str, Request], list[Unit]]
    lossless_forms: Callable[[str], Iterable[str]] = lambda text: ()
    exact: bool = False  # True: it sees, and shows, each line exactly as in the file, CR included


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
