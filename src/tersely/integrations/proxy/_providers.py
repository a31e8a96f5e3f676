"""Which provider's format a request is in, and how that provider words an error."""

import json
from collections.abc import Container
from http import HTTPStatus

OTHER = "other"
_ENDINGS = {
    "openai": ("/chat/completions",),
    "openai-responses": ("/responses",),
    "anthropic": ("/messages", ":rawPredict", ":streamRawPredict"),  # the last two on Vertex AI
    "gemini": (":generateContent", ":streamGenerateContent"),
}
FORMATS = tuple(_ENDINGS)
_GOOGLE_STATUS = {501: "UNIMPLEMENTED", 502: "UNAVAILABLE", 503: "UNAVAILABLE"}


def format_of(method: str, path: str) -> str:
    """The wire format of a request that asks a model for a reply, and otherwise OTHER."""
    names = (name for name, endings in _ENDINGS.items() if path.rstrip("/").endswith(endings))
    return next(names, OTHER) if method == "POST" else OTHER


class Refusal(Exception):
    """An error that the proxy answers by itself."""

    def __init__(self, status: HTTPStatus, cause: str) -> None:
        super().__init__(f"tersely proxy: {cause}")
        self.status = status

    def body(self, wire: str, header_names: Container[bytes], query: bytes) -> bytes:
        if wire == OTHER and b"anthropic-version" in header_names:
            wire = "anthropic"
        elif wire == OTHER and (b"x-goog-api-key" in header_names or b"&key=" in b"&" + query):
            wire = "gemini"
        return json.dumps(self._in_words_of(wire)).encode()

    def _in_words_of(self, wire: str) -> dict[str, object]:
        if wire == "gemini":
            name = _GOOGLE_STATUS.get(self.status, "INVALID_ARGUMENT")
            return {"error": {"code": self.status, "message": str(self), "status": name}}
        kind = "api_error" if self.status >= HTTPStatus.INTERNAL_SERVER_ERROR else "invalid_request_error"
        if wire == "anthropic":
            kind = "request_too_large" if self.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE else kind
            return {"type": "error", "error": {"type": kind, "message": str(self)}}
        return {"error": {"message": str(self), "type": kind, "param": None, "code": None}}


def too_large(limit: int) -> Refusal:
    cause = f"The request's body is larger than {limit >> 20} MB. The limit is set by --max-body-mb."
    return Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, cause)
