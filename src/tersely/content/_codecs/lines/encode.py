"""The lossless forms of a text in lines. Each codec's step is kept only if it decodes back."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tersely.content._codecs.form import Form
from tersely.content._codecs.lines import entries, files, folders, patterns, repeats, snapshot, starts
from tersely.content._normalize.hunks import has_hunk
from tersely.content._normalize.padding import indented_tree, unpadded_listing, unpadded_output
from tersely.content._normalize.progress import last_frames
from tersely.content._patterns.findings import is_from_compiler
from tersely.content._text import lines_of

_SMALLEST_TEXT = 80


class _Codec(NamedTuple):
    encode: Callable[[list[str]], list[str]]
    decode: Callable[[list[str]], list[str]]


_COUNTS = _Codec(repeats.count_equal_lines, repeats.restore_equal_lines)
_PATTERNS = _Codec(patterns.state_patterns_once, patterns.restore_patterns)
_STARTS = _Codec(starts.state_starts_once, starts.restore_starts)
_FILES_OF_HITS = _Codec(files.state_files_once, files.restore_files)
_FILES_OF_MESSAGES = _Codec(files.state_files_of_messages_once, files.restore_files)
_FOLDERS = _Codec(folders.state_folders_once, folders.restore_folders)
_DESCRIBED_FOLDERS = _Codec(folders.state_described_folders_once, folders.restore_folders)
_ENTRIES = _Codec(entries.shorten_entries, entries.restore_entries)
_REPEATED_RUNS = _Codec(repeats.point_to_repeats, repeats.restore_repeats)
_SNAPSHOT = _Codec(snapshot.shorten_snapshot, snapshot.restore_snapshot)

_FOR_OUTPUT = (_STARTS, _FILES_OF_MESSAGES, _FOLDERS, _ENTRIES, _REPEATED_RUNS)


def has_line_form(text: str) -> bool:
    """Whether the text holds one of the forms that have no marker: the heading of a file or a folder."""
    return files.has_file_heading(text) or folders.has_folder_heading(text)


def line_forms(text: str, kind: str) -> Iterator[Form]:
    """The candidates for a text of this kind. Overwritten frames and padding go first, for good."""
    if (
        (len(text) < _SMALLEST_TEXT and "\r" not in text and kind != "snapshot")
        or has_hunk(text)
        or "diff --git " in text
    ):
        return  # a patch must still apply
    if kind == "snapshot":
        yield _encoded(text, _SNAPSHOT)
    elif kind == "listing" and (tree := indented_tree(text)) != text:
        yield _encoded(tree, _COUNTS, _REPEATED_RUNS)  # every indent counts, so none may be added
    elif kind == "listing":
        yield _encoded(unpadded_listing(text), _DESCRIBED_FOLDERS, _ENTRIES)
    elif kind == "grep":
        yield _encoded(text, _FILES_OF_HITS)  # each hit keeps its own text, since it may be quoted in an edit
        if " |" in text and is_from_compiler(text):
            yield from line_forms(text, "log")
    else:
        text = unpadded_output(last_frames(text))
        counted = _apply(lines_of(text), [_COUNTS])
        yield _form(_apply(counted, _FOR_OUTPUT), text)
        if (patterned := _apply(counted, [_PATTERNS])) is not counted:
            yield _form(patterned, text)  # by itself, so that no line has to be read through two forms


def _encoded(text: str, *codecs: _Codec) -> Form:
    return _form(_apply(lines_of(text), codecs), text)


def _form(lines: list[str], text: str) -> Form:
    return Form([*lines, ""] if text.endswith("\n") else lines, is_plain=True)


def _apply(lines: list[str], codecs: Sequence[_Codec]) -> list[str]:
    for codec in codecs:
        encoded = codec.encode(lines)
        if encoded != lines and codec.decode(encoded) == lines:
            lines = encoded
    return lines
