"""What a reader yields, and the kind of content that is made of a reader."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tersely import _markers
from tersely.content._codecs.tables.grid import is_worth_reading
from tersely.content._codecs.tables.layout import Layout, write_table_form
from tersely.content._cutting.kind import Goal, Kind
from tersely.content._cutting.records.tree import json_units
from tersely.content._cutting.units import ESSENTIAL, IMPORTANT, Unit, append_units
from tersely.content._kinds.json.pieces import breaks_off
from tersely.content._kinds.json.received import as_received, units_as_received
from tersely.content._kinds.plain import TEXT
from tersely.content._patterns.truncation import gap_in
from tersely.content._records.embedded import open_strings
from tersely.content._records.syntax import FIRST, holds_table_form
from tersely.content._records.values import Spelled, Value, quote

_JSON_KEY = re.compile(r'"\s?:')  # without one, no string holds records


class UnreadableError(Exception):
    """The text holds something that a value could not show, so it stays as it is."""


@dataclass(frozen=True)
class Document:
    value: Value
    notation: str
    is_like_json: bool  # JSON with the same data would be spelled the same
    before: str = ""  # whole lines of other text
    after: str = ""
    is_cut_off: bool = False  # the value is a list, and had more items than these


class Speller:
    """Keeps what is not a string, such as None or 2026-01-01, apart from the string with the same letters."""

    def __init__(self) -> None:
        self.is_like_json = True

    def spelled(self, spelling: str) -> Spelled:
        if "|" in spelling or not spelling.isprintable():
            raise UnreadableError  # it would be written in quotes, as a string
        self.is_like_json = False
        return Spelled(spelling)

    def quoted(self, text: str) -> str:
        return text if "|" in text or not text.isprintable() else self.spelled(quote(text))


def _written(document: Document, text: str) -> str | None:
    value = open_strings(document.value, exactly=True) if _JSON_KEY.search(text) else document.value
    if not document.is_cut_off:
        return write_table_form(value)
    return "\n".join([*Layout().part((), value, FIRST), breaks_off(())])


def kind_of_reader(name: str, read: Callable[[str], Document | None], mismatch: str) -> Kind:
    def forms(text: str) -> Iterator[str]:
        if (document := read(text)) and (data := _written(document, text)):
            is_plain = document.is_like_json and holds_table_form(data) and not document.before
            lines = [data] if is_plain else [_markers.read_from(document.notation), data]
            if document.after:
                # A table says how many rows it has, but nothing else shows where fields end.
                lines += (
                    [document.after]
                    if isinstance(document.value, list)
                    else [_markers.end_of_data(), document.after]
                )
            form = "\n".join(lines)
            if not document.is_cut_off:
                form = as_received(form, text.removeprefix(document.before), gap_in(text))
            if is_worth_reading(form := document.before + form, text):
                yield form

    def split(text: str, goal: Goal) -> list[Unit]:
        document = read(text)
        if not document:
            return TEXT.split(text, goal)
        units = _surroundings(document.before, goal)
        needs: tuple[int, ...] = ()
        if document.before or not document.is_like_json:
            needs = (len(units),)
            units.append(Unit(_markers.read_from(document.notation), ESSENTIAL, count=0))
        data = json_units(document.value, goal)
        if document.is_cut_off:
            data[0].text = data[0].text.replace(
                f"of {len(document.value)} ", f"of {FIRST.format(len(document.value))} ", 1
            )
            data.append(Unit(breaks_off(()), ESSENTIAL + 1, count=0))
        else:
            data = units_as_received(data, gap_in(text))
        append_units(units, data, needs=needs)
        append_units(units, _surroundings(document.after, goal))
        return units

    return Kind(name, lambda text: read(text) is not None, split, forms, mismatch=mismatch)


def _surroundings(text: str, goal: Goal) -> list[Unit]:
    """Headings and closing lines say what the data is, and whether the command worked."""
    units = TEXT.split(text, goal) if text else []
    for unit in units[:2] + units[-4:]:
        unit.worth = max(unit.worth, IMPORTANT)
    return units
