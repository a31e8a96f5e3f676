"""Rates lines by how much they differ: one example of each pattern and state, and little for the rest."""

import re
from collections import Counter, defaultdict

from tersely.content._cutting.signals import weights
from tersely.content._cutting.signals.output import Output
from tersely.content._cutting.signals.said import FAILURES, Signal, verdict_of
from tersely.content._cutting.signals.states import divide, is_bad, is_odd, named_code, unnamed_statuses
from tersely.content._cutting.tally import count_by
from tersely.content._cutting.units import Tally
from tersely.content._patterns.templates import Template, merge_variants

_BY_SIGNAL = {
    Signal.EXCEPTION: weights.MESSAGE,
    Signal.EXIT: weights.ERROR,
    Signal.ERROR: weights.ERROR,
    Signal.TROUBLE: weights.TROUBLE,
    Signal.WARNING: weights.WARNING,
    Signal.ADVICE: weights.ADVICE,
    Signal.PASSED: weights.PASSING_EXAMPLE,
}
_NO_MESSAGE = re.compile(r"(?:Error|Exception)$")
_NEW_WORDS = 2  # make a pattern wholly new
_FEW = 2  # lines of a pattern that is still rare
_MOST_VARIANTS = 10
_FEWEST_CODED = 20
_MOST_CODES = 20


def rate_patterns(output: Output) -> None:
    """Give each line its pattern, named by the index of its example, and a first worth."""
    codes: dict[int, tuple[str, str]] = {}
    seen: dict[Signal | None, set[str]] = defaultdict(set)
    # What was said in a step that passed does not make it old where it counts.
    for lines in sorted(_by_template(output), key=lambda lines: -max(output.shares[at] for at in lines)):
        signal = output.said[lines[0]]
        words, known = set(output.templates[lines[0]]), seen[signal if signal in FAILURES else None]
        enough = (
            max(_NEW_WORDS, len(words) / 2) if signal is Signal.EXCEPTION else _NEW_WORDS
        )  # wrappers restate
        novelty = weights.NOTHING_NEW + (1 - weights.NOTHING_NEW) * min(1, len(words - known) / enough)
        known |= words
        for place, group in enumerate(_by_state(output, lines, codes)):
            worth = (
                _example_worth(signal, len(lines)) * novelty if words or output.is_timed(lines[0]) else 0.0
            )
            if signal is Signal.EXCEPTION and _NO_MESSAGE.search(output.lines[lines[0]]):
                worth *= weights.NOTHING_NEW
            if signal is Signal.TROUBLE:
                worth *= weights.TROUBLE_IN_FAILURE / weights.TROUBLE if output.steps.failed else 1
                worth = max(worth, weights.KNOWN_TROUBLE)
            if group[0] in codes and is_bad(codes[group[0]][1]):
                worth = max(worth, weights.BAD_STATE)
            elif is_odd(len(group), len(lines)):
                worth = max(worth, weights.ODD_STATE * novelty)
            elif place:
                worth *= weights.OTHER_STATE
            _rate_group(output, group, worth)
            if worth >= weights.BAD_STATE:
                _show_in_each_section(output, group, worth)
    _count_codes(output, codes)


def _by_template(output: Output) -> list[list[int]]:
    merged = merge_variants(output.templates)
    members: dict[tuple[Signal, Template], list[int]] = defaultdict(list)
    for at, (signal, template) in enumerate(zip(output.said, output.templates, strict=True)):
        if signal is Signal.PASSED:
            template = (verdict_of(output.lines[at]),)
        elif signal not in FAILURES:  # failures that differ by a word are different failures
            template = merged.get(template, template)
        members[signal, template].append(at)
    return list(members.values())


def _by_state(output: Output, lines: list[int], codes: dict[int, tuple[str, str]]) -> list[list[int]]:
    if output.said[lines[0]] in (Signal.FRAME, Signal.EXCERPT, Signal.STARTED, Signal.PASSED):
        return [lines]
    found = [named_code(output.lines[at]) for at in lines] if named_code(output.lines[lines[0]]) else []
    if len(set(found)) < 2:  # what stands where a status is due may be a port
        found = [("status", status) for status in unnamed_statuses(lines, output.lines)] or found
    if not found:
        return divide(lines, output.lines, odd_only=False)
    by_code = defaultdict(list)
    for at, code in zip(lines, found, strict=True):
        if code:
            codes[at] = code
        by_code[code].append(at)
    return [group for same in by_code.values() for group in divide(same, output.lines, odd_only=True)]


def _example_worth(signal: Signal, size: int) -> float:
    if signal in (Signal.FRAME, Signal.EXCERPT):
        return weights.FRAME
    rarity = weights.RARE if size <= _FEW else weights.EXAMPLE + (weights.RARE - weights.EXAMPLE) / size
    return _BY_SIGNAL.get(signal, rarity)


def _rate_group(output: Output, group: list[int], worth: float) -> None:
    """A later line of a pattern matters where it differs, and the pattern is rare or a failure."""
    example = max(group, key=output.shares.__getitem__)
    signal = output.said[example]
    is_open = signal is Signal.EXCEPTION or not output.is_timed(
        example
    )  # entries differ in their times alone
    has_variants = is_open and len(group) <= (
        _MOST_VARIANTS if signal in (*FAILURES, Signal.TROUBLE) else _FEW
    )
    variants = {output.lines[example]}
    for at in group:
        unit = output.units[at]
        unit.pattern = example
        output.sizes[example] += unit.count
        output.worths[at] = worth * weights.REPEAT
        if has_variants and output.lines[at] not in variants:
            output.worths[at] = worth * weights.VARIANT ** len(variants)
            variants.add(output.lines[at])
        if at == example:
            output.worths[at] = worth
        if signal is Signal.STARTED or (signal is Signal.PASSED and at != example):
            output.worths[at] = weights.ON_REQUEST
        elif signal is Signal.NONE and (at in output.steps.starts or _is_only_a_heading(output, at)):
            is_step = at in output.steps.starts and output.shares[at] > weights.LATER_STEP
            output.worths[at] = weights.STEP_TITLE if is_step else weights.ON_REQUEST
        elif output.shares[at] < 1 and signal not in (*FAILURES, Signal.TROUBLE, Signal.WARNING):
            output.worths[at] = weights.ON_REQUEST


def _show_in_each_section(output: Output, group: list[int], worth: float) -> None:
    """Or else a failure on several hosts would read as one host's."""
    firsts = {output.outline.sections[at]: at for at in reversed(group)}
    firsts.pop(output.outline.sections[output.units[group[0]].pattern])
    for rank, at in enumerate(sorted(firsts.values())):
        if output.shares[at] == 1 and not output.indent(at):  # an indented line is part of a report
            output.lift(at, min(worth, weights.IN_ANOTHER_SECTION) * weights.fading(rank))


def _is_only_a_heading(output: Output, at: int) -> bool:
    """The first row of a grid may be a header, or may be what the grid has to say."""
    return at in output.outline.headings and output.lines[at][0] not in "|│┃"


def _count_codes(output: Output, codes: dict[int, tuple[str, str]]) -> None:
    """One line of each code stays. If a code is spread over patterns, no example's count is its own."""
    for name, count in Counter(name for name, _ in codes.values()).items():
        lines = sorted(at for at, code in codes.items() if code[0] == name)
        values = [codes[at][1] for at in lines]
        patterns = {output.units[at].pattern for at in lines}
        are_single = all(output.units[at].count == 1 for at in lines)
        for at in dict(zip(values[::-1], lines[::-1], strict=True)).values() if len(set(values)) > 1 else ():
            output.lift(output.units[at].pattern, weights.EACH_CODE)
        if count >= _FEWEST_CODED and are_single and 1 < len(set(values)) < min(len(patterns), _MOST_CODES):
            tally = Tally(name, "such line", counts_all=True, worth=weights.BAD_STATE)
            count_by((output.units[at] for at in lines), tally, values)
