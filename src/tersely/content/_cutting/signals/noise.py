"""Tells text that is mostly not worth reading from a document that was asked for."""

import re
from collections import Counter

from tersely.content._cutting.signals.patterns import templates
from tersely.content._text import sample_lines

# Base64, and the bytes of a hex dump.
_ENCODED = re.compile(
    r"[A-Za-z0-9+/_-]{60,}+={0,2}|^[0-9a-fA-F]{4,16}:?(?: {1,2}[0-9a-fA-F]{2,8}\b){4,}.*", re.M
)
_DIGIT = re.compile(r"\d")
_CHARACTERS_PER_DIGIT = 20  # a long path has the same characters as base64, but few digits
_SAMPLE = 20_000
_WORDS_OF_A_MESSAGE = 2  # a row of bare values has fewer
_FEW_TEMPLATES, _LINES_PER_TEMPLATE = 8, 5
_MOST = 0.75


def is_noise(text: str) -> bool:
    return _is_encoded(text[:_SAMPLE]) or _is_repetitive(sample_lines(text))


def _is_encoded(sample: str) -> bool:
    encoded = "".join(_ENCODED.findall(sample))
    return _CHARACTERS_PER_DIGIT * len(_DIGIT.findall(encoded)) > len(encoded) > _MOST * len(sample)


def _is_repetitive(lines: list[str]) -> bool:
    messages = Counter(found for found in templates(lines) if len(found) >= _WORDS_OF_A_MESSAGE)
    common = [count for _, count in messages.most_common(_FEW_TEMPLATES) if count >= _LINES_PER_TEMPLATE]
    return sum(common) > _MOST * len(lines)
