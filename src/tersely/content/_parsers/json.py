"""JSON and JSON Lines, also with the faults of the program that wrote it, if its meaning is still certain."""

import re
from dataclasses import replace

from tersely.content._blocks import Data, Parse
from tersely.content._patterns.truncation import extent_of_json, has_inline_notice
from tersely.content._records.values import STRING_BODY, JsonParser, TooDeepError, Value, quote

UNESCAPED_QUOTES = "unescaped quotes in strings"
_OPENING = re.compile(r'\s*+(?:\{\s*+["}]|\[\s*+[-\d"\[\]{tfn])')
_SHORTEST_STRING = 200
_NEXT_OBJECT = re.compile(r"\n++(?=\{)")
_FEWEST_IN_STREAM = 4
_LARGE_RECORD = 10_000  # characters
_SURE_OPENING = re.compile(r'\s*+(?:\[\s*+)?[\[{]\s*+"')
_STRING_OR_TRAILING_COMMA = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|(?<=[^\s,\[{]),(?=\s*+[\]}])')
# In indented JSON a field has a line to itself, so its string ends where the line does.
_FIELD_WITH_QUOTES = re.compile(
    rf'^([ \t]++"[^"\\\n]*+": )"(?!{STRING_BODY}",?$)([^\n]*)"(,?)$', re.MULTILINE
)
_ANOTHER_FIELD = re.compile(r'",\s*+"[^"\n]{1,100}+"\s*+:')


def looks_like_json(text: str) -> bool:
    return _SURE_OPENING.match(text) is not None


def parse_json(text: str, parse_string: Parse, *, takes_nan: bool = False) -> Data | None:
    """An object, a list, several of them in a row, or one long string."""
    is_string = text.startswith('"') and len(text) >= _SHORTEST_STRING and "\\" in text
    if not is_string and not _OPENING.match(text):
        return None
    parser = JsonParser(takes_nan=takes_nan)
    try:
        value, end = parser.parse_at(text, len(text) - len(text.lstrip(" \t\r\n")))
        is_lines = bool(text[end:].strip(" \t\r\n"))
        if is_lines and is_string:
            return None
        if is_lines and "\n" in text[:end].lstrip():
            value = _stream(parser, text, value, end)
        elif is_lines:
            value = [parser.parse(line) for line in text.split("\n") if line.strip(" \t\r")]
    except TooDeepError:
        raise
    except ValueError:
        return None
    return Data(
        "json",
        text,
        value,
        parse_string,
        extent=extent_of_json(text),
        is_lines=is_lines,
        has_repeated_keys=parser.has_repeated_keys,
    )


def parse_invalid_json(text: str, parse_string: Parse) -> Data | None:
    if not looks_like_json(text):
        return None
    fault, mended = "NaN or Infinity", text
    if escaped := with_quotes_escaped(text):
        fault, mended = UNESCAPED_QUOTES, escaped
    elif (trimmed := _STRING_OR_TRAILING_COMMA.sub(r"\1", text)) != text:
        fault, mended = "a trailing comma", trimmed
    data = parse_json(mended, parse_string, takes_nan=True)
    return data and replace(data, kind="invalid-json", text=text, fault=fault)


def with_quotes_escaped(text: str) -> str | None:
    """None unless the fault recurs: once, it is as likely to be the place where two ends were joined."""
    mended = 0

    def escaped(field: re.Match[str]) -> str:
        nonlocal mended
        if "\\" in field[2] or _ANOTHER_FIELD.search(field[2]) or has_inline_notice(field[2]):
            return field[0]
        mended += 1
        return field[1] + quote(field[2]) + field[3]

    text = _FIELD_WITH_QUOTES.sub(escaped, text)
    return text if mended > 1 else None


def _stream(parser: JsonParser, text: str, first: Value, end: int) -> list[Value]:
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
