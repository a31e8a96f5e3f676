"""The one server that the proxy talks to."""

import ipaddress
import os
import re
import ssl
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import unquote
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

import httpx2

from tersely._errors import ConfigError
from tersely.integrations.proxy._refusals import Refusal

Headers = list[tuple[bytes, bytes]]

_CONNECT_SECONDS = 10
_IDLE_SECONDS = 4  # under the 5 after which many servers close a connection
_HOP_BY_HOP = {
    b"alt-svc",  # names other ways to the upstream, which a client would take for ways to the proxy
    b"connection",
    b"keep-alive",
    b"proxy-authenticate",
    b"proxy-authorization",
    b"proxy-connection",
    b"te",
    b"trailer",
    b"transfer-encoding",
    b"upgrade",
}
_SEGMENT_END = re.compile(r"[/\\;#]")  # as one server or another reads a path
_ROOTED = re.compile(rb"/(?![/\\])")  # two slashes would begin a host's name
_FINAL_STATUSES = range(200, 600)


class Upstream:
    def __init__(self, url: str, *, use_env_proxy: bool, loopback_is_direct: bool = False) -> None:
        self.url = _parse(url)
        self.shown = str(self.url.copy_with(query=None))  # a query may hold a key
        self._prefix = self.url.raw_path.partition(b"?")[0].rstrip(b"/")
        # A bare transport adds no header, keeps no cookie, follows no redirect and ignores HTTP_PROXY.
        limits = httpx2.Limits(max_keepalive_connections=64, keepalive_expiry=_IDLE_SECONDS)
        is_direct = not use_env_proxy or (loopback_is_direct and _is_loopback(self.url.host))
        variable, proxy = ("", None) if is_direct else _env_proxy(self.url)
        verify = _with_corporate_authorities() if use_env_proxy else True
        self._way = f" through {variable}" if proxy else ""
        try:
            self._transport = httpx2.AsyncHTTPTransport(verify=verify, limits=limits, proxy=proxy)
        except (ValueError, ImportError, httpx2.InvalidURL):  # the message would quote its password
            raise ConfigError(f"{variable} must be the http:// or https:// URL of a proxy.") from None

    def target(self, path: bytes, query: bytes) -> bytes:
        """The request's path and query, still encoded as they came, after the upstream's own."""
        segments = _SEGMENT_END.split(unquote(unquote(path)))
        if not path.startswith(b"/") or ".." in segments:
            raise Refusal(HTTPStatus.BAD_REQUEST, "The path must start with / and hold no .. segment.")
        query = b"&".join(filter(None, (self.url.query, query)))
        return self._prefix + path + (b"?" + query if query else b"")

    async def send(
        self, method: str, target: bytes, headers: Headers, body: bytes, *, host: bytes | None = None
    ) -> httpx2.Response:
        """Return once the reply's headers are there. How long that may take is the client's decision."""
        sent = [
            (b"host", host or self.url.netloc),
            *end_to_end(headers, b"host", b"content-length", b"expect"),
        ]
        if any(name in (b"content-length", b"transfer-encoding") for name, _ in headers):
            sent.append((b"content-length", b"%d" % len(body)))
        request = httpx2.Request(
            method,
            self.url,
            headers=sent,
            stream=httpx2.ByteStream(body),
            extensions={"target": target, "timeout": {"connect": _CONNECT_SECONDS}},
        )
        try:
            reply = await self._transport.handle_async_request(request)
        except httpx2.TransportError as error:
            cause = f"No reply from {self.shown}{self._way}: {cause_of(error)}."
            raise Refusal(HTTPStatus.BAD_GATEWAY, cause) from None
        if reply.status_code not in _FINAL_STATUSES:
            await reply.aclose()
            raise Refusal(
                HTTPStatus.BAD_GATEWAY, f"{self.shown} sent the invalid status {reply.status_code}."
            )
        return reply

    def headers_of(self, reply: httpx2.Response) -> Headers:
        """The reply's headers, as the client is to get them."""
        # A length that comes with chunks is void.
        void = [b"content-length"] if "transfer-encoding" in reply.headers else []
        return [
            (name, self._for_client(value) if name == b"location" else value)
            for name, value in end_to_end(reply.headers.raw, *void)
        ]

    async def close(self) -> None:
        await self._transport.aclose()

    def _for_client(self, location: bytes) -> bytes:
        """The same place as seen from the client: through the proxy, if it lies under the upstream's URL."""
        origin = self.url.raw_scheme + b"://" + self.url.netloc
        if not _ROOTED.match(path := location.removeprefix(origin)):
            return location
        rest = path.removeprefix(self._prefix)
        return rest if path.startswith(self._prefix) and _ROOTED.match(rest) else origin + path


def cause_of(error: httpx2.TransportError) -> str:
    # Once connected, a message may quote a header, and so a key.
    name = type(error).__name__
    return f"{name} ({error})" if isinstance(error, httpx2.ConnectError | httpx2.ProxyError) else name


def end_to_end(headers: Headers, *also_dropped: bytes) -> Headers:
    """Without the headers that concern only one connection."""
    headers = [(name.lower(), value) for name, value in headers]
    listed = b",".join(value for name, value in headers if name == b"connection").lower().split(b",")
    dropped = _HOP_BY_HOP.union(also_dropped, map(bytes.strip, listed))
    return [(name, value) for name, value in headers if name not in dropped]


def _with_corporate_authorities() -> ssl.SSLContext:
    """Also trust the authorities that the user has told the coding agents to trust."""
    context = httpx2.create_ssl_context()
    for path in filter(None, map(os.environ.get, ("NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE"))):
        with suppress(OSError):  # Node goes on without a file that it cannot read, too
            context.load_verify_locations(path)
    return context


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _env_proxy(url: httpx2.URL) -> tuple[str, str | None]:
    """The variable that names a proxy for this URL, and that proxy."""
    proxies = getproxies_environment()
    scheme = next((scheme for scheme in (url.scheme, "all") if scheme in proxies), None)
    if scheme is None or proxy_bypass_environment(url.netloc.decode(), proxies):
        return "", None
    proxy = proxies[scheme]
    return f"{scheme.upper()}_PROXY", proxy if "://" in proxy else f"http://{proxy}"


def _parse(text: str) -> httpx2.URL:
    try:
        url = httpx2.URL(text)
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host or not 0 <= (url.port or 0) < 2**16:
        raise ConfigError("The upstream must be an http:// or https:// URL, such as https://api.openai.com.")
    if url.userinfo:
        raise ConfigError("The upstream's URL must hold no user or password. Clients send their own keys.")
    return url
