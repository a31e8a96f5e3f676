"""JSON and JSON Lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tersely._errors import InputError
from tersely._tokens import require_text
from tersely.content._json_outline import json_units
from tersely.content._json_text import Parser, TooDeepError, Value, dump
from tersely.content._plain import TEXT
from tersely.content._table_reader import read_table_form
from tersely.content._table_syntax import END_OF_JSON, TABLE, TEXT_FENCE
from tersely.content._table_writer import write_table_form
from tersely.content._text import BOM, clean, parsed_once
from tersely.content._units import Kind, Request, Unit

_OPENING = re.compile(r'\s*+(?:\{\s*+["}]|\[\s*+[-\d"\[\]{tfn])')
_SURE_OPENING = re.compile(r'\s*+(?:\[\s*+)?[\[{]\s*+"')
_TABLE_FORM = re.compile(rf"{TABLE.pattern}\n(?:every row|columns): |: {TEXT_FENCE}\n|\n{END_OF_JSON}\b")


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


def opens_like_json(text: str) -> bool:
    return _SURE_OPENING.match(text) is not None


def holds_table_form(text: str) -> bool:
    is_possible = "table of " in text or TEXT_FENCE in text or END_OF_JSON in text
    return is_possible and _TABLE_FORM.search(text) is not None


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


def _split(text: str, request: Request) -> list[Unit]:
    document = _parse_either_form(text)
    return (
        json_units(document.value, request, as_lines=document.is_lines)
        if document
        else TEXT.split(text, request)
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
        hint = " Text that was cut comes back with expand()." if "[… " in text else ""
        raise InputError(f"This is neither JSON nor its lossless table form: {error}.{hint}") from None


JSON = Kind("json", lambda text: _parse_either_form(text) is not None, _split, _lossless_forms)
