"""What the two stages that measure a whole request, and may ask a model for summaries, have in common."""

import copy
from abc import abstractmethod
from dataclasses import replace
from functools import partial
from typing import Any, Self

from tersely._report import Notice
from tersely._tokens import MESSAGE_TOKENS, Tokenizer
from tersely.content import Ranker, Ranking, require_ranker
from tersely.conversation._cache import Cache, digest
from tersely.conversation._images import media_tokens
from tersely.conversation._request import Request
from tersely.conversation._stage import RequestStage, StageResult
from tersely.conversation._summary.cache import Summaries, SummaryCache
from tersely.conversation._wire.base import View, as_json
from tersely.conversation._wire.tools import shown_tools
from tersely.conversation._work import Task, Work, catching
from tersely.models import Model, require_model
from tersely.store import Store, require_store

_MAX_REPLY_TOKENS = 2048
_SUMMARY_CACHE = 16_000_000  # characters
_COUNT_CACHE = 20_000_000  # 100,000 counts


class ModelStage(RequestStage):
    def __init__(self, model: Model | None, store: Store | None, ranker: Ranker | None) -> None:
        require_ranker(ranker)
        self._ranker = ranker
        if model is not None:
            require_model(model)
        if store is not None:
            require_store(store)
        self._model = model
        self._serves = ""  # in an agent, the model that gets the requests
        self.store = store
        self._summaries = SummaryCache(_SUMMARY_CACHE)
        self._counts = Cache[int](_COUNT_CACHE)

    def _work(self, request: Request) -> Work[StageResult]:
        fixed_tokens = sum(
            self._count(as_json(other)) for other in (shown_tools(request.tools), request.system) if other
        )
        request = request if request.model or not self._serves else replace(request, model=self._serves)
        summaries = Summaries(self._summaries, self.store, request.faults_of(self.store))
        ranking = Ranking(self._ranker)
        result = yield from self._work_within(request, fixed_tokens, summaries, ranking)
        summaries.renew(request.transcript.refs() if self.store else ())
        failures = (
            Notice("store-failed", f"Nothing new was removed. {fault}") for fault in summaries.faults[:1]
        )
        return replace(result, warnings=(*result.warnings, *ranking.warnings, *failures))

    @abstractmethod
    def _work_within(
        self, request: Request, fixed_tokens: int, summaries: Summaries, ranking: Ranking
    ) -> Work[StageResult]:
        """`fixed_tokens` are those of the request outside its messages."""

    def _with_defaults(self, model: Model, store: Store | None) -> Self:
        """A copy that falls back on an agent's model and store. The caller's own stage stays as it is."""
        stage = copy.copy(self)
        stage._model, stage._serves = self._model or model, model.name
        if self.store is None and store is not None:
            stage.store, stage._summaries = store, SummaryCache(_SUMMARY_CACHE)
        return stage

    def _count(self, text: str) -> int:
        if not text:
            return 0
        key = digest(text)
        return self._counts.get(key) or self._counts.add(key, Tokenizer().count(text))

    def _size(self, view: View, request: Request) -> int:
        texts = [view.text, view.thinking, *view.result_texts]
        texts += [f"{call.name} {call.arguments}" for call in view.calls]
        overhead = MESSAGE_TOKENS * max(1, len(view.calls) + len(view.results))
        media = sum(media_tokens(part, request.transcript.wire.name, request.model) for part in view.media)
        return sum(map(self._count, texts)) + overhead + media


def ask(model: Model, instructions: str, text: str) -> Task:
    """A task whose value is the model's reply, or the error that stood in its way."""
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": text}]
    options: dict[str, Any] = {"max_tokens": _MAX_REPLY_TOKENS, "temperature": 0}
    return catching(
        Task(partial(model.complete, messages, **options), partial(model.acomplete, messages, **options))
    )
