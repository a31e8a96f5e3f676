"""A section's text, split once into literal text and placeholders."""

import re
from dataclasses import dataclass

from tersely.prompts._fences import fenced_lines
from tersely.prompts._problems import NOT_USED, Findings, Place, did_you_mean

MODIFIERS = ("compress", "table", "toon", "compact", "code")
_ESCAPE = r"\{\{"
_TOKEN = re.compile(
    re.escape(_ESCAPE) + r"|\{\{\s*+(?P<name>[A-Za-z_][A-Za-z0-9_]*+)\s*+(?:\|(?P<modifier>[^{}]*+))?\}\}"
)
_BRACED = re.compile(r"\{\{([^{}|]++)(?:\|[^{}]*+)?\}\}")


@dataclass(frozen=True)
class Placeholder:
    name: str
    modifier: str  # "" for none
    written: str
    place: Place
    fence_language: str | None  # None outside a code fence, "" in one that names no language


Template = tuple[str | Placeholder, ...]


def parse_template(text: str, file: str, first_line: int, findings: Findings) -> Template:
    first_line += text.count("\n", 0, len(text) - len(text.lstrip()))
    text = text.strip()
    fences = fenced_lines(text.split("\n"))
    parts: list[str | Placeholder] = []
    position = line = 0
    for match in _TOKEN.finditer(text):
        parts.append(text[position : match.start()])
        line += text.count("\n", position, match.start())
        place, modifier = Place(file, first_line + line), (match["modifier"] or "").strip()
        if match[0] == _ESCAPE:
            parts.append("{{")
        elif match["modifier"] is None or modifier in MODIFIERS:
            parts.append(Placeholder(match["name"], modifier, match[0], place, fences.get(line)))
        else:
            parts.append(match[0])
            cause = f'Unknown modifier "{modifier}": {match[0]} is sent as written.'
            advice = did_you_mean(modifier, MODIFIERS) or f"Use one of: {', '.join(MODIFIERS)}."
            findings.warnings.append(place.problem(NOT_USED, cause, advice))
        position = match.end()
        line += match[0].count("\n")
    return tuple(part for part in (*parts, text[position:]) if part)


def join_templates(templates: list[Template]) -> Template:
    return tuple(part for template in templates if template for part in ("\n\n", *template))[1:]


def literal_names(template: Template) -> set[str]:
    """What stands between double braces without being a placeholder."""
    return {name.strip() for part in template if isinstance(part, str) for name in _BRACED.findall(part)}


def placeholders(template: Template) -> list[Placeholder]:
    return [part for part in template if isinstance(part, Placeholder)]
