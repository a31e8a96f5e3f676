"""Text in, text out: one module for each kind of content, and one selector for them all."""

from tersely.content._compress import (
    Compressed,
    compress,
    detect_kind,
    is_source,
    shrink,
)
from tersely.content._engine import LINE, SENTENCE, Grain, Query, Unit, select
from tersely.content._expand import expand
from tersely.content._headings import Headings
from tersely.content._kinds import (
    Compacted,
    compact_code,
    language_of_file,
    split_prose,
    structured_spans,
    to_json,
)
from tersely.content._line_numbers import line_number, renumbered, unnumbered
from tersely.content._records import NUMBER, Number, Parser, dump
from tersely.content._text import MAX_INPUT_BYTES, is_binary, refuse_oversize

__all__ = [
    "LINE",
    "MAX_INPUT_BYTES",
    "NUMBER",
    "SENTENCE",
    "Compacted",
    "Compressed",
    "Grain",
    "Headings",
    "Number",
    "Parser",
    "Query",
    "Unit",
    "compact_code",
    "compress",
    "detect_kind",
    "dump",
    "expand",
    "is_binary",
    "is_source",
    "language_of_file",
    "line_number",
    "refuse_oversize",
    "renumbered",
    "select",
    "shrink",
    "split_prose",
    "structured_spans",
    "to_json",
    "unnumbered",
]
