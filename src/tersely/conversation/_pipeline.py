"""Stages in a row."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from tersely._errors import ConfigError
from tersely._report import Notice, Step
from tersely.conversation._pointers import mend
from tersely.conversation._stage import Stage, StageResult, require_stage
from tersely.conversation._stages import ModelStage, StableCompressor
from tersely.conversation._transcript import Transcript
from tersely.conversation._work import Task, Work, arun_work, run_work
from tersely.models import Usage


class Pipeline:
    """Runs stages in order. A pointer whose lines a later stage removes is written out again."""

    def __init__(self, *stages: Stage) -> None:
        for stage in stages:
            require_stage("Each part of a Pipeline", stage)
        self._stages: tuple[Stage, ...] = tuple(
            part for stage in stages for part in (stage._stages if type(stage) is Pipeline else (stage,))
        )

    def process(self, messages: Sequence[Any], *, tools: Any = None, system: Any = None) -> StageResult:
        """`tools` and `system` go to the stages that count the whole request."""
        return run_work(self._work(messages, {"tools": tools, "system": system}))

    async def aprocess(
        self, messages: Sequence[Any], *, tools: Any = None, system: Any = None
    ) -> StageResult:
        return await arun_work(self._work(messages, {"tools": tools, "system": system}))

    def _work(self, messages: Any, request: dict[str, Any]) -> Work[StageResult]:
        steps, warnings, usage = list[Step](), list[Notice](), Usage()
        queue, stable = list(self._stages), list[Stage]()
        while queue:
            stage, before = queue.pop(0), Transcript(messages)
            options = (
                {k: v for k, v in request.items() if v} if isinstance(stage, ModelStage | Pipeline) else {}
            )
            given = before.edited([])  # a copy, since a stage of the caller's own might change it
            [result] = yield [
                Task(partial(stage.process, given, **options), partial(stage.aprocess, given, **options))
            ]
            if not hasattr(result, "messages"):
                name, kind = type(stage).__name__, type(result).__name__
                raise ConfigError(f"{name}.process must return a StageResult, not {kind}.")
            messages, restored = mend(before, result.messages)
            # Each stage reports the expansions that it sees, but they were paid for once.
            is_counted = any(step.method == "expand" for step in steps)
            steps += [s for s in getattr(result, "compression", ()) if s.method != "expand" or not is_counted]
            steps += restored
            warnings += getattr(result, "warnings", ())
            usage += getattr(result, "usage", Usage())
            if isinstance(stage, StableCompressor):
                stable += [stage] * (stage not in stable)
            elif restored or _has_changed(before, messages):
                # Settle what was left or written out now. Otherwise the next request would edit it.
                queue[:0] = stable
        return StageResult(
            messages=list(messages) if isinstance(messages, list | tuple) else messages,
            compression=tuple(steps),
            warnings=tuple(dict.fromkeys(warnings)),
            usage=usage,
        )


def _has_changed(before: Transcript, messages: Any) -> bool:
    return bool(before.views) and list(before.messages) != list(messages)
