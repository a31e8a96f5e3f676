"""An HTTP proxy that compresses the tool results in requests to one provider."""

from tersely._extras import needs_extra

with needs_extra("proxy"):
    from tersely.integrations.proxy._server import serve

__all__ = ["serve"]
