"""The expand tool as MCP lists and answers it."""

import atexit
import os
import re
import sqlite3
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tersely._errors import ConfigError, StoreError
from tersely.conversation import EXPAND_TOOL_DESCRIPTION, EXPAND_TOOL_NAME, ExpandTool, expand_tool_schema
from tersely.integrations._folders import data_folder
from tersely.integrations.mcp import _counting
from tersely.integrations.mcp._lines import META_PREFIX, text_result
from tersely.store import Store

_PREFIXES_TOOLS = re.compile("claude|codex|gemini|opencode|cursor|visual studio|cline|windsurf", re.I)
_RUNNERS = ("uv", "uvx", "sh", "bash", "dash")
_PREFIX = re.compile(r"[A-Za-z0-9_-]{1,32}")


class Expander:
    def __init__(self, store: Store, prefix: str | None = None, server: Sequence[str] = ()) -> None:
        """server: what stands behind us, from which a prefix follows if the host has the tool already."""
        if prefix is not None and not _PREFIX.fullmatch(prefix):
            raise ConfigError(f"The prefix must be 1 to 32 letters, digits, _ or -, not {prefix!r}.")
        self.name = f"{prefix}_{EXPAND_TOOL_NAME}" if prefix else EXPAND_TOOL_NAME
        self._tool = ExpandTool(store)
        self._spare_prefix = "" if prefix or not server else f"s{zlib.crc32(ascii(server).encode()):08x}"
        self._claim: sqlite3.Connection | None = None

    def meet(self, params: dict[str, Any]) -> None:
        """Take another name if this host is a framework that has another of our relays, since it refuses two.

        Coding agents and editors put each server's name before its tools.
        """
        client = params.get("clientInfo") or (params.get("_meta") or {}).get(META_PREFIX + "clientInfo")
        if not self._spare_prefix or not isinstance(client, dict):
            return
        prefix, self._spare_prefix = self._spare_prefix, ""
        if _PREFIXES_TOOLS.search(str(client.get("name"))):
            return
        # The lock is held for as long as this process lives.
        path = Path(data_folder(), "relays", str(_host_process()))
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._claim = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)
            self._claim.execute("PRAGMA journal_mode = OFF")
            self._claim.execute("BEGIN EXCLUSIVE")
            atexit.register(path.unlink, missing_ok=True)
        except (OSError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_BUSY:
                self.name = f"{prefix}_{EXPAND_TOOL_NAME}"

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
        return text_result(text, text.startswith("Error: ") and not self._is_quoted(text, ref))

    def _is_quoted(self, text: str, ref: str) -> bool:
        """A line that was asked for may itself start with "Error: "."""
        try:
            return text.partition("\n")[0] in self._tool.store.get(ref)
        except StoreError:
            return False


def _host_process() -> int:
    """Frameworks start a server in a session of its own, whose leader may be a runner such as uvx."""
    with suppress(OSError, ValueError, AttributeError, IndexError):
        if os.getsid(0) == os.getppid():
            leader = Path(f"/proc/{os.getppid()}")
            if os.path.basename(os.readlink(leader / "exe")) in _RUNNERS:
                return int((leader / "stat").read_text().rpartition(")")[2].split()[1])
    return os.getppid()
