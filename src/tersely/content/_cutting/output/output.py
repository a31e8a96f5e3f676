"""A program's output, with what is known of each line before any is scored."""

import re
from collections import Counter
from functools import cached_property

from tersely.content._cutting.outline import Outline
from tersely.content._cutting.output.line_types import LineType, line_types
from tersely.content._cutting.output.steps import find_steps
from tersely.content._cutting.units import Unit
from tersely.content._normalize.terminal import without_spelled_colours
from tersely.content._patterns.failures import sounds_like_trouble
from tersely.content._patterns.templates import shapes_of, templates_of
from tersely.content._patterns.timestamps import is_timed, without_sources, without_stamps
from tersely.content._patterns.truncation import notice_lines

_WORDLESS = re.compile(r"(?:\[[A-Z]{4,7}\](?= [\W_]|$)|##\[endgroup\]|E(?= |$)| *\d+(?= \|))?[\W_]*+")
_SAMPLE_LINES = 100


class Output:
    def __init__(self, units: list[Unit], budget: int) -> None:
        self.units, self.budget = units, budget
        self.lines = lines = _as_printed(units)
        self.shapes = shapes_of(lines)
        self.types = line_types(lines, self.shapes)
        self.templates = templates_of(self.shapes)
        self.steps = find_steps(lines, self.types)
        self.notices = set(notice_lines(lines))
        not_headings = set(self.where(LineType.PASSED, LineType.STARTED, LineType.SUMMARY))
        # Nothing below a notice of truncation is known to stand under a heading above it.
        self.outline = Outline(lines, {*self.steps.starts, *self.notices}, not_headings)
        self.owners = self.outline.owners
        self.pattern_sizes: Counter[int] = Counter()  # by the index of each pattern's example
        self.claimed: set[int] = set()  # lines of a test's report or a finding, which no general rule scores

    def where(self, *types: LineType) -> list[int]:
        return sorted(index for line_type in types for index in self._by_type.get(line_type, ()))

    @cached_property
    def _by_type(self) -> dict[LineType, list[int]]:
        indexes: dict[LineType, list[int]] = {}
        for index, line_type in enumerate(self.types):
            if line_type is not LineType.OTHER:
                indexes.setdefault(line_type, []).append(index)
        return indexes

    @cached_property
    def failing_totals(self) -> list[int]:
        totals = (index for index in self.where(LineType.SUMMARY) if not self.steps.is_elsewhere(index))
        return [
            index
            for index in totals
            if sounds_like_trouble(self.lines[index]) or "problem" in self.lines[index]
        ]

    @cached_property
    def has_failed(self) -> bool:
        """Whether an exit code, a total or a test's verdict says so."""
        return bool(self.steps.failed or self.failing_totals or self.where(LineType.FAILED))

    @cached_property
    def is_service_log(self) -> bool:
        """Whether most lines are timed entries, each of which has little to do with those beside it."""
        sample = self.lines[:: 1 + len(self.lines) // _SAMPLE_LINES]
        return not self.has_failed and 2 * sum(map(is_timed, sample)) > len(sample)

    def has_words(self, index: int) -> bool:
        return bool(self.templates[index]) or _WORDLESS.fullmatch(self.lines[index]) is None

    def indent(self, index: int) -> int:
        return len(self.lines[index]) - len(self.lines[index].lstrip())

    def lift(self, index: int, score: float) -> None:
        self.units[index].score = max(self.units[index].score, score)

    def tie(self, *indexes: int) -> None:
        """Have these lines shown together or not at all."""
        for index, other in zip(indexes, (*indexes[1:], indexes[0]), strict=True):
            self.units[index].needs += (other,)


def _as_printed(units: list[Unit]) -> list[str]:
    """The lines as a terminal would leave them, and without what a collector put before them."""
    lines = [unit.text for unit in units]
    text = "\n".join(lines)
    bare = without_spelled_colours(without_stamps(text))
    if bare is not text and text.count("\n") == len(lines) - 1:
        lines = bare.split("\n")
    lines = list(map(str.rstrip, lines))
    return without_sources([line.rpartition("\r")[2] for line in lines] if "\r" in text else lines)
