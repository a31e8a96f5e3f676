"""A JSON text as a value, and the way back from the table form."""

import re
from dataclasses import dataclass

from tersely import _markers
from tersely._errors import InputError
from tersely._tokens import require_text
from tersely.content._records import Parser, TooDeepError, Value, dump, read_table_form
from tersely.content._text import BOM, clean, parsed_once

_OPENING = re.compile(r'\s*+(?:\{\s*+["}]|\[\s*+[-\d"\[\]{tfn])')
_SHORTEST_ENCODED = 200


@dataclass(frozen=True)
class Document:
    value: Value
    is_lines: bool = False
    has_repeated_keys: bool = False

    def minified(self) -> str:
        return "\n".join(map(dump, self.value)) if self.is_lines else dump(self.value)


@parsed_once
def parse_document(text: str) -> Document | None:
    """An object, a list, one of them on each line, or a long string. Broken JSON gives None."""
    if not _OPENING.match(text) and not _is_encoded(text):
        return None
    parser = Parser()
    try:
        value, end = parser.parse_at(text, len(text) - len(text.lstrip(" \t\r\n")))
        if not text[end:].strip(" \t\r\n"):
            return Document(value, has_repeated_keys=parser.has_repeated_keys)
        if type(value) is str:
            return None
        values = [parser.parse(line) for line in text.split("\n") if line.strip(" \t\r")]
    except TooDeepError:
        raise
    except ValueError:
        return None
    return Document(values, is_lines=True, has_repeated_keys=parser.has_repeated_keys)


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
