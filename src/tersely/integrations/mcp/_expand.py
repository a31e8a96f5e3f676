"""The expand tool as MCP lists and answers it."""

import re
from typing import Any

from tersely._errors import ConfigError, StoreError
from tersely.conversation import EXPAND_TOOL_DESCRIPTION, EXPAND_TOOL_NAME, ExpandTool, expand_tool_schema
from tersely.integrations.mcp import _counting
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
            # Otherwise Claude Code defers it, and the proxy sees no way to undo a cut.
            "_meta": {"anthropic/alwaysLoad": True},
        }

    def answer(self, arguments: Any) -> dict[str, Any]:
        text = self._tool.handle(arguments)
        ref = str(arguments.get("ref")).strip() if isinstance(arguments, dict) else ""
        _counting.expansion(ref, text)
        return {
            "resultType": "complete",
            "content": [{"type": "text", "text": text}],
            "isError": text.startswith("Error: ") and not self._is_quoted(text, ref),
        }

    def _is_quoted(self, text: str, ref: str) -> bool:
        """A line that was asked for may itself start with "Error: "."""
        try:
            return text.partition("\n")[0] in self._tool.store.get(ref)
        except StoreError:
            return False
