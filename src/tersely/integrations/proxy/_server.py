"""Starting and stopping the proxy."""

import asyncio
import gc
import logging
import signal
import socket
import sys
from collections.abc import Callable

import uvicorn

from tersely._errors import ConfigError
from tersely._tokens import count_tokens
from tersely.conversation import StableCompressor
from tersely.integrations.proxy._app import HEALTH_PATH, METRICS_PATH, Proxy
from tersely.integrations.proxy._upstream import Upstream
from tersely.integrations.proxy._workers import Workers

_IDLE_SECONDS = 120  # longer than clients keep a connection, so that they are the ones to close it
_SWITCH_SECONDS = 0.001
_UNFINISHED = "returned without completing response"


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: object) -> None:
        # uvicorn's own raises the signal again once it has stopped, so that a clean stop looks like a kill.
        if self.should_exit and sig == signal.SIGINT:
            for task in self.server_state.tasks:
                task.get_loop().call_soon_threadsafe(task.cancel)
        self.should_exit = True


def serve(
    upstream_url: str,
    compressor: StableCompressor,
    *,
    host: str,
    port: int,
    max_body: int,
    shutdown_seconds: int,
    announce: Callable[[str], None],
) -> None:
    """Run until SIGINT or SIGTERM. This takes over the process: its signals, logging and children."""
    upstream = Upstream(upstream_url)
    if upstream.url.port == port and upstream.url.host in (host, "localhost", "127.0.0.1"):
        raise ConfigError("The upstream is the proxy's own address. Choose another --port.")
    workers = Workers(compressor, max_body)
    config = uvicorn.Config(
        Proxy(upstream, workers, max_body),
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
    )
    server = _Server(config)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    # To leave a reply unfinished is how the proxy passes on a break, and it logs the cause itself.
    logging.getLogger("uvicorn.error").addFilter(lambda record: _UNFINISHED not in record.getMessage())
    sys.setswitchinterval(_SWITCH_SECONDS)  # the longest that a stream waits for a compressing thread's turn
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)  # uvicorn does so only after the announcement

    async def run(listener: socket.socket) -> None:
        try:
            await server.serve([listener])
            await asyncio.gather(*server.server_state.tasks, return_exceptions=True)  # they were cancelled
        finally:
            workers.close()
            await upstream.close()

    count_tokens("Load the tokenizer now, and not during the first request.")
    gc.freeze()  # every stream waits for a full collection, which need not walk what was imported
    with _listen(host, port) as listener:
        host, port = listener.getsockname()[:2]
        address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
        announce(f"Forwarding {address} to {upstream.shown} (see {HEALTH_PATH} and {METRICS_PATH})")
        asyncio.run(run(listener))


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
