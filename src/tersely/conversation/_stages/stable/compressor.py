"""The stage that shrinks each result once, before the model first sees it."""

from collections.abc import Mapping, Sequence

from tersely._errors import ConfigError, require_int
from tersely._report import Notice
from tersely.content import Ranker, require_ranker
from tersely.conversation._cache import Cache
from tersely.conversation._request import Request
from tersely.conversation._stage import RequestStage, StageResult, tool_names
from tersely.conversation._stages.stable.rules import SMALLEST_BUDGET, Options
from tersely.conversation._stages.stable.walk import Outcome, Walk
from tersely.conversation._work import Work
from tersely.store import Ledger, MemoryStore, Store, require_store

_CACHE_BYTES = 128_000_000
_THREAD_CACHE_BYTES = 20_000_000  # 100,000 calls
_UNKNOWN_TOOL = Notice(
    "unknown-tool",
    "The provider keeps this conversation, so results do not name their tools and exclude_tools "
    "cannot pick among them. The request was sent as it was.",
)


class StableCompressor(RequestStage):
    """Compresses tool results so that each request extends the one before, byte for byte.

    Without a store nothing is lost. With one, large results are also cut if the model has the expand tool,
    and what was sent is recorded, so that it stays the same under other options and later releases.
    One instance can serve any number of threads and conversations.
    """

    def __init__(
        self,
        store: Store | None = None,
        *,
        result_budget: int | None = None,
        exclude_tools: Sequence[str] = (),
        tool_budgets: Mapping[str, int] | None = None,
        only_new: bool = False,
        record: bool = True,
        ranker: Ranker | None = None,
    ) -> None:
        if store is not None:
            require_store(store)
        if result_budget is not None:
            require_int("result_budget", result_budget, SMALLEST_BUDGET)
        budgets = {} if tool_budgets is None else tool_budgets
        if not isinstance(budgets, Mapping) or not all(isinstance(name, str) for name in budgets):
            raise ConfigError(f"tool_budgets must map tool names to tokens, not {tool_budgets!r}.")
        for name, budget in budgets.items():
            require_int(f"tool_budgets[{name!r}]", budget, SMALLEST_BUDGET)
        if only_new and (store is None or not record):
            raise ConfigError(
                "only_new needs a store and record=True, to tell which results were compressed."
            )
        require_ranker(ranker)
        self.store = store
        self._options = Options(
            result_budget, dict(budgets), tool_names(exclude_tools), only_new, record, ranker
        )
        self._cache = Cache[Outcome](_CACHE_BYTES)
        self._threads = Cache[bool](_THREAD_CACHE_BYTES)  # the IDs of the calls that were answered in one

    def _draft(self) -> "StableCompressor":
        """One that shrinks alike and keeps nothing, for text that has yet to be cleared of secrets."""
        draft = StableCompressor(self.store and MemoryStore())
        draft._options = self._options._replace(only_new=False, record=False, ranker=None)
        return draft

    def _work(self, request: Request) -> Work[StageResult]:
        yield from ()  # it waits for no model
        transcript = request.transcript
        if request.is_thread:
            for answer in transcript.answers:
                self._threads.add(answer.result.call_id.encode(errors="replace"), True)
        if self._options.excluded and request.is_continued:
            return StageResult(messages=transcript.edited([]), warnings=(_UNKNOWN_TOOL,))
        ledger = Ledger(self.store, next(iter(request.faults_of(self.store)), None)) if self.store else None
        while True:
            walk = Walk(request, self._options, self._cache, ledger, self._threads)
            edits = walk.edits()
            # A marker must not name an original that could not be saved.
            if ledger is None or ledger.write():
                break
        if ledger and ledger.failure:
            request.faults_of(self.store).append(ledger.failure)
        walk.keep()
        for answer, texts in edits:
            if texts != answer.result.texts:
                request.originals[answer.result.call_id, *texts] = answer.result.texts
        return StageResult(
            messages=transcript.edited(edits),
            compression=tuple(walk.steps),
            warnings=(*transcript.warnings, *walk.warnings),
        )
