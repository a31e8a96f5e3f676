"""What the proxy tells its operator: Prometheus metrics and warnings. Neither quotes a request."""

import logging
import math
import time
from collections.abc import Callable, Mapping

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.exposition import choose_encoder

from tersely._report import Notice
from tersely.integrations.proxy._obstacles import Obstacle
from tersely.integrations.proxy._rewrite import Rewritten
from tersely.integrations.proxy._routes import FORMATS

_QUIET_SECONDS = 60
_CANNOT_CUT = "cannot-cut"
_TOKENS = {
    "request_input": "Estimated tokens of whole requests as received, less expansions.",
    "request_output": "Estimated tokens of whole requests as sent.",
    "input": "Tokens of compressed results, as received.",
    "output": "Tokens of compressed results, as sent.",
}
_log = logging.getLogger("tersely.proxy")


class Metrics:
    """Warnings are logged, or each is given to `on_warning` once."""

    def __init__(self, on_warning: Callable[[Notice], object] | None, *, expects_cuts: bool) -> None:
        self._on_warning = on_warning
        # To offer no expand tool is the usual way to stay lossless, and then no obstacle.
        self._unspoken = set[Obstacle]() if expects_cuts else {Obstacle.NOT_OFFERED}
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter("tersely_requests", "Replies begun.", ["format", "status"], registry=registry)
        self.active = Gauge("tersely_active_requests", "Requests under way.", registry=registry)
        self.compression_seconds = Histogram(
            "tersely_compression_seconds", "Time spent compressing a request.", registry=registry
        )
        self._tokens = {
            name: Counter(f"tersely_{name}_tokens", meaning, ["format"], registry=registry)
            for name, meaning in _TOKENS.items()
        }
        self._billed = Counter(
            "tersely_billed_tokens",
            "Tokens with and without tersely, by how the provider took them and by the figure's source.",
            ["format", "tersely", "kind", "source"],
            registry=registry,
        )
        self._warnings = Counter("tersely_warnings", "Warnings.", ["code"], registry=registry)
        self._quiet_until: dict[str, float] = {}
        for counter in self._tokens.values():
            for wire in FORMATS:
                counter.labels(wire)  # so that a rate has a zero to start from

    def record(self, wire: str, result: Rewritten) -> None:
        summary = result.compression_summary
        tokens = {"input": summary.input_tokens, "output": summary.output_tokens}
        if whole := result.measure:
            tokens |= {"request_input": whole.without_us[-1].tokens, "request_output": whole.sent[-1].tokens}
        for name, count in tokens.items():
            self._tokens[name].labels(wire).inc(max(count, 0))
        if result.obstacle and result.obstacle not in self._unspoken:
            self._unspoken.add(result.obstacle)
            self._warnings.labels(_CANNOT_CUT).inc()
            self._say(Notice(_CANNOT_CUT, result.obstacle.value))

    def bill(self, wire: str, side: str, tokens: Mapping[str, float], *, is_reported: bool) -> None:
        for kind, count in tokens.items():
            if count:
                self._billed.labels(wire, side, kind, "reported" if is_reported else "estimated").inc(count)

    def warn(self, warning: Notice) -> None:
        """Count it, and log each code once a minute: every request of a conversation repeats it."""
        self._warnings.labels(warning.code).inc()
        if (now := time.monotonic()) < self._quiet_until.get(warning.code, now):
            return
        self._quiet_until[warning.code] = math.inf if self._on_warning else now + _QUIET_SECONDS
        if warning.code == "compression-failed":  # an exception's arguments may quote the tool's output
            warning = Notice(warning.code, warning.message.partition("(")[0])
        self._say(warning)

    def _say(self, warning: Notice) -> None:
        if self._on_warning is None:
            _log.warning("%s", warning)
            return
        try:
            self._on_warning(warning)
        except Exception:
            _log.exception("on_warning failed.")

    def page(self, accept: str) -> tuple[bytes, str]:
        """The metrics and their content type."""
        encode, content_type = choose_encoder(accept)
        return encode(self._registry), content_type
