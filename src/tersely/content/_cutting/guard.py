"""The guard: what every cut keeps, whatever kind of content the text was taken for.

It sees only units, so it does not depend on the right kind having been detected.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from tersely import _markers
from tersely.content._cutting.ranking.query import BEST_MATCH, Query
from tersely.content._cutting.units import AHEAD_OF_PASSAGES, CAUSE, ESSENTIAL, LINE, OUTCOME, Unit
from tersely.content._patterns.failures import EXIT_STATUS, is_error_message, sounds_like_trouble
from tersely.content._patterns.templates import templates
from tersely.content._patterns.timestamps import is_timed
from tersely.content._patterns.truncation import notice_lines

_EDGE_UNITS = 8  # at each end of a text, where a harness says how the command ended
_LONGEST_STACK, _CLOSING_LINES = 120, 6
_FINAL_LINES = 3  # these close the output even if indented or timed
_MOST_NOTICES = 4
_LONGEST_STATUS = 400  # characters
_FEWEST_IN_RUN, _RUN_SHARE = 20, 0.25
_SAMPLE_UNITS = 60
_MOST_NAMES, _MOST_HOLDERS = 6, 2
_ROWS_UNDER_NAME = 3
_AROUND_NAME = 120  # characters of a long line, on each side
_FENCE = re.compile(r"^ {0,3}(```+|~~~+)([^`\n]*)$", re.M)
_MAY_BE_ERROR = re.compile(r"ERROR|FATAL|[Ff]atal|rror:")
_PROGRAMS_MESSAGE = re.compile(r"[a-z][\w.-]{1,30}: \S+ \S")
_MOST_ERRORS = 3


def guarded_scores(units: list[Unit], query: Query, original: str = "") -> list[float]:
    """The score of each unit for this query, raised for those that must stay. It may add needs and units."""
    _pair_fences(units)
    if query and original:
        units += _named_elsewhere(units, query, original)
    relevance = query.blended(units, query.meaning(units))
    scores = [unit.score + BEST_MATCH * share for unit, share in zip(units, relevance, strict=True)]
    kept = (
        (_ending(units), ESSENTIAL + 1),
        (notice_lines([unit.text for unit in units])[-_MOST_NOTICES:], ESSENTIAL + 0.5),
        (_named(units, query, scores), OUTCOME + 0.2),
        (_rare_errors(units), CAUSE),
        (_latest_frame(units), AHEAD_OF_PASSAGES + 0.2),
        (_latest_of_runs(units), AHEAD_OF_PASSAGES + 0.2),
    )
    for indexes, least in [(list(indexes), least) for indexes, least in kept]:
        for index in indexes:
            scores[index] = max(scores[index], least)
    return scores


def _ending(units: Sequence[Unit]) -> Iterator[int]:
    """How the command ended: its exit code, and a failure in its last lines."""
    tail = _last_filled(units, _LONGEST_STACK)
    yield from _exit_codes(units)
    yield from _closing_errors(units, tail)
    yield from _closing_diagnostic(units, tail)
    yield from _closing_trouble(units, tail)


def _exit_codes(units: Sequence[Unit]) -> Iterator[int]:
    """An exit code at either end of the text."""
    last = _last_filled(units, 3 * _EDGE_UNITS)[-_EDGE_UNITS:]
    for edge in (last[::-1], range(len(units))[:_EDGE_UNITS]):
        exits = [
            index for index in edge if _is_status(units[index]) and EXIT_STATUS.search(units[index].text)
        ]
        yield from exits[:1] if len(exits) <= _MOST_ERRORS else ()  # more are the entries of a log


def _closing_errors(units: Sequence[Unit], tail: list[int]) -> Iterator[int]:
    """The errors that a command ended with. A stack or a line of advice may still follow them."""
    final = tail[-_FINAL_LINES:]
    at_margin = [index for index in tail if index in final or not units[index].text[0].isspace()]
    closing = [
        index
        for index in at_margin[-_CLOSING_LINES:]
        # An entry of a log is over once others follow it.
        if _is_status(units[index]) and (index in final or not is_timed(units[index].text))
    ]
    for index in [index for index in closing if is_error_message(units[index].text)][-2:]:
        yield index
        if units[index].text.endswith(":") and index + 1 in closing:
            yield index + 1  # it only announced the message


def _closing_diagnostic(units: Sequence[Unit], tail: list[int]) -> Iterator[int]:
    """Whatever its words, a diagnostic starts with the program's name. Many such lines are only keys."""
    named = [index for index in tail if _PROGRAMS_MESSAGE.match(units[index].text)]
    if len(named) == 1 and named[0] in tail[-_FINAL_LINES:] and _is_status(units[named[0]]):
        yield named[0]


def _closing_trouble(units: Sequence[Unit], tail: list[int]) -> Iterator[int]:
    """Words of failure in the last line, or in the one above a closing exit code."""
    ends_in_exit = tail and EXIT_STATUS.search(units[tail[-1]].text)
    for index in tail[-2:] if ends_in_exit else tail[-1:]:
        unit = units[index]
        # A sentence of prose may speak of failure too. A program puts its name or subject before a colon.
        is_printed = unit.unit_type.noun == LINE.noun or ": " in unit.text
        if is_printed and _is_status(unit) and sounds_like_trouble(unit.text):
            yield index


def _last_filled(units: Sequence[Unit], count: int) -> list[int]:
    """Those of the last `count` units that are not blank."""
    return [index for index in range(len(units))[-count:] if units[index].text.strip()]


def _is_status(unit: Unit) -> bool:
    return (
        unit.unit_type.noun != "row"
        and len(unit.text.rpartition("\n")[2]) <= _LONGEST_STATUS >= len(unit.text) / 4
    )


def _rare_errors(units: Sequence[Unit]) -> list[int]:
    """The few errors in a text that is otherwise something else, such as a listing."""
    errors = [
        index
        for index, unit in enumerate(units)
        if not unit.likelihood
        and _MAY_BE_ERROR.search(unit.text, 0, 200)
        and _is_status(unit)
        and is_error_message(unit.text)
    ]
    return errors if len(errors) <= _MOST_ERRORS else []


def _latest_of_runs(units: Sequence[Unit]) -> Iterator[int]:
    """Where many lines say the same with other figures, the last tells how far the job has got."""
    sample = [
        unit.text
        for unit in units[:: 1 + len(units) // _SAMPLE_UNITS]
        if unit.unit_type.noun == LINE.noun and not unit.label
    ]
    for template, count in Counter(templates(sample)).most_common(2):
        share = count / min(len(units), _SAMPLE_UNITS)
        if template and share >= _RUN_SHARE and share * len(units) >= _FEWEST_IN_RUN:
            alike = (
                index for index in reversed(range(len(units))) if templates([units[index].text]) == [template]
            )
            yield next(alike)


def _latest_frame(units: Sequence[Unit]) -> range:
    """Where a display is printed again and again, all but its last printing is stale."""
    if len(units) < _FEWEST_IN_RUN or len({unit.text for unit in units[-200:]}) > min(len(units), 200) / 2:
        return range(0)
    first = next((unit.text for unit in units if unit.text.strip()), "")
    starts = [index for index, unit in enumerate(units) if unit.text == first]
    is_display = len(starts) >= _MOST_ERRORS and len(units) - starts[-1] <= _SAMPLE_UNITS
    return range(starts[-1], len(units)) if is_display else range(0)


def _named(units: Sequence[Unit], query: Query, scores: Sequence[float]) -> Iterator[int]:
    """The best unit that holds each thing that the query names. A header brings its first rows."""
    for name in query.names[:_MOST_NAMES]:
        holders = [index for index, unit in enumerate(units) if name in unit.text]
        # Where many units hold a name, the ranking by words knows better which of them answer.
        if 0 < len(holders) <= _MOST_HOLDERS:
            yield (best := max(holders, key=scores.__getitem__))
            below = (
                index
                for index in range(best + 1, len(units))
                if best in units[index].needs and units[index].count
            )
            yield from islice(below, _ROWS_UNDER_NAME if len(holders) == 1 else 0)


def _named_elsewhere(units: Sequence[Unit], query: Query, original: str) -> Iterator[Unit]:
    """What the query names in a part that no unit shows, such as a page's menu or a column that went."""
    for name in query.names[:_MOST_NAMES]:
        if (start := original.find(name)) >= 0 and not any(name in unit.text for unit in units):
            first = max(original.rfind("\n", 0, start) + 1, start - _AROUND_NAME)
            excerpt = original[first : start + len(name) + _AROUND_NAME].partition("\n")[0]
            if first > original.rfind("\n", 0, start) + 1:
                excerpt = excerpt[excerpt.find(" ", 0, start - first) + 1 :]
            if len(excerpt.rpartition(name)[2]) == _AROUND_NAME:
                excerpt = excerpt[: max(excerpt.rfind(" "), excerpt.rfind(name) + len(name))]
            line = original.count("\n", 0, start) + 1
            yield Unit(f"{_markers.found_in_line(line)}\n{excerpt.strip()}", count=0)


def _pair_fences(units: Sequence[Unit]) -> None:
    """Both fences of a block show, or neither, and no line of it shows without them."""
    opening, sign = -1, ""
    for index, unit in enumerate(units):
        if "```" in unit.text or "~~~" in unit.text:
            for fence in _FENCE.finditer(unit.text):
                if opening < 0:
                    opening, sign = index, fence[1]
                elif fence[1].startswith(sign) and not fence[2].strip():
                    for inside in units[opening : index + 1]:
                        inside.needs = (opening, index, *inside.needs)
                    opening = -1
