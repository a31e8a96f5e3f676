"""XML as a tree that knows where each element stands in the text, and its elements as values."""

import re
from dataclasses import dataclass, field
from itertools import groupby
from typing import NoReturn
from xml.parsers import expat

from tersely.content._records.columns import value_of_cell
from tersely.content._records.values import MAX_DEPTH, Spelled, UnreadableError, Value

TEXT, INNER_XML = Spelled("(text)"), Spelled("(inner XML)")
SPACE = " \t\r\n"
_OPENING_TAG = re.compile(rb"""(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""")


@dataclass(slots=True)
class Element:
    tag: str
    attributes: dict[str, str]
    start: int  # in bytes, as the parser counts
    inner_start: int
    inner_end: int = 0
    end: int = 0
    children: list["Element"] = field(default_factory=list)
    text: str = ""
    has_comment: bool = False  # or a processing instruction
    has_inline_space: bool = False  # white space among its children that is no indentation, and so is content

    @property
    def is_plain(self) -> bool:
        """Whether fields can show its own content: text, or children with those of one tag together."""
        tags = [tag for tag, _ in groupby(child.tag for child in self.children)]
        is_mixed = self.has_comment or self.has_inline_space or (tags and self.text.strip(SPACE))
        return not is_mixed and len(set(tags)) == len(tags)


class Tree:
    """Raises UnreadableError for a document type too, so no entity is ever declared or fetched."""

    def __init__(self, text: str) -> None:
        self._open = [Element("", {}, 0, 0)]
        self._texts: list[list[str]] = [[]]
        self._parser = parser = expat.ParserCreate("utf-8")
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = lambda data: self._texts[-1].append(data)
        parser.CommentHandler = parser.ProcessingInstructionHandler = self._comment
        parser.StartDoctypeDeclHandler = _refuse
        try:
            self.source = text.encode()
            parser.Parse(self.source, True)
        except (expat.ExpatError, UnicodeError):
            raise UnreadableError from None
        self.root = self._open[0].children[0]

    def written(self, start: int, end: int | None) -> str:
        return self.source[start:end].decode()

    def attributes(self, element: Element) -> dict[str, Value]:
        return {f"@{name}": value_of_cell(value) for name, value in element.attributes.items()}

    def fields(self, element: Element) -> dict[str, Value]:
        fields = self.attributes(element)
        if not element.is_plain:
            fields[INNER_XML] = self.written(element.inner_start, element.inner_end)
            return fields
        for tag, group in groupby(element.children, lambda child: child.tag):
            values = list(map(self._value, group))
            fields[tag] = values if values[1:] else values[0]
        if element.text and not element.children:
            fields[TEXT] = value_of_cell(element.text)
        return fields

    def _value(self, element: Element) -> Value:
        if element.children or element.has_comment or any(element.attributes.values()):
            return self.fields(element)
        if not element.text.strip(SPACE):
            # Being there is all that it says, and "" would read like the cell of a record that lacks it.
            is_bare = not (element.attributes or element.text)
            return Spelled(f"<{element.tag}/>" if is_bare else self.written(element.start, element.end))
        is_text = not (element.attributes or element.text.startswith(f"<{element.tag}"))
        return value_of_cell(element.text) if is_text else self.fields(element)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        start = self._parser.CurrentByteIndex
        opening = _OPENING_TAG.match(self.source, start)
        if not opening or len(self._open) > MAX_DEPTH // 3:
            raise UnreadableError
        element = Element(tag, attributes, start, opening.end())
        self._open[-1].children.append(element)
        self._open.append(element)
        self._texts.append([])

    def _end(self, tag: str) -> None:
        element = self._open.pop()
        element.text = "".join(self._texts.pop())
        if self.source.endswith(b"/>", 0, element.inner_start):
            element.inner_end = element.end = element.inner_start
        else:
            element.inner_end = self._parser.CurrentByteIndex
            element.end = self.source.index(b">", element.inner_end) + 1
        if element.children and element.text:
            starts = [element.inner_start, *(child.end for child in element.children)]
            ends = [*(child.start for child in element.children), element.inner_end]
            breaks = [
                self.source.find(b"\n", *gap) >= 0
                for gap in zip(starts, ends, strict=True)
                if gap[0] < gap[1]
            ]
            element.has_inline_space = starts[0] == ends[0] or not all(breaks)

    def _comment(self, *_: str) -> None:
        self._open[-1].has_comment = True


def _refuse(*_: object) -> NoReturn:
    raise UnreadableError
