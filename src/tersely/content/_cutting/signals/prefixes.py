"""What a CI service or a container engine puts before each line of a program's output."""

import re

from tersely.content._patterns.timestamps import JOB_AND_STEP, SAMPLE_LINES, STAMPED_SHARE

_SPELLED_COLOUR = re.compile(r"\^\[\[[0-9;]{0,40}[mK]")  # as `gh run view --log` and `cat -v` write them
_SOURCE = re.compile(
    rf"{JOB_AND_STEP}|==\d+== |[\w.-]{{1,60}} +\| |#\d+ (?=\d+\.\d+ )|[\w@/.-]{{1,60}}:[a-z][\w:-]{{1,30}}: "
)
_SECONDS = re.compile(r"^\d+\.\d+(?: |$)")  # since the step began
_LINES_PER_SOURCE = 5


def without_spelled_colours(text: str) -> str:
    return _SPELLED_COLOUR.sub("", text) if "^[[0m" in text else text


def messages(lines: list[str]) -> list[str]:
    """The lines as the program wrote them, where most start with the name of their job or container."""
    lines = [line.rstrip() for line in lines]
    sample = lines[:: 1 + len(lines) // SAMPLE_LINES]
    sources = [found[0] for line in sample if (found := _SOURCE.match(line))]
    are_few = len(set(sources)) * _LINES_PER_SOURCE <= len(sources)
    if len(sources) <= STAMPED_SHARE * len(sample) or not are_few:
        return lines
    return [
        _SECONDS.sub("", line[found.end() :]) if (found := _SOURCE.match(line + " ")) else line
        for line in lines
    ]
