"""An HTTP proxy that compresses the tool results in requests to one provider."""

from tersely._extras import needs_extra
from tersely.integrations.stats.report import summary

with needs_extra("proxy"):
    from tersely.integrations.proxy._server import Running, running, serve

__all__ = ["Running", "running", "serve", "summary"]
