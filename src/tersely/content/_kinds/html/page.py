"""HTML: the text that it shows, as Markdown, then as prose."""

import re

from tersely import _markers
from tersely.content._cutting.kind import Goal, Kind
from tersely.content._cutting.units import ESSENTIAL, Unit, append_units
from tersely.content._kinds.prose.sentences import PROSE

_PAGE = re.compile(
    r"\s*+(?:<\?xml[^>]*+>\s*+|<!--.{0,2000}?-->\s*+){0,5}<(?:!doctype html|html\b)", re.I | re.S
)
_FRAGMENT = re.compile(
    r"\s*+<(?:head|body|main|article|section|div|p|table|ul|ol|h[1-6]|nav|header|span|form)[\s>]", re.I
)
_CLOSING_TAG = re.compile(r"</\w+>")


def _detect(text: str) -> bool:
    return bool(_PAGE.match(text) or (_FRAGMENT.match(text) and _CLOSING_TAG.search(text)))


def _split(text: str, goal: Goal) -> list[Unit]:
    from tersely.content._parsers.html import to_markdown

    units = [Unit(_markers.omitted("HTML markup"), ESSENTIAL, count=0)]
    append_units(units, PROSE.split(to_markdown(text), goal))
    for first in units[1:2]:
        first.lead = "\n"
    return units


HTML = Kind("html", _detect, _split, is_bulk=lambda text: True)
