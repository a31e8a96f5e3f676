"""Text that wraps other kinds, in tags or fences or after a heading."""

from tersely.content._kinds.mixed.join import Unwrapper

__all__ = ["Unwrapper"]
