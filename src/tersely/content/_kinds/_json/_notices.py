"""The words in which a harness says that it cut a result, for all readers of data."""

import re
from collections import Counter
from collections.abc import Collection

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
_SENTENCE = (
    rf"(?:output|response|results?|content|{_UNITS}) (?:\w++ ){{0,5}}?"
    rf"(?:{_GONE}|cut off|too l(?:ong|arge)|exceed)"
    rf"|truncated (?:output|at|to|after|from|\d)|{_AMOUNT}|showing [\w -]{{0,20}}?\d of \d"
)
# Indents, quotes and separators are the data's.
_LINE = re.compile(rf"""\n(?![ \t]|- )(?:[^\n"'{{|,\t ]| (?! )){{0,80}}?(?<![a-z_])(?:{_SENTENCE})""", re.I)
# Where data has just ended, a word will do, if other output hardly has it.
_AFTER_DATA = re.compile(
    r"truncat(?!e\b)|omitted|elided|clipped|[0-9] more |^\W{0,2}(?:\.\.\.|…)\W{0,2}$", re.I
)
# Looking for these first is many times faster than the patterns are.
_STEMS = ("runcated", "RUNCATED", "lided", "ipped", "mitted", "MITTED", " more ", " +", "hidden", "removed")
_REACH = 60  # characters from a stem to either end of its notice
_END_OF_VALUE = re.compile(r"""(?:[\w ,.:]{0,60}+[\]>)]|)(?:\\*+["'](?!:)|</)""")
_IN_SHORT_VALUE = re.compile(rf"""(?:[:=,\[] ?\\*+["']|>)[^"'<]{{0,{_SHORT_VALUE}}}+\Z""")
_AFTER_RECORD = re.compile(r"[}\]](?:\\++n)++[. …]*+\Z")
_NUMBER = re.compile(r"\d[\d,]*+")


def holds_notice(text: str) -> bool:
    """Whether rows may be missing from data that parses. A value that is only abridged does not count."""
    if _LINE.search("\n" + text):
        return True
    notices = (found for found in inline_notices(text) if not _abridges_value(text, found))
    wordings = Counter(_NUMBER.sub("", found[0]) for found in notices)
    return any(times < _FEWEST_ABRIDGED for times in wordings.values())


def inline_notices(text: str) -> Collection[re.Match[str]]:
    notices: dict[int, re.Match[str]] = {}
    for stem in _STEMS:
        at = text.find(stem)
        while at >= 0:
            near = _INLINE.finditer(text, max(0, at - _REACH), at + _REACH)
            notices |= {found.end(): found for found in near if found.start() <= at < found.end()}
            at = text.find(stem, at + 1)
    return notices.values()


def _abridges_value(text: str, notice: re.Match[str]) -> bool:
    """Where two ends were joined, the rest of another value follows the notice, unless by chance."""
    end = _END_OF_VALUE.match(text, notice.end())
    before = text[max(0, notice.start() - 2 * _SHORT_VALUE) : notice.start()]
    if not end or _AFTER_RECORD.search(before):
        return False
    return not (_NUMBER.search(text, notice.start(), end.end()) and _IN_SHORT_VALUE.search(before))


def is_notice(line: str) -> bool:
    """For a line that stands where the next record was due."""
    return _AFTER_DATA.search(line) is not None or has_inline_notice(line) or holds_notice(line)


def starts_with_notice(text: str) -> bool:
    """Whether the text that follows some data says that there was more of it."""
    line = text.lstrip().partition("\n")[0]
    return len(line) <= NEAR and is_notice(line)


def has_inline_notice(text: str) -> bool:
    return _INLINE.search(text) is not None


def last_inline_notice(text: str, end: int) -> int | None:
    return max((found.start() for found in _INLINE.finditer(text, 0, end)), default=None)
