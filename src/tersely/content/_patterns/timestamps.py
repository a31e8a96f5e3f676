"""Dates and times, and what else a log collector puts before a line."""

import re

CLOCK = r"\d\d:\d\d:\d\d"
DATE = r"\d{4}[-/.]\d\d[-/.]\d\d"
_ANY_DATE = rf"(?:{DATE}|\d\d[-/.]\d\d[-/.]\d{{2,4}}|[A-Z][a-z]{{2}} [ \d]\d)"
# When a file was changed, as `ls -l` and `tar tv` say it.
FILE_TIME = (
    r"(?:\w{3,4}\.? +\d\d?|\d\d?\.? \w{3,4}\.?) +(?:\d\d:\d\d|\d{4})"
    rf"|{DATE} [\d:.]{{5,18}}(?: [+-]\d{{4}})?"
)
# The start of a line up to its time. The name of a job, a service or a level may stand before the date.
# Bare seconds would not read as a time, so the minute is included only where they have a fraction.
LINE_START = re.compile(
    r"(?P<date>(?:[^\t]{1,100}\t[^\t]{1,200}\t\ufeff?|(?:[\w.-]{1,60}+ ++\| )?[^\d]{0,24}?)"
    rf"{_ANY_DATE}[T -])(?:\d\d:\d\d:(?=\d\d[.,]\d)|(?={CLOCK}))"
)
# What a CI service or a log collector puts before each line.
_TIME = rf"\ufeff?(?:{DATE}[T ]{CLOCK}(?:\.\d+)?Z?|\[(?:{DATE}T)?{CLOCK}(?:\.\d+)?Z?\]|{CLOCK})"
_JOB_AND_STEP = r"[^\t\n]{1,200}\t[^\t\n]{1,200}\t"
_STAMP = re.compile(rf"^{_TIME}(?: |$)", re.M)
_LABELLED_STAMP = re.compile(rf"^({_JOB_AND_STEP}){_TIME}(?: |$)", re.M)
# A program that stamps its own lines does not stamp blank lines, frames or a runner's commands.
_NOT_AN_ENTRY = re.compile(
    rf"^(?:{_JOB_AND_STEP})?{_TIME}(?: ?$| (?:##\[|\[Pipeline\]|[$+] | +(?:at|File) ))", re.M
)
_ENTRY = re.compile(r".{0,60}?\d\d[:.]\d\d[:.]\d\d|\W?\d{6}")
_SOURCE = re.compile(
    rf"{_JOB_AND_STEP}|==\d+== |[\w.-]{{1,60}} +\| |#\d+ (?=\d+\.\d+ )|[\w@/.-]{{1,60}}:[a-z][\w:-]{{1,30}}: "
)
_SECONDS = re.compile(r"^\d+\.\d+(?: |$)")  # since the step began
_LINES_PER_SOURCE = 5
_SAMPLE_LINES = 200
_STAMPED_SHARE = 0.5


def without_stamps(text: str) -> str:
    """The same lines without a collector's timestamps. A program's own say when things happened, and stay."""
    for stamp, rest in ((_STAMP, ""), (_LABELLED_STAMP, r"\1")):
        sample = text.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
        is_stamped = sum(stamp.match(line) is not None for line in sample) > _STAMPED_SHARE * len(sample)
        if is_stamped and _NOT_AN_ENTRY.search(text):
            return stamp.sub(rest, text)
    return text


def is_timed(line: str) -> bool:
    """Whether it is an entry of a log, with a time of its own."""
    return _ENTRY.match(line) is not None


def without_sources(lines: list[str]) -> list[str]:
    """The lines as the program wrote them, where most start with the name of their job or container."""
    sample = lines[:: 1 + len(lines) // _SAMPLE_LINES]
    sources = [found[0] for line in sample if (found := _SOURCE.match(line))]
    if len(sources) <= _STAMPED_SHARE * len(sample) or len(set(sources)) * _LINES_PER_SOURCE > len(sources):
        return lines
    return [
        _SECONDS.sub("", line[found.end() :]) if (found := _SOURCE.match(line + " ")) else line
        for line in lines
    ]
