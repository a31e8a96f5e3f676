"""Finds the tables of a text of separated values."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, chain, islice, pairwise, tee

from tersely.content._patterns.truncation import starts_with_notice
from tersely.content._text import parsed_once

SAMPLE_ROWS = 30
_SEPARATORS = "\t,;|"
_SAMPLE_CHARACTERS = 1_000_000
_MAX_TITLE_ROWS = 4
_FEWEST_ROWS = 3
_MOST_MISFITS = 0.3
_LONGEST_FOOTER = 400  # characters
_ROW_COUNT = re.compile(r"\s*\(\d+ rows?(?: affected)?\)")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_STARTS_NUMBER = re.compile(r" *[-+$€£]?\d")
_USUAL_NAME = re.compile(r"(?:\w+[_ ])?(?:id|name|status|type|title|date|email|code|sku|city|country)", re.I)
_USUAL_VALUE = re.compile(
    r"error|fail(?:ed|ure)?|down|dead|stopped|exited|pending|timeout|never|none|null|nan|n/a|unknown|-+", re.I
)
_COLUMN_NAME = re.compile(r"(?:[^\W\d]|[#%($]|\d{4}$)[^\n{}=;]{0,80}(?<![.:(])")

Row = tuple[list[str], str]  # its cells, and its text


@dataclass
class Table:
    """Its rows are read again for each use: as objects they would take many times the memory of the text."""

    separator: str
    title: list[str]  # the lines above the header
    header: list[str]
    body: str = ""  # the header and the rows
    footer: list[str] = field(default_factory=list)  # a count of the rows, or a notice that some are missing
    records: int = 0  # how many rows are not blank
    misfits: int = 0  # how many of them differ from the header in width
    numeric: list[int] = field(default_factory=list)  # the columns that have numbers under a name

    def __post_init__(self) -> None:
        self.numeric = [at for at, name in enumerate(self.header) if name and not _STARTS_NUMBER.match(name)]

    @property
    def has_header(self) -> bool:
        """Whether it is sure that the first row is not data."""
        return (bool(self.numeric) or has_usual_name(self.header)) and not may_be_data(self.header)

    def rows(self) -> Iterator[Row]:
        """The header too."""
        return _rows(self.body, self.separator)

    def count(self, row: list[str]) -> None:
        self.records += 1
        if len(row) != len(self.header):
            self.misfits += 1
        elif self.records <= SAMPLE_ROWS:
            self.numeric = [at for at in self.numeric if _STARTS_NUMBER.match(row[at])]

    def ends_before(self, row: list[str], below: list[str], *, after_break: bool) -> bool:
        """Whether `row` is the header of another table."""
        is_as_wide = len(row) == len(self.header)
        if is_as_wide and self.numeric and _STARTS_NUMBER.match(row[self.numeric[0]]):
            return False
        if not self.records or (is_as_wide and not self.numeric and not after_break):
            return False
        if not 1 < len(set(row)) == len(row) == len(below):
            return False
        if not all(_COLUMN_NAME.fullmatch(cell.strip()) and not cell.isdecimal() for cell in row):
            return False
        numbers = sum(_STARTS_NUMBER.match(cell) is not None for cell in below)
        if is_as_wide and not after_break and not (has_usual_name(row) or numbers > 1):
            return False  # one word among numbers is a missing value
        return numbers > 0 or (after_break and (has_usual_name(row) or not is_as_wide))


def has_usual_name(row: list[str]) -> bool:
    return any(_USUAL_NAME.fullmatch(name.strip()) for name in row)


def may_be_data(row: list[str]) -> bool:
    """A record that failed has words where the others have numbers, just as a header does."""
    cells = [cell.strip() for cell in row]
    return sum(bool(_USUAL_VALUE.fullmatch(c)) - bool(_USUAL_NAME.fullmatch(c)) for c in cells) > 0


def _rows(text: str, separator: str) -> Iterator[Row]:
    return _read((line[0] for line in _LINE.finditer(text)), separator)


def _read(lines: Iterable[str], separator: str) -> Iterator[Row]:
    taken: list[str] = []

    def take(line: str) -> str:
        taken.append(line)
        return line

    for row in csv.reader(map(take, lines), delimiter=separator, strict=separator != "\t"):
        yield row, "".join(taken).removesuffix("\n")
        taken.clear()


def _header_line(lines: list[str], separator: str) -> tuple[int, int] | None:
    """How many columns the first table has and where its header is, if the lines are a table."""
    first, again = tee(islice(_read((line + "\n" for line in lines), separator), SAMPLE_ROWS))
    try:
        top = islice((row for row, _ in first if any(row)), _MAX_TITLE_ROWS + 1)
        if not any(len(row) > 1 and _names_columns(row, separator) for row in top):
            return None  # most texts end here, before the rest of the sample is read
        rows = list(again)
    except csv.Error:
        return None
    starts = accumulate((text.count("\n") + 1 for _, text in rows), initial=0)
    sample: list[tuple[list[str], int]] = []
    for (row, _), start in zip(rows, starts, strict=False):
        if any(row):
            sample.append((row, start))
        elif len(sample) > _FEWEST_ROWS and len(
            {len(row) for row, _ in sample[-_FEWEST_ROWS - 1 :]}
        ) == 1 < len(sample[-1][0]):
            break  # another table may follow
    if len(sample) < _FEWEST_ROWS:
        return None
    width, count = Counter(len(row) for row, _ in sample).most_common(1)[0]
    if width < 2 or count < max(_FEWEST_ROWS, 0.75 * len(sample)):
        return None
    for row, start in sample[: _MAX_TITLE_ROWS + 1]:
        if len(row) == width and sum(map(bool, row)) > width / 2:
            return (width, start) if _names_columns(row, separator) else None
    return None


def _names_columns(row: list[str], separator: str) -> bool:
    if separator != "\t" and len(row) < 5 and max(cell.count(" ") for cell in row) > 5:
        return False  # a sentence
    return sum(_COLUMN_NAME.fullmatch(cell.strip()) is not None for cell in row) >= 0.7 * sum(map(bool, row))


def _tables(title: list[str], text: str, separator: str) -> Iterator[Table]:
    rows = _rows(text, separator)
    header, written = next(rows)
    table = Table(separator, title, header)
    start, position = 0, len(written) + 1
    end = position  # of the last row with several cells; what follows it may be the next table's title
    captions: list[list[str]] = []
    for (row, written), (below, _) in pairwise(chain(rows, [([], "")])):
        after_break = end < position
        if len(row) > 1 and any(row[1:]) and table.ends_before(row, below, after_break=after_break):
            table.body = text[start:end]
            yield table
            table = Table(separator, text[end:position].split("\n")[:-1], row)
            start, end, captions = position, position + len(written) + 1, []
        elif any(row[1:]):
            for record in (*captions, row):
                table.count(record)
            end, captions = position + len(written) + 1, []
        elif any(row):
            captions.append(row)
        position += len(written) + 1
    rest = text[end:]
    if captions and len(rest) <= _LONGEST_FOOTER and (_ROW_COUNT.match(rest) or starts_with_notice(rest)):
        table.body, table.footer = text[start:end], rest.removesuffix("\n").split("\n")
    else:
        for record in captions:
            table.count(record)
        table.body = text[start:]
    yield table


def _is_paragraph(line: str) -> bool:
    """Far too many words between its separators for a header."""
    return len(line) > 200 and line.count(" ") > 5 * sum(map(line.count, _SEPARATORS))


@parsed_once
def find_tables(text: str) -> list[Table]:
    sample = text[:_SAMPLE_CHARACTERS].split("\n", 10 * SAMPLE_ROWS)[: 10 * SAMPLE_ROWS]
    opening = "".join(line for line in sample[: _MAX_TITLE_ROWS + 2] if not _is_paragraph(line))
    found = [
        (shape, mark) for mark in _SEPARATORS if mark in opening and (shape := _header_line(sample, mark))
    ]
    if not found:
        return []
    (_, start), separator = max(found, key=lambda candidate: candidate[0][0])
    *title, body = text.split("\n", start)
    if separator == "|" and not body.split("\n", 2)[1].strip("|+-: "):
        return []  # a table that is drawn
    try:
        tables = list(_tables(title, body, separator))
    except csv.Error:
        return []
    misfits = sum(table.misfits + len(table.title) for table in tables) - len(title)
    return tables if misfits < _MOST_MISFITS * sum(table.records + 1 for table in tables) else []
