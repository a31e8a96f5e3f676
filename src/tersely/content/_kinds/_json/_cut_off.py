"""Reads JSON that something else cut short, as far as it is complete.

The notice that was left is never relied on to find the cut: the syntax shows where that is. All from
the broken record on is kept, so the notice is kept too, whatever it says.
"""

import json
import re
from dataclasses import dataclass

from tersely.content._kinds._json._document import parse_document
from tersely.content._records import MAX_DEPTH, Parser, Path, TooDeepError, Value
from tersely.content._text import parsed_once

LONGEST_BROKEN_RECORD = 1000  # characters. Of a longer one, the complete fields are read too.
_SHORTEST = 200
_NEAR = 300  # how far from the break a notice may begin
_LONGEST_NOTICE = 1000

_OPENING = re.compile(r'\s*+(?=\{\s*+"|\[\s*+(?:\[\s*+)*+(?:\{\s*+"|"|-?[0-9][-+.eE0-9]*+\s*+,))')
_SPACE = re.compile(r"[ \t\r\n]*+")
_BODY = re.compile(r'(?:[^"\\\x00-\x1f]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+')
_KEY = re.compile(rf'("{_BODY.pattern}")[ \t\r\n]*+:[ \t\r\n]*+')
_COMMA = re.compile(r"[ \t\r\n]*+,")
_STRING = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?')
_WORDS = r"truncat|omitt|elided|snip|clipped|skipp|cut off|too (?:long|large)|exceed"
NOTICE = re.compile(rf"\.\.\.|…|{_WORDS}|\bmore (?:char|byte|line|token|row|item|result|record)", re.I)
_COUNTED_NOTICE = re.compile(
    r"(?:\.\.\.|…)[ \[(<]{0,3}(?:[0-9][\w ,.]{0,20} )?(?:truncated|omitted|elided)", re.I
)
_LINE_OF_WORDS = re.compile(r'^(?![ \t]*+(?://|/?\*|#))[^"\'{}\n]*?[^\W\d_]{2}[^"\'{}\n]*+$', re.M)
_LITERAL = re.compile(r"[ \t]*+(?:[\w$]++: *+)?[-\w.]++,?[ \t]*+")


@dataclass
class Level:
    """A list or object that was never closed."""

    path: Path
    complete: Value  # the items or fields that it has in full
    start: int  # of the first that it does not


@dataclass
class CutOff:
    levels: list[Level]  # each within the one before
    rest: str  # all that follows what was read, as it came
    is_lines: bool = False
    string: tuple[Path, str] | None = None  # a long string that the cut fell in


@parsed_once
def read_cut_off(text: str) -> CutOff | None:
    """None for valid JSON, and for JSON that is faulty in another way, which its reader may need to see."""
    if len(text) < _SHORTEST or not _OPENING.match(text) or parse_document(text):
        return None
    return read_complete_part(text, is_known_to_be_cut=False)


def read_complete_part(text: str, *, is_known_to_be_cut: bool) -> CutOff | None:
    if not (opening := _OPENING.match(text)):
        return None
    parser, start = Parser(), opening.end()
    try:
        parser.parse_at(text, start)
    except TooDeepError:
        raise
    except ValueError as error:
        cut = _read_document(text, start, getattr(error, "pos", None), is_known_to_be_cut)
    else:
        cut = _read_lines(text, start, is_known_to_be_cut)
    return cut


def _read_lines(text: str, start: int, is_known_to_be_cut: bool) -> CutOff | None:
    parser, records = Parser(), []
    while (end := text.find("\n", start)) >= 0:
        try:
            records.append(parser.parse(text[start:end]))
        except ValueError:
            break
        start = _skip(text, end)
    line = text[start : end if end >= 0 else len(text)]
    if line.startswith("{") and end < 0 and parse_document(line):
        return None
    is_cut = is_known_to_be_cut or NOTICE.search(line) or (line.startswith("{") and not line.endswith("}"))
    if len(records) < 2 or not is_cut or parser.has_repeated_keys:
        return None
    return CutOff([Level((), records, start)], text[start:], is_lines=True)


def _read_document(text: str, start: int, fault: int | None, is_known_to_be_cut: bool) -> CutOff | None:
    if fault is None:
        return None
    parser = Parser()
    levels, path, at = _descend(parser, text, start)
    body_end = _end_of_body(text, at + 1) if text.startswith('"', at) else at
    end = max(fault, body_end)
    has_notice = NOTICE.search(text, max(start, end - _NEAR), end + _NEAR)
    if not (is_known_to_be_cut or has_notice or _ends_unclosed(text, levels) or _has_words_at(text, end)):
        return None
    if parser.has_repeated_keys:
        return None
    if splice := _COUNTED_NOTICE.search(
        text, max(start, levels[-1].start - LONGEST_BROKEN_RECORD), levels[-1].start
    ):
        # The two ends met inside strings, so what follows parsed for a while, in the wrong place.
        levels, path, at = _descend(parser, text[: splice.start()], start)
        end = body_end = splice.start()
    for depth, level in enumerate(levels):
        if end - level.start <= LONGEST_BROKEN_RECORD:
            return CutOff(levels[: depth + 1], text[level.start :])
    if path is None or body_end - at < _SHORTEST or not text.startswith('"', at):
        return CutOff(levels, text[levels[-1].start :])
    string, end = _broken_string(text, at + 1)
    return CutOff(levels, text[end:], string=(path, string))


def _descend(parser: Parser, text: str, at: int) -> tuple[list[Level], Path | None, int]:
    """Return what is open at the break, and the path and start of the value there, if one has begun."""
    levels: list[Level] = []
    path: Path = ()
    while text.startswith(("{", "["), at):
        if len(levels) == MAX_DEPTH:
            raise TooDeepError
        levels.append(Level(path, {} if text[at] == "{" else [], at + 1))
        step, at = _fill(parser, text, levels[-1])
        if step is None:
            return levels, None, at
        path += (step,)
    return levels, path, at


def _fill(parser: Parser, text: str, level: Level) -> tuple[str | int | None, int]:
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


def _broken_string(text: str, start: int) -> tuple[str, int]:
    """Return what the string holds, also after a gap in its middle, and where that ends."""
    end = _end_of_body(text, start)
    string = json.loads(f'"{text[start:end]}"')
    if "\ud800" <= string[-1:] <= "\udbff" and text[end - 6] == "\\":
        string, end = string[:-1], end - 6  # half a character
    at = end
    while at < min(len(text), end + _LONGEST_NOTICE):
        resumed = text[at : _end_of_body(text, at)]
        if len(resumed) >= _SHORTEST and "\\" in resumed:
            return string + text[end:at] + json.loads(f'"{resumed}"'), at + len(resumed)
        at += len(resumed) + 1
    return string, end


def _ends_unclosed(text: str, levels: list[Level]) -> bool:
    bare = _STRING.sub("", text[levels[-1].start :])
    is_open = bare.count("{") + bare.count("[") + len(levels) > bare.count("}") + bare.count("]")
    # A forgotten bracket in a text that goes on to its end is a fault, not a cut.
    return is_open and not (len(bare) > _NEAR and bare.rstrip().endswith(("}", "]")))


def _has_words_at(text: str, at: int) -> bool:
    """Whether a line of its own, in any language, stands at the break."""
    lines = text[max(0, at - 1) : at + _NEAR].split("\n")[1:-1]
    line = next((line for line in lines if line.strip()), "")
    return bool(_LINE_OF_WORDS.match(line)) and not _LITERAL.fullmatch(line)


def _end_of_body(text: str, start: int) -> int:
    return _end(_BODY, text, start)


def _skip(text: str, start: int) -> int:
    return _end(_SPACE, text, start)


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    return found.end() if (found := pattern.match(text, start)) else start
