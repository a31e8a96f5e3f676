"""Prose and Markdown: whole sentences, with their heading and the sentence that they lean on."""

import re

from tersely.content._cutting.kind import Kind
from tersely.content._cutting.kinds.prose import split_document
from tersely.content._kinds.log import LOG
from tersely.content._text import sample_lines

_HEADING = re.compile(r"^#{1,6} \S", re.M)
_SENTENCE_END = re.compile(
    r"[.!?。！？।؟\u0e01-\u0e4e]"  # a pattern that starts with one class is far quicker to look for
    r"(?:(?<=[^\W\d][.!?])[\"')\]”]?(?: |$)|(?<=[。！？।؟])|(?<=[\u0e01-\u0e4e]) [\u0e01-\u0e4e])"
)


def _detect(text: str) -> bool:
    lines = sample_lines(text)
    sentences = sum(len(line) for line in lines if len(line) > 20 and _SENTENCE_END.search(line))
    share = sentences / max(1, sum(map(len, lines)))
    is_wrapped = (
        share > 0.25 and sum(line[0].isalpha() and line.count(" ") > 6 for line in lines) > len(lines) / 2
    )
    is_markdown = share > 0.1 and _HEADING.search(text, 0, 4096) and "\n\n" in text
    return bool(share > 0.5 or is_wrapped or is_markdown)


PROSE = Kind("prose", _detect, split_document, if_coloured=LOG)
