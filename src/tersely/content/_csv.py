"""CSV and TSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from tersely.content._columns import Column
from tersely.content._json_text import Number, quote
from tersely.content._lines import line_units
from tersely.content._record_worth import rate_records
from tersely.content._records import record_units
from tersely.content._table_syntax import NUMBER
from tersely.content._text import join_like, lines_of, parsed_once
from tersely.content._units import ESSENTIAL, IMPORTANT, Kind, Request, Unit, append_units

_SEPARATORS = "\t,;|"
_SAMPLE_ROWS = 30
_SAMPLE_CHARACTERS = 200_000
_MAX_TITLE_ROWS = 4
_COLUMN_NAME = re.compile(r"(?:[^\W\d]|[#%($]|\d{4}$)[^\n{}=;]{0,80}(?<![.:(])")


@dataclass
class _Table:
    separator: str
    title: list[str]  # the lines above the header
    texts: list[str]  # the header and each row, as written
    rows: list[list[str]]

    def is_record(self, row: list[str]) -> bool:
        return len(row) == len(self.rows[0]) and any(row)

    def constant_columns(self) -> list[int]:
        records = [row for row in self.rows[1:] if any(row)]
        if len(records) < 3 or not all(map(self.is_record, records)):
            return []
        first = records[0]
        constant = [at for at, cell in enumerate(first) if all(row[at] == cell for row in records)]
        # A row must not become blank, or it could not be told from the blank lines.
        rest = [at for at in range(len(first)) if at not in constant]
        return constant if all(any(row[at] for at in rest) for row in records) else []

    def without_constants(self) -> list[str] | None:
        """The header, with the constant columns stated above it, and each row."""
        constant = set(self.constant_columns())
        if not constant:
            return None
        first = next(row for row in self.rows[1:] if any(row))
        shared = ", ".join(f"{_plain(self.rows[0][at])}={_plain(first[at])}" for at in sorted(constant))
        texts = [
            self._write([cell for at, cell in enumerate(row) if at not in constant]) for row in self.rows
        ]
        texts[0] = f"[… every row also has {shared}]\n{texts[0]}"
        return texts

    def _write(self, row: list[str]) -> str:
        line = io.StringIO()
        csv.writer(line, delimiter=self.separator, lineterminator="\r\n").writerow(row)
        return line.getvalue()[:-2]


def _plain(text: str) -> str:
    return text if re.fullmatch(r"[\w./:@+-]+(?: [\w./:@+-]+)*", text) else quote(text)


def _read(lines: list[str], separator: str) -> Iterator[tuple[list[str], int]]:
    """Each row, with the number of its last line."""
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, strict=separator != "\t")
    return ((row, reader.line_num) for row in reader)


def _header_line(lines: list[str], separator: str) -> tuple[int, int] | None:
    """How many columns the table has and where its header is, if the lines are a table."""
    try:
        sample = [(row, end) for row, end in islice(_read(lines, separator), _SAMPLE_ROWS) if any(row)]
    except csv.Error:
        return None
    if len(sample) < 3:
        return None
    width, rows = Counter(len(row) for row, _ in sample).most_common(1)[0]
    if width < 2 or rows < max(3, 0.75 * len(sample)):
        return None
    for row, end in sample[: _MAX_TITLE_ROWS + 1]:
        if len(row) == width and sum(map(bool, row)) > width / 2:
            names = sum(_COLUMN_NAME.fullmatch(cell.strip()) is not None for cell in row)
            is_sentence = separator != "\t" and max(cell.count(" ") for cell in row) > 5 and width < 5
            return (width, end - 1) if names >= 0.7 * sum(map(bool, row)) and not is_sentence else None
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
    lines = lines_of(text)
    table = _Table(separator, lines[:start], [], [])
    del lines[:start]
    previous = 0
    try:
        for row, end in _read(lines, separator):
            table.rows.append(row)
            table.texts.append("\n".join(lines[previous:end]))
            previous = end
    except csv.Error:
        return None
    is_markdown = separator == "|" and not table.texts[1].strip("|-: ")
    return (
        table
        if sum(map(table.is_record, table.rows)) > 0.7 * sum(map(any, table.rows)) and not is_markdown
        else None
    )


def _state_constants_once(text: str) -> Iterator[str]:
    table = _parse(text)
    # Tab-separated cells are often written with no quoting rules, so quotes in them must stay as they are.
    if table and not (table.separator == "\t" and '"' in text) and (texts := table.without_constants()):
        yield join_like(text, table.title + texts)


def _split(text: str, request: Request) -> list[Unit]:
    table = _parse(text)
    if not table:
        return line_units(text)
    units = [Unit(line, IMPORTANT if line.strip() else 0.0, count=int(bool(line))) for line in table.title]
    header, *rows = table.rows
    records = [row for row in rows if any(row)]
    columns = [
        Column(
            (name,), {at: _typed(row[place]) for at, row in enumerate(records) if row[place:]}, len(records)
        )
        for place, name in enumerate(header)
    ]
    texts = (
        table.texts if '"' in text and table.separator == "\t" else table.without_constants() or table.texts
    )
    longest = max(texts[1:], key=len)
    if request.tokenizer.count(texts[0] + longest) > request.budget and all(map(table.is_record, records)):
        append_units(units, record_units(f"table of {len(records)} rows", columns, request))
        return units
    needs = (len(units),)
    units.append(Unit(texts[0], ESSENTIAL, noun="header"))
    worths = iter(rate_records(columns, len(records), request.query))
    for row, written in zip(rows, texts[1:], strict=True):
        worth = next(worths) if any(row) else 0.0
        units.append(Unit(written, worth, needs, count=int(any(row)), noun="row", total=len(records)))
    return units


def _typed(cell: str) -> str:
    return Number(cell) if NUMBER.fullmatch(cell) else cell


CSV = Kind("csv", lambda text: _parse(text) is not None, _split, _state_constants_once)
