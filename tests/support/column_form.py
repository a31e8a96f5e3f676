"""Reads tables whose columns keep their order, as in the manual. It shares no code with the product."""

import json
import re

STRING = r'"(?:[^"\\]|\\.)*"'
CONSTANTS = re.compile(r"\[… every row also has (.*)\]")
FIELD = re.compile(rf"({STRING}|[^=]+)=({STRING}|.*?)(?: \(column (\d+)\))?(?:, |$)")


def with_constants(marker, header, rows):
    """Put the columns that a marker states back in their places. Cells stay as they are written."""
    for name, cell, place in FIELD.findall(CONSTANTS.fullmatch(marker)[1]):
        at = int(place) - 1 if place else len(header)
        header.insert(at, name)
        for row in rows:
            row.insert(at, cell)


def read_columns(lines):
    """Take one table off the start of `lines`, and return its names and rows."""
    title = re.search(r"(text )?table of (\d+) rows$", lines.pop(0))
    marker = lines.pop(0) if CONSTANTS.fullmatch(lines[0]) else None
    header = _cells(lines.pop(0).removeprefix("columns: "))
    rows = [_cells(lines.pop(0)) for _ in range(int(title[2]))]
    if marker:
        with_constants(marker, header, rows)
    return [_text(name, False) for name in header], [[_text(c, title[1]) for c in row] for row in rows]


def _cells(line):
    return re.findall(rf"({STRING}|[^|]*)\|", line + "|")


def _text(cell, is_text_table):
    if not cell.startswith('"'):
        return cell
    text = json.loads(cell)
    needed_quotes = "\\" in cell or "|" in cell or text != text.strip(" ") or not text.isprintable()
    return cell if is_text_table and not needed_quotes else text
