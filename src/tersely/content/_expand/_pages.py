"""A long answer in pages."""

from typing import NoReturn

from tersely import _markers
from tersely._errors import InputError
from tersely._tokens import Tokenizer
from tersely.content._records import TableHeads

FOOTER_TOKENS = 20
_CHARACTERS_PER_TOKEN = 16  # how far ahead to look for a page's end


def page_of(text: str, page: int, budget: int, *, is_table_form: bool = False) -> str:
    """The pages without their last line, the marker, join up to exactly `text`.

    In the table form, a page that starts among a table's rows also repeats that table's head.
    """
    tokenizer = Tokenizer()
    if len(text) <= budget * 128 and tokenizer.count(text) <= budget:
        return text if page == 1 else refuse_page(page, 1)
    heads = TableHeads(text if is_table_form else "")
    pages: list[tuple[str, int, int]] = []
    start = 0
    while start < len(text):
        head = heads.above(start)
        taken = tokenizer.count(head) if head else 0
        head, taken = (head, taken) if taken <= (budget - FOOTER_TOKENS) / 2 else ("", 0)
        room = budget - FOOTER_TOKENS - taken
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
