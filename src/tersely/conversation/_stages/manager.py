"""The stage that has a model summarise tool results, in batches, once they have been read."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from tersely._errors import ConfigError, StoreError, require_int
from tersely._markers import is_summary
from tersely._report import Notice, Step
from tersely.content import Ranker, Ranking
from tersely.conversation._cache import Cache, digest
from tersely.conversation._expand_tool import is_expand_call
from tersely.conversation._pointers.restore import in_full, mend
from tersely.conversation._request import Request
from tersely.conversation._stage import StageResult, tool_names
from tersely.conversation._stages.model_stage import ModelStage, ask
from tersely.conversation._summary.cache import Summaries
from tersely.conversation._summary.writing import INSTRUCTIONS, Original
from tersely.conversation._transcript import Answer, Queries
from tersely.conversation._work import Work
from tersely.models import Model, Reply, Usage
from tersely.store import Store

_SHORT_RESULT = 200  # characters
_ATTEMPTS = 3  # failed calls for one result, over all requests
_FAILURE_CACHE = 2_000_000  # 10,000 results
_SIGNED = Notice(
    "signed-thinking",
    "Results ahead of signed thinking were not summarised, since the provider would refuse the request. "
    "StableCompressor shrinks results before they are signed over.",
)


class CompressionManager(ModelStage):
    """Summarises tool results once `compress_after` have gathered or the request exceeds `token_limit`.

    Every summary is checked against its source; local compression stands in for one that fails, and for
    all of them if there is no model. This edits messages that were already sent.
    """

    def __init__(
        self,
        *,
        compress_after: int | None = 3,
        token_limit: int | None = None,
        model: Model | None = None,
        instructions: str | None = None,
        store: Store | None = None,
        exclude_tools: Sequence[str] = (),
        max_concurrency: int = 4,
        ranker: Ranker | None = None,
    ) -> None:
        super().__init__(model, store, ranker)
        for name, limit in (("compress_after", compress_after), ("token_limit", token_limit)):
            if limit is not None:
                require_int(name, limit)
        if compress_after is None and token_limit is None:
            raise ConfigError(
                "Give compress_after or token_limit: with neither, nothing would be compressed."
            )
        if instructions is not None and not (isinstance(instructions, str) and instructions.strip()):
            raise ConfigError(f"instructions must be a non-empty string, not {instructions!r}.")
        require_int("max_concurrency", max_concurrency)
        self._compress_after = compress_after
        self._token_limit = token_limit
        self._instructions = instructions or INSTRUCTIONS
        self._exclude_tools = tool_names(exclude_tools)
        self._max_concurrency = max_concurrency
        self._failures = Cache[list[str]](_FAILURE_CACHE)

    def _work_within(
        self, request: Request, fixed_tokens: int, summaries: Summaries, ranking: Ranking
    ) -> Work[StageResult]:
        """Live through the history again, request by request, and act wherever a trigger was met."""
        run = _Summarising(self, request, summaries, ranking)
        transcript = request.transcript
        views, answers = transcript.views, transcript.answers
        size, start, last_reply = fixed_tokens, 0, -1
        arrived = read = 0  # how many results the request holds, and how many the model has answered to
        counted, is_mid_batch = 0, False  # `counted` results had arrived at the last edit
        due: list[int] = []  # for each result that is to be summarised, the request that first asked for it

        def batch(count: int) -> bool:
            is_edit = count > len(due)
            due.extend([end] * (count - len(due)))
            return is_edit

        for end in transcript.requests():
            last_reply = max([last_reply, *(i for i in range(start, end) if views[i].role == "assistant")])
            while arrived < len(answers) and answers[arrived].position < end:
                arrived += 1
            while read < arrived and answers[read].position < last_reply:
                read += 1
            has_gathered = bool(self._compress_after and arrived - counted >= self._compress_after)
            is_turn_over = last_reply >= 0 and not views[last_reply].calls
            # The first batch is completed when its turn ends: a short conversation has no second.
            is_first = has_gathered and not due
            if (has_gathered or (is_mid_batch and is_turn_over)) and batch(read):
                counted = arrived
            is_mid_batch = (is_first or (is_mid_batch and not has_gathered)) and not is_turn_over
            if self._token_limit:
                size += sum(self._size(view, request) for view in views[start:end])
                # Unread results are summarised only when nothing else brings the request under the limit.
                for count in (0, read, arrived):
                    if size - run.saved > self._token_limit:
                        batch(count)
                        yield from run.summarise(due)
            start = end
        yield from run.summarise(due)
        return run.result()


@dataclass
class _PendingSummary:
    """One text of one result."""

    original: Original
    key: bytes
    texts: list[str]  # those of its result, as they will be sent
    index: int


class _Summarising:
    """The state of one call of process()."""

    def __init__(
        self, manager: CompressionManager, request: Request, summaries: Summaries, ranking: Ranking
    ) -> None:
        transcript = request.transcript
        self._left_alone = manager._exclude_tools | request.toolbox.parsed
        self.saved = 0
        self._manager = manager
        self._transcript = transcript
        self._queries = Queries(transcript)
        self._full = list(in_full(transcript))
        self._signed = [index for index, view in enumerate(transcript.views) if view.signed]
        self._signed.append(len(transcript.views))  # so that there is always a next
        self._edits: list[tuple[Answer, list[str]]] = []
        self._steps: list[Step] = []
        self._warnings = list(transcript.warnings)
        self._summaries = summaries
        self._ranking = ranking
        self._faults = summaries.faults
        self._usage = Usage()

    def summarise(self, due: Sequence[int]) -> Work[None]:
        """Settle the results that are due. Those not settled before are asked for concurrently."""
        manager, new = self._manager, []
        for number in range(len(self._edits), len(due)):
            answer, full, _ = self._full[number]
            signed_position = self._signed[bisect_right(self._signed, answer.position)]
            for job in self._jobs(answer, full):
                # Any process makes the same extracts, so only thinking from before they were due counts.
                if signed_position < due[number] and not manager._model:
                    self._warnings.append(_SIGNED)
                elif (text := self._summaries.find(job.key, job.original.text)) is not None:
                    self._use(job, text)
                elif signed_position < len(self._transcript.views) and manager._model:
                    self._warnings.append(_SIGNED)
                elif len(failures := manager._failures.get(job.key) or []) >= _ATTEMPTS:
                    self._warn_failed(job, f"{_ATTEMPTS} attempts failed. The last: {failures[-1]}")
                elif not self._faults:
                    new.append(job)
        replies = [None] * len(new)
        if model := manager._model:
            replies = yield [ask(model, manager._instructions, job.original.prompt()) for job in new]
        for job, reply in zip(new, replies, strict=True):
            self._settle(job, reply)

    def result(self) -> StageResult:
        messages, restored = mend(self._transcript, self._transcript.edited(self._edits))
        return StageResult(
            messages=messages,
            compression=(*self._steps, *restored),
            warnings=tuple(dict.fromkeys(self._warnings)),
            usage=self._usage,
        )

    def _jobs(self, answer: Answer, full: list[str]) -> list[_PendingSummary]:
        manager, call, texts = self._manager, answer.call, list(answer.result.texts)
        self._edits.append((answer, texts))
        if is_expand_call(call):
            size = sum(map(manager._count, texts))
            self._steps.append(Step(method="expand", input_tokens=0, output_tokens=size))
            return []
        if answer.is_for_code or answer.tool in self._left_alone:
            return []
        query, jobs = self._queries.of(answer), []
        maker = (manager._model.name, manager._instructions) if manager._model else ()
        for index, text in enumerate(full):
            if len(text) > _SHORT_RESULT and not is_summary(text):
                original = Original(text, call.name if call else "a tool", query)
                key = digest(*maker, answer.result.call_id, *original)
                jobs.append(_PendingSummary(original, key, texts, index))
        return jobs

    def _settle(self, job: _PendingSummary, reply: Reply | Exception | None) -> None:
        manager, original = self._manager, job.original
        if isinstance(reply, Exception):
            manager._failures.add(job.key, []).append(str(reply))
            self._warn_failed(job, str(reply))
            return
        self._usage += reply.usage if reply else Usage()
        try:
            ref = manager.store.put(original.text) if manager.store else None
            text, fault = original.checked(reply, ref) if reply else ("", "")
            if fault:
                cause = f"The summary of a result of {original.tool} {fault}. Local compression stands in."
                self._warnings.append(Notice("summary-refused", cause))
            self._use(job, self._summaries.keep(job.key, text or original.extracts(ref, self._ranking), ref))
        except StoreError as error:
            self._faults.append(error)

    def _use(self, job: _PendingSummary, text: str) -> None:
        if text:  # empty where nothing shorter could be made
            before, after = map(self._manager._count, (job.texts[job.index], text))
            self._steps.append(Step(method="summary", input_tokens=before, output_tokens=after))
            self.saved += before - after
            job.texts[job.index] = text

    def _warn_failed(self, job: _PendingSummary, cause: str) -> None:
        self._warnings.append(
            Notice("summary-failed", f"A result of {job.original.tool} stays as it was. {cause}")
        )
