"""The one contract of stages: a request in, its new messages and a report out."""

import asyncio
import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, runtime_checkable

from tersely._errors import ConfigError
from tersely._report import Notice, Report
from tersely.conversation._request import Request, messages_key
from tersely.conversation._work import Task, Work, arun_work, run_work
from tersely.models import Usage
from tersely.store import Store

# While a caller's stage works on a request. `process` alone cannot pass on all that a request allows.
_enclosing = ContextVar[Request | None]("enclosing", default=None)


@dataclass(frozen=True, kw_only=True)
class StageResult(Report):
    """`messages` is what to send. `usage` is what a summarising model was billed for in this call."""

    messages: list[Any]
    usage: Usage = field(default_factory=Usage)


@dataclass(frozen=True, kw_only=True)
class RequestResult(Report):
    """`body` is the request to send: the very object that was given, if nothing changed."""

    body: Any
    usage: Usage = field(default_factory=Usage)


@runtime_checkable
class Stage(Protocol):
    def process(self, messages: Sequence[Any]) -> StageResult: ...

    async def aprocess(self, messages: Sequence[Any]) -> StageResult: ...


class RequestStage(ABC):
    """A stage of ours. Its four methods only differ in how the request is given and the work is awaited."""

    _max_concurrency = 1

    def process(self, messages: Sequence[Any], *, tools: Any = None, system: Any = None) -> StageResult:
        """`tools` and `system` are the rest of the request. Given `tools`, a cut needs the expand tool."""
        return run_work(self._work(_request(messages, tools, system)), self._max_concurrency)

    async def aprocess(
        self, messages: Sequence[Any], *, tools: Any = None, system: Any = None
    ) -> StageResult:
        return await arun_work(self._work(_request(messages, tools, system)), self._max_concurrency)

    def process_request(self, body: Any) -> RequestResult:
        """Process a whole request in any wire format."""
        return run_work(self._work_on_body(body), self._max_concurrency)

    async def aprocess_request(self, body: Any) -> RequestResult:
        return await arun_work(self._work_on_body(body), self._max_concurrency)

    @abstractmethod
    def _work(self, request: Request) -> Work[StageResult]: ...

    def _stores(self) -> list[Store]:
        return [store] if isinstance(store := getattr(self, "store", None), Store) else []

    def _work_on_body(self, body: Any) -> Work[RequestResult]:
        if (key := messages_key(body)) is None:
            cause = "The request holds no messages, input or contents, and is left unchanged."
            return RequestResult(body=body, warnings=(Notice("unknown-format", cause),))
        given = body[key]
        if isinstance(given, str) or (key == "input" and isinstance(given, Mapping)):
            return RequestResult(body=body)
        result = yield from self._work(Request.of(body))
        if isinstance(given, list | tuple) and list(map(id, given)) != list(map(id, result.messages)):
            body = {**body, key: result.messages}
        return RequestResult(
            body=body, compression=result.compression, warnings=result.warnings, usage=result.usage
        )


def _request(messages: Any, tools: Any, system: Any) -> Request:
    """A stage of ours that a caller's stage wraps or extends keeps to the rules of the whole request."""
    whole = _enclosing.get()
    if whole is None or not (tools is None or tools is whole.tools):
        return Request(messages, tools, system)
    return replace(whole, messages=messages, system=whole.system if system is None else system)


class _OwnStage(RequestStage):
    """A caller's stage. It needs only `process`, and gets `tools` and `system` if it takes them."""

    def __init__(self, stage: Any) -> None:
        self._stage = stage

    def _stores(self) -> list[Store]:
        return RequestStage._stores(self._stage)

    def _work(self, request: Request) -> Work[StageResult]:
        aprocess = getattr(self._stage, "aprocess", None)

        def run() -> Any:
            with _within(request):
                return self._called(self._stage.process, request)

        async def arun() -> Any:
            with _within(request):
                return await (self._called(aprocess, request) if aprocess else asyncio.to_thread(run))

        [result] = yield [Task(run, arun)]
        if not hasattr(result, "messages"):
            name, kind = type(self._stage).__name__, type(result).__name__
            raise ConfigError(f"{name}.process must return a StageResult, not {kind}.")
        return StageResult(
            messages=result.messages,
            compression=tuple(getattr(result, "compression", ())),
            warnings=tuple(getattr(result, "warnings", ())),
            usage=getattr(result, "usage", Usage()),
        )

    def _called(self, method: Any, request: Request) -> Any:
        takes = inspect.signature(method).parameters
        is_open = any(parameter.kind is parameter.VAR_KEYWORD for parameter in takes.values())
        rest = {"tools": request.tools, "system": request.system}
        given = {name: v for name, v in rest.items() if v is not None and (is_open or name in takes)}
        # A copy, since it might change the list.
        messages = list(request.messages) if isinstance(request.messages, list | tuple) else request.messages
        return method(messages, **given)


@contextmanager
def _within(request: Request) -> Iterator[None]:
    entered = _enclosing.set(request)
    try:
        yield
    finally:
        _enclosing.reset(entered)


def as_stage(stage: Any, name: str = "stage") -> RequestStage:
    """Any stage, with all four methods."""
    require_stage(name, stage)
    # A subclass that overrides these expects them to be called.
    is_ours = all(getattr(type(stage), n, None) is getattr(RequestStage, n) for n in ("process", "aprocess"))
    return stage if is_ours else _OwnStage(stage)


def stores_in(stage: Any) -> list[Store]:
    """Where the stage keeps what it cuts."""
    return list({id(store): store for store in as_stage(stage)._stores()}.values())


def require_stage(name: str, stage: object) -> None:
    if isinstance(stage, type) or not callable(getattr(stage, "process", None)):
        raise ConfigError(f"{name} must be a stage, such as StableCompressor(), not {stage!r}.")


def tool_names(names: object) -> frozenset[str]:
    if not isinstance(names, list | tuple | set | frozenset) or not all(isinstance(n, str) for n in names):
        raise ConfigError(f"exclude_tools must be a list of tool names, not {names!r}.")
    return frozenset(names)
