"""What each line of a program's output is worth, and which lines it cannot be read without."""

from collections import Counter
from collections.abc import Sequence

from tersely.content._cutting.outline import Outline
from tersely.content._cutting.signals import weights
from tersely.content._cutting.signals.causes import rate_failures
from tersely.content._cutting.signals.diagnostics import rate_findings
from tersely.content._cutting.signals.endings import rate_failed_steps, rate_summaries
from tersely.content._cutting.signals.output import Output
from tersely.content._cutting.signals.prefixes import messages, without_spelled_colours
from tersely.content._cutting.signals.repeats import rate_patterns
from tersely.content._cutting.signals.said import TESTS, Signal
from tersely.content._cutting.signals.test_runs import rate_tests
from tersely.content._cutting.units import LINE, Unit
from tersely.content._patterns.timestamps import without_stamps

# The lines are rated for "why did the build fail?" already, and better than those words can.
_FAILURE_TALK = frozenset(
    ("build", "command", "error", "fail", "failur", "log", "report", "run", "test", "wrong")
)
_OUTPUT_LINE = LINE._replace(usual_tokens=30, rated_for=_FAILURE_TALK)
_IN_LONG_SECTION = _OUTPUT_LINE._replace(inherits=False)  # who names a step does not want all its lines
_LONG_SECTION = 60
_CHARACTERS_PER_TOKEN = 4
_USUAL_LINE = 400  # characters


class Rating:
    """Sets the worth, pattern and needs of each unit of a text in lines."""

    def __init__(self, units: list[Unit], budget: int) -> None:
        self._output = output = Output(units, _as_written(units), budget)
        rate_patterns(output)
        has_cause = rate_tests(output)
        has_cause |= rate_findings(output)
        rate_failures(output)
        rate_summaries(output)
        rate_failed_steps(output, has_cause=has_cause)
        _apply(output)

    @property
    def outline(self) -> Outline:
        return self._output.outline

    def examples(self) -> list[tuple[Unit, int]]:
        """The line that stands for each pattern, with how many lines the pattern has."""
        output = self._output
        sizes = {at: size for at, size in output.sizes.items() if _stands_for_others(output, at)}
        return [(output.units[at], size) for at, size in (sizes | output.counted).items()]


def _stands_for_others(output: Output, at: int) -> bool:
    """A count under a heading, or under a part of a longer report, would only be in the way."""
    line, signal = output.lines[at], output.said[at]
    if signal is Signal.PASSED:
        return True
    is_part = signal in (Signal.FRAME, Signal.EXCERPT, *TESTS) or line.startswith(("Traceback (", "E  "))
    is_continued = line[:1].isspace() and not output.is_timed(at)
    is_heading = (at in output.outline.headings and signal is not Signal.TROUBLE) or at in output.steps.starts
    is_entry = bool(output.templates[at]) or output.is_timed(at)
    return is_entry and not (is_part or is_continued or is_heading or at in output.settled)


def worths_of_output(texts: Sequence[str], budget: int) -> list[float]:
    """The same worths, for output that comes as a line in each record, as from `go test -json`."""
    places = [at for at, text in enumerate(texts) if text]
    units = [Unit(texts[at].removesuffix("\n")) for at in places]
    worths = [0.0] * len(texts)
    if units:
        Rating(units, budget)
    for unit in sorted(units, key=lambda unit: -unit.worth):
        for need in unit.needs:
            units[need].worth = max(units[need].worth, unit.worth)
    for at, unit in zip(places, units, strict=True):
        worths[at] = max(0.0, unit.worth)
    return worths


def _as_written(units: list[Unit]) -> list[str]:
    """A file's lines keep their timestamps on show, but are rated without them."""
    lines = [unit.text for unit in units]
    text = "\n".join(lines)
    bare = without_spelled_colours(without_stamps(text))
    if bare is not text and text.count("\n") == len(lines) - 1:
        lines = bare.split("\n")
    return messages(lines)


def _apply(output: Output) -> None:
    long_line = max(_USUAL_LINE, weights.LONG_LINE * output.budget * _CHARACTERS_PER_TOKEN)
    members = Counter(output.owners)
    for at, (unit, worth, owner) in enumerate(zip(output.units, output.worths, output.owners, strict=True)):
        unit.worth = worth * output.shares[at] if output.has_words(at) else weights.NEVER_ALONE
        if len(unit.text) > long_line and 0 < worth < weights.VALUES:
            unit.worth *= (long_line / len(unit.text)) ** weights.LONG_LINE_POWER
        if owner >= 0 and output.lines[owner].endswith("call last):"):
            owner = output.owners[owner]  # a frame is known for one without it
        if owner >= 0 and unit.worth > weights.NEVER_ALONE:
            unit.needs += (owner,)
        unit.grain = _IN_LONG_SECTION if members[owner] > _LONG_SECTION else _OUTPUT_LINE
