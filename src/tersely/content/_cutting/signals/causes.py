"""Rates what explains a failure: the rest of its message, the values compared, and where it happened."""

import re
from itertools import groupby

from tersely.content._cutting.signals import weights
from tersely.content._cutting.signals.frames import is_innermost_last, is_named_by, is_own
from tersely.content._cutting.signals.output import Output
from tersely.content._cutting.signals.said import FAILURES, TESTS, Signal

_VALUE = re.compile(
    r"(?:E +|#  +|\s*+)(?:[-+](?![-+]{2}|$)|(?i:expected|received|actual|got|want(?:ed)?|left|right|but was"
    r"|obtained)\b[\w ]{0,20}:)"
    r"|.*\S (?:!==?|but (?:was|got)) \S"
)
_BARE_LABEL = re.compile(r"\s*+\w+(?: was)?:")
_LEGEND = re.compile(r"\s*+[-+] (?i:expected|received|actual|snapshot)(?: +[-+] \w+| *$)")
_MARKED_SOURCE = re.compile(r"\s*+> +\S")
_TRACEBACK = "Traceback (most recent"
_LONGEST_TRACEBACK = 300
_LINES_BELOW = 40
_CONTEXT_LINES, _LEAD_UP_LINES = 8, 3
_SOURCE_ABOVE = 5
_VALUES_TOGETHER = 4  # half of a comparison misleads
_FOREMOST = 3  # errors of a failed step count as much as an exception
_MOST_EXPLAINED = 200


def is_value(line: str) -> bool:
    return _VALUE.match(line, 0, 200) is not None


def rate_failures(output: Output) -> None:
    """Errors and exceptions that belong to no test and no finding."""
    failures = [
        at
        for at in output.where(*FAILURES)
        if output.worths[at] > weights.CONTEXT and at not in output.settled
    ]
    # Tools print one failure as a run of error lines, and its first says most.
    in_a_row: dict[int, int] = {}
    for at in output.where(Signal.ERROR):
        above = max(in_a_row.get(at - 1, -1), in_a_row.get(at - 2, -1))
        in_a_row[at] = 0 if output.is_timed(at) else min(above + 1, _CONTEXT_LINES)
    ordered = _by_urgency(output, [at for at in failures if not in_a_row.get(at)])
    for rank, at in enumerate(ordered + [at for at in failures if in_a_row.get(at)]):
        if output.steps.failed and rank < _FOREMOST:
            output.lift(at, weights.MESSAGE)
        output.worths[at] *= weights.EACH_FURTHER_LINE ** in_a_row.get(at, 0)
        output.worths[at] *= weights.fading(rank)
        if rank < _MOST_EXPLAINED:
            share = min(1.0, output.worths[at] / weights.ERROR)
            lines = range(_start_of_stack(output, at), _end_of_report(output, at))
            rate_message(output, at, lines.stop, share)
            rate_evidence(output, lines, share * (weights.BEHIND_OTHER_FAILURES if rank else 1))
            rate_lead_up(output, lines.start, share)
            if output.said[at] is Signal.EXCEPTION and at and output.said[at - 1] is Signal.ERROR:
                output.lift(at - 1, output.worths[at])  # it says what was being done


def rate_lead_up(output: Output, at: int, share: float) -> None:
    """What a program said just before it failed is often what it was doing."""
    is_timed = output.is_timed(at)
    for distance, above in enumerate(
        range(at - 1, max(-1, at - 1 - (1 if is_timed else _LEAD_UP_LINES)), -1)
    ):
        if output.said[above] in (*TESTS, Signal.FRAME, Signal.EXCERPT):
            return
        if output.units[above].pattern == above and above not in output.outline.headings:
            worth = weights.NEXT_ENTRY if is_timed else weights.LEAD_UP
            output.lift(above, worth * share * weights.EACH_FURTHER_LINE**distance)


def rate_message(output: Output, at: int, end: int, share: float) -> None:
    """A message goes on in the lines below it that are indented, or that its colon announces."""
    head, is_continued, distance = output.lines[at], True, 0
    for below in range(at + 1, end):
        line = output.lines[below]
        if output.said[below] in (Signal.FRAME, Signal.EXCERPT) or distance == _CONTEXT_LINES:
            return
        if not output.has_words(below):
            is_continued &= not distance
            continue
        if output.lines[below - 1].endswith(":") and distance < 2 and head.endswith(":"):
            output.lift(below, output.worths[at] * weights.EACH_FURTHER_LINE)
        is_continued &= output.indent(below) > output.indent(at) or line[:2] == head[:2] == "E "
        if is_continued:
            output.lift(below, weights.CONTINUATION * share * weights.EACH_FURTHER_LINE**distance)
        elif output.units[below].pattern == below and below not in output.outline.headings:
            worth = weights.NEXT_ENTRY if output.is_timed(below) else weights.CONTEXT
            output.lift(below, worth * share * weights.EACH_FURTHER_LINE**distance)
        distance += 1


def rate_evidence(output: Output, lines: range, share: float) -> None:
    """The values that were compared and the stack, among the lines that report one failure."""
    values = [at for at in lines if output.said[at] is not Signal.FRAME and is_value(output.lines[at])]
    values = [at for label in values for at in _with_value(output, label, lines.stop)]
    signs = {output.lines[at].removeprefix("E").lstrip()[:1] for at in values}
    values = [
        at
        for at in values
        if not output.is_timed(at) and (signs != {"-"} or output.said[lines.start - 1] in TESTS)
    ]
    legend = [at for at in values[:2] if _LEGEND.match(output.lines[at])]
    values = [at for at in values if not _LEGEND.match(output.lines[at])] or values
    shown = 0
    seen: set[tuple[str, ...]] = set()
    for _, pairs in groupby(enumerate(values), key=lambda pair: pair[1] - pair[0]):
        run = [at for _, at in pairs]
        if (texts := tuple(output.lines[at] for at in run)) in seen:
            continue
        seen.add(texts)
        for start in range(0, len(run), _VALUES_TOGETHER):
            together = run[start : start + _VALUES_TOGETHER]
            output.tie(*together)
            output.units[together[0]].needs += tuple(at for at in legend if at < together[0])
            for at in together:
                output.lift(at, weights.VALUES * share * weights.EACH_FURTHER_LINE**shown)
            shown += len(together) - 1 or 1
    _rate_stack(output, lines, share)
    marked = [at for at in lines if _MARKED_SOURCE.match(output.lines[at])]
    for at in {*marked[:1], *marked[-1:]}:  # the test's own statement, and the one that raised
        output.lift(at, weights.FAILING_SOURCE * share)
        for above in range(max(lines.start, at - _SOURCE_ABOVE), at):
            output.lift(above, weights.SOURCE_ABOVE * share * weights.EACH_FURTHER_FAILURE ** (at - above))
            output.units[above].needs += (above + 1,)


def _with_value(output: Output, label: int, end: int) -> range:
    """A bare `expected:` comes with the value under it, if that is short, or not at all."""
    if not _BARE_LABEL.fullmatch(output.lines[label]):
        return range(label, label + 1)
    below = range(label + 1, min(end, label + _VALUES_TOGETHER))
    stop = next((at for at in below if output.indent(at) <= output.indent(label)), label)
    return range(label, max(stop, label + 2) if label < stop else label)


def _rate_stack(output: Output, lines: range, share: float) -> None:
    frames = [at for at in lines if output.said[at] is Signal.FRAME]
    for at in frames:
        if at and is_named_by(output.lines[at], output.lines[at - 1]):
            output.tie(at - 1, at)
            output.worths[at - 1] = min(output.worths[at - 1], weights.FRAME)
    is_reversed = bool(frames) and is_innermost_last(output.lines[frames[0]])
    frames = frames[::-1] if is_reversed else frames
    own = list({output.lines[at]: at for at in reversed(frames) if is_own(output.lines[at])}.values())
    own.sort(reverse=is_reversed)
    rated = [
        (at, weights.CONTEXT * weights.EACH_FURTHER_LINE**depth) for depth, at in enumerate(own or frames)
    ]
    if is_reversed:
        rated += [(at, weights.OUTER_FRAME) for at in (frames[0], *own[-1:])]
    rated += [(at, weights.OWN_FRAME) for at in (own or frames)[:1]]
    for at, worth in rated:
        output.lift(at, worth * share)
        if is_reversed and at + 1 in lines and output.indent(at + 1) > output.indent(at):
            output.lift(at + 1, min(worth, weights.CONTINUATION) * share)
            output.units[at + 1].needs += (at,)
    for at in lines:
        if output.lines[at].lstrip().startswith(_TRACEBACK):
            output.lift(at, weights.CONTEXT * share)


def _by_urgency(output: Output, failures: list[int]) -> list[int]:
    """The first failure tends to cause the rest, but the last is the one that a command did not survive."""
    if not output.steps.failed:
        return failures
    ordered: list[int] = []
    for share in sorted({output.shares[at] for at in failures}, reverse=True):
        same = [at for at in failures if output.shares[at] == share]
        ordered += dict.fromkeys(at for pair in zip(reversed(same), same, strict=True) for at in pair)
    return ordered


def _start_of_stack(output: Output, at: int) -> int:
    """Python prints the stack above the exception."""
    start, indent = at, output.indent(at)
    while start and at - start < _LONGEST_TRACEBACK and output.indent(start - 1) > indent:
        start -= 1
    has_stack = any(
        output.said[above] is Signal.FRAME and is_innermost_last(output.lines[above])
        for above in range(start, at)
    )
    return max(0, start - 1) if has_stack else at


def _end_of_report(output: Output, at: int) -> int:
    stop = min(at + 1 + _LINES_BELOW, len(output.lines))
    for below in range(at + 1, stop):
        signal, line = output.said[below], output.lines[below]
        if signal in TESTS or below in output.steps.starts or below in output.settled or _TRACEBACK in line:
            return below
        if (signal in FAILURES and output.indent(below) <= output.indent(at)) or output.is_timed(below):
            return below + 1
    return stop
