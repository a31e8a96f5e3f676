"""compress_documents(): several retrieved documents in one budget, each in its own place."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from tersely import _markers
from tersely._errors import InputError, StoreError, require_int
from tersely._report import Notice, Report, Step
from tersely._tokens import DEFAULT_ENCODING, Tokenizer
from tersely.content._codecs.form import Form
from tersely.content._compress import check_options
from tersely.content._cutting.guard import guarded_scores
from tersely.content._cutting.ranking.meaning import Ranker, Ranking
from tersely.content._cutting.ranking.query import BEST_MATCH, Goal, Query
from tersely.content._cutting.render import render
from tersely.content._cutting.select import select
from tersely.content._cutting.units import ESSENTIAL, Unit, append_units
from tersely.content._parsed_text import Compressed, ParsedText
from tersely.content._text import refuse_oversize
from tersely.store import Ledger, Store

_RANK_DECAY = 0.5  # the first document scores 1, the third half of that
_OWN_SHARE = 0.02  # of a unit's own score, which only orders the units of one document
_ANY_LENGTH = 10_000  # tokens: no unit goes ahead of an earlier document for being short


@dataclass(frozen=True, kw_only=True)
class CompressedDocuments(Report):
    texts: list[str]  # one for each document; empty if none of it stays
    refs: list[str | None]  # of the original of each that was cut or left out, if there is a store


def compress_documents(
    texts: Sequence[str],
    *,
    query: str | None,
    budget: int,
    ranker: Ranker | None = None,
    store: Store | None = None,
    encoding: str = DEFAULT_ENCODING,
) -> CompressedDocuments:
    """Fit `texts`, the best first, into `budget` tokens together.

    Sentences that clearly answer `query` stay. Where its words say little, and no `ranker` knows better,
    documents stay whole in their order.
    """
    check_options(query, budget, None, store)
    require_int("budget", budget)
    ranking, tokenizer = Ranking(ranker), Tokenizer(encoding)
    if not isinstance(texts, list | tuple):
        raise InputError(f"Expected a list of texts, not {type(texts).__name__}.")
    refuse_oversize(sum(len(text) for text in texts if isinstance(text, str)))
    documents = [ParsedText(text, encoding=encoding) for text in texts]
    wholes = [document.compress() for document in documents]
    warnings = [warning for whole in wholes for warning in whole.warnings]
    shown, refs = [whole.text for whole in wholes], list[str | None]([None] * len(texts))
    if sum(whole.compression_summary.output_tokens for whole in wholes) > budget:
        ledger = Ledger(store) if store else None
        try:
            while True:
                refs = [ledger.put(text) if ledger else None for text in texts]
                cuts = _Cut(documents, wholes, refs, Goal(Query(query, ranking), budget, tokenizer)).texts()
                if ledger is None or ledger.write():
                    break
                if ledger.failure:
                    raise ledger.failure
            refs = [None if cut == whole else ref for cut, whole, ref in zip(cuts, shown, refs, strict=True)]
            shown = cuts
        except StoreError as error:
            refs = [None] * len(texts)
            warnings.append(Notice("store-failed", f"Nothing was cut. {error}"))
    steps = (
        whole.compression[0]
        if text == whole.text
        else Step(
            method="cut", input_tokens=whole.compression[0].input_tokens, output_tokens=tokenizer.count(text)
        )
        for text, whole in zip(shown, wholes, strict=True)
    )
    return CompressedDocuments(
        texts=shown,
        refs=refs,
        compression=tuple(steps),
        warnings=tuple(dict.fromkeys(warnings + ranking.warnings)),
    )


class _Cut:
    def __init__(
        self, documents: list[ParsedText], wholes: list[Compressed], refs: list[str | None], goal: Goal
    ) -> None:
        self._wholes, self._refs, self._goal = wholes, refs, goal
        self._own: list[list[Unit]] = []  # each document's units, as it would number them alone
        self._units: list[Unit] = []
        self._starts: list[int] = []
        self._written: dict[tuple[int, ...], list[str]] = {}  # by the units on show
        for document, whole in zip(documents, wholes, strict=True):
            own = document.split(goal) if whole.text.strip() and whole.kind != "binary" else []
            scores = guarded_scores(own, Query())
            # What the guard keeps, such as how a command ended, comes with any other part of its document.
            guarded = tuple(
                len(self._units) + index for index, score in enumerate(scores) if score >= ESSENTIAL
            )
            self._own.append(own)
            self._starts.append(len(self._units))
            copies = [
                replace(
                    unit,
                    score=score,
                    likelihood=0,
                    unit_type=unit.unit_type._replace(usual_tokens=_ANY_LENGTH),
                )
                for unit, score in zip(own, scores, strict=True)
            ]
            append_units(self._units, copies, needs=guarded[:3], line=1)

    def texts(self) -> list[str]:
        query, units = self._goal.query, self._units
        meaning = query.meaning(units)
        weight = BEST_MATCH * (1.0 if meaning else query.confidence(units))
        scores = []
        for index, (unit, relevance) in enumerate(zip(units, query.blended(units, meaning), strict=True)):
            rank = bisect_right(self._starts, index) - 1
            by_order = (1 + _OWN_SHARE * min(unit.score, 1)) / (1 + _RANK_DECAY * rank)
            scores.append(by_order + weight * relevance if unit.text.strip() else unit.score)
        _, shown, _ = select(units, scores, self._goal.budget, self._goal.tokenizer, write=self._measured)
        return self._written[tuple(shown)]

    def _measured(self, shown: list[int], below: Mapping[int, list[str]]) -> tuple[Form, int]:
        by_document = defaultdict(list)
        for index in shown:
            by_document[bisect_right(self._starts, index) - 1].append(index)
        texts = [""] * len(self._own)
        for rank, indexes in by_document.items():
            own, start, ref = self._own[rank], self._starts[rank], self._refs[rank]
            markers = {
                index - start: lines for index, lines in below.items() if 0 <= index - start < len(own)
            }
            cut = str(render(own, [index - start for index in indexes], markers))
            cut += f"\n{_markers.full_text(ref)}" if ref else ""
            whole = self._wholes[rank]
            is_whole = whole.compression_summary.output_tokens <= self._goal.tokenizer.count(cut)
            texts[rank] = (
                whole.text
                if is_whole or (len(indexes) == len(own) and whole.kind in ("prose", "text"))
                else cut
            )
        self._written[tuple(shown)] = texts
        return Form(texts), sum(self._goal.tokenizer.count_each(texts))
