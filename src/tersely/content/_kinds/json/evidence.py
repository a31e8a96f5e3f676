"""Tells JSON that was cut from JSON that was written wrongly, which must not be called incomplete."""

import re

from tersely.content._patterns.truncation import NEAR, has_inline_notice, is_notice

_WORDS = r"truncat|omitt|elided|snip|clipped|skipp|cut off|too (?:long|large)|exceed"
_NOTICE = re.compile(rf"\.\.\.|…|{_WORDS}|\bmore (?:char|byte|line|token|row|item|result|record)", re.I)
_UP_TO_DATA = re.compile(rf"""\s*+(?!//|/\*|#)[^"'{{}}]{{0,{NEAR}}}+""")
_LINE_OF_WORDS = re.compile(r"""\n[ \t]*+(?!//|/?\*|#)([^"'{}\n]*?[^\W\d_]{2}[^"'{}\n]*+)\n""")
_CODE = re.compile(r"(?:[\w$]++: *+)?-?[A-Za-z0-9_.]++,?[ \t]*+")  # undefined, or a key without quotes
_STRING = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?')


def has_notice_at(text: str, start: int, end: int) -> bool:
    """Whether one stands in or after the broken value: in known words, or as a line in any language."""
    after = found[0] if (found := _UP_TO_DATA.match(text, end)) else ""
    if has_inline_notice(text[start:end]) or _NOTICE.search(after):
        return True
    line = _LINE_OF_WORDS.search(text, max(0, end - len("\n[")), end + len(after) + 1)
    return line is not None and not _CODE.fullmatch(line[1])


def breaks_off_lines(line: str) -> bool:
    """Whether this line, the first of JSON Lines that is no JSON, is half a record or a notice."""
    return (line.startswith("{") and not line.rstrip().endswith("}")) or is_notice(line)


def start_of_notice(text: str) -> int:
    """Where a broken record ends and the notice after it starts, as far as can be told."""
    line = _LINE_OF_WORDS.search(f"\n{text}\n")
    starts = [line.start() if line else len(text)]
    if word := _NOTICE.search(text):
        starts.append(max(text.rfind(sign, 0, word.start()) + 1 for sign in '\n"{}'))
    return min(starts)


def ends_unclosed(rest: str, open_brackets: int) -> bool:
    bare = _STRING.sub("", rest)
    is_open = bare.count("{") + bare.count("[") + open_brackets > bare.count("}") + bare.count("]")
    # A forgotten bracket in a text that goes on to its end is a fault, not a cut.
    return is_open and not (len(bare) > NEAR and rest.rstrip().endswith(("}", "]")))
