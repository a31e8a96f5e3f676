"""expand(): reads back what was cut, a page at a time."""

from tersely.content._expand._expand import expand

__all__ = ["expand"]
