"""The hunks of a diff, in which a line end, a colour or an escape code may be the very change."""

import re
from collections.abc import Iterator
from itertools import pairwise

COLOUR = re.compile(r"\x1b\[[0-9;:]{0,40}[mK]|\x1b\(B|\x1b\[\?25[hl]")
_CODE = r"\x1b\[[0-9;:]{1,40}m"
_HEADER = re.compile(
    rf"^(?P<colour>{_CODE})?(?:@@ -\d+(?:,(?P<old>\d{{1,9}}))? \+\d+(?:,(?P<new>\d{{1,9}}))? @@|@@@ -\d"
    r"|\d+(?:,\d+)?[acd]\d+(?:,\d+)?(?:\x1b\[0?m)?\r?$(?=\n(?:\x1b\[[0-9;]+m)?[<>] )).*\n",
    re.M,
)
_MAY_HAVE_HEADER = re.compile(r"\n(?:\x1b\[[0-9;]+m)?[<>] ")
_SIGNED_LINES = re.compile(rf"(?:(?:{_CODE})?[-+ \\<>].*\n?|(?:\x1b\[m)?\r?\n)*+")
_NEXT_SECTION = re.compile(rf"^(?:{_CODE})?(?:diff --|commit [0-9a-f]{{7}}|[0-9a-f]{{7,64}}\x1b)", re.M)
_SPAN = re.compile(rf"({_CODE})([^\x1b\n]*+)\x1b\[m")
_OPENING = re.compile(rf"(?:^|(?<=\x1b\[m)(\t*+)){_CODE}", re.M)  # it starts a line, or follows a span
_RESET, _LONG_RESET = "\x1b[m", "\x1b[0m"
_RED, _GREEN = re.compile(r"[\[;](?:3|4|9|10)1[;m]"), re.compile(r"[\[;](?:3|4|9|10)2[;m]")


def has_hunk(text: str) -> bool:
    return bool(("@@ -" in text or _MAY_HAVE_HEADER.search(text)) and _HEADER.search(text))


def around_hunks(text: str) -> Iterator[tuple[str, bool]]:
    """The text in pieces, each with whether it is a hunk's body. Bodies lose the diff's own colours."""
    headers = list(_HEADER.finditer(text))
    ends = [header.start() for header in headers[1:]] + [len(text)]
    bodies = [_body(header, end) for header, end in zip(headers, ends, strict=True)]
    coloured = [
        (h, _with_one_reset(body, h[0])) for h, body in zip(headers, bodies, strict=True) if "\x1b" in body
    ]
    is_by_word = any(_is_by_word(header, body) for header, body in coloured)
    sides = _sides([body for _, body in coloured]) if is_by_word else {}
    position = 0
    for header, body in zip(headers, bodies, strict=True):
        start = header.end()
        if is_by_word and "\x1b" in header[0]:
            shown = _with_sides_marked(_with_one_reset(body, header[0]), sides)
        else:
            signed = _SIGNED_LINES.match(body)
            body = signed[0] if signed else ""
            shown = _uncoloured(_with_one_reset(body, header[0])) if "\x1b" in header[0] else body
        yield text[position:start], False
        # A CR after the header came from a terminal or an editor, which added one to every line.
        yield shown.replace("\r\n", "\n") if header[0].endswith("\r\n") else shown, True
        position = start + len(body)
    yield text[position:], False


def _body(header: re.Match[str], end: int) -> str:
    section = _NEXT_SECTION.search(header.string, header.end(), end)
    return header.string[header.end() : section.start() if section else end]


def _with_one_reset(body: str, header: str) -> str:
    """The tool ends each of its spans as it ends the header's. Other codes belong to the file."""
    return body.replace(_LONG_RESET, _RESET) if _LONG_RESET in header else body


def _uncoloured(body: str) -> str:
    return _OPENING.sub(r"\1", body).replace(_RESET, "")


def _is_by_word(header: re.Match[str], body: str) -> bool:
    """Whether only colours tell old from new, as after `git diff --color-words`."""
    if "\x1b" not in header[0] or "@@ -" not in header[0] or "@@@" in header[0]:
        return False
    old, new = int(header["old"] or 1), int(header["new"] or 1)
    has_signs = False
    for line in body.removesuffix("\n").split("\n"):
        if old <= 0 and new <= 0:
            break
        sign = COLOUR.sub("", line)[:1]
        colours = {code for code, words in _SPAN.findall(line) if words.strip()}
        is_signed = sign in ("+", "-") and line.startswith("\x1b")
        is_whole = line.startswith("\x1b") and sign in " \\"
        if colours and (len(colours) > 1 or not (is_signed or is_whole)):
            return True
        has_signs = has_signs or is_signed
        old -= sign != "\\" and not (is_signed and sign == "+")
        new -= sign != "\\" and not (is_signed and sign == "-")
    return old < 0 or new < 0 or (not has_signs and _SPAN.search(body) is not None)


def _sides(bodies: list[str]) -> dict[str, tuple[str, str]]:
    """The brackets for each colour. Empty if it cannot be told which is the old text's."""
    spans = [list(_SPAN.finditer(body)) for body in bodies]
    colours = {span[1] for each in spans for span in each}
    # Old words stand right before the new ones that replace them.
    pairs = {
        (one[1], other[1])
        for each in spans
        for one, other in pairwise(each)
        if one.end() == other.start() and one[1] != other[1]
    }
    by_hue = [[code for code in colours if hue.search(code)] for hue in (_RED, _GREEN)]
    has_plain_text = any(COLOUR.sub("", _SPAN.sub("", body)).strip() for body in bodies)
    if len(pairs) == 1 and len(colours) == 2 and has_plain_text:
        old, new = pairs.pop()
    elif sum(map(len, by_hue)) == len(colours) and all(len(codes) <= 1 for codes in by_hue):
        old, new = ("".join(codes) for codes in by_hue)
    else:
        return {}
    return {old: ("[-", "-]"), new: ("{+", "+}")}


def _with_sides_marked(body: str, sides: dict[str, tuple[str, str]]) -> str:
    """Write the changes as --word-diff does, or else leave them their colours."""
    if not sides:
        return body

    def marked(span: re.Match[str]) -> str:
        opening, closing = sides[span[1]]
        is_marked = span[2].startswith(opening) and span[2].endswith(closing)
        return span[2] if is_marked or not span[2] else opening + span[2] + closing

    return COLOUR.sub("", _SPAN.sub(marked, body))
