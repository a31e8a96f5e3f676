"""The record model: values, columns, the table form, and cutting by row and column."""

from tersely.content._records._columns import Column, as_records, cheapest_columns, leaf_columns
from tersely.content._records._grid import (
    columns_of,
    constants_marker,
    is_worth_reading,
    rows_title,
    value_of_cell,
    write_columns,
)
from tersely.content._records._held import may_hold_json, open_strings
from tersely.content._records._path import NothingAtPathError, look_up
from tersely.content._records._rows import record_units, row_units
from tersely.content._records._states import MOST_STATES, States
from tersely.content._records._table_document import Layout, ShowText, as_it_is, write_table_form
from tersely.content._records._table_heads import table_heads
from tersely.content._records._table_reader import read_table_form
from tersely.content._records._table_syntax import (
    COLUMNS,
    EVERY_ROW,
    FIRST,
    FURTHER,
    HOLDS_JSON,
    MORE_COLUMNS,
    NUMBER,
    TABLE,
    Path,
    fence_for,
    holds_table_form,
    labelled,
)
from tersely.content._records._tree import json_units
from tersely.content._records._values import (
    MAX_DEPTH,
    STRING_BODY,
    Number,
    Parser,
    Spelled,
    TooDeepError,
    Value,
    dump,
    quote,
    sharing,
)
from tersely.content._records._worth import rate_records

__all__ = [
    "COLUMNS",
    "EVERY_ROW",
    "FIRST",
    "FURTHER",
    "HOLDS_JSON",
    "MAX_DEPTH",
    "MORE_COLUMNS",
    "MOST_STATES",
    "NUMBER",
    "STRING_BODY",
    "TABLE",
    "Column",
    "Layout",
    "NothingAtPathError",
    "Number",
    "Parser",
    "Path",
    "ShowText",
    "Spelled",
    "States",
    "TooDeepError",
    "Value",
    "as_it_is",
    "as_records",
    "cheapest_columns",
    "columns_of",
    "constants_marker",
    "dump",
    "fence_for",
    "holds_table_form",
    "is_worth_reading",
    "json_units",
    "labelled",
    "leaf_columns",
    "look_up",
    "may_hold_json",
    "open_strings",
    "quote",
    "rate_records",
    "read_table_form",
    "record_units",
    "row_units",
    "rows_title",
    "sharing",
    "table_heads",
    "value_of_cell",
    "write_columns",
    "write_table_form",
]
