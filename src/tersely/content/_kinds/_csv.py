"""CSV and TSV."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, compress, islice
from types import SimpleNamespace

from tersely import _markers
from tersely.content._engine import (
    ESSENTIAL,
    IMPORTANT,
    ROW,
    Goal,
    Grain,
    Kind,
    Query,
    Unit,
    append_units,
    grouped,
    line_units,
)
from tersely.content._records import NUMBER, Column, Number, quote, rate_records, record_units, sharing
from tersely.content._text import join_like, parsed_once

_SEPARATORS = "\t,;|"
_SAMPLE_ROWS = 30
_SAMPLE_CHARACTERS = 1_000_000
_MAX_TITLE_ROWS = 4
_CELLS_RATED_TOGETHER = 20_000
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_STARTS_NUMBER = re.compile(r" *[-+$€£]?\d")
_USUAL_NAME = re.compile(r"(?:\w+[_ ])?(?:id|name|status|type|title|date|email|code|sku|city|country)", re.I)
_COLUMN_NAME = re.compile(r"(?:[^\W\d]|[#%($]|\d{4}$)[^\n{}=;]{0,80}(?<![.:(])")

Row = tuple[list[str], str]  # its cells, and its text


@dataclass
class _Table:
    """Its rows are read again for each use: as objects they would take many times the memory of the text."""

    separator: str
    title: list[str]  # the lines above the header
    body: str  # the header and the rows
    header: list[str]
    records: int = 0  # how many rows are not blank
    misfits: int = 0  # how many of them differ from the header in width
    constants: dict[int, str] = field(default_factory=dict)  # by column

    def rows(self) -> Iterator[Row]:
        """The header too."""
        return _read((line[0] for line in _LINE.finditer(self.body)), self.separator)

    def survey(self) -> None:
        constants = None
        numeric = [at for at, name in enumerate(self.header) if name and not _STARTS_NUMBER.match(name)]
        filled = set()  # how many cells the rows fill
        for row, _ in islice(self.rows(), 1, None):
            if any(row):
                self.records += 1
                self.misfits += len(row) != len(self.header)
                filled.add(len(row) - row.count(""))
                if self.records <= _SAMPLE_ROWS and not self.misfits:
                    numeric = [at for at in numeric if _STARTS_NUMBER.match(row[at])]
                if constants is None:
                    constants = dict(enumerate(row))
                elif constants and not self.misfits:
                    constants = {at: cell for at, cell in constants.items() if row[at] == cell}
        # If the first row were data, stating the constants would drop its own values.
        has_header = bool(numeric) or any(_USUAL_NAME.fullmatch(name.strip()) for name in self.header)
        # Tab-separated cells are often written with no quoting rules, so their quotes must stay as they are.
        has_loose_quotes = self.separator == "\t" and '"' in self.body
        can_rewrite = has_header and self.records >= 3 and not self.misfits and not has_loose_quotes
        # A row must not become blank, or it could not be told from the blank lines.
        if can_rewrite and constants and min(filled) > sum(map(bool, constants.values())):
            self.constants = constants

    def shown_rows(self) -> Iterator[Row]:
        """The header, with the constant columns stated above it, and each row without them."""
        if not self.constants:
            yield from self.rows()
            return
        shared = ", ".join(f"{_plain(self.header[at])}={_plain(cell)}" for at, cell in self.constants.items())
        above = _markers.every_row_has(shared) + "\n"
        varies = [at not in self.constants for at in range(len(self.header))]
        written: list[str] = []
        writer = csv.writer(SimpleNamespace(write=written.append), delimiter=self.separator)
        for row, _ in self.rows():
            writer.writerow(compress(row, varies))
            yield row, above + written.pop().removesuffix("\r\n")
            above = ""

    def columns(self, records: list[list[str]]) -> list[Column]:
        typed = sharing(lambda cell: Number(cell) if NUMBER.fullmatch(cell) else cell)
        numbered = list(enumerate(records))
        return [
            Column((name,), {at: typed(row[place]) for at, row in numbered if place < len(row)}, len(records))
            for place, name in enumerate(self.header)
        ]


def _plain(text: str) -> str:
    return text if re.fullmatch(r"[\w./:@+-]+(?: [\w./:@+-]+)*", text) else quote(text)


def _read(lines: Iterable[str], separator: str) -> Iterator[Row]:
    taken: list[str] = []

    def take(line: str) -> str:
        taken.append(line)
        return line

    for row in csv.reader(map(take, lines), delimiter=separator, strict=separator != "\t"):
        yield row, "".join(taken).removesuffix("\n")
        taken.clear()


def _header_line(lines: list[str], separator: str) -> tuple[int, int] | None:
    """How many columns the table has and where its header is, if the lines are a table."""
    try:
        rows = list(islice(_read((line + "\n" for line in lines), separator), _SAMPLE_ROWS))
    except csv.Error:
        return None
    starts = accumulate((text.count("\n") + 1 for _, text in rows), initial=0)
    sample = [(row, start) for (row, _), start in zip(rows, starts, strict=False) if any(row)]
    if len(sample) < 3:
        return None
    width, count = Counter(len(row) for row, _ in sample).most_common(1)[0]
    if width < 2 or count < max(3, 0.75 * len(sample)):
        return None
    for row, start in sample[: _MAX_TITLE_ROWS + 1]:
        if len(row) == width and sum(map(bool, row)) > width / 2:
            names = sum(_COLUMN_NAME.fullmatch(cell.strip()) is not None for cell in row)
            is_sentence = separator != "\t" and max(cell.count(" ") for cell in row) > 5 and width < 5
            return (width, start) if names >= 0.7 * sum(map(bool, row)) and not is_sentence else None
    return None


@parsed_once
def _parse(text: str) -> _Table | None:
    sample = text[:_SAMPLE_CHARACTERS].split("\n", 10 * _SAMPLE_ROWS)[: 10 * _SAMPLE_ROWS]
    opening = "".join(sample[: _MAX_TITLE_ROWS + 2])
    found = [
        (shape, mark) for mark in _SEPARATORS if mark in opening and (shape := _header_line(sample, mark))
    ]
    if not found:
        return None
    (_, start), separator = max(found, key=lambda candidate: candidate[0][0])
    *title, body = text.split("\n", start)
    table = _Table(separator, title, body, [])
    try:
        (table.header, _), (_, second) = islice(table.rows(), 2)
        table.survey()
    except csv.Error:
        return None
    is_markdown = separator == "|" and not second.strip("|-: ")
    return table if table.misfits < 0.3 * (table.records + 1) and not is_markdown else None


def _state_constants_once(text: str) -> Iterator[str]:
    if (table := _parse(text)) and table.constants:
        yield join_like(text, table.title + [written for _, written in table.shown_rows()])


def _split(text: str, goal: Goal) -> list[Unit]:
    table = _parse(text)
    if not table:
        return line_units(text)
    units = [Unit(line, IMPORTANT if line.strip() else 0.0, count=int(bool(line))) for line in table.title]
    rows = table.shown_rows()
    _, header = next(rows)
    longest = max((written for _, written in islice(table.shown_rows(), 1, None)), key=len)
    if goal.tokenizer.count(header + longest) > goal.budget and not table.misfits:
        shared = sharing(str)
        columns = table.columns([list(map(shared, row)) for row, _ in rows if any(row)])
        append_units(units, record_units(f"table of {table.records} rows", columns, goal))
        return units
    units.append(Unit(header, ESSENTIAL, grain=Grain("header")))
    return [*units, *grouped(_row_units(table, rows, goal.query, (len(units) - 1,)), table.records)]


def _row_units(table: _Table, rows: Iterator[Row], query: Query, needs: tuple[int, ...]) -> Iterator[Unit]:
    """A very long table is rated a stretch at a time."""
    stretches = -(-table.records * len(table.header) // _CELLS_RATED_TOGETHER)
    first = 0
    while stretch := list(islice(rows, max(_SAMPLE_ROWS, -(-table.records // stretches)))):
        records = [row for row, _ in stretch if any(row)]
        worths = iter(rate_records(table.columns(records), len(records), query, first))
        first += len(records)
        for row, written in stretch:
            worth = next(worths) if any(row) else 0.0
            yield Unit(written, worth, needs, count=int(any(row)), grain=ROW, total=table.records)


CSV = Kind("csv", lambda text: _parse(text) is not None, _split, _state_constants_once)
