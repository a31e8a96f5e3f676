"""Dates and times."""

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
JOB_AND_STEP = r"[^\t\n]{1,200}\t[^\t\n]{1,200}\t"
_STAMP = re.compile(rf"^{_TIME}(?: |$)", re.M)
_LABELLED_STAMP = re.compile(rf"^({JOB_AND_STEP}){_TIME}(?: |$)", re.M)
# A program that stamps its own lines does not stamp blank lines, frames or a runner's commands.
_NOT_AN_ENTRY = re.compile(
    rf"^(?:{JOB_AND_STEP})?{_TIME}(?: ?$| (?:##\[|\[Pipeline\]|[$+] | +(?:at|File) ))", re.M
)
SAMPLE_LINES = 200
STAMPED_SHARE = 0.5


def without_stamps(text: str) -> str:
    """The same lines without a collector's timestamps. A program's own say when things happened, and stay."""
    for stamp, rest in ((_STAMP, ""), (_LABELLED_STAMP, r"\1")):
        sample = text.split("\n", SAMPLE_LINES)[:SAMPLE_LINES]
        is_stamped = sum(stamp.match(line) is not None for line in sample) > STAMPED_SHARE * len(sample)
        if is_stamped and _NOT_AN_ENTRY.search(text):
            return stamp.sub(rest, text)
    return text
