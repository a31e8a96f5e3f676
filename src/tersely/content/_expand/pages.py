"""A long answer in pages."""

from bisect import bisect_right
from itertools import accumulate
from typing import NoReturn

from tersely import _markers
from tersely._errors import InputError
from tersely._tokens import Tokenizer
from tersely.content._codecs.form import Form
from tersely.content._records.syntax import COLUMNS, MORE_COLUMNS

FOOTER_TOKENS = 20
_CHARACTERS_PER_TOKEN = 16  # how far ahead to look for a page's end


def page_of(text: str, page: int, budget: int) -> str:
    """The pages without their last line, the marker, join up to exactly `text`.

    In the table form, a page also repeats the lines that its first cannot be read without.
    """
    tokenizer, is_table_form = Tokenizer(), isinstance(text, Form)
    if len(text) <= budget * 128 and tokenizer.count(text) <= budget:
        return str(text) if page == 1 else refuse_page(page, 1)
    heads = _Heads(text if isinstance(text, Form) else Form([]))
    pages: list[tuple[str, int, int]] = []
    start = 0
    while start < len(text):
        head, room = heads.above(start), budget - FOOTER_TOKENS
        if head and (len(head) > room * _CHARACTERS_PER_TOKEN or tokenizer.count(head) > room / 2):
            head = ""
        room -= tokenizer.count(head)
        shown = tokenizer.head(text[start : start + room * _CHARACTERS_PER_TOKEN], room)
        line_end = shown.rfind("\n") + 1
        is_last = start + len(shown) == len(text)
        ends_with_line = line_end > (0 if is_table_form else len(shown) / 2) and not is_last
        pages.append((head, start, start := start + (line_end if ends_with_line else len(shown) or 1)))
    if page > len(pages):
        refuse_page(page, len(pages))
    head, start, end = pages[page - 1]
    shown = text[start:end].removesuffix("\n") if is_table_form else text[start:end]
    return f"{head}{shown}\n{_markers.page(page, len(pages))}"


def refuse_page(page: int, pages: int) -> NoReturn:
    raise InputError(f"There is no page {page}: the last page is {max(1, pages)}.")


class _Heads:
    def __init__(self, form: Form) -> None:
        self._lines = form.split("\n")
        self._ends = list(accumulate(len(line) + 1 for line in self._lines))
        self._pending = sorted(form.heading_spans().items(), reverse=True)
        self._open: dict[int, int] = {}

    def above(self, position: int) -> str:
        """For positions in rising order."""
        line = bisect_right(self._ends, position)
        while self._pending and self._pending[-1][0] < line:
            head, last = self._pending.pop()
            self._open[head] = last
        self._open = {head: last for head, last in self._open.items() if last >= line}
        shown = [self._lines[head] for head in self._open]
        if shown and shown[-1].startswith((COLUMNS, MORE_COLUMNS)) and (rows := line - max(self._open) - 1):
            shown.append(_markers.on_earlier_pages(rows))
        return "".join(head + "\n" for head in shown)
