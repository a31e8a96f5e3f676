"""How well each unit answers a query: BM25 on the unit, its neighbours and its passage."""

import heapq
import math
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate

from tersely.content._cutting.ranking.terms import WORD, Term, query_terms
from tersely.content._cutting.units import Unit

_PART_OF_WORD = 0.5  # a term found inside a longer word, against one found whole
_FROM_UNIT_BEFORE, _FROM_UNIT_AFTER = 0.3, 0.25
_PASSAGE_SHARE = 0.9
_LENGTH_PENALTY = 0.15  # BM25's b, for units and for passages
_PASSAGE_LENGTH_PENALTY = 0.3
_INHERITED_SHARE = 0.7
_CONTRAST = 1.5  # the power to which scores are raised, so that weak matches fall away
_WEAKEST_BEST = 0.8  # scores are scaled as if the best had at least this share of one unique term
_SATURATION = 1.2  # BM25's k1
_LONGEST = 6  # times the mean length; a longer unit is penalised no further
_JOINED_PREFIX = 0.8  # Arabic joins articles and prepositions to the word
_HOP_SOURCES = 6
_HOP_SHARE, _NAMED_IN_QUERY_SHARE = 0.7, 0.2
_SUBJECT_CHARACTERS = 70
_SHORTEST_NAME, _MOST_PASSAGES_OF_A_NAME = 5, 3
_ONE_WORD_NAME = 0.6  # it may be just a word at the start of a sentence
_LATER_IN_PASSAGE = 0.3  # the sentence that names the subject gains most
_NAME = re.compile(r"\b[A-ZÀ-ÝА-Я][\w'’-]{1,30}(?: (?:(?:of|the|de|and) )?[A-ZÀ-ÝА-Я][\w'’-]{1,30}){0,4}")
# A question's subject is in none of these, whether the text has them or not.
_VAGUE_WORD = re.compile(
    r"\b(?:answer|back|come|explain|get|give|go|happen|know|long|make|many|mean|much|need|please|put|question"
    r"|say|soon|take|tell|use|want|work)s?\b",
    re.I,
)

Hits = dict[int, float]  # unit index -> how fully it matches, from 0 to 1


def relevance(units: Sequence[Unit], query: str) -> list[float]:
    terms, stem = query_terms(query)
    scores = [0.0] * len(units)
    if not terms or not units:
        return scores
    index = _Index(units, stem)
    found = [(term, hits) for term in terms if (hits := index.find(term))]
    found = [(term, hits) for term, hits in map(partial(_without_scored, units), found) if hits]
    if not found:
        return scores
    for term, hits in found:
        weight = term.weight * _rarity(len(hits), len(units))
        for position, strength in _with_neighbours(hits, units).items():
            scores[position] += weight * strength * index.length_factor(position)
    passages = _passages(units)
    if len(passages) > 1:
        _add_passage_scores(scores, found, units, passages)
        _follow_names(scores, query, units, passages)
    # Matches on common words alone stay weak, so that they do not crowd out what scores more.
    best = max(*scores, _WEAKEST_BEST * _rarity(1, len(units)))
    scores = [(value / best) ** _CONTRAST if value else 0.0 for value in scores]
    _pass_down(scores, units)
    _discount_repeats(scores, units)
    return scores


def matching(units: Sequence[Unit], query: str) -> set[int]:
    terms, stem = query_terms(query)
    index = _Index(units, stem)
    return {position for term in terms for position in index.find(term)}


def coverage(units: Sequence[Unit], query: str) -> tuple[float, float]:
    """The largest share of the query's terms in one unit, rare ones counting more, and the most terms."""
    terms, stem = query_terms(_VAGUE_WORD.sub(" ", query))
    index, total = _Index(units, stem), 0.0
    shares, counts = defaultdict[int, float](float), defaultdict[int, float](float)
    for term in terms:
        hits = index.find(term)
        weight = term.weight * _rarity(max(len(hits), 1), max(len(units), 2))
        # Of the groups of characters that stand in for words, half lie across two words.
        total += weight / 2 if term.weight < 1 and not hits else weight
        for position in hits:
            counts[position] += term.weight
        for position, strength in _with_neighbours(hits, units).items():
            shares[position] += weight * strength
    return max(shares.values(), default=0.0) / (total or 1), max(counts.values(), default=0.0)


class _Index:
    """Finds terms by searching the joined text, which is far quicker than splitting it into words."""

    def __init__(self, units: Sequence[Unit], stem: Callable[[str], str]) -> None:
        texts = [unit.text.lower() for unit in units]
        self._text = "\n".join(texts)
        self._starts = [0, *accumulate(len(text) + 1 for text in texts)]
        self._mean_length = self._starts[-1] / max(1, len(units))
        self._stem = stem

    def length_factor(self, index: int) -> float:
        length = (self._starts[index + 1] - self._starts[index]) / self._mean_length
        return 1 / (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * min(length, _LONGEST))

    def find(self, term: Term) -> Hits:
        hits: Hits = {}
        position = self._text.find(term.root)
        while position >= 0:
            resume = position + len(term.root)
            if strength := self._strength(term, position, resume):
                index = bisect_right(self._starts, position) - 1
                hits[index] = strength
                if strength == 1:
                    resume = self._starts[index + 1]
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
            return _JOINED_PREFIX
        return _PART_OF_WORD if term.matches_inside_words else 0.0


def _without_scored(units: Sequence[Unit], found: tuple[Term, Hits]) -> tuple[Term, Hits]:
    term, hits = found
    return term, {
        index: strength
        for index, strength in hits.items()
        if term.stem not in units[index].unit_type.scored_for
    }


def _rarity(matches: int, among: int) -> float:
    return math.log(1 + (among - matches + 0.5) / (matches + 0.5))


def _with_neighbours(hits: Hits, units: Sequence[Unit]) -> Hits:
    """A term said just before or after a unit, in the same passage, partly counts for it."""
    spread = dict(hits)
    for index, strength in hits.items():
        passage = units[index].passage
        if passage >= 0:
            for other, share in ((index + 1, _FROM_UNIT_BEFORE), (index - 1, _FROM_UNIT_AFTER)):
                if 0 <= other < len(units) and units[other].passage == passage:
                    spread[other] = max(spread.get(other, 0.0), share * strength)
    return spread


def _passages(units: Sequence[Unit]) -> dict[int, list[int]]:
    passages = defaultdict(list)
    for index, unit in enumerate(units):
        if unit.passage >= 0:
            passages[unit.passage].append(index)
    return passages


def _add_passage_scores(
    scores: list[float], found: list[tuple[Term, Hits]], units: Sequence[Unit], passages: dict[int, list[int]]
) -> None:
    totals: dict[int, float] = defaultdict(float)
    mean_size = sum(map(len, passages.values())) / len(passages)
    for term, hits in found:
        counts: dict[int, float] = defaultdict(float)
        for index, strength in hits.items():
            if units[index].passage >= 0:
                counts[units[index].passage] += strength
            else:  # a unit outside any passage is its own
                scores[index] += _PASSAGE_SHARE * term.weight * strength * _rarity(len(hits), len(units))
        weight = term.weight * _rarity(len(counts), len(passages))
        for passage, count in counts.items():
            length = 1 + _PASSAGE_LENGTH_PENALTY * (len(passages[passage]) / mean_size - 1)
            totals[passage] += weight * (1 + _SATURATION) * count / (count + _SATURATION * length)
    for passage, total in totals.items():
        for index in passages[passage]:
            scores[index] += _PASSAGE_SHARE * total


def _follow_names(
    scores: list[float], query: str, units: Sequence[Unit], passages: dict[int, list[int]]
) -> None:
    """The answer may be one step away: in the passage whose subject the best sentences name."""
    subjects: dict[str, list[int]] = defaultdict(list)
    for passage, members in passages.items():
        if units[members[0]].unit_type.names_subject:
            for name in dict.fromkeys(_NAME.findall(units[members[0]].text, 0, _SUBJECT_CHARACTERS)):
                subjects[name.lower().removeprefix("the ")].append(passage)
    best = heapq.nlargest(_HOP_SOURCES, range(len(units)), key=scores.__getitem__)
    sources = [
        (units[index].text.lower(), scores[index] * _HOP_SHARE, units[index].passage) for index in best
    ]
    asked = [(query.lower(), scores[best[0]] * _NAMED_IN_QUERY_SHARE, -1)]
    gains: dict[int, float] = defaultdict(float)
    for name, about in subjects.items():
        if len(name) < _SHORTEST_NAME or len(about) > _MOST_PASSAGES_OF_A_NAME:
            continue
        certainty = (1.0 if " " in name else _ONE_WORD_NAME) / math.sqrt(len(about))
        for text, gain, source in asked if name in asked[0][0] else sources:
            if name in text:
                for passage in about:
                    if passage != source:
                        gains[passage] = max(gains[passage], gain * certainty)
    for passage, gain in gains.items():
        for position, index in enumerate(passages[passage]):
            scores[index] += gain * (_LATER_IN_PASSAGE if position else 1.0)


def _pass_down(scores: list[float], units: Sequence[Unit]) -> None:
    """Who asks for a file or an option wants the lines under it."""
    for index, unit in enumerate(units):
        if unit.needs and unit.unit_type.inherits and (above := unit.needs[-1]) < index:
            scores[index] = max(scores[index], _INHERITED_SHARE * scores[above])


def _discount_repeats(scores: list[float], units: Sequence[Unit]) -> None:
    seen: Counter[int] = Counter()
    alike = [index for index, value in enumerate(scores) if value and units[index].pattern >= 0]
    for index in sorted(alike, key=scores.__getitem__, reverse=True):
        scores[index] /= math.sqrt(1 + seen[units[index].pattern])
        seen[units[index].pattern] += 1
