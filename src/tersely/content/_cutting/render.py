"""Writes the units that were chosen, and a marker for each gap."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, groupby
from operator import attrgetter

from tersely import _markers
from tersely._markers import counted
from tersely.content._codecs.form import TO_THE_END, Form, Heading
from tersely.content._cutting.units import LINE, Unit

_LARGE_GAP = 20  # units


def render(units: Sequence[Unit], shown: Sequence[int], below: Mapping[int, list[str]] | None = None) -> Form:
    """Write the units at the ascending indexes `shown`, with a marker for each gap."""
    pieces: list[str] = []
    places: dict[int, int] = {}  # of each unit among the pieces
    expected = 0
    caveats = {""}
    has_pieces = any(map(attrgetter("whole"), units))
    waiting = sorted((below or {}).items(), reverse=True)
    for index in (*shown, len(units)):
        lead = units[index].lead if index < len(units) else ""
        while index > expected:
            while waiting and waiting[-1][0] < expected:
                pieces += (f"\n{marker}" for marker in waiting.pop()[1])
            # Counts of omitted rows stand under the marker of just those rows. Line ranges need no help.
            end = waiting[-1][0] + 1 if waiting and not units[waiting[-1][0]].line else index
            gone = units[expected : min(end, index)]
            separator = "\n" * min(2, gone[0].lead.count("\n")) or gone[0].lead[:1]
            pieces += (
                separator if expected else "",
                _gap_marker(list(_rejoined(gone)) if has_pieces else gone),
            )
            if index < len(units) and "\n" not in lead and any("\n" in unit.lead for unit in gone[1:]):
                lead = "\n"
            expected += len(gone)
        while waiting and waiting[-1][0] < index:
            pieces += (f"\n{marker}" for marker in waiting.pop()[1])
        if index < len(units):
            unit = units[index]
            if unit.caveat not in caveats:
                caveats.add(unit.caveat)
                pieces += "\n" if pieces else "", Heading(unit.caveat, TO_THE_END)
                lead = lead if "\n" in lead else "\n"
            pieces += lead, f"{unit.text}\n{unit.note}" if unit.note else unit.text
            places[index] = len(pieces) - 1
        expected = index + 1
    if pieces:
        pieces[0] = pieces[0].rpartition("\n")[2]
    _mark_headings(pieces, units, places)
    return Form(pieces, "")


def _mark_headings(pieces: list[str], units: Sequence[Unit], places: dict[int, int]) -> None:
    """A unit is the heading of the units below it that need it, and of its own note."""
    lines = [0, *accumulate(piece.count("\n") for piece in pieces)]
    last_lines: dict[int, int] = {}
    for index, place in reversed(places.items()):
        last = last_lines.get(index, lines[place + 1])
        if index in last_lines or units[index].note:
            pieces[place] = Heading(pieces[place], last - lines[place])
        for need in units[index].needs:
            if need < index:
                last_lines[need] = max(last_lines.get(need, 0), last)


def _rejoined(gone: Sequence[Unit]) -> Iterator[Unit]:
    """A unit that went in all its pieces is told of as itself, so a marker does not depend on the budget."""
    for _, group in groupby(gone, key=lambda unit: id(unit.whole)):
        same = list(group)
        whole = same[0].whole
        if whole and sum(len(piece.text) for piece in same) == len(whole.text):
            same = [replace(whole, line=same[0].line)]  # a piece's number is kept up to date
        yield from same


def _gap_marker(units: Sequence[Unit]) -> str:
    """Say what the omitted `units` were: their line range where they have one, else how many of what."""
    first, last = units[0], units[-1]
    if first.line and last.line and first.unit_type.noun == last.unit_type.noun == LINE.noun:
        labels = {unit.label for unit in units} - {None} if len(units) >= _LARGE_GAP else set()
        label = labels.pop() if len(labels) == 1 else ""
        return _markers.omitted_lines(first.line, max(first.line, last.line + last.count - 1), label or "")
    counts: dict[str, int] = {}
    totals: dict[str, int] = {}
    for unit in units:
        if unit.count:
            noun = unit.unit_type.noun
            counts[noun] = counts.get(noun, 0) + unit.count
            totals[noun] = unit.total if totals.get(noun, unit.total) == unit.total else 0
    amounts = [
        f"{count} of {counted(totals[noun], noun)}" if count <= totals[noun] else counted(count, noun)
        for noun, count in counts.items()
    ]
    return _markers.omitted(", ".join(amounts) or counted(len(units), LINE.noun))
