"""Reads JSON that something else cut short, as far as it is complete.

The notice that was left is never relied on to find the cut: the syntax shows where that is. All from
the broken record on is kept, so the notice is kept too, whatever it says.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from tersely.content._blocks import Block, Break, Data, Parse, Quoted, Section, Verbatim, with_extent
from tersely.content._parsers.json import UNESCAPED_QUOTES, with_quotes_escaped
from tersely.content._patterns.truncation import (
    NEAR,
    Extent,
    has_notice_at,
    last_inline_notice,
    starts_with_notice,
)
from tersely.content._records.columns import as_records
from tersely.content._records.syntax import Path, labelled
from tersely.content._records.values import MAX_DEPTH, STRING_BODY, JsonParser, TooDeepError, Value, quote
from tersely.content._text import is_sendable

LONGEST_BROKEN_RECORD = 1000  # characters. Of a longer one, the complete fields are read too.
_SHORTEST = 200
_FEWEST_RECORDS = 4
_LONGEST_NOTICE = 1000

_OPENING = re.compile(r'\s*+(?=\{\s*+"|\[\s*+(?:\[\s*+)*+(?:\{\s*+"|"|-?[0-9][-+.eE0-9]*+\s*+,))')
_SPACE = re.compile(r"[ \t\r\n]*+")
_BODY = re.compile(STRING_BODY)
_KEY = re.compile(rf'("{STRING_BODY}")[ \t\r\n]*+:[ \t\r\n]*+')
_TO_BRACKET = re.compile(r'(?:[^"\[\]{}]++|"(?:[^"\\]++|\\.)*+")*+([\[\]{}])')
_CHECKER = json.JSONDecoder(parse_int=len, parse_float=len)
_STRING = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?')
_MAX_STRING_DEPTH = 6  # strings within strings
_SHORTEST_RUN = 400  # characters
_MAX_FAILED_ATTEMPTS = 50
_RECORD_START = re.compile(r'\{\s*+"')
_NEXT_RECORD = re.compile(r"[ \t]*+[,\n]\s*+(?=\{)")
_INDENT = re.compile(r'\n[ \t]++(?="(?:[^"\\\n]|\\.){0,200}+":|[\[{]$|[\]}],?$)', re.M)
_COMMA = re.compile(r"[ \t\r\n]*+,")


@dataclass
class _Level:
    """A list or object that was never closed."""

    path: Path
    complete: Value  # the items or fields that it has in full
    start: int  # of the first that it does not


class _BrokenString(NamedTuple):
    """A long string that the cut fell in."""

    path: Path
    text: str
    gap: int  # where its unbroken start ends


@dataclass
class _Truncated:
    levels: list[_Level]  # each within the one before
    rest: str  # all that follows what was read, as it came
    is_lines: bool = False
    string: _BrokenString | None = None
    has_unescaped_quotes: bool = False


def parse_truncated_json(
    text: str, parse_string: Parse, *, opens_json: bool = True, is_known_to_be_cut: bool = False
) -> Section | None:
    """None for valid JSON, and for JSON that is faulty in another way, which its reader may need to see.

    Unless it `opens_json`, JSON inside the broken string is taken as lines of text.
    """
    truncated = None
    if len(text) >= _SHORTEST:
        truncated = _read_complete_part(text, is_known_to_be_cut=is_known_to_be_cut)
    return _section(text, truncated, parse_string, _MAX_STRING_DEPTH * opens_json) if truncated else None


def _section(text: str, truncated: _Truncated, parse_string: Parse, depth_left: int) -> Section:
    """The complete part of each open list or object, then the break, then the rest as it came."""
    fault = UNESCAPED_QUOTES if truncated.has_unescaped_quotes else ""
    parts: list[Block] = [
        Data(
            "json",
            "",
            level.complete,
            parse_string,
            fault="" if index else fault,
            path=level.path,
            extent=Extent.FIRST,
            is_lines=truncated.is_lines,
        )
        for index, level in enumerate(level for level in truncated.levels if level.complete)
    ]
    if truncated.string:
        parts += _string_parts(truncated.string, parse_string, depth_left)
    else:
        parts.append(Break(truncated.levels[-1].path))
    return Section("truncated-json", text, [*parts, *_parts_after_break(truncated.rest, parse_string)])


def _string_parts(string: _BrokenString, parse_string: Parse, depth_left: int) -> list[Block]:
    path, text, gap = string
    if depth_left and (held := _read_complete_part(text, is_known_to_be_cut=True)):
        return [Quoted("", _section(text, held, parse_string, depth_left - 1), path, is_closed=False)]
    if not is_sendable(text):
        return [Break(path), Verbatim("binary", labelled(path, quote(text)[:-1]))]
    return broken_string_parts(text, parse_string, path, gap)


def broken_string_parts(text: str, parse_string: Parse, path: Path, gap: int) -> list[Block]:
    """The whole lines of a string that breaks off at `gap`, the break, and the rest."""
    if text.startswith("[") and "\n" not in text[:LONGEST_BROKEN_RECORD]:
        content = parse_string(text)  # a list on one line has no whole lines, but it has whole items
        if isinstance(content, Section) and any(isinstance(part, Break) for part in content.parts):
            return [Quoted("", content, path, is_closed=False)]
    start = _start_of_last_record(text[:gap])
    content = with_extent(parse_string(text[: max(0, start - 1)]), Extent.MAY_BE_PARTIAL)
    rest = [Verbatim("remains", text[start:])] if text[start:] else []
    return [Quoted("", content, path, is_closed=False), Break(path), *rest]


def _read_complete_part(text: str, *, is_known_to_be_cut: bool) -> _Truncated | None:
    if not (opening := _OPENING.match(text)):
        return None
    start = opening.end()
    if (fault := _fault(text, start)) is None:
        return _read_lines(text, start, is_known_to_be_cut)
    if text.find("\n", fault, len(text) - _LONGEST_NOTICE) > 0 and (mended := with_quotes_escaped(text)):
        if (fault := _fault(mended, start)) is None:
            return None
        cut = _read_document(mended, start, fault, is_known_to_be_cut)
        return cut and replace(cut, has_unescaped_quotes=True)
    return _read_document(text, start, fault, is_known_to_be_cut)


def _fault(text: str, start: int) -> int | None:
    try:
        end = _CHECKER.raw_decode(text, start)[1]
    except json.JSONDecodeError as error:
        return error.pos
    except RecursionError:
        raise TooDeepError from None
    return end if text.startswith((",", "]", "}"), _skip(text, end)) else None


def _read_lines(text: str, start: int, is_known_to_be_cut: bool) -> _Truncated | None:
    parser, records = JsonParser(takes_nan=True), []
    while (end := text.find("\n", start)) >= 0:
        try:
            records.append(parser.parse(text[start:end]))
        except ValueError:
            break
        start = _skip(text, end)
    line = text[start : end if end >= 0 else len(text)]
    if end < 0 and line.startswith("{") and _fault(line, 0) is None:
        return None
    is_half_record = line.startswith("{") and not line.rstrip().endswith("}")
    is_cut = is_known_to_be_cut or is_half_record or starts_with_notice(line)
    if len(records) < 2 or not is_cut or parser.has_repeated_keys:
        return None
    return _Truncated([_Level((), records, start)], text[start:], is_lines=True)


def _read_document(text: str, start: int, fault: int, is_known_to_be_cut: bool) -> _Truncated | None:
    parser = JsonParser(takes_nan=True)
    levels, path, index = _descend(parser, text, start, fault)
    end = max(fault, _end_of_body(text, index + 1) if text.startswith('"', index) else index)
    is_at_cut = has_notice_at(text, index, end) or len(text) - end <= _SHORTEST * is_known_to_be_cut
    if not levels or not is_at_cut:
        if (joint := last_inline_notice(text, end)) and text[end:].strip():
            # The two ends met inside strings, so what follows parsed for a while, in the wrong place.
            levels, path, index = _descend(parser, text[:joint], start, joint)
            end = joint
        elif not levels or not (is_known_to_be_cut or _ends_unclosed(text[levels[-1].start :], len(levels))):
            return None
    if not levels or parser.has_repeated_keys:
        return None
    string = None
    if path and text.startswith('"', index):
        head, resumed, string_end = _broken_string(text, index + 1)
        if len(head) >= _SHORTEST:
            string, end = _BrokenString(path, head + resumed, len(head)), string_end
    # The record that is shown as it came lies within the last list that has whole ones.
    first = max((depth for depth, level in enumerate(levels) if _has_records(level)), default=0)
    for depth, level in enumerate(levels[first:], first):
        if end - level.start <= LONGEST_BROKEN_RECORD:
            return _Truncated(levels[: depth + 1], text[level.start :])
    return _Truncated(levels, text[end if string else levels[-1].start :], string=string)


def _has_records(level: _Level) -> bool:
    return len(level.complete) >= _FEWEST_RECORDS and as_records(level.complete) is not None


def _descend(parser: JsonParser, text: str, index: int, fault: int) -> tuple[list[_Level], Path | None, int]:
    """Return what is open at the break, and the path and start of the value there, if one has begun."""
    levels: list[_Level] = []
    path: Path = ()
    unclosed = _unclosed(text, index, fault)
    while index in unclosed:
        levels.append(_Level(path, {} if text[index] == "{" else [], index + 1))
        step, index = _fill(parser, text, levels[-1], unclosed)
        if step is None:
            return levels, None, index
        path += (step,)
    return levels, path, index


def _unclosed(text: str, start: int, fault: int) -> set[int]:
    """The brackets that are open at the fault. Trying to parse from each would read the text once a level."""
    brackets: list[int] = []
    while found := _TO_BRACKET.match(text, start, fault):
        start = found.end()
        if found[1] in "[{":
            brackets.append(start - 1)
        else:
            brackets.pop()
    if len(brackets) > MAX_DEPTH:
        raise TooDeepError
    return set(brackets)


def _fill(parser: JsonParser, text: str, level: _Level, unclosed: set[int]) -> tuple[str | int | None, int]:
    """Add each complete member, and return the key or index and the start of the first that is not."""
    members = level.complete
    while True:
        index = level.start = _skip(text, level.start)
        step: str | int = len(members)
        if type(members) is dict:
            if not (key := _KEY.match(text, index)):
                return None, index
            step, index = json.loads(key[1]), key.end()
            parser.has_repeated_keys |= step in members
        if index in unclosed:
            return step, index
        try:
            value, end = parser.parse_at(text, index)
        except TooDeepError:
            raise
        except ValueError:
            return step, index
        # Only a comma or a bracket shows that a number or a string was not cut.
        if not (comma := _COMMA.match(text, end)) and not isinstance(value, dict | list):
            return step, index
        if type(members) is dict:
            members[step] = value
        else:
            members.append(value)
        if not comma:
            level.start = _skip(text, end)
            return None, level.start
        level.start = comma.end()


def _broken_string(text: str, start: int) -> tuple[str, str, int]:
    """Return what the string holds before the cut, what it holds after a gap, and where that ends."""
    end = _end_of_body(text, start)
    string = json.loads(f'"{text[start:end]}"')
    if "\ud800" <= string[-1:] <= "\udbff" and text[end - 6] == "\\":
        string, end = string[:-1], end - 6  # half a character
    index = end
    while index < min(len(text), end + _LONGEST_NOTICE):
        resumed = text[index : _end_of_body(text, index)]
        if len(resumed) >= _SHORTEST and "\\" in resumed:
            return string, text[end:index] + json.loads(f'"{resumed}"'), index + len(resumed)
        index += len(resumed) + 1
    return string, "", end


def _end_of_body(text: str, start: int) -> int:
    return _end(_BODY, text, start)


def _skip(text: str, start: int) -> int:
    return _end(_SPACE, text, start)


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    return found.end() if (found := pattern.match(text, start)) else start


def _ends_unclosed(rest: str, open_brackets: int) -> bool:
    bare = _STRING.sub("", rest)
    is_open = bare.count("{") + bare.count("[") + open_brackets > bare.count("}") + bare.count("]")
    # A forgotten bracket in a text that goes on to its end is a fault, not a cut.
    return is_open and not (len(bare) > NEAR and rest.rstrip().endswith(("}", "]")))


def _start_of_last_record(text: str) -> int:
    """The last of the least indented lines at the end. In a table, half a record would pass for a whole."""
    position = text.find("\n", max(0, len(text) - LONGEST_BROKEN_RECORD)) + 1
    if not position:
        return text.rfind("\n") + 1
    start, least = position, len(text)
    for line in text[position:].split("\n"):
        if line.strip() and (indent := len(line) - len(line.lstrip())) <= least:
            start, least = position, indent
        position += len(line) + 1
    return start


def _parts_after_break(text: str, parse_string: Parse) -> Iterator[Block]:
    """After a gap nothing says what list a record is in, so runs of them are shown in place, with no path."""
    shown = position = failures = 0
    while failures < _MAX_FAILED_ATTEMPTS and (found := _RECORD_START.search(text, position)):
        records, end = _run_at(text, found.start())
        is_long = end - found.start() >= _SHORTEST_RUN
        if is_long and as_records(records):
            yield from _remains(text[shown : found.start()].rstrip())
            yield Data("json", "", records, parse_string, extent=Extent.FURTHER)
            shown = position = end
        else:
            failures += is_long or not records
            position = end if records and not is_long else found.end()
    yield from _remains(text[shown:])


def _run_at(text: str, start: int) -> tuple[list[Value], int]:
    parser, records, end = JsonParser(takes_nan=True), [], start
    while True:
        try:
            record, record_end = parser.parse_at(text, start)
        except ValueError:
            break
        if parser.has_repeated_keys:
            break
        records.append(record)
        end = record_end
        if not (gap := _NEXT_RECORD.match(text, end)):
            break
        start = gap.end()
    return records, end


def _remains(text: str) -> Iterator[Verbatim]:
    if len(text) > 2 * LONGEST_BROKEN_RECORD:
        text = text[:LONGEST_BROKEN_RECORD] + _INDENT.sub("", text[LONGEST_BROKEN_RECORD:])
    if text.strip():
        yield Verbatim("remains", text.lstrip("\n"))
