"""What the models that stand on an official SDK have in common."""

import inspect
import weakref
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from operator import attrgetter
from typing import Any, Self

from tersely._errors import ConfigError, ModelError
from tersely._extras import needs_extra
from tersely.models._base import Reply
from tersely.models._keys import masked

Request = dict[str, Any]

# Fields that are sent unasked, and that some models or servers refuse. The request is then sent without.
_DISPENSABLE = ("temperature", "cache_control", "include")


class SdkModel(ABC):
    provider: str
    _package: str  # the SDK, and the extra that brings it
    _client_class: str
    _method: str  # the client's method that sends a request

    def __init__(self, name: str, client_options: dict[str, Any], settings: dict[str, Any]) -> None:
        if not isinstance(name, str) or not name.strip():
            raise ConfigError(f"A model's name must be a non-empty string, not {name!r}.")
        with needs_extra(self._package):
            self._sdk = import_module(self._package)
        self.name = name
        self._client_options = client_options
        self._settings = settings
        try:
            self._client = getattr(self._sdk, self._client_class)(**client_options)
        except Exception as error:
            raise ConfigError(f"Cannot set up {name}: {error}") from error
        weakref.finalize(self, self._client.close)
        self._create = attrgetter(self._method)(self._client)
        known = inspect.signature(self._create).parameters
        for setting in settings:
            if setting in ("model", "messages", "input", "tools", "stream"):
                raise ConfigError(f"{setting} cannot be given as a setting of a model.")
            if setting not in known:
                raise ConfigError(
                    f"The SDK knows no setting {setting}. Put a server's own fields in extra_body."
                )

    def __deepcopy__(self, memo: object) -> Self:
        return self  # frameworks copy the stages that they are given, and a client cannot be copied

    def __repr__(self) -> str:
        return f"{self.provider.replace('-', '_')}({self.name!r})"

    def complete(
        self,
        messages: Sequence[Any],
        *,
        tools: Sequence[Any] = (),
        max_tokens: int | None = None,
        temperature: float | None = None,
    ) -> Reply:
        with self._naming_failures():
            request = self._with_settings(self._request(messages, tools, max_tokens, temperature))
            while True:
                try:
                    return self._reply(self._create(**request))
                except self._sdk.BadRequestError as error:
                    request = self._without_refused(request, error)

    async def acomplete(
        self,
        messages: Sequence[Any],
        *,
        tools: Sequence[Any] = (),
        max_tokens: int | None = None,
        temperature: float | None = None,
    ) -> Reply:
        with self._naming_failures():
            request = self._with_settings(self._request(messages, tools, max_tokens, temperature))
            # An async client belongs to one event loop, and a model may outlive many.
            async with getattr(self._sdk, f"Async{self._client_class}")(**self._client_options) as client:
                while True:
                    try:
                        return self._reply(await attrgetter(self._method)(client)(**request))
                    except self._sdk.BadRequestError as error:
                        request = self._without_refused(request, error)

    @abstractmethod
    def _request(
        self, messages: Sequence[Any], tools: Sequence[Any], max_tokens: int | None, temperature: float | None
    ) -> Request:
        """The SDK's arguments, before the caller's settings. Those that are None are not sent."""

    @abstractmethod
    def _reply(self, answer: Any) -> Reply: ...

    def _advice(self, error: Exception) -> str:
        return ""

    def _with_settings(self, request: Request) -> Request:
        # A request without tools, such as one for a summary, is refused if it says how to use them.
        unwanted = () if request["tools"] else ("tool_choice", "parallel_tool_calls")
        fields = (request | self._settings).items()
        return {name: value for name, value in fields if value is not None and name not in unwanted}

    def _without_refused(self, request: Request, error: Exception) -> Request:
        cause = getattr(error, "param", None) or str(error)
        for name in _DISPENSABLE:
            if name in request and name not in self._settings and name in cause:
                return {key: value for key, value in request.items() if key != name}
        raise error

    @contextmanager
    def _naming_failures(self) -> Iterator[None]:
        # Besides their own errors, the SDKs raise built-in ones on a missing key or a malformed reply.
        try:
            yield
        except Exception as error:
            cause = masked(f"{type(error).__name__}: {error}", self._client.api_key)
            raise ModelError(f"The call to {self.name} failed: {cause}{self._advice(error)}") from error
