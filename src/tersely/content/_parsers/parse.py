"""The one parse: it serves a whole result, each part of a wrapped one, and each string in its data."""

from collections.abc import Callable
from functools import cached_property

from tersely._errors import InputError
from tersely.content._blocks import Block, Lines, Parse, Verbatim
from tersely.content._code.detect import looks_like_code
from tersely.content._normalize.terminal import is_coloured, normalize
from tersely.content._parsers import lines
from tersely.content._parsers.json import looks_like_json, parse_invalid_json, parse_json
from tersely.content._parsers.printed import parse_printed_object
from tersely.content._parsers.python import parse_python
from tersely.content._parsers.snapshot import is_snapshot
from tersely.content._parsers.tables.csv import parse_csv
from tersely.content._parsers.tables.drawn import parse_drawn_tables
from tersely.content._parsers.traits import holds_source
from tersely.content._parsers.truncated_json import parse_truncated_json
from tersely.content._parsers.wrapped import parse_wrapped
from tersely.content._parsers.xml import parse_xml
from tersely.content._parsers.yaml import parse_yaml
from tersely.content._text import BOM

_MAX_DEPTH = 6  # of texts within texts
_ALIASES = {"jsonl": "json", "tsv": "csv", "markdown": "prose"}
_VERBATIM = ("html", "code", "prose")
_DETECTORS: dict[str, Callable[[str], bool]] = {
    "html": lines.is_html,
    "diff": lines.is_diff,
    "snapshot": is_snapshot,
    "grep": lines.is_hits,
    "code": looks_like_code,
    "listing": lines.is_listing,
    "log": lines.is_log,
    "prose": lines.is_prose,
    "text": lambda text: True,
}
_PARSERS: dict[str, Callable[[str, Parse], "Block | None"]] = {
    "json": parse_json,
    "truncated-json": parse_truncated_json,
    "invalid-json": parse_invalid_json,
    "xml": parse_xml,
    "printed": parse_printed_object,
    "python-data": parse_python,
    "yaml": parse_yaml,
    "table": parse_drawn_tables,
    "csv": parse_csv,
}
# The stricter a notation, the earlier it is tried.
_BEFORE_MIXED = ("json", "truncated-json", "invalid-json", "html", "xml")
_AFTER_MIXED = (
    *("printed", "python-data", "diff", "snapshot", "grep", "yaml", "table", "csv"),
    *("code", "listing", "log", "prose", "text"),
)
# Beside a fence, what these would find is an example in a document, which must stay as it is written.
_NOT_IN_DOCUMENTS = ("printed", "python-data", "yaml", "table", "csv")
_MISMATCHES = {
    "json": "The input is not a valid JSON object or list.",
    "xml": "The input is not XML that is mostly records.",
    "python-data": "The input is not a list or dict as Python prints it.",
    "yaml": "The input is not YAML that is mostly records.",
}
KINDS = sorted([*_DETECTORS, *_PARSERS, *_ALIASES, "mixed"])


class Parser:
    """Parses the texts at one depth of one input, each only once."""

    def __init__(self, depth: int = 0) -> None:
        self._depth = depth
        self._parsed: dict[str, Block] = {}

    def parse(self, raw: str, kind: str | None = None) -> Block:
        """Raises InputError if the text is not of the given kind, or is nested too deeply to read."""
        text = normalize(raw)
        block = self._parse_as(_ALIASES.get(kind, kind), text) if kind else self._detect(text)
        if not kind and block.kind in ("text", "prose") and is_coloured(raw):
            return Lines("log", text)  # only a program's output has colours
        if len(text) != len(raw) and block.kind in ("code", "mixed") and holds_source(block):
            return self._parse_as(block.kind, raw.lstrip(BOM))  # an edit must match the file's line ends
        return block

    def parse_inner(self, raw: str) -> Block:
        """For a text that was found inside another. What cannot be read is plain text."""
        if raw not in self._parsed:
            try:
                is_readable = self._depth <= _MAX_DEPTH and "\0" not in raw
                self._parsed[raw] = self.parse(raw) if is_readable else Verbatim("text", raw)
            except InputError:
                self._parsed[raw] = Verbatim("text", raw)
        return self._parsed[raw]

    @cached_property
    def _inner(self) -> Parse:
        return Parser(self._depth + 1).parse_inner

    def _detect(self, text: str) -> Block:
        for kind in _BEFORE_MIXED:
            if block := self._try(kind, text):
                return block
        whole: list[Block] = []

        def parse_whole() -> Block:
            whole[:] = whole or [self._detect_unwrapped(text)]
            return whole[0]

        return parse_wrapped(text, self._inner, parse_whole) or parse_whole()

    def _detect_unwrapped(self, text: str) -> Block:
        if looks_like_json(text):
            return Lines("text", text)  # broken JSON has commas and colons, but is no CSV or YAML
        is_document = lines.has_fence(text)
        kinds = (kind for kind in _AFTER_MIXED if not (is_document and kind in _NOT_IN_DOCUMENTS))
        block = next(block for kind in kinds if (block := self._try(kind, text)))
        return Verbatim("prose", text) if is_document and block.kind == "text" else block

    def _try(self, kind: str, text: str) -> "Block | None":
        if kind in _PARSERS:
            return _PARSERS[kind](text, self._inner)
        return _unparsed(kind, text) if _DETECTORS[kind](text) else None

    def _parse_as(self, kind: str, text: str) -> Block:
        if kind in _DETECTORS:
            return _unparsed(kind, text)
        block: Block | None
        if kind == "mixed":
            block = parse_wrapped(text, self._inner, lambda: Lines("text", text))
        else:
            block = self._try(kind, text)
        if not block and kind in _MISMATCHES:
            raise InputError(_MISMATCHES[kind])
        return block or Verbatim(kind, text)


def _unparsed(kind: str, text: str) -> Block:
    return Verbatim(kind, text) if kind in _VERBATIM else Lines(kind, text)
