"""What a transcript lacks, worked out from the input tokens that the provider reported."""

from collections.abc import Mapping
from itertools import accumulate, pairwise
from typing import NamedTuple

_TELLING_GROWTH = 500  # tokens: in a smaller step, the provider's own framing outweighs the text
_MOST_SCALE = 2.0
_TOLERANCE = 1.25


class Usage(NamedTuple):
    scale: float  # the provider's tokens for one of ours
    lacking: dict[int, int]  # by request: the system prompt, tools, hidden reasoning and images
    is_overstated: bool  # the agent sent much less than its transcript holds


def compare(counted: Mapping[int, int], reported: Mapping[int, int]) -> Usage:
    """Both give tokens by the length of a request. Some or all may not have been reported."""
    known = [(ours, reported[length]) for length, ours in counted.items() if length in reported]
    steps = [(now[0] - last[0], now[1] - last[1]) for last, now in pairwise(known)]
    ratios = sorted(theirs / ours for ours, theirs in steps if ours >= _TELLING_GROWTH)
    # What a transcript lacks only ever raises a ratio, so the low ones are the tokenizer's own.
    scale = min(max(ratios[len(ratios) // 4], 1.0), _MOST_SCALE) if ratios else 1.0
    first = max(round(known[0][1] - scale * known[0][0]), 0) if known else 0
    gaps = (round(reported.get(length, 0) - scale * ours) for length, ours in counted.items())
    lacking = dict(zip(counted, accumulate((max(gap, first) for gap in gaps), max), strict=True))
    return Usage(scale, lacking, any(ours + first > _TOLERANCE * theirs for ours, theirs in known))
