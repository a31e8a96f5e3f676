"""The expand tool as MCP lists and answers it."""

import re
from typing import Any

from tersely._errors import ConfigError, StoreError
from tersely._extras import needs_extra
from tersely.conversation import EXPAND_TOOL_DESCRIPTION, EXPAND_TOOL_NAME, ExpandTool, expand_tool_schema
from tersely.store import Store

_PREFIX = re.compile(r"[A-Za-z0-9_-]{1,32}")


class Expander:
    def __init__(self, store: Store, prefix: str | None = None) -> None:
        if prefix is not None and not _PREFIX.fullmatch(prefix):
            raise ConfigError(f"The prefix must be 1 to 32 letters, digits, _ or -, not {prefix!r}.")
        self.name = f"{prefix}_{EXPAND_TOOL_NAME}" if prefix else EXPAND_TOOL_NAME
        self._tool = ExpandTool(store)

    def definition(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "description": EXPAND_TOOL_DESCRIPTION,
            "inputSchema": expand_tool_schema(),
            # Hosts ask for approval of any tool that does not say it only reads.
            "annotations": {"readOnlyHint": True, "openWorldHint": False},
        }

    def answer(self, arguments: Any) -> dict[str, Any]:
        text = self._tool.handle(arguments)
        return {
            "resultType": "complete",
            "content": [{"type": "text", "text": text}],
            "isError": text.startswith("Error: ") and not self._is_quoted(text, arguments),
        }

    def _is_quoted(self, text: str, arguments: Any) -> bool:
        """A line that was asked for may itself start with "Error: "."""
        ref = arguments.get("ref") if isinstance(arguments, dict) else None
        try:
            return text.partition("\n")[0] in self._tool.store.get(str(ref).strip())
        except StoreError:
            return False

    def serve(self) -> None:
        """Be a server with this one tool, on standard input and output."""
        with needs_extra("mcp"):
            from mcp import MCPError, types
            from mcp.server.lowlevel import Server
            from mcp.server.stdio import stdio_server
        import asyncio
        from importlib.metadata import version

        async def list_tools(context: object, params: object) -> types.ListToolsResult:
            return types.ListToolsResult(tools=[types.Tool.model_validate(self.definition())])

        async def call_tool(context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
            if params.name != self.name:
                raise MCPError(types.INVALID_PARAMS, f"Unknown tool {params.name!r}. Use {self.name}.")
            return types.CallToolResult.model_validate(await asyncio.to_thread(self.answer, params.arguments))

        async def run() -> None:
            server = Server(
                "tersely", version=version("tersely"), on_list_tools=list_tools, on_call_tool=call_tool
            )
            async with stdio_server() as (incoming, outgoing):
                await server.run(incoming, outgoing, server.create_initialization_options())

        asyncio.run(run())
