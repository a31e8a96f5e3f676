"""Lays out a whole value in the table form: fields by their paths, tables, and strings as blocks."""

import re
from collections.abc import Callable, Iterable

from tersely.content._codecs.form import Form, Heading, Title, count_lines
from tersely.content._codecs.tables.writer import TableWriter
from tersely.content._patterns.truncation import Extent
from tersely.content._records import syntax as syntax
from tersely.content._records.columns import as_records
from tersely.content._records.embedded import Parsed, is_opened
from tersely.content._records.syntax import Path, labelled, write_cell, write_inner
from tersely.content._records.values import Value

_SHORTEST_BLOCK_STRING = 200
_FEW_ITEMS = 4
_FEW_FIELDS = 8  # more do not each repeat their object's path
_MAX_TABLES_COMPARED = 3
# What would not show, would break a line for some readers, or would be dropped as a terminal's.
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")

ShowText = Callable[[str], str | None]  # what stands for a long string in its block; None keeps it quoted


def if_shown_exactly(text: str) -> str | None:
    return Form.plain(text) if "\n" in text and not _NEEDS_ESCAPE.search(text) else None


class Layout:
    def __init__(
        self, show_text: ShowText, extent: Extent = Extent.WHOLE, *, keeps_order: bool = False
    ) -> None:
        self._show_text = show_text
        self._extent = extent
        self._keeps_order = keeps_order
        self._tables_above = 0  # that were written only to be compared

    def document(self, value: Value, as_lines: bool = False) -> list[str]:
        """Empty for a value that the table form has nothing to offer."""
        if as_lines:
            return self._table((), value, syntax.JSON_LINES).lines if as_records(value) else []
        if type(value) is str or is_opened(value):
            return self.lines((syntax.WHOLE_VALUE,), value)
        return self._block((), value) or (
            self._members((), value, always=True) if type(value) is dict else []
        )

    def lines(self, path: Path, value: Value) -> list[str]:
        return self._block(path, value) or [labelled(path, write_cell(value))]

    def part(self, path: Path, value: Value, as_lines: bool) -> list[str]:
        """Some of a list's items or an object's fields, with no bracket or count that says they are all."""
        extent = self._extent
        if as_lines and as_records(value):
            return self._table(path, value, syntax.JSON_LINES, extent).lines
        if records := self._records(path, value, extent):
            return records
        if isinstance(value, dict) and path and len(value) > _FEW_FIELDS:
            fields = (labelled((key,), write_cell(item)) for key, item in value.items())
            return self._members(path, value) or [
                Title(labelled(path, syntax.title("object with", len(value), "fields", extent)), len(value)),
                *fields,
            ]
        if isinstance(value, dict) or len(value) == 1 or any(map(_is_large, value)):
            return self._members(path, value, always=True)
        title = labelled(path, syntax.title("list of", len(value), "items", extent))
        return [Title(title, len(value)), *map(write_inner, value)]

    def _block(self, path: Path, value: Value) -> list[str]:
        """The lines for a value, or none if it is best written on one."""
        if type(value) is str:
            text = self._show_text(value) if len(value) >= _SHORTEST_BLOCK_STRING else None
            return [] if text is None else _enclosed(path, fence := syntax.fence_for(text), [text], fence)
        if not isinstance(value, dict | list):
            return []
        if is_opened(value):
            return self._opened(path, value)
        records = self._records(path, value)
        if records is None:
            return self._members(path, value)
        is_few = path and len(value) <= _FEW_ITEMS
        return [] if is_few and len(labelled(path, write_inner(value))) < _size(records) else records

    def _records(self, path: Path, value: Value, extent: Extent | None = None) -> list[str] | None:
        if _is_groups(value):
            noun = syntax.GROUPED_ROWS
        elif as_records(value):
            noun = syntax.KEYED_ROWS if isinstance(value, dict) else syntax.LIST_ROWS
        else:
            return None
        if self._tables_above >= _MAX_TABLES_COMPARED and len(value) <= _FEW_ITEMS:
            return None  # each table more would write all that is below it once more
        table = self._table(path, value, noun, extent)
        # Large records are containers more than rows: their own lists and texts may do better as blocks.
        self._tables_above += 1
        members = self._members(path, value) if table.is_crammed or noun == syntax.GROUPED_ROWS else []
        self._tables_above -= 1
        return min(filter(None, [table.lines, members]), key=_size)

    def _table(self, path: Path, value: Value, noun: str, extent: Extent | None = None) -> TableWriter:
        return TableWriter.of(
            path, value, noun, extent or syntax.inner_extent(self._extent), keeps_order=self._keeps_order
        )

    def _members(self, path: Path, value: Value, *, always: bool = False) -> list[str]:
        steps: Iterable[str | int] = value if isinstance(value, dict) else range(len(value))
        blocks = {step: block for step in steps if (block := self._block((*path, step), value[step]))}
        if not blocks and not always:
            return []
        return [
            line
            for step in steps
            for line in blocks.get(step) or [labelled((*path, step), write_cell(value[step]))]
        ]

    def _opened(self, path: Path, parts: Value) -> list[str]:
        lines = []
        for step, part in parts.items():
            if not isinstance(step, Parsed):
                lines += self.lines((*path, step), part)
            elif held := Layout(
                self._show_text, syntax.inner_extent(self._extent), keeps_order=step.is_exact
            )._held(part, step.is_lines):
                lines += _enclosed(path, syntax.HOLDS_JSON + step.words, held, syntax.END_OF_JSON)
            else:
                lines.append(labelled((*path, step), write_cell(part)))
        return lines

    def _held(self, value: Value, as_lines: bool) -> list[str]:
        is_string = type(value) is str or is_opened(value)
        return self.document(value, as_lines) if as_lines or is_string else self._block((), value)


def _enclosed(path: Path, opening: str, lines: list[str], closing: str) -> list[str]:
    return [Heading(labelled(path, opening), count_lines(lines) + 1), *lines, closing]


def _is_groups(value: Value) -> bool:
    """Whether it is a list of lists of records, such as journeys of several legs."""
    return (
        isinstance(value, list)
        and len(value) > 1
        and all(type(group) is list and set(map(type, group)) == {dict} for group in value)
    )


def _is_large(item: Value) -> bool:
    return type(item) is dict or (type(item) is str and len(item) >= _SHORTEST_BLOCK_STRING)


def _size(lines: list[str]) -> int:
    return sum(map(len, lines))
