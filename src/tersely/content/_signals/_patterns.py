"""Groups the lines of a log by template: what is left of a line without its variable parts."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

Template = tuple[str, ...]

# Words with digits, paths, addresses and dates.
_VARIABLE = re.compile(
    r"(?<![A-Za-z_])[A-Za-z_]*+\d[\w.:/-]*+|/[\w./@:-]++"
    r"|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sep|Oct|Nov|Dec) "
)
_WORD = re.compile(r"[^\W\d_]{2,}")
_DIGITS_AS_ZERO = str.maketrans("123456789", "000000000")
_CHARACTERS_READ = 300
_FEWEST_VARIANTS = 3
_MERGED_WORDS = range(4, 30)
_MAX_MERGED_TEMPLATES = 5000
_FEWEST_FOR_ODD_VALUES = 20
_MOST_STATES = 6
_ODD_SHARE = 0.02
_PLACES_READ = 30
_CLOCK = re.compile(r"\d:\d\d|\d[-/.]\d\d?[-/.]\d")


def templates(lines: Sequence[str]) -> list[Template]:
    shapes = [line[:_CHARACTERS_READ].translate(_DIGITS_AS_ZERO) for line in lines]
    known = {shape: tuple(_WORD.findall(_VARIABLE.sub("", shape))) for shape in dict.fromkeys(shapes)}
    return [known[shape] for shape in shapes]


def merge_variants(found: Sequence[Template]) -> dict[Template, Template]:
    """Map templates that differ in one word, such as a user's name, to the first of them."""
    families: dict[tuple[Template, Template], list[Template]] = defaultdict(list)
    for template in list(dict.fromkeys(found))[:_MAX_MERGED_TEMPLATES]:
        for at in range(1, len(template)) if len(template) in _MERGED_WORDS else ():
            families[template[:at], template[at + 1 :]].append(template)
    return {
        template: family[0]
        for family in families.values()
        if len(family) >= _FEWEST_VARIANTS
        for template in family
    }


def split_by_odd_values(pattern: list[int], lines: Sequence[str]) -> list[list[int]]:
    """Part the one `rc=137` from three hundred `rc=0`. Nothing is returned if no line is odd."""
    if len(pattern) < _FEWEST_FOR_ODD_VALUES:
        return []
    odd: dict[int, str] = {}
    for values in zip(*[lines[at].split(None, _PLACES_READ) for at in pattern], strict=False):
        if not 1 < len(set(values)) <= _MOST_STATES or _CLOCK.search(values[0]):
            continue
        rare = {
            value for value, count in Counter(values).items() if count <= max(1, _ODD_SHARE * len(values))
        }
        odd.update((at, value) for at, value in zip(pattern, values, strict=True) if value in rare)
    groups = defaultdict(list)
    for at in pattern if odd else ():
        groups[odd.get(at)].append(at)
    return list(groups.values())
