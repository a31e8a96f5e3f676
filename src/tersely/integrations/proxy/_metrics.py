"""What the proxy tells its operator: Prometheus metrics and warnings. Neither quotes a request."""

import logging
import time

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.exposition import choose_encoder

from tersely._report import Notice, Report
from tersely.integrations.proxy._providers import FORMATS

_QUIET_SECONDS = 60
_log = logging.getLogger("tersely.proxy")


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter("tersely_requests", "Replies begun.", ["format", "status"], registry=registry)
        self.active = Gauge("tersely_active_requests", "Requests under way.", registry=registry)
        self.compression_seconds = Histogram(
            "tersely_compression_seconds", "Time spent compressing a request.", registry=registry
        )
        self._tokens_in = Counter(
            "tersely_input_tokens",
            "Tokens of compressed results, as received.",
            ["format"],
            registry=registry,
        )
        self._tokens_out = Counter(
            "tersely_output_tokens", "Tokens of compressed results, as sent.", ["format"], registry=registry
        )
        self._warnings = Counter("tersely_warnings", "Warnings.", ["code"], registry=registry)
        self._quiet_until: dict[str, float] = {}
        for wire in FORMATS:
            self.record(wire, Report())  # so that a rate has a zero to start from

    def record(self, wire: str, report: Report) -> None:
        summary = report.compression_summary
        self._tokens_in.labels(wire).inc(summary.input_tokens)
        self._tokens_out.labels(wire).inc(summary.output_tokens)
        for warning in report.warnings:
            self.warn(warning)

    def warn(self, warning: Notice) -> None:
        """Count it, and log each code once a minute: every request of a conversation repeats it."""
        self._warnings.labels(warning.code).inc()
        if (now := time.monotonic()) < self._quiet_until.get(warning.code, now):
            return
        self._quiet_until[warning.code] = now + _QUIET_SECONDS
        # An exception's arguments may quote the tool's output.
        text = str(warning).partition("(")[0] if warning.code == "compression-failed" else str(warning)
        _log.warning("%s", text)

    def page(self, accept: str) -> tuple[bytes, str]:
        """The metrics and their content type."""
        encode, content_type = choose_encoder(accept)
        return encode(self._registry), content_type
