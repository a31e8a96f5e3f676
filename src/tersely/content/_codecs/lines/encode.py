"""Lossless forms of any text in lines: what lines share or repeat is stated once."""

import re
from collections.abc import Iterator

from tersely import _markers
from tersely.content._codecs.lines.entries import short_entries
from tersely.content._codecs.lines.fields import state_arrow_files_once, state_author_once
from tersely.content._codecs.lines.files import state_files_once, states_file
from tersely.content._codecs.lines.folders import state_folders_once, states_folder
from tersely.content._codecs.lines.repeats import count_equal_lines, point_to_repeats
from tersely.content._codecs.lines.starts import state_leading_folders_once, state_starts_once
from tersely.content._codecs.snapshot import short_form
from tersely.content._normalize.hunks import has_hunk
from tersely.content._normalize.lines import normalize_lines
from tersely.content._normalize.padding import indented_tree
from tersely.content._text import join_like, lines_of

_LEAST_SAVING_OF_A_FILE = 16  # characters. In a log, a location is more often copied than in a list of hits.
_SMALLEST_TEXT = 80

# Each is quick to look for, and spares a pass over the lines.
_LOCATION = re.compile(r"\.\w{1,8}(?::\d+:|\(\d+,\d+\): )")
_PATH_LINES = re.compile(r"\n[^\s/\\]*+[/\\]\S*+\n[^\s/\\]*+[/\\]\S*+\n")
_LONG_ENTRY = re.compile(r"\n[-dl][-r][-w][-xs][-r]")
_BEFORE_REST = re.compile(r":\n(?=(\d+[:-]|:|\(\d)| \S)")


def encode_lines(text: str, kind: str) -> list[str]:
    """Return the lines of the smallest lossless form of `text`, or else its own lines."""
    forms = {"grep": hit_forms, "listing": listing_forms, "snapshot": short_form}.get(kind, line_forms)
    return min([text, *forms(text)], key=len).split("\n")


def has_line_form(text: str) -> bool:
    """Whether the text holds one of the line forms that carry no marker."""
    return _has_headings(text)


def is_heading(line: str) -> bool:
    """Whether it states something once for the lines below it, which cannot be read without it."""
    return states_file(line) or states_folder(line) or _markers.states_once(line)


def line_forms(text: str) -> Iterator[str]:
    """For a program's output of no certain shape."""
    if len(text) < _SMALLEST_TEXT and "\r" not in text:
        return
    if has_hunk(text) or "diff --git " in text or _has_headings(text):
        return  # a patch must still apply, and a line must not stand under two headings
    text = normalize_lines(text)
    lines = state_starts_once(count_equal_lines(lines_of(text)), text)
    if "\nAuthor: " in text:
        lines = state_author_once(lines)
    if "--> " in text:
        lines = state_arrow_files_once(lines)
    if _LOCATION.search(text):
        lines = state_files_once(lines, _LEAST_SAVING_OF_A_FILE, located_only=True)
    if _PATH_LINES.search(text):
        lines = state_folders_once(lines)
    lines = state_leading_folders_once(lines)
    if _LONG_ENTRY.search(text):
        lines = short_entries(lines)
    yield join_like(text, point_to_repeats(lines))


def hit_forms(text: str) -> Iterator[str]:
    """For search results. Each hit shows its own text, since it may be quoted in an edit."""
    if not _has_headings(text):
        yield join_like(text, state_leading_folders_once(state_files_once(lines_of(text), 1)))


def listing_forms(text: str) -> Iterator[str]:
    if (tree := indented_tree(text)) != text:
        yield join_like(tree, point_to_repeats(count_equal_lines(lines_of(tree))))  # its indents all count
    else:
        lines = state_leading_folders_once(state_folders_once(lines_of(text), described=True))
        yield join_like(text, short_entries(lines))


def _has_headings(text: str) -> bool:
    for found in _BEFORE_REST.finditer(text):
        line = text[text.rfind("\n", 0, found.start()) + 1 : found.start() + 1]
        if states_file(line) if found[1] else states_folder(line):
            return True
    return False
