"""TheTokenCompany's compression service, through its official SDK."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from tersely._errors import ConfigError, ModelError
from tersely._extras import needs_extra
from tersely.models._keys import masked

KEY_VARIABLES = ("THETOKENCOMPANY_API_KEY", "TTC_API_KEY")
DEFAULT_MODEL = "bear-2"
_MAX_CAUSE = 300  # characters; a gateway's error can be a whole web page


@dataclass(frozen=True, kw_only=True)
class TheTokenCompany:
    """Every failure of a call is a ModelError, and none holds the key."""

    api_key: str | None = field(default=None, repr=False)
    base_url: str | None = None
    timeout: float = 30  # seconds

    def __post_init__(self) -> None:
        if not isinstance(self.api_key, str | None) or not isinstance(self.base_url, str | None):
            raise ConfigError("TheTokenCompany's api_key and base_url must be text.")
        if type(self.timeout) not in (int, float) or not self.timeout > 0:
            raise ConfigError(f"timeout must be a number of seconds above 0, not {self.timeout!r}.")

    def compress(self, text: str, **options: Any) -> str:
        """`options` are the SDK's: `model` and `aggressiveness`."""
        replies = list[Any]()
        with self._call() as (sdk, httpx, arguments):
            http = httpx.Client(timeout=self.timeout, event_hooks={"response": [replies.append]})
            with sdk.TheTokenCompany(**arguments, http_client=http) as client, _either_count(replies):
                client.compress(text, **options)
            return _output(replies[-1])

    async def acompress(self, text: str, **options: Any) -> str:
        replies = list[Any]()

        async def keep(reply: Any) -> None:
            replies.append(reply)

        with self._call() as (sdk, httpx, arguments):
            http = httpx.AsyncClient(timeout=self.timeout, event_hooks={"response": [keep]})
            async with sdk.AsyncTheTokenCompany(**arguments, http_client=http) as client:
                with _either_count(replies):
                    await client.compress(text, **options)
            return _output(replies[-1])

    @contextmanager
    def _call(self) -> Iterator[tuple[Any, Any, dict[str, Any]]]:
        """Yield the SDK, its HTTP library and its client's arguments. Any failure becomes a ModelError."""
        key = self._key()
        arguments = {"api_key": key} | ({"base_url": self.base_url} if self.base_url else {})
        try:
            with needs_extra("thetokencompany"):
                import httpx
                import thetokencompany
            yield thetokencompany, httpx, arguments
        except Exception as error:  # the SDK lets transport, decoding and look-up errors through as they are
            cause = " ".join(masked(_describe(error), key).split())
            raise ModelError(cause[:_MAX_CAUSE]) from None

    def _key(self) -> str:
        candidates = (self.api_key or "", *(os.environ.get(name, "") for name in KEY_VARIABLES))
        key = next(filter(None, map(str.strip, candidates)), None)
        if key is None:
            raise ModelError(f"there is no API key; pass api_key or set {KEY_VARIABLES[0]}")
        if not (key.isascii() and key.isprintable()):
            # The HTTP library would quote such a key in escaped form, past the redaction above.
            raise ModelError("the API key holds a character that cannot be sent in a header")
        return key


@contextmanager
def _either_count(replies: list[Any]) -> Iterator[None]:
    """The SDK requires `original_input_tokens`, but a reply may call that count `input_tokens`."""
    try:
        yield
    except KeyError as error:
        if error.args != ("original_input_tokens",) or "input_tokens" not in replies[-1].json():
            raise


def _output(reply: Any) -> str:
    output = reply.json()["output"]
    if not isinstance(output, str) or not output.strip():
        raise ModelError("the reply holds no text")
    return output


def _describe(error: Exception) -> str:
    if isinstance(error, ModelError | ConfigError):
        return str(error)
    if isinstance(error, KeyError):
        return f"the reply has no {error} field"
    return f"{type(error).__name__}: {error}".removesuffix(": ")
