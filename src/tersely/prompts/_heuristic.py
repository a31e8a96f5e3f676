"""PromptOpsKit's heuristic options, as units, scores and a budget for the selector."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import NamedTuple

from tersely._errors import InputError
from tersely._tokens import Tokenizer
from tersely.content import (
    LINE,
    SENTENCE,
    Query,
    Ranking,
    Unit,
    UnitType,
    compact_code,
    detect_kind,
    is_source,
    select,
    split_prose,
    structured_spans,
)
from tersely.prompts._neighbours import Neighbours
from tersely.prompts._problems import Skipped
from tersely.prompts._protected import Span, data_spans, loose_row_spans
from tersely.prompts._schema import Settings

_NOT_PROSE = {
    "json": "JSON",
    "truncated-json": "JSON",
    "code": "code",
    "diff": "a diff",
    "csv": "a table",
    "yaml": "YAML",
    "python-data": "Python data",
}
_CONSTRAINT = re.compile(r"\b(?:must|never|always|only|unless|except|required?|cannot|not)\b", re.I)
_EVIDENCE = re.compile(r"\d|://|\w@\w")
_HEADING = re.compile(r"\A {0,3}#{1,6} |\n {0,3}(?:=++|-++)\s*+\Z")
_LINE_BREAK = re.compile(r"\r?\n\s*+")
_SAMPLE = 8000  # characters
_REPEAT = UnitType("repeated sentence")
_LONGEST_WRAPPED_SENTENCE = 600  # characters
_SHORTEST_WRAPPED_LINE = 40
_MAX_SENTENCES = 10

# Three ranks, far enough apart that the selector's taste for short units cannot mix them.
_MATCH, _NEIGHBOUR = 400.0, 20.0
_GOOD_MATCH = 0.55  # the confidence at which one sentence holds about half of the query
_LEAST_MEANING = 0.5
_WEAKEST_MATCH = 0.1  # of the best one; below it a sentence shares only a word that is everywhere


@dataclass(frozen=True)
class _Options:
    conservative: bool
    min_tokens: int
    max_sentences: int | None
    target_reduction: float
    preserve_neighbors: bool
    fail_on_low_confidence: bool

    @classmethod
    def read(cls, given: Settings) -> "_Options":
        conservative = given.get("mode", "conservative") == "conservative"
        return cls(
            conservative=conservative,
            min_tokens=given.get("min_tokens", 80),
            # The default cap would overrule, on any long text, a reduction that the author asked for.
            max_sentences=given.get("max_sentences", None if "target_reduction" in given else _MAX_SENTENCES),
            target_reduction=given.get("target_reduction", 0.45),
            preserve_neighbors=given.get("preserve_neighbors", conservative),
            fail_on_low_confidence=given.get("fail_on_low_confidence", conservative),
        )


class Asked(NamedTuple):
    query: str
    questions: list[str]  # the parts of the query, of which one must match well


def data_kind(text: str) -> str | None:
    """What a text is, if it is something that must not be cut as prose."""
    try:
        kind = detect_kind(text)
    except InputError:
        return "too large or too deeply nested"
    is_code = _parses_as_code(text) if kind == "text" else kind == "mixed" and is_source(text)
    return "code" if is_code else _NOT_PROSE.get(kind)


def _parses_as_code(text: str) -> bool:
    """YAML and plain shell have no telling look, so it takes a parser to know them."""
    sample = text if len(text) <= _SAMPLE else text[:_SAMPLE].rpartition("\n")[0]
    language = None if "```" in sample or "~~~" in sample else compact_code(sample).language
    return "\n " in sample if language == "yaml" else bool(language)  # a transcript is flat YAML too


def keep_sentences(
    text: str, given: Settings, queries: Sequence[Asked], keep: Sequence[Span], ranking: Ranking
) -> str:
    """Keep the sentences that best answer the first of `queries` that matches any. `keep` is never cut."""
    options, tokenizer = _Options.read(given), Tokenizer()
    tokens = tokenizer.count(text)
    if tokens <= options.min_tokens:
        return text
    if not keep and (kind := data_kind(text)):
        raise Skipped(f"it is {kind}, so it is not cut as prose")

    units = _units(text)
    spans = [*keep, *data_spans(text)]
    if options.conservative:
        spans += structured_spans(text) + loose_row_spans(text)
    protected = _overlapping(units, spans) | {at for at, unit in enumerate(units) if unit.unit_type == LINE}
    candidates = _mark_repeats(units, protected)
    if not candidates:
        raise Skipped("it is all tables, lists, code or JSON")

    queries = [asked for asked in queries if asked.query]
    matched = ((asked, found) for asked in queries if (found := Query(asked.query).matching(units)))
    asked, matches = next(matched, (Asked("", []), set[int]()))
    query = Query(asked.query)
    meaning = Query("\n".join(queries[0].questions), ranking).meaning(units) if queries else None
    if meaning:
        matches |= {index for index, share in enumerate(meaning) if share >= _LEAST_MEANING}
    elif options.fail_on_low_confidence:
        if not matches:
            raise Skipped("no sentence matches the query" if queries else "there is no query")
        # A question that is not matched is not made up for by the words around it.
        if all(Query(question).confidence(units) < _GOOD_MATCH for question in asked.questions):
            raise Skipped("no sentence matches the query well, so a cut might drop the answer")
    scores = _scores(units, candidates, query, meaning, matches, options.preserve_neighbors)

    fixed = tokenizer.count("".join(units[at].lead + units[at].text for at in sorted(protected)))
    budget = fixed + max(options.min_tokens, int((tokens - fixed) * (1 - options.target_reduction)))
    best = max(candidates, key=scores.__getitem__)  # kept whole even if it alone is over the budget
    pinned = sorted({best, *units[best].needs, *protected})
    slots = None if options.max_sentences is None else options.max_sentences - 1
    kept, shown, _ = select(units, scores, budget, tokenizer, pinned=pinned, max_units=slots)
    if options.preserve_neighbors:
        strong = {at for at in candidates if scores[at] > _NEIGHBOUR}
        picks = sorted(strong.intersection(shown) | {best}, key=lambda at: (-scores[at], at))
        neighbours = Neighbours(units, candidates, _CONSTRAINT)
        if options.max_sentences is None:
            whole = neighbours.within_tokens(picks, budget - fixed, _MAX_SENTENCES, tokenizer)
        else:
            whole = neighbours.within_slots(picks, options.max_sentences)
            slots = options.max_sentences - len(whole)
        if not whole.issubset(shown):
            # A match that is not among these would come without its neighbours.
            scores = [-1.0 if at in strong else score for at, score in enumerate(scores)]
            pinned = sorted({*whole, *(need for at in whole for need in units[at].needs), *protected})
            kept, shown, _ = select(units, scores, budget, tokenizer, pinned=pinned, max_units=slots)
    if len(shown) < len(units) and tokenizer.count(kept) < tokens:
        return str(kept)
    if tokens > budget:
        raise Skipped("it has no sentences that can go")
    return text


def _units(text: str) -> list[Unit]:
    """Sentences and unpunctuated lines. Each needs only its heading or table header."""
    whole = split_prose(text)
    pieces = [list(_lines_of(unit)) for unit in whole]
    first_piece = [0, *accumulate(map(len, pieces))]
    units = [piece for group in pieces for piece in group]
    for unit in units:
        # The sentence before is a neighbour, and `preserve_neighbors` decides on those.
        frames = [
            at for at in unit.needs if whole[at].unit_type != SENTENCE or _HEADING.search(whole[at].text)
        ]
        unit.needs = tuple(first_piece[at] for at in frames)
    return units


def _lines_of(unit: Unit) -> Iterator[Unit]:
    """Split a sentence at each line break that is not just a long line being wrapped."""
    text, lead, start, line_start = unit.text, unit.lead, 0, 0
    for gap in () if "\n" not in text or _HEADING.search(text) else _LINE_BREAK.finditer(text):
        line, following = text[line_start : gap.start()], text[gap.end() : gap.end() + 1]
        line_start = gap.end()
        runs_on = len(line) >= _SHORTEST_WRAPPED_LINE or following.islower()
        is_framed = line.endswith((">", ":")) or following == "<"
        if not runs_on or is_framed or len(text) > _LONGEST_WRAPPED_SENTENCE:
            yield replace(unit, text=text[start : gap.start()], lead=lead)
            lead, start = gap[0], gap.end()
    yield replace(unit, text=text[start:], lead=lead) if start else unit


def _overlapping(units: list[Unit], spans: list[Span]) -> set[int]:
    found = set()
    pending = sorted(spans, reverse=True)
    end = reach = 0
    for at, unit in enumerate(units):
        start = end + len(unit.lead)
        end = start + len(unit.text)
        while pending and pending[-1][0] < end:
            reach = max(reach, pending.pop()[1])
        if reach > start:
            found.add(at)
    return found


def _mark_repeats(units: list[Unit], protected: set[int]) -> list[int]:
    """Return the units to choose from: those that are not protected and do not repeat the one before."""
    # Signs count, so that "x > 5." does not repeat "x < 5."
    said = ["", *(" ".join(unit.text.casefold().rstrip(".!。！").split()) for unit in units)]
    candidates = []
    for at, (before, words) in enumerate(pairwise(said)):
        if at in protected:
            continue
        if words and words == before and units[at].unit_type == SENTENCE:
            units[at].unit_type = _REPEAT
        else:
            candidates.append(at)
    return candidates


def _scores(
    units: list[Unit],
    candidates: list[int],
    query: Query,
    meaning: list[float] | None,
    matches: set[int],
    preserve_neighbors: bool,
) -> list[float]:
    """Matches first, then their neighbours, then rules and facts. Repeats stay negative, so they go."""
    ranked = query.blended(
        units if preserve_neighbors else [replace(unit, passage=-1) for unit in units], meaning
    )
    top = max((ranked[at] for at in candidates if at in matches), default=0.0) or 1.0
    scores = [-1.0] * len(units)
    for at in candidates:
        text = units[at].text
        worth = units[at].score + 0.3 * bool(_CONSTRAINT.search(text)) + 0.1 * bool(_EVIDENCE.search(text))
        scores[at] = worth + 0.5 * ranked[at]
    for position, at in enumerate(candidates):
        if at in matches and (strength := ranked[at] / top) >= _WEAKEST_MATCH:
            scores[at] = _MATCH * strength
            for other in candidates[max(0, position - 1) : position + 2] if preserve_neighbors else ():
                scores[other] = max(scores[other], _NEIGHBOUR * strength)
    return scores
