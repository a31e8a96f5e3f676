"""One module or folder for each kind of content, and the order in which they are tried."""

from tersely.content._kinds._catalogue import KINDS
from tersely.content._kinds._code import CODE, Compacted, compact_code, language_of_file
from tersely.content._kinds._csv import CSV
from tersely.content._kinds._data import PYTHON, XML, YAML, read_records
from tersely.content._kinds._diff import DIFF
from tersely.content._kinds._grep import GREP
from tersely.content._kinds._html import HTML
from tersely.content._kinds._json import (
    BROKEN_JSON,
    INCOMPLETE_JSON,
    JSON,
    CutOff,
    holds_notice,
    in_short,
    parse_document,
    read_complete_part,
    start_of_last_record,
    strings_in_envelope,
    to_json,
    unescaped,
    write_cut_off,
)
from tersely.content._kinds._listing import LISTING
from tersely.content._kinds._log import LOG
from tersely.content._kinds._mixed import Unwrapper
from tersely.content._kinds._plain import TEXT
from tersely.content._kinds._prose import PROSE, split_prose, structured_spans
from tersely.content._kinds._snapshot import SNAPSHOT
from tersely.content._kinds._tables import TEXT_TABLE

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
