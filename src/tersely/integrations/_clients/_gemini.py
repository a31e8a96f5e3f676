"""The Gemini SDK has neither middleware nor copies, but all its modules send through one API client.

A stand-in for that object sees each request once, whichever of httpx and aiohttp then carries it.
Interactions alone take that object's HTTP client and send by themselves, so they get a stand-in for that.
"""

import copy
from typing import Any

from tersely.integrations._exact_json import dumps, encode, loads
from tersely.integrations._shrinker import Shrinker

# Whether a request is reported. A count of tokens saves nothing.
_METHODS = {"generateContent": True, "streamGenerateContent": True, "countTokens": False}
_SHRUNK = "tersely"  # among a request's extensions: what to send in its place


def shrinker_of(client: Any) -> Shrinker | None:
    api = client._api_client
    return api.shrinker if isinstance(api, _CompressingApi) else None


def wrapped(client: Any, shrinker: Shrinker) -> Any:
    api = client._api_client
    if isinstance(api, _CompressingApi):
        return _rebound(client, api, _CompressingApi(api.real, api.owner, shrinker))
    return _rebound(client, api, _CompressingApi(api, client, shrinker))


def _rebound(module: Any, old: object, new: object) -> Any:
    """A copy of a client or module in which it, and each module inside it, sends through `new`."""
    module = copy.copy(module)
    for name, value in list(vars(module).items()):
        if value is old:
            setattr(module, name, new)
        elif name == "_interactions":
            setattr(module, name, None)  # it is made again on its next use
        elif getattr(value, "__dict__", {}).get("_api_client") is old:
            setattr(module, name, _rebound(value, old, new))
    return module


class _CompressingApi:
    def __init__(self, real: Any, owner: object, shrinker: Shrinker) -> None:
        self.real = real
        self.owner = owner  # a Client closes its connections when it is collected
        self.shrinker = shrinker

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "real"), name)

    @property
    def _httpx_client(self) -> "_Http":
        return _Http(self.real._httpx_client, self.shrinker)

    @property
    def _async_httpx_client(self) -> "_AsyncHttp | None":
        real = self.real._async_httpx_client
        return None if real is None else _AsyncHttp(real, self.shrinker)

    def close(self) -> None:
        """Leave the connections to the original client, which closes them unless it is still in use."""
        self.owner = None

    def request(self, http_method: str, path: str, request_dict: Any, http_options: Any = None) -> Any:
        return self.real.request(http_method, path, self._shrink(path, request_dict), http_options)

    def request_streamed(
        self, http_method: str, path: str, request_dict: Any, http_options: Any = None
    ) -> Any:
        return self.real.request_streamed(http_method, path, self._shrink(path, request_dict), http_options)

    async def async_request(
        self, http_method: str, path: str, request_dict: Any, http_options: Any = None
    ) -> Any:
        body = await self._ashrink(path, request_dict)
        return await self.real.async_request(http_method, path, body, http_options)

    async def async_request_streamed(
        self, http_method: str, path: str, request_dict: Any, http_options: Any = None
    ) -> Any:
        body = await self._ashrink(path, request_dict)
        return await self.real.async_request_streamed(http_method, path, body, http_options)

    def _shrink(self, path: str, body: Any) -> Any:
        reports = _METHODS.get(_method(path))
        return body if reports is None else self.shrinker.shrink(body, "gemini", reports=reports)

    async def _ashrink(self, path: str, body: Any) -> Any:
        reports = _METHODS.get(_method(path))
        return body if reports is None else await self.shrinker.ashrink(body, "gemini", reports=reports)


class _Http:
    def __init__(self, real: Any, shrinker: Shrinker) -> None:
        self._real = real
        self._shrinker = shrinker

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_real"), name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """The SDK tells httpx from httpx2 by the client's class."""
        return type(self._real)

    def build_request(self, *arguments: Any, **options: Any) -> Any:
        return self._real.build_request(*arguments, **options)

    def send(self, request: Any, **options: Any) -> Any:
        if body := _interaction_in(request):
            request.extensions[_SHRUNK] = _with_body(
                request, body, self._shrinker.shrink(body, "gemini-interactions")
            )
        return self._real.send(request.extensions.get(_SHRUNK) or request, **options)

    def close(self) -> None:
        """The original client closes its connections."""


class _AsyncHttp(_Http):
    async def send(self, request: Any, **options: Any) -> Any:
        if body := _interaction_in(request):
            request.extensions[_SHRUNK] = _with_body(
                request, body, await self._shrinker.ashrink(body, "gemini-interactions")
            )
        return await self._real.send(request.extensions.get(_SHRUNK) or request, **options)

    async def aclose(self) -> None:
        """The original client closes its connections."""


def _interaction_in(request: Any) -> Any:
    """The body of a request that creates one, unless this is a retry."""
    if (
        request.method != "POST"
        or not request.url.path.endswith("/interactions")
        or _SHRUNK in request.extensions
    ):
        return None
    body = loads(request.content, opaque=True)
    return body if "input" in body else None


def _with_body(request: Any, before: Any, after: Any) -> Any:
    if after is before:
        return None
    headers = {name: value for name, value in request.headers.items() if name != "content-length"}
    content, extensions = encode(dumps(after)), dict(request.extensions)
    return type(request)(request.method, request.url, headers=headers, content=content, extensions=extensions)


def _method(path: str) -> str:
    return path.partition("?")[0].rpartition(":")[2]
