"""Stages in a row."""

from dataclasses import replace
from typing import Any

from tersely._report import Notice, Step
from tersely.conversation._pointers.restore import mend, mend_ahead
from tersely.conversation._request import Request
from tersely.conversation._stage import RequestStage, Stage, StageResult, as_stage, require_stage
from tersely.conversation._stages.stable.compressor import StableCompressor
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
            before = request.transcript
            result = yield from _with_true_pointers(stage, request)
            messages = result.messages
            # Each stage reports the expansions that it sees, but they were paid for once.
            is_counted = any(step.method == "expand" for step in steps)
            steps += [step for step in result.compression if step.method != "expand" or not is_counted]
            warnings += result.warnings
            usage += result.usage
            if isinstance(stage, StableCompressor):
                stable += [stage] * (stage not in stable)
            elif _has_changed(before, messages):
                # Settle what was left or written out now. Otherwise the next request would edit it.
                queue[:0] = stable
        return StageResult(
            messages=list(messages) if isinstance(messages, list | tuple) else messages,
            compression=tuple(steps),
            warnings=tuple(dict.fromkeys(warnings)),
            usage=usage,
        )


def _with_true_pointers(stage: Stage, request: Request) -> Work[StageResult]:
    """Lines that are written out again go through the stage too, since it may be there to hide secrets."""
    result = yield from _run(stage, request)
    messages, ahead = mend_ahead(request.transcript, result.messages)
    if not ahead:
        return result
    again = yield from _run(stage, request := replace(request, messages=messages))
    messages, restored = mend(request.transcript, again.messages)
    steps = (*ahead, *again.compression, *restored)
    return replace(again, messages=messages, compression=steps, usage=result.usage + again.usage)


def _run(stage: Stage, request: Request) -> Work[StageResult]:
    runner = as_stage(stage)
    results: list[StageResult] = yield [task_of(runner._work(request), runner._max_concurrency)]
    return results[0]


def _has_changed(before: Transcript, messages: Any) -> bool:
    return bool(before.views) and list(before.messages) != list(messages)
