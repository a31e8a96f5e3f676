"""The text in a string, for a reader who needs what it says but not its escapes."""

import re
from contextvars import ContextVar

from tersely import _markers
from tersely._errors import InputError
from tersely.content._engine import Kind
from tersely.content._kinds._catalogue import KINDS
from tersely.content._records import holds_table_form
from tersely.content._text import Text, clean, is_coloured

_DEEPEST = 6  # texts within texts
_depth = ContextVar("depth", default=0)
_UNSENDABLE = re.compile("[\x00\x1b\ud800-\udfff]")
_CONTROL = re.compile("[\x01-\x08\x0e-\x1f]")
_MOST_CONTROLS = 0.02  # a few are left by tools that read PDFs; more mean that it is not text


def is_sendable(text: str) -> bool:
    """Whether it can stand in a result without escapes."""
    return not _UNSENDABLE.search(text) and len(_CONTROL.findall(text)) <= _MOST_CONTROLS * len(text)


def own_lines(text: str) -> str | None:
    return text if "\n" in text and is_sendable(text) else None


def in_short(text: str) -> str | None:
    """The lossless form of its own kind, or else its lines. None if it is best left in quotes."""
    if "\0" in text or _depth.get() >= _DEEPEST or _markers.has_marker(text) or holds_table_form(text):
        return own_lines(text)
    entered = _depth.set(_depth.get() + 1)
    try:
        kind, seen = kind_of(text)
        form = shortest_form(kind, seen, for_model=True)
    finally:
        _depth.reset(entered)
    return form if (form != text or "\n" in form) and is_sendable(form) else None


def kind_of(text: str) -> tuple[Kind, str]:
    """As `Catalogue.inner`, but a string may wrap other kinds, as a whole result may."""
    cleaned = clean(text)
    try:
        kind = KINDS.detect(cleaned)
    except InputError:
        kind = KINDS.fallback
    if is_coloured(text):
        kind = kind.if_coloured or kind
    return kind, Text(text) if len(cleaned) != len(text) and kind.exact(cleaned) else cleaned


def shortest_form(kind: Kind, text: str, *, for_model: bool) -> str:
    forms = list(kind.forms_for_model(text)) if for_model else []
    return str(min([text, *(forms or kind.lossless_forms(text))], key=len))
