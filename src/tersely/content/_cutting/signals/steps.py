"""The steps of a CI job, and which of them failed."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise

from tersely.content._cutting.signals import weights
from tersely.content._cutting.signals.said import Signal

_CLEANING_UP = "Running after_script|Uploading artifacts for|Cleaning up project"
# What runners write themselves: GitHub Actions, Azure Pipelines, GitLab, Jenkins, and Docker's builders.
_STEP = re.compile(
    r"##\[group\]Run |Post job cleanup\.|##\[section\]Starting: "
    rf"|(?:section_start:\S+\s*)?(?:Executing \"\w+\" stage|{_CLEANING_UP})"
    r"|\[Pipeline\] \{ \(|Step \d+/\d+ : "
)
# These run, or are skipped, after a failure and before the runner says so.
_AFTERMATH = re.compile(rf"{_CLEANING_UP}|\(Declarative: Post Actions\)|skipped due to earlier failure")
_BOOKKEEPING = re.compile(r"\[Pipeline\] (?!\{ \()|section_end:")
_STEP_FAILED = re.compile(r"##\[error\]")
_END_OF_SCRIPT = "##[endgroup]"
_SETTINGS = re.compile(r"shell: |env:$")
_JOB_NAME = "Complete job name: "
_COMMAND = re.compile(r"(?:\$|\+{1,3}) [a-z./][\w./-]*(?: |$)|#\d+ \[[^\]]+\] RUN ")
_ENDING_WITHIN = 60  # lines from the end; an earlier exit code is an event like any other
_MOST_EXITS = 6
_LONGEST_PREAMBLE = 400


@dataclass
class Steps:
    shares: list[float]
    starts: set[int]
    in_order: list[int]
    failed: list[range] = field(default_factory=list)
    verdicts: list[int] = field(default_factory=list)  # the lines that say so
    scripts: list[range] = field(default_factory=list)  # of the failed steps, as the runner echoed them
    commands: set[int] = field(default_factory=set)
    job_name: int | None = None

    def start_of(self, at: int) -> int:
        """The first line of the step that this line is in, or -1."""
        return self.in_order[before - 1] if (before := bisect_right(self.in_order, at)) else -1


def find_steps(lines: Sequence[str], said: list[Signal]) -> Steps:
    """What a runner echoes of a script has not happened yet, so its signals are taken out of `said`."""
    starts = [at for at, line in enumerate(lines) if _STEP.match(line)]
    steps = Steps([1.0] * len(lines), set(starts), starts)
    spans = [range(start, end) for start, end in pairwise(sorted({0, *starts, len(lines)}))]
    for span in spans:
        preamble = _preamble(lines, span)
        said[preamble.start : preamble.stop] = [Signal.NONE] * len(preamble)
        errors = [at for at in span[len(preamble) :] if _STEP_FAILED.match(lines[at])]
        if errors:
            steps.failed.append(range(span.start, errors[-1] + 1))
            steps.verdicts.append(errors[-1])
            settings = next((at for at in preamble if _SETTINGS.match(lines[at])), preamble.stop)
            steps.scripts.append(range(span.start + 1, settings))
            steps.shares[settings : preamble.stop] = [weights.STEP_SETTINGS] * (preamble.stop - settings)
    if steps.failed:
        _discount_other_steps(steps, spans)
        steps.job_name = next((at for at in spans[0] if lines[at].startswith(_JOB_NAME)), None)
    else:
        exits = [at for at in range(len(lines))[-_ENDING_WITHIN:] if said[at] is Signal.EXIT]
        # Exit codes all through a text are those of the jobs that it reports on.
        if exits and said.count(Signal.EXIT) <= _MOST_EXITS:
            _end_with(steps, lines, exits[-1])
    for step in steps.failed:
        steps.commands |= {step.start} & steps.starts
        steps.commands.update(islice((at for at in reversed(step) if _is_command(lines, at)), 1))
    return steps


def _end_with(steps: Steps, lines: Sequence[str], verdict: int) -> None:
    """Where only the end of a job says that it failed, what failed came before the cleaning up."""
    end = verdict + 1
    for start in reversed(steps.in_order[1 : bisect_right(steps.in_order, verdict)]):
        if not any(map(_AFTERMATH.search, lines[start : start + 2])):
            break
        end = start
    steps.failed.append(range(end))
    steps.verdicts.append(verdict)
    for at in range(verdict) if steps.starts else ():
        if at >= end or _BOOKKEEPING.match(lines[at]):
            steps.shares[at] = weights.LATER_STEP


def _preamble(lines: Sequence[str], step: range) -> range:
    if not lines[step.start].startswith("##[group]Run "):
        return step[:0]
    end = next((at for at in step[:_LONGEST_PREAMBLE] if lines[at] == _END_OF_SCRIPT), step.start)
    return range(step.start, end + 1)


def _discount_other_steps(steps: Steps, spans: list[range]) -> None:
    failed = {step.start for step in steps.failed}
    for span in spans:
        if span.start not in failed:
            share = weights.EARLIER_STEP if span.start < steps.failed[0].start else weights.LATER_STEP
            steps.shares[span.start : span.stop] = [share] * len(span)


def _is_command(lines: Sequence[str], at: int) -> bool:
    """A shell's echo, and not an added line of a diff or a list of packages."""
    if not _COMMAND.match(lines[at]):
        return False
    near = lines[max(0, at - 3) : at + 4]
    return lines[at][0] != "+" or not any(line.startswith(("- ", "@@", "dep", "devDep")) for line in near)
