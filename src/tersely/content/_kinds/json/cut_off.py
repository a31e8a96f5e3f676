"""Reads JSON that something else cut short, as far as it is complete.

The notice that was left is never relied on to find the cut: the syntax shows where that is. All from
the broken record on is kept, so the notice is kept too, whatever it says.
"""

import json
import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from tersely.content._kinds.json.document import parse_document
from tersely.content._kinds.json.evidence import breaks_off_lines, ends_unclosed, has_notice_at
from tersely.content._kinds.json.faulty import with_quotes_escaped
from tersely.content._patterns.truncation import last_inline_notice
from tersely.content._records.columns import as_records
from tersely.content._records.syntax import Path
from tersely.content._records.values import MAX_DEPTH, STRING_BODY, Parser, TooDeepError, Value
from tersely.content._text import parsed_once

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
_COMMA = re.compile(r"[ \t\r\n]*+,")


@dataclass
class Level:
    """A list or object that was never closed."""

    path: Path
    complete: Value  # the items or fields that it has in full
    start: int  # of the first that it does not


class BrokenString(NamedTuple):
    """A long string that the cut fell in."""

    path: Path
    text: str
    gap: int  # where its unbroken start ends


@dataclass
class CutOff:
    levels: list[Level]  # each within the one before
    rest: str  # all that follows what was read, as it came
    is_lines: bool = False
    string: BrokenString | None = None
    has_unescaped_quotes: bool = False


@parsed_once
def read_cut_off(text: str) -> CutOff | None:
    """None for valid JSON, and for JSON that is faulty in another way, which its reader may need to see."""
    if len(text) < _SHORTEST or not _OPENING.match(text) or parse_document(text):
        return None
    return read_complete_part(text, is_known_to_be_cut=False)


def read_complete_part(text: str, *, is_known_to_be_cut: bool) -> CutOff | None:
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


def _read_lines(text: str, start: int, is_known_to_be_cut: bool) -> CutOff | None:
    parser, records = Parser(takes_nan=True), []
    while (end := text.find("\n", start)) >= 0:
        try:
            records.append(parser.parse(text[start:end]))
        except ValueError:
            break
        start = _skip(text, end)
    line = text[start : end if end >= 0 else len(text)]
    if line.startswith("{") and end < 0 and parse_document(line):
        return None
    is_cut = is_known_to_be_cut or breaks_off_lines(line)
    if len(records) < 2 or not is_cut or parser.has_repeated_keys:
        return None
    return CutOff([Level((), records, start)], text[start:], is_lines=True)


def _read_document(text: str, start: int, fault: int, is_known_to_be_cut: bool) -> CutOff | None:
    parser = Parser(takes_nan=True)
    levels, path, at = _descend(parser, text, start, fault)
    end = max(fault, _end_of_body(text, at + 1) if text.startswith('"', at) else at)
    is_at_cut = has_notice_at(text, at, end) or len(text) - end <= _SHORTEST * is_known_to_be_cut
    if not levels or not is_at_cut:
        if (joint := last_inline_notice(text, end)) and text[end:].strip():
            # The two ends met inside strings, so what follows parsed for a while, in the wrong place.
            levels, path, at = _descend(parser, text[:joint], start, joint)
            end = joint
        elif not levels or not (is_known_to_be_cut or ends_unclosed(text[levels[-1].start :], len(levels))):
            return None
    if not levels or parser.has_repeated_keys:
        return None
    string = None
    if path and text.startswith('"', at):
        head, resumed, string_end = _broken_string(text, at + 1)
        if len(head) >= _SHORTEST:
            string, end = BrokenString(path, head + resumed, len(head)), string_end
    # The record that is shown as it came lies within the last list that has whole ones.
    first = max((depth for depth, level in enumerate(levels) if _has_records(level)), default=0)
    for depth, level in enumerate(levels[first:], first):
        if end - level.start <= LONGEST_BROKEN_RECORD:
            return CutOff(levels[: depth + 1], text[level.start :])
    return CutOff(levels, text[end if string else levels[-1].start :], string=string)


def _has_records(level: Level) -> bool:
    return len(level.complete) >= _FEWEST_RECORDS and as_records(level.complete) is not None


def _descend(parser: Parser, text: str, at: int, fault: int) -> tuple[list[Level], Path | None, int]:
    """Return what is open at the break, and the path and start of the value there, if one has begun."""
    levels: list[Level] = []
    path: Path = ()
    unclosed = _unclosed(text, at, fault)
    while at in unclosed:
        levels.append(Level(path, {} if text[at] == "{" else [], at + 1))
        step, at = _fill(parser, text, levels[-1], unclosed)
        if step is None:
            return levels, None, at
        path += (step,)
    return levels, path, at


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


def _fill(parser: Parser, text: str, level: Level, unclosed: set[int]) -> tuple[str | int | None, int]:
    """Add each complete member, and return the key or index and the start of the first that is not."""
    members = level.complete
    while True:
        at = level.start = _skip(text, level.start)
        step: str | int = len(members)
        if type(members) is dict:
            if not (key := _KEY.match(text, at)):
                return None, at
            step, at = json.loads(key[1]), key.end()
            parser.has_repeated_keys |= step in members
        if at in unclosed:
            return step, at
        try:
            value, end = parser.parse_at(text, at)
        except TooDeepError:
            raise
        except ValueError:
            return step, at
        # Only a comma or a bracket shows that a number or a string was not cut.
        if not (comma := _COMMA.match(text, end)) and not isinstance(value, dict | list):
            return step, at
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
    at = end
    while at < min(len(text), end + _LONGEST_NOTICE):
        resumed = text[at : _end_of_body(text, at)]
        if len(resumed) >= _SHORTEST and "\\" in resumed:
            return string, text[end:at] + json.loads(f'"{resumed}"'), at + len(resumed)
        at += len(resumed) + 1
    return string, "", end


def _end_of_body(text: str, start: int) -> int:
    return _end(_BODY, text, start)


def _skip(text: str, start: int) -> int:
    return _end(_SPACE, text, start)


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    return found.end() if (found := pattern.match(text, start)) else start
