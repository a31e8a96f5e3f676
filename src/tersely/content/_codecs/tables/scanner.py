"""Reads the paths and values on one line of the table form."""

import json
import re
from functools import lru_cache

from tersely.content._records import syntax as syntax
from tersely.content._records.embedded import AFTER, BEFORE, STYLES
from tersely.content._records.syntax import Path
from tersely.content._records.values import MAX_DEPTH, Number, Value

_KEY = re.compile(r'[^"\[\]{},|.:=]+')
_INDEX = re.compile(r"\[([0-9]{1,9})\]")
_CELL = re.compile(r"[^|]*")
_INNER = re.compile(r"[^\[\]{},|]+")
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
NO_VALUE = object()  # in an empty cell
_WORDS = {"true": True, "false": False, "null": None, "": NO_VALUE}
_SPECIAL_COLUMNS = (
    syntax.ROW_NUMBER,
    syntax.ROW_KEY,
    syntax.ROW_GROUP,
    syntax.ROW_PARENT,
    syntax.OTHER_FIELDS,
)
_STEPS = {str(step): step for step in (BEFORE, AFTER, *STYLES.values())}
_OUR_KEY = re.compile(r"\([^()]{1,200}\)|tuple\[\d++\]")
_NOT_BARE = re.compile(r'(?:^|\|)["\[{]')
_SPELLED_START = re.compile(r"""[\w.]*+\(|b['"]|<\w""")
_SPELLED_PIECE = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[(<]|[)>]""")

Fields = list[tuple[Path, Value]]


class Scanner:
    """`is_spelled` is for data from Python, whose values may hold brackets and commas: date(2026, 3, 1)."""

    def __init__(self, text: str, is_spelled: bool = False) -> None:
        self._is_spelled = is_spelled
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

    def cells(self, fields_place: int = -1) -> list[Value]:
        """The cells of a row. The one at `fields_place` holds the row's other fields."""
        if not _NOT_BARE.search(self.text):
            return list(map(_bare, self.text.split(syntax.SEPARATOR)))
        cells: list[Value] = []
        while not cells or self.accept(syntax.SEPARATOR):
            if self._peek() in ("", syntax.SEPARATOR):
                cells.append(NO_VALUE)
            else:
                cells.append(self.fields() if len(cells) == fields_place else self.cell())
        self.expect_end()
        return cells

    def header(self, title: str) -> list[tuple[str, list[Path]]]:
        self.expect(title)
        columns = [self._column()]
        while self.accept(syntax.SEPARATOR):
            columns.append(self._column())
        self.expect_end()
        return columns

    def _column(self) -> tuple[str, list[Path]]:
        """The name that the column has if it is special, and the paths of the fields that it holds."""
        special = next((name for name in _SPECIAL_COLUMNS if self.accept(name)), "")
        paths = [] if special else [self.path()]
        while self.accept(syntax.SAME_AS):
            paths.append(self.path())
        return special, paths

    def path(self) -> Path:
        steps: list[str | int] = []
        if self.accept(syntax.ROW_VALUE) and not self.accept("."):
            return ()
        while len(steps) <= MAX_DEPTH:
            if index := _INDEX.match(self.text, self.position):
                self.position = index.end()
                steps.append(int(index[1]))
            elif not steps or self.accept("."):
                steps.append(self._key())
            else:
                return tuple(steps)
        raise ValueError("a path is too long")

    def _key(self) -> str:
        if (
            self._peek() in "(t"
            and (found := _OUR_KEY.match(self.text, self.position))
            and (found[0][0] == "(" or self._is_spelled)
        ):
            self.position = found.end()
            return _STEPS.get(found[0], found[0])
        return self._string() if self._peek() == '"' else self._match(_KEY, "a key")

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
            return assemble(self.fields(depth))
        if self._is_spelled and _SPELLED_START.match(self.text, self.position):
            return self._spelled()
        if not self.accept("["):
            return _bare(self._match(_INNER, "a value"))
        items: list[Value] = []
        while not self.accept("]"):
            if items:
                self.expect(",")
            items.append(self._inner(depth + 1))
        return items

    def item(self) -> Value:
        value = self._inner(0)
        self.expect_end()
        return value

    def _spelled(self) -> str:
        start, depth = self.position, 0
        for piece in _SPELLED_PIECE.finditer(self.text, start):
            depth += (piece[0] in "(<") - (piece[0] in ")>")
            if not depth:
                self.position = piece.end()
                return self.text[start : self.position]
        raise ValueError("a bracket is not closed")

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


@lru_cache(maxsize=4096)
def _bare(text: str) -> Value:
    return Number(text) if syntax.NUMBER.fullmatch(text) else _WORDS.get(text, text)


def assemble(fields: Fields, depth: int = 0) -> Value:
    """Build the value that has these fields. They all share the first `depth` steps of their paths."""
    _limit(depth)
    if len(fields) == 1 and len(fields[0][0]) == depth:
        return fields[0][1]
    flat = {path[-1]: value for path, value in fields if len(path) == depth + 1 and type(path[-1]) is str}
    if len(flat) == len(fields):
        return flat
    groups: dict[str | int, Fields] = {}
    for field in fields:
        if len(field[0]) == depth:
            raise ValueError(f"{syntax.write_path(field[0]) or 'the value'} is given twice")
        groups.setdefault(field[0][depth], []).append(field)
    if all(isinstance(step, str) for step in groups):
        return {step: assemble(group, depth + 1) for step, group in groups.items()}
    if set(groups) != set(range(len(groups))):
        raise ValueError("a list is missing items")
    return [assemble(groups[index], depth + 1) for index in range(len(groups))]
