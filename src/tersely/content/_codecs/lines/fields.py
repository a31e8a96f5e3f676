"""A field that many records in a text repeat: the file of a compiler's arrows, the author of commits."""

import re
from collections import Counter
from itertools import groupby

from tersely import _markers
from tersely.content._codecs.lines.bound import Bound

_ARROW = re.compile(r" *--> (?:([^\s\]]{1,250}):)?(\d+:\d+)")
_COMMIT = re.compile(r"commit [0-9a-f]{7,64}\b")
_ANY_COMMIT = re.compile(r"(?:[*|][ *|/\\]*+)?(?:commit )?[0-9a-f]{7,64}\b")  # as `--oneline` shows it, too
_AUTHOR = re.compile(r"Author: .{1,200}")
_LEAST_SAVING = 60  # characters, of which the heading's own words take half


def state_arrow_files_once(lines: list[str]) -> list[str]:
    """An arrow stands below its message, so the heading goes above that."""
    arrows = [(at, arrow) for at, arrow in enumerate(map(_ARROW.fullmatch, lines)) if arrow]
    if any(isinstance(lines[at], Bound) for at, _ in arrows):
        return lines
    shown = list(lines)
    headings: dict[int, str] = {}
    for path, group in groupby(arrows, key=lambda each: each[1][1]):
        run = list(group)
        message = run[0][0] - 1
        is_free = message >= 0 and not isinstance(lines[message], Bound) and "-->" not in lines[message]
        if path and is_free and (len(run) - 1) * len(path) >= _LEAST_SAVING:
            headings[message] = _markers.shared_file(len(run), path)
            for at, arrow in run:
                shown[at] = Bound(f"--> {arrow[2]}")
    headed = ([Bound(headings[at]), line] if at in headings else [line] for at, line in enumerate(shown))
    return [line for each in headed for line in each]


def state_author_once(lines: list[str]) -> list[str]:
    commits = [at for at, line in enumerate(lines) if _COMMIT.match(line)]
    # A commit in another form shows no author either, so the heading must end above it.
    below = range(commits[0], len(lines)) if commits else ()
    others = (at for at in below if _ANY_COMMIT.match(lines[at]) and not _COMMIT.match(lines[at]))
    end = next(others, len(lines))
    commits = [at for at in commits if at < end]
    if not commits or commits[-1] + 3 >= len(lines):
        return lines
    places = [at + 1 + lines[at + 1].startswith("Merge: ") for at in commits]
    if not all(_AUTHOR.fullmatch(lines[at]) and lines[at + 1].startswith("Date:") for at in places):
        return lines
    ((author, count),) = Counter(lines[at] for at in places).most_common(1)
    if (count - 1) * len(author) < 2 * _LEAST_SAVING:
        return lines
    stated = {at for at in places if lines[at] == author}
    shown = [line for at, line in enumerate(lines) if at not in stated]
    shown.insert(commits[0], Bound(_markers.shared_author(author, len(commits) if end < len(lines) else 0)))
    return shown
