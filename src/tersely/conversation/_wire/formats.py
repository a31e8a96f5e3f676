"""One adapter for each wire format, and the choice among them."""

from collections.abc import Iterable
from typing import Any

from tersely._errors import ConfigError
from tersely.conversation._wire.anthropic import THINKING, Anthropic
from tersely.conversation._wire.base import (
    View,
    Wire,
    field,
    items,
    joined_text,
    media_in,
    replaced,
    string,
)
from tersely.conversation._wire.bedrock import Bedrock
from tersely.conversation._wire.chat import Chat
from tersely.conversation._wire.gemini import Gemini
from tersely.conversation._wire.interactions import Interactions
from tersely.conversation._wire.ollama import Ollama
from tersely.conversation._wire.responses import Responses

WIRES: dict[str, Wire] = {
    wire.name: wire
    for wire in (Chat(), Anthropic(), Interactions(), Responses(), Gemini(), Bedrock(), Ollama())
}
# LangChain's messages have a type and no role too, but are no wire format.
_NOT_ITEMS = ("", "human", "ai", "system", "tool", "function", "chat", "message")


def wire_named(name: str) -> Wire:
    if not isinstance(name, str) or name not in WIRES:
        raise ConfigError(f"Unknown wire format {name!r}. Use one of: {', '.join(WIRES)}.")
    return WIRES[name]


def read_message(message: Any) -> tuple[View, Wire | None]:
    """Return what a message says, and its format unless it would fit several."""
    role, content = field(message, "role"), field(message, "content")
    if role == "user" and isinstance(content, str):
        return View("user", content, media=tuple(items(field(message, "images")))), None
    for wire in WIRES.values():
        if view := wire.read(message):
            return view, wire
    is_plain = content is None or isinstance(content, str | list | tuple)
    if is_plain and role in ("system", "developer", "user", "assistant") and all(map(_typed, items(content))):
        role = "system" if role == "developer" else role
        return View(role, joined_text(content), media=media_in(content)), None
    if role is None and string(message, "type") not in _NOT_ITEMS:
        return View("system"), None  # a Responses item that is newer than this code stays where it is
    return View("unknown"), None


def common_wire(wires: Iterable[Wire]) -> Wire | None:
    """The format that covers all of `wires`, or None if they do not go together."""
    found = set(wires) or {WIRES["openai"]}  # plain text messages fit it
    return next((wire for wire in found if all(isinstance(wire, type(other)) for other in found)), None)


def without_thinking(message: Any) -> Any | None:
    """A copy without its signed thinking blocks, or None if it holds nothing else."""
    blocks = [
        block
        for block in field(message, "content")
        if string(block, "type") not in THINKING and not field(block, "reasoningContent")
    ]
    return replaced(message, {("content",): blocks}) if blocks else None


def _typed(part: object) -> bool:
    return bool(string(part, "type"))
