"""The decoder of the table form. It checks each form that is written, and serves `to_json`."""

import json
import re
from itertools import groupby, repeat
from operator import itemgetter

from tersely import _markers
from tersely._errors import InputError
from tersely._tokens import require_text
from tersely.content._blocks import Verbatim
from tersely.content._codecs.tables.layout import ShowText
from tersely.content._codecs.tables.scanner import NO_VALUE, Fields, Scanner, assemble
from tersely.content._normalize.terminal import normalize
from tersely.content._parsers.json import parse_json
from tersely.content._records import syntax as syntax
from tersely.content._records.embedded import STYLES, close_strings
from tersely.content._records.syntax import Path, write_cell, write_inner
from tersely.content._records.values import JsonParser, Spelled, TooDeepError, Value, dump
from tersely.content._text import BOM

_HOLDS_JSON = {syntax.HOLDS_JSON + step.words: step for step in STYLES.values()}
_NOUNS = f"({syntax.LIST_ROWS}|{syntax.KEYED_ROWS}|{syntax.GROUPED_ROWS}|{syntax.JSON_LINES})"
_WHOLE_TABLE = re.compile(rf"table of ([1-9][0-9]{{0,8}}) (?:received )?{_NOUNS}")
_ANY_TABLE = re.compile(rf"table of (?:the first )?([1-9][0-9]{{0,8}}) (?:received |further )?{_NOUNS}")
_PART = re.compile(r"(list of|object with) (?:the first )?([0-9]{1,9}) (?:further )?(?:items|fields)")
_FIELD_LINE = r'(?:"[^"\n]*+"|\[\d++\]|[^\s"\[\]{},|:=][^\n"\[\]{},|:=]*+)++: [^\n]++'
_FIELD_LINES = re.compile(rf"{_FIELD_LINE}(?:\n{_FIELD_LINE})++")
_KEY_COLUMNS = (syntax.ROW_KEY, syntax.ROW_GROUP, syntax.ROW_PARENT)
_FENCE = re.compile(syntax.TEXT_FENCE + '"*')
_MAX_UNWRITTEN_ROWS = 20 * syntax.MAX_EQUAL_ROWS  # bounds what a few lines can ask for


def to_json(text: str) -> str:
    """Turn the lossless form of JSON back into JSON text, or into JSON Lines if that is what it was."""
    require_text(text)
    text = text.lstrip(BOM)
    try:
        if not parse_json(text, lambda string: Verbatim("text", string)):
            JsonParser().parse(text)
    except TooDeepError:
        return text  # it was passed through as it was
    except ValueError:
        pass
    else:
        return text
    try:
        if not text.strip():
            raise InputError("it is empty")
        value, is_lines = read_table_form(normalize(text))
    except InputError as error:
        hint = " Text that was cut comes back with expand()." if _markers.START in text else ""
        raise InputError(f"This is neither JSON nor its lossless table form: {error}.{hint}") from None
    return "\n".join(map(dump, value if is_lines else [value]))


def read_table_form(text: str) -> tuple[Value, bool]:
    """Return the value, and whether it is a list that was given as JSON Lines."""
    reader = _Reader(text.rstrip("\n").split("\n"), _WHOLE_TABLE)
    if text.startswith(_markers.may_be_more() + "\n"):
        reader.number = 1  # the JSON was valid, whatever it had lost before
    try:
        value = reader.document()
        return close_strings(value) if _has_opened_strings(text) else value, reader.is_json_lines
    except (ValueError, RecursionError) as error:
        raise InputError(f"line {reader.number}: {error}") from None


def decodes_to(
    lines: list[str], value: Value, path: Path, show: ShowText | None, *, is_spelled: bool
) -> bool:
    """Whether the lines read back as the value, which stands at `path`.

    With `show`, a long string may read back as what that shows for it, and JSON in a string stays opened.
    """
    text = "\n".join(lines)
    try:
        decoded = _Reader(text.split("\n"), _ANY_TABLE, is_spelled).document(prefix=path)
        return is_same(
            value, close_strings(decoded) if not show and _has_opened_strings(text) else decoded, show
        )
    except (ValueError, RecursionError):
        return False


def is_same(value: Value, decoded: Value, show: ShowText | None = None) -> bool:
    """Unlike ==, it tells 1 from "1". The order of keys does not count."""
    kind = type(value)
    if kind is str:
        return type(decoded) is str and (value == decoded or (show is not None and show(value) == decoded))
    if kind is dict:
        is_alike = type(decoded) is dict and len(value) == len(decoded)
        return is_alike and all(
            is_same(item, decoded.get(_unquoted(key) if type(key) is Spelled else key, NO_VALUE), show)
            for key, item in value.items()
        )
    if kind is list:
        is_alike = type(decoded) is list and len(value) == len(decoded)
        return is_alike and all(map(is_same, value, decoded, repeat(show)))
    if kind is Spelled:
        return decoded is not NO_VALUE and (_unquoted(value) == decoded or value == write_inner(decoded))
    return kind is type(decoded) and value == decoded


def is_field_list(text: str) -> bool:
    """Whether every line is `path: value`, each with a path of its own, as in the form of a flat object."""
    if not _FIELD_LINES.fullmatch(text):
        return False
    paths = [line.partition(": ")[0] for line in text.split("\n")]
    return len(set(paths)) == len(paths)


def _unquoted(spelling: str) -> str:
    return str(json.loads(spelling)) if spelling.startswith('"') else spelling


def _has_opened_strings(text: str) -> bool:
    return syntax.HOLDS_JSON in text or "(parsed" in text or "(text " in text


class _Reader:
    def __init__(self, lines: list[str], title: re.Pattern[str], is_spelled: bool = False) -> None:
        self._lines = lines
        self._title = title
        self._is_spelled = is_spelled
        self._unwritten_rows = 0
        self.number = 0  # of the line last read
        self.is_json_lines = False

    def document(self, until: str | None = None, prefix: Path = ()) -> Value:
        fields: Fields = []
        while (until or self.number < len(self._lines)) and (line := self._next()) != until:
            scanner = Scanner(line, self._is_spelled)
            path: Path = ()
            if fields or not (self._title.fullmatch(line) or self._part_title(line)):
                path = scanner.path()
                scanner.expect(": ")
            if step := _HOLDS_JSON.get(line[scanner.position :]):
                fields.append(((*path, step), self.document(until=syntax.END_OF_JSON)))
            else:
                fields.append((path, self._value(scanner, in_string=until is not None)))
        if any(path[: len(prefix)] != prefix for path, _ in fields):
            raise ValueError("a field is in the wrong place")
        return assemble(fields, len(prefix))

    def _part_title(self, text: str) -> re.Match[str] | None:
        return _PART.fullmatch(text) if self._title is _ANY_TABLE else None

    def _part(self, container: str, count: int) -> Value:
        """The first items of a list or fields of an object, one a line."""
        lines = (self._scan("") for _ in range(count))
        if container == "list of":
            return [line.item() for line in lines]
        return assemble([(line.path(), line.accept(": ") and line.cell()) for line in lines])

    def _value(self, scanner: Scanner, *, in_string: bool) -> Value:
        rest = scanner.text[scanner.position :]
        if table := self._title.fullmatch(rest):
            self.is_json_lines |= table[2] == syntax.JSON_LINES and not scanner.position and not in_string
            label = scanner.text[: scanner.position].removesuffix(": ")
            return _arranged(table[2], *self._table(label, int(table[1])))
        if part := self._part_title(rest):
            return self._part(part[1], int(part[2]))
        if _FENCE.fullmatch(rest):
            return "\n".join(iter(self._next, rest))
        value = scanner.cell()
        scanner.expect_end()
        return value

    def _table(self, label: str, count: int) -> tuple[list[Value], list[Value]]:
        """Return the records, and the key, group or parent of each."""
        order = self._order() if self._starts(syntax.KEY_ORDER) else None
        shared, usual = self._fields_after(syntax.EVERY_ROW), self._fields_after(syntax.MOST_ROWS)
        has_grid = not self._starts(label + syntax.EACH)
        if shared and not usual and has_grid and not self._starts(syntax.COLUMNS):
            self._unwritten_rows += count
            if count > syntax.MAX_EQUAL_ROWS or self._unwritten_rows > _MAX_UNWRITTEN_ROWS:
                raise ValueError("the table has too many rows")
            return [_record(shared, order)] * count, []
        if count > len(self._lines):
            raise ValueError(f"the table does not have its {count} rows")
        rows: list[Fields] = [[] for _ in range(count)]
        keys: list[Value] = []
        first_line = self.number + 1
        if has_grid:
            self._grid(syntax.COLUMNS, rows, keys)
        while self._starts(syntax.MORE_COLUMNS):
            self._grid(syntax.MORE_COLUMNS, rows, keys)
        while self._starts(label + syntax.EACH):
            labels = self._labels(first_line, count) if has_grid else map(str, range(1, count + 1))
            self._inner_table(label, dict(zip(labels, rows, strict=True)))
        if usual:
            for row in rows:
                row += _defaults_for(usual, row)
        return [_record(row + shared, order) for row in rows], keys

    def _order(self) -> dict[Path, int]:
        line = self._scan(syntax.KEY_ORDER)
        paths = [line.path()]
        while line.accept(syntax.SEPARATOR):
            paths.append(line.path())
        line.expect_end()
        return {path: place for place, path in reversed(list(enumerate(paths)))}

    def _fields_after(self, title: str) -> Fields:
        if not self._starts(title):
            return []
        line = self._scan(title)
        fields = line.fields()
        line.expect_end()
        return fields

    def _labels(self, first_line: int, count: int) -> list[str]:
        return [write_cell(Scanner(line).cell()) for line in self._lines[first_line : first_line + count]]

    def _inner_table(self, label: str, rows: dict[str, Fields]) -> None:
        line = self._scan(label + syntax.EACH)
        line.accept(".")
        path = line.path()
        inner_label = line.text[: line.position]
        line.expect(": ")
        if not (title := self._title.fullmatch(line.text, line.position)):
            raise ValueError("expected a table")
        records, parents = self._table(inner_label, int(title[1]))
        if len(parents) != len(records):
            raise ValueError("every row needs a parent")
        for parent, group in groupby(zip(map(write_cell, parents), records, strict=True), itemgetter(0)):
            if parent not in rows:
                raise ValueError(f"there is no parent row {parent}")
            rows[parent].append((path, [record for _, record in group]))

    def _grid(self, title: str, rows: list[Fields], keys: list[Value]) -> None:
        columns = self._scan("").header(title)
        specials = [special for special, _ in columns]
        others = specials.index(syntax.OTHER_FIELDS) if syntax.OTHER_FIELDS in specials else -1
        skipped = title == syntax.MORE_COLUMNS  # its first column repeats each row's label
        key_places = [
            place for place, name in enumerate(specials) if name in _KEY_COLUMNS and place >= skipped
        ]
        places = [
            (place, path) for place, (_, paths) in enumerate(columns) for path in paths if place >= skipped
        ]
        for fields in rows:
            cells = self._scan("").cells(others)
            if len(cells) != len(columns) or (others >= 0 and type(cells[others]) not in (list, object)):
                raise ValueError(f"expected a row of {len(columns)} cells")
            fields += [(path, cells[place]) for place, path in places if cells[place] is not NO_VALUE]
            if others >= 0 and cells[others] is not NO_VALUE:
                fields += cells[others]
            for place in key_places:
                keys += [cells[place]] if cells[place] is not NO_VALUE else []

    def _starts(self, title: str) -> bool:
        return self.number < len(self._lines) and self._lines[self.number].startswith(title)

    def _scan(self, title: str) -> Scanner:
        scanner = Scanner(self._next(), self._is_spelled)
        scanner.expect(title)
        return scanner

    def _next(self) -> str:
        if self.number == len(self._lines):
            raise ValueError("the text ends too early")
        self.number += 1
        return self._lines[self.number - 1]


def _record(fields: Fields, order: dict[Path, int] | None) -> Value:
    def place(field: tuple[Path, Value]) -> int:
        starts = (field[0][:length] for length in range(len(field[0]), -1, -1))
        return next((order[start] for start in starts if order and start in order), 0)

    return assemble(sorted(fields, key=place) if order else fields)


def _defaults_for(usual: Fields, stated: Fields) -> Fields:
    """The usual fields of which a row says nothing."""
    paths = {path for path, _ in stated}
    return [field for field in usual if field[0] not in paths]


def _arranged(noun: str, records: list[Value], keys: list[Value]) -> Value:
    if noun == syntax.GROUPED_ROWS:
        if len(keys) != len(records):
            raise ValueError("every row needs a group")
        groups = groupby(zip(keys, records, strict=True), itemgetter(0))
        return [[record for _, record in group] for _, group in groups]
    if noun != syntax.KEYED_ROWS:
        return records
    if not all(type(key) is str for key in keys) or len(set(keys)) != len(records):
        raise ValueError("every row needs a key of its own")
    return dict(zip(keys, records, strict=True))
