"""Splits a block into the units that the selector chooses from."""

import re
from collections.abc import Callable
from dataclasses import replace

from tersely import _markers
from tersely.content._blocks import Block, Break, Data, Lines, Parse, Quoted, Section, Table, Verbatim, Xml
from tersely.content._cutting.kinds.code import split_code
from tersely.content._cutting.kinds.diff import split_diff
from tersely.content._cutting.kinds.grep import split_hits
from tersely.content._cutting.kinds.listing import split_listing
from tersely.content._cutting.kinds.log import split_log
from tersely.content._cutting.kinds.plain import split_plain
from tersely.content._cutting.kinds.prose import split_document
from tersely.content._cutting.kinds.snapshot import split_snapshot
from tersely.content._cutting.kinds.xml import split_xml
from tersely.content._cutting.lines import split_oversize
from tersely.content._cutting.ranking.query import Goal
from tersely.content._cutting.records.rows import split_table
from tersely.content._cutting.records.tree import enclosed, split_value
from tersely.content._cutting.sources import is_tag, tie_to_wrapping
from tersely.content._cutting.units import ESSENTIAL, IMPORTANT, NEVER_ALONE, Unit, append_units
from tersely.content._parsers.lines import is_prose
from tersely.content._parsers.truncated_json import LONGEST_BROKEN_RECORD
from tersely.content._patterns.truncation import Extent, start_of_notice
from tersely.content._records import syntax

_STATUS_CHARACTERS = 200  # so little text beside some data is a tag, a heading or an exit code
_CAPTION_CHARACTERS = 400
_FEW_PARTS = 8  # with more, their captions and headers alone could fill a budget
_PARAGRAPH_BREAK = re.compile(r"\n\n+")
_MOST_PARAGRAPHS_OF_NOTICE = 3  # more are other output
_KEEPS_OWN_LINES = ("log", "text", "code", "csv", "table")


def split(block: Block, goal: Goal) -> list[Unit]:
    """Raises InputError for HTML that cannot be read."""
    if goal.own_lines and block.kind not in _KEEPS_OWN_LINES:
        return split_plain(block.text, goal)
    match block:
        case Lines() | Verbatim():
            return _SPLITTERS.get(block.kind, split_plain)(block.text, goal) if block.text else []
        case Section():
            return _split_section(block, goal)
        case Quoted():
            is_json = block.path and block.content.kind == "truncated-json"
            fence = syntax.fence_for(block.content.text)
            opening = syntax.labelled(block.path, syntax.HOLDS_JSON if is_json else fence)
            return enclosed(opening, split(block.content, goal), fence if block.is_closed else "")
        case Break():
            return [Unit(_markers.truncated(block.path), ESSENTIAL + 1, count=0)]
    return _split_records(block, goal)


def _split_records(block: Data | Table | Xml, goal: Goal) -> list[Unit]:
    def splitting(parse: Parse) -> Callable[[str], list[Unit]]:
        return lambda string: split(parse(string), goal)

    if isinstance(block, Table):
        units = split_table(block, goal)
    elif isinstance(block, Xml):
        units = split_xml(block, goal, splitting(_text_of_element))
    else:
        units = split_value(
            block.value,
            goal,
            splitting(block.parse_string),
            block.path,
            block.extent,
            as_lines=block.is_lines,
        )
    if block.extent is Extent.PARTIAL or (isinstance(block, Table) and block.extent is Extent.FIRST):
        for unit in units:
            unit.caveat = _markers.may_be_more()
    if isinstance(block, Data) and (block.notation or block.fault):
        marked = [Unit(_markers.read_from(block.notation, block.fault), ESSENTIAL, count=0)]
        append_units(marked, units, needs=(0,))
        return marked
    return units


def _text_of_element(text: str) -> Block:
    return Verbatim("prose", text) if is_prose(text) else Lines("text", text)


def _split_section(section: Section, goal: Goal) -> list[Unit]:
    units: list[Unit] = []
    is_crowded = len(section.parts) >= _FEW_PARTS
    line, is_line_start = int(section.parts_cover_text), True
    opening: tuple[int, ...] = ()  # of a string that is never closed, or the break: all that follows needs it
    caption: tuple[int, ...] = ()
    spans = []  # of each part's units
    for part in section.parts:
        # The line break that ends the part before starts no line in this one.
        skipped = not is_line_start and part.text.startswith("\n") and isinstance(part, Lines | Verbatim)
        more = split(replace(part, text=part.text[1:]) if skipped else part, goal)
        if part.kind == "text" or section.kind in ("table", "csv"):
            _score_beside_data(more, part, is_crowded)
        if more:
            more[0].lead = (
                ""
                if part.kind == "string" and section.kind == "printed"
                else "\n" + more[0].lead.lstrip("\n")
            )
        first = len(units)
        needs = caption if isinstance(part, Table) else () if isinstance(part, Break) else opening
        append_units(units, more, needs=needs, line=line and line + skipped)
        spans.append(range(first, len(units)))
        if isinstance(part, Break) or (isinstance(part, Quoted) and not part.is_closed):
            opening = (first,)
        caption = tuple(
            index for index in range(first, len(units)) if part.kind == "text" and units[index].text.strip()
        )[-1:]
        line += part.text.count("\n") if line else 0
        is_line_start = part.text.endswith("\n") or not part.text
    if section.kind == "mixed":
        tie_to_wrapping(units, spans)
        for unit in units if is_crowded else ():
            if unit.needs and is_tag(unit):
                unit.score = NEVER_ALONE  # or empty shells would fill the budget
    return units


def _score_beside_data(units: list[Unit], part: Block, is_crowded: bool) -> None:
    """Headings and closing lines say what the data is, and whether the command worked."""
    if isinstance(part, Table):
        if is_crowded and units:
            units[0].score = 0.0  # its header comes with any of its rows
        return
    for unit in units:
        unit.count *= bool(unit.text.strip()) or not isinstance(part, Lines)
    is_status = len(part.text) <= _STATUS_CHARACTERS and not is_crowded
    for unit in units if len(part.text) <= _CAPTION_CHARACTERS else units[:2] + units[-4:]:
        unit.score = max(unit.score, ESSENTIAL if is_status else IMPORTANT) if unit.text.strip() else 0.0


def _split_html(text: str, goal: Goal) -> list[Unit]:
    from tersely.content._parsers.html import to_markdown

    units = [Unit(_markers.omitted("HTML markup"), ESSENTIAL, count=0)]
    page, _, after = text.rpartition("</html>")
    if not page or "</" in after:
        page, after = text, ""
    append_units(units, split_document(to_markdown(page), goal))
    for first in units[1:2]:
        first.lead = "\n"
    if after.strip():  # what the command printed after the page
        append_units(units, split_plain(after.strip("\n"), goal))
    return units


def _split_remains(text: str, goal: Goal) -> list[Unit]:
    """A broken record and the notice after it. The notice goes first: it may say how to get the rest."""
    units: list[Unit] = []
    for part in _PARAGRAPH_BREAK.split(text, _MOST_PARAGRAPHS_OF_NOTICE):
        if len(part) > 2 * LONGEST_BROKEN_RECORD:
            append_units(units, split_plain(part, goal))
            continue
        start = start_of_notice(part)
        record, notice = part[:start], part[start:]
        if record.strip():
            units.append(
                Unit(record.removesuffix("\n"), IMPORTANT, count=record.rstrip("\n").count("\n") + 1)
            )
        if notice:
            lead = "" if record.strip() and not record.endswith("\n") else "\n"
            units.append(Unit(notice, ESSENTIAL, count=notice.count("\n") + 1, lead=lead))
    return split_oversize(units, goal)


_SPLITTERS: dict[str, Callable[[str, Goal], list[Unit]]] = {
    "code": split_code,
    "diff": split_diff,
    "grep": split_hits,
    "html": _split_html,
    "listing": split_listing,
    "log": split_log,
    "prose": split_document,
    "remains": _split_remains,
    "snapshot": split_snapshot,
}
