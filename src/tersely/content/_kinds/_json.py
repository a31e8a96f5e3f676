"""JSON and JSON Lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from tersely import _markers
from tersely._errors import InputError
from tersely._tokens import require_text
from tersely.content._engine import Goal, Kind, Unit
from tersely.content._kinds._plain import TEXT
from tersely.content._records import (
    Parser,
    TooDeepError,
    Value,
    dump,
    holds_table_form,
    json_units,
    read_table_form,
    write_table_form,
)
from tersely.content._text import BOM, clean, parsed_once

_OPENING = re.compile(r'\s*+(?:\{\s*+["}]|\[\s*+[-\d"\[\]{tfn])')
_SURE_OPENING = re.compile(r'\s*+(?:\[\s*+)?[\[{]\s*+"')


@dataclass(frozen=True)
class Document:
    value: Value
    is_lines: bool = False
    has_repeated_keys: bool = False

    def minified(self) -> str:
        return "\n".join(map(dump, self.value)) if self.is_lines else dump(self.value)


@parsed_once
def parse_document(text: str) -> Document | None:
    """An object, a list, or one of them on each line. Anything else, broken JSON too, gives None."""
    if not _OPENING.match(text):
        return None
    parser = Parser()
    try:
        value, end = parser.parse_at(text, len(text) - len(text.lstrip(" \t\r\n")))
        if not text[end:].strip(" \t\r\n"):
            return Document(value, has_repeated_keys=parser.has_repeated_keys)
        values = [parser.parse(line) for line in text.split("\n") if line.strip(" \t\r")]
    except TooDeepError:
        raise
    except ValueError:
        return None
    return Document(values, is_lines=True, has_repeated_keys=parser.has_repeated_keys)


@parsed_once
def _parse_either_form(text: str) -> Document | None:
    if (document := parse_document(text)) or not holds_table_form(text):
        return document
    try:
        return Document(*read_table_form(text))
    except InputError:
        return None


def _lossless_forms(text: str) -> Iterator[str]:
    if document := parse_document(text):
        yield document.minified()
        if not document.has_repeated_keys and (
            form := write_table_form(document.value, as_lines=document.is_lines)
        ):
            yield form


def _split(text: str, goal: Goal) -> list[Unit]:
    document = _parse_either_form(text)
    return (
        json_units(document.value, goal, as_lines=document.is_lines) if document else TEXT.split(text, goal)
    )


def to_json(text: str) -> str:
    """Turn the lossless form of JSON back into JSON text, or into JSON Lines if that is what it was."""
    require_text(text)
    text = text.lstrip(BOM)
    try:
        if not parse_document(text):
            Parser().parse(text)
    except TooDeepError:
        return text  # it was passed through as it was
    except ValueError:
        pass
    else:
        return text
    try:
        if not text.strip():
            raise InputError("it is empty")
        return Document(*read_table_form(clean(text))).minified()
    except InputError as error:
        hint = " Text that was cut comes back with expand()." if _markers.START in text else ""
        raise InputError(f"This is neither JSON nor its lossless table form: {error}.{hint}") from None


JSON = Kind(
    "json",
    lambda text: _parse_either_form(text) is not None,
    _split,
    _lossless_forms,
    is_strict=lambda text: parse_document(text) is not None,
    is_final=lambda form: form.startswith(("{", '["', "[{")) or holds_table_form(form),
    mismatch="The input is not a valid JSON object or list.",
)
BROKEN_JSON = replace(TEXT, detect=lambda text: _SURE_OPENING.match(text) is not None, if_coloured=None)
