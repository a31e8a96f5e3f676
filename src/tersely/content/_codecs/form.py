"""Rendered text that knows which of its lines cannot be read without which others.

A codec marks each heading as it writes it, so pointers and pages never have to parse our output.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

TO_THE_END = 10**9  # the span of a heading that holds for all that follows


class Encoded(str):
    """A line that a codec wrote. No later codec may change it."""

    __slots__ = ()


class Heading(Encoded):
    """A line that the next `span` lines depend on, such as a table's header."""

    span: int

    def __new__(cls, text: str, span: int) -> "Heading":
        line = super().__new__(cls, text)
        line.span = span
        return line


class Title(Heading):
    """The first line of a table, which counts its rows."""


class Form(str):
    """Its `items` joined. An item may be a Heading, or a Form itself."""

    items: Sequence[str]
    separator: str
    is_plain: bool  # its lines are mostly the input's own, so they may have headings that no codec marked

    def __new__(cls, items: Sequence[str], separator: str = "\n", *, is_plain: bool = False) -> "Form":
        form = super().__new__(cls, separator.join(items))
        form.items, form.separator, form.is_plain = items, separator, is_plain
        return form

    @classmethod
    def plain(cls, text: str) -> "Form":
        return cls([text], is_plain=True)

    def with_lines_changed(self, change: Callable[[str], str]) -> "Form":
        """Apply `change` to the input's own text in it. It must keep the number of lines."""
        if self.is_plain:
            return Form.plain(change(self))
        items = [item.with_lines_changed(change) if isinstance(item, Form) else item for item in self.items]
        return Form(items, self.separator)

    def walk(self, line: int = 0) -> Iterator[tuple[int, "Heading | Form"]]:
        """Yield itself, and each heading and form within it, with the index of its first line."""
        yield line, self
        for item in self.items:
            if isinstance(item, Form):
                yield from item.walk(line)
            elif isinstance(item, Heading):
                yield line, item
            line += item.count("\n") + self.separator.count("\n")

    def heading_spans(self) -> dict[int, int]:
        """Map the line index of each marked heading to that of the last line that depends on it."""
        last = self.count("\n")
        headings = ((first, item) for first, item in self.walk() if isinstance(item, Heading))
        return {
            line: min(first + item.span, last)
            for first, item in headings
            for line in range(first, first + item.count("\n") + 1)
        }


def count_lines(items: Iterable[str]) -> int:
    return sum(item.count("\n") + 1 for item in items)
