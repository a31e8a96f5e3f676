"""Lossless forms of any text in lines: what lines share or repeat is stated once."""

import re
from collections.abc import Iterator

from tersely.content._hunks import has_hunk
from tersely.content._line_forms._entries import is_entry, short_entries, states_defaults
from tersely.content._line_forms._files import (
    PATH,
    file_groups,
    path_of_hit,
    reads_as_hit,
    state_files_once,
    states_file,
)
from tersely.content._line_forms._folders import (
    is_described_path,
    state_folders_once,
    states_folder,
    under_folders,
)
from tersely.content._line_forms._frames import last_frames
from tersely.content._line_forms._padding import unpadded, unpadded_diagnostics
from tersely.content._line_forms._repeats import (
    count_equal_lines,
    is_worth_counting,
    point_to_repeats,
    points_above,
)
from tersely.content._line_forms._starts import state_starts_once, states_start
from tersely.content._text import join_like, lines_of

__all__ = [
    "PATH",
    "file_groups",
    "hit_forms",
    "is_described_path",
    "is_entry",
    "is_heading",
    "is_worth_counting",
    "last_frames",
    "line_forms",
    "listing_forms",
    "path_of_hit",
    "points_above",
    "reads_as_hit",
    "short_entries",
    "under_folders",
    "unpadded",
]

# In characters. In a log, a location is more often copied than in a list of hits.
_LEAST_SAVING_OF_A_FILE = 16
_SMALLEST_TEXT = 80
_LOCATION = re.compile(r"\.\w{1,8}(?::\d+:|\(\d+,\d+\): )")
_PATH_LINES = re.compile(r"\n[^\s/\\]*+[/\\]\S*+\n[^\s/\\]*+[/\\]\S*+\n")


def is_heading(line: str) -> bool:
    """Whether it states something once for the lines below it, which cannot be read without it."""
    return states_file(line) or states_folder(line) or states_start(line) or states_defaults(line)


def line_forms(text: str) -> Iterator[str]:
    """For a program's output of no certain shape."""
    text = last_frames(text)
    if len(text) < _SMALLEST_TEXT or has_hunk(text):  # a patch must still apply
        yield text
        return
    text = unpadded_diagnostics(unpadded(text))
    lines = state_starts_once(count_equal_lines(lines_of(text)), text)
    if _LOCATION.search(text):
        lines = state_files_once(lines, _LEAST_SAVING_OF_A_FILE, located_only=True)
    if _PATH_LINES.search(text):
        lines = state_folders_once(lines)
    yield join_like(text, point_to_repeats(short_entries(lines)))


def hit_forms(text: str) -> Iterator[str]:
    """For search results. Each hit shows its own text, since it may be quoted in an edit."""
    yield join_like(text, state_files_once(lines_of(text), 1))


def listing_forms(text: str) -> Iterator[str]:
    yield join_like(text, state_folders_once(short_entries(lines_of(text)), described=True))
