"""HTML, as the text that it shows."""

from tersely.content._kinds._html._page import HTML

__all__ = ["HTML"]
