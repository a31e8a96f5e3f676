"""Which lines of a text cannot be read without which others."""

from collections.abc import Iterator

from tersely import _markers
from tersely.content._codecs.lines.encode import is_heading
from tersely.content._codecs.lines.repeats import points_above
from tersely.content._codecs.tables.heads import table_heads
from tersely.content._cutting.outline import Outline
from tersely.content._records.syntax import holds_table_form


def reaches(lines: list[str], *, by_indent: bool) -> dict[int, int]:
    """For each line that others need above them, the last line that does.

    In source code, a line is placed by the lines beside it, so indentation need not count.
    """
    text = "\n".join(lines)
    heads = list(table_heads(lines)) if holds_table_form(text) else []
    # Where the table form is all there is, it says itself where each table ends.
    is_all_tables = bool(heads) and '"""' not in text and all(map(_is_field, lines[: min(heads)[0]]))
    reach = {} if is_all_tables else _by_shape(lines, {at for at, _ in heads}, by_indent)
    for at, last in [*heads, *_stated_once(lines)]:
        reach[at] = max(reach.get(at, at), last)
    return reach


def _is_field(line: str) -> bool:
    return ": " in line and not line[0].isspace()


def _by_shape(lines: list[str], plain: set[int], by_indent: bool) -> dict[int, int]:
    outline = Outline(lines, plain=plain)
    owners = outline.owners if by_indent else outline.sections
    reach = {owner: at for at, owner in enumerate(owners) if owner >= 0}
    for at in sorted(reach, reverse=True):
        if (above := owners[at]) >= 0:
            reach[above] = max(reach[above], reach[at])
    return reach


def _stated_once(lines: list[str]) -> Iterator[tuple[int, int]]:
    """The same, for what our notation states once."""
    latest: dict[bool, int] = {}  # a marker holds past the names of files and folders
    for at, line in enumerate(lines):
        is_marker = line.startswith(_markers.START)
        if is_heading(line) or _markers.states_fields(line):
            latest[is_marker] = at
        elif is_marker and at and not points_above(line):
            yield at - 1, at  # such as the count of a repeated line
        if line.strip():
            yield from ((heading, at) for heading in latest.values())
