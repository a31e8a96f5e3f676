"""What lines of output say, whichever tool printed them, and what that makes them worth."""

from tersely.content._signals._findings import are_findings
from tersely.content._signals._noise import is_noise
from tersely.content._signals._patterns import first_of_each, templates
from tersely.content._signals._prefixes import without_spelled_colours, without_stamps
from tersely.content._signals._said import says_passed, sounds_like_trouble
from tersely.content._signals._weights import NEVER_ALONE
from tersely.content._signals._worth import Rating, worths_of_output

__all__ = [
    "NEVER_ALONE",
    "Rating",
    "are_findings",
    "first_of_each",
    "is_noise",
    "says_passed",
    "sounds_like_trouble",
    "templates",
    "without_spelled_colours",
    "without_stamps",
    "worths_of_output",
]
