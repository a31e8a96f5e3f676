"""Gives each line of a program's output its score, its likelihood, and the lines that it needs."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from tersely import _markers
from tersely.content._cutting.output.failures import score_exceptions, score_failed_tests
from tersely.content._cutting.output.findings import score_findings
from tersely.content._cutting.output.line_types import FAILURES, PASSING_TESTS, TESTS, LineType
from tersely.content._cutting.output.model import likelihoods
from tersely.content._cutting.output.output import Output
from tersely.content._cutting.output.patterns import score_patterns
from tersely.content._cutting.units import (
    AHEAD_OF_PASSAGES,
    DETAIL,
    LINE,
    NEVER_ALONE,
    ON_REQUEST,
    OUTCOME,
    Unit,
)
from tersely.content._patterns.timestamps import is_timed

# The lines are scored for "why did the build fail?" already, and better than those words can.
_FAILURE_TALK = frozenset(
    ("build", "command", "error", "fail", "failur", "log", "report", "run", "test", "wrong")
)
_OUTPUT_LINE = LINE._replace(usual_tokens=30, scored_for=_FAILURE_TALK)
_IN_LONG_SECTION = _OUTPUT_LINE._replace(inherits=False)  # who names a step does not want all its lines
_LONG_SECTION = 60
_SUMMARY_LINES = 3  # one summary may take this many
_MOST_TOTALS = 6
_MOST_ERRORS, _LIKELY = 4, 0.25
_FEWEST_COUNTED = 4
_LABELS = {LineType.PASSED: PASSING_TESTS, LineType.FRAME: "stack frames"}


def score_output(units: list[Unit], budget: int) -> Output:
    output = Output(units, budget)
    has_passed = not output.has_failed and _ends_in_totals(output)
    score_patterns(output, are_asked_for=not (output.has_failed or has_passed))
    if not (has_passed or output.is_service_log) and (
        output.has_failed or output.where(*FAILURES, LineType.TROUBLE)
    ):
        for unit, likelihood in zip(units, likelihoods(output), strict=True):
            unit.likelihood = likelihood
    score_failed_tests(output)
    score_exceptions(output)
    score_findings(output, has_passed=has_passed)
    _score_likeliest_errors(output)
    _score_outcome(output)
    _link(output)
    return output


def note_counts(output: Output) -> None:
    """Put the number of its like under the example of each pattern."""
    counted = {
        index
        for index, size in output.pattern_sizes.items()
        if size >= _FEWEST_COUNTED and _stands_for_others(output, index)
    }
    for index in counted:
        example, size = output.units[index], output.pattern_sizes[index]
        if size > example.count and "\n" not in example.text:
            example.note = "\n".join(filter(None, [example.note, _markers.similar(size)]))
    for index, unit in enumerate(output.units):
        unit.is_counted = unit.pattern in counted and unit.pattern != index


def scores_of_records(texts: Sequence[str], budget: int) -> list[float]:
    """The same scores, for output that comes as a line in each record, as from `go test -json`."""
    places = [place for place, text in enumerate(texts) if text]
    units = [Unit(texts[place].removesuffix("\n")) for place in places]
    scores = [0.0] * len(texts)
    if units:
        score_output(units, budget)
    for unit in sorted(units, key=lambda unit: -unit.score):
        for need in unit.needs:
            units[need].score = max(units[need].score, unit.score)
    for place, unit in zip(places, units, strict=True):
        scores[place] = max(unit.likelihood, unit.score)
    return scores


def _ends_in_totals(output: Output) -> bool:
    """Whether a run ended with the totals of its tests, and reported no error after them."""
    totals = output.where(LineType.SUMMARY)
    is_last = bool(totals) and len(output.lines) - totals[-1] <= 10 * _SUMMARY_LINES
    if not is_last or output.where(LineType.EXCEPTION, LineType.EXIT):
        return False
    # A test that passes may log an error. Among several runs, one that has no totals may have died of it.
    is_one_run = totals[-1] - totals[0] < _SUMMARY_LINES
    return all(is_one_run and index < totals[0] for index in output.where(LineType.ERROR))


def _score_likeliest_errors(output: Output) -> None:
    """A small budget holds no passage, but still holds these."""
    errors = (
        index
        for index in output.where(LineType.ERROR)
        if index not in output.claimed and len(output.templates[index]) > 3
    )
    errors = (index for index in errors if not _continues_error(output, index))
    ranked = sorted(errors, key=lambda index: -output.units[index].likelihood)
    distinct = {output.templates[index]: index for index in reversed(ranked)}
    for index in [index for index in ranked if distinct[output.templates[index]] == index][:_MOST_ERRORS]:
        if output.units[index].likelihood > _LIKELY:
            output.lift(index, DETAIL + output.units[index].likelihood / 10)


def _continues_error(output: Output, index: int) -> bool:
    """Some tools repeat the level on each line of a message, and indent the rest."""
    return output.types[index - 1] is LineType.ERROR and "  " in output.lines[index][:12]


def _score_outcome(output: Output) -> None:
    """Every total that has a failure stays. An earlier stage's success would pass for the outcome."""
    totals = [index for index in output.where(LineType.SUMMARY) if index not in output.claimed]
    failing = [index for index in output.failing_totals if index not in output.claimed][-_MOST_TOTALS:]
    last = (failing or ([] if output.has_failed else totals))[-1:]
    for index in totals:
        is_beside_last = any(abs(index - other) < _SUMMARY_LINES for other in last)
        output.units[index].score = (
            OUTCOME if index in failing else AHEAD_OF_PASSAGES if is_beside_last else ON_REQUEST
        )
        output.owners[index] = (
            output.outline.sections[index] if output.indent(index) and not is_beside_last else -1
        )
    if not output.claimed:
        for step in output.steps.failed:
            words = (
                index
                for index in reversed(step)
                if output.has_words(index) and output.types[index] is not LineType.EXIT
            )
            for index in islice(words, 1):
                output.lift(index, AHEAD_OF_PASSAGES + 0.3)  # a command's last words often say why it gave up
    for index in (*last, *output.steps.commands, *output.steps.verdicts):
        output.lift(index, OUTCOME)
        output.owners[index] = -1


def _link(output: Output) -> None:
    members = Counter(output.owners)
    for index, (unit, owner, line_type) in enumerate(
        zip(output.units, output.owners, output.types, strict=True)
    ):
        if owner >= 0 and output.lines[owner].endswith("call last):"):
            owner = output.owners[owner]  # a frame is known for one without it
        if not output.has_words(index):
            unit.score, unit.label = NEVER_ALONE, None
        elif owner >= 0 and owner not in output.notices:
            unit.needs += (owner,)
        if line_type in _LABELS:
            unit.label = _LABELS[line_type]
        unit.unit_type = _IN_LONG_SECTION if members[owner] > _LONG_SECTION else _OUTPUT_LINE


def _stands_for_others(output: Output, index: int) -> bool:
    """A count under a heading, or under a part of a longer report, would only be in the way."""
    line, line_type = output.lines[index], output.types[index]
    if line_type is LineType.PASSED:
        return True
    if output.units[index].score < 0 or index in output.claimed:
        return False
    is_part = line_type in (LineType.FRAME, LineType.EXCERPT, *TESTS) or line.startswith(
        ("Traceback (", "E  ")
    )
    is_heading = index in output.outline.headings and line_type is not LineType.TROUBLE
    is_entry = is_timed(line) or (bool(output.templates[index]) and not line[:1].isspace())
    return is_entry and not (is_part or is_heading)
