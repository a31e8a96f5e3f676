"""Text in, text out: one module for each kind of content, and one selector for them all."""

from tersely.content._compress import MAX_INPUT_BYTES, Compressed, compress, detect_kind, refuse_oversize
from tersely.content._expand import DEFAULT_PAGE_TOKENS, expand
from tersely.content._json import to_json
from tersely.content._json_text import Number, Parser, dump
from tersely.content._markdown import structured_spans
from tersely.content._markers import has_marker
from tersely.content._prose import split_prose
from tersely.content._rank import matching, relevance, score
from tersely.content._select import render, select
from tersely.content._table_syntax import COLUMNS, EVERY_ROW, TABLE
from tersely.content._text import is_binary
from tersely.content._units import Unit
from tersely.content.code import compact_code, language_of_file

__all__ = [
    "COLUMNS",
    "DEFAULT_PAGE_TOKENS",
    "EVERY_ROW",
    "MAX_INPUT_BYTES",
    "TABLE",
    "Compressed",
    "Number",
    "Parser",
    "Unit",
    "compact_code",
    "compress",
    "detect_kind",
    "dump",
    "expand",
    "has_marker",
    "is_binary",
    "language_of_file",
    "matching",
    "refuse_oversize",
    "relevance",
    "render",
    "score",
    "select",
    "split_prose",
    "structured_spans",
    "to_json",
]
