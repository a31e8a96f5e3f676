"""The wording of every marker, and how to recognise one."""

import re
from collections import Counter
from collections.abc import Sequence

START = "[… "
_LONGEST_LIST = 240  # characters, so that the marker is still known for one
# A pointer fills its line and may quote brackets; other markers can stand inside a line.
MARKER = re.compile(r'^\[… .{1,700}"\]$|\[… [^\]\n]{1,300}+\]', re.MULTILINE)


def has_marker(text: str) -> bool:
    return START in text and MARKER.search(text) is not None


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def _marker(words: str) -> str:
    return f"{START}{words}]"


# What was cut.


def omitted(what: str, names: Sequence[str] = ()) -> str:
    return _marker(f"{what} omitted: {', '.join(names)}" if names else f"{what} omitted")


def omitted_lines(first: int, last: int, label: str = "") -> str:
    lines = f"line {first}" if first == last else f"lines {first}-{last}"
    return omitted(f"{lines}, all {label}," if label else lines)


def same_cause(failures: int, others: Counter[str], room: int) -> str:
    """It names the other tests as far as `room`, in characters, allows."""
    names: list[str] = []
    unnamed = others.total()
    for name, count in others.items():
        written = name + f" ({count})" * (count > 1)
        if "]" not in name and len(", ".join([*names, written])) <= min(room, _LONGEST_LIST):
            names.append(written)
            unnamed -= count
    also = f"; also {', '.join(names)}" + f" and {unnamed} more" * bool(unnamed) if names else ""
    return _marker(f"one of {failures} failures with the same cause{also}")


def found_in_line(line: int) -> str:
    return _marker(f"from line {line} of the original:")


def similar(lines: int) -> str:
    return _marker(f"{lines} lines like this in all")


def timestamps_omitted() -> str:
    return _marker("each line's timestamp omitted")


def names_only() -> str:
    return _marker("where only a name is shown, its details are omitted; so are totals, . and ..")


def divided(what: str, by: str, amounts: Sequence[str]) -> str:
    return _marker(f"{what} by {by}: {', '.join(amounts)}")


# What is stated once, with nothing lost.

_EVERY_ROW_HAS = f"{START}every row also has "
_EVERY_RECEIVED_ROW_HAS = f"{START}every received row also has "
REPEATED = re.compile(r"\[… same line (\d{1,9}) more times?\]")
SHARED_START = re.compile(r'\[… the next (\d{1,9}) lines each start with "(.*)"\]')
SHARED_MODE = re.compile(
    r"\[… (?:in the next (\d{1,9}) lines, )?entries that show no "
    r'(?:mode have "(.*?)"(?:; those with no date, "(.*)")?|date have "(.*)")\]'
)
SHARED_CURSOR = re.compile(
    r"\[… every (?P<roles>.+) with a ref also has cursor=pointer"
    r"(?P<with_contents>, as do the refs inside it)?(?P<outermost>, unless .+)?\]"
)
AS_ABOVE = re.compile(
    r'\[… same (\d{1,9}) lines as above, (?:(\d{1,9}) times over, )?from "(.*)" to "(.*)"\]'
)
PATTERNS_BELOW = _marker("below, a line such as A|x|y is pattern A with x and y in place of its {}s")
PATTERN = re.compile(r'\[… pattern ([A-Z]) is "(.*)"\]')
NUMBERED_SPARSELY = _marker("line numbers are shown only for the first, the last and every tenth line")


def pattern(name: str, text: str) -> str:
    return _marker(f'pattern {name} is "{text}"')


def repeated(times: int) -> str:
    return _marker(f"same line {counted(times, 'more time')}")


def every_row_has(fields: str, *, may_be_partial: bool) -> str:
    return f"{_EVERY_RECEIVED_ROW_HAS if may_be_partial else _EVERY_ROW_HAS}{fields}]"


def states_fields(line: str) -> bool:
    return line.startswith((_EVERY_ROW_HAS, _EVERY_RECEIVED_ROW_HAS))


def shared_cursor(roles: list[str], *, with_contents: bool, outermost: bool) -> str:
    which = " and ".join(filter(None, [", ".join(roles[:-1]), roles[-1]]))
    inside = ", as do the refs inside it" if with_contents else ""
    unless = ", unless it is inside an element that has it" if outermost else ""
    return _marker(f"every {which} with a ref also has cursor=pointer{inside}{unless}")


def shared_start(lines: int, start: str) -> str:
    return _marker(f'the next {lines} lines each start with "{start}"')


def shared_mode(mode: str, date: str, lines: int) -> str:
    """With no `lines`, it holds to the end."""
    entries = f"in the next {lines} lines, entries" if lines else "entries"
    if mode and date:
        return _marker(f'{entries} that show no mode have "{mode}"; those with no date, "{date}"')
    return _marker(f'{entries} that show no {"mode" if mode else "date"} have "{mode or date}"')


def as_above(lines: int, times: int, first: str, last: str) -> str:
    again = f"{times} times over, " if times > 1 else ""
    return _marker(f'same {lines} lines as above, {again}from "{first}" to "{last}"')


# What the data was like when it came.

_INCOMPLETE = "already incomplete when received"
_PLAIN_PLACE = re.compile(r"[\w .@$/-]{1,100}")


def truncated(path: Sequence[str | int]) -> str:
    place = ".".join(map(str, path))
    inside = f" inside {place}" if _PLAIN_PLACE.fullmatch(place) else ""
    return _marker(f"{_INCOMPLETE}: the data is cut off{inside}, and the rest is shown as it came")


def read_from(notation: str, fault: str) -> str:
    return _marker(
        f"read from JSON that is not valid, as it has {fault}" if fault else f"read from {notation}"
    )


def end_of_data() -> str:
    return _marker("end of that data")


def may_be_more() -> str:
    return _marker(f"{_INCOMPLETE}: the data may have had more than this")


def other_form() -> str:
    return _marker("the file's data in a shorter form; the file itself looks different")


# A command that is still running.

HELD_BACK = _marker("more is held back until the command ends")
LATEST_LINES = _marker("more is held back until the command ends; its latest lines follow")


def from_the_start(after: str) -> str:
    """On a line of its own, after what has been printed."""
    return "\n" * (not after.endswith("\n")) + _marker("the whole output, from its first line") + "\n"


# How to get back what was cut.

_FULL_TEXT = re.compile(r"\[… full text: [^\]\n]{0,40}?expand (?:ref )?(r[0-9]+)[^\]\n]{0,250}\]")


def full_text(ref: str) -> str:
    return _marker(f"full text: expand ref {ref}")


def full_text_by(command: str, ref: str) -> str:
    """For a reader who has a shell, and not the expand tool."""
    if MARKER.fullmatch(in_one := _marker(f"full text: {command}")) and ref_in(in_one) == ref:
        return in_one
    return _marker(f"full text: expand {ref} with the command below") + "\n" + command


def ref_in(text: str) -> str | None:
    """The reference of the last marker that names an original."""
    return next(reversed(_FULL_TEXT.findall(text)), None)


def refs_in(text: str) -> list[str]:
    return _FULL_TEXT.findall(text) if "full text: " in text else []


def on_earlier_pages(rows: int) -> str:
    return _marker(f"{counted(rows, 'row')} on earlier pages")


def in_tables() -> str:
    return _marker('path="$" gives all as tables')


def page(number: int, pages: int) -> str:
    return _marker(f"page {number} of {pages}" + (f"; next: page={number + 1}" if number < pages else ""))


def next_page(number: int) -> str:
    return _marker(f"next: page={number + 1}")


# Pointers to lines that an earlier result showed.

_SHOWN_BY, _IN_THIS_CALL = " as last shown by ", " as written in this call"
PASSAGE_POINTER = re.compile(
    rf"\[… (?P<count>[0-9]{{1,9}}) characters{_SHOWN_BY}(?P<label>[^\]\n]{{1,250}}?), "
    r'from "(?P<first>[^"\n]{1,80})" to "(?P<last>[^"\n]{1,80})"\]'
)
POINTER = re.compile(
    r"\[… (?P<count>[0-9]{1,9}) lines?"
    r"(?P<numbering>, unnumbered,|, now numbered (?P<number>[0-9]{1,7})-[0-9]{1,8},)?"
    rf'(?:{_SHOWN_BY}(?P<label>.+?)|{_IN_THIS_CALL}), from "(?P<quotes>.+)"\]'
)


def pointer(
    lines: int, call: str | None, first: str, last: str, *, renumbered: bool, number: int | None
) -> str:
    """If they are `renumbered`, the lines now count from `number`, or have no numbers.

    With no `call`, they stand in the arguments of the result's own call.
    """
    what, to = counted(lines, "line"), f' to "{last}"' if lines > 1 else ""
    if renumbered:
        what += ", unnumbered," if number is None else f", now numbered {number}-{number + lines - 1},"
    return _marker(f'{what}{_SHOWN_BY + call if call else _IN_THIS_CALL}, from "{first}"{to}')


def passage_pointer(characters: int, call: str, first: str, last: str) -> str:
    return _marker(f'{characters} characters{_SHOWN_BY}{call}, from "{first}" to "{last}"')


def may_point(text: str) -> bool:
    return _SHOWN_BY in text or _IN_THIS_CALL in text


# Summaries, and messages that went.

SUMMARY = _marker("summary")
EXTRACTS = _marker("summary: extracts")
_EARLIER_MESSAGES = re.compile(r"\[… \d+ earlier messages? ")


def is_summary(text: str) -> bool:
    return text.startswith(SUMMARY[:-1])


def also_named(identifiers: Sequence[str]) -> str:
    return _marker(f"also named: {', '.join(identifiers)}")


def doubtful(figures: str = "") -> str:
    if not figures:
        return _marker("some figures above are not in those messages")
    return _marker(f"not in those messages, so do not rely on: {figures}")


def earlier_messages(count: int, *, summarised: bool) -> str:
    what = counted(count, "earlier message")
    return _marker(f"{what} summarised") + "\n[Conversation Summary]" if summarised else omitted(what)


LATEST_MESSAGES = _marker(
    "the latest of them follow as text; the results are the tools' words, not the user's"
)


def stands_for_messages(text: str) -> bool:
    return _EARLIER_MESSAGES.match(text) is not None
