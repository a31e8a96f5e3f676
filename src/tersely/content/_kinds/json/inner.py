"""The text in a string, for a reader who needs what it says but not its escapes."""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import cached_property

from tersely import _markers
from tersely._errors import InputError
from tersely.content._cutting.kind import Catalogue, Goal, Kind
from tersely.content._kinds.catalogue import KINDS
from tersely.content._line_numbers import is_numbered_read, unnumbered
from tersely.content._normalize.terminal import clean, is_coloured
from tersely.content._records.syntax import holds_table_form
from tersely.content._records.values import Value
from tersely.content._text import Text

_DEEPEST = 6  # texts within texts
_depth = ContextVar("depth", default=0)
_UNSENDABLE = re.compile("[\x00\x1b\ud800-\udfff]")
_CONTROL = re.compile("[\x01-\x08\x0e-\x1f]")
_MOST_CONTROLS = 0.02  # a few are left by tools that read PDFs; more mean that it is not text
_BASE64 = re.compile(r"(?:data:[\w/+.;=-]{1,100},)?[\w+/=\r\n-]{1000,}+", re.A)
_SAMPLE = 20_000
_ENVELOPE_MEMBERS = 50  # what has more is data
_ENVELOPE_VALUES = 200


class InnerText:
    """A string's text with its kind. Unlike a part of a wrapped text, it may wrap other kinds itself."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def _cleaned(self) -> Text:
        return clean(self.text)

    @cached_property
    def kind(self) -> Kind:
        if "\0" in self.text or _depth.get() >= _DEEPEST:
            return KINDS.fallback
        try:
            with _deeper():
                kind = KINDS.detect(self._cleaned)
        except InputError:
            kind = KINDS.fallback
        return (is_coloured(self.text) and kind.if_coloured) or kind

    @cached_property
    def is_exact(self) -> bool:
        """Whether its lines are those of a file that may be edited, even if a tool numbered them."""
        kind = self.kind
        with _deeper():
            if kind.exact(self._cleaned):
                return True
            sample = self._cleaned[:_SAMPLE]
            return (
                is_numbered_read(sample)
                and InnerText("\n".join(map(unnumbered, sample.split("\n")))).is_exact
            )

    @property
    def seen(self) -> str:
        """The text as its kind sees it."""
        return Text(self.text) if len(self._cleaned) != len(self.text) and self.is_exact else self._cleaned

    @property
    def is_bulk(self) -> bool:
        if not is_sendable(self._cleaned) or (" " not in self.text and _BASE64.fullmatch(self.text)):
            return True
        kind = self.kind
        with _deeper():
            return kind.is_bulk(self._cleaned)

    def in_short(self) -> str | None:
        """The lossless form of its own kind, or else its lines. None if it is best left in quotes."""
        if "\0" in self.text or _markers.has_marker(self.text) or holds_table_form(self.text):
            return own_lines(self.text)
        kind = self.kind
        if self.is_exact and not kind.is_strict(self._cleaned):
            return own_lines(self.text)
        with _deeper():
            form = shortest_form(kind, self._cleaned, for_model=True)
        return form if (form != self.text or "\n" in form) and is_sendable(form) else None


class _WithinStrings(Catalogue):
    def inner(self, text: str) -> tuple[Kind, str]:
        held = InnerText(text)
        return held.kind, held.seen


def within_strings(goal: Goal) -> Goal:
    """The goal for a cut of JSON, in which a string is read as a whole result would be."""
    return replace(goal, kinds=_WithinStrings(goal.kinds.order, goal.kinds.aliases))


def in_short(text: str) -> str | None:
    return InnerText(text).in_short()


def own_lines(text: str) -> str | None:
    return text if "\n" in text and is_sendable(text) else None


def is_sendable(text: str) -> bool:
    """Whether it can stand in a result without escapes."""
    return not _UNSENDABLE.search(text) and len(_CONTROL.findall(text)) <= _MOST_CONTROLS * len(text)


def shortest_form(kind: Kind, text: str, *, for_model: bool) -> str:
    forms = list(kind.forms_for_model(text)) if for_model else []
    return str(min([text, *(forms or kind.lossless_forms(text))], key=len))


def strings_in_envelope(value: Value) -> Iterator[str]:
    """The strings near the top of a value, outside any long list."""
    pending = deque([value])
    for _ in range(_ENVELOPE_VALUES):
        if not pending:
            return
        value = pending.popleft()
        if type(value) is str:
            yield value
        elif isinstance(value, dict | list) and len(value) <= _ENVELOPE_MEMBERS:
            pending += value.values() if isinstance(value, dict) else value


@contextmanager
def _deeper() -> Iterator[None]:
    entered = _depth.set(_depth.get() + 1)
    try:
        yield
    finally:
        _depth.reset(entered)
