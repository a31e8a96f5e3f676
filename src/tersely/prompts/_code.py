"""Code compaction for a placeholder's value, and for the code inside a whole template."""

import re
from collections.abc import Sequence

from tersely._errors import ConfigError
from tersely._report import Notice
from tersely.content import compact_code
from tersely.prompts._fences import fenced_lines
from tersely.prompts._protected import Span
from tersely.prompts._schema import Settings

_UNKNOWN_LANGUAGE = "unknown-language"
_LIKE_PROSE = ("shell", "yaml")  # Markdown can parse as these, with its headings for comments
_TITLE = re.compile(r"(?:#{1,6} [^\n]*+\n\n)?")


def compact(text: str, options: Settings, warnings: list[Notice], fence_language: str | None = None) -> str:
    arguments: Settings = {"language": fence_language or None} | options
    arguments.pop("enabled", None)
    try:
        result = compact_code(text, **arguments)
    except ConfigError as error:  # the fence names a language that has no parser
        warnings.append(Notice(_UNKNOWN_LANGUAGE, f"The code is unchanged. {error}"))
        return text
    warnings += result.warnings
    return result.text


def compact_template(
    text: str, options: Settings, values: Sequence[Span], toon: Sequence[Span], warnings: list[Notice]
) -> str:
    """`values` are those outside any fence. One of several lines is the code, and the rest is instructions.

    Compacting the two together could take the instructions' headings for comments. TOON could pass for YAML.
    """
    blocks = {*toon, *((start, end) for start, end in values if "\n" in text[start:end].strip())}
    if not blocks:
        rest = _TITLE.sub("", text, count=1)
        return text.removesuffix(rest) + _compact_if_code(rest, options, warnings)
    pieces, position = [], 0
    for start, end in [*sorted(blocks), (len(text), len(text))]:
        around, value = text[position:start], text[start:end]
        pieces.append(compact(around, options, warnings) if fenced_lines(around.split("\n")) else around)
        pieces.append(value if (start, end) in toon else _compact_if_code(value, options, warnings))
        position = end
    return "".join(pieces)


def _compact_if_code(text: str, options: Settings, warnings: list[Notice]) -> str:
    """For a text that nothing declares to be code."""
    is_declared = "language" in options or text.startswith("#!") or fenced_lines(text.split("\n"))
    if not is_declared and (language := compact_code(text).language) in _LIKE_PROSE:
        cause = f"A text that may be {language} or prose is unchanged. Fence it, or name the language."
        warnings.append(Notice(_UNKNOWN_LANGUAGE, cause))
        return text
    return compact(text, options, warnings)
