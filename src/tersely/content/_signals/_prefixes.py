"""What a CI service or a container engine puts before each line of a program's output."""

import re

_TIME = (
    r"\ufeff?(?:\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?Z?"
    r"|\[(?:\d{4}-\d\d-\d\dT)?\d\d:\d\d:\d\d(?:\.\d+)?Z?\]|\d\d:\d\d:\d\d)"
)
_JOB_AND_STEP = r"[^\t\n]{1,200}\t[^\t\n]{1,200}\t"
_STAMP = re.compile(rf"^{_TIME}(?: |$)", re.M)
_LABELLED_STAMP = re.compile(rf"^({_JOB_AND_STEP}){_TIME}(?: |$)", re.M)
# A program that stamps its own lines does not stamp blank lines, frames or a runner's commands.
_NOT_AN_ENTRY = re.compile(
    rf"^(?:{_JOB_AND_STEP})?{_TIME}(?: ?$| (?:##\[|\[Pipeline\]|[$+] | +(?:at|File) ))", re.M
)
_SPELLED_COLOUR = re.compile(r"\^\[\[[0-9;]{0,40}[mK]")  # as `gh run view --log` and `cat -v` write them
_SOURCE = re.compile(
    rf"{_JOB_AND_STEP}|==\d+== |[\w.-]{{1,60}} +\| |#\d+ (?=\d+\.\d+ )|[\w@/.-]{{1,60}}:[a-z][\w:-]{{1,30}}: "
)
_SECONDS = re.compile(r"^\d+\.\d+(?: |$)")  # since the step began
_SAMPLE_LINES = 200
_STAMPED_SHARE = 0.5
_LINES_PER_SOURCE = 5


def without_stamps(text: str) -> str:
    """The same lines without a collector's timestamps. A program's own say when things happened, and stay."""
    for stamp, rest in ((_STAMP, ""), (_LABELLED_STAMP, r"\1")):
        sample = text.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
        is_stamped = sum(stamp.match(line) is not None for line in sample) > _STAMPED_SHARE * len(sample)
        if is_stamped and _NOT_AN_ENTRY.search(text):
            return stamp.sub(rest, text)
    return text


def without_spelled_colours(text: str) -> str:
    return _SPELLED_COLOUR.sub("", text) if "^[[0m" in text else text


def messages(lines: list[str]) -> list[str]:
    """The lines as the program wrote them, where most start with the name of their job or container."""
    lines = [line.rstrip() for line in lines]
    sample = lines[:: 1 + len(lines) // _SAMPLE_LINES]
    sources = [found[0] for line in sample if (found := _SOURCE.match(line))]
    are_few = len(set(sources)) * _LINES_PER_SOURCE <= len(sources)
    if len(sources) <= _STAMPED_SHARE * len(sample) or not are_few:
        return lines
    return [
        _SECONDS.sub("", line[found.end() :]) if (found := _SOURCE.match(line + " ")) else line
        for line in lines
    ]
