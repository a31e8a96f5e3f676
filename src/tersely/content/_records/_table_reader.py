"""Reads the table form back into JSON values."""

import json
import re
from itertools import groupby
from operator import itemgetter

from tersely._errors import InputError
from tersely.content._records import _table_syntax as syntax
from tersely.content._records._table_syntax import Path
from tersely.content._records._values import MAX_DEPTH, Number, Value

_KEY = re.compile(r'[^"\[\]{},|.:=]+')
_INDEX = re.compile(r"\[([0-9]{1,9})\]")
_CELL = re.compile(r"[^|]*")
_INNER = re.compile(r"[^\[\]{},|]+")
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_WORDS = {"true": True, "false": False, "null": None}
_SPECIAL_COLUMNS = (
    syntax.ROW_NUMBER,
    syntax.ROW_KEY,
    syntax.ROW_GROUP,
    syntax.ROW_VALUE,
    syntax.OTHER_FIELDS,
)

Fields = list[tuple[Path, Value]]


def read_table_form(text: str) -> tuple[Value, bool]:
    """Return the value, and whether it is a list that was given as JSON Lines."""
    reader = _Reader(text.rstrip("\n").split("\n"))
    try:
        return reader.document(), reader.is_json_lines
    except ValueError as error:
        raise InputError(f"line {reader.number}: {error}") from None


class _Reader:
    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self.number = 0  # of the line last read
        self.is_json_lines = False

    def document(self, until: str | None = None) -> Value:
        fields: Fields = []
        while (line := self._next() if until or self.number < len(self._lines) else None) not in (
            until,
            None,
        ):
            scanner = _Scanner(str(line))
            path: Path = ()
            if fields or not syntax.TABLE.fullmatch(scanner.text):
                path = scanner.path()
                scanner.expect(": ")
            fields.append((path, self._value(scanner, in_string=until is not None)))
        return _assemble(fields)

    def _value(self, scanner: "_Scanner", *, in_string: bool) -> Value:
        rest = scanner.text[scanner.position :]
        if table := syntax.TABLE.fullmatch(rest):
            self.is_json_lines |= table[2] == syntax.JSON_LINES and not scanner.position and not in_string
            return self._table(int(table[1]), table[2])
        if rest == syntax.TEXT_FENCE:
            return "\n".join(iter(self._next, syntax.TEXT_FENCE))
        style = rest.removeprefix(syntax.HOLDS_JSON)
        if style != rest and style in syntax.JSON_STYLES and not in_string:
            return syntax.JSON_STYLES[style](self.document(until=syntax.END_OF_JSON))
        value = scanner.cell()
        scanner.expect_end()
        return value

    def _table(self, count: int, noun: str) -> Value:
        if count > len(self._lines):
            raise ValueError(f"the table does not have its {count} rows")
        shared: Fields = []
        if self._starts(syntax.EVERY_ROW):
            scanner = self._scan(syntax.EVERY_ROW)
            shared = scanner.fields()
            scanner.expect_end()
        rows: list[Fields] = [[] for _ in range(count)]
        keys: list[Value] = []
        self._grid(syntax.COLUMNS, rows, keys)
        while self._starts(syntax.MORE_COLUMNS):
            self._grid(syntax.MORE_COLUMNS, rows, keys)
        records = [_assemble(row + shared) for row in rows]
        if noun == syntax.GROUPED_ROWS:
            if len(keys) != count:
                raise ValueError("every row needs a group")
            return [
                [row for _, row in group]
                for _, group in groupby(zip(keys, records, strict=True), itemgetter(0))
            ]
        if noun != syntax.KEYED_ROWS:
            return records
        if not all(type(key) is str for key in keys) or len(set(keys)) != count:
            raise ValueError("every row needs a key of its own")
        return dict(zip(keys, records, strict=True))

    def _grid(self, title: str, rows: list[Fields], keys: list[Value]) -> None:
        header = self._scan(title)
        columns = [header.column()]
        while header.accept(syntax.SEPARATOR):
            columns.append(header.column())
        header.expect_end()
        for fields in rows:
            line = self._scan("")
            for place, column in enumerate(columns):
                if place:
                    line.expect(syntax.SEPARATOR)
                if line.at_empty_cell():
                    continue
                if column == syntax.OTHER_FIELDS:
                    fields += line.fields()
                    continue
                value = line.cell()
                if column == syntax.ROW_NUMBER or (title == syntax.MORE_COLUMNS and not place):
                    continue
                if column in (syntax.ROW_KEY, syntax.ROW_GROUP):
                    keys.append(value)
                else:
                    fields += (
                        [(path, value) for path in column] if isinstance(column, list) else [((), value)]
                    )
            line.expect_end()

    def _starts(self, title: str) -> bool:
        return self.number < len(self._lines) and self._lines[self.number].startswith(title)

    def _scan(self, title: str) -> "_Scanner":
        scanner = _Scanner(self._next())
        scanner.expect(title)
        return scanner

    def _next(self) -> str:
        if self.number == len(self._lines):
            raise ValueError("the text ends too early")
        self.number += 1
        return self._lines[self.number - 1]


class _Scanner:
    """Reads paths and values off one line."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0

    def accept(self, word: str) -> bool:
        found = self.text.startswith(word, self.position)
        self.position += len(word) * found
        return found

    def expect(self, word: str) -> None:
        if not self.accept(word):
            raise ValueError(f"expected {word!r} at character {self.position + 1}")

    def expect_end(self) -> None:
        if self.position < len(self.text):
            raise ValueError(f"unexpected text at character {self.position + 1}")

    def at_empty_cell(self) -> bool:
        return self.text[self.position : self.position + 1] in ("", syntax.SEPARATOR)

    def column(self) -> list[Path] | str:
        """The name of a special column, or the paths of the fields that the column holds."""
        if special := next((name for name in _SPECIAL_COLUMNS if self.accept(name)), None):
            return special
        paths = [self.path()]
        while self.accept(syntax.SAME_AS):
            paths.append(self.path())
        return paths

    def path(self) -> Path:
        steps: list[str | int] = []
        while len(steps) <= MAX_DEPTH:
            if index := _INDEX.match(self.text, self.position):
                self.position = index.end()
                steps.append(int(index[1]))
            elif not steps or self.accept("."):
                steps.append(self._string() if self._peek() == '"' else self._match(_KEY, "a key"))
            else:
                return tuple(steps)
        raise ValueError("a path is too long")

    def cell(self) -> Value:
        return self._inner(0) if self._peek() in ('"', "[", "{") else _bare(self._match(_CELL, "a value"))

    def fields(self, depth: int = 0) -> Fields:
        """An object's members, with inner objects opened so that they can merge with other fields."""
        _limit(depth)
        self.expect("{")
        fields: Fields = []
        while not self.accept("}"):
            if fields:
                self.expect(",")
            path = self.path()
            self.expect(":")
            if self._peek() == "{" and (inner := self.fields(depth + 1)):
                fields += [(path + rest, value) for rest, value in inner]
            else:
                is_empty_object = self.text.endswith(":{}", 0, self.position)
                fields.append((path, {} if is_empty_object else self._inner(depth + 1)))
        return fields

    def _inner(self, depth: int) -> Value:
        _limit(depth)
        if self._peek() == '"':
            return self._string()
        if self._peek() == "{":
            return _assemble(self.fields(depth))
        if not self.accept("["):
            return _bare(self._match(_INNER, "a value"))
        items: list[Value] = []
        while not self.accept("]"):
            if items:
                self.expect(",")
            items.append(self._inner(depth + 1))
        return items

    def _peek(self) -> str:
        return self.text[self.position : self.position + 1]

    def _string(self) -> str:
        return str(json.loads(self._match(_STRING, "a closing quote")))

    def _match(self, pattern: re.Pattern[str], what: str) -> str:
        match = pattern.match(self.text, self.position)
        if not match or not match[0]:
            raise ValueError(f"expected {what} at character {self.position + 1}")
        self.position = match.end()
        return match[0]


def _limit(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise ValueError("a value is nested too deeply")


def _bare(text: str) -> Value:
    return Number(text) if syntax.NUMBER.fullmatch(text) else _WORDS.get(text, text)


def _assemble(fields: Fields, depth: int = 0) -> Value:
    """Build the value that has these fields. They all share the first `depth` steps of their paths."""
    _limit(depth)
    if len(fields) == 1 and len(fields[0][0]) == depth:
        return fields[0][1]
    groups: dict[str | int, Fields] = {}
    for field in fields:
        if len(field[0]) == depth:
            raise ValueError(f"{syntax.write_path(field[0]) or 'the value'} is given twice")
        groups.setdefault(field[0][depth], []).append(field)
    if all(isinstance(step, str) for step in groups):
        return {step: _assemble(group, depth + 1) for step, group in groups.items()}
    if set(groups) != set(range(len(groups))):
        raise ValueError("a list is missing items")
    return [_assemble(groups[index], depth + 1) for index in range(len(groups))]
