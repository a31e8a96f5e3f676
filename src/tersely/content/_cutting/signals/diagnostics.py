"""Rates findings: counts by rule and file, then a full example of each rule, then more locations."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from tersely.content._cutting.signals import weights
from tersely.content._cutting.signals.output import Output
from tersely.content._cutting.signals.said import FAILURES, TESTS, Signal
from tersely.content._cutting.tally import count_by
from tersely.content._cutting.units import Tally
from tersely.content._patterns.findings import ASIDE, Finding, code_of, file_named_by, find_findings
from tersely.content._patterns.templates import templates

_WRAPPED_RULE = re.compile(r"(?:\S.* | )?\[([\w-]+)\]")
_DETAIL = re.compile(r"\s|\d+ |(?:help|note|info)\b|\.\.\.")
_LONGEST_FINDING = 40  # lines


def with_details(findings: list[Finding], lines: Sequence[str], said: Sequence[Signal]) -> list[Finding]:
    """Give each its code, and the excerpt and notes below it. A note that follows none is a finding."""
    kept: list[Finding] = []
    limits = [*(found.head for found in findings[1:]), len(lines)]
    for found, limit in zip(findings, limits, strict=False):
        found.end = _end(found, min(limit, found.head + _LONGEST_FINDING), lines, said)
        follows = kept and kept[-1].end >= found.head - 1 and not ASIDE.match(kept[-1].message)
        if follows and ASIDE.match(found.message):
            kept[-1].end = found.end
            continue
        wrapped = _WRAPPED_RULE.fullmatch(lines[found.head + 1]) if found.head + 1 < found.end else None
        found.code = code_of(found.message) or (wrapped[1] if wrapped else "")
        kept.append(found)
    return kept


def _end(found: Finding, limit: int, lines: Sequence[str], said: Sequence[Signal]) -> int:
    end = found.place + 1
    indent = len(lines[found.head]) - len(lines[found.head].lstrip())
    for at in range(end, limit):
        if not (line := lines[at]):
            continue
        is_wrapped = at == found.head + 1 and _WRAPPED_RULE.fullmatch(line)
        is_next_to = at == end and (is_wrapped or _DETAIL.match(line, indent))
        is_quoted = Signal.EXCERPT in said[at : min(at + 2, limit)] and said[at] not in FAILURES
        if said[at] in TESTS or said[at] is Signal.SUMMARY or not (is_next_to or is_quoted):
            break
        end = at + 1
    return end


_QUOTED = re.compile(r"""(?<!\w)(?:"[^"]*"|'[^']*'|`[^`]*`|[‘„“«][^’“”»]*[’“”»])""")
_CARETS = re.compile(r"[\s|│]*+(?:[_~]*\^|[~-]{2})")
_FEWEST_COUNTED = 6


def rate_findings(output: Output) -> bool:
    """Return whether any finding is an error."""
    findings = [
        found
        for found in find_findings(output.lines)
        if output.said[found.place] not in (Signal.FRAME, *TESTS)
        and (found.head not in output.settled or found.is_marked)
    ]
    findings = with_details(findings, output.lines, output.said)
    if not findings:
        return False
    has_errors = any(not found.is_mild and output.shares[found.head] == 1 for found in findings)
    is_beside_failure = has_errors or bool(output.steps.failed) or Signal.FAILED in output.said
    _tie_to_scopes(output, findings)
    _rate_all(output, findings, weights.ONLY_A_WARNING if is_beside_failure else 1.0)
    _count(
        output, findings, weights.CONTEXT if is_beside_failure and not has_errors else weights.FINDING_COUNTS
    )
    return has_errors


def _tie_to_scopes(output: Output, findings: list[Finding]) -> None:
    """A finding stands under its function or the name of its file. Only its own details stand under it."""
    heads = {found.head: found for found in findings}
    inside = {at: found.head for found in findings for at in range(found.head, found.end)}
    file, scope = "", -1
    for at, line in enumerate(output.lines):
        if found := heads.get(at):
            is_named = found.file in output.lines[found.place]
            owner = output.owners[at]
            if found.file == file and (not is_named or " " in output.lines[scope]):
                owner = scope
            elif owner < 0 or output.said[owner] not in TESTS:
                owner = output.outline.sections[at]
                owner = output.owners[owner] if owner == scope >= 0 else owner
            output.owners[at] = owner
        elif named := file_named_by(line):
            file, scope = named, at
            if at + 2 in heads and line.startswith("In "):
                output.tie(at, at + 1)  # the source that the carets point at
                output.settled.add(at + 1)
            if at + 1 in heads or at + 2 in heads:
                output.worths[at] = weights.ON_REQUEST
                output.settled.add(at)
        if (head := inside.get(output.owners[at])) is not None and inside.get(at) != head:
            output.owners[at] = output.owners[head]


def _rate_all(output: Output, findings: list[Finding], mild_share: float) -> None:
    frequency = Counter(found.message for found in findings)
    findings = sorted(findings, key=lambda f: (-output.shares[f.head], f.is_mild, -frequency[f.message]))
    wordings = templates([_QUOTED.sub("", found.message) for found in findings])
    examples: dict[object, Finding] = {}
    messages: dict[object, set[str]] = {}  # by rule
    seen: set[tuple[object, ...]] = set()
    for found, wording in zip(findings, wordings, strict=True):
        rule = found.code or wording
        is_example = examples.setdefault(rule, found) is found
        said = messages.setdefault(rule, set())
        itself = found.file, output.lines[found.place], found.message
        if is_example:
            worth = weights.FIRST_OF_RULE * weights.fading(len(examples)) if seen else weights.FIRST_FINDING
        elif itself in seen:
            worth = weights.REPEAT
        else:
            worth = weights.ANOTHER_LOCATION if (found.file, rule) in seen else weights.RULE_IN_ANOTHER_FILE
            if (found.file,) not in seen:
                worth = weights.FIRST_IN_FILE
            elif found.message not in said:
                fading = weights.fading(len(said), weights.EACH_FURTHER_LINE)
                worth = max(worth, weights.OTHER_MESSAGE_OF_RULE * fading)
        share = mild_share if found.is_mild else 1.0
        _rate(
            output, found, worth * share, (weights.EXAMPLE_OF_RULE if is_example else weights.FRAME) * share
        )
        if not found.code:
            output.counted[examples[rule].head] += 1
        said.add(found.message)
        seen |= {itself, (found.file, rule), (found.file,)}


def _rate(output: Output, found: Finding, worth: float, detail_worth: float) -> None:
    output.settled.update(range(found.head, found.end))
    output.worths[found.head] = output.worths[found.place] = worth
    is_message = is_example = detail_worth > weights.FRAME  # an example's message goes on up to its excerpt
    for distance, at in enumerate(range(found.head + 1, found.end)):
        output.owners[at] = found.head
        if at == found.place:
            continue
        is_quoted = output.said[at] is Signal.EXCERPT
        is_message &= not is_quoted and bool(output.lines[at]) and found.place == found.head
        share = weights.UNMARKED_SOURCE if is_quoted else weights.EACH_FURTHER_FAILURE**distance
        output.worths[at] = min(worth, weights.VALUES if is_message else detail_worth) * share
        if is_quoted and not is_example:
            output.worths[at] = weights.ON_REQUEST
        if is_quoted and _CARETS.match(output.lines[at]):
            output.tie(at - 1, at)
            output.lift(at - 1, min(worth, detail_worth))
    if found.place != found.head or (found.code and found.code not in output.lines[found.head]):
        output.tie(found.head, found.head + 1)


def _count(output: Output, findings: list[Finding], worth: float) -> None:
    """Each tool's run is counted by itself, so that the counts agree with its own summary."""
    prompts = [at for at in output.outline.headings if output.lines[at].startswith("$ ")]
    starts = sorted([*output.where(*TESTS), *output.steps.starts, *prompts])
    counted = [found for found in findings if output.shares[found.head] == 1]
    counted = [found for found in counted if not found.is_aside] or counted
    is_own_output = 2 * sum(found.end - found.head + 1 for found in counted) > len(output.lines)
    room = weights.ROOM_FOR_COUNTS if is_own_output and not output.steps.failed else weights.ROOM_AMONG_OUTPUT
    for _, group in groupby(counted, key=lambda found: bisect_left(starts, found.head)):
        run = list(group)
        fields = {"rule": [found.code or "no code" for found in run], "file": [found.file for found in run]}
        for name, values in fields.items() if len(run) >= _FEWEST_COUNTED else ():
            if len(set(values)) > 1 or (name == "rule" and run[0].code):
                share = room * (len(run) / len(counted)) ** 0.5
                tally = Tally(name, "finding", counts_all=True, share=share, worth=worth)
                count_by((output.units[found.head] for found in run), tally, values)
