"""A printed object that is mostly a few escaped strings, such as `content=[TextContent(text='…')]`.

Only the strings are opened. The rest stays as it was printed, so its syntax need not be known.
"""

import re

from tersely.content._blocks import Block, Parse, Quoted, Section, Verbatim
from tersely.content._parsers.python import ESCAPE, parse_python, unescape
from tersely.content._parsers.truncated_json import broken_string_parts, parse_truncated_json
from tersely.content._patterns.truncation import starts_with_notice
from tersely.content._text import is_sendable

_SHORTEST_STRING = 200
_FEWEST_RECORDS = 4  # so many strings are better shown in a table
_START = re.compile(r"\s*+(?:[^\W\d][\w.]*+(?:=\S|\(|\[| ?\{)|[\[({]|#?<\w)")
# The closing quote is missing where the text was truncated, perhaps in the middle of an escape.
_LITERAL = re.compile(
    rf"""(?P<opener>[=(\[]|[:,] )?(?P<quote>['"])"""
    rf"""(?P<body>(?:[^'"\\\n]++|{ESCAPE}|(?!(?P=quote))['"])*+)(?P<closing>(?P=quote))?"""
)
_BROKEN_END = re.compile(r"\\?\w{0,8}\s*+")


def parse_printed_object(text: str, parse_string: Parse) -> "Block | None":
    if "\\" not in text or not _START.match(text):
        return None
    literals = [found for found in _LITERAL.finditer(text) if _is_worth_opening(found)]
    if 2 * sum(len(literal["body"]) for literal in literals) <= len(text):
        return None
    if len(literals) >= _FEWEST_RECORDS and (records := parse_python(text, parse_string)):
        return records
    parts: list[Block] = []
    position = 0
    for literal in literals:
        parts.append(Verbatim("text", text[position : literal.start("quote")]))
        position = literal.end()
        parts += _string_parts(text[literal.start("quote") : position], literal, parse_string)
    rest = [Verbatim("text" if literals[-1]["closing"] else "remains", text[position:])]
    return Section("printed", text, parts + rest * bool(text[position:]))


def _is_worth_opening(literal: re.Match[str]) -> bool:
    body = literal["body"]
    if not literal["opener"] or len(body) < _SHORTEST_STRING or "\\" not in body:
        return False
    if not literal["closing"]:
        rest = literal.string[literal.end() :]
        if not (_BROKEN_END.fullmatch(rest) or starts_with_notice(rest)):
            return False
    return is_sendable(unescape(body))


def _string_parts(source: str, literal: re.Match[str], parse_string: Parse) -> list[Block]:
    string = unescape(literal["body"])
    if literal["closing"]:
        return [Quoted(source, parse_string(string))]
    if json := parse_truncated_json(string, parse_string, is_known_to_be_cut=True):
        return [Quoted("", json, is_closed=False)]
    return broken_string_parts(string, parse_string, (), len(string))
