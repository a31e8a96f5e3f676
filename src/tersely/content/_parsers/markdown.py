"""The blocks of a Markdown text."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_MARKDOWN = re.compile(
    r"\n(?:#{1,6} | {0,3}(?:```|~~~|[-*+] |\d{1,9}[.)] |[-=:| ]{3,}+$|[|>])|    |\t)", re.M
)
_PARAGRAPH = re.compile(r"\S[^\n]*+(?:\n[^\S\n]*+\S[^\n]*+)*+")
_NAMES = {
    "heading_open": "heading",
    "table_open": "table",
    "fence": "fence",
    "code_block": "code",
    "paragraph_open": "paragraph",
}

Block = tuple[str, int, int]  # its type, and where it starts and ends in the text


def blocks(text: str) -> Iterator[Block]:
    """The innermost blocks. Whatever lies between them counts as paragraphs, so that nothing is skipped."""
    position = 0
    if _MARKDOWN.search("\n" + text):
        line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        sink, parser = _Sink(), _parser()
        parser.block.parse(text.replace("\r", " "), parser, {}, sink)
        for name, (first, last) in sink.found:
            start = line_starts[first]
            end = start + len(text[start : line_starts[last]].rstrip("\n"))
            if position <= start < end:
                yield from _paragraphs(text, position, start)
                yield name, start, end
                position = end
    yield from _paragraphs(text, position, len(text))


def structured_spans(text: str) -> list[tuple[int, int]]:
    """Where the tables, lists and code blocks of a Markdown text start and end."""
    return [(start, end) for name, start, end in blocks(text) if name in ("table", "fence", "code", "item")]


class _Sink(list["Token"]):
    """Takes the parser's tokens and keeps only the lines of blocks: a table makes three for each cell."""

    def __init__(self) -> None:
        self._found: list[tuple[str, list[int]]] = []
        self._latest: Token | None = None
        self._list_depth = 0

    @property
    def found(self) -> list[tuple[str, list[int]]]:
        self._note_latest()
        return self._found

    def append(self, token: "Token") -> None:
        self._note_latest()
        self._latest = token  # the parser sets its lines after this call

    def _note_latest(self) -> None:
        token, self._latest = self._latest, None
        if token and token.type.startswith("list_item"):
            self._list_depth += token.nesting
        elif token and token.map and (name := _NAMES.get(token.type)):
            self._found.append(("item" if name == "paragraph" and self._list_depth else name, token.map))


def _paragraphs(text: str, start: int, end: int) -> Iterator[Block]:
    for match in _PARAGRAPH.finditer(text, start, end):
        yield "paragraph", *match.span()


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).enable("table").disable("reference")
