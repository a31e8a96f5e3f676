"""Reads the table form back into JSON values."""

import re
from itertools import groupby
from operator import itemgetter

from tersely import _markers
from tersely._errors import InputError
from tersely.content._codecs.tables.scanner import Fields, Scanner, assemble
from tersely.content._records import syntax as syntax
from tersely.content._records.embedded import STYLES, close_strings
from tersely.content._records.syntax import Path, write_cell
from tersely.content._records.values import Value

_HOLDS_JSON = {syntax.HOLDS_JSON + step.words: step for step in STYLES.values()}
_FENCE = re.compile(syntax.TEXT_FENCE + '"*')
_MAX_UNWRITTEN_ROWS = 20 * syntax.MAX_EQUAL_ROWS  # bounds what a few lines can ask for


def read_table_form(text: str) -> tuple[Value, bool]:
    """Return the value, and whether it is a list that was given as JSON Lines."""
    reader = _Reader(text.rstrip("\n").split("\n"))
    if text.startswith(_markers.may_be_more() + "\n"):
        reader.number = 1  # the JSON was valid, whatever it had lost before
    try:
        value = reader.document()
        has_opened = syntax.HOLDS_JSON in text or "(parsed" in text or "(text " in text
        return close_strings(value) if has_opened else value, reader.is_json_lines
    except (ValueError, RecursionError) as error:
        raise InputError(f"line {reader.number}: {error}") from None


class _Reader:
    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._unwritten_rows = 0
        self.number = 0  # of the line last read
        self.is_json_lines = False

    def document(self, until: str | None = None) -> Value:
        fields: Fields = []
        while (line := self._next() if until or self.number < len(self._lines) else None) not in (
            until,
            None,
        ):
            scanner = Scanner(str(line))
            path: Path = ()
            if fields or not syntax.TABLE.fullmatch(scanner.text):
                path = scanner.path()
                scanner.expect(": ")
            if step := _HOLDS_JSON.get(scanner.text[scanner.position :]):
                fields.append(((*path, step), self.document(until=syntax.END_OF_JSON)))
            else:
                fields.append((path, self._value(scanner, in_string=until is not None)))
        return assemble(fields)

    def _value(self, scanner: Scanner, *, in_string: bool) -> Value:
        rest = scanner.text[scanner.position :]
        if table := syntax.TABLE.fullmatch(rest):
            self.is_json_lines |= table[2] == syntax.JSON_LINES and not scanner.position and not in_string
            label = scanner.text[: scanner.position].removesuffix(": ")
            return _arranged(table[2], *self._table(label, int(table[1])))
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
        for row in rows if usual else ():
            row += _unsaid(usual, row)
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
        if not (title := syntax.TABLE.fullmatch(line.text, line.position)):
            raise ValueError("expected a table")
        records, parents = self._table(inner_label, int(title[1]))
        if len(parents) != len(records):
            raise ValueError("every row needs a parent")
        for parent, group in groupby(zip(map(write_cell, parents), records, strict=True), itemgetter(0)):
            if parent not in rows:
                raise ValueError(f"there is no parent row {parent}")
            rows[parent].append((path, [record for _, record in group]))

    def _grid(self, title: str, rows: list[Fields], keys: list[Value]) -> None:
        header = self._scan(title)
        columns = [header.column()]
        while header.accept(syntax.SEPARATOR):
            columns.append(header.column())
        header.expect_end()
        for fields in rows:
            line = self._scan("")
            for place, (special, paths) in enumerate(columns):
                if place:
                    line.expect(syntax.SEPARATOR)
                if line.at_empty_cell():
                    continue
                if special == syntax.OTHER_FIELDS:
                    fields += line.fields()
                    continue
                value = line.cell()
                if title == syntax.MORE_COLUMNS and not place:
                    continue
                if special in (syntax.ROW_KEY, syntax.ROW_GROUP, syntax.ROW_PARENT):
                    keys.append(value)
                fields += [(path, value) for path in paths]
            line.expect_end()

    def _starts(self, title: str) -> bool:
        return self.number < len(self._lines) and self._lines[self.number].startswith(title)

    def _scan(self, title: str) -> Scanner:
        scanner = Scanner(self._next())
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


def _unsaid(usual: Fields, said: Fields) -> Fields:
    """The usual fields of which a row says nothing."""
    paths = {path for path, _ in said}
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
