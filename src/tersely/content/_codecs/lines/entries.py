"""The entries of `ls -l` and `tar tv`: the mode, owner and date that most of them have are stated once."""

import re
from collections import Counter
from itertools import pairwise

from tersely import _markers
from tersely.content._codecs.form import Encoded, Heading
from tersely.content._patterns.locations import LONG_ENTRY
from tersely.content._patterns.timestamps import FILE_TIME

_SHORT_ENTRY = re.compile(
    r"(?:(?P<mode>[-dlbcps][-rwxsStT]{9}[.+@]? (?:\d+ \S+ \S+|\S+/\S+)) )?(?P<size>\d[\d.,]*[BKMGT]?) "
    rf"(?:(?P<date>{FILE_TIME}) )?(?P<name>.+)"
)
_STARTS_WITH_DATE = re.compile(f"(?:{FILE_TIME}) ")
# A line of `wc`, `du` or a plain `ls`, which shows no mode or date either.
_LIKE_SHORT_ENTRY = re.compile(r"\s*+(?:\d[\d.,]*+[A-Za-z]{0,3}\s|[./]*+\w[\w./@+~-]*+$)")
_FEWEST_ENTRIES = 6  # that share a value, to pay for its place in the heading


def shorten_entries(lines: list[str]) -> list[str]:
    """A heading holds to the end, or up to one that would be misread as a short entry."""
    found = {index: entry for index, entry in enumerate(map(LONG_ENTRY.fullmatch, lines)) if entry}
    entries = {index: entry for index, entry in found.items() if not isinstance(lines[index], Encoded)}
    if len(entries) < _FEWEST_ENTRIES:
        return lines
    lookalikes = [index for index in range(min(entries), len(lines)) if _LIKE_SHORT_ENTRY.match(lines[index])]
    shown: list[str] = []
    for start, end in pairwise([0, *lookalikes, len(lines)]):
        own = {index - start: entries[index] for index in range(start, end) if index in entries}
        shown += _shortened(lines[start:end], own, is_last=end == len(lines))
    return shown


def restore_entries(lines: list[str]) -> list[str]:
    restored = []
    mode, date, last = "", "", -1
    for index, line in enumerate(lines):
        if stated := _markers.SHARED_MODE.fullmatch(line):
            mode, date, last = stated[2], stated[3] or stated[4], index + int(stated[1] or len(lines))
        elif index <= last and (entry := _SHORT_ENTRY.fullmatch(line)):
            restored.append(
                f"{entry['mode'] or mode} {entry['size']} {entry['date'] or date} {entry['name']}"
            )
        else:
            restored.append(line)
    return restored


def _shortened(lines: list[str], entries: dict[int, re.Match[str]], *, is_last: bool) -> list[str]:
    if not entries:
        return lines
    first, last = min(entries), max(entries)
    modes = [entry["mode"] for entry in entries.values()]
    dates = [entry["date"] for entry in entries.values()]
    mode, date = _most_common(modes), _most_common(dates)
    if any(_STARTS_WITH_DATE.match(entry["name"]) for entry in entries.values()):
        date = ""  # the name would be misread as the entry's own date
    for (index, entry), own_mode, own_date in zip(entries.items(), modes, dates, strict=True):
        if is_last or index < last:  # a whole entry shows where the heading ends, without counting
            own_mode, own_date = own_mode * (own_mode != mode), own_date * (own_date != date)
        lines[index] = Encoded(" ".join(filter(None, [own_mode, entry["size"], own_date, entry["name"]])))
    if mode or date:
        extent = 0 if is_last else last + 1 - first
        heading = Heading(_markers.shared_mode(mode, date, extent), last + 1 - first)
        counted = (
            line if isinstance(line, Encoded) else Encoded(line) for line in lines[first : first + extent]
        )
        lines[first : first + extent] = heading, *counted
    return lines


def _most_common(values: list[str]) -> str:
    ((value, count),) = Counter(values).most_common(1)
    return value if count >= _FEWEST_ENTRIES else ""
