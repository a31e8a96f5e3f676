"""What the two stages that measure a whole request, and may ask a model for summaries, have in common."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import Any, Self

from tersely._tokens import MESSAGE_TOKENS, Tokenizer
from tersely.conversation._cache import Cache, digest
from tersely.conversation._stage import StageResult
from tersely.conversation._summary import Summaries
from tersely.conversation._transcript import Transcript
from tersely.conversation._wire import View, as_json
from tersely.conversation._work import Task, Work, arun_work, catching, run_work
from tersely.models import Model, require_model
from tersely.store import Store, require_store

_MEDIA_TOKENS = 800  # about what providers charge for one image, whatever its bytes
_MAX_REPLY_TOKENS = 2048
_COUNT_CACHE = 20_000_000  # 100,000 counts


class ModelStage(ABC):
    _max_concurrency = 1

    def __init__(self, model: Model | None, store: Store | None) -> None:
        if model is not None:
            require_model(model)
        if store is not None:
            require_store(store)
        self._model = model
        self.store = store
        self._summaries = Summaries(store)
        self._counts = Cache[int](_COUNT_CACHE)

    def process(self, messages: Sequence[Any], *, tools: Any = None, system: Any = None) -> StageResult:
        """`tools` and `system` are the parts of the request outside `messages`. They are only counted."""
        return run_work(self._start(messages, tools, system), self._max_concurrency)

    async def aprocess(
        self, messages: Sequence[Any], *, tools: Any = None, system: Any = None
    ) -> StageResult:
        return await arun_work(self._start(messages, tools, system), self._max_concurrency)

    @abstractmethod
    def _work(self, transcript: Transcript, fixed_tokens: int) -> Work[StageResult]: ...

    def _start(self, messages: Sequence[Any], *others: Any) -> Work[StageResult]:
        fixed_tokens = sum(self._count(as_json(other)) for other in others if other)
        return (yield from self._work(Transcript(messages), fixed_tokens))

    def _with_defaults(self, model: Model, store: Store | None) -> Self:
        """A copy that falls back on an agent's model and store. The caller's own stage stays as it is."""
        stage = copy.copy(self)
        stage._model = self._model or model
        if self.store is None and store is not None:
            stage.store, stage._summaries = store, Summaries(store)
        return stage

    def _count(self, text: str) -> int:
        if not text:
            return 0
        key = digest(text)
        return self._counts.get(key) or self._counts.add(key, Tokenizer().count(text))

    def _size(self, view: View) -> int:
        texts = [view.text, view.thinking, *view.result_texts]
        texts += [f"{call.name} {call.arguments}" for call in view.calls]
        overhead = MESSAGE_TOKENS * max(1, len(view.calls) + len(view.results)) + _MEDIA_TOKENS * view.media
        return sum(map(self._count, texts)) + overhead


def ask(model: Model, instructions: str, text: str) -> Task:
    """A task whose value is the model's reply, or the error that stood in its way."""
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": text}]
    options: dict[str, Any] = {"max_tokens": _MAX_REPLY_TOKENS, "temperature": 0}
    return catching(
        Task(partial(model.complete, messages, **options), partial(model.acomplete, messages, **options))
    )
