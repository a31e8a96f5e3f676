"""The steps of a CI job, and which of them failed."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise

from tersely.content._cutting.output.line_types import LineType

_CLEANING_UP = "Running after_script|Uploading artifacts for|Cleaning up project"
# What runners write themselves: GitHub Actions, Azure Pipelines, GitLab, Jenkins, and Docker's builders.
_STEP = re.compile(
    r"##\[group\]Run |Post job cleanup\.|##\[section\]Starting: "
    rf"|(?:section_start:\S+\s*)?(?:Executing \"\w+\" stage|{_CLEANING_UP})"
    r"|\[Pipeline\] \{ \(|Step \d+/\d+ : "
)
# These run, or are skipped, after a failure and before the runner says so.
_AFTERMATH = re.compile(rf"{_CLEANING_UP}|\(Declarative: Post Actions\)|skipped due to earlier failure")
_JOB_NAME = "Complete job name: "
_END_OF_SCRIPT = "##[endgroup]"
_COMMAND = re.compile(r"(?:\$|\+{1,3}) [a-z./][\w./-]*(?: |$)|#\d+ \[[^\]]+\] RUN ")
_ENDING_WITHIN = 60  # lines from the end; an earlier exit code is an event like any other
_MOST_EXITS = 6
_LONGEST_SCRIPT = 400


@dataclass
class Steps:
    starts: list[int]
    elsewhere: bytearray  # 1 for a line outside the steps that failed, or in a runner's echo of a script
    failed: list[range] = field(default_factory=list)
    verdicts: list[int] = field(default_factory=list)  # the lines that say so
    commands: list[int] = field(default_factory=list)  # the lines that say what was run

    def is_elsewhere(self, index: int) -> bool:
        return bool(self.elsewhere[index])


def find_steps(lines: Sequence[str], types: list[LineType]) -> Steps:
    """What a runner echoes of a script has not happened yet, so those lines lose their `types`."""
    starts = [index for index, found in enumerate(map(_STEP.match, lines)) if found]
    steps = Steps(starts, bytearray(len(lines)))
    scripts = []
    for span in (range(*pair) for pair in pairwise(sorted({0, *starts, len(lines)}))):
        scripts.append(script := _script(lines, span))
        types[script.start : script.stop] = [LineType.OTHER] * len(script)
        if errors := [index for index in span[len(script) :] if lines[index].startswith("##[error]")]:
            steps.failed.append(range(span.start, errors[-1] + 1))
            steps.verdicts.append(errors[-1])
    if not steps.failed:
        _find_failure_by_exit(steps, lines, types)
    if steps.failed and starts:
        steps.elsewhere[:] = bytes([1]) * len(lines)
        for span in (*steps.failed, *(range(index, index + 1) for index in steps.verdicts)):
            steps.elsewhere[span.start : span.stop] = bytes(len(span))
        for script in scripts:
            steps.elsewhere[script.start + 1 : script.stop] = bytes([1]) * len(script[1:])
    for step in steps.failed:
        # A runner may go on to run commands of its own after the one that failed.
        end = next((index for index in step[-_ENDING_WITHIN:] if types[index] is LineType.EXIT), step.stop)
        steps.commands += [step.start] if step.start in starts else []
        steps.commands += islice(
            (index for index in reversed(range(step.start, end)) if _is_command(lines, index)), 1
        )
    if steps.failed and starts:
        steps.commands += (index for index in range(starts[0]) if lines[index].startswith(_JOB_NAME))
    return steps


def _find_failure_by_exit(steps: Steps, lines: Sequence[str], types: list[LineType]) -> None:
    """Where only the end of a job says that it failed, what failed came before the cleaning up."""
    exits = [index for index in range(len(lines))[-_ENDING_WITHIN:] if types[index] is LineType.EXIT]
    # Exit codes all through a text are those of the jobs that it reports on.
    if not exits or types.count(LineType.EXIT) > _MOST_EXITS:
        return
    end = exits[-1] + 1
    for start in reversed(steps.starts[1 : bisect_right(steps.starts, exits[-1])]):
        if not any(map(_AFTERMATH.search, lines[start : start + 2])):
            break
        end = start
    steps.failed.append(range(end))
    steps.verdicts.append(exits[-1])


def _script(lines: Sequence[str], step: range) -> range:
    if not lines[step.start].startswith("##[group]Run "):
        return step[:0]
    end = next((index for index in step[:_LONGEST_SCRIPT] if lines[index] == _END_OF_SCRIPT), step.start)
    return range(step.start, end + 1)


def _is_command(lines: Sequence[str], index: int) -> bool:
    """A shell's echo, and not an added line of a diff or a list of packages."""
    if not _COMMAND.match(lines[index]):
        return False
    near = lines[max(0, index - 3) : index + 4]
    return lines[index][0] != "+" or not any(line.startswith(("- ", "@@", "dep", "devDep")) for line in near)
