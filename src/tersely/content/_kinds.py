"""The kinds of content, in the order in which they are tried, and text that wraps several."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from tersely._errors import InputError
from tersely.content._code import CODE
from tersely.content._csv import CSV
from tersely.content._diff import DIFF
from tersely.content._grep import GREP, LISTING
from tersely.content._html import HTML
from tersely.content._json import JSON, opens_like_json
from tersely.content._log import LOG
from tersely.content._parts import SMALLEST_PART, inner_spans
from tersely.content._plain import TEXT
from tersely.content._prose import PROSE
from tersely.content._text import Text, clean, parsed_once
from tersely.content._units import ESSENTIAL, Kind, Request, Unit, append_units

_MAX_WRAPPINGS = 3


@dataclass(frozen=True)
class Part:
    kind: Kind
    text: str
    is_wrapping: bool = False


def detect(text: str) -> Kind:
    """The kind of a cleaned text. Raises InputError for JSON that is nested absurdly deep."""
    return next(kind for kind in _ORDER if kind.detect(text))


def is_mostly_code(kind: Kind, text: str) -> bool:
    if kind is MIXED:
        return sum(len(part.text) for part in parts(text) if part.kind is CODE) > len(text) / 2
    return kind is CODE


def split_inner_text(text: str, request: Request) -> list[Unit]:
    """The units of a text found inside another, such as a JSON string."""
    part = _part(text)
    return part.kind.split(part.text, request)


@parsed_once
def parts(text: str) -> list[Part]:
    return list(_unwrap(text, _MAX_WRAPPINGS))


def _unwrap(text: str, levels: int) -> Iterator[Part]:
    position = 0
    for start, end in inner_spans(text):
        if start > position:
            yield _wrapping(text[position:start])
        inner = _part(text[start:end])
        can_wrap = levels > 1 and inner.kind not in (JSON, HTML, DIFF)
        nested = list(_unwrap(text[start:end], levels - 1)) if can_wrap else []
        yield from nested if _is_worth_unwrapping(nested, inner.kind) else [inner]
        position = end
    if 0 < position < len(text):
        yield _wrapping(text[position:])


def _is_worth_unwrapping(found: list[Part], whole: Kind) -> bool:
    inner = [part for part in found if not part.is_wrapping]
    if whole is CODE and not any(part.kind is CODE for part in inner):
        return sum(len(part.text) for part in inner) > 0.8 * sum(len(part.text) for part in found)
    return any(part.kind is not TEXT for part in inner) or (bool(inner) and whole is TEXT)


def _part(text: str, *, is_wrapping: bool = False) -> Part:
    cleaned = clean(text)
    try:
        kind = next(kind for kind in _ORDER if kind is not MIXED and kind.detect(cleaned))
    except InputError:
        kind = TEXT
    return Part(kind, Text(text) if kind.exact else cleaned, is_wrapping)


def _wrapping(text: str) -> Part:
    return _part(text, is_wrapping=True) if len(text) > SMALLEST_PART else Part(TEXT, clean(text), True)


def _detect_mixed(text: str) -> bool:
    found = parts(text)
    return bool(found) and _is_worth_unwrapping(found, _part(text).kind)


def _join_lossless_parts(text: str) -> Iterator[str]:
    joined: list[str] = []
    after_table = False
    for part in parts(text):
        form = min([part.text, *part.kind.lossless_forms(part.text)], key=len)
        if part.text.endswith("\n") and not form.endswith("\n"):
            form += "\n"
        # A table that was inline JSON gets lines of its own.
        is_table = form != part.text and "\n" in form[:-1]
        if (is_table or after_table) and joined and "\n" not in (joined[-1][-1:], form[:1]):
            joined.append("\n")
        joined.append(form)
        after_table = is_table
    yield "".join(joined)


def _split_parts(text: str, request: Request) -> list[Unit]:
    units: list[Unit] = []
    line, is_line_start = 1, True
    for part in parts(text) or [Part(TEXT, clean(text))]:
        # The line break that ends the part before starts no line in this one.
        skipped = not is_line_start and part.text.startswith("\n")
        body = part.text[1:] if skipped else part.text
        more = part.kind.split(body, request) if body else []
        if part.is_wrapping and len(part.text) <= SMALLEST_PART:
            for unit in more:
                unit.worth = ESSENTIAL if len(parts(text)) < 8 else 1.0
        for unit in more[:1]:
            unit.lead = "\n" + unit.lead.lstrip("\n")
        append_units(units, more, line=line + skipped)
        line += part.text.count("\n")
        is_line_start = part.text.endswith("\n")
    return units


MIXED = Kind("mixed", _detect_mixed, _split_parts, _join_lossless_parts)
_BROKEN_JSON = replace(TEXT, detect=opens_like_json)
_ORDER = (JSON, HTML, MIXED, _BROKEN_JSON, DIFF, GREP, CSV, CODE, LISTING, LOG, PROSE, TEXT)
KINDS = {kind.name: kind for kind in _ORDER} | {"jsonl": JSON, "tsv": CSV, "markdown": PROSE}
