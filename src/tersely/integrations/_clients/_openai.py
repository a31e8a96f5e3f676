"""The OpenAI SDK has no middleware, but all its resources send through the client's `post`.

A hook there runs once however often a request is retried, and leaves the HTTP client alone.
"""

from collections.abc import Mapping
from typing import Any

from openai import AsyncOpenAI

from tersely.integrations._clients._extra_body import as_sent, with_changes
from tersely.integrations._shrinker import Shrinker

# Whether a request is reported. A count of tokens must agree with what would be sent, but saves nothing.
_PATHS = {
    "/chat/completions": True,
    "/responses": True,
    "/responses/compact": True,
    "/responses/input_tokens": False,
}


def shrinker_of(client: Any) -> Shrinker | None:
    return vars(client).get("_tersely")  # type: ignore[no-any-return]


def wrapped(client: Any, shrinker: Shrinker) -> Any:
    return _hooked(type(client).copy(client), shrinker)


def _hooked(client: Any, shrinker: Shrinker) -> Any:
    """Hook a new client, before any of its resources has taken hold of `post`."""
    send, make_copy = client.post, client.copy

    def post(path: str, **call: Any) -> Any:
        if body := _body(path, call):
            call = _changed(call, body, shrinker.shrink(body, _wire(path), reports=_PATHS[_route(path)]))
        return send(path, **call)

    async def apost(path: str, **call: Any) -> Any:
        if body := _body(path, call):
            call = _changed(
                call, body, await shrinker.ashrink(body, _wire(path), reports=_PATHS[_route(path)])
            )
        return await send(path, **call)

    def copy(**options: Any) -> Any:
        return _hooked(make_copy(**options), shrinker)

    client.post = apost if isinstance(client, AsyncOpenAI) else post
    client.copy = client.with_options = copy
    client._tersely = shrinker
    return client


def _wire(path: str) -> str:
    return "openai-responses" if path.startswith("/responses") else "openai"


def _route(path: str) -> str:
    return path.partition("?")[0]


def _body(path: str, call: dict[str, Any]) -> dict[str, Any] | None:
    if _route(path) not in _PATHS or not isinstance(call.get("body"), Mapping):
        return None
    return as_sent(call["body"], call.get("options", {}).get("extra_json"))


def _changed(call: dict[str, Any], before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    options = dict(call.get("options", {}))
    if "extra_json" in options:
        options["extra_json"] = with_changes(options["extra_json"], before, after)
    return {**call, "body": with_changes(call["body"], before, after), "options": options}
