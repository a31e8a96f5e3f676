"""A connection to a server at a URL, through the official SDK."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AsyncExitStack, suppress
from typing import Any

from tersely._extras import needs_extra
from tersely.integrations.mcp._gateway.config import Entry
from tersely.integrations.mcp._lines import CONNECTION_CLOSED, Message, error_of

with needs_extra("mcp"):
    import httpx2
    from mcp import Client, MCPError, types
    from mcp.client.sse import sse_client
    from mcp.client.streamable_http import streamable_http_client

_CONNECT_SECONDS = 10
_CLOSE_SECONDS = 1
_LISTS = {
    "tools/list": "list_tools",
    "prompts/list": "list_prompts",
    "resources/list": "list_resources",
    "resources/templates/list": "list_resource_templates",
}


class RemoteConnection:
    """The same methods as a LocalConnection. The SDK runs on a thread of its own."""

    def __init__(
        self,
        entry: Entry,
        on_message: Callable[[Message], Future[Message] | None],
        on_end: Callable[[str], None],
    ) -> None:
        self._entry = entry
        self._on_message = on_message
        self._on_end = on_end
        self._loop = asyncio.new_event_loop()
        self._must_close = asyncio.Event()
        self._has_closed = threading.Event()
        self._client: Any = None
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def open(self, capabilities: Message) -> Message:
        opened = Future[Message]()
        self._task = asyncio.run_coroutine_threadsafe(self._stay_connected(capabilities, opened), self._loop)
        return opened.result()

    def ask(self, method: str, params: Message) -> Future[Message]:
        return asyncio.run_coroutine_threadsafe(self._answer(method, params), self._loop)

    def tell(self, notification: Message) -> None:
        """The only one that we pass on is about roots, which a remote server cannot reach."""

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._must_close.set)
        self._has_closed.wait(_CLOSE_SECONDS)

    async def _stay_connected(self, capabilities: Message, opened: Future[Message]) -> None:
        entry = self._entry
        try:
            async with AsyncExitStack() as stack:
                if entry.is_sse:
                    transport: Any = sse_client(entry.url, entry.headers, sse_read_timeout=24 * 3600)
                else:
                    timeout = httpx2.Timeout(_CONNECT_SECONDS, read=None)
                    http = await stack.enter_async_context(
                        httpx2.AsyncClient(headers=entry.headers, timeout=timeout)
                    )
                    transport = streamable_http_client(
                        entry.url, http_client=http, keep_open_on_network_error=True
                    )
                client = Client(
                    transport,
                    mode="legacy" if entry.is_sse else "auto",
                    cache=None,
                    validate_tool_results=False,
                    message_handler=self._notified,
                    elicitation_callback=self._elicit if "elicitation" in capabilities else None,
                )
                self._client = await stack.enter_async_context(client)
                about = {
                    "capabilities": _as_data(client.server_capabilities),
                    "instructions": client.instructions,
                }
                opened.set_result({"result": about})
                await self._must_close.wait()
        except Exception as error:
            if opened.done():
                self._on_end(f"the connection failed ({_cause_of(error)})")
            else:
                opened.set_result(error_of(CONNECTION_CLOSED, _cause_of(error)))
        finally:
            self._has_closed.set()

    async def _answer(self, method: str, params: Message) -> Message:
        client, token = self._client, params.get("_meta", {}).get("progressToken")

        async def on_progress(progress: float, total: float | None, message: str | None) -> None:
            fields = {"progressToken": token, "progress": progress, "total": total, "message": message}
            given = {name: value for name, value in fields.items() if value is not None}
            self._on_message({"method": "notifications/progress", "params": given})

        try:
            if method == "tools/call":
                callback = None if token is None else on_progress
                result = await client.call_tool(
                    params["name"], params.get("arguments"), progress_callback=callback
                )
            elif method == "prompts/get":
                result = await client.get_prompt(params["name"], params.get("arguments"))
            elif method == "resources/read":
                result = await client.read_resource(params["uri"])
            else:
                result = await getattr(client, _LISTS[method])(cursor=params.get("cursor"))
        except MCPError as error:
            return {"error": _as_data(error.error)}
        except Exception as error:
            return error_of(
                CONNECTION_CLOSED, f"The MCP server {self._entry.name} failed: {_cause_of(error)}."
            )
        return {"result": _as_data(result)}

    async def _notified(self, message: Any) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._on_message(_as_data(message))

    async def _elicit(self, context: object, params: Any) -> Any:
        if asked := self._on_message({"id": 0, "method": "elicitation/create", "params": _as_data(params)}):
            with suppress(KeyError, ValueError):
                return types.ElicitResult.model_validate((await asyncio.wrap_future(asked))["result"])
        return types.ElicitResult(action="cancel")


def _as_data(model: Any) -> Message:
    return dict(model.model_dump(mode="json", by_alias=True, exclude_none=True))


def _cause_of(error: BaseException) -> str:
    """Never the words of an HTTP error, which quote the URL and so perhaps a key."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, httpx2.HTTPStatusError):
        return f"HTTP {error.response.status_code}"
    return error.error.message if isinstance(error, MCPError) else type(error).__name__
