"""JSON that was already cut off, as a kind."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from tersely import _markers
from tersely.content._codecs.tables.layout import Layout, ShowText, write_table_form
from tersely.content._cutting.kind import Goal, Kind
from tersely.content._cutting.lines import split_oversize
from tersely.content._cutting.records.tree import json_units
from tersely.content._cutting.units import ESSENTIAL, IMPORTANT, Unit, append_units
from tersely.content._kinds.json.cut_off import LONGEST_BROKEN_RECORD, CutOff, read_cut_off
from tersely.content._kinds.json.document import parse_document
from tersely.content._kinds.json.evidence import start_of_notice
from tersely.content._kinds.json.faulty import forms_of_faulty
from tersely.content._kinds.json.inner import InnerText, in_short, own_lines, within_strings
from tersely.content._kinds.json.pieces import AsItCame, Break, Data, Opening, Piece, pieces_of
from tersely.content._kinds.json.received import as_received, units_as_received
from tersely.content._kinds.plain import TEXT
from tersely.content._patterns.truncation import Gap
from tersely.content._records.embedded import may_hold_json, open_strings
from tersely.content._records.syntax import labelled
from tersely.content._text import parsed_once

_SURE_OPENING = re.compile(r'\s*+(?:\[\s*+)?[\[{]\s*+"')
_TITLE = re.compile(r"((?:table|list|object) of )([0-9]+)( .+)")
_MOSTLY = 0.8  # of an envelope is the text that it holds
_FRAME = 200  # characters of an envelope's own fields and our marker
_PARAGRAPHS = re.compile(r"\n\n+")
_MARKED = Gap.POSSIBLE  # asks for no marker, since the break has its own
_MAX_PARAGRAPHS = 3  # of a notice; more are other output


def write_pieces(pieces: Iterable[Piece], show_text: ShowText, *, opens_json: bool) -> str:
    layout, lines = Layout(show_text), []
    for piece in pieces:
        if isinstance(piece, Data):
            value = open_strings(piece.value, exactly=False) if opens_json else piece.value
            lines += layout.part(piece.path, value, piece.extent, as_lines=piece.is_lines)
        elif isinstance(piece, InnerText):
            form = piece.in_short() if show_text is in_short else show_text(piece.text)
            lines.append(as_received(form or piece.text, piece.text, _MARKED))
        else:
            lines.append(piece.text)
    return "\n".join(lines)


def write_cut_off(cut: CutOff) -> str:
    return write_pieces(pieces_of(cut), in_short, opens_json=True)


@parsed_once
def _pieces(text: str) -> list[Piece]:
    cut = read_cut_off(text)
    return list(pieces_of(cut)) if cut else []


def _forms(text: str) -> Iterator[str]:
    if pieces := _pieces(text):
        yield write_pieces(pieces, in_short, opens_json=may_hold_json(text))


def _main_text(text: str) -> InnerText | None:
    return next((p for p in _pieces(text) if isinstance(p, InnerText) and 2 * len(p.text) > len(text)), None)


def _is_bulk(text: str) -> bool:
    cut = read_cut_off(text)
    main = _main_text(text) or (InnerText(cut.string.text) if cut and cut.string else None)
    return main is not None and main.is_bulk


def unescaped(text: str) -> str | None:
    """An envelope with each text that it holds in its own lines, exactly. None if it is no envelope."""
    shown: list[str] = []

    def show(inner: str) -> str | None:
        shown.append(own_lines(inner) or "")
        return shown[-1] or None

    form = None
    if (document := parse_document(text)) and not document.has_repeated_keys:
        form = write_table_form(document.value, as_lines=document.is_lines, show_text=show)
    elif (cut := read_cut_off(text)) and cut.string:
        form = write_pieces(pieces_of(cut, opens_json=False), show, opens_json=False)
        shown += [cut.string.text[len("".join(shown)) :], cut.rest]
    return form if form and any(shown) and sum(map(len, shown)) > _MOSTLY * (len(form) - _FRAME) else None


def _split(text: str, goal: Goal) -> list[Unit]:
    units: list[Unit] = []
    within: tuple[int, ...] = ()
    for piece in _pieces(text):
        if isinstance(piece, Opening):
            units.append(Unit(piece.text, 0.3, within, count=0))
            within = (len(units) - 1,)
        elif isinstance(piece, Break):
            units.append(Unit(piece.text, ESSENTIAL + 1, count=0))
            within = (len(units) - 1,)
        elif more := _units_of(piece, goal):
            more[0].lead = "\n"
            append_units(units, more, needs=within)
    return units or TEXT.split(text, goal)


def _units_of(piece: Data | InnerText | AsItCame, goal: Goal) -> list[Unit]:
    if isinstance(piece, AsItCame):
        return _rest_units(piece.text, goal)
    if isinstance(piece, InnerText):
        return units_as_received(piece.kind.split(piece.seen, goal), _MARKED)
    path, value = piece.path, piece.value
    units = json_units(value, within_strings(goal), as_lines=piece.is_lines, at=path)
    if len(units) == 1:  # so little was written in brackets, as if it were all
        units[0].text, units[0].count = write_pieces([piece], own_lines, opens_json=False), len(value)
    elif title := _TITLE.fullmatch(units[0].text.removeprefix(labelled(path, ""))):
        units[0].text = labelled(path, title[1] + piece.extent.format(title[2]) + title[3])
    return units


def _rest_units(text: str, goal: Goal) -> list[Unit]:
    """The notice outranks all data: it often says how to get the rest."""
    units: list[Unit] = []
    for part in _PARAGRAPHS.split(text, _MAX_PARAGRAPHS):
        if len(part) > 2 * LONGEST_BROKEN_RECORD:
            append_units(units, TEXT.split(part, goal))
            continue
        start = start_of_notice(part)
        record, notice = part[:start], part[start:]
        if record.strip():
            units.append(
                Unit(record.removesuffix("\n"), IMPORTANT, count=record.rstrip("\n").count("\n") + 1)
            )
        if notice:
            lead = "" if record.strip() and not record.endswith("\n") else "\n"
            units.append(Unit(notice, ESSENTIAL, count=notice.count("\n") + 1, lead=lead))
    return split_oversize(units, goal)


INCOMPLETE_JSON = Kind(
    "truncated-json",
    lambda text: read_cut_off(text) is not None,
    _split,
    _forms,
    exact=lambda text: (main := _main_text(text)) is not None and main.is_exact,
    is_final=_markers.has_marker,
    is_bulk=_is_bulk,
)
BROKEN_JSON = replace(
    TEXT,
    detect=lambda text: _SURE_OPENING.match(text) is not None,
    if_coloured=None,
    forms_for_model=forms_of_faulty,
)
