"""How likely each line is to be part of the passage that says why a command failed.

It is a logistic regression on plain cues: the line's own, those of the lines around it, and its place.
benchmarks/fit.py fits the weights.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate, repeat
from math import exp, log1p, sqrt
from operator import add, mul, sub

from tersely.content._cutting.output.line_types import LineType
from tersely.content._cutting.output.output import Output

# A name with a sign counts its cue in so many lines above (-) or below (+) the line.
WEIGHTS = {
    "always": -1.1,
    "comparison": 1.7, "comparison -3": 0.7, "comparison +3": 2.8,
    "location": 1.7, "location -3": -0.5, "location +3": 0.1,
    "negation": 1.1, "negation -3": -0.3, "negation +3": 0.8,
    "routine": -0.3, "routine -3": -0.9, "routine +3": -1.5, "routine -20": 1.6,
    "routine +20": 1.0,
    "failed test": 1.0,
    "error": -0.3,
    "trouble": 0.3,
    "exit": -1.4, "exit -2": -1.5, "exit +2": 2.4,
    "total": -1.4,
    "warning": -0.9,
    "passed test": -1.0,
    "frame": 0.2, "frame -4": -0.5, "frame +4": 0.4,
    "failure": 1.0, "failure -2": 0.2, "failure +2": -0.7, "failure -8": -0.7,
    "failure +8": 0.8, "failure -30": 0.3, "failure +30": -0.1,
    "rarity": 0.7, "rarity -8": -0.3, "rarity +8": -1.6,
    "rare failure": 0.7, "rare failure -2": 1.6, "rare failure +2": 1.1, "rare failure -8": 1.4,
    "rare failure +8": 2.4, "rare failure -30": 0.7, "rare failure +30": 0.8,
    "blank": -2.1, "blank -2": 1.0, "blank +2": 0.6,
    "indented": 1.1,
    "elsewhere": -0.3,
    "length": 1.9,
    "lines below": -0.9,
    "lines to an exit": -1.7,
    "rare failures below": -2.5,
}  # fmt: skip

_WORDS = {
    "comparison": re.compile(r"xpect|ctual|ssert|\bgot\b"),
    "location": re.compile(r"\.\w{1,5}[:(]0"),
    "negation": re.compile(
        r"\b(?:[Nn]ot?|[Cc]annot|[Uu]n(?:able|defined|known)|[Mm]issing|[Ii]nvalid)\b|n't"
    ),
    "routine": re.compile(r"\b(?:ok|OK|[Pp]assed|[Ss]uccess|[Dd]ownload|[Ii]nstall|[Ff]etch|[Cc]ompiling)"),
}
_TYPES = {
    "failed test": (LineType.FAILED,),
    "error": (LineType.EXCEPTION, LineType.ERROR),
    "trouble": (LineType.TROUBLE,),
    "exit": (LineType.EXIT,),
    "total": (LineType.SUMMARY,),
    "warning": (LineType.WARNING, LineType.ADVICE),
    "passed test": (LineType.PASSED, LineType.STARTED),
    "frame": (LineType.FRAME,),
}
_FAILURES = (LineType.FAILED, LineType.EXCEPTION, LineType.ERROR, LineType.TROUBLE)
_NEARBY = {
    "failure": (2, 8, 30),
    "rare failure": (2, 8, 30),
    "comparison": (3,),
    "location": (3,),
    "negation": (3,),
    "routine": (3, 20),
    "rarity": (8,),
    "frame": (4,),
    "exit": (2,),
    "blank": (2,),
}
_WHOLE = 1024  # rarity is counted in such parts, so that its sums are exact
_CHARACTERS_READ = 200
_NO_EXIT = 3000  # lines: the distance to an exit code where none follows


def likelihoods(output: Output) -> list[float]:
    totals: Iterable[float] = repeat(WEIGHTS["always"], len(output.lines))
    for name, values in cues(output):
        totals = list(map(add, totals, map(mul, values, repeat(WEIGHTS[name]))))
    return [1 / (1 + exp(-total)) for total in totals]


def cues(output: Output) -> Iterator[tuple[str, Iterable[float]]]:
    """The name of each cue, and its value for each line."""
    shapes = output.shapes
    distinct = {shape: shape[:_CHARACTERS_READ] for shape in shapes}
    own: dict[str, list[float]] = {}
    for name, pattern in _WORDS.items():
        has_cue = dict(zip(distinct, map(bool, map(pattern.search, distinct.values())), strict=True))
        own[name] = list(map(has_cue.__getitem__, shapes))
    for name, types in {**_TYPES, "failure": _FAILURES}.items():
        own[name] = [0] * len(shapes)
        for index in output.where(*types):
            own[name][index] = 1
    counts = Counter(output.templates)
    own["rarity"] = [(_WHOLE // counts[template]) / _WHOLE for template in output.templates]
    own["rare failure"] = list(map(mul, own["failure"], own["rarity"]))
    own["routine"] = list(map(max, own["routine"], own["passed test"]))
    own["blank"] = [not shape for shape in shapes]
    own["indented"] = [shape[:1].isspace() for shape in shapes]
    own["elsewhere"] = list(output.steps.elsewhere)
    yield from own.items()
    for name, reaches in _NEARBY.items():
        sums = [0, *accumulate(own[name])]
        for reach in reaches:
            above = map(sub, sums[:-1], [0] * reach + sums)
            below = map(sub, sums[reach + 1 :] + sums[-1:] * (reach + 1), sums[1:])
            yield f"{name} -{reach}", map(sqrt, map(mul, above, repeat(1 / reach)))
            yield f"{name} +{reach}", map(sqrt, map(mul, below, repeat(1 / reach)))
    yield "length", _scaled(map(len, shapes))
    yield "lines below", _scaled(reversed(range(len(shapes))))
    yield "lines to an exit", _scaled(_distances_to(output.where(LineType.EXIT), len(shapes)))
    yield "rare failures below", _scaled(reversed(list(accumulate(reversed(own["rare failure"])))))


def _scaled(amounts: Iterable[float]) -> Iterator[float]:
    return map(mul, map(log1p, amounts), repeat(0.2))


def _distances_to(indexes: list[int], count: int) -> Iterator[int]:
    start = 0
    for index in indexes:
        yield from reversed(range(index + 1 - start))
        start = index + 1
    yield from repeat(_NO_EXIT, count - start)
