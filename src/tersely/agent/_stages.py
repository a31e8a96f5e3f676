"""The caller's stages as one run uses them, around the hook that comes before each call of the model."""

import copy
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from tersely._report import Notice, Step
from tersely.conversation import (
    CompressionManager,
    ContextCompactor,
    ModelStage,
    Pipeline,
    Request,
    StableCompressor,
    Stage,
    Transcript,
    Work,
    mend_ahead,
    stores_in,
)
from tersely.models import Model, Usage
from tersely.store import Store

Hook = Callable[[list[Any]], Work[list[Any]]]


class Stages:
    """Each gets the agent's model if it has none. A manager without a store gets `own_store`."""

    def __init__(self, stages: Sequence[Stage], model: Model, own_store: Store) -> None:
        self._all = [
            stage._with_defaults(model, own_store if isinstance(stage, CompressionManager) else None)
            if isinstance(stage, ModelStage)
            else stage
            for stage in Pipeline(*stages)._stages
        ]
        self.stores = stores_in(Pipeline(*self._all))
        self._stable = [stage for stage in self._all if isinstance(stage, StableCompressor)]
        has_compactor = any(isinstance(stage, ContextCompactor) for stage in self._all)
        self._drafts = [stage._draft() for stage in self._stable if has_compactor]
        self._repeated = Counter[Step]()
        self.steps: list[Step] = []
        self.warnings: list[Notice] = []
        self.usage = Usage()

    def prepare(
        self, history: list[Any], tools: list[Any], hook: Hook | None
    ) -> Work[tuple[list[Any], list[Any]]]:
        """Return the history to go on with, and the messages to send.

        A hook sees results as their tools returned them, so that a mask on secrets finds them. They are
        shrunk after it, and the history keeps what the hook returned.
        """
        if hook is None:
            history = yield from self._run(self._all, Request(history, tools))
            return history, history
        for stage in self._all:
            request = Request(history, tools)
            if isinstance(stage, ContextCompactor):
                draft = yield from Pipeline(*self._drafts)._work(request)
                request = replace(request, as_sent=draft.messages)
            if stage not in self._stable:
                history = yield from self._run([stage], request)
        history = yield from self._hooked(history, hook)
        compactors = [stage for stage in self._all if isinstance(stage, ContextCompactor)]
        sent = yield from self._run([*self._stable, *compactors], Request(history, tools), repeats=True)
        return history, sent

    def _hooked(self, history: list[Any], hook: Hook) -> Work[list[Any]]:
        """An earlier run's history may hold pointers. Lines that are written out go through the hook too."""
        returned = yield from hook(copy.deepcopy(history))
        while True:
            history, restored = mend_ahead(Transcript(history), returned)
            if not restored:
                return returned
            self.steps += restored
            returned = yield from hook(copy.deepcopy(history))

    def _run(self, stages: Sequence[Stage], request: Request, *, repeats: bool = False) -> Work[list[Any]]:
        """repeats: the same results come to these stages with each request, but are saved on only once."""
        result = yield from Pipeline(*stages)._work(request)
        steps = Counter(
            step for step in result.compression if step.method != "expand"
        )  # the agent counts these
        self.steps += (steps - self._repeated if repeats else steps).elements()
        if repeats:
            self._repeated = steps
        self.warnings += result.warnings
        self.usage += result.usage
        return result.messages
