"""The query and the budget that a cut is made for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tersely._tokens import Tokenizer
from tersely.content._cutting.ranking.bm25 import coverage, matching, relevance
from tersely.content._cutting.ranking.meaning import Ranking
from tersely.content._cutting.ranking.terms import literals
from tersely.content._cutting.units import Unit

# What a query adds to a unit's score.
BEST_MATCH = 2.0
NAMED_VALUE = 1.5  # a record that holds, as a whole value, something that the query spells out
_NAMED_DEFINITION = 2.5  # outranks any mere mention of the name
_MAYBE_NAMED_DEFINITION = 1.5  # for a name such as `get`, which may be just a word of the question

_LEAST_SAY, _MOST_SAY = 0.25, 0.85  # of words, in a blend with a ranker
_CONTRAST = 1.5
_CHANCE_SHARE, _SURE_SHARE = 0.3, 0.65  # of a query's terms
_NAMED = re.compile(
    r"""(?<!\w)["'`]([^"'`\n{}]{3,60})["'`](?!:)|(?<=[\w,] )[A-Z][a-z]++(?: [A-Z][a-z]++)*+\b"""
    r"""|(?<![\w"])(?=[\w./:@-]*?(?:\d|_|[a-z][A-Z]))\w(?:[\w./:@-]*\w)?"""
)
_NAME = re.compile(r"([\w$]+)(\(|`)?")


class Query:
    def __init__(self, text: str | None = None, ranking: Ranking | None = None) -> None:
        self._text = text or ""
        self._ranking = ranking

    def __bool__(self) -> bool:
        return bool(self._text)

    def score(self, units: Sequence[Unit]) -> list[float]:
        """Each unit's score, plus up to BEST_MATCH for its relevance."""
        return [u.score + BEST_MATCH * r for u, r in zip(units, self.relevance(units), strict=True)]

    def relevance(self, units: Sequence[Unit]) -> list[float]:
        """From 0 (nothing to do with the query) to 1. All are 0 if no unit matches."""
        return relevance(units, self._text)

    def meaning(self, units: Sequence[Unit]) -> list[float] | None:
        """The same by the caller's ranker, if there is one and it has an opinion."""
        return self._ranking.relevance(self._text, units) if self._ranking else None

    def blended(self, units: Sequence[Unit], meaning: list[float] | None) -> list[float]:
        """The relevance by words and by `meaning`. Words count for less where they find little."""
        words = self.relevance(units)
        if meaning is None:
            return words
        share = _LEAST_SAY + (_MOST_SAY - _LEAST_SAY) * self.confidence(units)
        scores = [
            share * word + (1 - share) * sense**_CONTRAST for word, sense in zip(words, meaning, strict=True)
        ]
        best = max(scores)
        return [score / best for score in scores]

    def confidence(self, units: Sequence[Unit]) -> float:
        """From 0, where words match only by chance, to 1, where one unit holds much of the query."""
        share, terms = coverage(units, self._text)
        by_share = (share - _CHANCE_SHARE) / (_SURE_SHARE - _CHANCE_SHARE)
        return min(max(by_share, (terms - 2) / 2, 0.0), 1.0)

    def matching(self, units: Sequence[Unit]) -> set[int]:
        """The indexes of the units that themselves hold a term of the query."""
        return matching(units, self._text)

    @cached_property
    def values(self) -> frozenset[str]:
        """What the query spells out, bare and as a quoted string."""
        return frozenset(form for literal in literals(self._text) for form in (literal, f'"{literal}"'))

    @cached_property
    def names(self) -> list[str]:
        """What it names exactly: identifiers, numbers, quoted words and proper names."""
        return [
            name
            for name in dict.fromkeys(found[found.lastindex or 0] for found in _NAMED.finditer(self._text))
            if len(name) > 2
        ]

    def score_of_name(self, name: str) -> float:
        """What a definition gains by having this name."""
        return self._names.get(name, 0.0)

    @cached_property
    def _names(self) -> dict[str, float]:
        words = _NAME.findall(self._text)
        return {
            word: _MAYBE_NAMED_DEFINITION if words[1:] and _is_plain(word) and not mark else _NAMED_DEFINITION
            for word, mark in words
        }


@dataclass(frozen=True)
class Goal:
    """What a cut is for."""

    query: Query
    budget: int
    tokenizer: Tokenizer
    own_lines: bool = False  # the text is a file: each line that is shown must be whole and as it is there


def _is_plain(word: str) -> bool:
    return word.isalpha() and word[1:] == word[1:].lower()
