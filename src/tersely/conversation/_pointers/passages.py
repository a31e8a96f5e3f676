"""Writes pointers inside a line: a long passage that an earlier result showed, such as a search's snippet.

[… 812 characters as last shown by search(ferry times), from "The first ferry" to "on public holidays."]
"""

import re
from collections.abc import Iterator
from os.path import commonprefix

from tersely import _markers
from tersely._tokens import Tokenizer
from tersely.conversation._pointers.sources import (
    ANCHOR_CHARACTERS,
    MOST_HIDDEN,
    Labels,
    ShownResults,
    ShownText,
    long_stretches,
    phrase_starts,
)

_LEAST_GAIN = 30  # tokens
_SHORTEST_PASSAGE = 250
_QUOTE_WORDS = (4, 8)
_MOST_PASSAGES = 200
_WORDS_TRIED = 30  # from each end of a passage, for a quote that fits only one place
_WORD = re.compile(r"\S+")
_UNQUOTABLE = re.compile(r'["\]\\]')


def with_passage_pointers(text: str, earlier: ShownResults, labels: Labels) -> str:
    pieces: list[str] = []
    position = hidden = 0
    for _, (start, end, source) in zip(range(_MOST_PASSAGES), _repeats(text, earlier), strict=False):
        if found := _pointer(text, start, end, source, earlier, labels):
            start, end, pointer = found
            if (hidden := hidden + end - start) <= MOST_HIDDEN:
                pieces += text[position:start], pointer
                position = end
    return "".join([*pieces, text[position:]])


def _repeats(text: str, earlier: ShownResults) -> Iterator[tuple[int, int, ShownText]]:
    """The start and end of each long stretch that an earlier result holds too, with that result."""
    for first, last in long_stretches(text):
        done = first
        for index in phrase_starts(text, first, last):
            if index >= done and (
                found := earlier.passage_anchors().get(text[index : index + ANCHOR_CHARACTERS])
            ):
                source, place = found
                after = len(commonprefix([text[index:last], source.text[place : place + last - index]]))  # noqa: RUF071
                above = source.text[max(0, place - (index - done)) : place]
                before = len(commonprefix([text[done:index][::-1], above[::-1]]))  # noqa: RUF071
                if before + after >= _SHORTEST_PASSAGE:
                    yield index - before, index + after, source
                    done = index + after


def _pointer(
    text: str, start: int, end: int, source: ShownText, earlier: ShownResults, labels: Labels
) -> tuple[int, int, str] | None:
    """Narrow a passage to whole words that can be quoted, and word the pointer if following it leads back."""
    words = [word.span() for word in _WORD.finditer(text, start, end)]
    words = words[text[start - 1 : start].isalnum() : len(words) - text[end : end + 1].isalnum()]
    tried = [
        (index, count)
        for index in range(_WORDS_TRIED)
        for count in _QUOTE_WORDS
        if index + count <= len(words) // 2
    ]
    openings = ((words[index][0], words[index + count - 1][1]) for index, count in tried)
    closings = ((words[-index - count][0], words[-index - 1][1]) for index, count in tried)
    opening, closing = (
        next((span for span in spans if _is_quotable(text[slice(*span)], source)), None)
        for spans in (openings, closings)
    )
    if not opening or not closing or (label := labels.of(source)) is None:
        return None
    passage, first, last = text[opening[0] : closing[1]], text[slice(*opening)], text[slice(*closing)]
    pointer = _markers.passage_pointer(len(passage), label, first, last)
    target = earlier.follow(pointer)
    long, short = Tokenizer().count_each([passage, pointer])
    is_sound = target is not None and target.source is source and target.lines == [passage]
    return (opening[0], closing[1], pointer) if is_sound and long - short >= _LEAST_GAIN else None


def _is_quotable(words: str, source: ShownText) -> bool:
    return 12 <= len(words) <= 80 and not _UNQUOTABLE.search(words) and source.text.count(words) == 1
