"""What each line of a program's output is worth, and which lines it cannot be read without."""

from collections import Counter
from collections.abc import Sequence

from tersely.content._engine import LINE, Outline, Unit
from tersely.content._signals import _weights as weight
from tersely.content._signals._causes import rate_failures
from tersely.content._signals._diagnostics import rate_findings
from tersely.content._signals._output import Output
from tersely.content._signals._prefixes import messages, without_spelled_colours, without_stamps
from tersely.content._signals._repeats import rate_patterns
from tersely.content._signals._said import FAILURES, TESTS, Signal, sounds_like_trouble
from tersely.content._signals._test_runs import rate_tests

# The lines are rated for "why did the build fail?" already, and better than those words can.
_FAILURE_TALK = frozenset(
    ("build", "command", "error", "fail", "failur", "log", "report", "run", "test", "wrong")
)
_OUTPUT_LINE = LINE._replace(usual_tokens=30, rated_for=_FAILURE_TALK)
_IN_LONG_SECTION = _OUTPUT_LINE._replace(inherits=False)  # who names a step does not want all its lines
_LONG_SECTION = 60
_LAST_WORDS = 40
_LAST_SUMMARIES = 5
_COMMON = 5  # lines of a pattern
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
        _rate_summaries(output)
        _rate_failed_steps(output, has_cause=has_cause)
        _apply(output)

    @property
    def outline(self) -> Outline:
        return self._output.outline

    def examples(self) -> list[tuple[Unit, int]]:
        """The line that stands for each pattern, with how many lines the pattern has."""
        output = self._output
        return [(output.units[at], size) for at, size in output.counted.items()] + [
            (output.units[at], size)
            for at, size in output.sizes.items()
            if output.said[at] is Signal.PASSED
            or (
                output.templates[at]
                and not output.lines[at][0].isspace()
                and output.said[at] not in (Signal.FRAME, Signal.EXCERPT, *TESTS)
                and at not in output.settled
                and at not in output.outline.headings
                and at not in output.steps.starts
                and not output.lines[at].startswith(("Traceback (", "E  "))
            )
        ]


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


def _rate_summaries(output: Output) -> None:
    summaries = [at for at in output.where(Signal.SUMMARY) if at not in output.settled]
    summaries = [at for at in summaries if output.shares[at] == 1]
    failing = [
        at for at in summaries if sounds_like_trouble(output.lines[at]) or "problem" in output.lines[at]
    ]
    for at in summaries:
        output.owners[at] = output.outline.sections[at] if output.indent(at) else output.owners[at]
        if at not in failing[-_LAST_SUMMARIES:] and not sounds_like_trouble(output.lines[at]):
            # An earlier stage's success would pass for the outcome.
            is_last = summaries[-1] - at <= 2 and (
                not output.steps.failed or at + 3 > max(failing, default=at + 3)
            )
            output.worths[at] = weight.PASSED_SUMMARY if is_last else weight.ON_REQUEST
    for rank, at in enumerate(reversed(failing[-_LAST_SUMMARIES:])):
        is_outcome = failing[-1] - at <= 2
        output.lift(
            at, weight.OUTCOME if is_outcome else weight.FAILED_SUMMARY * weight.EACH_FURTHER_LINE**rank
        )
    if summaries and not failing and not output.steps.failed:
        output.lift(summaries[-1], weight.OUTCOME)
    if not output.steps.failed:
        output.lift(next(filter(output.has_words, reversed(range(len(output.lines)))), 0), weight.LAST_LINE)


def _rate_failed_steps(output: Output, *, has_cause: bool) -> None:
    steps = output.steps
    for step in steps.failed:
        output.lift(step[-1], weight.OUTCOME)
        worth = weight.LAST_WORDS_BESIDE_CAUSE if has_cause else weight.LAST_WORDS
        seen = Counter[int]()
        for at in reversed(step[-10 * _LAST_WORDS : -1]):
            if at in steps.commands:
                break
            pattern = output.units[at].pattern
            is_routine = output.said[at] in (*TESTS, Signal.FRAME, Signal.ADVICE) or seen[pattern] >= _COMMON
            if is_routine or at in output.settled or output.worths[at] < 0 or not output.has_words(at):
                continue
            is_failure = output.said[at] in (*FAILURES, Signal.TROUBLE)
            output.lift(
                at, worth * (weight.MESSAGE / weight.LAST_WORDS if is_failure and not has_cause else 1)
            )
            worth *= weight.FURTHER_FROM_THE_END if has_cause else weight.EACH_FURTHER_FAILURE
            seen[pattern] += 1
            if seen.total() == _LAST_WORDS:
                break
    for script in steps.scripts:
        for distance, at in enumerate(script):
            is_title = output.lines[script.start - 1].endswith(output.lines[at])
            output.worths[at] = (
                weight.FRAME if is_title else weight.FAILED_SCRIPT * weight.EACH_FURTHER_LINE**distance
            )
    for at in steps.commands:
        output.lift(at, weight.FAILED_COMMAND)
        output.owners[at] = -1 if at in steps.starts else steps.start_of(at)
    if steps.job_name is not None:
        output.shares[steps.job_name], output.owners[steps.job_name] = 1.0, -1
        output.lift(steps.job_name, weight.JOB_NAME)


def _apply(output: Output) -> None:
    long_line = max(_USUAL_LINE, weight.LONG_LINE * output.budget * _CHARACTERS_PER_TOKEN)
    members = Counter(output.owners)
    for at, (unit, worth, owner) in enumerate(zip(output.units, output.worths, output.owners, strict=True)):
        unit.worth = worth * output.shares[at] if output.has_words(at) else weight.NEVER_ALONE
        if len(unit.text) > long_line and 0 < worth < weight.VALUES:
            unit.worth *= (long_line / len(unit.text)) ** weight.LONG_LINE_POWER
        if owner >= 0 and output.lines[owner].endswith("call last):"):
            owner = output.owners[owner]  # a frame is known for one without it
        if owner >= 0 and unit.worth > weight.NEVER_ALONE:
            unit.needs += (owner,)
        unit.grain = _IN_LONG_SECTION if members[owner] > _LONG_SECTION else _OUTPUT_LINE
