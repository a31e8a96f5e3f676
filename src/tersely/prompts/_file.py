"""One prompt file: its front matter and its sections."""

from bisect import bisect
from dataclasses import dataclass, field

from tersely.prompts._checker import Checker
from tersely.prompts._fences import fenced_lines
from tersely.prompts._problems import NOT_USED, Findings, Place, RefusedError, did_you_mean
from tersely.prompts._schema import FRONT_MATTER, Settings
from tersely.prompts._template import Template, join_templates, parse_template
from tersely.prompts._yaml import KeyPath, load_yaml

MAX_FRONT_MATTER = 256_000  # characters
_HEADINGS = ("System instructions", "Prompt template", "Notes")
_SYSTEM, _TEMPLATE, _NOTES = _TITLES = tuple(heading.lower() for heading in _HEADINGS)


@dataclass
class PromptFile:
    name: str
    settings: Settings = field(default_factory=dict)
    places: dict[KeyPath, Place] = field(default_factory=dict)
    system: Template = ()
    template: Template = ()

    def place(self, path: KeyPath = ()) -> Place:
        """Where a key was written, or else the nearest key above it."""
        while path and path not in self.places:
            path = path[:-1]
        return self.places.get(path) or Place(self.name, 1)


def parse_file(text: str, name: str, findings: Findings) -> PromptFile:
    lines = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").split("\n")
    file = PromptFile(name)
    body_start = _read_front_matter(lines, file, findings)
    sections = _split_sections(lines[body_start:], Place(name, body_start + 1), findings)
    file.system, file.template = (
        join_templates(
            [parse_template(body, name, line, findings) for title, line, body in sections if title == wanted]
        )
        for wanted in (_SYSTEM, _TEMPLATE)
    )
    return file


def _read_front_matter(lines: list[str], file: PromptFile, findings: Findings) -> int:
    """Fill in the file's settings, and return the index of the body's first line."""
    first = next((index for index, line in enumerate(lines) if line.strip()), 0)
    if lines[first].strip() != "---":
        return 0
    opening = Place(file.name, first + 1)
    last = next((index for index in range(first + 1, len(lines)) if lines[index].rstrip() == "---"), None)
    if last is None:
        raise RefusedError(opening.problem("POK001", "The front matter has no closing --- line."))
    text = "\n".join(lines[first + 1 : last]) + "\n"
    if len(text) > MAX_FRONT_MATTER:
        cause = f"The front matter is longer than {MAX_FRONT_MATTER:,} characters."
        raise RefusedError(opening.problem("POK001", cause))
    data, file.places = load_yaml(text, Place(file.name, first + 2))
    file.settings = Checker(file.place, findings).check({} if data is None else data, FRONT_MATTER) or {}
    return last + 1


def _split_sections(lines: list[str], start: Place, findings: Findings) -> list[tuple[str, int, str]]:
    """Return each section's title, first line number and text. Any other heading is part of a section."""
    first_line = start.line or 1
    fenced = fenced_lines(lines)
    headings: list[tuple[int, str]] = []
    others: list[int] = []
    for index, line in enumerate(lines):
        if index in fenced or not line.lstrip().startswith("#"):
            continue
        title = " ".join(line.strip("#: \t\xa0").lower().split())
        if title in _TITLES and line[0] == "#" and line[1].isspace():
            headings.append((index, title))
        elif advice := _meant_heading(line, title):
            cause = f'"{line.rstrip()}" starts no section, so it is read as text.'
            findings.warnings.append(Place(start.file, first_line + index).problem(NOT_USED, cause, advice))
        elif line[1:2].isspace() and line[0] == "#" and title:
            others.append(index)

    opening_text = lines[: headings[0][0]] if headings else lines
    if all(title == _NOTES for _, title in headings):
        headings.insert(0, (-1, _TEMPLATE))
    elif stray := [index for index, line in enumerate(opening_text) if line.strip()]:
        place = Place(start.file, first_line + stray[0])
        findings.warnings.append(place.problem(NOT_USED, "Text above the first section is not sent."))
    for index in others:
        above = bisect(headings, (index, ""))
        if above and (title := headings[above - 1][1]) != _NOTES:
            cause = f'"{lines[index].rstrip()}" and the text under it are sent with the {title}.'
            advice = 'Put private text under "# Notes", a subheading after "##", and code in a fence.'
            findings.warnings.append(
                Place(start.file, first_line + index).problem("unknown-heading", cause, advice)
            )
    ends = [index for index, _ in headings[1:]] + [len(lines)]
    return [
        (title, first_line + index + 1, "\n".join(lines[index + 1 : end]))
        for (index, title), end in zip(headings, ends, strict=True)
    ]


def _meant_heading(line: str, title: str) -> str | None:
    if line.lstrip().startswith("##") and title not in (_SYSTEM, _TEMPLATE):
        return None  # "## Notes" is an ordinary subheading
    return did_you_mean(f"# {title}", [f"# {heading}" for heading in _HEADINGS], cutoff=0.88)
