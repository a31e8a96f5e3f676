"""The wording of every marker."""

import re
from collections.abc import Sequence

from tersely.content._units import Unit

_MARKER = re.compile(r"\[… [^\]\n]{1,200}\]")


def has_marker(text: str) -> bool:
    return "[… " in text and _MARKER.search(text) is not None


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def omitted(what: str) -> str:
    return f"[… {what} omitted]"


def omitted_lines(first: int, last: int) -> str:
    return omitted(f"line {first}" if first == last else f"lines {first}-{last}")


def gap(units: Sequence[Unit]) -> str:
    """Say what the omitted `units` were: their line range where they have one, else how many of what."""
    first, last = units[0], units[-1]
    if first.line and last.line and first.noun == last.noun == "line":
        return omitted_lines(first.line, max(first.line, last.line + last.count - 1))
    counts: dict[str, int] = {}
    totals: dict[str, int] = {}
    for unit in units:
        if unit.count:
            counts[unit.noun] = counts.get(unit.noun, 0) + unit.count
            totals[unit.noun] = unit.total if totals.get(unit.noun, unit.total) == unit.total else 0
    amounts = [
        f"{count} of {counted(totals[noun], noun)}" if count <= totals[noun] else counted(count, noun)
        for noun, count in counts.items()
    ]
    return omitted(", ".join(amounts) or counted(len(units), "line"))


def repeated(times: int) -> str:
    return f"[… same line {counted(times, 'more time')}]"


def similar(lines: int) -> str:
    return f"[… {lines} lines like this in all]"


def full_text(ref: str) -> str:
    return f"[… full text: expand ref {ref}]"


def page(number: int, pages: int) -> str:
    return f"[… page {number} of {pages}" + (f"; next: page={number + 1}]" if number < pages else "]")


def next_page(number: int) -> str:
    return f"[… next: page={number + 1}]"
