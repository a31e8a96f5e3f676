"""What lines of output say, whichever tool printed them, and what that makes them worth."""

from tersely.content._signals._findings import are_findings
from tersely.content._signals._noise import is_noise
from tersely.content._signals._patterns import templates
from tersely.content._signals._prefixes import without_spelled_colours, without_stamps
from tersely.content._signals._said import sounds_like_trouble
from tersely.content._signals._weights import NEVER_ALONE
from tersely.content._signals._worth import Rating, worths_of_output

__all__ = [
    "NEVER_ALONE",
    "Rating",
    "are_findings",
    "is_noise",
    "sounds_like_trouble",
    "templates",
    "without_spelled_colours",
    "without_stamps",
    "worths_of_output",
]
