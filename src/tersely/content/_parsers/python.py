"""Data as Python prints it: lists, dicts, tuples, dataclasses and models. Nothing is evaluated."""

import re
import tokenize
from contextlib import suppress
from typing import NoReturn

from tersely.content._blocks import Block, Break, Data, Lines, Parse, Section
from tersely.content._patterns.truncation import Extent, extent_of, has_inline_notice, starts_with_notice
from tersely.content._records.syntax import NUMBER
from tersely.content._records.values import (
    MAX_DEPTH,
    Number,
    Spelled,
    UnreadableError,
    Value,
    always_quoted,
    sharing,
    spelled,
)

_SHORTEST = 200  # characters; less is not worth another notation
_SAMPLE = 2000
_LONGEST_BROKEN_END = 4000  # characters that hold the broken item and the notice
_FEWEST_ITEMS_BEFORE_BREAK = 4

ESCAPE = r"""\\(?:[\\'"nrt]|x[0-9a-f]{2}|u[0-9a-f]{4}|U000[0-9a-f]{5})"""  # only those that repr() writes
_STRING = rf"""'(?:[^'\\\n]++|{ESCAPE})*+'|"(?:[^"\\\n]++|{ESCAPE})*+\""""
_TOKEN = re.compile(
    rf"""\s*+(?:(?P<string>{_STRING})|(?P<open>(?:[^\W\d][\w.]*+)?\(|[\[{{])"""
    rf"""|(?P<atom>b(?:{_STRING})|-?\d[\w.]*+(?:(?<=e)[-+]\d++)?|<[^\W\d](?:[^<>\n]|<[^<>\n]{{0,200}}>){{0,300}}+>)"""
    r"""|(?P<name>-?[^\W\d][\w.]*+|\.\.\.))"""
)
_AFTER_MEMBER = re.compile(r"\s*+(?:,\s*+)?([\])}])|\s*+,")
_CLOSING = re.compile(r"\s*+([\])}])")
_FIELD = re.compile(r"\s*+([^\W\d]\w*+)=(?!=)")
_COLON = re.compile(r"\s*+:")
_LINE_END = re.compile(r" *+(?:\n|\Z)")
_LINE_BREAK = re.compile(r"\n\s*")
_LABEL = re.compile(r"(?:(?P<label>[^\W\d][\w #-]{0,40}): )?")
_START = re.compile(
    rf"""^{_LABEL.pattern}(?=[\[{{(](?:\s*+[\[{{(]){{0,3}}+\s*+(?:['"\d<-]|None\b|True\b|False\b|[\w.]++\()"""
    r"|[A-Z][\w.]*+\(\s*+\w++=|\w++=\S)",
    re.M,
)
_PYTHON_ONLY = re.compile(r"""(?:[^'"(<NTF]++|"(?:[^"\\]++|\\.)*+"?)*+['(<NTF]""")  # not in JSON
_CONSTANTS = ("None", "True", "False", "nan", "inf", "-inf", "Ellipsis", "NaT")
_LOOKS_SPELLED = re.compile(
    rf"""[\w.]*\(|b?'|b"|<\w|(?:\.\.\.|[-+]?(?:{"|".join(_CONSTANTS)}|{tokenize.Number}))\Z"""
)
_BRACKETS = {"[": "]", "{": "}", "(": ")"}
_CLASS = Spelled("(class)")

Member = tuple[Value, Value]  # a key or a field's name, if it has one, and the value
_NO_KEY = object()


def unescape(body: str) -> str:
    """The string that Python writes so between quotes."""
    return body.encode("latin-1", "backslashreplace").decode("unicode_escape") if "\\" in body else body


def parse_python(text: str, parse_string: Parse) -> Section | None:
    start = _START.search(text, 0, _SAMPLE) if len(text) >= _SHORTEST else None
    if not start or not _PYTHON_ONLY.match(text, start.end(), start.end() + _SAMPLE):
        return None
    reader = _Reader(text)
    try:
        value, notation, is_truncated = reader.document(start)
    except (UnreadableError, UnicodeError):
        return None
    is_labelled_once = start["label"] and notation == "Python"
    before = text[: start.end() - 1] if is_labelled_once else text[: start.start()]
    after = text[reader.position :].lstrip(", \n") if is_truncated else text[reader.position :]
    if isinstance(value, str) or 2 * len(before + after) >= len(text):
        return None
    extent = Extent.FIRST if is_truncated else extent_of(text)
    parts: list[Block] = [Lines("text", before)] if before else []
    parts.append(Data("python-data", "", value, parse_string, notation, extent=extent))
    parts += [Break()] if is_truncated else []
    parts += [Lines("text", after.lstrip("\n"))] if after.strip() else []
    return Section("python-data", text, parts)


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = text
        self.position = 0
        self._string = sharing(_string)
        self._calls_open = 0

    def document(self, start: re.Match[str]) -> tuple[Value, str, bool]:
        """Return the value, the name of its notation, and whether it is a list that breaks off."""
        self.position = start.end()
        if _FIELD.match(self._text, self.position):
            return self._fields(), "Python", False
        try:
            first = self._value(0, is_record=True)
        except UnreadableError:
            self.position = start.end()
            return self._items_before_break(), "Python", True
        is_one_line = self._text.find("\n", start.end(), self.position) < 0
        self._expect(_LINE_END)
        lines = [(start["label"], first), *(self._further_lines() if is_one_line else [])]
        if len(lines) == 1:
            return first, "Python", False
        if not any(label for label, _ in lines):
            rest = self._text[self.position :]
            is_truncated = starts_with_notice(rest) or rest.startswith(("{", "("))
            return [value for _, value in lines], "Python values, one a line", is_truncated
        if len({label for label, _ in lines if label}) < len(lines):
            raise UnreadableError
        return dict(lines), "Python values, one a line", False

    def _further_lines(self) -> list[Member]:
        """A value on each line, perhaps after a label, as a loop prints them."""
        lines = []
        while start := _START.match(self._text, self.position):
            self.position = start.end()
            try:
                value = self._value(1, is_record=True)
                self._expect(_LINE_END)
            except UnreadableError:
                self.position = start.start()
                break
            lines.append((start["label"], value))
        return lines

    def _fields(self) -> dict[str, Value]:
        """`name=value name=value`, which is how a pydantic model prints."""
        members: list[Member] = []
        while not members or not self._accept(_LINE_END):
            members.append((self._string(self._expect(_FIELD)[1]), self._value(1)))
        return _object(members) if len(members) > 1 else _refuse()

    def _items_before_break(self) -> list[Value]:
        if not self._text.startswith("[", self.position):
            raise UnreadableError
        items, end = [], self.position
        self.position += 1
        with suppress(UnreadableError):
            while True:
                item = self._value(1, is_record=True)
                if self._expect(_AFTER_MEMBER)[1]:
                    break
                items.append(item)
                end = self.position
        rest, self.position = self._text[end:], end
        has_notice = has_inline_notice(rest) or starts_with_notice(rest.rstrip().rpartition("\n")[2])
        is_closed = not has_notice and any(line.rstrip(" ").endswith("]") for line in rest.split("\n"))
        if is_closed or len(items) < _FEWEST_ITEMS_BEFORE_BREAK or len(rest) > _LONGEST_BROKEN_END:
            raise UnreadableError
        return items if not has_inline_notice(self._text[:end]) else _refuse()

    def _value(self, depth: int, *, is_record: bool = False) -> Value:
        """A tuple or an object keeps its spelling, unless it `is_record` or is large."""
        token = self._expect(_TOKEN)
        word = token[token.lastindex or 0]
        if token.lastgroup == "string":
            return self._string(word)
        if token.lastgroup == "name" and word not in _CONSTANTS and not self._calls_open:
            raise UnreadableError  # a variable means that this is a program, and `...` stands for items
        if token.lastgroup != "open":
            return Number(word) if NUMBER.fullmatch(word) else spelled(word)
        if depth >= MAX_DEPTH // 2:
            raise UnreadableError
        name, bracket = word[:-1], word[-1]
        members = self._members(bracket, bool(name), depth + 1)
        if bracket == "[":
            return [value for _, value in members]
        start = token.start("open")
        if fields := _as_fields(name, bracket, members, is_record or self.position - start > _SHORTEST):
            return fields
        return (
            spelled(_LINE_BREAK.sub(" ", self._text[start : self.position]))
            if members or bracket != "{"
            else {}
        )

    def _members(self, bracket: str, is_call: bool, depth: int) -> list[Member]:
        members: list[Member] = []
        closing = self._accept(_CLOSING)
        while not (closing and closing[1]):
            key: Value = _NO_KEY
            if is_call and (field := self._accept(_FIELD)):
                key = self._string(field[1])
            # The arguments of datetime(...) and the like may name a class, such as a time zone.
            self._calls_open += is_call
            try:
                value = self._value(depth, is_record=bracket == "[")
            finally:
                self._calls_open -= is_call
            if bracket == "{" and self._accept(_COLON):
                key, value = _key(value), self._value(depth)
            members.append((key, value))
            closing = self._expect(_AFTER_MEMBER)
        return members if closing[1] == _BRACKETS[bracket] else _refuse()

    def _accept(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self._text, self.position):
            self.position = found.end()
        return found

    def _expect(self, pattern: re.Pattern[str]) -> re.Match[str]:
        return self._accept(pattern) or _refuse()


def _as_fields(name: str, bracket: str, members: list[Member], is_opened: bool) -> dict[str, Value]:
    keys = [key for key, _ in members]
    are_named = all(key is not _NO_KEY and key is not None for key in keys) and len(set(keys)) == len(keys)
    if bracket == "{":
        return dict(members) if are_named else {}
    if not is_opened:
        return {}
    if not name:
        return {Spelled(f"tuple[{index}]"): value for index, (_, value) in enumerate(members)}
    return {_CLASS: name, **dict(members)} if are_named and members else {}


def _object(members: list[Member]) -> dict[str, Value]:
    return _as_fields("", "{", members, True) or _refuse()


def _string(literal: str) -> str:
    """The table form itself quotes a string that JSON would take for a number."""
    text = unescape(literal[1:-1]) if literal[0] in "'\"" else literal
    return always_quoted(text) if _LOOKS_SPELLED.match(text) and not NUMBER.fullmatch(text) else text


def _key(value: Value) -> str | None:
    """None for a key that a path cannot show."""
    if type(value) is str:
        return always_quoted(value) if value.isdecimal() or value.startswith(('"', "tuple[")) else value
    return Spelled(value) if isinstance(value, Spelled) and (value.isdecimal() or value[0] == '"') else None


def _refuse() -> NoReturn:
    raise UnreadableError
