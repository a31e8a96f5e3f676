"""Valid JSON as a kind."""

import json
from collections.abc import Iterator

from tersely._errors import InputError
from tersely.content._codecs.tables.layout import ShowText, as_it_is, write_table_form
from tersely.content._codecs.tables.reader import read_table_form
from tersely.content._cutting.kind import Goal, Kind
from tersely.content._cutting.records.tree import json_units
from tersely.content._cutting.units import Unit
from tersely.content._kinds.json.document import Document, parse_document
from tersely.content._kinds.json.inner import InnerText, in_short, strings_in_envelope, within_strings
from tersely.content._kinds.json.received import as_received, units_as_received
from tersely.content._kinds.plain import TEXT
from tersely.content._patterns.truncation import gap_in, inline_notices
from tersely.content._records.embedded import may_hold_json, open_strings
from tersely.content._records.syntax import holds_table_form
from tersely.content._text import parsed_once

_MOSTLY = 0.5  # of an envelope's characters are those of the text that it holds
_SURELY_SHORTER = 0.65  # of the characters that are not white space: the minified form need not be counted


@parsed_once
def _parse_either_form(text: str) -> Document | None:
    if (document := parse_document(text)) or not holds_table_form(text):
        return document
    try:
        return Document(*read_table_form(text))
    except InputError:
        return None


@parsed_once
def _main_text(text: str) -> InnerText | None:
    """What an envelope holds."""
    document = parse_document(text)
    longest = max(strings_in_envelope(document.value), key=len, default="") if document else ""
    escaped = json.dumps(longest, ensure_ascii=text.isascii())
    return InnerText(longest) if len(escaped) > _MOSTLY * len(text) else None


def _forms_for_model(text: str) -> Iterator[str]:
    main = _main_text(text)
    return _forms(text, lambda inner: main.in_short() if main and inner is main.text else in_short(inner))


def _holds_source(text: str) -> bool:
    main = _main_text(text) if "\\n" in text else None
    return main is not None and not main.text.startswith(("{", "[")) and main.is_exact


def _forms(text: str, show_text: ShowText) -> Iterator[str]:
    if not (document := parse_document(text)):
        return
    value, form = document.value, None
    if not document.has_repeated_keys:
        if may_hold_json(text):
            value = open_strings(value, exactly=show_text is as_it_is)
        form = write_table_form(value, as_lines=document.is_lines, show_text=show_text)
        if form and inline_notices(form) and (gap := gap_in(text)):  # the form is the shorter to search
            form = as_received(form, document.minified(), gap)
    solid = len(text) - text.count(" ") - text.count("\n") - text.count("\t") - 5 * text.count("\\u")
    if not form or len(form) > _SURELY_SHORTER * solid:
        yield document.minified()
    if form:
        yield form


def _split(text: str, goal: Goal) -> list[Unit]:
    document = _parse_either_form(text)
    if not document:
        return TEXT.split(text, goal)
    units = json_units(document.value, within_strings(goal), as_lines=document.is_lines)
    return units_as_received(units, gap_in(text))


JSON = Kind(
    "json",
    lambda text: _parse_either_form(text) is not None,
    _split,
    lambda text: _forms(text, as_it_is),
    is_strict=lambda text: parse_document(text) is not None,
    is_final=lambda form: form.startswith(("{", '["', "[{")) or holds_table_form(form),
    mismatch="The input is not a valid JSON object or list.",
    exact=_holds_source,
    forms_for_model=_forms_for_model,
    is_bulk=lambda text: (main := _main_text(text)) is not None and main.is_bulk,
)
