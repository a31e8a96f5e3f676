"""Search results."""

import re
from collections.abc import Iterator

from tersely.content._codecs.lines.encode import hit_forms, line_forms
from tersely.content._cutting.kind import Kind
from tersely.content._cutting.kinds.grep import split_hits
from tersely.content._patterns.findings import is_from_compiler
from tersely.content._patterns.locations import FILE_HEADING, path_of_hit, reads_as_hit
from tersely.content._text import sample_lines

_BULK_HITS = 400  # a search with more was too wide, and its hits will not be read one by one
_SAMPLE = 4096
# A line starts with a path and a colon, or with a line number.
_MAY_HAVE_HITS = re.compile(
    r"(?:\A|\n)(?:[^\s:./\\]*+[./\\][^\s:]*+:|[^\n:]*+:\d|\d+[:-]|:|[A-Za-z]:\\|\S+\(\d+,)"
)


def _detect(text: str) -> bool:
    if not _MAY_HAVE_HITS.search(text, 0, _SAMPLE):
        return False
    lines = [
        line for line in sample_lines(text) if line != "--" and not line.startswith(("grep: ", "Binary "))
    ]
    if len(lines) < 2:
        return False
    paths = tuple(set(map(path_of_hit, lines)) - {""})
    with_path = sum(line.startswith(paths) for line in lines) if paths else 0
    under_heading = sum(map(reads_as_hit, lines)) if FILE_HEADING.fullmatch(lines[0]) else 0
    return with_path + under_heading > 0.6 * len(lines)


def _forms(text: str) -> Iterator[str]:
    yield from hit_forms(text)
    if " |" in text and is_from_compiler(text):
        yield from line_forms(text)


def _is_bulk(text: str) -> bool:
    return text.count("\n") > _BULK_HITS or is_from_compiler(text)


GREP = Kind("grep", _detect, split_hits, _forms, is_bulk=_is_bulk)
