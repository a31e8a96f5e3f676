"""Listings of files: `find`, `ls`, `du` and `tree`."""

import re

from tersely.content._codecs.lines.encode import listing_forms
from tersely.content._codecs.lines.folders import states_folder
from tersely.content._cutting.kind import Kind
from tersely.content._cutting.kinds.listing import split_listing
from tersely.content._patterns.locations import BRANCH, PATH, TOTAL_LINE, is_described_path
from tersely.content._text import more_than, sample_lines

_LISTED = re.compile(rf"{PATH}[:*]?$|[-dlbcps][-rwxsStT]{{9}}[.+@]? |{BRANCH}|{TOTAL_LINE}")
_FOLDER = re.compile(r"\S*/\S+:")
_FEWEST_FOLDERS = 3
_SAMPLE_CHARACTERS = 4096


def _is_listed(line: str) -> bool:
    return bool(_LISTED.match(line) or is_described_path(line))


def _detect(text: str) -> bool:
    lines = sample_lines(text)
    if ("/:\n" in text or "\\:\n" in text) and any(map(states_folder, lines)):
        return more_than(0.7, lines, lambda line: line.startswith(" ") or _is_listed(line))  # our own form
    return len(lines) > 1 and (_is_recursive(text) or more_than(0.7, lines, _is_listed))


def _is_recursive(text: str) -> bool:
    """`ls -R` names a folder after each blank line, and may put the names below it side by side."""
    openings = [block.partition("\n")[0] for block in text[:_SAMPLE_CHARACTERS].split("\n\n")[1:-1]]
    return len(openings) >= _FEWEST_FOLDERS and all(map(_FOLDER.fullmatch, openings))


LISTING = Kind("listing", _detect, split_listing, listing_forms, is_bulk=lambda text: True)
