"""How well each unit answers a query: BM25 on the unit, its neighbours and its passage."""

import math
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import accumulate

from tersely._tokens import SURROGATE
from tersely.content._terms import WORD, Term, query_terms
from tersely.content._units import Unit

QUERY_WEIGHT = 2.0
P = dict(partial=0.5, b=0.25, passage=0.6, prev=0.4, nxt=0.25, hop=0.35, hopn=3, power=1.5, pb=0.3, rest=0.3)
_NAME = re.compile(r"\b[A-ZÀ-ÝА-Я][\w'’-]{1,30}(?: (?:(?:of|the|de|and) )?[A-ZÀ-ÝА-Я][\w'’-]{1,30}){0,4}")

Hits = dict[int, float]  # unit index -> how fully it matches, from 0 to 1


def score(units: Sequence[Unit], query: str) -> list[float]:
    """Each unit's worth, plus up to QUERY_WEIGHT for its relevance."""
    return [unit.worth + QUERY_WEIGHT * r for unit, r in zip(units, relevance(units, query), strict=True)]


def relevance(units: Sequence[Unit], query: str) -> list[float]:
    """From 0 (nothing to do with the query) to 1. All are 0 if no unit matches."""
    terms, stem = query_terms(query)
    scores = [0.0] * len(units)
    if not terms or not units:
        return scores
    index = _Index(units, stem)
    found = [(term, hits) for term in terms if (hits := index.find(term))]
    if not found:
        return scores
    for term, hits in found:
        weight = term.weight * _rarity(len(hits), len(units))
        for at, strength in _with_neighbours(hits, units).items():
            scores[at] += weight * strength * index.length_factor(at)
    passages = _passages(units)
    if len(passages) > 1:
        _add_passage_scores(scores, found, units, passages)
        _follow_names(scores, query, index, units, passages)
    # Matches on common words alone stay weak, so that they do not crowd out what is worth more.
    best = max(*scores, 0.8 * _rarity(1, len(units)))
    scores = [(value / best) ** P["power"] if value else 0.0 for value in scores]
    _discount_repeats(scores, units)
    return scores


def matching(units: Sequence[Unit], query: str) -> set[int]:
    """The indexes of the units that themselves hold a term of the query."""
    terms, stem = query_terms(query)
    index = _Index(units, stem)
    return {at for term in terms for at in index.find(term)}


class _Index:
    """Finds terms by searching the joined text, which is far quicker than splitting it into words."""

    def __init__(self, units: Sequence[Unit], stem: Callable[[str], str]) -> None:
        texts = [unit.text.lower() for unit in units]
        self._text = SURROGATE.sub(" ", "\n".join(texts))
        self._starts = [0, *accumulate(len(text) + 1 for text in texts)]
        self._mean_length = self._starts[-1] / max(1, len(units))
        self._stem = stem

    def length_factor(self, at: int) -> float:
        length = (self._starts[at + 1] - self._starts[at]) / self._mean_length
        return 1 / (1 - P["b"] + P["b"] * min(length, 6))

    def find(self, term: Term) -> Hits:
        hits: Hits = {}
        position = self._text.find(term.root)
        while position >= 0:
            resume = position + len(term.root)
            if strength := self._strength(term, position, resume):
                at = bisect_right(self._starts, position) - 1
                hits[at] = strength
                if strength == 1:
                    resume = self._starts[at + 1]
            position = self._text.find(term.root, resume)
        return hits

    def _strength(self, term: Term, start: int, end: int) -> float:
        if not term.bounded:
            return 1.0
        text = self._text
        starts_word = not start or not WORD.match(text, start - 1, start)
        if not term.stem:
            return float(starts_word and not WORD.match(text, end, end + 1))
        if starts_word and (word := WORD.match(text, start, end + 30)) and self._stem(word[0]) == term.stem:
            return 1.0
        if not starts_word and "\u0620" <= term.root[0] <= "\u064a":
            return 0.8  # Arabic joins articles and prepositions to the word
        return P["partial"] if term.matches_inside_words else 0.0


def _rarity(matches: int, among: int) -> float:
    return math.log(1 + (among - matches + 0.5) / (matches + 0.5))


def _with_neighbours(hits: Hits, units: Sequence[Unit]) -> Hits:
    """A term said just before or after a unit, in the same passage, partly counts for it."""
    spread = dict(hits)
    for at, strength in hits.items():
        passage = units[at].passage
        if passage >= 0:
            for other, share in ((at + 1, P["prev"]), (at - 1, P["nxt"])):
                if 0 <= other < len(units) and units[other].passage == passage:
                    spread[other] = max(spread.get(other, 0.0), share * strength)
    return spread


def _passages(units: Sequence[Unit]) -> dict[int, list[int]]:
    passages = defaultdict(list)
    for at, unit in enumerate(units):
        if unit.passage >= 0:
            passages[unit.passage].append(at)
    return passages


def _add_passage_scores(
    scores: list[float], found: list[tuple[Term, Hits]], units: Sequence[Unit], passages: dict[int, list[int]]
) -> None:
    totals: dict[int, float] = defaultdict(float)
    mean_size = sum(map(len, passages.values())) / len(passages)
    for term, hits in found:
        counts: dict[int, float] = defaultdict(float)
        for at, strength in hits.items():
            if units[at].passage >= 0:
                counts[units[at].passage] += strength
            else:  # a unit outside any passage is its own
                scores[at] += P["passage"] * term.weight * strength * _rarity(len(hits), len(units))
        weight = term.weight * _rarity(len(counts), len(passages))
        for passage, count in counts.items():
            size = len(passages[passage]) / mean_size
            totals[passage] += weight * 2.2 * count / (count + 1.2 * (1 - P["pb"] + P["pb"] * size))
    for passage, total in totals.items():
        for at in passages[passage]:
            scores[at] += P["passage"] * total


def _follow_names(
    scores: list[float], query: str, index: _Index, units: Sequence[Unit], passages: dict[int, list[int]]
) -> None:
    """The answer may be one step away: in the passage about someone whom the best sentences name."""
    best = sorted(range(len(units)), key=scores.__getitem__, reverse=True)[: int(P["hopn"])]
    asked = query.lower()
    gains: dict[int, float] = {}
    for source in best:
        if units[source].noun != "sentence":
            continue
        names = [name.lower() for name in _NAME.findall(units[source].text, 1, 600) if len(name) > 4]
        for name in names[:10]:
            if name in asked:
                continue
            hits = [at for at in index.find(Term(name)) if units[at].passage != units[source].passage]
            spread = len({units[at].passage for at in hits})
            for at in hits if spread <= 3 else ():
                members = passages.get(units[at].passage, [at])
                gain = P["hop"] * scores[source] / spread
                if at != members[0]:
                    gain, members = gain * P["rest"], [at]
                for member in members:
                    gains[member] = max(gains.get(member, 0.0), gain * (1 if member == at else 0.6))
    for at, gain in gains.items():
        scores[at] += gain


def _discount_repeats(scores: list[float], units: Sequence[Unit]) -> None:
    seen: Counter[int] = Counter()
    alike = [at for at, value in enumerate(scores) if value and units[at].pattern >= 0]
    for at in sorted(alike, key=scores.__getitem__, reverse=True):
        scores[at] /= math.sqrt(1 + seen[units[at].pattern])
        seen[units[at].pattern] += 1
