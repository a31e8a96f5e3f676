"""Rates how a run ended: its summaries, and the command and last words of a step that failed."""

from collections import Counter

from tersely.content._cutting.signals import weights
from tersely.content._cutting.signals.output import Output
from tersely.content._cutting.signals.said import FAILURES, TESTS, Signal
from tersely.content._patterns.failures import sounds_like_trouble

_SUMMARY_LINES = 3  # one summary may take this many
_LAST_SUMMARIES = 5
_LAST_WORDS, _LAST_WORDS_WITHIN = 40, 400  # lines
_MOST_OF_A_PATTERN = 5
_NOT_WORDS = frozenset((*TESTS, Signal.FRAME, Signal.ADVICE))


def rate_summaries(output: Output) -> None:
    summaries = [
        at for at in output.where(Signal.SUMMARY) if output.shares[at] == 1 and at not in output.settled
    ]
    failing = [
        at for at in summaries if sounds_like_trouble(output.lines[at]) or "problem" in output.lines[at]
    ]
    has_failed = bool(failing or output.steps.failed)
    for at in summaries:
        if output.indent(at):
            output.owners[at] = output.outline.sections[at]
    for at in set(summaries).difference(failing):
        # An earlier stage's success would pass for the outcome.
        is_beside_failure = bool(failing) and abs(failing[-1] - at) < _SUMMARY_LINES
        is_last = summaries[-1] - at < _SUMMARY_LINES and not output.steps.failed
        output.worths[at] = weights.PASSED_SUMMARY if is_last or is_beside_failure else weights.ON_REQUEST
    for rank, at in enumerate(reversed(failing[-_LAST_SUMMARIES:])):
        is_outcome = failing[-1] - at < _SUMMARY_LINES
        output.lift(
            at, weights.OUTCOME if is_outcome else weights.FAILED_SUMMARY * weights.EACH_FURTHER_LINE**rank
        )
    if summaries and not has_failed:
        output.lift(summaries[-1], weights.OUTCOME)
    if not output.steps.failed:
        last = next(filter(output.has_words, reversed(range(len(output.lines)))), 0)
        is_routine = output.sizes[output.units[last].pattern] > _MOST_OF_A_PATTERN
        output.lift(last, weights.ROUTINE_LAST_LINE if is_routine else weights.LAST_LINE)


def rate_failed_steps(output: Output, *, has_cause: bool) -> None:
    """`has_cause` says that a test or a finding already explains the failure."""
    steps = output.steps
    for step, verdict in zip(steps.failed, steps.verdicts, strict=True):
        output.lift(verdict, weights.OUTCOME)
        _rate_last_words(output, step[:-1] if verdict in step else step, has_cause=has_cause)
        for at in () if verdict in step else range(verdict, len(output.lines)):
            output.owners[at] = -1  # not the cleaning up that came just before
    for script in steps.scripts:
        for distance, at in enumerate(script):
            is_title = output.lines[script.start - 1].endswith(output.lines[at])
            worth = weights.FAILED_SCRIPT * weights.EACH_FURTHER_LINE**distance
            output.worths[at] = weights.ON_REQUEST if is_title else worth
    for at in steps.commands:
        output.lift(at, weights.FAILED_COMMAND)
        output.owners[at] = -1 if at in steps.starts else steps.start_of(at)
    if steps.job_name is not None:
        output.shares[steps.job_name], output.owners[steps.job_name] = 1.0, -1
        output.lift(steps.job_name, weights.JOB_NAME)


def _rate_last_words(output: Output, step: range, *, has_cause: bool) -> None:
    share, seen = 1.0, Counter[int]()
    for at in reversed(step[-_LAST_WORDS_WITHIN:]):
        if at in output.steps.commands or seen.total() == _LAST_WORDS:
            return
        signal, pattern = output.said[at], output.units[at].pattern
        is_routine = signal in _NOT_WORDS or seen[pattern] == _MOST_OF_A_PATTERN or output.worths[at] < 0
        if is_routine or at in output.settled or not output.has_words(at):
            continue
        worth = weights.MESSAGE if signal in FAILURES or signal is Signal.TROUBLE else weights.LAST_WORDS
        output.lift(at, share * (weights.LAST_WORDS_BESIDE_CAUSE if has_cause else worth))
        share *= weights.FURTHER_FROM_THE_END if has_cause else weights.EACH_FURTHER_FAILURE
        seen[pattern] += 1
