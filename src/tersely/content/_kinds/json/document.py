"""A JSON text as a value, and the way back from the table form."""

import re
from dataclasses import dataclass

from tersely import _markers
from tersely._errors import InputError
from tersely._tokens import require_text
from tersely.content._codecs.tables.reader import read_table_form
from tersely.content._normalize.terminal import clean
from tersely.content._records.values import Parser, TooDeepError, Value, dump
from tersely.content._text import BOM, parsed_once

_OPENING = re.compile(r'\s*+(?:\{\s*+["}]|\[\s*+[-\d"\[\]{tfn])')
_SHORTEST_ENCODED = 200
_NEXT_OBJECT = re.compile(r"\n++(?=\{)")
_FEWEST_IN_STREAM = 4
_LARGE_RECORD = 10_000  # characters


@dataclass(frozen=True)
class Document:
    value: Value
    is_lines: bool = False
    has_repeated_keys: bool = False

    def minified(self) -> str:
        return "\n".join(map(dump, self.value)) if self.is_lines else dump(self.value)


@parsed_once
def parse_document(text: str) -> Document | None:
    """An object, a list, several of them in a row, or a long string. Broken JSON gives None."""
    if not _OPENING.match(text) and not _is_encoded(text):
        return None
    parser = Parser()
    try:
        value, end = parser.parse_at(text, len(text) - len(text.lstrip(" \t\r\n")))
        if not text[end:].strip(" \t\r\n"):
            return Document(value, has_repeated_keys=parser.has_repeated_keys)
        if type(value) is str:
            return None
        if "\n" in text[:end].lstrip():
            values = _stream(parser, text, value, end)
        else:
            values = [parser.parse(line) for line in text.split("\n") if line.strip(" \t\r")]
    except TooDeepError:
        raise
    except ValueError:
        return None
    return Document(values, is_lines=True, has_repeated_keys=parser.has_repeated_keys)


def _stream(parser: Parser, text: str, first: Value, end: int) -> list[Value]:
    """Indented records in a row, as jq prints them. Large or unlike documents do better each by itself."""
    records = [first]
    while gap := _NEXT_OBJECT.match(text, end):
        record, end = parser.parse_at(text, gap.end())
        records.append(record)
    are_many = len(records) >= max(_FEWEST_IN_STREAM, len(text) / _LARGE_RECORD)
    if type(first) is not dict or not are_many or text[end:].strip(" \t\r\n"):
        raise ValueError("not a stream of records")
    if any(2 * len(first.keys() & record.keys()) <= len(record) for record in records):
        raise ValueError("the records are not alike")
    return records


def _is_encoded(text: str) -> bool:
    """Whether it may be a result that was written as one JSON string."""
    return text.startswith('"') and len(text) >= _SHORTEST_ENCODED and "\\" in text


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
