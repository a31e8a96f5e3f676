"""Treats each part of a wrapped text by its own kind, and joins them again."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from tersely.content._cutting.kind import Catalogue, Goal, Kind
from tersely.content._cutting.units import ESSENTIAL, IMPORTANT, Unit, append_units
from tersely.content._kinds.diff import DIFF
from tersely.content._kinds.html.page import HTML
from tersely.content._kinds.json.document import parse_document
from tersely.content._kinds.json.incomplete import INCOMPLETE_JSON
from tersely.content._kinds.json.inner import shortest_form
from tersely.content._kinds.json.received import as_received, units_as_received
from tersely.content._kinds.json.valid import JSON
from tersely.content._kinds.mixed.spans import SMALLEST_PART, inner_spans
from tersely.content._kinds.plain import TEXT
from tersely.content._normalize.terminal import clean
from tersely.content._patterns.truncation import Gap, gap_in
from tersely.content._text import parsed_once

_MAX_WRAPPINGS = 3
_FEW_PARTS = 8  # with more, their tags and fences alone could fill a budget
_NEARLY_ALL = 0.8  # of a text: what stands around such parts can only be wrapping


class Part(NamedTuple):
    kind: Kind
    text: str
    is_wrapping: bool = False

    @property
    def is_exact(self) -> bool:
        return self.kind.exact(self.text)


class Unwrapper:
    """The kind of a text whose parts are of the other `kinds`."""

    def __init__(self, kinds: Catalogue) -> None:
        self._kinds = kinds
        self.parts = parsed_once(self._parts)
        self.kind = Kind(
            "mixed",
            self._detect,
            self._split,
            partial(self._joined, for_model=False),
            self._is_exact,
            forms_for_model=partial(self._joined, for_model=True),
            is_bulk=self._is_bulk,
            is_wrapper=True,
        )

    def _parts(self, text: str) -> list[Part]:
        return list(self._unwrap(text, _MAX_WRAPPINGS))

    def _unwrap(self, text: str, levels: int) -> Iterator[Part]:
        position = 0
        for start, end in inner_spans(text):
            if start > position:
                yield self._wrapping(text[position:start])
            inner = Part(*self._kinds.inner(text[start:end]))
            can_wrap = levels > 1 and inner.kind not in (JSON, INCOMPLETE_JSON, HTML, DIFF)
            nested = list(self._unwrap(text[start:end], levels - 1)) if can_wrap else []
            is_nested = _is_worth_unwrapping(nested, inner.text, lambda: inner)  # noqa: B023
            yield from nested if is_nested else [inner]
            position = end
        if 0 < position < len(text):
            yield self._wrapping(text[position:])

    def _wrapping(self, text: str) -> Part:
        return Part(*(self._kinds.inner(text) if len(text) > SMALLEST_PART else (TEXT, clean(text))), True)

    def _detect(self, text: str) -> bool:
        return _is_worth_unwrapping(self.parts(text), text, lambda: Part(*self._kinds.inner(text)))

    def _is_exact(self, text: str) -> bool:
        return sum(len(part.text) for part in self.parts(text) if part.is_exact) > len(text) / 2

    def _is_bulk(self, text: str) -> bool:
        return (
            sum(len(part.text) for part in self.parts(text) if part.kind.is_bulk(part.text)) > len(text) / 2
        )

    def _joined(self, text: str, *, for_model: bool) -> Iterator[str]:
        joined: list[str] = []
        after_table = False
        parts = self.parts(text)
        for at, part in enumerate(parts):
            form = shortest_form(part.kind, part.text, for_model=for_model)
            if form != part.text:
                form = as_received(form, part.text, _gap_beside(parts, at))
            if part.text.endswith("\n") and not form.endswith("\n"):
                form += "\n"
            # A table that was inline JSON gets lines of its own.
            is_table = form != part.text and "\n" in form[:-1]
            if (is_table or after_table) and joined and "\n" not in (joined[-1][-1:], form[:1]):
                joined.append("\n")
            joined.append(form)
            after_table = is_table
        yield "".join(joined) or text

    def _split(self, text: str, goal: Goal) -> list[Unit]:
        units: list[Unit] = []
        line, is_line_start = 1, True
        parts = self.parts(text) or [Part(TEXT, clean(text))]
        for at, part in enumerate(parts):
            # The line break that ends the part before starts no line in this one.
            skipped = not is_line_start and part.text.startswith("\n")
            body = part.text[1:] if skipped else part.text
            more = units_as_received(part.kind.split(body, goal), _gap_beside(parts, at)) if body else []
            if part.is_wrapping and len(part.text) <= SMALLEST_PART:
                for unit in more:
                    unit.worth = ESSENTIAL if len(parts) < _FEW_PARTS else IMPORTANT
            for unit in more[:1]:
                unit.lead = "\n" + unit.lead.lstrip("\n")
            append_units(units, more, line=line + skipped)
            line += part.text.count("\n")
            is_line_start = part.text.endswith("\n")
        return units


def _gap_beside(parts: list[Part], at: int) -> Gap:
    """What the wrapping says of a part that has no closing bracket to show that it is whole."""
    part = parts[at]
    if part.is_wrapping or part.kind is INCOMPLETE_JSON:
        return Gap.NONE
    if part.kind is JSON and (document := parse_document(part.text)) and not document.is_lines:
        return Gap.NONE
    beside = parts[max(0, at - 1) : at + 2]
    return max(gap_in(other.text) if other.is_wrapping else Gap.NONE for other in beside)


def _is_worth_unwrapping(found: list[Part], text: str, whole: Callable[[], Part]) -> bool:
    """`whole` is `text` as one part. Finding its kind takes time, so it is asked for last."""
    inner = [part for part in found if not part.is_wrapping]
    if not inner or (DIFF.detect(text) and not any(part.kind is DIFF for part in inner)):
        return False  # a patch must still apply
    if sum(len(part.text) for part in inner) > _NEARLY_ALL * len(text):
        return True
    as_one = whole()
    if as_one.is_exact and not any(part.is_exact for part in inner):
        return False  # such data is part of the code
    return as_one.kind is TEXT or any(part.kind is not TEXT for part in inner)
