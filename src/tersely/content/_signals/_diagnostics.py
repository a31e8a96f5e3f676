"""Rates the findings of a compiler or linter, read from their layout and so in any language."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tersely.content._engine import Tally, count_by
from tersely.content._signals import _weights as weight
from tersely.content._signals._output import Output
from tersely.content._signals._patterns import templates
from tersely.content._signals._said import FAILURES, TESTS, Signal

_FILE = r"(?P<file>(?:[A-Za-z]:)?[^\s:()\"'<>|]{1,250}\.[A-Za-z]\w{0,9}|[\w./-]{0,200}(?:file|/[\w-]+))"
_PLACE = r"(?::\d+(?:[:.]\d+)?(?:-[\d:.]+)?|\(\d+(?:,\d+)*\)|:\[\d+,\d+\])"
_IN_LINE = re.compile(
    rf"\s*+(?P<tag>(?:##)?\[\w+\] *|[A-Za-z]{{1,7}}: +)?{_FILE}{_PLACE}(?: ?:| -"
    rf"|(?<=[\d\]])) +(?P<message>\S.*)"
)
_BELOW = re.compile(rf"\s*+(?:-->|[┌╭,][─-]+\[?) ?{_FILE}:\d+")  # the message is on the line above
_UNDER_FILE = re.compile(r"(?:##\[\w+\])?\s++(?:Line )?\d+:\d+:?\s++(?P<message>\S.*)")
_FILE_ALONE = re.compile(rf"{_FILE}:?")
_SCOPE = re.compile(rf"{_FILE}: \S.*:$")  # a C compiler names a function once, above all its messages
_RULE = re.compile(
    r"^(?:[^\W\d]+(?::? \[?|\[))?([A-Z]{1,8}-?\d{3,5})\b|^(lint/\S+)"
    r"|[ \t]\[([\w@/.=+,#-]{2,80})\]$| \(([a-zA-Z][\w@/.-]{2,80})\)$|\S  +([a-z@][\w@/-]{2,80})$"
)
_WRAPPED_RULE = re.compile(r"(?:\S.* | )?\[([\w-]+)\]")
_QUOTED = re.compile(r"""(?<!\w)(?:"[^"]*"|'[^']*'|`[^`]*`|[‘„“«][^’“”»]*[’“”»])""")
_SEVERITY = re.compile(r"(?:fatal )?([^\W\d_]{2,20})(?:\[\w+\])?(?: ?: |：|  )")
_ASIDE = re.compile(r"(?:note|help|info|hint|remark)\b", re.I)
_MILD = re.compile(r"\W*(?:warn|note|help|info|hint|remark|w: )", re.I)
_DETAIL = re.compile(r"\s|\d+ |(?:help|note|info)\b|\.\.\.")
_CARETS = re.compile(r"[\s|│]*+(?:[_~]*\^|[~-]{2})")
_HAS_PLACE = re.compile(r"[:(\[]\d")
_LONGEST_FINDING = 40
_LINES_PER_FINDING, _MARKED_SHARE = 20, 0.8
_FEWEST_COUNTED = 6
_OWN_OUTPUT_SHARE, _FILES_SHARE, _RULES_SHARE = 0.5, 0.4, 0.4  # of the lines; of the budget
_AMONG_OTHER_OUTPUT = 0.4  # of those shares of the budget


@dataclass
class _Finding:
    head: int
    place: int  # the line that says where
    file: str
    message: str
    is_mild: bool
    end: int = 0
    code: str = ""


def are_findings(lines: Sequence[str]) -> bool:
    """Most have a rule or one of a few severities, which the hits of a search have not."""
    # An indented hit has more than one space after its place.
    found = [
        f.message
        for f in _findings(lines)
        if not lines[f.head].endswith("  " + f.message) or f.file not in lines[f.head]
    ]
    severities = Counter(named[1] for message in found if (named := _SEVERITY.match(message)))
    marked = max(sum(map(bool, map(_code, found))), sum(count for _, count in severities.most_common(3)))
    return len(found) >= max(2, len(lines) / _LINES_PER_FINDING) and marked > _MARKED_SHARE * len(found)


def rate_findings(output: Output) -> bool:
    """Return whether any finding is an error."""
    findings = [
        found
        for found in _findings(output.lines)
        if found.head not in output.settled and output.said[found.place] not in (Signal.FRAME, *TESTS)
    ]
    findings = _with_details(output, findings)
    _tie_to_scopes(output, findings)
    has_errors = any(not found.is_mild and output.shares[found.head] == 1 for found in findings)
    is_beside_failure = has_errors or bool(output.steps.failed or output.settled)
    rules, messages, files = Counter[object](), Counter[object](), Counter[object]()
    frequency = Counter(found.message for found in findings)
    wordings = templates([_QUOTED.sub("", found.message) for found in findings])
    examples: dict[object, int] = {}  # where there is no code to count a rule by
    distinct: dict[tuple[str, str], _Finding] = {}
    for found, wording in sorted(
        zip(findings, wordings, strict=True),
        key=lambda pair: (-output.shares[pair[0].head], pair[0].is_mild, -frequency[pair[0].message]),
    ):
        rule = found.code or wording
        share = weight.ONLY_A_WARNING if found.is_mild and is_beside_failure else 1.0
        if distinct.setdefault((found.file, output.lines[found.place] + found.message), found) is not found:
            worth = weight.REPEAT
        elif not rules[rule]:
            worth = weight.FIRST_OF_RULE * _fading(len(rules)) if rules else weight.FIRST_FINDING
        elif not messages[found.message]:
            worth = weight.OTHER_MESSAGE_OF_RULE * _fading(rules[rule], weight.EACH_FURTHER_LINE)
        else:
            worth = weight.ANOTHER_LOCATION
        if worth > weight.REPEAT and not files[found.file, rule]:
            worth = max(worth, weight.RULE_IN_ANOTHER_FILE)
        _rate(
            output,
            found,
            worth * share,
            (weight.EXAMPLE_OF_RULE if not rules[rule] else weight.FRAME) * share,
        )
        if not found.code and worth > weight.REPEAT:
            output.counted[examples.setdefault(rule, found.head)] += 1
        rules[rule] += not messages[found.message]
        messages[found.message] += 1
        files[found.file, rule] += 1
    _count(output, list(distinct.values()), is_minor=is_beside_failure and not has_errors)
    return has_errors


def _fading(rank: int, rate: float = weight.EACH_FURTHER_FAILURE) -> float:
    return max(weight.LEAST_OF_MANY, rate**rank)


def _findings(lines: Sequence[str]) -> Iterator[_Finding]:
    file = ""
    for at, line in enumerate(lines):
        line = line[:1000]
        if " " not in line:
            file = alone["file"] if (alone := _FILE_ALONE.fullmatch(line)) else file
        elif not _HAS_PLACE.search(line):
            continue
        elif at and (found := _BELOW.match(line)):
            message = lines[at - 1].strip()[:1000]
            yield _Finding(at - 1, at, found["file"], message, bool(_MILD.match(message)))
        elif found := _IN_LINE.match(line):
            is_mild = _MILD.match(found["message"]) or _MILD.match(found["tag"] or "")
            yield _Finding(at, at, found["file"], found["message"], bool(is_mild))
        elif file and (found := _UNDER_FILE.match(line)):
            yield _Finding(at, at, file, found["message"], bool(_MILD.match(found["message"])))


def _code(message: str) -> str:
    found = _RULE.search(message)
    return found[found.lastindex or 0] if found else ""


def _with_details(output: Output, findings: list[_Finding]) -> list[_Finding]:
    """Give each the excerpt and the notes below it. A note that follows no finding is one of its own."""
    kept: list[_Finding] = []
    for found, limit in zip(findings, [*(f.head for f in findings[1:]), len(output.lines)], strict=False):
        found.end = _end(output, found, min(limit, found.head + _LONGEST_FINDING))
        last = kept[-1] if kept else None
        if (
            last
            and _ASIDE.match(found.message)
            and last.end >= found.head - 1
            and not _ASIDE.match(last.message)
        ):
            last.end = found.end
            continue
        wrapped = (_WRAPPED_RULE.fullmatch(line) for line in output.lines[found.head + 1 : found.end][:1])
        found.code = _code(found.message) or next((rule[1] for rule in wrapped if rule), "")
        kept.append(found)
    return kept


def _end(output: Output, found: _Finding, limit: int) -> int:
    end, indent = found.place + 1, output.indent(found.head)
    for at in range(end, limit):
        line, signal = output.lines[at], output.said[at]
        if not line:
            continue
        is_next_to = at == end and (
            _DETAIL.match(line, indent) or (at == found.head + 1 and _WRAPPED_RULE.fullmatch(line))
        )
        is_quoted = signal is Signal.EXCERPT or (at + 1 < limit and output.said[at + 1] is Signal.EXCERPT)
        if signal in (*TESTS, Signal.SUMMARY) or not (is_next_to or (is_quoted and signal not in FAILURES)):
            break
        end = at + 1
    return end


def _tie_to_scopes(output: Output, findings: list[_Finding]) -> None:
    """A finding stands under its function, or under the name of its file."""
    heads = {found.head: found for found in findings}
    file, scope = "", -1
    for at, line in enumerate(output.lines if findings else ()):
        if found := heads.get(at):
            is_named = found.file in output.lines[found.place]
            is_inside = found.file == file and (not is_named or " " in output.lines[scope])
            output.owners[at] = scope if is_inside else output.steps.start_of(at)
        elif (
            named := _FILE_ALONE.fullmatch(line)
            if " " not in line
            else line[-1] == ":" and _SCOPE.match(line)
        ):
            file, scope = named["file"], at
            if at + 1 in heads:
                output.worths[at] = 0.0
                output.settled.add(at)


def _rate(output: Output, found: _Finding, worth: float, detail_worth: float) -> None:
    output.settled.update(range(found.head, found.end))
    output.worths[found.head] = output.worths[found.place] = worth
    is_message = detail_worth > weight.FRAME  # an example's message goes on up to its excerpt
    for distance, at in enumerate(range(found.head + 1, found.end)):
        output.owners[at] = found.head
        if at == found.place:
            continue
        is_quoted = output.said[at] is Signal.EXCERPT
        share = weight.UNMARKED_SOURCE if is_quoted else weight.EACH_FURTHER_FAILURE**distance
        output.worths[at] = min(worth, detail_worth) * share
        is_message &= not is_quoted and bool(output.lines[at])
        if is_message:
            output.lift(at, min(worth, weight.VALUES) * share)
        if is_quoted and _CARETS.match(output.lines[at]):
            output.tie(at - 1, at)
            output.lift(at - 1, min(worth, detail_worth))
    if found.place != found.head or (found.code and found.code not in output.lines[found.head]):
        output.tie(found.head, found.head + 1)


def _count(output: Output, findings: list[_Finding], *, is_minor: bool) -> None:
    findings = sorted((f for f in findings if output.shares[f.head] == 1), key=lambda found: found.head)
    if len(findings) < _FEWEST_COUNTED:
        return
    is_own_output = sum(found.end - found.head + 1 for found in findings) > _OWN_OUTPUT_SHARE * len(
        output.lines
    )
    scale = 1.0 if is_own_output and not output.steps.failed else _AMONG_OTHER_OUTPUT
    worth = weight.CONTEXT if is_minor else weight.FINDING_COUNTS
    heads = [output.units[found.head] for found in findings]
    if any(codes := [found.code for found in findings]):
        count_by(
            heads,
            Tally("rule", "finding", True, _RULES_SHARE * scale, worth),
            (code or "no code" for code in codes),
        )
    if len({found.file for found in findings}) > 1:
        count_by(
            heads, Tally("file", "finding", True, _FILES_SHARE * scale, worth), (f.file for f in findings)
        )
