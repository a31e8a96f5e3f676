"""Code compaction for a placeholder's value, and for the code inside a whole template."""

from collections.abc import Sequence

from tersely._errors import ConfigError
from tersely._report import Notice
from tersely.content import compact_code
from tersely.prompts._fences import fenced_lines
from tersely.prompts._protected import Span
from tersely.prompts._schema import Settings


def compact(text: str, options: Settings, warnings: list[Notice], fence_language: str | None = None) -> str:
    arguments: Settings = {"language": fence_language or None} | options
    arguments.pop("enabled", None)
    try:
        result = compact_code(text, **arguments)
    except ConfigError as error:  # the fence names a language that has no parser
        warnings.append(Notice("unknown_language", f"The code is unchanged. {error}"))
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
        return compact(text, options, warnings)
    pieces, position = [], 0
    for start, end in [*sorted(blocks), (len(text), len(text))]:
        around, value = text[position:start], text[start:end]
        pieces.append(compact(around, options, warnings) if fenced_lines(around.split("\n")) else around)
        pieces.append(value if (start, end) in toon else compact(value, options, warnings))
        position = end
    return "".join(pieces)
