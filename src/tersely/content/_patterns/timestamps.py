"""Dates and times."""

import re

_TIME = (
    r"\ufeff?(?:\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?Z?"
    r"|\[(?:\d{4}-\d\d-\d\dT)?\d\d:\d\d:\d\d(?:\.\d+)?Z?\]|\d\d:\d\d:\d\d)"
)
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
