"""The blocks that a text is parsed into. Parsers make them; codecs and cuts read them.

Every block has the `text` that it was parsed from, and the name of its `kind`, as `compress` reports it.
A block that matches no single stretch of the input, such as the complete part of truncated JSON, has no text.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from tersely.content._patterns.truncation import Extent
from tersely.content._records.elements import Element, Tree
from tersely.content._records.syntax import Path
from tersely.content._records.values import Value

Block: TypeAlias = "Lines | Verbatim | Data | Table | Xml | Section | Quoted | Break"
Parse = Callable[[str], Block]


@dataclass(frozen=True)
class Lines:
    """A program's output: a log, search hits, a listing, a diff, a page snapshot or plain text."""

    kind: str
    text: str


@dataclass(frozen=True)
class Verbatim:
    """Text that has no shorter form: code, prose, HTML, or the remains of a broken record."""

    kind: str
    text: str


@dataclass(frozen=True)
class Data:
    """A value that was written as JSON, as YAML or as Python prints it."""

    kind: str
    text: str
    value: Value
    parse_string: Parse  # for the strings in the value, which are parsed only if they are shown as blocks
    notation: str = ""  # empty for JSON
    fault: str = ""  # why the JSON is not valid
    path: Path = ()  # where the value stands in a truncated document
    extent: Extent = Extent.WHOLE
    is_lines: bool = False  # the value is a list of documents that came one after another
    has_repeated_keys: bool = False


@dataclass(frozen=True)
class Table:
    """Rows of text cells: CSV, or a table that is drawn with bars or aligned with spaces."""

    kind: str
    text: str
    names: Sequence[str]
    rows: Sequence[Sequence[str]]
    header_text: str  # the lines above the rows, with any rules
    row_texts: Sequence[str]
    closing_rule: str = ""
    separator: str = ""  # of CSV
    has_header: bool = True  # false if the names may be one more row of data
    extent: Extent = Extent.WHOLE


@dataclass(frozen=True)
class Xml:
    text: str
    tree: Tree
    runs: list[list[Element]]  # of like elements, which are its records
    extent: Extent = Extent.WHOLE
    kind: str = field(default="xml", init=False)


@dataclass(frozen=True)
class Section:
    """Several blocks in a row, such as a heading, the data below it and an exit code."""

    kind: str
    text: str
    parts: Sequence[Block]

    @property
    def parts_cover_text(self) -> bool:
        return all(part.text for part in self.parts)


@dataclass(frozen=True)
class Quoted:
    """An escaped string, to be shown by its content."""

    text: str
    content: Block
    path: Path = ()  # empty for a string that stays in its place in a printed object
    is_closed: bool = True
    kind: str = field(default="string", init=False)


@dataclass(frozen=True)
class Break:
    """The place where the data had been truncated before we got it."""

    path: Path = ()
    text: str = field(default="", init=False)
    kind: str = field(default="break", init=False)


def with_extent(block: Block, extent: Extent) -> Block:
    """Return the block, with its records marked as no more complete than `extent`."""
    if not extent:
        return block
    if isinstance(block, Section):
        return replace(block, parts=[with_extent(part, extent) for part in block.parts])
    if isinstance(block, Data) and block.kind == "json" and not block.is_lines:
        return block  # its closing bracket shows that it is whole
    if isinstance(block, Data | Table | Xml):
        return replace(block, extent=max(block.extent, extent))
    return block
