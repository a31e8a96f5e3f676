"""The words in which a harness says that it cut a result, for all parsers."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from enum import IntEnum

NEAR = 300  # characters: the longest line of a notice
_FEWEST_ABRIDGED = 3  # a harness cuts once, so a notice that recurs is about the values that hold it
_SHORT_VALUE = 40  # characters

_GONE = r"(?:truncated|elided|clipped|snipped|(?<!if )(?<!be )(?<!when )omitted)\b(?!\W{1,8}(?:true|false))"
_UNITS = r"(?:char|character|byte|line|token|row|item|result|record)s?\b"
_AMOUNT = rf"\+[\d,]++ {_UNITS}|\d[\d,]{{0,20}}+ (?:more {_UNITS}|{_UNITS} (?:hidden|skipped|removed))"
_DOTS = r"\.\.\.|…|\\u2026"
# Set off by dots or a bracket, it is hardly the data's own words.
_INLINE = re.compile(
    rf"(?:{_DOTS}|\[|<|\()(?i:(?:[\w ,.]{{0,30}}?[ .])??{_GONE}|[ .]{{0,4}}(?:and )?(?:{_AMOUNT}))"
)
_ALL_SHOWN = r"(?:all |\w+s )?(?:1 ?(?:-|to) ?)?(?P<all>[\d,]++) of (?P=all)(?!,?\d)"
_PART_SHOWN = rf"showing (?!{_ALL_SHOWN})[\w ,-]{{0,20}}?\d of \d"
_SENTENCE = (
    rf"(?:output|response|results?|content|{_UNITS}) (?:\w++ ){{0,5}}?"
    rf"(?:{_GONE}|cut off|too l(?:ong|arge)|exceed)"
    rf"|truncated (?:output|at|to|after|from|\d)|{_AMOUNT}|{_PART_SHOWN}"
)
# Indents, quotes and separators are the data's.
_LINE = re.compile(rf"""\n(?![ \t]|- )(?:[^\n"'{{|,\t ]| (?! )){{0,80}}?(?<![a-z_])(?:{_SENTENCE})""", re.I)
_AMOUNT_GONE = re.compile(
    rf"(?<![\d,])[1-9][\d,.]*+ ?(?:more {_UNITS}|(?:\w++ ){{0,2}}?(?:{_GONE}|hidden))"
    rf"|{_GONE}:? [1-9]|[\[(<.…] ?(?:and )?(?!\+?0)(?:{_AMOUNT})|{_PART_SHOWN}",
    re.I,
)
_TALLY = re.compile(rf"\b0 \w|\d {_UNITS} (?:skipped|removed)", re.I)  # of a command's own work
_CELLS = re.compile(r"\S  +\S|[|\t]|,(?! |\d{3}\b)")
# Where data has just ended, a word will do, if other output hardly has it.
_WORD = re.compile(r"truncat(?!e\b)|omitted|elided|clipped", re.I)
_GOES_ON = re.compile(r"[0-9] more |^\W{0,2}(?:\.\.\.|…)\W{0,2}$")
# Looking for these first is many times faster than the patterns are.
_STEMS = ("runcated", "RUNCATED", "lided", "ipped", "mitted", "MITTED", " more ", " +", "hidden", "removed")
_NOTICE_STEMS = ("runcated", "RUNCATED", "lided", "mitted", "MITTED", "lipped", "hidden", "too large")
_NOTICE_STEM = re.compile("|".join(_NOTICE_STEMS))
_REACH = 60  # characters from a stem to either end of its notice
_END_OF_VALUE = re.compile(r"""(?:[\w ,.:]{0,60}+[\]>)]|)(?:\\*+["'](?!:)|</)""")
_IN_SHORT_VALUE = re.compile(rf"""(?:[:=,\[] ?\\*+["']|>)[^"'<]{{0,{_SHORT_VALUE}}}+\Z""")
_AFTER_RECORD = re.compile(r"[}\]](?:\\++n)++[. …]*+\Z")
_REST_OF_NOTICE = re.compile(r"[\w ,.:]{0,60}+[\]>)]|:? \d[\d,]*+|")
_MORE_WORDS = re.compile(r"[,.:;]? [^\W\d_]")
# Whatever cuts a text does not escape or indent the lines that it adds.
_LINE_OF_VALUE = re.compile(r"(?:\\n|\n )[ .…]*+\Z")
_NUMBER = re.compile(r"\d[\d,]*+")
# Where the syntax shows that data breaks off, weaker signs of a notice will do.
_WORDS = r"truncat|omitt|elided|snip|clipped|skipp|cut off|too (?:long|large)|exceed"
_AT_BREAK = re.compile(rf"\.\.\.|…|{_WORDS}|\bmore {_UNITS}", re.I)
_UP_TO_DATA = re.compile(rf"""\s*+(?!//|/\*|#)[^"'{{}}]{{0,{NEAR}}}+""")
_LINE_OF_WORDS = re.compile(r"""\n[ \t]*+(?!//|/?\*|#)([^"'{}\n]*?[^\W\d_]{2}[^"'{}\n]*+)\n""")
_CODE = re.compile(r"(?:[\w$]++: *+)?-?[A-Za-z0-9_.]++,?[ \t]*+")  # undefined, or a key without quotes


class Extent(IntEnum):
    """How much of its records a block has. The parser sets it, and titles and markers are worded from it."""

    WHOLE = 0
    MAY_BE_PARTIAL = 1  # there are words like a notice's, but they may belong to a value
    PARTIAL = 2  # a notice says that some are missing, but not which
    FIRST = 3  # it breaks off after these
    FURTHER = 4  # these come after a break


def extent_of(text: str) -> Extent:
    """A notice is sure if it says how much went, or stands before or after all the data."""
    return max((*_notices_in_lines(text), *_notices_in_values(text)), default=Extent.WHOLE)


def extent_of_json(text: str) -> Extent:
    """The same for valid JSON, in which a notice can only stand inside a string."""
    return max(_notices_in_values(text), default=Extent.WHOLE)


def extent_before(text: str) -> Extent:
    """What the text that follows some data says of it."""
    line = text.lstrip().partition("\n")[0]
    return _extent_at(line) if len(line) <= NEAR else Extent.WHOLE


def _extent_at(line: str) -> Extent:
    if _GOES_ON.search(line):
        return Extent.PARTIAL
    return extent_of(line) or Extent(bool(_WORD.search(line)) or has_inline_notice(line))


def _notices_in_lines(text: str) -> Iterator[Extent]:
    text = f"\n{text.strip()}\n"
    for found in _LINE.finditer(text):
        end = text.index("\n", found.end())
        line = text[found.start() + 1 : end][:NEAR]
        is_outside = not found.start() or end + 1 == len(text)
        is_sure = _AMOUNT_GONE.search(line) or (is_outside and not _TALLY.search(line))
        yield Extent.PARTIAL if is_sure and not _CELLS.search(line) else Extent.MAY_BE_PARTIAL


def _notices_in_values(text: str) -> Iterator[Extent]:
    notices = [found for found in _inline_notices(text) if not _abridges_value(text, found)]
    wordings = Counter(_NUMBER.sub("", found[0]) for found in notices)
    last = len(text.rstrip().rstrip(".…")) if notices else 0
    for found in notices:
        if wordings[_NUMBER.sub("", found[0])] >= _FEWEST_ABRIDGED:
            continue
        start, rest = found.start(), _REST_OF_NOTICE.match(text, found.end())
        end, before = rest.end() if rest else found.end(), text[max(0, start - _REACH) : start]
        is_set_off = found[0][0] in ".…" or before.rstrip(" ").endswith(("...", "…", "\n"))
        if _LINE_OF_VALUE.search(before) and not _AFTER_RECORD.search(before) and end < last:
            continue
        has_more_words = _MORE_WORDS.match(text, end)  # so it may be part of a sentence
        if not start or (end >= last and is_set_off):
            yield Extent.PARTIAL
        elif _AMOUNT_GONE.search(text, start, end):
            yield Extent.MAY_BE_PARTIAL if has_more_words and before.endswith(" ") else Extent.PARTIAL
        elif not has_more_words:
            yield Extent.MAY_BE_PARTIAL


def _inline_notices(text: str) -> Collection[re.Match[str]]:
    notices: dict[int, re.Match[str]] = {}
    for stem in _STEMS:
        index = text.find(stem)
        while index >= 0:
            near = _INLINE.finditer(text, max(0, index - _REACH), index + _REACH)
            notices |= {found.end(): found for found in near if found.start() <= index < found.end()}
            index = text.find(stem, index + 1)
    return notices.values()


def _abridges_value(text: str, notice: re.Match[str]) -> bool:
    """Where two ends were joined, the rest of another value follows the notice, unless by chance."""
    end = _END_OF_VALUE.match(text, notice.end())
    before = text[max(0, notice.start() - 2 * _SHORT_VALUE) : notice.start()]
    if not end or _AFTER_RECORD.search(before):
        return False
    return not (_NUMBER.search(text, notice.start(), end.end()) and _IN_SHORT_VALUE.search(before))


def starts_with_notice(text: str) -> bool:
    """Whether the text that follows some data says that there was more of it."""
    return bool(extent_before(text))


def has_inline_notice(text: str) -> bool:
    return _INLINE.search(text) is not None


def last_inline_notice(text: str, end: int) -> int | None:
    return max((found.start() for found in _INLINE.finditer(text, 0, end)), default=None)


def has_notice_at(text: str, start: int, end: int) -> bool:
    """Whether one stands in or after the broken value: in known words, or as a line in any language."""
    after = found[0] if (found := _UP_TO_DATA.match(text, end)) else ""
    if has_inline_notice(text[start:end]) or _AT_BREAK.search(after):
        return True
    line = _LINE_OF_WORDS.search(text, max(0, end - len("\n[")), end + len(after) + 1)
    return line is not None and not _CODE.fullmatch(line[1])


def start_of_notice(text: str) -> int:
    """Where a broken record ends and the notice after it starts, as far as can be told."""
    line = _LINE_OF_WORDS.search(f"\n{text}\n")
    starts = [line.start() if line else len(text)]
    if word := _AT_BREAK.search(text):
        starts.append(max(text.rfind(sign, 0, word.start()) + 1 for sign in '\n"{}'))
    return min(starts)


def notice_lines(lines: Sequence[str]) -> list[int]:
    """The indexes of the lines that surely say that the text was truncated there."""
    text = "\n".join(lines)
    if not any(stem in text for stem in _NOTICE_STEMS):
        return []
    candidates = (
        index for index, line in enumerate(lines) if len(line) <= NEAR and _NOTICE_STEM.search(line)
    )
    return [index for index in candidates if _is_notice_line(lines[index].strip())]


def _is_notice_line(line: str) -> bool:
    """It starts with its notice, unlike a line in which a long value is abridged."""
    starts_with_it = _INLINE.match(line) or _INLINE.match(line.lstrip(".… ")) or _LINE.match(f"\n{line}")
    return bool(starts_with_it) and extent_of(line) is Extent.PARTIAL
