"""Starting and stopping the proxy."""

import asyncio
import gc
import logging
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import uvicorn

from tersely._errors import ConfigError
from tersely._report import Notice
from tersely._tokens import count_tokens
from tersely.conversation import Stage, require_stage
from tersely.integrations import stats
from tersely.integrations._prefix import PrefixOptions
from tersely.integrations.proxy._app import HEALTH_PATH, METRICS_PATH, Proxy
from tersely.integrations.proxy._ledger import Ledger
from tersely.integrations.proxy._metrics import Metrics
from tersely.integrations.proxy._rewrite import Rewriter
from tersely.integrations.proxy._trial import Trial
from tersely.integrations.proxy._upstream import Upstream
from tersely.integrations.proxy._workers import Workers
from tersely.integrations.settings import OFF_VARIABLE, is_off
from tersely.integrations.stats.report import summary

_LOOPBACK = "127.0.0.1"
_MAX_BODY = 64 << 20
_IDLE_SECONDS = 120  # longer than clients keep a connection, so that they are the ones to close it
_SWITCH_SECONDS = 0.001
# To leave a reply unfinished is how the proxy passes on a break or a stop, and it gives the cause itself.
_NO_NEWS = ("returned without completing response", "timeout graceful shutdown exceeded")


class _Server(uvicorn.Server):
    def __init__(
        self,
        upstream: Upstream,
        workers: Workers,
        metrics: Metrics,
        ledger: Ledger,
        max_body: int,
        shutdown_seconds: int,
        tls: tuple[str, str] | None = None,
    ) -> None:
        certificate, key = tls or (None, None)
        config = uvicorn.Config(
            Proxy(upstream, workers, metrics, ledger, max_body),
            http="h11",
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,  # a query may hold a key
            proxy_headers=False,
            server_header=False,
            date_header=False,
            timeout_keep_alive=_IDLE_SECONDS,
            timeout_graceful_shutdown=shutdown_seconds,
            ssl_certfile=certificate,
            ssl_keyfile=key,
        )
        try:
            config.load()
        except OSError as error:
            raise ConfigError(f"Cannot use {certificate} and {key} as certificate and key: {error}") from None
        super().__init__(config)
        logging.getLogger("uvicorn.error").addFilter(_is_news)
        self._upstream, self._workers, self._metrics, self._ledger = upstream, workers, metrics, ledger

    def run_on(self, listener: socket.socket) -> None:
        async def run() -> None:
            try:
                await self.serve([listener])
                await asyncio.gather(*self.server_state.tasks, return_exceptions=True)  # they were cancelled
            finally:
                self._workers.close()
                await self._upstream.close()

        asyncio.run(run())
        if not self._ledger.close():
            self._metrics.warn(
                Notice("stats-failed", f"The counts could not be added to {stats.location()}.")
            )

    def handle_exit(self, sig: int, frame: object) -> None:
        # uvicorn's own raises the signal again once it has stopped, so that a clean stop looks like a kill.
        if self.should_exit and sig == signal.SIGINT:
            for task in self.server_state.tasks:
                task.get_loop().call_soon_threadsafe(task.cancel)
        self.should_exit = True


def _is_news(record: logging.LogRecord) -> bool:
    return not any(words in record.getMessage() for words in _NO_NEWS)


def _announce(line: str) -> None:
    sys.stderr.write(f"{line}\n")


def serve(
    upstream_url: str,
    compressor: Stage,
    *,
    host: str = _LOOPBACK,
    port: int = 8787,
    max_body: int = _MAX_BODY,
    shutdown_seconds: int = 25,
    announce: Callable[[str], None] = _announce,
    command: str | None = None,
    use_env_proxy: bool = False,
    expects_cuts: bool = False,
    tls: tuple[str, str] | None = None,
    cache: bool = False,
    defer_tools: bool = False,
    shadow: bool = False,
    holdout: float = 0,
) -> None:
    """Run any stage until SIGINT or SIGTERM. This takes over the process: its signals, logging and children.

    With a `command`, the saving is kept under that name for `tersely stats`. With `expects_cuts`, the log
    says so if requests do not offer the expand tool. `tls` names the files of a certificate and its key.
    """
    require_stage("The proxy's stage", compressor)
    prefix = PrefixOptions(compressor, cache=cache, defer_tools=defer_tools)
    rewriter = Rewriter(compressor, prefix, Trial(shadow, holdout))
    upstream = Upstream(upstream_url, use_env_proxy=use_env_proxy)
    if upstream.url.port == port and upstream.url.host in (host, "localhost", _LOOPBACK):
        raise ConfigError("The upstream is the proxy's own address. Choose another --port.")
    with _listen(host, port) as listener:
        workers = Workers(rewriter, max_body, may_start_processes=True)
        metrics = Metrics(None, expects_cuts=expects_cuts)
        server = _Server(
            upstream, workers, metrics, Ledger(command, is_shadow=shadow), max_body, shutdown_seconds, tls
        )
        logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
        sys.setswitchinterval(_SWITCH_SECONDS)  # the longest that a stream waits for a compressing thread
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, server.handle_exit)  # uvicorn does so only after the announcement
        count_tokens("Load the tokenizer now, and not during the first request.")
        gc.freeze()  # every stream waits for a full collection, which need not walk what was imported
        note = f"unchanged: {OFF_VARIABLE} is set" if is_off() else f"see {HEALTH_PATH} and {METRICS_PATH}"
        note = "unchanged, counting what would be saved" if shadow and not is_off() else note
        announce(f"Forwarding {_url(listener, 'https' if tls else 'http')} to {upstream.shown} ({note})")
        server.run_on(listener)


class Running:
    """A proxy in the background: its address, and what it has saved so far."""

    def __init__(self, url: str, ledger: Ledger) -> None:
        self.url = url
        self._ledger = ledger

    @property
    def saving(self) -> stats.Counts:
        return self._ledger.total

    def summary(self) -> str:
        return summary(self.saving)


@contextmanager
def running(
    upstream_url: str,
    stage: Stage,
    *,
    command: str | None = None,
    use_env_proxy: bool = False,
    on_warning: Callable[[Notice], object] | None = None,
    cache: bool = False,
    defer_tools: bool = False,
    shadow: bool = False,
    holdout: float = 0,
) -> Iterator[Running]:
    """Serve on a free loopback port, on threads of this process, until the block ends.

    With a `command`, the saving is kept under that name for `tersely stats`. With `on_warning`, that gets
    each kind of warning once, and is also told if requests do not offer the expand tool.
    """
    require_stage("The proxy's stage", stage)
    rewriter = Rewriter(
        stage, PrefixOptions(stage, cache=cache, defer_tools=defer_tools), Trial(shadow, holdout)
    )
    upstream = Upstream(upstream_url, use_env_proxy=use_env_proxy, loopback_is_direct=True)
    with _listen(_LOOPBACK, 0) as listener:
        # A new process would import the caller's script, and so run it again.
        workers = Workers(rewriter, _MAX_BODY, may_start_processes=False)
        metrics, ledger = (
            Metrics(on_warning, expects_cuts=on_warning is not None),
            Ledger(command, is_shadow=shadow),
        )
        server = _Server(upstream, workers, metrics, ledger, _MAX_BODY, shutdown_seconds=0)
        proxy = Running(_url(listener), ledger)
        thread = threading.Thread(target=server.run_on, args=(listener,), daemon=True)
        thread.start()
        try:
            yield proxy
        finally:
            server.should_exit = True
            thread.join()


def _url(listener: socket.socket, scheme: str = "http") -> str:
    host, port = listener.getsockname()[:2]
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}"


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise ConfigError(f"Cannot listen on port {port} of {host}: {error.strerror}.") from None
    # Connections inherit this. Without it, a small chunk waits 40 ms for the one before to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
