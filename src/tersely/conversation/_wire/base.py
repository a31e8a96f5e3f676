"""What an adapter for a wire format does: it reads a provider's own message and edits a copy of it."""

import copy
import json
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, Literal, NamedTuple

Path = tuple[str | int, ...]
_MEDIA_TYPES = frozenset(
    ("image", "document", "audio", "video", "image_url", "input_image", "input_audio", "input_file", "file")
)


class Call(NamedTuple):
    id: str
    name: str
    arguments: str  # JSON, except for a tool that takes free text
    by_code: bool = False  # the model's own program made the call, and will parse its result


class Result(NamedTuple):
    call_id: str
    texts: tuple[str, ...]  # a result may have several text parts, or none
    paths: tuple[Path, ...]  # where each text sits in its message
    by_code: bool = False  # as on its call, which the provider may be keeping
    tool: str = ""  # where the result itself names it


class ToolChange(NamedTuple):
    """What a message does to the request's tools. Each entry defines a tool or only names one."""

    action: Literal["add", "remove", "replace"]
    entries: Sequence[Any]


class View(NamedTuple):
    """What one message says. The message itself is never converted."""

    role: str  # "system", "user", "assistant", "tool" or "unknown"
    text: str = ""  # without calls, results and thinking
    calls: tuple[Call, ...] = ()
    results: tuple[Result, ...] = ()
    thinking: str = ""  # and other text that is only measured
    media: tuple[Any, ...] = ()  # images, files and other parts that are not text
    signed: bool = False  # holds a signature over all that comes before it
    restarts: bool = False  # the provider has compacted away all that comes before it
    tool_changes: tuple[ToolChange, ...] = ()

    @property
    def lasting(self) -> bool:
        """Whether later requests depend on this message, however old it is."""
        return self.role == "system" or self.restarts or bool(self.tool_changes)

    @property
    def result_texts(self) -> list[str]:
        return [text for result in self.results for text in result.texts]


class Wire(ABC):
    name: str
    messages_key: str
    drops_results = False  # the server removes old messages by itself, and without saying so

    @abstractmethod
    def read(self, message: Any) -> View | None:
        """Return None unless the message has a shape that only this format uses."""

    @abstractmethod
    def tool_definition(self, name: str, description: str, schema: dict[str, Any]) -> dict[str, Any]:
        """An entry for a request's `tools`."""

    def declared_tools(self, tools: object) -> Iterator[Any]:
        """Yield the objects in a request's `tools` that hold a tool's name and schema."""
        yield from items(tools)

    def user_message(self, text: str) -> dict[str, Any]:
        return {"role": "user", "content": text}

    def write(self, message: Any, texts: Mapping[Path, str]) -> Any:
        return replaced(message, texts)

    def in_turns(self, messages: list[Any]) -> list[Any]:
        """Messages from which some were taken out, in a shape that the provider accepts."""
        return messages


def field(node: Any, key: str) -> Any:
    """Read a key of a mapping or an attribute of an SDK's object."""
    if type(node) is dict or isinstance(node, Mapping):
        return node.get(key)
    return getattr(node, key, None)


def string(node: Any, key: str) -> str:
    value = node.get(key) if type(node) is dict else field(node, key)  # the hottest line of every stage
    return value if isinstance(value, str) else ""


def items(node: object) -> Sequence[Any]:
    # Other iterables are left alone: reading a generator would empty it.
    return node if isinstance(node, (list, tuple)) else ()


def replaced(node: Any, values: Mapping[Path, object]) -> Any:
    """A copy of `node` with each value at its path. Everything off those paths is shared."""
    if () in values:
        return values[()]
    if type(node) is dict and all(len(path) == 1 for path in values):
        return {**node, **{path[0]: value for path, value in values.items()}}
    below: dict[Any, dict[Path, object]] = defaultdict(dict)
    for path, value in values.items():
        below[path[0]][path[1:]] = value
    if isinstance(node, list | tuple):
        return [replaced(item, below[i]) if i in below else item for i, item in enumerate(node)]
    children = {key: replaced(field(node, key), inner) for key, inner in below.items()}
    if isinstance(node, Mapping):
        return {**node, **children}
    if hasattr(node, "model_copy"):
        return node.model_copy(update=children)
    node = copy.copy(node)
    for key, child in children.items():
        object.__setattr__(node, key, child)
    return node


def text_slots(content: object, path: Path = ()) -> list[tuple[str, Path]]:
    """The texts in content that is a string or a list of typed parts."""
    if isinstance(content, str):
        return [(content, path)]
    return [
        (text, (*path, i, "text"))
        for i, part in enumerate(items(content))
        if string(part, "type") in ("text", "input_text", "output_text") and (text := string(part, "text"))
    ]


def joined_text(content: object) -> str:
    return content if isinstance(content, str) else "\n".join(text for text, _ in text_slots(content))


def media_in(content: object) -> tuple[Any, ...]:
    if not isinstance(content, list | tuple):
        return ()
    return tuple(part for part in content if string(part, "type") in _MEDIA_TYPES)


def result_of(
    call_id: str, slots: Sequence[tuple[str, Path]], *, by_code: bool = False, tool: str = ""
) -> Result:
    texts, paths = zip(*slots, strict=True) if slots else ((), ())
    return Result(call_id, texts, paths, by_code, tool)


def data_as_text(value: object) -> str:
    """A result that is given as data, in JSON. Empty if JSON cannot hold it."""
    try:
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    except (TypeError, ValueError, RecursionError):
        return ""


def as_json(value: object) -> str:
    """Arguments or schemas as text, to be measured, compared or quoted. Never sent back."""
    if isinstance(value, str):
        return value
    try:
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=_plain)
    except (TypeError, ValueError, RecursionError):
        return ""


def _plain(value: Any) -> object:
    if hasattr(value, "model_dump"):
        return value.model_dump(exclude_none=True)
    if isinstance(value, Decimal):
        return float(value)
    return dict(value) if isinstance(value, Mapping) else type(value).__name__
