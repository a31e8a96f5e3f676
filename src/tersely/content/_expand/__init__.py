"""expand(): reads back what was cut, a page at a time."""

from tersely.content._expand._expand import expand, expand_for_model

__all__ = ["expand", "expand_for_model"]
