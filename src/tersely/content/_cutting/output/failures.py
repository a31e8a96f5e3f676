"""Failed tests and exceptions, grouped by their final cause. One report of each cause is shown whole."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from tersely import _markers
from tersely.content._cutting.output.line_types import (
    FAILURES,
    PASSING_TESTS,
    TESTS,
    LineType,
    is_own_frame,
    is_value,
    title_of_test,
)
from tersely.content._cutting.output.output import Output
from tersely.content._cutting.units import AHEAD_OF_PASSAGES, CAUSE, DETAIL, ON_REQUEST, USEFUL
from tersely.content._patterns.timestamps import is_timed

_AROUND_NAME = re.compile(
    r"^(?:ERROR (?:at \w+ of|collecting) |\[ *[\d.]+s\] (?:\( *\d+/\d+\) )?\S+ |[\d/]+ Test +#\d+: )"
    r"|(?<=\S) - .*| \.{3,}.*| \([\w.]+(?: ?m?s)?\).*| [\d.]+ ?m?s$|:$"
)
_PATH_TO_NAME = re.compile(r".*(?:::| > | › )|^[\w.]+\.(?=\w{5})")
_LOCATED = re.compile(r"\s+\S+\.\w+:\d+: \S")
_DECORATION = re.compile(r"\s*[-_=]{2}|_ ")
_MARKED_SOURCE = re.compile(r"\s*+> +\S")
_INNERMOST_LAST = re.compile(r'\s*File ".*", line \d+,|\S+\.py:\d+:')  # faulthandler's frames have no comma
_PLACE_ONLY = re.compile(r"\t\S+:\d+(?: \+0x\w+)?$|\s{8,}at \S+:\d+(?::\d+)?$")  # Go's and Rust's
_CHAINED = ("During handling of the above", "The above exception was the direct cause")
_ERROR_NAME = re.compile(r"\w(?:Error|Exception)\b")
_LINE_NUMBER = re.compile(r"[:(]\d|line \d")
_ASSERTION = re.compile(r"[Aa]ssert|[Ee]xpect")
_PARTICULARS = re.compile(r"""'[^']*'|"[^"]*"|0x\w+|\d+""")
_LONGEST_LOOSE_REPORT = 80  # lines that nothing but their place ties to the test
_LONGEST_STACK = 300
_LINES_AROUND_CAUSE, _LINES_OF_EXAMPLE = 15, 25
_MESSAGE_LINES, _VALUE_LINES, _FRAMES = 3, 6, 3
_MOST_EXCEPTIONS = 3
_CHARACTERS_PER_TOKEN = 3
_TOKENS_TO_EXPLAIN = 90  # a report's heading, message, values and place, and the markers around them
_CHARACTERS_IN_NAME = 200
_SMALL_BUDGET = 900  # up to this, the causes may take it all; of a larger one, half
_OUTSIDE_REPORTS = 0.7  # the share of their likelihood that other lines keep, where tests say why they failed
_EXAMPLE_LIKELIHOOD, _REPEAT_LIKELIHOOD = 0.8, 0.3
_MOST_OF_ONE_WORDING = 5
_EACH_FURTHER, _SAME_WORDING = 0.99, 0.96


class _Report(NamedTuple):
    """A line that names a test, and the lines under it."""

    head: int
    end: int
    evidence: int  # how many of them are frames, exceptions or compared values


class _Failure(NamedTuple):
    name: str
    report: _Report  # the fullest
    cause: int  # the line that says what finally went wrong
    listed: int  # the last line that says that it failed


def score_failed_tests(output: Output) -> None:
    failures = _failures(output)
    groups = _by_cause(output, failures)
    has_reports = any(failure.report.evidence for failure in failures)
    if has_reports:
        for index, unit in enumerate(output.units):
            unit.likelihood *= 1 if index in output.claimed else _OUTSIDE_REPORTS
    wordings = Counter[str]()
    are_few = len(failures) * _TOKENS_TO_EXPLAIN <= 4 * output.budget
    most_explained = max(output.budget / 2, min(output.budget, _SMALL_BUDGET), 400) / _TOKENS_TO_EXPLAIN
    for rank, group in enumerate(groups):
        example, *others = group
        wording = _PARTICULARS.sub("", _message(output, example))
        share = _EACH_FURTHER**rank * _SAME_WORDING ** wordings[wording]
        wordings[wording] += 1
        if rank < most_explained and wordings[wording] <= _MOST_OF_ONE_WORDING:
            _explain(
                output,
                example.cause,
                range(example.report.head, example.report.end),
                share,
                is_only_cause=len(groups) == 1,
            )
            if output.types[example.report.head] is LineType.STARTED:
                output.lift(example.listed, DETAIL * share)
        elif are_few:
            output.lift(example.listed, AHEAD_OF_PASSAGES)
        if others:
            _count_cause(output, group, output.budget // sum(len(each) > 1 for each in groups))
            output.lift(example.cause, CAUSE * share)


def _by_cause(output: Output, failures: list[_Failure]) -> list[list[_Failure]]:
    """Failures have one cause if they raised the very same error, or the same kind of it at the same place.

    An assertion says too little of its cause, so it counts only by its place.
    """
    messages = [_message(output, failure) for failure in failures]
    counts = Counter(messages)
    groups: dict[object, list[_Failure]] = defaultdict(list)
    for failure, message in zip(failures, messages, strict=True):
        frames = _innermost_first(output, range(failure.report.head, failure.report.end), failure.cause)
        places = [
            output.lines[index].strip()
            for index in frames
            if is_own_frame(output.lines[index]) and _LINE_NUMBER.search(output.lines[index])
        ]
        if _ERROR_NAME.search(message) and not _ASSERTION.search(message) and counts[message] > 1:
            groups[message].append(failure)
        elif places:
            groups[_PARTICULARS.sub("", message), places[0]].append(failure)
        else:
            groups[message, *output.lines[failure.cause + 1 : failure.report.end][:_MESSAGE_LINES]].append(
                failure
            )
    return sorted(groups.values(), key=len, reverse=True)


def _message(output: Output, failure: _Failure) -> str:
    """A line that ends in a colon only announces the message."""
    line = output.lines[failure.cause].strip()
    if failure.cause == failure.report.head:
        return line.partition(" - ")[2] or line
    line = line.removeprefix("E ").lstrip()
    is_announcement = line.endswith(":") and failure.cause + 1 < failure.report.end
    return (
        f"{line.rpartition(' at ')[0] or line} {output.lines[failure.cause + 1].strip()}"
        if is_announcement
        else line
    )


def _count_cause(output: Output, group: list[_Failure], tokens: int) -> None:
    """Name the other tests under the example's heading. Their reports show only if all fit in `tokens`."""
    example, *others = group
    names = Counter(failure.name.partition("[")[0] for failure in others)
    output.units[example.report.head].note = _markers.same_cause(len(group), names, tokens)
    reports = [range(failure.report.head, failure.report.end) for failure in others]
    if (
        sum(len(output.lines[index]) for report in reports for index in report)
        > _CHARACTERS_PER_TOKEN * tokens
    ):
        for failure, report in zip(others, reports, strict=True):
            for index in (*report, failure.listed):
                output.units[index].likelihood *= _REPEAT_LIKELIHOOD
            output.lift(
                failure.listed, USEFUL if failure.listed != report.start or len(report) == 1 else ON_REQUEST
            )


def score_exceptions(output: Output) -> None:
    """Those that belong to no test. One that another was raised from was handled, so it is no final cause."""
    latest: dict[str, int] = {}
    for index in output.where(LineType.EXCEPTION):
        is_handled = any(line.startswith(_CHAINED) for line in output.lines[index + 1 : index + 3])
        if not (index in output.claimed or is_handled or output.steps.is_elsewhere(index)):
            latest[_PARTICULARS.sub("", output.lines[index])] = (
                index if output.has_failed else output.units[index].pattern
            )
    likeliest = sorted(latest.values(), key=lambda index: -output.units[index].likelihood)
    for rank, index in enumerate(likeliest[:_MOST_EXCEPTIONS]):
        _explain(
            output,
            index,
            range(_start_of_stack(output, index), _end_of_stack(output, index)),
            _SAME_WORDING**rank,
        )


def _failures(output: Output) -> list[_Failure]:
    heads = [
        index
        for index in output.where(LineType.FAILED, LineType.STARTED)
        if not output.steps.is_elsewhere(index)
    ]
    passed = (
        {_name(output, index) for index in output.where(LineType.PASSED)}
        if output.where(LineType.STARTED)
        else set()
    )
    reports: dict[str, list[_Report]] = defaultdict(list)
    for head in heads:
        reports[_name(output, head)].append(_report(output, head))
    _release_what_follows(output, {report.head: report.end for same in reports.values() for report in same})
    failures: list[_Failure] = []
    for name, namesakes in reports.items():
        # A test of the same name in another suite may have passed.
        same = [report for report in namesakes if not _ends_in_pass(output, report, name)] or namesakes
        verdicts = [report.head for report in same if output.types[report.head] is LineType.FAILED]
        has_crashed = name not in passed and any(report.evidence for report in same)
        if all(not report.evidence and output.lines[report.head].startswith("__") for report in same):
            continue  # plugins head their own sections as pytest heads a failure
        if verdicts or has_crashed:
            for report in same:
                _claim(output, report)
        if verdicts or has_crashed:
            listed = (verdicts or [same[0].head])[-1]
            failures += (
                _Failure(name, report, _final_cause(output, report), listed)
                for report in _distinct(output, same)
            )
        elif name in passed:
            for report in namesakes:
                _claim(output, report)
                for unit in output.units[report.head : report.end]:
                    # What a passing test logs is no failure.
                    unit.likelihood, unit.score, unit.label = 0.0, ON_REQUEST, PASSING_TESTS
    # A runner's closing list may spell a name in another way than its report does.
    reported = [failure for failure in failures if failure.report.evidence]
    listed = sum(
        report.end - report.head == 1
        for same in reports.values()
        for report in same
        if output.types[report.head] is LineType.FAILED
    )
    return reported if len(reported) >= listed > 0 else failures


def _distinct(output: Output, namesakes: list[_Report]) -> list[_Report]:
    """A runner may report on a test twice, and tests of one name in several classes may each fail."""
    full = [
        report for report in namesakes if report.evidence and output.types[report.head] is LineType.FAILED
    ]
    by_text = {
        tuple(output.lines[report.head : report.end][: _LINES_AROUND_CAUSE // 3]): report for report in full
    }
    return list(by_text.values()) or [
        max(namesakes, key=lambda report: (report.evidence, report.end - report.head, report.head))
    ]


def _name(output: Output, index: int) -> str:
    title = _AROUND_NAME.sub("", title_of_test(output.lines[index])[:_CHARACTERS_IN_NAME].strip())
    name, bracket, parameters = title.partition("[")
    return _PATH_TO_NAME.sub("", name, 1) + bracket + parameters


def _ends_in_pass(output: Output, report: _Report, name: str) -> bool:
    is_followed_by_pass = LineType.PASSED in output.types[report.end : report.end + 1]
    return (
        output.types[report.head] is LineType.STARTED
        and is_followed_by_pass
        and _name(output, report.end) == name
    )


def _report(output: Output, head: int) -> _Report:
    is_framed = _DECORATION.match(output.lines[head]) is not None
    ends_at_margin = output.lines[head].lstrip().startswith("--- ")  # Go indents all that a test reports
    indent, loose, evidence = output.indent(head), 0, 0
    end, stack = head + 1, _start_of_frames(output, head)
    while end < len(output.lines) and loose < _LONGEST_LOOSE_REPORT and not _ends_report(output, end):
        line = output.lines[end]
        if line and output.indent(end) <= indent and end >= stack:
            is_heading = end in output.outline.headings and _DECORATION.match(line)
            if (
                ends_at_margin
                or (is_heading and output.outline.sections[end] < head)
                or output.indent(end) < indent - 1 > 0
            ):
                break
            loose += not is_framed
        evidence += (
            output.types[end] in (LineType.EXCEPTION, LineType.FRAME)
            or is_value(line)
            or bool(_LOCATED.match(line))
        )
        end += 1
    if not evidence and not is_framed and output.types[head] is LineType.FAILED:
        end = next(
            (
                index
                for index in range(head + 1, end)
                if output.lines[index] and output.indent(index) <= indent
            ),
            end,
        )
    return _Report(head, end, evidence)


def _ends_report(output: Output, index: int) -> bool:
    is_verdict = output.types[index] in (*TESTS, LineType.SUMMARY)
    return (
        is_verdict
        or index in output.notices
        or index in output.steps.verdicts
        or output.lines[index].startswith("##[")
    )


def _start_of_frames(output: Output, head: int) -> int:
    """All from a test's name to its stack is its message, however that is indented."""
    for index in range(head + 1, min(len(output.lines), head + _LONGEST_LOOSE_REPORT)):
        if _ends_report(output, index):
            break
        if output.types[index] is LineType.FRAME:
            return index if output.indent(index) > output.indent(head) > 0 else head
    return head


def _claim(output: Output, report: _Report) -> None:
    """Its lines stand under its heading. The indents of source code and diffs say nothing of owners."""
    output.claimed.update(range(report.head, report.end))
    for index in range(report.head + 1, report.end):
        if output.owners[index] != index - 1 or output.types[index - 1] is not LineType.FRAME:
            output.owners[index] = report.head


def _release_what_follows(output: Output, ends: dict[int, int]) -> None:
    """A summary does not belong to the last test's heading, nor one test's verdict to another's."""
    if ends:
        for index, owner in enumerate(output.owners):
            is_beyond = (
                owner in ends and index >= ends[owner] and output.indent(index) <= output.indent(owner)
            )
            if is_beyond or (owner >= 0 and output.types[owner] is LineType.PASSED):
                output.owners[index] = output.owners[owner]


def _final_cause(output: Output, report: _Report) -> int:
    lines = output.lines
    body = range(report.head + 1, report.end)
    # What a test printed or logged, which some runners show below its traceback, did not end it.
    body = body[
        : next(
            (
                count
                for count, index in enumerate(body)
                if lines[index].startswith("---") and "Captured" in lines[index]
            ),
            None,
        )
    ]
    body = body[
        max((count for count, index in enumerate(body) if lines[index].startswith(_CHAINED)), default=0) :
    ]
    raised = [
        index for index in body if lines[index].startswith("E  ") and not lines[index - 1].startswith("E")
    ]
    exceptions = [index for index in body if output.types[index] is LineType.EXCEPTION]
    wrapped = [index for index in exceptions if lines[index].lstrip().startswith("Caused by")]
    messages = (index for index in body if _LOCATED.match(lines[index]) or output.types[index] in FAILURES)
    others = (
        index for index in body if output.has_words(index) and output.types[index] is not LineType.FRAME
    )
    return (raised[-1:] or wrapped[-1:] or exceptions or [next(messages, None) or next(others, report.head)])[
        0
    ]


def _innermost_first(output: Output, lines: range, cause: int) -> list[int]:
    start = max(
        (index for index in range(lines.start, cause) if output.lines[index].startswith(_CHAINED)),
        default=lines.start,
    )
    frames = [index for index in range(start, lines.stop) if output.types[index] is LineType.FRAME]
    if frames and _INNERMOST_LAST.match(output.lines[frames[0]]):
        # pytest gives the place of the last frame below the message.
        return [index for index in reversed(frames) if index < cause + _LINES_AROUND_CAUSE]
    return [index for index in frames if index > cause] or frames


def _explain(output: Output, cause: int, lines: range, share: float, *, is_only_cause: bool = False) -> None:
    """The message, values and innermost frames go first. The rest of the report is a likely passage."""
    output.lift(cause, CAUSE * share)
    below = [
        index
        for index in range(cause + 1, min(lines.stop, cause + _LINES_AROUND_CAUSE))
        if output.has_words(index)
    ]
    for index in below[:_MESSAGE_LINES]:
        is_continued = output.indent(index) > output.indent(cause) or output.lines[index].startswith("E ")
        if output.types[index] is LineType.FRAME or not (
            is_continued or output.lines[index - 1].endswith(":")
        ):
            break
        output.lift(index, DETAIL * share)
    values = [
        index
        for index in lines
        if output.types[index] is not LineType.FRAME and is_value(output.lines[index])
    ]
    if values := [index for index in values if index > cause][:_VALUE_LINES]:
        output.tie(*values)  # half of a comparison misleads
        output.lift(values[0], (DETAIL + 0.1) * share)
    # The members of a group of exceptions come below it, and what led to a cause comes above.
    exceptions = [index for index in lines if output.types[index] is LineType.EXCEPTION]
    for index in [index for index in exceptions if index > cause][:_MESSAGE_LINES] + exceptions[
        :is_only_cause
    ]:
        output.lift(index, DETAIL * share if index > cause else AHEAD_OF_PASSAGES)
    frames = _innermost_first(output, lines, cause)
    own = [index for index in frames if is_own_frame(output.lines[index])]
    marked = [index for index in range(lines.start, cause) if _MARKED_SOURCE.match(output.lines[index])]
    is_innermost_first = bool(frames) and frames[0] > cause
    for index in (
        *frames[:1],
        *(own or frames)[: _FRAMES if is_innermost_first else 1],
        *own[-1:],
        *marked[-1:],
    ):
        score = (DETAIL if index in (own or frames)[:1] else AHEAD_OF_PASSAGES + 0.1) * share
        output.lift(index, score)
        if _PLACE_ONLY.match(output.lines[index]):
            output.tie(index - 1, index)  # the line above names its function
        elif index + 1 < cause and output.indent(index + 1) > output.indent(index):
            output.lift(index + 1, score * _EACH_FURTHER)  # the source line that the frame quotes
    for index in range(
        max(lines.start, cause - _LINES_OF_EXAMPLE), min(lines.stop, cause + _LINES_OF_EXAMPLE)
    ):
        if output.types[index] is not LineType.FRAME or index in own:
            output.units[index].likelihood = max(output.units[index].likelihood, _EXAMPLE_LIKELIHOOD * share)


def _start_of_stack(output: Output, cause: int) -> int:
    """Python prints the stack above the exception."""
    start, indent = cause, output.indent(cause)
    while start and cause - start < _LONGEST_STACK and output.indent(start - 1) > indent:
        start -= 1
    has_stack = any(_INNERMOST_LAST.match(line) for line in output.lines[start:cause])
    return max(0, start - 1) if has_stack else cause


def _end_of_stack(output: Output, cause: int) -> int:
    """The end of the message below an exception, and of the first run of frames below that."""
    stop = min(len(output.lines), cause + _LONGEST_STACK)
    last = cause
    for index in range(cause + 1, stop):
        line_type = output.types[index]
        is_next_failure = line_type in FAILURES and output.indent(index) <= output.indent(cause)
        if (
            _ends_report(output, index)
            or is_next_failure
            or is_timed(output.lines[index])
            or index - last > _VALUE_LINES
        ):
            break
        if (
            line_type is LineType.FRAME
            or output.indent(index) > output.indent(cause)
            or is_value(output.lines[index])
        ):
            last = index
    return min(stop, last + 1 + output.lines[cause].endswith(":"))
