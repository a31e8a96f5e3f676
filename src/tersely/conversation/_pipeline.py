"""Stages in a row."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from tersely._report import Notice, Step
from tersely.conversation._mend import mend
from tersely.conversation._stable import StableCompressor
from tersely.conversation._stage import Stage, StageResult, require_stage
from tersely.conversation._transcript import Transcript
from tersely.conversation._work import Task, Work, arun_work, run_work
from tersely.models import Usage


class Pipeline:
    """Runs stages in order. A pointer whose lines a later stage removes is written out again."""

    def __init__(self, *stages: Stage) -> None:
        for stage in stages:
            require_stage("Each part of a Pipeline", stage)
        self.stages = stages

    def process(self, messages: Sequence[Any]) -> StageResult:
        return run_work(self._work(messages))

    async def aprocess(self, messages: Sequence[Any]) -> StageResult:
        return await arun_work(self._work(messages))

    def _work(self, messages: Any) -> Work[StageResult]:
        steps, warnings, usage = list[Step](), list[Notice](), Usage()
        queue, done = list(self.stages), list[Stage]()
        counts_expansions = True
        messages = Transcript(messages).edited([])
        while queue:
            stage = queue.pop(0)
            [result] = yield [Task(partial(stage.process, messages), partial(stage.aprocess, messages))]
            kept, restored = mend(Transcript(messages), result.messages)
            # Each stage reports the expansions that it sees, but they were paid for once.
            own = [
                step
                for step in getattr(result, "compression", ())
                if counts_expansions or step.method != "expand"
            ]
            counts_expansions &= all(step.method != "expand" for step in own)
            steps += [*own, *restored]
            warnings += getattr(result, "warnings", ())
            usage += getattr(result, "usage", Usage())
            if isinstance(kept, list) and len(kept) != len(messages):
                # Settle the shortened history now. Otherwise the next request would edit it again.
                queue[:0] = [earlier for earlier in done if isinstance(earlier, StableCompressor)]
            done.append(stage)
            messages = kept
        return StageResult(
            messages=messages, compression=tuple(steps), warnings=tuple(dict.fromkeys(warnings)), usage=usage
        )
