"""A caller's ranker: asking it, waiting for it, and bringing its scores to the scale of those by words."""

import contextvars
import heapq
import inspect
import math
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from itertools import accumulate
from statistics import median
from typing import SupportsFloat

from tersely._errors import ConfigError
from tersely._report import Notice
from tersely.content._cutting.ranking import bm25
from tersely.content._cutting.units import Unit

Ranker = Callable[[str, list[str]], Iterable[SupportsFloat]]

WAIT_SECONDS = 10.0
_MOST_PASSAGES, _MOST_CHARACTERS = 600, 60_000  # about what a small model reads in that time
_LONGEST_PASSAGE = 1000  # characters
_LONGEST_QUERY = 1000


def require_ranker(ranker: object) -> None:
    if ranker is not None and (not callable(ranker) or inspect.iscoroutinefunction(ranker)):
        raise ConfigError(
            f"ranker must be a plain function from a query and passages to scores, not {ranker!r}."
        )


class Ranking:
    """A ranker's part in one call or request. After a failure it is not asked again."""

    def __init__(self, ranker: Ranker | None) -> None:
        require_ranker(ranker)
        self.warnings: list[Notice] = []
        self._ranker = ranker

    def relevance(self, query: str, units: Sequence[Unit]) -> list[float] | None:
        """From 0, for the middling and worse, to 1 for the best. None if it has no opinion."""
        if self._ranker is None or self.warnings or not query.strip():
            return None
        groups = _passages(query, units)
        if len(groups) < 2:
            return None
        try:
            scores = _scores(self._ranker, query[:_LONGEST_QUERY], list(groups))
        except Exception as error:
            # Only the type of another's error, whose words may quote the text or a key.
            cause = str(error) if isinstance(error, _BadAnswerError) else f"raised {type(error).__name__}"
            self.warnings.append(Notice("ranker-failed", f"The ranker {cause}, so words decided what stays."))
            return None
        middle, best = median(scores), max(scores)
        middle = middle if middle < best else min(scores)
        if middle == best:
            return None
        shares = [0.0] * len(units)
        for indexes, score in zip(groups.values(), scores, strict=True):
            for index in indexes:
                shares[index] = max(score - middle, 0) / (best - middle)
        return shares


def _passages(query: str, units: Sequence[Unit]) -> dict[str, list[int]]:
    """The texts to rank, each with its units' indexes. Of too many, those that are best by words."""
    passages: dict[str, list[int]] = {}
    for index, unit in enumerate(units):
        if any(map(str.isalpha, unit.text)):
            passages.setdefault(unit.text.strip()[:_LONGEST_PASSAGE], []).append(index)
    if len(passages) <= _MOST_PASSAGES and sum(map(len, passages)) <= _MOST_CHARACTERS:
        return passages
    by_words = bm25.relevance(units, query)
    best = heapq.nlargest(_MOST_PASSAGES, passages, key=lambda text: by_words[passages[text][0]])
    sizes = accumulate(map(len, best))
    return {text: passages[text] for text, size in zip(best, sizes, strict=True) if size <= _MOST_CHARACTERS}


class _BadAnswerError(Exception):
    pass


def _scores(ranker: Ranker, query: str, passages: list[str]) -> list[float]:
    answer = Future[list[float]]()

    def ask() -> None:
        try:
            answer.set_result([float(score) for score in ranker(query, passages.copy())])
        except BaseException as error:
            answer.set_exception(error)

    # A daemon, so that a ranker that hangs does not keep the program from ending.
    thread = threading.Thread(target=contextvars.copy_context().run, args=(ask,), daemon=True)
    thread.start()
    thread.join(WAIT_SECONDS)
    if not answer.done():
        raise _BadAnswerError(f"took more than {WAIT_SECONDS:g} seconds")
    scores = answer.result()
    if len(scores) != len(passages) or not all(map(math.isfinite, scores)):
        raise _BadAnswerError(f"did not give a number for each of {len(passages)} passages")
    return scores
