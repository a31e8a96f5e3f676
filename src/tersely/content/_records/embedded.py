"""JSON that a string holds, opened so that it can be laid out like any other value.

An opened string is an object with keys that no JSON can have: its document, and any text around that.
"""

import json
import re
from collections.abc import Iterator
from itertools import product

from tersely.content._records.values import JsonParser, Spelled, Value, dump, quote

_DEEPEST = 8  # strings within strings
_FEWEST_QUOTES = 8  # with fewer, the escapes cost less than saying that there is JSON
_SMALLEST_WITHIN_TEXT = 200
_MAX_ATTEMPTS = 4
_START = re.compile(r'\{\s*+"|\[\s*+(?:\[\s*+)?(?:\{\s*+)?"')
_SPACINGS = {
    "": (",", ":", ""),
    "spaced": (", ", ": ", ""),
    "indented": (",", ": ", "  "),
    "indented by 4": (",", ": ", "    "),
    "indented by tabs": (",", ": ", "\t"),
}


class Step(Spelled):
    """A step of a path that is ours. It equals no key of the data, however that is spelled."""

    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Step) and str.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other


class Parsed(Step):
    """Leads to the document, and names one of the ways in which programs commonly write JSON."""

    words: str
    spacing: tuple[str, str, str]
    is_ascii: bool
    is_lines: bool
    is_exact: bool  # whether the very same string must come back, and so the keys in their order

    @staticmethod
    def of(spacing: str, is_ascii: bool, is_lines: bool, *, is_exact: bool = True) -> "Parsed":
        words = ", ".join(filter(None, [spacing, "ASCII" * is_ascii, "lines" * is_lines]))
        step = Parsed(f"(parsed, {words})" if words else "(parsed)")
        step.words, step.spacing = words and f" ({words})", _SPACINGS[spacing]
        step.is_ascii, step.is_lines, step.is_exact = is_ascii, is_lines, is_exact
        return step

    def write(self, value: Value) -> str:
        comma, colon, indent = self.spacing
        quoting = json.encoder.encode_basestring_ascii if self.is_ascii else quote
        documents = value if self.is_lines else [value]
        return "\n".join(
            dump(one, comma=comma, colon=colon, indent=indent, quote=quoting) for one in documents
        )


BEFORE, AFTER = Step("(text before)"), Step("(text after)")
STYLES = {style: Parsed.of(*style) for style in product(_SPACINGS, (False, True), (False, True))}
_ANY_STYLE = Parsed.of("", False, False, is_exact=False)


def is_opened(value: Value) -> bool:
    return type(value) is dict and isinstance(next(iter(value), None), Step)


def open_strings(value: Value, *, exactly: bool, depth: int = 0) -> Value:
    """A copy with the strings that hold JSON opened. `exactly` opens only those that can be written again."""

    def visit(value: Value) -> Value:
        if type(value) is dict:
            return {key: visit(item) for key, item in value.items()}
        if type(value) is list:
            return list(map(visit, value))
        if type(value) is str and '"' in value and value.count('"') >= _FEWEST_QUOTES:
            return (_open_exactly if exactly else _open)(value, depth + 1) or value
        return value

    return visit(value) if depth < _DEEPEST else value


def may_hold_json(text: str) -> bool:
    """Whether a string of this JSON text has quotes in it. It spares most documents a walk."""
    return '\\"' in text or "\\u0022" in text


def _open(text: str, depth: int) -> Value:
    if not text.lstrip(" \t\r\n").startswith(("{", "[", '"')):
        return None
    parser = JsonParser()
    try:
        value = parser.parse(text)
    except ValueError:
        return None
    if parser.has_repeated_keys:
        return None
    return {_ANY_STYLE: open_strings(value, exactly=False, depth=depth) if may_hold_json(text) else value}


def _open_exactly(text: str, depth: int) -> Value:
    for start, end, value, is_lines in _documents(text):
        written = text[start:end]
        if len(written) < _SMALLEST_WITHIN_TEXT and len(written) < len(text.strip()):
            continue
        for step in _likely_styles(written, is_lines):
            if step.write(value) == written:
                held = open_strings(value, exactly=True, depth=depth) if may_hold_json(written) else value
                after = open_strings(text[end:], exactly=True, depth=depth)
                return (
                    ({BEFORE: text[:start]} if start else {})
                    | {step: held}
                    | ({AFTER: after} if after else {})
                )
    return None


def _documents(text: str) -> Iterator[tuple[int, int, Value, bool]]:
    """The first few documents in a text: their start, end and value, and whether they are JSON Lines."""
    end = 0
    for _ in range(_MAX_ATTEMPTS):
        if not (found := _START.search(text, end)):
            return
        values: list[Value] = []
        parser, end = JsonParser(), found.start() - 1
        try:
            while not values or text.startswith("\n{", end):
                value, end = parser.parse_at(text, end + 1)
                values.append(value)
        except ValueError as error:
            if not values:
                end = max(found.end(), getattr(error, "pos", len(text)))
        if values and not parser.has_repeated_keys:
            yield found.start(), end, values if values[1:] else values[0], len(values) > 1


def _likely_styles(written: str, is_lines: bool) -> Iterator[Parsed]:
    for spacing, (_, colon, indent) in _SPACINGS.items():
        if indent:
            is_likely = written.startswith(f"\n{indent}", 1) and written[len(indent) + 2] != " "
        else:
            is_likely = written[1] != "\n" and (colon == ":" or ": " in written or ", " in written)
        if is_likely:
            yield STYLES[spacing, False, is_lines]
            if "\\u" in written:
                yield STYLES[spacing, True, is_lines]


def close_strings(value: Value) -> Value:
    """Write each opened string again. Raises ValueError for one that is not as `open_strings` makes them."""
    if type(value) is list:
        return list(map(close_strings, value))
    if type(value) is not dict:
        return value
    members = {key: close_strings(item) for key, item in value.items()}
    if not any(isinstance(key, Step) for key in members):
        return members
    before, after = members.pop(BEFORE, ""), members.pop(AFTER, "")
    step, held = members.popitem() if len(members) == 1 else (None, None)
    is_text = type(before) is type(after) is str
    if not isinstance(step, Parsed) or not is_text or (step.is_lines and type(held) is not list):
        raise ValueError("a string that holds JSON is damaged")
    return before + step.write(held) + after
