"""Ollama's SDK has no middleware, but each of its calls sends through the client's `_request`."""

import copy
from functools import partial
from typing import Any

from ollama import AsyncClient

from tersely.integrations._shrinker import Shrinker

_CHAT = "/api/chat"


def shrinker_of(client: Any) -> Shrinker | None:
    return vars(client).get("_tersely")  # type: ignore[no-any-return]


def wrapped(client: Any, shrinker: Shrinker) -> Any:
    clone = copy.copy(client)
    send = partial(type(client)._request, clone)

    def request(*route: Any, **call: Any) -> Any:
        if _CHAT in route:
            call["json"] = shrinker.shrink(call["json"], "ollama")
        return send(*route, **call)

    async def arequest(*route: Any, **call: Any) -> Any:
        if _CHAT in route:
            call["json"] = await shrinker.ashrink(call["json"], "ollama")
        return await send(*route, **call)

    clone._request = arequest if isinstance(client, AsyncClient) else request
    clone._tersely = shrinker
    return clone
