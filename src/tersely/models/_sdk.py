"""What the models that stand on an official SDK have in common."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, Self

from tersely._errors import ConfigError, ModelError
from tersely._extras import needs_extra


class SdkModel(ABC):
    provider: str  # also the name of its SDK, and of the extra that brings it

    def __init__(self, name: str, client_options: dict[str, Any], settings: dict[str, Any]) -> None:
        if not isinstance(name, str) or not name.strip():
            raise ConfigError(f"A model's name must be a non-empty string, not {name!r}.")
        with needs_extra(self.provider):
            self._sdk = import_module(self.provider)
        self.name = name
        self._client_options = client_options
        self._settings = settings
        try:
            self._create = self._connect()
        except Exception as error:
            raise ConfigError(f"Cannot set up {name}: {error}") from error
        known = inspect.signature(self._create).parameters
        for setting in settings:
            if setting in ("model", "messages", "tools", "stream"):
                raise ConfigError(f"{setting} cannot be given as a setting of a model.")
            if setting not in known:
                raise ConfigError(
                    f"The SDK knows no setting {setting}. Put a server's own fields in extra_body."
                )

    def __deepcopy__(self, memo: object) -> Self:
        return self  # frameworks copy the stages that they are given, and a client cannot be copied

    def __repr__(self) -> str:
        return f"{self.provider}({self.name!r})"

    @abstractmethod
    def _connect(self) -> Callable[..., Any]:
        """The method of a new blocking client that sends a request.

        An async client is made for each call: it belongs to one event loop, and a model may outlive many.
        """

    def _with_settings(self, request: dict[str, Any]) -> dict[str, Any]:
        # A request without tools, such as one for a summary, is refused if it says how to use them.
        unwanted = () if "tools" in request else ("tool_choice", "parallel_tool_calls")
        return request | {name: value for name, value in self._settings.items() if name not in unwanted}

    @contextmanager
    def _naming_failures(self) -> Iterator[None]:
        # Besides their own errors, the SDKs raise built-in ones on a missing key or a malformed reply.
        try:
            yield
        except Exception as error:
            raise ModelError(f"The call to {self.name} failed: {type(error).__name__}: {error}") from error
