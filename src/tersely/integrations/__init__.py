"""StableCompressor where people already are: SDK clients, agent frameworks, a proxy and MCP."""

from tersely.integrations._clients import wrap
from tersely.integrations._shrinker import Shrinker

__all__ = ["Shrinker", "wrap"]
