"""Which parts of a result no longer show in what was sent."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from tersely import _markers

_MOST_CHARACTERS = 40_000  # of one text on the page
_LONG_LINE = 300
_FEW_WORDS = 3
_LONGEST_START = 30  # words
_GAP = "|"  # stands among words for a marker, a start or an end
_MARKER = re.compile(f"({_markers.MARKER.pattern})", re.MULTILINE)  # split() keeps a group
_AFTER_CLAUSE = re.compile(r"(?<=[,;。])|(?<=[.!?] )")
_AFTER_SENTENCE = re.compile(r"(?<=。)|(?<=[.!?] )")
_WORD = re.compile(r"\w+")
_ESCAPE = re.compile(r"\\u[0-9a-fA-F]{4}|\\[nrt]|\x1b\[[0-9;:]{0,40}[mK]")

_IsShown = Callable[[list[str], list[str], list[str]], bool]


class Span(NamedTuple):
    text: str
    is_marked: bool


class Listing(NamedTuple):
    lines: list[list[Span]]
    hidden: int  # characters beyond these lines


def with_markers(sent: str) -> Listing:
    """What was sent, with its markers marked."""
    parts = (_MARKER.split(line) for line in _head(sent))
    lines = [[Span(text, i % 2 == 1) for i, text in enumerate(line) if text] for line in parts]
    return Listing(lines, max(len(sent) - _MOST_CHARACTERS, 0))


def with_cuts(original: str, sent: str) -> Listing:
    """The original, with what is gone from `sent` marked."""
    pieces = [_pieces(line) for line in _head(original)]
    flat = [piece for line in pieces for piece in line]
    # A lossless form may look nothing like its original, but all of that can be read off it.
    was_cut = sent != original and (_markers.ref_in(sent) or _markers.may_point(sent))
    marks = _marks(flat, _finder(original, sent)) if was_cut else iter([False] * len(flat))
    lines = []
    for line in pieces:
        runs = groupby([Span(piece, next(marks)) for piece in line], key=lambda span: span.is_marked)
        lines.append([Span("".join(span.text for span in run), is_marked) for is_marked, run in runs])
    return Listing(lines, max(len(original) - _MOST_CHARACTERS, 0))


def _head(text: str) -> list[str]:
    # Only LF ends a line, so that the page numbers lines as the markers do.
    return [line.removesuffix("\r") for line in text[:_MOST_CHARACTERS].removesuffix("\n").split("\n")]


def _pieces(line: str) -> list[str]:
    return (_AFTER_CLAUSE if len(line) > _LONG_LINE else _AFTER_SENTENCE).split(line)


def _words(text: str) -> list[str]:
    return _WORD.findall(_ESCAPE.sub(" ", text))


def _finder(original: str, sent: str) -> _IsShown:
    """Return a test of whether a run of words, between two others, still shows in `sent`."""
    stretches = [part for line in sent.split("\n") for part in _MARKER.split(line)[::2]]
    lines = [words for stretch in stretches if (words := _words(stretch))]
    before, sample = _joined(_words(original)), lines[:: len(lines) // 20 + 1]
    if sum(_joined(line[:50]) in before for line in sample) < 0.8 * len(sample):
        # It was rewritten, as JSON is into a table, so that only the words themselves can be looked for.
        stated = [word for marker in _MARKER.findall(sent) if _states_once(marker) for word in _words(marker)]
        vocabulary = {word for line in (*lines, stated) for word in line}
        return lambda _, words, __: vocabulary.issuperset(words)
    kept = [word for part in _MARKER.split(sent)[::2] for word in (_GAP, *_words(part))]
    after = _joined([*kept, _GAP])
    # A line may have lost its start, such as a date or a file's name, to a heading.
    ends = {tuple(line) for line in lines} - {tuple(_words(line)) for line in original.split("\n")}

    def is_shown(last: list[str], words: list[str], following: list[str]) -> bool:
        if len(words) > _FEW_WORDS:
            starts = range(1, min(len(words) - 1, _LONGEST_START))
            return _joined(words) in after or any(tuple(words[at:]) in ends for at in starts)
        # An `else:` that shows somewhere need not be this one.
        return any(_joined(run) in after for run in (last + words, words + following, [_GAP, *words, _GAP]))

    return is_shown


def _states_once(marker: str) -> bool:
    """Its words are the text's own, as in `every row also has`. Those of a gap only name what went."""
    return "omitted" not in marker and not _markers.may_point(marker) and not _markers.ref_in(marker)


def _joined(words: list[str]) -> str:
    return f" {' '.join(words)} "


def _marks(pieces: list[str], is_shown: _IsShown) -> Iterator[bool]:
    """A piece without words, such as a blank line or a bracket, is gone if both its neighbours are."""
    words = [_words(piece) for piece in pieces]
    runs = [[_GAP], *filter(None, words), [_GAP]]
    gone = [
        True,
        *(not is_shown(*three) for three in zip(runs, runs[1:], runs[2:], strict=False)),
        True,
    ]
    at = 0
    for run in words:
        at += bool(run)
        yield gone[at] and (bool(run) or gone[at + 1])
