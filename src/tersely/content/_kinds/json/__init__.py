"""JSON and JSON Lines: valid, wrapped in envelopes, or cut off before it reached us."""

from tersely.content._kinds.json.cut_off import CutOff, read_complete_part, read_cut_off
from tersely.content._kinds.json.document import parse_document, to_json
from tersely.content._kinds.json.incomplete import BROKEN_JSON, INCOMPLETE_JSON, unescaped, write_cut_off
from tersely.content._kinds.json.inner import in_short, shortest_form, strings_in_envelope
from tersely.content._kinds.json.pieces import breaks_off, start_of_last_record
from tersely.content._kinds.json.received import as_received, units_as_received
from tersely.content._kinds.json.valid import JSON
from tersely.content._patterns.truncation import (
    Gap,
    gap_before,
    gap_in,
    has_inline_notice,
    holds_notice,
    starts_with_notice,
)

__all__ = [
    "BROKEN_JSON",
    "INCOMPLETE_JSON",
    "JSON",
    "CutOff",
    "Gap",
    "as_received",
    "breaks_off",
    "gap_before",
    "gap_in",
    "has_inline_notice",
    "holds_notice",
    "in_short",
    "parse_document",
    "read_complete_part",
    "read_cut_off",
    "shortest_form",
    "start_of_last_record",
    "starts_with_notice",
    "strings_in_envelope",
    "to_json",
    "unescaped",
    "units_as_received",
    "write_cut_off",
]
