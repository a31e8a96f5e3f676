"""YAML that holds records. It is read as events, so no alias is followed and no object is built."""

import re
from collections.abc import Iterator
from typing import Any

from tersely.content._blocks import Block, Data, Lines, Parse, Section
from tersely.content._patterns.truncation import extent_of, has_inline_notice
from tersely.content._records.syntax import NUMBER
from tersely.content._records.values import MAX_DEPTH, Number, UnreadableError, Value, always_quoted, spelled

_SAMPLE = 4096
_FEWEST_RECORDS = 4  # in a list; named blocks of like shape, such as services or jobs, are configuration
_ALIKE = 0.7  # the share of all their keys that records have, on average

_KEY = r"""(?:[\w$][\w./()%#-]*+(?: [\w(][\w./()%#-]*+){0,5}|'[^'\n]*+'|"[^"\n]*+"):(?: |$)"""
_START = re.compile(rf"(?:[ ]*+(?:#.*+)?\n|--- *+\n)*+(?:- )?{_KEY}", re.M)
_RECORD = re.compile(rf"^(?: *+- {_KEY}|---$)", re.M)
_COMMENT = re.compile(r"#.*")
_JSON_WORDS = {"true": True, "false": False, "null": None}
# What is not a string in YAML 1.1 or 1.2, and a little more: quoting too much only costs a token.
_TYPED = re.compile(
    r"(?i:~|null|true|false|yes|no|on|off|y|n|<<|=|[-+]?\.(?:inf|nan)|[-+]?0[xob][\da-f_]+"
    r"|[-+]?\.?\d[\d_:]*+(?:\.[\d_]*+)?(?:e[-+]?\d+)?"
    r"|\d{4}-\d\d?-\d\d?(?:(?:t|[ \t]+)\d[\d:.]*+ *(?:z|[-+][\d:]+)?)?)"
)
_BLOCK_STYLES = ("|", ">")


class _Reader:
    """A comment becomes a field beside the one that it is about."""

    def __init__(self, text: str) -> None:
        import yaml

        self._yaml = yaml
        self._text = text
        self._events: Iterator[Any] = yaml.parse(text.encode(), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        self._has_comments = "#" in text
        self._end = 0  # of the last scalar
        self._plain = ""  # that scalar, if it is a value with no quotes
        self._last_field: tuple[dict[str, Value], str] | None = None
        self._above: list[str] = []  # comments that wait for their key
        self.before = ""
        self.in_records = 0  # characters

    def documents(self) -> tuple[list[Value], str]:
        """Return them, and the comments that follow the last."""
        documents = [
            self._value(next(self._events), 0)
            for event in self._events
            if isinstance(event, self._yaml.DocumentStartEvent)
        ]
        self._take_comments(len(self._text))
        if _are_records(documents):
            self.in_records = len(self._text)
        return documents, "\n".join(self._above)

    def _value(self, event: Any, depth: int) -> Value:
        if event.anchor or event.tag or depth >= MAX_DEPTH // 2:  # an alias has an anchor too
            raise UnreadableError
        if isinstance(event, self._yaml.ScalarEvent):
            return self._scalar(event)
        if isinstance(event, self._yaml.MappingStartEvent):
            return self._mapping(depth + 1)
        counted = self.in_records
        if _are_records(items := self._list(depth + 1)):
            self.in_records = counted + self._end - event.start_mark.index
        return items

    def _list(self, depth: int) -> list[Value]:
        items = []
        while not isinstance(event := next(self._events), self._yaml.SequenceEndEvent):
            items.append(self._value(event, depth))
            if isinstance(event, self._yaml.ScalarEvent):
                self._last_field = None
                if self._above:
                    raise UnreadableError
        return items

    def _mapping(self, depth: int) -> dict[str, Value]:
        fields: dict[str, Value] = {}
        while not isinstance(event := next(self._events), self._yaml.MappingEndEvent):
            key = self._key(event)
            if key in fields:
                raise UnreadableError
            if self._above:
                fields[self._comment_key("above", key)] = "\n".join(self._above)
                self._above = []
            fields[key] = None  # holds its place, ahead of a comment on its line
            self._last_field = fields, key
            fields[key] = self._value(next(self._events), depth)
        return fields

    def _key(self, event: Any) -> str:
        if not isinstance(event, self._yaml.ScalarEvent) or event.anchor or event.tag:
            raise UnreadableError
        self._pass(event)
        self._plain = ""
        key: str = event.value
        if not _TYPED.fullmatch(key):
            return always_quoted(key) if key.startswith(('"', "(comment")) else key
        if not event.style and not key.replace("-", "").isalnum():
            raise UnreadableError  # 1.5 would read as a path
        return always_quoted(key) if event.style else spelled(key)

    def _scalar(self, event: Any) -> Value:
        self._pass(event)
        text: str = event.value
        if not (text or event.style or self._text.endswith((":", "-"), 0, event.start_mark.index)):
            raise UnreadableError  # {name} is more likely a placeholder than a key with no value
        if not event.style and event.start_mark.line < event.end_mark.line:
            raise UnreadableError  # YAML joins the lines, but this may be a bullet list
        if self._has_comments and " # " in f"{text} ":
            return always_quoted(text)  # unlike a value with its comment
        if not _TYPED.fullmatch(text):
            return text if text or event.style else None
        if text in _JSON_WORDS or NUMBER.fullmatch(text):  # the table form quotes such strings itself
            return text if event.style else _JSON_WORDS.get(text, Number(text))
        return always_quoted(text) if event.style else spelled(text)

    def _pass(self, scalar: Any) -> None:
        """Comments are what the parser skips between two scalars."""
        start = scalar.start_mark.index
        if self._has_comments:
            self._take_comments(start)
            if not self._end:
                self.before, self._above = "".join(f"{line}\n" for line in self._above), []
            if scalar.style in _BLOCK_STYLES and "#" in self._text[start : self._text.find("\n", start)]:
                raise UnreadableError
        self._end, self._plain = scalar.end_mark.index, "" if scalar.style else scalar.value

    def _take_comments(self, until: int) -> None:
        for comment in _COMMENT.finditer(self._text, self._end, until):
            start = self._text.rfind("\n", 0, comment.start()) + 1
            line, is_after_blank = self._text[start : comment.start()], self._text.endswith("\n\n", 0, start)
            if comment[0][1:2].strip() or (self._end and is_after_blank):
                raise UnreadableError  # #general or a heading, in a list that only looks like YAML
            if not line.strip(" "):
                self._above.append(comment[0])
                continue
            if not self._last_field or line.rstrip(" ").endswith((":", "-")):
                raise UnreadableError  # it may be the value
            fields, key = self._last_field
            if self._plain and comment.start() == self._end + 1:
                # In a list that only looks like YAML it is more of the value, so the two stay as written.
                if "|" in (both := f"{self._plain} {comment[0]}".rstrip(" ")) or not both.isprintable():
                    raise UnreadableError
                fields[key] = spelled(both)
            else:
                fields[self._comment_key("on", key)] = comment[0]
            self._last_field = None

    def _comment_key(self, place: str, key: str) -> str:
        return spelled(f"(comment {place} {key})")


def _are_records(items: list[Value]) -> bool:
    if len(items) < _FEWEST_RECORDS or any(type(item) is not dict for item in items):
        return False
    keys = len({key for item in items for key in item if not key.startswith("(comment")})
    return keys > 1 and sum(map(len, items)) >= _ALIKE * keys * len(items)


def parse_yaml(text: str, parse_string: Parse) -> "Block | None":
    if not _START.match(text, 0, _SAMPLE) or not _RECORD.search(text, 0, _SAMPLE):
        return None
    if has_inline_notice(last := text[-_SAMPLE:].rstrip().rpartition("\n")[2]) and extent_of(last):
        return None  # the last record is broken, though it parses
    import yaml

    try:
        reader = _Reader(text)
        documents, after = reader.documents()
    except (UnreadableError, yaml.YAMLError, UnicodeError):
        return None
    if 2 * reader.in_records <= len(text):
        return None
    value, notation = (documents[0], "YAML") if len(documents) == 1 else (documents, "YAML documents")
    data = Data("yaml", "", value, parse_string, notation, extent=extent_of(text))
    comments_before, comments_after = (
        [Lines("text", each)] if each else [] for each in (reader.before, after)
    )
    return Section("yaml", text, [*comments_before, data, *comments_after])
