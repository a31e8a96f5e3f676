"""The proxy's own errors, in the words of the provider that the client expects."""

import json
from collections.abc import Container
from http import HTTPStatus

from tersely.integrations.proxy._routes import OTHER

_GOOGLE_STATUS = {426: "UNIMPLEMENTED", 502: "UNAVAILABLE", 503: "UNAVAILABLE"}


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
        if wire == "bedrock":
            return {"message": str(self)}
        if wire == "ollama":
            return {"error": str(self)}
        if wire.startswith("gemini"):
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
