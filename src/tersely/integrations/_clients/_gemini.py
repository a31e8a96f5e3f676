"""The Gemini SDK has neither middleware nor copies, but all its modules send through one API client.

A stand-in for that object sees each request once, whichever of httpx and aiohttp then carries it.
"""

import copy
from typing import Any

from tersely.integrations._shrinker import Shrinker

# Whether a request is reported. A count of tokens saves nothing.
_METHODS = {"generateContent": True, "streamGenerateContent": True, "countTokens": False}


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
        return body if reports is None else self.shrinker.shrink(body, reports=reports)

    async def _ashrink(self, path: str, body: Any) -> Any:
        reports = _METHODS.get(_method(path))
        return body if reports is None else await self.shrinker.ashrink(body, reports=reports)


def _method(path: str) -> str:
    return path.partition("?")[0].rpartition(":")[2]
