"""Telling source code from other text by the look of a bounded sample."""

import re
from collections import Counter

from tersely.content._code.looks import look_of
from tersely.content._line_numbers import unnumbered, without_numbers

# Docstrings and block comments. An unclosed one runs to the end, so the search never restarts.
LONG_LITERAL = re.compile(
    r'''"""(?:.*?"""|.*)|\'\'\'(?:.*?\'\'\'|.*)|/\*(?<![^\s;,(){}]/\*)(?:.*?\*/|.*)''', re.DOTALL
)

_TRAILING_COMMENT = re.compile(r"\s(?:#|//|--) .*")
# How much a line speaks against code: the less, the more often such lines also occur in code.
_AGAINST = {"prose": 1, "setting": 1 / 2, "indented": 1 / 8, "plain": 1 / 16}
_MARGIN = 1.2
_SCRIPT_LINES = 30
_WIDEST = 200
_PROBES = 6
_PROBE_CHARS = 360
_SAMPLE_CHARS = 12_000


def without_long_literals(source: str) -> str:
    """Blank the docstrings and block comments, leaving `""` on each of their lines but the first."""
    first = LONG_LITERAL.search(source)
    if first and _starts_inside_docstring(source, first.start()):
        source = '"""' + source
    return LONG_LITERAL.sub(lambda literal: '""' + "\n\0" * literal[0].count("\n"), source)


def _starts_inside_docstring(source: str, quotes: int) -> bool:
    before = source[max(0, quotes - _WIDEST) : quotes].rstrip()
    closes_line = not source[quotes + 3 : quotes + 5].partition("\n")[0].strip()
    after_prose = not before.endswith((":", "=", "(", ",", "[")) and "#" not in before.rpartition("\n")[2]
    prefixed = source[quotes - 1 : quotes] in ("r", "f", "b", "u")
    return source[quotes] != "/" and bool(before) and closes_line and after_prose and not prefixed


def looks_like_code(text: str) -> bool:
    if text.startswith(("#!/", "#! /", "<?php")):
        # Some CI services print a step's script above its output.
        ending = _looks(text[-_SAMPLE_CHARS // 4 :])
        is_long_without_code = not ending["code"] and ending.total() > _SCRIPT_LINES
        return not is_long_without_code and ending["code"] + ending["plain"] >= ending["output"]
    if not _has_a_line_of_code(text):
        return False
    looks = _looks(text[:_SAMPLE_CHARS])
    if len(text) > _SAMPLE_CHARS:
        # Logs and test output often start with a script or a listing, and show what they are later.
        middle = max(_SAMPLE_CHARS, len(text) // 2)
        looks += _looks(text[middle : middle + _SAMPLE_CHARS // 2].partition("\n")[2])
        looks["output"] += _looks(text[-_PROBE_CHARS:].partition("\n")[2])["output"]
    against = sum(weight * looks[look] for look, weight in _AGAINST.items())
    return not looks["output"] and looks["code"] >= 2 and looks["code"] > _MARGIN * against


def _has_a_line_of_code(text: str) -> bool:
    """The quick test that nearly all other text fails."""
    step = max(_PROBE_CHARS, (len(text) - _PROBE_CHARS) // (_PROBES - 1))
    for start in range(0, len(text), step):
        for line in text[start : start + _PROBE_CHARS].split("\n")[bool(start) :]:
            if look_of(unnumbered(line[:_WIDEST]).strip()) == "code":
                return True
    return False


def _looks(sample: str) -> Counter[str]:
    """Count the lines of `sample` by what they look like."""
    lines = sample.split("\n")
    pairs = list(zip(lines, without_numbers(lines), strict=True))
    source = "\n".join(code for _, code in pairs if code is not None)
    looks = Counter(_look(line) for line, code in pairs if code is None and line.strip())
    looks["prose"] = max(0, looks["prose"] - 2)  # a tool's header and footer
    looks.update(_look(line) for line in without_long_literals(source).split("\n") if _is_visible(line))
    return looks


def _is_visible(line: str) -> bool:
    return bool(line.strip()) and line[0] != "\0"


def _look(line: str) -> str:
    bare = line.strip()
    if len(bare) > _WIDEST:
        bare = bare[: _WIDEST // 2] + bare[-_WIDEST // 2 :]
    return look_of(_TRAILING_COMMENT.sub("", bare).rstrip()) or ("indented" if line[0] in " \t" else "prose")
