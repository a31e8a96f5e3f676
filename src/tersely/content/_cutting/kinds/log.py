"""Splits logs, CI and test output, and tracebacks."""

import re
from itertools import groupby

from tersely import _markers
from tersely.content._codecs.lines.repeats import is_worth_counting
from tersely.content._cutting.lines import line_units, split_oversize
from tersely.content._cutting.output.scores import note_counts, score_output
from tersely.content._cutting.ranking.query import Goal
from tersely.content._cutting.units import Unit
from tersely.content._normalize.progress import last_frames
from tersely.content._normalize.terminal import without_spelled_colours
from tersely.content._patterns.timestamps import without_stamps

_CLOCK = re.compile(r"\d:\d\d")


def split_log(text: str, goal: Goal) -> list[Unit]:
    caveat = ""
    if not goal.own_lines:
        text = without_spelled_colours(text)
        if not any(map(_CLOCK.search, goal.query.values)) and (bare := without_stamps(text)) is not text:
            text, caveat = bare, _markers.timestamps_omitted()
    each = line_units(text)
    if "\r" in text and not goal.own_lines:
        for unit in each:
            unit.text = last_frames(unit.text)  # line by line, so that the numbers hold
    units: list[Unit] = []
    for line, group in groupby(each, key=lambda unit: unit.text):
        run = list(group)
        if len(run) > 1 and run[0].count == 1 and is_worth_counting(line, len(run)):
            run[0].count, run[0].note = len(run), _markers.repeated(len(run) - 1)
            del run[1:]
        units += run
    if caveat:
        for unit in units:
            unit.caveat = caveat
    note_counts(score_output(units, goal.budget))
    return split_oversize(units, goal)
