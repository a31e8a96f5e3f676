"""What lines of output say, whichever tool printed them, and what that makes them worth."""

from tersely.content._signals._failures import sounds_like_trouble
from tersely.content._signals._patterns import templates
from tersely.content._signals._worth import rate_lines

__all__ = ["rate_lines", "sounds_like_trouble", "templates"]
