"""The geometry of a line chart, in per cent of its width and height."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

_MOST_POINTS = 60


class Tick(NamedTuple):
    at: float
    label: str


class Chart(NamedTuple):
    lines: list[str]  # the points of an SVG polyline for each series
    across: list[Tick]
    up: list[Tick]
    bundle: int  # how many requests one point is the mean of


def chart(series: Sequence[Sequence[float]], label: Callable[[float], str]) -> Chart:
    """Each series has a value for request 1, 2, and so on."""
    count = len(series[0])
    bundle = math.ceil(count / _MOST_POINTS)
    bundles = [range(count)[start : start + bundle] for start in range(0, count, bundle)]
    means = [[fmean(values[i] for i in indices) for indices in bundles] for values in series]
    highest = max(map(max, means)) or 1
    step = _round_step(highest / 4)
    steps = math.ceil(highest / step)

    def across(index: float) -> float:
        return 100 * index / (count - 1) if count > 1 else 50

    lines = []
    for values in means:
        points = [
            f"{across(fmean(indices)):.2f},{100 - 100 * value / (steps * step):.2f}"
            for indices, value in zip(bundles, values, strict=True)
        ]
        lines.append(" ".join(points * 2 if count == 1 else points))  # a line of no length draws a dot
    gap = math.ceil(_round_step(count / 5))
    return Chart(
        lines,
        [Tick(across(n - 1), f"{n:,}") for n in sorted({1, *range(gap, count + 1, gap)})],
        [Tick(100 * n / steps, label(n * step)) for n in range(steps + 1)],
        bundle,
    )


def _round_step(least: float) -> float:
    """The first of 1, 2, 5, 10, 20, ... at any scale that is no less than `least`."""
    scale = 10.0 ** math.floor(math.log10(least))
    return next(step * scale for step in (1, 2, 5, 10) if step * scale >= least)
