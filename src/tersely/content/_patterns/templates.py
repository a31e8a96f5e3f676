"""The templates of a log's lines: what is left of each without its variable parts."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from tersely.content._text import sample_lines

Template = tuple[str, ...]

# Words with digits, paths, addresses and dates. They end with ASCII, since some scripts put no space there.
_VARIABLE = re.compile(
    r"(?<![A-Za-z_])[A-Za-z_]*+\d(?a:[\w.:/-])*+|/(?a:[\w./@:-])++"
    r"|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sep|Oct|Nov|Dec) "
)
_WORD = re.compile(r"[^\W\d_]{2,}")
_DIGITS_AS_ZERO = str.maketrans("123456789", "000000000")
_CHARACTERS_READ = 300
_FEWEST_VARIANTS = 7  # a word with fewer is a state, and divides its lines
_MERGED_WORDS = range(2, 30)
_MAX_MERGED_TEMPLATES = 5000


def shapes_of(lines: Sequence[str]) -> list[str]:
    return [line[:_CHARACTERS_READ].translate(_DIGITS_AS_ZERO) for line in lines]


def templates_of(shapes: Sequence[str]) -> list[Template]:
    known = {shape: tuple(_WORD.findall(_VARIABLE.sub("", shape))) for shape in dict.fromkeys(shapes)}
    return [known[shape] for shape in shapes]


def templates(lines: Sequence[str]) -> list[Template]:
    return templates_of(shapes_of(lines))


def first_of_each(lines: Sequence[str]) -> list[int]:
    """If the lines say the same few things over and over, the first to say each."""
    found = templates(lines)
    firsts = {template: index for index, template in reversed(list(enumerate(found)))}
    return list(firsts.values()) if len(firsts) * _LINES_PER_TEMPLATE <= len(lines) else []


def merge_variants(found: Sequence[Template]) -> dict[Template, Template]:
    """Map templates that differ in one word, such as a user's name, to the first of them."""
    families: dict[tuple[Template, Template], list[Template]] = defaultdict(list)
    for template in list(dict.fromkeys(found))[:_MAX_MERGED_TEMPLATES]:
        if len(template) in _MERGED_WORDS:
            for index in range(1, len(template)):
                families[template[:index], template[index + 1 :]].append(template)
    return {
        template: family[0]
        for family in families.values()
        if len(family) >= _FEWEST_VARIANTS
        for template in family
    }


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
