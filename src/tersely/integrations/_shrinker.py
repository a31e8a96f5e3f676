"""What each integration does with a request: compress it, report on it, and never fail it."""

import inspect
import logging
from collections.abc import Callable, Sequence
from typing import Any

from tersely._errors import ConfigError
from tersely._report import Notice, Report
from tersely.conversation import RequestResult, StableCompressor
from tersely.store import Store

OnReport = Callable[[Report], object]

log = logging.getLogger("tersely")
log.addHandler(logging.NullHandler())


class Shrinker:
    def __init__(
        self,
        store: Store | None,
        result_budget: int,
        exclude_tools: Sequence[str],
        on_report: OnReport | None,
    ) -> None:
        if on_report is not None and (not callable(on_report) or inspect.iscoroutinefunction(on_report)):
            raise ConfigError(f"on_report must be a plain function that takes a report, not {on_report!r}.")
        self._compressor = StableCompressor(store, result_budget=result_budget, exclude_tools=exclude_tools)
        self.store = store
        self.result_budget = result_budget
        self.exclude_tools = tuple(exclude_tools)
        self.on_report = on_report

    def shrink(self, body: Any, *, reports: bool = True) -> Any:
        """The body to send: the very one that was given, if nothing changed."""
        result = self.attempt(body)
        if reports:
            self.report(result)
        return result.body

    async def ashrink(self, body: Any, *, reports: bool = True) -> Any:
        # Not asyncio, since the SDKs also run on trio. Each of them, and each framework, brings anyio.
        from anyio import to_thread

        result = await to_thread.run_sync(self.attempt, body, abandon_on_cancel=True)
        if reports:
            self.report(result)  # on the caller's own thread
        return result.body

    def attempt(self, body: Any) -> RequestResult:
        try:
            return self._compressor.process_request(body)
        except Exception as error:  # a fault of ours must not cost the caller a request
            cause = f"The request was sent as it was. {type(error).__name__}: {error}"
            return RequestResult(body=body, warnings=(Notice("compression-failed", cause),))

    def report(self, report: Report) -> None:
        for warning in report.warnings:
            log.warning("%s", warning)
        if self.on_report:
            try:
                self.on_report(Report(compression=report.compression, warnings=report.warnings))
            except Exception:
                log.exception("on_report failed.")
