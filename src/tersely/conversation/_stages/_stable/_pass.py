"""One walk of StableCompressor over the results of one request.

What a result becomes follows from its own text and call, the messages before that call, and what the
earlier results became. Nothing else has a say, which is why every process sends the same bytes.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tersely._errors import InputError, StoreError
from tersely._markers import is_summary
from tersely._report import Notice, Step
from tersely._tokens import Tokenizer
from tersely.content import compress, is_source
from tersely.conversation._cache import Cache, digest
from tersely.conversation._expand_tool import is_expand_call
from tersely.conversation._pointers import Seen, Shown, written_out
from tersely.conversation._stages._stable._reads import asks_for_source
from tersely.conversation._summary import save_if_pruned
from tersely.conversation._wire import Call
from tersely.store import Store

SMALLEST_BUDGET = 50
_TOO_SHORT = 40  # characters: nothing to gain
_MOST_POINTERS_IN_A_ROW = 4
_SOON = 3  # results, within which asking again for the same text counts as insisting


class Part(NamedTuple):
    """What one text of a result became."""

    text: str
    step: Step | None = None
    ref: str | None = None
    meaning: bytes = b""  # if it holds pointers: the digest of the text that they stand for
    warnings: tuple[Notice, ...] = ()


class Outcome(NamedTuple):
    parts: tuple[Part, ...]
    shown: tuple[Shown, ...]
    history: bytes  # the digest of all that the results have shown, up to and with this one


class _LastTime(NamedTuple):
    """A call whose last answer held pointers."""

    meanings: frozenset[bytes]
    times: int
    number: int  # of that result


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
        self._results = 0

    def next(self, texts: Sequence[str], call: Call | None, find_query: Callable[[], str]) -> list[str]:
        """Return what the next result's texts become."""
        request = _request(call)
        # A character is at most four tokens, so most results need neither a query nor a count.
        may_cut = self._store is not None and 4 * sum(map(len, texts)) > self._budget
        query = find_query() if may_cut else ""
        key = digest(*request, query, *texts, after=self._history)
        if outcome := self._cache.get(key):
            for text, part, shown in zip(texts, outcome.parts, outcome.shown, strict=True):
                self._seen.add(shown)
                if part.ref:
                    self._keep_stored(part.ref, text)
        else:
            parts, shown_now = self._shrink_all(texts, call, query, may_cut)
            sent = [part.text for part in parts]
            outcome = Outcome(parts, shown_now, digest(*request, *sent, after=self._history))
            self._cache.add(key, outcome, sum(shown.weight for shown in shown_now))
        self._record(request, outcome)
        return [part.text for part in outcome.parts]

    def _record(self, request: tuple[str, str], outcome: Outcome) -> None:
        self._history = outcome.history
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
            self._pointed[request] = _LastTime(
                frozenset(meanings), last.times + 1 if last else 1, self._results
            )
        self._results += 1

    def _shrink_all(
        self, texts: Sequence[str], call: Call | None, query: str, may_cut: bool
    ) -> tuple[tuple[Part, ...], tuple[Shown, ...]]:
        sizes = Tokenizer().count_each(texts)
        budget = _share(sizes, self._budget) if may_cut else None
        parts, shown = [], []
        for text, size in zip(texts, sizes, strict=True):
            try:
                part = self._shrink(text, size, call, query, budget)
            except InputError as error:
                part = Part(text, warnings=(Notice("compression-failed", str(error)),))
            shown.append(self._seen.show(part.text, call)[0])
            parts.append(part)
        return tuple(parts), tuple(shown)

    def _shrink(self, text: str, size: int, call: Call | None, query: str, budget: int | None) -> Part:
        if is_expand_call(call):  # the cost of getting something back counts against the saving
            return Part(text, Step(method="expand", input_tokens=0, output_tokens=size))
        if len(text) < _TOO_SHORT or (call and call.name in self._excluded) or is_summary(text):
            return Part(text)
        if targets := self._seen.targets(text):  # this stage's own output
            return Part(text, meaning=digest(written_out(text, targets)))

        lossless = None if asks_for_source(call) else compress(text)
        is_large = budget is not None and size > budget
        if lossless and (is_large or lossless.text != text) and is_source(text):
            lossless = None
        form = lossless.text if lossless else text
        if self._insists(call, form):
            if digest(form) in self._pointed[_request(call)].meanings:
                budget = None  # the pointers stood for all of it, so all of it is owed
            sent = form = form if lossless and lossless.kind == "json" else text
        else:
            sent = self._with_pointers(form, call)
        new_size = size if sent == text else Tokenizer().count(sent)

        method, ref, warnings = "lossless", None, lossless.warnings if lossless else ()
        if budget is not None and new_size > budget and lossless:
            cut = compress(text, query=query or None, budget=budget, store=self._store)
            warnings = cut.warnings
            if cut.ref or (cut.lossless and cut.text != text):
                method, ref, form = "cut", cut.ref, cut.text
                sent = form if self._insists(call, form) else self._with_pointers(form, call)
                new_size = Tokenizer().count(sent)
        if new_size >= size:
            return Part(text, warnings=warnings)
        if sent != form and not ref:
            method = "pointers"
        step = Step(method=method, input_tokens=size, output_tokens=new_size)
        return Part(sent, step, ref, digest(form) if sent != form else b"", warnings)

    def _with_pointers(self, form: str, call: Call | None) -> str:
        return self._seen.point(form, call) if self._points else form

    def _insists(self, call: Call | None, form: str) -> bool:
        """Whether the model, given pointers in answer to this call, seems not to have followed them."""
        if call is None or (last := self._pointed.get(_request(call))) is None:
            return False
        soon = _SOON if digest(form) in last.meanings else 1
        return self._results - last.number <= soon or last.times >= _MOST_POINTERS_IN_A_ROW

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


def _request(call: Call | None) -> tuple[str, str]:
    return (call.name, call.arguments) if call else ("", "")


def _share(sizes: Sequence[int], budget: int) -> int:
    """The budget for each text of a result: small texts stay whole, and large ones share the rest."""
    for done, size in enumerate(sorted(sizes)):
        if size > (share := budget // (len(sizes) - done)):
            return max(share, SMALLEST_BUDGET)
        budget -= size
    return max(sizes, default=0)
