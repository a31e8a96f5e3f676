"""One walk of StableCompressor over the results of one request.

What a result becomes follows from its own text and call, the messages before that call, and what the
earlier results became. Nothing else has a say, which is why every process sends the same bytes.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tersely._errors import InputError, StoreError
from tersely._report import Notice, Step
from tersely._tokens import Tokenizer
from tersely.content import compress
from tersely.conversation._cache import Cache, digest
from tersely.conversation._expand_tool import is_expand_call
from tersely.conversation._pointers import Seen, Shown, written_out
from tersely.conversation._result_summary import is_summary
from tersely.conversation._source_reads import is_source_read
from tersely.conversation._summaries import save_if_pruned
from tersely.conversation._wire import Call
from tersely.store import Store

SMALLEST_BUDGET = 50
_TOO_SHORT = 40  # characters: nothing to gain
_MOST_POINTERS_IN_A_ROW = 2


class Part(NamedTuple):
    """What one text of a result became."""

    shown: Shown
    step: Step | None = None
    ref: str | None = None
    meaning: bytes = b""  # if it holds pointers: the digest of the text that they stand for
    warnings: tuple[Notice, ...] = ()


class Outcome(NamedTuple):
    parts: tuple[Part, ...]
    history: bytes  # the digest of all that the results have shown, up to and with this one


class _LastTime(NamedTuple):
    """A call whose last answer held pointers."""

    meanings: frozenset[bytes]
    times: int


class Pass:
    def __init__(
        self,
        cache: Cache[Outcome],
        store: Store | None,
        budget: int,
        excluded: frozenset[str],
        *,
        points: bool,
    ) -> None:
        self.steps: list[Step] = []
        self.warnings: list[Notice] = []
        self._cache = cache
        self._store = store
        self._budget = budget
        self._excluded = excluded
        self._points = points
        self._is_store_down = False
        self.forget()

    def forget(self) -> None:
        """Start again as if nothing had been shown."""
        self._history = digest(
            repr((self._store is None, self._budget, self._points, sorted(self._excluded)))
        )
        self._seen = Seen()
        self._pointed: dict[tuple[str, str], _LastTime] = {}
        self._previous: tuple[str, str] | None = None

    def next(self, texts: Sequence[str], call: Call | None, find_query: Callable[[], str]) -> list[str]:
        """Return what the next result's texts become."""
        request = (call.name, call.arguments) if call else ("", "")
        # A character is at most four tokens, so most results need neither a query nor a count.
        may_cut = self._store is not None and 4 * sum(map(len, texts)) > self._budget
        query = find_query() if may_cut else ""
        key = digest(*request, query, *texts, after=self._history)
        if outcome := self._cache.get(key):
            for text, part in zip(texts, outcome.parts, strict=True):
                self._seen.add(part.shown)
                if part.ref:
                    self._keep_stored(part.ref, text)
        else:
            parts = self._shrink_all(texts, call, query, may_cut)
            sent = [part.shown.text for part in parts]
            outcome = Outcome(parts, digest(*request, *sent, after=self._history))
            self._cache.add(key, outcome, sum(map(len, sent)))
        self._record(request, outcome)
        return [part.shown.text for part in outcome.parts]

    def _record(self, request: tuple[str, str], outcome: Outcome) -> None:
        self._history, self._previous = outcome.history, request
        last = self._pointed.pop(request, None)
        meanings = []
        for part in outcome.parts:
            if part.step:
                self.steps.append(part.step)
            if part.meaning:
                meanings.append(part.meaning)
            for warning in part.warnings:
                self._warn(warning)
        if meanings:
            self._pointed[request] = _LastTime(frozenset(meanings), last.times + 1 if last else 1)

    def _shrink_all(
        self, texts: Sequence[str], call: Call | None, query: str, may_cut: bool
    ) -> tuple[Part, ...]:
        sizes = Tokenizer().count_each(texts)
        budget = _share(sizes, self._budget) if may_cut else None
        parts = []
        for text, size in zip(texts, sizes, strict=True):
            try:
                part = self._shrink(text, size, call, query, budget)
            except InputError as error:
                part = Part(Shown(text, call), warnings=(Notice("compression-failed", str(error)),))
            self._seen.add(part.shown)
            parts.append(part)
        return tuple(parts)

    def _shrink(self, text: str, size: int, call: Call | None, query: str, budget: int | None) -> Part:
        if is_expand_call(call):  # the cost of getting something back counts against the saving
            return Part(Shown(text, call), Step(method="expand", input_tokens=0, output_tokens=size))
        if len(text) < _TOO_SHORT or (call and call.name in self._excluded) or is_summary(text):
            return Part(Shown(text, call))
        if targets := list(self._seen.targets(text)):  # this stage's own output
            return Part(Shown(text, call), meaning=digest(written_out(text, targets)))

        is_source = is_source_read(call, text)
        lossless = None if is_source else compress(text)
        form = lossless.text if lossless else text
        last = self._pointed.get((call.name, call.arguments)) if call else None
        if last and digest(form) in last.meanings:
            return Part(Shown(text, call))
        insists = bool(
            last and call and (self._previous == call[1:] or last.times >= _MOST_POINTERS_IN_A_ROW)
        )
        points = self._points and not insists
        sent = self._seen.point(form) if points else form
        new_size = size if sent == text else Tokenizer().count(sent)

        method, ref, warnings = "lossless", None, lossless.warnings if lossless else ()
        if budget is not None and new_size > budget and not is_source:
            cut = compress(text, query=query or None, budget=budget, store=self._store)
            warnings = cut.warnings
            if cut.ref or (cut.lossless and cut.text != text):
                method, ref, form = "cut", cut.ref, cut.text
                sent = self._seen.point(form) if points else form
                new_size = Tokenizer().count(sent)
        if new_size >= size:
            return Part(Shown(text, call), warnings=warnings)
        if sent != form and not ref:
            method = "pointers"
        step = Step(method=method, input_tokens=size, output_tokens=new_size)
        return Part(Shown(sent, call), step, ref, digest(form) if sent != form else b"", warnings)

    def _keep_stored(self, ref: str, original: str) -> None:
        if self._store is None or self._is_store_down:
            return
        try:
            save_if_pruned(self._store, ref, original)
        except StoreError as error:
            # The model has seen these bytes. Others would cost the cache, and may fail the request.
            self._is_store_down = True
            self._warn(Notice("store-failed", f"Earlier cuts cannot be expanded for now. {error}"))

    def _warn(self, warning: Notice) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)


def _share(sizes: Sequence[int], budget: int) -> int:
    """The budget for each text of a result: small texts stay whole, and large ones share the rest."""
    for done, size in enumerate(sorted(sizes)):
        if size > (share := budget // (len(sizes) - done)):
            return max(share, SMALLEST_BUDGET)
        budget -= size
    return max(sizes, default=0)
