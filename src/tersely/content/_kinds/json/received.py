"""Of data that may have had more rows, a count or "every row" must speak only of those that came."""

import re

from tersely import _markers
from tersely.content._cutting.units import Unit
from tersely.content._patterns.truncation import Gap

_COUNT = r"[0-9]++ (?=(?:keyed |grouped )?rows|JSON lines|items)"
_TOTAL = re.compile(rf"(?:table|list|object) of {_COUNT}")
_CLAIM = re.compile(rf"table of (?:the first )?{_COUNT}|{re.escape(_markers.EVERY_ROW_HAS)}")


def as_received(form: str, text: str, gap: Gap) -> str:
    """The `form` of `text`, with no total if there may be a gap, and a marker if there surely is one."""
    if not gap or not _CLAIM.search(form):
        return form
    if _TOTAL.search(text) or _markers.EVERY_ROW_HAS in text:
        return text  # its own words would be changed with ours
    if gap < Gap.SURE or _markers.INCOMPLETE in form:
        return _reworded(form)
    return f"{_markers.may_be_more()}\n{_reworded(form)}"


def units_as_received(units: list[Unit], gap: Gap) -> list[Unit]:
    if not gap:
        return units
    is_marked = any(_markers.INCOMPLETE in unit.text for unit in units if not unit.count)
    for unit in units:
        is_title = not unit.count and _TOTAL.search(unit.text) and unit.text.endswith("s")
        is_claim = is_title or unit.text.startswith(_markers.EVERY_ROW_HAS)
        if is_claim:
            unit.text = _reworded(unit.text)
        if (is_claim or unit.total) and gap is Gap.SURE and not is_marked:
            unit.caveat = _markers.may_be_more()
    return units


def _reworded(form: str) -> str:
    return _TOTAL.sub(r"\g<0>received ", form).replace(
        _markers.EVERY_ROW_HAS, _markers.EVERY_RECEIVED_ROW_HAS
    )
