"""What each line of a log is worth: failures and their context, then rare lines, then examples."""

import re
from collections import Counter

from tersely.content._failures import Signal, signals
from tersely.content._units import Unit

_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z ")  # as CI services put it before every line
# A template is a line without its variable parts: words with digits, paths, addresses and dates.
_VARIABLE = re.compile(
    r"(?<![A-Za-z_])[A-Za-z_]*+\d[\w.:/-]*+|/[\w./@:-]++"
    r"|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sep|Oct|Nov|Dec) ++"
)
_WORD = re.compile(r"[^\W\d_]{3,}")
_TEMPLATE_CHARACTERS = 300

_FAILURES = {Signal.FAILED_TEST: 2.0, Signal.EXCEPTION: 2.0, Signal.ERROR: 1.6}
_FIRST_OF_PATTERN = {**_FAILURES, Signal.TROUBLE: 1.0, Signal.WARNING: 0.95, Signal.SUMMARY: 0.9}
_FINAL_SUMMARY = 2.2
_CONTEXT = 1.2
_RARE = 0.85
_EXAMPLE = 0.55
_FILLER = 0.1


def rate_lines(units: list[Unit]) -> list[tuple[Unit, int]]:
    """Set each line's worth and pattern. Return each pattern's example, with how many lines it has."""
    messages = [
        unit.text[stamp.end() :] if (stamp := _TIMESTAMP.match(unit.text)) else unit.text for unit in units
    ]
    said = signals(messages)
    templates = [_VARIABLE.sub("", message[:_TEMPLATE_CHARACTERS]) for message in messages]
    firsts: dict[str, int] = {}
    sizes: Counter[int] = Counter()
    for at, (unit, template) in enumerate(zip(units, templates, strict=True)):
        # Tests that differ by a digit are different tests.
        unit.pattern = firsts.setdefault(messages[at] if said[at] is Signal.FAILED_TEST else template, at)
        sizes[unit.pattern] += unit.count

    novelty = _rate_patterns(units, templates, said, sizes)
    _rate_repeats(units, messages, sizes)
    _rate_context(units, messages, said, novelty)
    _rate_ending(units, messages, said)
    return [(units[at], size) for at, size in sizes.items() if at in novelty and said[at] is not Signal.FRAME]


def _rate_patterns(
    units: list[Unit], templates: list[str], said: list[Signal], sizes: Counter[int]
) -> dict[int, float]:
    """Rate the first line of each pattern. Return, for those with words, how new their words are."""
    seen: set[str] = set()
    seen_in_failures: set[str] = set()
    novelty = {}
    for at, size in sizes.items():
        words = set(_WORD.findall(templates[at]))
        signal = said[at]
        if signal is Signal.FAILED_TEST:
            words.update(units[at].text.split())
        if not words:
            continue
        known = seen_in_failures if signal in _FAILURES else seen
        new = novelty[at] = min(1.0, len(words - known) / 2)
        known |= words
        if signal is Signal.FRAME:
            units[at].worth = 0.3
        elif signal in _FIRST_OF_PATTERN:
            units[at].worth = _FIRST_OF_PATTERN[signal] * (0.75 + 0.25 * new)
        else:
            units[at].worth = (_RARE if size <= 2 else _EXAMPLE + 0.3 / size) * (0.7 + 0.3 * new)
    return novelty


def _rate_repeats(units: list[Unit], messages: list[str], sizes: Counter[int]) -> None:
    """A later line of a pattern matters only where the pattern is rare and the line is not a copy."""
    for at, unit in enumerate(units):
        first = units[unit.pattern]
        if first is not unit:
            is_rare = sizes[unit.pattern] <= 2 and messages[at] != messages[unit.pattern]
            unit.worth = first.worth * (0.85 if is_rare else _FILLER)


def _rate_context(
    units: list[Unit], messages: list[str], said: list[Signal], novelty: dict[int, float]
) -> None:
    def raise_to(at: int, worth: float) -> None:
        if 0 <= at < len(units) and messages[at].strip(" \t=-_^~"):
            units[at].worth = max(units[at].worth, worth)

    in_a_row = 0
    failures = [at for at, signal in enumerate(said) if signal in _FAILURES and units[at].worth > 1]
    for previous, at in zip([-9, *failures], failures, strict=False):
        # Tools say what went wrong first, and add advice after it.
        in_a_row = in_a_row + 1 if at - previous <= 2 and said[at] is Signal.ERROR else 0
        units[at].worth *= max(0.7, 0.97**in_a_row)

    for at in failures:
        frames = _traceback(at, messages, said)
        for distance, frame in enumerate(frames):
            is_innermost = not distance or (distance < 3 and said[frame] is Signal.FRAME and frame < at)
            raise_to(frame, max(0.87, 1.1 - 0.01 * distance) if frame < at or distance < 4 else 0.0)
            if is_innermost and said[frame] is Signal.FRAME:
                raise_to(frame, 1.5)
        for distance in range(1, 9):
            other = at + distance
            if other >= len(units) or said[other] is Signal.FRAME:
                break
            continues = messages[other][:1] != messages[at][:1] or said[other] is not Signal.NONE
            if units[other].pattern == other and (continues or not messages[at][:1].isdigit()):
                raise_to(other, _CONTEXT - 0.05 * distance if continues else 0.75)
        if at and units[at - 1].pattern == at - 1 and at - 1 in novelty:
            raise_to(at - 1, 0.8)


def _traceback(at: int, messages: list[str], said: list[Signal]) -> list[int]:
    """The lines of the stack trace that belongs to a failure, innermost first."""
    end = at + 1
    while end < len(said) and said[end] is Signal.FRAME:
        end += 1
    start = at
    while start and at - start < 200 and messages[start - 1].startswith(" "):
        start -= 1
    if any(messages[above].startswith('  File "') for above in range(start, at)):
        return list(range(at - 1, max(start - 2, -1), -1))
    return list(range(at + 1, end))


def _rate_ending(units: list[Unit], messages: list[str], said: list[Signal]) -> None:
    summaries = [at for at, signal in enumerate(said) if signal is Signal.SUMMARY]
    for rank, at in enumerate(reversed(summaries[-3:])):
        units[at].worth = max(units[at].worth, _FINAL_SUMMARY if not rank else 1.45)
    last = next((at for at in reversed(range(len(units))) if messages[at].strip()), 0)
    units[last].worth = max(units[last].worth, 0.9)
