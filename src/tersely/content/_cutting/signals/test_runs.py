"""Rates a test run: each failed test is named once, and then explained from the fullest report on it."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from tersely.content._cutting.signals import weights
from tersely.content._cutting.signals.causes import is_value, rate_evidence, rate_lead_up, rate_message
from tersely.content._cutting.signals.output import Output
from tersely.content._cutting.signals.said import FAILURES, TESTS, Signal, title_of_test
from tersely.content._cutting.tally import count_by
from tersely.content._cutting.units import Tally

_AROUND_NAME = re.compile(
    r"^(?:ERROR (?:at \w+ of|collecting) |\[ *[\d.]+s\] (?:\( *\d+/\d+\) )?\S+ |[\d/]+ Test +#\d+: )"
    r"|(?<=\S) - .*| \.{3,}.*"
    r"| \([\w.]+(?: ?m?s)?\).*| [\d.]+ ?m?s$|:$"
)
_PATH_TO_NAME = re.compile(r".*(?:::| > | › )|^[\w.]+\.(?=\w{5})")
_PARAMETERS = re.compile(r"\[.*")
_LOCATED = re.compile(r"\s+\S+\.\w+:\d+: \S")
_DECORATION = re.compile(r"\s*[-_=]{2}")
_LONGEST_LOOSE_REPORT = 80  # lines that nothing but their place ties to the test
_TOKENS_TO_EXPLAIN = 45  # a report's heading and message, and the markers around them
_CHARACTERS_IN_NAME = 200
_FEWEST_REPEATS_COUNTED = 3


class _Report(NamedTuple):
    """A line that names a test, and the lines under it."""

    head: int
    end: int
    evidence: int


def rate_tests(output: Output) -> bool:
    """Return whether any test failed."""
    heads = output.where(Signal.FAILED, Signal.STARTED)
    passed = (
        {_name(output, at) for at in output.where(Signal.PASSED)} if Signal.STARTED in output.said else set()
    )
    reports: dict[str, list[_Report]] = defaultdict(list)
    for head in heads:
        reports[_name(output, head)].append(_report(output, head))
    failed = []
    for name, namesakes in reports.items():
        # A test of the same name in another suite may have passed.
        same = [report for report in namesakes if not _ends_in_pass(output, report, name)] or namesakes
        is_cut_short = name not in passed and any(report.evidence for report in same)  # by a crash
        if all(not report.evidence and output.lines[report.head].startswith("__") for report in same):
            continue  # plugins head their own sections as pytest heads a failure
        if is_cut_short or any(output.said[report.head] is Signal.FAILED for report in same):
            failed.append((name, same))
        elif name in passed:
            for head, end, _ in namesakes:
                output.shares[head:end] = [weights.IN_PASSING_TEST * output.shares[head]] * (end - head)
                output.worths[head:end] = [weights.ON_REQUEST] * (end - head)
                _adopt(output, head, end)
                output.settled.update(range(head, end))
    _release_what_follows(output, {report.head: report.end for same in reports.values() for report in same})
    _rate_failed(output, sorted(failed, key=lambda test: -output.shares[test[1][-1].head]))
    return bool(failed)


def _name(output: Output, at: int) -> str:
    title = _AROUND_NAME.sub("", title_of_test(output.lines[at])[:_CHARACTERS_IN_NAME].strip())
    name, bracket, parameters = title.partition("[")
    return _PATH_TO_NAME.sub("", name, 1) + bracket + parameters


def _ends_in_pass(output: Output, report: _Report, name: str) -> bool:
    is_started = output.said[report.head] is Signal.STARTED
    return (
        is_started
        and Signal.PASSED in output.said[report.end : report.end + 1]
        and _name(output, report.end) == name
    )


def _report(output: Output, head: int) -> _Report:
    is_framed = _DECORATION.match(output.lines[head]) is not None
    indent, loose, evidence = output.indent(head), 0, 0
    end, stack = head + 1, _start_of_frames(output, head)
    while end < len(output.lines) and loose < _LONGEST_LOOSE_REPORT:
        signal, line = output.said[end], output.lines[end]
        if (
            signal in TESTS
            or signal is Signal.SUMMARY
            or end in output.steps.starts
            or line.startswith("##[")
        ):
            break
        if line and output.indent(end) <= indent and end >= stack:
            is_heading = end in output.outline.headings and _DECORATION.match(line)
            if (is_heading and output.outline.sections[end] < head) or output.indent(end) < indent - 1 > 0:
                break
            loose += not is_framed
        evidence += signal in (Signal.EXCEPTION, Signal.FRAME) or is_value(line) or bool(_LOCATED.match(line))
        end += 1
    if not evidence and not is_framed and output.said[head] is Signal.FAILED:
        end = next(
            (at for at in range(head + 1, end) if output.lines[at] and output.indent(at) <= indent), end
        )
    return _Report(head, end, evidence)


def _start_of_frames(output: Output, head: int) -> int:
    """All from a test's name to its stack is its message, however that is indented."""
    for at, signal in enumerate(output.said[head + 1 : head + _LONGEST_LOOSE_REPORT], head + 1):
        if signal in TESTS or signal is Signal.SUMMARY:
            break
        if signal is Signal.FRAME:
            return at if output.indent(at) > output.indent(head) > 0 else head
    return head


def _adopt(output: Output, head: int, end: int) -> None:
    """The indents of source code and diffs say nothing of owners. Those under a case's own title do."""
    title = head
    for at in range(head + 1, end):
        if output.lines[at] and output.indent(at) <= output.indent(title):
            title = head
        if output.owners[at] != at - 1 or output.said[at - 1] is not Signal.FRAME:  # a frame keeps its source
            output.owners[at] = max(title, output.outline.sections[at])
        is_above_exception = at + 1 < end and output.said[at + 1] is Signal.EXCEPTION
        if is_above_exception and output.has_words(at) and output.indent(at) < output.indent(at + 1):
            title = at


def _release_what_follows(output: Output, ends: dict[int, int]) -> None:
    """A summary does not belong to the last test's heading, nor one test's verdict to another's."""
    for at, owner in enumerate(output.owners):
        is_beyond = owner in ends and at >= ends[owner] and output.indent(at) <= output.indent(owner)
        if is_beyond or (owner >= 0 and output.said[owner] is Signal.PASSED):
            output.owners[at] = output.owners[owner]


def _rate_failed(output: Output, failed: list[tuple[str, list[_Report]]]) -> None:
    families = {_PARAMETERS.sub("", name) for name, _ in failed}
    has_room = len(families) * _TOKENS_TO_EXPLAIN <= output.budget
    earlier = _Earlier(output)
    named: dict[int, str] = {}
    for name, reports in failed:
        family = _PARAMETERS.sub("", name)
        for head, end, _ in reports:
            output.worths[head] = weights.FRAME
            _adopt(output, head, end)
            output.settled.update(range(head, end))
        verdicts = [report.head for report in reports if output.said[report.head] is Signal.FAILED]
        for report in _alike(output, max(reports, key=_fullness), reports):
            message = _message(output, report)
            share, sameness, is_repeat = earlier.compare(family, report.head, message)
            _explain(output, report, message, share, sameness)
            # A list of failures names them in fewer tokens than their reports do.
            listed = verdicts[-1] if verdicts else report.head
            is_own = has_room and not is_repeat and output.said[report.head] is Signal.FAILED
            named[head := report.head if is_own else listed] = family
            output.lift(head, weights.FAILED_TEST * share)
            output.lift(listed, weights.CONTEXT * share)
    if len(failed) >= len(families) + _FEWEST_REPEATS_COUNTED:
        tally = Tally("test", "failure", counts_all=True, worth=weights.FAILURE_COUNTS)
        count_by((output.units[at] for at in named), tally, named.values())


class _Earlier:
    """The failures rated so far. One that is like them says less."""

    def __init__(self, output: Output) -> None:
        self._output = output
        self._seen: Counter[object] = Counter()

    def compare(self, family: str, head: int, message: int) -> tuple[float, float, bool]:
        """The shares left to its name and to its explanation, and whether only its parameters are new."""
        templates, seen = self._output.templates, self._seen
        wording, words = self._output.lines[message], templates[message]
        case, namesake = (family, words), (templates[head], words)
        repeats = seen[case]
        share = weights.fading(max(seen[namesake], seen[wording]))
        if repeats:
            share = weights.REPEATED_FAILURE / weights.FAILED_TEST * weights.EACH_FURTHER_FAILURE**repeats
        sameness = weights.fading((seen[wording] + seen[words]) / 2, weights.SAME_MESSAGE)
        seen.update((case, namesake, wording, words))
        return share, sameness, repeats > 0


def _fullness(report: _Report) -> tuple[int, int]:
    return report.evidence, report.end - report.head


def _alike(output: Output, best: _Report, reports: list[_Report]) -> list[_Report]:
    """Tests in two files may share a name. A second go at one test says the same again."""
    opening = output.lines[best.head].split()[0][:2]

    def gist(report: _Report) -> object:
        message = _message(output, report)
        is_label = output.lines[message].endswith((":", "|-"))
        return output.templates[report.head], *output.lines[message : min(message + 1 + is_label, report.end)]

    distinct = {gist(best): best}
    for report in reports:
        if output.lines[report.head].split()[0][:2] == opening and bool(report.evidence) == bool(
            best.evidence
        ):
            distinct.setdefault(gist(report), report)
    return list(distinct.values())


def _message(output: Output, report: _Report) -> int:
    """The first exception, or else the first line that is not source code. The heading if there is none."""
    lines = [
        at
        for at in range(report.head + 1, report.end)
        if output.said[at] not in (Signal.FRAME, Signal.EXCERPT)
    ]
    for is_message in (
        lambda at: output.lines[at].startswith("E  "),
        lambda at: output.said[at] is Signal.EXCEPTION,
        lambda at: output.said[at] is Signal.ERROR or _LOCATED.match(output.lines[at]),
        output.has_words,
    ):
        if found := next(filter(is_message, lines), None):
            return found
    return report.head


def _explain(output: Output, report: _Report, message: int, share: float, sameness: float) -> None:
    lines = range(report.head + 1, report.end)
    said: set[str] = set()
    for at in lines:
        # What a test printed is worth less than any failure's own account, but for the errors in it.
        is_failure = output.said[at] in (*FAILURES, Signal.TROUBLE) and not output.lines[at].startswith("E  ")
        output.worths[at] = min(output.worths[at], weights.ERROR if is_failure else weights.RARE) * share
        if is_failure and at > message and output.units[at].pattern == at:
            rate_lead_up(output, at, share)
    share *= sameness
    exceptions = [at for at in lines if output.said[at] is Signal.EXCEPTION and at > message]
    for at in [message, *exceptions[-1:], *exceptions[:1]] if message in lines else ():
        if (text := output.lines[at].strip()) not in said:
            output.lift(at, weights.MESSAGE * share * weights.EACH_FURTHER_LINE ** len(said))
            rate_message(output, at, report.end, share)
            said.add(text)
    rate_evidence(output, lines, share)
    # A title may go on in the lines under its number.
    for at in lines[:3] if report.evidence and output.lines[report.head].lstrip()[0].isdigit() else ():
        if at < message and output.lines[at].endswith(":"):
            output.tie(*range(report.head, at + 1))
