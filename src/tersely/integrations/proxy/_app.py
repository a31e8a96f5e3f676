"""The life of one request, as an ASGI application."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import nullcontext
from http import HTTPStatus
from typing import Any
from urllib.parse import unquote

import anyio
import httpx2

from tersely._report import Notice
from tersely.conversation import CacheWatch
from tersely.integrations._tracing import Attributes, attributes_of, span
from tersely.integrations.proxy._ledger import Ledger
from tersely.integrations.proxy._metrics import Metrics
from tersely.integrations.proxy._refusals import Refusal, too_large
from tersely.integrations.proxy._rewrite import Rewritten, unchanged
from tersely.integrations.proxy._routes import OTHER, route_of
from tersely.integrations.proxy._signatures import has_checksum, is_signed_for_aws
from tersely.integrations.proxy._upstream import Headers, Upstream, cause_of
from tersely.integrations.proxy._usage import UsageReader
from tersely.integrations.proxy._workers import Workers
from tersely.integrations.settings import is_off, means_yes
from tersely.replay import CACHED, OUTPUT, WRITTEN, WRITTEN_FOR_AN_HOUR

Message = Mapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

# Under a prefix of our own, since many upstreams have a /health and a /metrics.
HEALTH_PATH = "/_tersely/health"
METRICS_PATH = "/_tersely/metrics"
_OFF_HEADER = b"x-tersely-off"
_SIGNED = (
    "It carries a signature or checksum of its body, which any change would break. To compress such "
    "requests before they are signed, pass the client to tersely.wrap."
)


class _Exchange:
    """One client's request, and the way back to it."""

    def __init__(self, scope: Message, receive: Receive, send: Send) -> None:
        self.method: str = scope["method"]
        self.path: bytes = scope["raw_path"]
        self.query: bytes = scope["query_string"]
        self.by_name: dict[bytes, bytes] = dict(scope["headers"])
        self.is_signed = is_signed_for_aws(self.by_name, self.query)
        self.headers: Headers = [
            pair for pair in scope["headers"] if self.is_signed or pair[0] != _OFF_HEADER
        ]
        self.is_off = means_yes(self.by_name.get(_OFF_HEADER, b"").decode("latin-1"))
        self.route = route_of(self.method, unquote(self.path))
        self.wire, self.asks_for_reply, _ = self.route
        self.has_begun = False
        self._receive = receive
        self._send = send

    async def read(self, limit: int) -> bytes | None:
        """The whole body, or None if the client hangs up first."""
        if int(self.by_name.get(b"content-length", 0)) > limit:
            raise too_large(limit)
        body = bytearray()
        while (message := await self._receive())["type"] == "http.request":
            body += message["body"]
            if len(body) > limit:
                raise too_large(limit)
            if not message["more_body"]:
                return bytes(body)
        return None

    async def cancel_on_hang_up(self, work: anyio.CancelScope) -> None:
        await self._receive()  # after the body, only a disconnect can come
        work.cancel()

    async def begin(self, status: int, headers: Headers) -> None:
        self.has_begun = True
        await self._send({"type": "http.response.start", "status": status, "headers": headers})

    async def write(self, chunk: bytes, *, more: bool) -> None:
        await self._send({"type": "http.response.body", "body": chunk, "more_body": more})

    async def answer(self, status: int, body: bytes, content_type: str = "application/json") -> None:
        headers = [(b"content-type", content_type.encode()), (b"content-length", b"%d" % len(body))]
        await self.begin(status, headers)
        await self.write(body, more=False)


class Proxy:
    def __init__(
        self, upstream: Upstream, workers: Workers, metrics: Metrics, ledger: Ledger, max_body: int
    ) -> None:
        self._upstream = upstream
        self._workers = workers
        self._max_body = max_body
        self._metrics = metrics
        self._ledger = ledger
        self._is_off = is_off()
        self._watch = CacheWatch()

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        exchange = _Exchange(scope, receive, send)
        if scope["path"] == HEALTH_PATH:
            await exchange.answer(HTTPStatus.OK, b'{"status": "ok"}')
        elif scope["path"] == METRICS_PATH:
            accept = exchange.by_name.get(b"accept", b"").decode("latin-1")
            await exchange.answer(HTTPStatus.OK, *self._metrics.page(accept))
        else:
            try:
                with self._metrics.active.track_inprogress():
                    await self._handle(exchange)
            except asyncio.CancelledError:  # the server is stopping, and would log a traceback for each
                if not exchange.has_begun:
                    cause = "It was stopped before the upstream replied."
                    await self._refuse(Refusal(HTTPStatus.SERVICE_UNAVAILABLE, cause), exchange)

    async def _handle(self, exchange: _Exchange) -> None:
        async with anyio.create_task_group() as tasks:
            try:
                if exchange.by_name.get(b"upgrade", b"").lower() == b"websocket":
                    # On this status alone, Codex falls back at once.
                    raise Refusal(HTTPStatus.UPGRADE_REQUIRED, "WebSockets are not forwarded. Use HTTP.")
                target = self._upstream.target(exchange.path, exchange.query)
                if (body := await exchange.read(self._max_body)) is None:
                    return
                tasks.start_soon(exchange.cancel_on_hang_up, tasks.cancel_scope)
                await self._forward(exchange, target, body)
            except Refusal as refusal:
                await self._refuse(refusal, exchange)
            tasks.cancel_scope.cancel()

    async def _forward(self, exchange: _Exchange, target: bytes, body: bytes) -> None:
        with (
            span(exchange.wire, exchange.by_name)
            if exchange.asks_for_reply
            else nullcontext(Attributes()) as attributes
        ):
            result = await self._rewritten(exchange, body)
            attributes |= attributes_of(result, result.model) | {"error.type": "no reply"}
            host = exchange.by_name.get(b"host") if exchange.is_signed else None
            reply = await self._upstream.send(
                exchange.method, target, exchange.headers, result.body or body, host=host
            )
            attributes["error.type"] = str(reply.status_code)
            if reply.is_success:
                del attributes["error.type"]
            is_billed = result.measure and exchange.asks_for_reply and reply.is_success
            usage = (
                UsageReader(exchange.wire, reply.headers.get("content-encoding", "")) if is_billed else None
            )
            # Before the reply, since the next request may come as soon as the client has its last byte.
            faults = self._cache_faults(result) if usage else []
            attributes["tersely.warnings"] = sorted({*faults, *(warning.code for warning in result.warnings)})
            try:
                await self._relay(reply, exchange, usage)
            finally:
                if usage:
                    attributes |= self._count(exchange.wire, result, usage.tokens(), faults)

    def _cache_faults(self, result: Rewritten) -> list[str]:
        """Warn of those that are new, and return the codes of all."""
        if not (request := result.measure) or not request.is_whole:
            return []
        is_marked = request.is_marked[not self._ledger.is_shadow]
        faults, news = self._watch.check(request.as_received._replace(lacks_marks=not is_marked))
        for notice in news:
            self._metrics.warn(notice)
        return [fault.code for fault in faults]

    def _count(
        self, wire: str, result: Rewritten, usage: dict[str, int] | None, faults: list[str]
    ) -> Attributes:
        before, after = self._ledger.add(result, usage, faults)
        is_shadow = self._ledger.is_shadow
        self._metrics.bill(wire, "without", before, is_reported=bool(usage) and is_shadow)
        self._metrics.bill(wire, "with", after, is_reported=bool(usage) and not is_shadow)
        if not usage:
            return {}
        self._metrics.bill(
            wire, "without" if is_shadow else "with", {OUTPUT: usage[OUTPUT]}, is_reported=True
        )
        return {
            "gen_ai.usage.input_tokens": sum(usage.values()) - usage[OUTPUT],
            "gen_ai.usage.output_tokens": usage[OUTPUT],
            "gen_ai.usage.cache_read.input_tokens": usage[CACHED],
            "gen_ai.usage.cache_creation.input_tokens": usage[WRITTEN] + usage[WRITTEN_FOR_AN_HOUR],
        }

    async def _rewritten(self, exchange: _Exchange, body: bytes) -> Rewritten:
        if exchange.wire == OTHER or exchange.is_off or self._is_off:
            return Rewritten()
        if exchange.is_signed or has_checksum(exchange.by_name):
            result = unchanged("signed-body", _SIGNED)
        else:
            encoding = exchange.by_name.get(b"content-encoding", b"identity").lower()
            with self._metrics.compression_seconds.time():
                result = await self._workers.rewrite(exchange.route, body, encoding)
        if exchange.asks_for_reply:
            self._metrics.record(exchange.wire, result)
        for warning in result.warnings:
            self._metrics.warn(warning)
        return result

    async def _relay(self, reply: httpx2.Response, exchange: _Exchange, usage: UsageReader | None) -> None:
        try:
            self._metrics.requests.labels(exchange.wire, reply.status_code).inc()
            await exchange.begin(reply.status_code, self._upstream.headers_of(reply))
            async for chunk in reply.aiter_raw():
                await exchange.write(chunk, more=True)
                if usage:
                    usage.add(chunk)
                # Chunks that came in one burst never wait, which would hold up others and hide a hang-up.
                await asyncio.sleep(0)
            await exchange.write(b"", more=False)
        except httpx2.TransportError as error:
            # The reply stays unfinished, so the server drops the connection and the client sees the break.
            self._metrics.warn(Notice("reply-broken", f"The upstream broke off a reply: {cause_of(error)}."))
        finally:
            await reply.aclose()

    async def _refuse(self, refusal: Refusal, exchange: _Exchange) -> None:
        if refusal.status == HTTPStatus.BAD_GATEWAY:
            self._metrics.warn(Notice("upstream-failed", str(refusal)))
        self._metrics.requests.labels(exchange.wire, refusal.status.value).inc()
        await exchange.answer(refusal.status, refusal.body(exchange.wire, exchange.by_name, exchange.query))
