"""`tersely mcp`: a relay in front of one MCP server or many, or the expand tool alone."""

from tersely.integrations.mcp._alone import serve_alone
from tersely.integrations.mcp._expand import Expander
from tersely.integrations.mcp._gateway import Gateway, read_config
from tersely.integrations.mcp._relay import relay
from tersely.integrations.mcp._results import Results
from tersely.integrations.mcp._session import Session

__all__ = ["Expander", "Gateway", "Results", "Session", "read_config", "relay", "serve_alone"]
