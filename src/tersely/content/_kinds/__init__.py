"""One module or folder for each kind of content, and the order in which they are tried."""

from tersely.content._code.compact import Compacted, compact_code
from tersely.content._code.languages import language_of_file
from tersely.content._cutting.kinds.prose import split_prose
from tersely.content._kinds.catalogue import KINDS
from tersely.content._kinds.code import CODE
from tersely.content._kinds.csv.kind import CSV
from tersely.content._kinds.data.any import read_records
from tersely.content._kinds.data.python import PYTHON
from tersely.content._kinds.data.xml import XML
from tersely.content._kinds.data.yaml import YAML
from tersely.content._kinds.diff import DIFF
from tersely.content._kinds.grep import GREP
from tersely.content._kinds.html.page import HTML
from tersely.content._kinds.json.cut_off import CutOff, read_complete_part
from tersely.content._kinds.json.document import parse_document, to_json
from tersely.content._kinds.json.incomplete import BROKEN_JSON, INCOMPLETE_JSON, unescaped, write_cut_off
from tersely.content._kinds.json.inner import in_short, strings_in_envelope
from tersely.content._kinds.json.pieces import start_of_last_record
from tersely.content._kinds.json.valid import JSON
from tersely.content._kinds.listing import LISTING
from tersely.content._kinds.log import LOG
from tersely.content._kinds.mixed.join import Unwrapper
from tersely.content._kinds.plain import TEXT
from tersely.content._kinds.prose.sentences import PROSE
from tersely.content._kinds.snapshot import SNAPSHOT
from tersely.content._kinds.tables.kind import TEXT_TABLE
from tersely.content._parsers.markdown import structured_spans
from tersely.content._patterns.truncation import holds_notice

__all__ = [
    "KINDS",
    "MIXED",
    "Compacted",
    "CutOff",
    "compact_code",
    "holds_notice",
    "in_short",
    "language_of_file",
    "parse_document",
    "read_complete_part",
    "read_records",
    "split_prose",
    "start_of_last_record",
    "strings_in_envelope",
    "structured_spans",
    "to_json",
    "unescaped",
    "write_cut_off",
]

KINDS.aliases |= {"jsonl": JSON, "tsv": CSV, "markdown": PROSE}
MIXED = Unwrapper(KINDS)
KINDS.order += [
    JSON,
    INCOMPLETE_JSON,
    HTML,
    XML,
    MIXED.kind,
    BROKEN_JSON,
    PYTHON,
    DIFF,
    SNAPSHOT,
    GREP,
    YAML,
    TEXT_TABLE,
    CSV,
    CODE,
    LISTING,
    LOG,
    PROSE,
    TEXT,
]
