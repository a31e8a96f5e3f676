"""Which requests hold a conversation, and in which provider's format."""

import re
from typing import NamedTuple

OTHER = "other"


class Route(NamedTuple):
    wire: str
    # False for token counts and the like. They must describe the same bytes, but they save nothing.
    asks_for_reply: bool
    model: str = ""  # where the path names it


# How a path ends. The first match wins, and these come first.
_ABOUT_A_REQUEST = {
    "openai-responses": r"/responses/(compact|input_tokens)",
    "anthropic": r"/messages/count_tokens|/count-tokens:rawPredict",  # the second on Vertex AI
    "gemini": r":countTokens",
    "bedrock": r"/model/.+/count-tokens",
}
_FOR_A_REPLY = {
    "openai": r"/chat/completions",
    "openai-responses": r"/responses",
    "anthropic": r"/messages|:rawPredict|:streamRawPredict",  # the last two on Vertex AI
    "gemini": r":generateContent|:streamGenerateContent",
    "gemini-interactions": r"/interactions",
    "bedrock": r"/model/.+/converse(-stream)?",
    "ollama": r"/api/chat",
}
FORMATS = tuple(_FOR_A_REPLY)
_ROUTES = [
    (re.compile(f"(?:{ending})$"), Route(wire, endings is _FOR_A_REPLY))
    for endings in (_ABOUT_A_REQUEST, _FOR_A_REPLY)
    for wire, ending in endings.items()
]
_MODEL = re.compile(r"/models/([^/:]+):\w+$|/model/(.+)/[\w-]+$")
_LONGEST_ENDING = 2200  # Bedrock's model, which may be an ARN of 2,048 characters

# Where some routes wrap the request: Code Assist, and the token counts of Gemini and Bedrock.
WRAPPERS = {
    "gemini": (("request",), ("generateContentRequest",), ("generate_content_request",)),
    "bedrock": (("input", "converse"),),
}


def route_of(method: str, path: str) -> Route:
    end = path.rstrip("/")[-_LONGEST_ENDING:]
    routes = (route for pattern, route in _ROUTES if method == "POST" and pattern.search(end))
    named = _MODEL.search(end)
    return next(routes, Route(OTHER, False))._replace(model=named[named.lastindex or 0] if named else "")
