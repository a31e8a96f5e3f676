"""boto3 hands a call's parameters to its event handlers, then serialises and signs them.

The hook sits between the two, so the signature covers what is sent. It is no handler itself, since a copy of
a client shares its handlers with the original.
"""

from functools import partial
from typing import Any

from tersely.integrations._shrinker import Shrinker


def shrinker_of(client: Any) -> Shrinker | None:
    return vars(client).get("_tersely")  # type: ignore[no-any-return]


def wrapped(client: Any, shrinker: Shrinker) -> Any:
    clone = object.__new__(type(client))  # copy.copy() recurses in the client's __getattr__
    emit = partial(type(client)._emit_api_params, clone)

    def emit_api_params(api_params: Any, operation_model: Any, context: Any) -> Any:
        return _shrunk(shrinker, operation_model.name, emit(api_params, operation_model, context))

    vars(clone).update(vars(client), _emit_api_params=emit_api_params, _tersely=shrinker)
    return clone


def _shrunk(shrinker: Shrinker, operation: str, params: dict[str, Any]) -> Any:
    if operation in ("Converse", "ConverseStream") and "messages" in params:  # a managed prompt needs none
        return shrinker.shrink(params, "bedrock")
    counted = params.get("input")
    if operation == "CountTokens" and isinstance(counted, dict) and "converse" in counted:
        return {
            **params,
            "input": {**counted, "converse": shrinker.shrink(counted["converse"], reports=False)},
        }
    return params
