"""What each integration does with a request: compress it, report on it, and never fail it."""

import inspect
import logging
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from tersely._errors import ConfigError
from tersely._report import Notice, Report
from tersely.conversation import (
    EXPAND_TOOL_NAME,
    CacheWatch,
    Request,
    RequestResult,
    StableCompressor,
    Stage,
    as_stage,
    expand_from,
    fingerprint,
    stores_in,
)
from tersely.integrations._prefix import PrefixOptions
from tersely.integrations._tracing import Attributes, attributes_of, span
from tersely.store import BoundedStore, Store

OnReport = Callable[[Report], object]

log = logging.getLogger("tersely")
log.addHandler(logging.NullHandler())


class Shrinker:
    """Runs `stage`, or else a StableCompressor with the other options."""

    def __init__(
        self,
        store: Store | None,
        result_budget: int | None,
        exclude_tools: Sequence[str],
        on_report: OnReport | None,
        stage: Stage | None = None,
        *,
        cache: bool = False,
        defer_tools: bool = False,
    ) -> None:
        if on_report is not None and (not callable(on_report) or inspect.iscoroutinefunction(on_report)):
            raise ConfigError(f"on_report must be a plain function that takes a report, not {on_report!r}.")
        if stage is not None and (store is not None or result_budget is not None or exclude_tools):
            raise ConfigError("With a stage, give store, result_budget and exclude_tools to that stage.")
        self._stage = as_stage(
            StableCompressor(store, result_budget=result_budget, exclude_tools=exclude_tools)
            if stage is None
            else stage
        )
        self.stores = stores_in(self._stage)
        self.prefix = PrefixOptions(self._stage, cache=cache, defer_tools=defer_tools)
        self._watch = CacheWatch()
        self.store = store
        self.result_budget = result_budget
        self.exclude_tools = tuple(exclude_tools)
        self.on_report = on_report
        self.stage = stage

    @classmethod
    def with_store(
        cls,
        store: Store | None,
        result_budget: int | None,
        exclude_tools: Sequence[str],
        on_report: OnReport | None,
        stage: Stage | None,
    ) -> "Shrinker":
        """For a framework, where we offer the expand tool ourselves and so can cut by default."""
        store = BoundedStore() if store is None and stage is None else store
        return cls(store, result_budget, exclude_tools, on_report, stage)

    def expand(self, arguments: Any) -> str:
        return expand_from(self.stores, arguments)

    def shrink(self, body: Any, wire: str = "", *, reports: bool = True) -> Any:
        """The body to send: the very one that was given, if nothing changed.

        wire: the format's name, if `body` is the whole request as its provider gets it.
        """
        result = self._attempt(body, wire, reports)
        if reports:
            self.report(result)
        return result.body

    async def ashrink(self, body: Any, wire: str = "", *, reports: bool = True) -> Any:
        # Not asyncio, since the SDKs also run on trio. Each of them, and each framework, brings anyio.
        from anyio import to_thread

        result = await to_thread.run_sync(self._attempt, body, wire, reports, abandon_on_cancel=True)
        if reports:
            self.report(result)  # on the caller's own thread
        return result.body

    def _attempt(self, body: Any, wire: str, reports: bool) -> RequestResult:
        with span(wire) if reports else nullcontext(Attributes()) as attributes:
            model = ""
            try:
                result, request = self._stage.process_request(body), Request.of(body)
                if wire:
                    model = request.model
                    result = replace(result, body=self.prefix.apply(result.body, wire, model, result))
                if wire and reports and not request.is_continued:
                    _, news = self._watch.check(fingerprint(result.body, request, model))
                    result = replace(result, warnings=(*result.warnings, *news))
            except Exception as error:  # a fault of ours must not cost the caller a request
                cause = f"The request was sent as it was. {type(error).__name__}: {error}"
                result = RequestResult(body=body, warnings=(Notice("compression-failed", cause),))
            attributes |= attributes_of(result, model)
        return result

    def report(self, report: Report) -> None:
        log_warnings(report)
        if self.on_report:
            try:
                self.on_report(Report(compression=report.compression, warnings=report.warnings))
            except Exception:
                log.exception("on_report failed.")


def log_warnings(report: Report) -> None:
    for warning in report.warnings:
        log.warning("%s", warning)


def is_relays_expand(tool: str) -> bool:
    return tool.endswith(EXPAND_TOOL_NAME)


def is_not_stored(answer: object) -> bool:
    """Whether the expand tool did not know the reference, which a relay may then have written."""
    return str(answer).startswith("Error: Nothing is stored under")
