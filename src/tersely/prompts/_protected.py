"""The parts of a text that sentence selection must leave alone."""

import re
from collections.abc import Iterator

from tersely._markers import MARKER

Span = tuple[int, int]

_JSON_START = re.compile(
    r'\{\s*+"[^"\n]{0,200}+"\s*+:|\[(?:\r?\n|\s*+(?:[{\[]\s*+["\d]|"[^"\n]*+"\s*+[,\]]))'
)
_JSON_TOKEN = re.compile(r'"(?:\\.|[^"\\\n])*+"?|[\[\]{}]|\n\r?\n(?=\w)')
_CODE_LINE = re.compile(
    r"""[ \t]*+(?:
        (?:async\ )?(?:def|func|fn|function)\ \w++[(<] | class\ \w++[:({] | \#include\ ?[<"] | \#!/
      | import\ [\w.]++;?\r?$ | from\ [\w.]++\ import\ | (?:const|let|var)\ \w++\ ?[=:]
      | (?:SELECT|INSERT\ INTO|UPDATE|DELETE\ FROM|CREATE\ TABLE|FROM|WHERE)\ (?![A-Z\ ]{12})
      | [\w.\[\]]++\ [-+*:]?=\ | [\w.]++\([^\n]*\);?\r?$
      | [^\n]*(?:[{}]|[)\]}];|\):)[ \t\r]*+$
    )""",
    re.M | re.X,
)
_LINE = re.compile(r"^[^\n]*+", re.M)
# A tag on a line of its own frames the text, and a marker accounts for an earlier cut.
_FRAME = re.compile(rf"^[ \t]*+</?[A-Za-z][^<>\n]*+>[ \t\r]*+$|{MARKER.pattern}", re.M)
_LOOSE_ROW = re.compile(r"^[ \t]*+(?:\|[^\n]*\|[ \t\r]*+$|[•◦▪] [^\n]*+)", re.M)


def data_spans(text: str) -> list[Span]:
    """JSON, whole or broken, and code that has no fence."""
    return [*_json_spans(text), *_code_spans(text), *(match.span() for match in _FRAME.finditer(text))]


def loose_row_spans(text: str) -> list[Span]:
    """Rows and bullets that a reader sees as a table or list, though Markdown does not."""
    return [match.span() for match in _LOOSE_ROW.finditer(text)]


def _json_spans(text: str) -> Iterator[Span]:
    end = 0
    while opening := _JSON_START.search(text, end):
        depth, end = 0, len(text)
        for token in _JSON_TOKEN.finditer(text, opening.start()):
            depth += (token[0] in "[{") - (token[0] in "]}")
            if depth == 0 or token[0].startswith("\n"):  # broken JSON ends where prose begins
                end = token.end()
                break
        yield opening.start(), end


def _code_spans(text: str) -> Iterator[Span]:
    """From a paragraph's first line of code to its last, with the indented lines that follow."""
    start = end = -1
    for line in _LINE.finditer(text):
        if not line[0].strip():
            start = -1
        elif _CODE_LINE.match(line[0]) or (end >= 0 and line[0][0] in " \t"):
            start = line.start() if start < 0 else end
            end = line.end()
            yield start, end
        elif start < 0:
            end = -1
