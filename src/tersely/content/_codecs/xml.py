"""XML with each run of like elements as a table in its place. All other elements stay as they are written."""

from itertools import groupby

from tersely.content._blocks import Xml
from tersely.content._codecs.form import Form
from tersely.content._codecs.tables.grid import decodes_to_records, write_grid
from tersely.content._records import syntax
from tersely.content._records.columns import cheapest_columns
from tersely.content._records.elements import SPACE, Element
from tersely.content._records.values import quote

_MOST_LINES_IN_A_CELL = 3  # a longer text, such as a traceback, reads better with its line breaks
_LEAST_FILLED = 0.1  # of a table's cells


def encode(xml: Xml) -> list[str]:
    """Each table is checked as it is written."""
    items: list[str] = []
    position = 0
    for run in xml.runs:
        for fits, group in groupby(run, _fits_cells):
            elements = list(group)
            if fits and (table := _table(xml, elements)):
                items += (
                    Form.plain(xml.tree.written(position, elements[0].start).rstrip(SPACE).lstrip("\n")),
                    *table,
                )
                position = elements[-1].end
    return list(filter(None, [*items, Form.plain(xml.tree.written(position, None).lstrip("\n"))]))


def _table(xml: Xml, elements: list[Element]) -> list[str]:
    records = list(map(xml.tree.fields, elements))
    columns = cheapest_columns(records, keeps_order=True)
    filled = sum(len(column.values) for column in columns)
    if len(columns) < 2 or filled < _LEAST_FILLED * len(columns) * len(records):
        return []
    # A row must not look like a tag.
    columns[0].cells = {
        row: quote(cell) if cell[0] == "<" else cell for row, cell in columns[0].cells.items()
    }
    table = write_grid(
        f"{elements[0].tag} elements: {syntax.table_title(len(records), xml.extent)}", columns, xml.extent
    )
    is_shorter = len("\n".join(table).encode()) < elements[-1].end - elements[0].start
    return table if is_shorter and decodes_to_records(table, records) else []


def _fits_cells(element: Element) -> bool:
    if element.children:
        return element.is_plain and all(map(_fits_cells, element.children))
    return element.is_plain and element.text.count("\n") < _MOST_LINES_IN_A_CELL
