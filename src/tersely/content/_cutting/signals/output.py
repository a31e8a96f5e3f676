"""A program's output, as the rules that rate its lines share it."""

import re
from collections import Counter

from tersely.content._cutting.outline import Outline
from tersely.content._cutting.signals.said import Signal, signals
from tersely.content._cutting.signals.steps import find_steps
from tersely.content._cutting.units import Unit
from tersely.content._patterns.templates import shapes_of, templates_of

_WORDLESS = re.compile(r"(?:\[[A-Z]{4,7}\](?= [\W_]|$)|##\[endgroup\]|E(?= |$)| *\d+(?= \|))?[\W_]*+")
_TIMED = re.compile(r".{0,60}?\d\d[:.]\d\d[:.]\d\d|\W?\d{6}")


class Output:
    def __init__(self, units: list[Unit], lines: list[str], budget: int) -> None:
        """`lines` are the units' texts without what a collector put before them."""
        self.units, self.lines, self.budget = units, lines, budget
        shapes = shapes_of(lines)
        self.said = signals(lines, shapes)
        self.templates = templates_of(shapes)
        self.steps = find_steps(lines, self.said)
        self.shares = self.steps.shares  # how much the place of each line leaves of its worth
        plain = set(self.where(Signal.PASSED, Signal.STARTED, Signal.SUMMARY))
        self.outline = Outline(lines, self.steps.starts, plain)
        self.owners = self.outline.owners
        self.worths = [0.0] * len(lines)
        self.sizes: Counter[int] = Counter()  # of each pattern, by the index of its example
        self.counted: Counter[int] = Counter()  # the same for findings
        self.settled: set[int] = set()  # lines of failed tests and findings, which no general rule rates

    def where(self, *signals: Signal) -> list[int]:
        return [at for at, signal in enumerate(self.said) if signal in signals]

    def has_words(self, at: int) -> bool:
        return _WORDLESS.fullmatch(self.lines[at]) is None

    def is_timed(self, at: int) -> bool:
        """Whether it is an entry of a log, which has little to do with the entries beside it."""
        return _TIMED.match(self.lines[at]) is not None

    def indent(self, at: int) -> int:
        return len(self.lines[at]) - len(self.lines[at].lstrip())

    def lift(self, at: int, worth: float) -> None:
        self.worths[at] = max(self.worths[at], worth)

    def tie(self, *lines: int) -> None:
        """Have these shown together or not at all."""
        for at, other in zip(lines, (*lines[1:], lines[0]), strict=True):
            self.units[at].needs += (other,)
