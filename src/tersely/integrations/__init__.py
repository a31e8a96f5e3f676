"""StableCompressor where people already are: SDK clients, agent frameworks, a proxy and MCP."""

from tersely.integrations._clients import wrap

__all__ = ["wrap"]
