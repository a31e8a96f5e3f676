"""The stage that shrinks each result once, before the model first sees it."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from tersely._errors import require_int
from tersely._report import Notice, Report
from tersely._tokens import require_text
from tersely.conversation._cache import Cache
from tersely.conversation._expand_tool import offers_expand_tool
from tersely.conversation._query import Queries, query_for
from tersely.conversation._stable_pass import SMALLEST_BUDGET, Outcome, Pass
from tersely.conversation._stage import StageResult, tool_names
from tersely.conversation._transcript import Transcript
from tersely.conversation._wire import WIRES, Call, as_json
from tersely.store import Store, require_store

_CACHE_BYTES = 128_000_000


@dataclass(frozen=True, kw_only=True)
class RequestResult(Report):
    """`body` is the request to send: the very object that was given, if nothing changed."""

    body: Any


@dataclass(frozen=True, kw_only=True)
class TextResult(Report):
    text: str


class StableCompressor:
    """Compresses tool results so that each request extends the one before, byte for byte.

    Without a store nothing is lost. With one, a result over `result_budget` tokens is also cut, and the
    model needs the expand tool. One instance can serve any number of threads and conversations.
    """

    def __init__(
        self, store: Store | None = None, *, result_budget: int = 2000, exclude_tools: Sequence[str] = ()
    ) -> None:
        if store is not None:
            require_store(store)
        require_int("result_budget", result_budget, SMALLEST_BUDGET)
        self.store = store
        self.result_budget = result_budget
        self.exclude_tools = tool_names(exclude_tools)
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
        can_expand = offers_expand_tool(body.get("tools"))
        # A provider that drops old results by itself would leave pointers dangling.
        drops_results = bool(body.get("context_management")) or body.get("truncation") == "auto"
        walk = self._pass(self.store if can_expand else None, points=not drops_results)
        transcript = Transcript(body[key])
        if can_expand:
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

    def process_result(
        self, text: str, *, tool: str = "", arguments: object = "", query: str = ""
    ) -> TextResult:
        """Compress one result outside any conversation, and so without pointers."""
        for value in (text, tool, query):
            require_text(value)
        call = Call("", tool, as_json(arguments))
        walk = self._pass(self.store, points=False)
        [text] = walk.next([text], call, lambda: query_for(call, query))
        return TextResult(text=text, compression=tuple(walk.steps), warnings=tuple(walk.warnings))

    def _pass(self, store: Store | None, *, points: bool = True) -> Pass:
        return Pass(self._cache, store, self.result_budget, self.exclude_tools, points=points)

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
