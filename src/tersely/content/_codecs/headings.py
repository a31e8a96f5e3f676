"""Lines of a form that other lines cannot be read without, such as a table's header.

A codec marks them as it writes, so that pointers and pages need not work them out from the text.
"""

from collections.abc import Iterable


class Heading(str):
    """A line that the next `span` lines depend on."""

    span: int


def heading(text: str, below: Iterable[str]) -> Heading:
    """Mark `text` as the heading of the lines in `below`. An item may hold several lines."""
    marked = Heading(text)
    marked.span = sum(item.count("\n") + 1 for item in below)
    return marked


def heading_spans(form: Iterable[str]) -> dict[int, int]:
    """Map the line index of each heading to that of the last line that depends on it."""
    spans = {}
    index = -1
    for item in form:
        index += item.count("\n") + 1
        if isinstance(item, Heading) and item.span:
            spans[index] = index + item.span
    return spans
