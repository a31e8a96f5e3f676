"""The entries of `ls -l` and `tar tv`: the mode, owner and date that most of them have are stated once."""

import re
from collections import Counter

from tersely import _markers
from tersely.content._line_forms._bound import Bound

_DATE = (
    r"(?:\w{3,4}\.? +\d\d?|\d\d?\.? \w{3,4}\.?) +(?:\d\d:\d\d|\d{4})"
    r"|\d{4}-\d\d-\d\d [\d:.]{5,18}(?: [+-]\d{4})?"
)
_ENTRY = re.compile(
    r"(?P<mode>[-dlbcps][-rwxsStT]{9}[.+@]? +(?:\d+ +\S+ +\S+|\S+/\S+)) +(?P<size>\d[\d.,]*[BKMGT]?) +"
    rf"(?P<date>{_DATE}) (?P<name>.+)"
)
_STARTS_WITH_DATE = re.compile(f"(?:{_DATE}) ")
# A line of `wc`, `du` or a plain `ls`, which shows no mode or date either.
_LIKE_SHORT_ENTRY = re.compile(r"\s*+(?:\d[\d.,]*+[A-Za-z]{0,3}\s|[./]*+\w[\w./@+~-]*+$)")
_FEWEST_ENTRIES = 6  # that share a value, to pay for its place in the heading


def entry_of(line: str) -> re.Match[str] | None:
    """The `mode` (with links, owner and group), `size`, `date` and `name` in a line of `ls -l`."""
    return _ENTRY.fullmatch(line)


def short_entries(lines: list[str]) -> list[str]:
    """The same lines, after at most one heading, which stands before the first entry."""
    found = {at: entry for at, entry in enumerate(map(_ENTRY.fullmatch, lines)) if entry}
    entries = {at: entry for at, entry in found.items() if not isinstance(lines[at], Bound)}
    if len(entries) < _FEWEST_ENTRIES:
        return lines
    first = min(entries)
    modes = [" ".join(entry["mode"].split()) for entry in entries.values()]
    dates = [" ".join(entry["date"].split()) for entry in entries.values()]
    mode, date = _most_common(modes), _most_common(dates)
    # What would be misread as a short entry, or as an entry's own date, rules the defaults out.
    if any(_LIKE_SHORT_ENTRY.match(lines[at]) for at in range(first, len(lines))):
        mode = date = ""
    if any(_STARTS_WITH_DATE.match(entry["name"]) for entry in entries.values()):
        date = ""
    shown = list(lines)
    for (at, entry), own_mode, own_date in zip(entries.items(), modes, dates, strict=True):
        fields = [own_mode * (own_mode != mode), entry["size"], own_date * (own_date != date), entry["name"]]
        shown[at] = Bound(" ".join(filter(None, fields)))
    if mode or date:
        shown.insert(first, Bound(_markers.shared_mode(mode, date)))
    return shown


def _most_common(values: list[str]) -> str:
    ((value, count),) = Counter(values).most_common(1)
    return value if count >= _FEWEST_ENTRIES else ""
