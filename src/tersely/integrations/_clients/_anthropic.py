"""The Anthropic SDK, on Bedrock and Vertex too, takes a middleware."""

from collections.abc import Mapping
from typing import Any

from anthropic import APIRequest, Middleware

from tersely.integrations._clients._extra_body import as_sent, with_changes
from tersely.integrations._shrinker import Shrinker

_MESSAGES = "/v1/messages"
_PATHS = (_MESSAGES, f"{_MESSAGES}/count_tokens")


def shrinker_of(client: Any) -> Shrinker | None:
    return next((entry.shrinker for entry in client.middleware if isinstance(entry, _Compress)), None)


def wrapped(client: Any, shrinker: Shrinker) -> Any:
    others = [entry for entry in client.middleware if not isinstance(entry, _Compress)]
    # Last, so that a middleware which redacts or edits results still gets the originals.
    return client.with_options(middleware=[*others, _Compress(shrinker)])


class _Compress(Middleware):
    def __init__(self, shrinker: Shrinker) -> None:
        self.shrinker = shrinker

    def handle(self, request: APIRequest, call_next: Any) -> Any:
        if body := _body(request):
            request = _changed(
                request, body, self.shrinker.shrink(body, "anthropic", reports=_is_reported(request))
            )
        return call_next(request)

    async def handle_async(self, request: APIRequest, call_next: Any) -> Any:
        if body := _body(request):
            after = await self.shrinker.ashrink(body, "anthropic", reports=_is_reported(request))
            request = _changed(request, body, after)
        return await call_next(request)


def _body(request: APIRequest) -> dict[str, Any] | None:
    if request.path not in _PATHS or not isinstance(request.json, Mapping):
        return None
    return as_sent(request.json, request.options.extra_json)


def _is_reported(request: APIRequest) -> bool:
    # A middleware runs again for each retry, and a count of tokens saves nothing.
    return request.path == _MESSAGES and not request.retries_taken


def _changed(request: APIRequest, before: dict[str, Any], after: dict[str, Any]) -> APIRequest:
    if after is before:
        return request
    added = {key: value for key, value in after.items() if key not in before}
    request = request.copy(body=with_changes(request.json, before, after) | added)
    request.options.extra_json = with_changes(request.options.extra_json, before, after)
    return request
