"""`tersely mcp --config`: one server that stands before all of a user's."""

from tersely.integrations.mcp._gateway.config import read_config
from tersely.integrations.mcp._gateway.gateway import Gateway

__all__ = ["Gateway", "read_config"]
