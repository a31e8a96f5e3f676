"""JSON with the faults of the program that wrote it, where its meaning is still certain."""

import re
from collections.abc import Iterator

from tersely import _markers
from tersely.content._codecs.tables.layout import write_table_form
from tersely.content._kinds.json.inner import in_short
from tersely.content._kinds.json.received import as_received
from tersely.content._patterns.truncation import gap_in, has_inline_notice
from tersely.content._records.embedded import may_hold_json, open_strings
from tersely.content._records.values import STRING_BODY, Parser, quote

UNESCAPED_QUOTES, NAN = "unescaped quotes in strings", "NaN or Infinity"
_WORTH_A_MARKER = 0.8  # of the text's characters
# In indented JSON a field has a line to itself, so its string ends where the line does.
_FIELD_WITH_QUOTES = re.compile(
    rf'^([ \t]++"[^"\\\n]*+": )"(?!{STRING_BODY}",?$)([^\n]*)"(,?)$', re.MULTILINE
)
_ANOTHER_FIELD = re.compile(r'",\s*+"[^"\n]{1,100}+"\s*+:')


def with_quotes_escaped(text: str) -> str | None:
    """None unless the fault recurs: once, it is as likely to be the place where two ends were joined."""
    mended = 0

    def escaped(field: re.Match[str]) -> str:
        nonlocal mended
        if "\\" in field[2] or _ANOTHER_FIELD.search(field[2]) or has_inline_notice(field[2]):
            return field[0]
        mended += 1
        return field[1] + quote(field[2]) + field[3]

    text = _FIELD_WITH_QUOTES.sub(escaped, text)
    return text if mended > 1 else None


def forms_of_faulty(text: str) -> Iterator[str]:
    mended = with_quotes_escaped(text)
    parser = Parser(takes_nan=True)
    try:
        value = parser.parse(mended or text)
    except ValueError:
        return
    if parser.has_repeated_keys:
        return
    value = open_strings(value, exactly=False) if may_hold_json(text) else value
    if not (form := write_table_form(value, show_text=in_short)):
        return
    form = as_received(form, text, gap_in(text))
    if len(form) < _WORTH_A_MARKER * len(text):
        yield f"{_markers.not_valid(UNESCAPED_QUOTES if mended else NAN)}\n{form}"
