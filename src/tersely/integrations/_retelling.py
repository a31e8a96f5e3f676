"""A history in a framework's own classes, retold as a request that the compressor can read."""

from collections.abc import Mapping, Sequence
from typing import Any

from tersely.conversation import EXPAND_TOOL_NAME

_PASSED_ON = ("extra_args", "extra_body", "kwargs", "model_kwargs")  # settings that hold further settings


def request_of(items: list[Any], *, can_expand: bool, drops_results: bool) -> dict[str, Any]:
    """A request in the Responses format, with only what has a say in how its results are compressed."""
    return {
        "input": items,
        "tools": [{"name": EXPAND_TOOL_NAME}] if can_expand else [],
        "context_management": drops_results,
    }


def provider_drops_results(settings: Mapping[str, Any]) -> bool:
    """Whether model settings, under any provider's prefix, let the provider remove old results."""
    return any(
        (name.endswith("context_management") and value)
        or (name.endswith("truncation") and value == "auto")
        or (name in _PASSED_ON and isinstance(value, Mapping) and provider_drops_results(value))
        for name, value in settings.items()
    )


class Retelling:
    """Add a history in order, compress `request(...)`, and read what changed with `edits`."""

    def __init__(self) -> None:
        self._items: list[dict[str, Any]] = []
        self._places: dict[int, Any] = {}

    def said(self, role: str, text: str) -> None:
        self._items.append({"role": role, "content": text})

    def called(self, call_id: str, name: str, arguments: object) -> None:
        call = {"type": "function_call", "call_id": call_id, "name": name, "arguments": arguments}
        self._items.append(call)

    def answered(self, call_id: str, texts: Sequence[str], place: object = None) -> None:
        self._places[len(self._items)] = place
        output = [{"type": "input_text", "text": text} for text in texts]
        self._items.append({"type": "function_call_output", "call_id": call_id, "output": output})

    def compacted(self) -> None:
        """The model no longer sees what came before."""
        self._items.append({"type": "compaction"})

    def request(self, *, can_expand: bool, drops_results: bool) -> dict[str, Any]:
        return request_of(self._items, can_expand=can_expand, drops_results=drops_results)

    def edits(self, compressed: Mapping[str, Any]) -> list[tuple[Any, list[str]]]:
        """The place and the new texts of each result that changed."""
        return [
            (place, [part["text"] for part in item["output"]])
            for at, place in self._places.items()
            if (item := compressed["input"][at]) is not self._items[at]
        ]
