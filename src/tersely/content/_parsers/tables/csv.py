"""CSV and TSV: one table or several, perhaps with captions and a count of the rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain, islice, pairwise, tee

from tersely.content._blocks import Lines, Parse, Section, Table
from tersely.content._parsers.tables.cells import STARTS_NUMBER, has_usual_name, may_be_data
from tersely.content._patterns.failures import EXIT_STATUS, is_error_message
from tersely.content._patterns.truncation import Extent, extent_before, extent_of, starts_with_notice
from tersely.content._records.values import sharing

_SAMPLE_ROWS = 30
_SEPARATORS = "\t,;|"
_SAMPLE_CHARACTERS = 1_000_000
_MAX_TITLE_ROWS = 4
_FEWEST_ROWS = 3
_MOST_MISFITS = 0.3
_LONGEST_FOOTER = 400  # characters
_ROW_COUNT = re.compile(r"\s*\(\d+ rows?(?: affected)?\)")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_COLUMN_NAME = re.compile(r"(?:[^\W\d]|[#%($]|\d{4}$)[^\n{}=;]{0,80}(?<![.:(])")

Row = tuple[list[str], str]  # its cells, and its text


@dataclass
class _Rows:
    """The rows of one table, as they are read."""

    caption: str  # the lines above the header
    header: Row
    rows: list[Row] = field(default_factory=list)
    records: int = 0  # how many rows are not blank
    misfits: int = 0  # how many of them differ from the header in width
    numeric: list[int] = field(default_factory=list)  # the columns that have numbers under a name

    def __post_init__(self) -> None:
        names = self.header[0]
        self.numeric = [index for index, name in enumerate(names) if name and not STARTS_NUMBER.match(name)]

    def add(self, row: Row) -> None:
        self.rows.append(row)
        cells = row[0]
        self.records += any(cells)
        if any(cells) and len(cells) != len(self.header[0]):
            self.misfits += 1
        elif any(cells) and self.records <= _SAMPLE_ROWS:
            self.numeric = [index for index in self.numeric if STARTS_NUMBER.match(cells[index])]

    def table(self, separator: str, extent: Extent) -> Table:
        names, header_text = self.header
        row_texts = [text for _, text in self.rows]
        return Table(
            "csv",
            "\n".join([header_text, *row_texts, ""]),
            names,
            [cells for cells, _ in self.rows],
            header_text,
            row_texts,
            separator=separator,
            has_header=(bool(self.numeric) or has_usual_name(names)) and not may_be_data(names),
            extent=extent,
        )

    def is_odd(self, row: Row, *, after_break: bool) -> bool:
        """Whether it may be other output, such as a line of a stack trace, whatever separators it holds."""
        cells, text = row
        if not any(cells[1:]) or (after_break and text[:1].isspace() and not self.header[1][:1].isspace()):
            return True
        return (after_break or len(cells) != len(self.header[0])) and _is_footer(text)

    def ends_before(self, row: list[str], below: list[str], *, after_break: bool) -> bool:
        """Whether `row` is the header of another table."""
        is_as_wide = len(row) == len(self.header[0])
        if is_as_wide and self.numeric and STARTS_NUMBER.match(row[self.numeric[0]]):
            return False
        if not self.records or (is_as_wide and not self.numeric and not after_break):
            return False
        if not 1 < len(set(row)) == len(row) == len(below):
            return False
        if not all(_COLUMN_NAME.fullmatch(cell.strip()) and not cell.isdecimal() for cell in row):
            return False
        numbers = sum(STARTS_NUMBER.match(cell) is not None for cell in below)
        if is_as_wide and not after_break and not (has_usual_name(row) or numbers > 1):
            return False  # one word among numbers is a missing value
        return numbers > 0 or (after_break and (has_usual_name(row) or not is_as_wide))


def parse_csv(text: str, _: Parse) -> Section | None:
    if "\r" in text and "\n" not in text.rstrip("\n"):
        text = text.replace("\r", "\n")  # as Excel for Mac saves it
    sample = text[:_SAMPLE_CHARACTERS].split("\n", 10 * _SAMPLE_ROWS)[: 10 * _SAMPLE_ROWS]
    opening = "".join(line for line in sample[: _MAX_TITLE_ROWS + 2] if not _is_paragraph(line))
    found = [
        (shape, mark) for mark in _SEPARATORS if mark in opening and (shape := _header_line(sample, mark))
    ]
    if not found:
        return None
    (_width, start), separator = max(found, key=lambda candidate: candidate[0][0])
    body = text.split("\n", start)[-1]
    if separator == "|" and not body.split("\n", 2)[1].strip("|+-: "):
        return None  # a table that is drawn
    try:
        tables, footer = _read_tables(text[: -len(body)], body, separator)
    except csv.Error:
        return None
    misfits = sum(table.misfits + table.caption.count("\n") for table in tables) - start
    if misfits >= _MOST_MISFITS * sum(table.records + 1 for table in tables):
        return None
    extent = max(extent_of(text), extent_before(footer))
    parts: list[Lines | Table] = []
    for table in tables:
        parts += Lines("text", table.caption), table.table(separator, extent)
    parts += [Lines("text", footer)] if footer else []
    if not text.endswith("\n"):
        parts[-1] = replace(parts[-1], text=parts[-1].text.removesuffix("\n"))
    return Section("csv", text, [part for part in parts if part.text])


def _read(lines: Iterable[str], separator: str) -> Iterator[Row]:
    taken: list[str] = []
    shared = sharing(str)

    def take(line: str) -> str:
        taken.append(line)
        return line

    for row in csv.reader(map(take, lines), delimiter=separator, strict=separator != "\t"):
        yield list(map(shared, row)), "".join(taken).removesuffix("\n")
        taken.clear()


def _header_line(lines: list[str], separator: str) -> tuple[int, int] | None:
    """How many columns the first table has and where its header is, if the lines are a table."""
    first, again = tee(islice(_read((line + "\n" for line in lines), separator), _SAMPLE_ROWS))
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
            is_table = _names_columns(row, separator) and not _is_nested(row, [row for row, _ in sample])
            return (width, start) if is_table else None
    return None


def _is_nested(header: list[str], rows: list[list[str]]) -> bool:
    """Indented to several depths, as source code or a stack trace is. Numbers are padded only to align."""
    words = [row[0] for row in rows if len(row) > 1 and not STARTS_NUMBER.match(row[0].lstrip())]
    return header[0].startswith(" ") and len({len(cell) - len(cell.lstrip()) for cell in words}) > 1


def _names_columns(row: list[str], separator: str) -> bool:
    if separator != "\t" and len(row) < 5 and max(cell.count(" ") for cell in row) > 5:
        return False  # a sentence
    return sum(_COLUMN_NAME.fullmatch(cell.strip()) is not None for cell in row) >= 0.7 * sum(map(bool, row))


def _read_tables(caption: str, text: str, separator: str) -> tuple[list[_Rows], str]:
    """Return the tables, and the count of rows or the notice that follows the last."""
    rows = _read((line[0] for line in _LINE.finditer(text)), separator)
    tables = [_Rows(caption, next(rows))]
    pending: list[Row] = []  # odd rows, the caption of the next table, or what follows the last
    for row, (below, _) in pairwise(chain(rows, [([], "")])):
        if tables[-1].is_odd(row, after_break=bool(pending)):
            pending.append(row)
            continue
        if tables[-1].ends_before(row[0], below, after_break=bool(pending)):
            tables.append(_Rows("".join(f"{line}\n" for _, line in pending), row))
        else:
            for each in (*pending, row):
                tables[-1].add(each)
        pending = []
    footer = "".join(f"{line}\n" for _, line in pending)
    has_crashed = any(is_error_message(line) for _, line in pending)
    if not footer.strip() or has_crashed or (len(footer) <= _LONGEST_FOOTER and _is_footer(footer)):
        return tables, footer
    for row in pending:
        tables[-1].add(row)
    return tables, ""


def _is_footer(text: str) -> bool:
    """A count of the rows, a notice, or how the command ended."""
    return bool(
        _ROW_COUNT.match(text)
        or starts_with_notice(text)
        or EXIT_STATUS.search(text)
        or is_error_message(text)
    )


def _is_paragraph(line: str) -> bool:
    """Far too many words between its separators for a header."""
    return len(line) > 200 and line.count(" ") > 5 * sum(map(line.count, _SEPARATORS))
