"""Text in, text out: normalize, parse into blocks, then encode or cut. See docs/architecture.md."""

from tersely.content._code.compact import Compacted, compact_code
from tersely.content._code.languages import language_of_file
from tersely.content._codecs.encode import has_notation
from tersely.content._codecs.lines.numbers import drop_most_numbers, restore_numbers
from tersely.content._codecs.tables.reader import to_json
from tersely.content._compress import compress, shrink
from tersely.content._cutting.kinds.prose import split_prose
from tersely.content._cutting.ranking.meaning import Ranker, Ranking, require_ranker
from tersely.content._cutting.ranking.query import Query
from tersely.content._cutting.select import select
from tersely.content._cutting.units import LINE, SENTENCE, Unit, UnitType
from tersely.content._documents import CompressedDocuments, compress_documents
from tersely.content._expand.expand import expand, expand_for_model
from tersely.content._files.commands import data_files_named, files_read, files_read_by_text
from tersely.content._files.names import ANY_FILE, Read, looks_like_file, names_one_file
from tersely.content._line_numbers import line_number, renumbered, unnumbered
from tersely.content._parsed_text import EARLIEST_CUT, Compressed, ParsedText, detect_kind, is_source
from tersely.content._parsers.markdown import structured_spans
from tersely.content._records.syntax import NUMBER
from tersely.content._records.values import JsonParser, Number, dump
from tersely.content._text import MAX_INPUT_BYTES, is_binary, refuse_oversize

__all__ = [
    "ANY_FILE",
    "EARLIEST_CUT",
    "LINE",
    "MAX_INPUT_BYTES",
    "NUMBER",
    "SENTENCE",
    "Compacted",
    "Compressed",
    "CompressedDocuments",
    "JsonParser",
    "Number",
    "ParsedText",
    "Query",
    "Ranker",
    "Ranking",
    "Read",
    "Unit",
    "UnitType",
    "compact_code",
    "compress",
    "compress_documents",
    "data_files_named",
    "detect_kind",
    "drop_most_numbers",
    "dump",
    "expand",
    "expand_for_model",
    "files_read",
    "files_read_by_text",
    "has_notation",
    "is_binary",
    "is_source",
    "language_of_file",
    "line_number",
    "looks_like_file",
    "names_one_file",
    "refuse_oversize",
    "renumbered",
    "require_ranker",
    "restore_numbers",
    "select",
    "shrink",
    "split_prose",
    "structured_spans",
    "to_json",
    "unnumbered",
]
