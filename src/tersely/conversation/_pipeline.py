"""Stages in a row."""

from dataclasses import replace
from typing import Any

from tersely._report import Notice, Step
from tersely.conversation._pointers import mend
from tersely.conversation._request import Request
from tersely.conversation._stage import RequestStage, Stage, StageResult, as_stage, require_stage
from tersely.conversation._stages import StableCompressor
from tersely.conversation._transcript import Transcript
from tersely.conversation._work import Work, task_of
from tersely.models import Usage
from tersely.store import Store


class Pipeline(RequestStage):
    """Runs stages in order. A pointer whose lines a later stage removes is written out again."""

    def __init__(self, *stages: Stage) -> None:
        for stage in stages:
            require_stage("Each part of a Pipeline", stage)
        self._stages: tuple[Stage, ...] = tuple(
            part for stage in stages for part in (stage._stages if type(stage) is Pipeline else (stage,))
        )

    def _stores(self) -> list[Store]:
        return [store for stage in self._stages for store in as_stage(stage)._stores()]

    def _work(self, request: Request) -> Work[StageResult]:
        steps, warnings, usage = list[Step](), list[Notice](), Usage()
        queue, stable, messages = list(self._stages), list[Stage](), request.messages
        while queue:
            stage, request = queue.pop(0), replace(request, messages=messages)
            runner, before = as_stage(stage), request.transcript
            [result] = yield [task_of(runner._work(request), runner._max_concurrency)]
            messages, restored = mend(before, result.messages)
            # Each stage reports the expansions that it sees, but they were paid for once.
            is_counted = any(step.method == "expand" for step in steps)
            steps += [step for step in result.compression if step.method != "expand" or not is_counted]
            steps += restored
            warnings += result.warnings
            usage += result.usage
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
