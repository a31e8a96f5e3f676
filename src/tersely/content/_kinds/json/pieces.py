"""Incomplete JSON as the pieces that are shown, in order: data, text, the marker, and what came as it is."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tersely import _markers
from tersely.content._kinds.json.cut_off import LONGEST_BROKEN_RECORD, CutOff, read_complete_part
from tersely.content._kinds.json.faulty import UNESCAPED_QUOTES
from tersely.content._kinds.json.inner import InnerText, is_sendable
from tersely.content._records.columns import as_records
from tersely.content._records.syntax import FIRST, FURTHER, HOLDS_JSON, Path, fence_for, labelled
from tersely.content._records.values import Parser, Value, quote


def breaks_off(path: Path) -> str:
    place = ".".join(map(str, path))
    return _markers.cut_off(place if _PLAIN_PLACE.fullmatch(place) else "")


_PLAIN_PLACE = re.compile(r"[\w .@$/-]{1,100}")
_DEEPEST = 6  # strings within strings
_SHORTEST_RUN = 400  # characters
_MAX_FAILED_ATTEMPTS = 50
_RECORD_START = re.compile(r'\{\s*+"')
_NEXT_RECORD = re.compile(r"[ \t]*+[,\n]\s*+(?=\{)")
_INDENT = re.compile(r'\n[ \t]++(?="(?:[^"\\\n]|\\.){0,200}+":|[\[{]$|[\]}],?$)', re.M)


class Data(NamedTuple):
    """Complete items or fields of something that has more."""

    path: Path
    value: Value
    extent: str = FIRST
    is_lines: bool = False


class Opening(NamedTuple):
    """A line that all that follows stands under."""

    text: str


class Break(NamedTuple):
    text: str


class AsItCame(NamedTuple):
    text: str


Piece = Data | Opening | InnerText | Break | AsItCame


def pieces_of(cut: CutOff, *, opens_json: bool = True, depth: int = 0) -> Iterator[Piece]:
    if cut.has_unescaped_quotes:
        yield Opening(_markers.not_valid(UNESCAPED_QUOTES))
    for level in cut.levels:
        if level.complete:
            yield Data(level.path, level.complete, FIRST, cut.is_lines)
    if not cut.string:
        yield Break(breaks_off(cut.levels[-1].path))
        yield from _after_the_break(cut.rest)
        return
    path, text, gap = cut.string
    if opens_json and depth < _DEEPEST and (held := read_complete_part(text, is_known_to_be_cut=True)):
        yield Opening(labelled(path, HOLDS_JSON))
        yield from pieces_of(held, depth=depth + 1)
    elif opens_json and _says_it_is_incomplete(inner := InnerText(text)):
        yield from (Opening(labelled(path, fence_for(text))), inner)
    elif is_sendable(text):
        yield Opening(labelled(path, fence_for(text)))
        start = start_of_last_record(text[:gap])
        if start:
            yield InnerText(text[: start - 1])
        yield Break(breaks_off(path))
        yield AsItCame(text[start:])
    else:
        yield Break(breaks_off(path))
        yield AsItCame(labelled(path, quote(text)[:-1]))
    yield from _after_the_break(cut.rest.lstrip("\n"))


def _says_it_is_incomplete(inner: InnerText) -> bool:
    """A list on one line has no whole lines to show, but its own kind may know where it breaks off."""
    is_one_line = inner.text.startswith("[") and "\n" not in inner.text[:LONGEST_BROKEN_RECORD]
    return (
        is_one_line
        and _markers.INCOMPLETE not in inner.text
        and _markers.INCOMPLETE in (inner.in_short() or "")
    )


def start_of_last_record(text: str) -> int:
    """The last of the least indented lines at the end. In a table, half a record would pass for a whole."""
    position = text.find("\n", max(0, len(text) - LONGEST_BROKEN_RECORD)) + 1
    if not position:
        return text.rfind("\n") + 1
    start, least = position, len(text)
    for line in text[position:].split("\n"):
        if line.strip() and (indent := len(line) - len(line.lstrip())) <= least:
            start, least = position, indent
        position += len(line) + 1
    return start


def _after_the_break(text: str) -> Iterator[Piece]:
    """After a gap nothing says what list a record is in, so runs of them are shown in place, with no path."""
    shown = position = failures = 0
    while failures < _MAX_FAILED_ATTEMPTS and (found := _RECORD_START.search(text, position)):
        records, end = _run_at(text, found.start())
        is_long = end - found.start() >= _SHORTEST_RUN
        if is_long and as_records(records):
            yield from _as_it_came(text[shown : found.start()].rstrip())
            yield Data((), records, FURTHER)
            shown = position = end
        else:
            failures += is_long or not records
            position = end if records and not is_long else found.end()
    yield from _as_it_came(text[shown:])


def _run_at(text: str, start: int) -> tuple[list[Value], int]:
    parser, records, end = Parser(takes_nan=True), [], start
    while True:
        try:
            record, record_end = parser.parse_at(text, start)
        except ValueError:
            break
        if parser.has_repeated_keys:
            break
        records.append(record)
        end = record_end
        if not (gap := _NEXT_RECORD.match(text, end)):
            break
        start = gap.end()
    return records, end


def _as_it_came(text: str) -> Iterator[AsItCame]:
    if len(text) > 2 * LONGEST_BROKEN_RECORD:
        text = text[:LONGEST_BROKEN_RECORD] + _INDENT.sub("", text[LONGEST_BROKEN_RECORD:])
    if text.strip():
        yield AsItCame(text.lstrip("\n"))
