"""The wording of every marker, and how to recognise one."""

import re
from collections.abc import Sequence

START = "[… "
# A pointer fills its line and may quote brackets; other markers can stand inside a line.
MARKER = re.compile(r'^\[… .{1,700}"\]$|\[… [^\]\n]{1,300}+\]', re.MULTILINE)


def has_marker(text: str) -> bool:
    return START in text and MARKER.search(text) is not None


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def marker(words: str) -> str:
    return f"{START}{words}]"


# What was cut.


def omitted(what: str, names: Sequence[str] = ()) -> str:
    return marker(f"{what} omitted: {', '.join(names)}" if names else f"{what} omitted")


def omitted_lines(first: int, last: int) -> str:
    return omitted(f"line {first}" if first == last else f"lines {first}-{last}")


def similar(lines: int) -> str:
    return marker(f"{lines} lines like this in all")


# What is stated once, with nothing lost.


def repeated(times: int) -> str:
    return marker(f"same line {counted(times, 'more time')}")


def every_row_has(fields: str) -> str:
    return marker(f"every row also has {fields}")


def states_fields(line: str) -> bool:
    return line.startswith(every_row_has("")[:-1])


def other_form() -> str:
    return marker("the file's data in a shorter form; the file itself looks different")


# How to get back what was cut.

_FULL_TEXT = re.compile(r"\[… full text: [^\]\n]{0,40}?expand (?:ref )?(r[0-9]+)[^\]\n]{0,250}\]")


def full_text(ref: str) -> str:
    return marker(f"full text: expand ref {ref}")


def ref_in(text: str) -> str | None:
    """The reference of the last marker that names an original."""
    return next(reversed(_FULL_TEXT.findall(text)), None)


def page(number: int, pages: int) -> str:
    return marker(f"page {number} of {pages}" + (f"; next: page={number + 1}" if number < pages else ""))


def next_page(number: int) -> str:
    return marker(f"next: page={number + 1}")


# Pointers to lines that an earlier result showed.

_SHOWN_BY = " as last shown by "
POINTER = re.compile(
    r"\[… (?P<count>[0-9]{1,9}) lines?"
    r"(?P<numbering>, unnumbered,|, now numbered (?P<number>[0-9]{1,7})-[0-9]{1,8},)?"
    rf'{_SHOWN_BY}(?P<label>.+?), from "(?P<quotes>.+)"\]'
)


def pointer(lines: int, call: str, first: str, last: str, *, renumbered: bool, number: int | None) -> str:
    """If they are `renumbered`, the lines now count from `number`, or have no numbers."""
    what, to = counted(lines, "line"), f' to "{last}"' if lines > 1 else ""
    if renumbered:
        what += ", unnumbered," if number is None else f", now numbered {number}-{number + lines - 1},"
    return marker(f'{what}{_SHOWN_BY}{call}, from "{first}"{to}')


def may_point(text: str) -> bool:
    return _SHOWN_BY in text


# Summaries, and messages that went.

SUMMARY = marker("summary")
EXTRACTS = marker("summary: extracts")
_EARLIER_MESSAGES = re.compile(r"\[… \d+ earlier messages? ")


def is_summary(text: str) -> bool:
    return text.startswith(SUMMARY[:-1])


def also_named(identifiers: Sequence[str]) -> str:
    return marker(f"also named: {', '.join(identifiers)}")


def doubtful(figures: str = "") -> str:
    if not figures:
        return marker("some figures above are not in those messages")
    return marker(f"not in those messages, so do not rely on: {figures}")


def earlier_messages(count: int, *, summarised: bool) -> str:
    what = counted(count, "earlier message")
    return marker(f"{what} summarised") + "\n[Conversation Summary]" if summarised else omitted(what)


def stands_for_messages(text: str) -> bool:
    return _EARLIER_MESSAGES.match(text) is not None
