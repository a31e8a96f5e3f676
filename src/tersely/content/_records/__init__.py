"""The record model: values, columns, the table form, and cutting by row and column."""

from tersely.content._records._columns import Column
from tersely.content._records._path import look_up
from tersely.content._records._rows import record_units
from tersely.content._records._table_reader import read_table_form
from tersely.content._records._table_syntax import COLUMNS, EVERY_ROW, NUMBER, TABLE, holds_table_form
from tersely.content._records._table_writer import write_table_form
from tersely.content._records._tree import json_units
from tersely.content._records._values import (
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
    "NUMBER",
    "TABLE",
    "Column",
    "Number",
    "Parser",
    "Spelled",
    "TooDeepError",
    "Value",
    "dump",
    "holds_table_form",
    "json_units",
    "look_up",
    "quote",
    "rate_records",
    "read_table_form",
    "record_units",
    "sharing",
    "write_table_form",
]
