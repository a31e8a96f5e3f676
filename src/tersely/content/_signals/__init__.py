"""What lines of output say, whichever tool printed them, and what that makes them worth."""

from tersely.content._signals._findings import are_findings
from tersely.content._signals._patterns import is_repetitive, templates
from tersely.content._signals._prefixes import without_spelled_colours, without_stamps
from tersely.content._signals._said import sounds_like_trouble
from tersely.content._signals._worth import Rating, worths_of_output

__all__ = [
    "Rating",
    "are_findings",
    "is_repetitive",
    "sounds_like_trouble",
    "templates",
    "without_spelled_colours",
    "without_stamps",
    "worths_of_output",
]
