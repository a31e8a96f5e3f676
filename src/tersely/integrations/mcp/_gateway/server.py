"""One of the user's servers: whether it is there, and what it offers."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING

from tersely._errors import ConfigError
from tersely.integrations.mcp._gateway.config import Entry
from tersely.integrations.mcp._gateway.local import LocalConnection
from tersely.integrations.mcp._lines import CONNECTION_CLOSED, Message, error_of, log

if TYPE_CHECKING:
    from tersely.integrations.mcp._gateway.remote import RemoteConnection

_MOST_PAGES = 100


class Server:
    def __init__(
        self, entry: Entry, on_message: Callable[["Server", Message], Future[Message] | None]
    ) -> None:
        self.name = entry.name
        self.is_settled = False  # it has listed its tools, or has failed
        self.tools: list[Message] = []
        self.capabilities: Message = {}
        self.instructions = ""
        self._entry = entry
        self._on_message = on_message
        self._connection: LocalConnection | RemoteConnection | None = None
        self._failure = ""
        self._is_closing = False

    def start(self, capabilities: Message, settled: threading.Condition) -> None:
        """Connect and list the tools, however long that takes. `capabilities` are the host's."""
        try:
            if self._entry.fault:
                raise ConfigError(self._entry.fault)
            self._connection = self._connect()
            answer = self._connection.open(capabilities)
            if "error" in answer:
                raise ConfigError(str(answer["error"]["message"]))
            self.capabilities = dict(answer["result"].get("capabilities") or {})
            self.instructions = str(answer["result"].get("instructions") or "")
            self.refresh()
        except OSError as error:
            self._fail(f"its command cannot be started: {error.strerror}")
        except Exception as error:
            self._fail(
                str(error)
                if isinstance(error, ConfigError)
                else f"its answer is not valid ({type(error).__name__})"
            )
        with settled:
            self.is_settled = True
            settled.notify_all()

    def refresh(self) -> None:
        tools = self.listed("tools/list", "tools")
        self.tools = [
            tool for tool in tools if isinstance(name := tool.get("name"), str) and self._entry.permits(name)
        ]

    def listed(self, method: str, key: str, seconds: float | None = None) -> list[Message]:
        """All pages of a list, or none if it does not offer that."""
        found: list[Message] = []
        params: Message = {}
        for _ in range(_MOST_PAGES if method.partition("/")[0] in self.capabilities else 0):
            page = self.ask(method, params).result(seconds).get("result") or {}
            found += (item for item in page.get(key) or () if isinstance(item, dict))
            if page.get("nextCursor") in (None, params.get("cursor")):
                break
            params = {"cursor": page["nextCursor"]}
        return found

    def ask(self, method: str, params: Message) -> Future[Message]:
        if self._connection and not self._failure:
            return self._connection.ask(method, params)
        refused = Future[Message]()
        refused.set_result(error_of(CONNECTION_CLOSED, self._failure or f"{self.name} has not started yet."))
        return refused

    def tell(self, notification: Message) -> None:
        if self._connection:
            self._connection.tell(notification)

    def close(self) -> None:
        self._is_closing = True
        if self._connection:
            self._connection.close()

    def _connect(self) -> "LocalConnection | RemoteConnection":
        def on_message(message: Message) -> Future[Message] | None:
            return self._on_message(self, message)

        if not self._entry.url:
            return LocalConnection(self._entry, on_message, self._fail)
        from tersely.integrations.mcp._gateway.remote import RemoteConnection

        return RemoteConnection(self._entry, on_message, self._fail)

    def _fail(self, cause: str) -> None:
        if not self._failure:
            self._failure = f"The tools of the MCP server {self.name} cannot be used: {cause.rstrip('.')}."
            if not self._is_closing:
                log.warning("%s", self._failure)
