"""A compiler's or linter's findings: errors before warnings, and a whole example of each rule first."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from tersely.content._cutting.output.line_types import FAILURES, TESTS, LineType
from tersely.content._cutting.output.output import Output
from tersely.content._cutting.tally import count_by
from tersely.content._cutting.units import (
    AHEAD_OF_PASSAGES,
    CAUSE,
    DETAIL,
    IMPORTANT,
    ON_REQUEST,
    OUTCOME,
    USEFUL,
    Tally,
)
from tersely.content._patterns.findings import ASIDE, Finding, code_of, file_named_by, find_findings
from tersely.content._patterns.templates import templates

_WRAPPED_RULE = re.compile(r"(?:\S.* | )?\[([\w-]+)\]")
_DETAIL = re.compile(r"\s|\d+ |(?:help|note|info)\b|\.\.\.")
_LONGEST_FINDING = 40  # lines


def _with_details(findings: list[Finding], lines: Sequence[str], types: Sequence[LineType]) -> list[Finding]:
    """Give each its code, and the excerpt and notes below it. A note that follows none is a finding."""
    kept: list[Finding] = []
    limits = [*(found.head for found in findings[1:]), len(lines)]
    for found, limit in zip(findings, limits, strict=False):
        found.end = _end(found, min(limit, found.head + _LONGEST_FINDING), lines, types)
        follows = kept and kept[-1].end >= found.head - 1 and not ASIDE.match(kept[-1].message)
        if follows and ASIDE.match(found.message):
            kept[-1].end = found.end
            continue
        wrapped = _WRAPPED_RULE.fullmatch(lines[found.head + 1]) if found.head + 1 < found.end else None
        found.code = code_of(found.message) or (wrapped[1] if wrapped else "")
        kept.append(found)
    return kept


def _end(found: Finding, limit: int, lines: Sequence[str], types: Sequence[LineType]) -> int:
    end = found.place + 1
    indent = len(lines[found.head]) - len(lines[found.head].lstrip())
    for index in range(end, limit):
        if not (line := lines[index]):
            continue
        is_wrapped = index == found.head + 1 and _WRAPPED_RULE.fullmatch(line)
        is_next_to = index == end and (is_wrapped or _DETAIL.match(line, indent))
        is_quoted = LineType.EXCERPT in types[index : min(index + 2, limit)] and types[index] not in FAILURES
        if types[index] in TESTS or types[index] is LineType.SUMMARY or not (is_next_to or is_quoted):
            break
        end = index + 1
    return end


_QUOTED = re.compile(r"""(?<!\w)(?:"[^"]*"|'[^']*'|`[^`]*`|[‘„“«][^’“”»]*[’“”»])""")
_CARETS = re.compile(r"[\s|│]*+(?:[_~]*\^|[~-]{2})")
_FEWEST_COUNTED = 6
_FEW = 30  # findings, which read best as one passage
_LINES_IN_EXAMPLE = 12
_EACH_FURTHER_RULE = 0.98
_ONLY_A_WARNING, _ONLY_ANOTHER_PLACE = 0.1, 0.1  # the share of their likelihood that such findings keep
# The most of the budget that the counts may take: those by rule, and again those by file.
_ROOM_FOR_COUNTS = 0.4
_ROOM_AMONG_OUTPUT = 0.16  # where findings are not most of the text


def score_findings(output: Output, *, has_passed: bool) -> None:
    findings = [
        found
        for found in find_findings(output.lines)
        if output.types[found.place] not in (LineType.FRAME, *TESTS)
        and (found.head not in output.claimed or found.is_marked)
        and not output.steps.is_elsewhere(found.head)
    ]
    if not (findings := _with_details(findings, output.lines, output.types)):
        return
    _tie_to_scopes(output, findings)
    errors = [found for found in findings if not found.is_mild and (found.is_marked or not has_passed)]
    # Warnings are the news only where nothing else has happened.
    wanted = errors or (
        [] if has_passed or output.where(LineType.FAILED, LineType.EXCEPTION, LineType.ERROR) else findings
    )
    for found in findings:
        _claim(output, found, is_wanted=not found.is_mild or wanted is findings)
    if wanted:
        _score_examples(output, wanted)
        _count(output, findings, OUTCOME - 0.3)


def _claim(output: Output, found: Finding, *, is_wanted: bool) -> None:
    output.claimed.update(range(found.head, found.end))
    for index in range(found.head, found.end):
        output.units[index].score = ON_REQUEST
        output.units[index].likelihood *= 1 if is_wanted else _ONLY_A_WARNING
        if index > found.head:
            output.owners[index] = found.head
            if output.types[index] is LineType.EXCERPT and _CARETS.match(output.lines[index]):
                output.tie(index - 1, index)
    if found.place != found.head or (found.code and found.code not in output.lines[found.head]):
        output.tie(found.head, found.head + 1)


def _score_examples(output: Output, findings: list[Finding]) -> None:
    frequency = Counter(found.message for found in findings)
    findings = sorted(findings, key=lambda found: -frequency[found.message])
    wordings = templates([_QUOTED.sub("", found.message) for found in findings])
    examples: dict[object, Finding] = {}
    seen: set[str] = set()
    for found, wording in zip(findings, wordings, strict=True):
        example = examples.setdefault(found.code or wording, found)
        if example is found:
            score = (
                max(AHEAD_OF_PASSAGES, CAUSE * _EACH_FURTHER_RULE ** (len(examples) - 1))
                if seen
                else OUTCOME - 0.2
            )
            for index in range(found.head + 1, found.end)[:_LINES_IN_EXAMPLE]:
                output.lift(index, min(score, DETAIL + 0.3) * _EACH_FURTHER_RULE ** (index - found.head))
        else:
            score = IMPORTANT if not seen >= {found.file, found.message} else USEFUL
            if len(findings) > _FEW:
                for unit in output.units[found.head : found.end]:
                    unit.likelihood *= _ONLY_ANOTHER_PLACE
        output.lift(found.head, score)
        seen |= {found.file, found.message}


def _tie_to_scopes(output: Output, findings: list[Finding]) -> None:
    """A finding stands under its function or the name of its file. Only its own details stand under it."""
    heads = {found.head: found for found in findings}
    inside = {index: found.head for found in findings for index in range(found.head, found.end)}
    file, scope = "", -1
    for index, line in enumerate(output.lines):
        if found := heads.get(index):
            is_named = found.file in output.lines[found.place]
            owner = output.owners[index]
            if found.file == file and (not is_named or " " in output.lines[scope]):
                owner = scope
            elif owner < 0 or output.types[owner] not in TESTS:
                owner = output.outline.sections[index]
                owner = output.owners[owner] if owner == scope >= 0 else owner
            output.owners[index] = owner
        elif named := file_named_by(line):
            file, scope = named, index
            if index + 2 in heads and line.startswith("In "):
                output.tie(index, index + 1)  # the source that the carets point at
                output.claimed.add(index + 1)
            if index + 1 in heads or index + 2 in heads:
                output.units[index].score, output.units[index].likelihood = ON_REQUEST, 0.0
                output.claimed.add(index)
        if (head := inside.get(output.owners[index])) is not None and inside.get(index) != head:
            output.owners[index] = output.owners[head]


def _count(output: Output, findings: list[Finding], score: float) -> None:
    """Each tool's run is counted by itself, so that the counts agree with its own summary."""
    prompts = [index for index in output.outline.headings if output.lines[index].startswith("$ ")]
    starts = sorted([*output.where(*TESTS), *output.steps.starts, *prompts])
    counted = [found for found in findings if not output.steps.is_elsewhere(found.head)]
    counted = [found for found in counted if not found.is_aside] or counted
    is_own_output = 2 * sum(found.end - found.head + 1 for found in counted) > len(output.lines)
    room = _ROOM_FOR_COUNTS if is_own_output and not output.steps.failed else _ROOM_AMONG_OUTPUT
    for _, group in groupby(counted, key=lambda found: bisect_left(starts, found.head)):
        run = list(group)
        fields = {"rule": [found.code or "no code" for found in run], "file": [found.file for found in run]}
        if len(run) >= _FEWEST_COUNTED:
            for name, values in fields.items():
                if all(values) and (len(set(values)) > 1 or (name == "rule" and run[0].code)):
                    share = room * (len(run) / len(counted)) ** 0.5
                    tally = Tally(name, "finding", counts_all=True, share=share, score=score)
                    count_by((output.units[found.head] for found in run), tally, values)
