"""HTML, as the text that it shows."""

from tersely.content._kinds.html.page import HTML

__all__ = ["HTML"]
