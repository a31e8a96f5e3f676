"""The stage that shrinks each result once, before the model first sees it."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from tersely._errors import require_int
from tersely._report import Notice, Report
from tersely._tokens import DEFAULT_RESULT_BUDGET
from tersely.conversation._cache import Cache
from tersely.conversation._expand_tool import offers_expand_tool
from tersely.conversation._query import Queries
from tersely.conversation._stage import StageResult, tool_names
from tersely.conversation._stages._stable._pass import SMALLEST_BUDGET, Outcome, Pass
from tersely.conversation._transcript import Transcript
from tersely.conversation._wire import WIRES
from tersely.store import Store, require_store

_CACHE_BYTES = 128_000_000
_KEPT_BY_PROVIDER = ("thread", "previous_response_id", "conversation")


@dataclass(frozen=True, kw_only=True)
class RequestResult(Report):
    """`body` is the request to send: the very object that was given, if nothing changed."""

    body: Any


class StableCompressor:
    """Compresses tool results so that each request extends the one before, byte for byte.

    Without a store nothing is lost. With one, a result over `result_budget` tokens is also cut, and the
    model needs the expand tool. One instance can serve any number of threads and conversations.
    """

    def __init__(
        self,
        store: Store | None = None,
        *,
        result_budget: int = DEFAULT_RESULT_BUDGET,
        exclude_tools: Sequence[str] = (),
    ) -> None:
        if store is not None:
            require_store(store)
        require_int("result_budget", result_budget, SMALLEST_BUDGET)
        self.store = store
        self._result_budget = result_budget
        self._exclude_tools = tool_names(exclude_tools)
        self._cache = Cache[Outcome](_CACHE_BYTES)

    def process(self, messages: Sequence[Any]) -> StageResult:
        return self._process(Transcript(messages), self._pass(self.store))

    async def aprocess(self, messages: Sequence[Any]) -> StageResult:
        return await asyncio.to_thread(self.process, messages)

    def process_request(self, body: Any) -> RequestResult:
        """Process a whole request in any wire format. It is cut only if it offers the expand tool."""
        keys = (wire.messages_key for wire in WIRES.values())
        key = next((key for key in keys if key in body), None) if isinstance(body, Mapping) else None
        if key is None:
            cause = "The request holds no messages, input or contents, and is left unchanged."
            return RequestResult(body=body, warnings=(Notice("unknown-format", cause),))
        if isinstance(body[key], str):
            return RequestResult(body=body)
        if self._exclude_tools and any(map(body.get, _KEPT_BY_PROVIDER)):
            cause = (
                "The provider keeps this conversation, so results do not name their tools and exclude_tools "
                "cannot pick among them. The request was sent as it was."
            )
            return RequestResult(body=body, warnings=(Notice("unknown-tool", cause),))
        is_thread = bool(body.get("thread"))
        can_expand = offers_expand_tool(body.get("tools")) and not is_thread
        # A provider that drops old results by itself would leave pointers dangling.
        drops_results = bool(body.get("context_management")) or body.get("truncation") == "auto"
        walk = self._pass(self.store if can_expand else None, points=not (drops_results or is_thread))
        transcript = Transcript(body[key])
        if is_thread:
            # When Anthropic has lost a thread, its SDK sends the whole history again. The thinking in it is
            # signed over each result as it was first sent, without its call, so the call may have no say.
            transcript.answers = [answer._replace(call=None) for answer in transcript.answers]
        elif can_expand:
            # Where the provider keeps the history, a result whose call is not here may be an expansion.
            transcript.answers = [answer for answer in transcript.answers if answer.call]
        result = self._process(transcript, walk)
        if transcript.answers and any(
            new is not old for new, old in zip(result.messages, body[key], strict=True)
        ):
            body = {**body, key: result.messages}
        return RequestResult(body=body, compression=result.compression, warnings=result.warnings)

    async def aprocess_request(self, body: Any) -> RequestResult:
        return await asyncio.to_thread(self.process_request, body)

    def _pass(self, store: Store | None, *, points: bool = True) -> Pass:
        return Pass(self._cache, store, self._result_budget, self._exclude_tools, points=points)

    def _process(self, transcript: Transcript, walk: Pass) -> StageResult:
        queries = Queries(transcript)
        restarts = [at for at, view in enumerate(transcript.views) if view.restarts][::-1]
        edits = []
        for answer in transcript.answers:
            while restarts and restarts[-1] < answer.at:
                restarts.pop()
                walk.forget()
            edits.append((answer, walk.next(answer.result.texts, answer.call, partial(queries.of, answer))))
        return StageResult(
            messages=transcript.edited(edits),
            compression=tuple(walk.steps),
            warnings=(*transcript.warnings, *walk.warnings),
        )
