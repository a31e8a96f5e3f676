"""One adapter for each wire format, and the choice among them."""

from typing import Any

from tersely._errors import ConfigError
from tersely.conversation._wire._anthropic import Anthropic, without_thinking
from tersely.conversation._wire._base import (
    Call,
    Path,
    Result,
    View,
    Wire,
    as_json,
    count_media,
    field,
    items,
    joined_text,
    string,
)
from tersely.conversation._wire._chat import Chat
from tersely.conversation._wire._gemini import Gemini
from tersely.conversation._wire._responses import Responses

__all__ = [
    "WIRES",
    "Call",
    "Path",
    "Result",
    "View",
    "Wire",
    "as_json",
    "field",
    "read_message",
    "string",
    "wire_named",
    "without_thinking",
]

WIRES: dict[str, Wire] = {wire.name: wire for wire in (Chat(), Anthropic(), Responses(), Gemini())}


def wire_named(name: str) -> Wire:
    if not isinstance(name, str) or name not in WIRES:
        raise ConfigError(f"Unknown wire format {name!r}. Use one of: {', '.join(WIRES)}.")
    return WIRES[name]


def read_message(message: Any) -> tuple[View, Wire | None]:
    """Return what a message says, and its format unless it would fit several."""
    role, content = field(message, "role"), field(message, "content")
    if role == "user" and isinstance(content, str):
        return View("user", content), None
    for wire in WIRES.values():
        if view := wire.read(message):
            return view, wire
    is_plain = content is None or isinstance(content, str | list | tuple)
    if is_plain and role in ("system", "developer", "user", "assistant") and all(map(_typed, items(content))):
        role = "system" if role == "developer" else role
        return View(role, joined_text(content), media=count_media(content)), None
    return View("unknown"), None


def _typed(part: object) -> bool:
    return bool(string(part, "type"))
