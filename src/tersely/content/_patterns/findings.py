"""Reads the findings of a compiler or linter from their layout, and so in any human language."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tersely.content._text import more_than, sample_lines

_FILE = r"(?P<file>(?:[A-Za-z]:)?[^\s:()\"'<>|]{1,250}\.[A-Za-z]\w{0,9}|[\w./-]{0,200}(?:file|/[\w-]+))"
_PLACE = r"(?::\d+(?:[:.]\d+)?(?:-[\d:.]+)?|\(\d+(?:,\d+)*\)|:\[\d+,\d+\])"
_HAS_PLACE = re.compile(r"[:(\[]\d|\^ [A-Z]|- [A-Z]+\d")
_IN_LINE = re.compile(
    rf"\s*+(?P<tag>(?:##)?\[\w+\] *|[A-Za-z]{{1,7}}: +)?{_FILE}{_PLACE}"
    r"(?: ?:| -|(?<=[\d\]]))(?P<space> +)(?P<message>\S.*)"
)
_BELOW = re.compile(rf"\s*+(?:-->|[┌╭,][─-]+\[?) ?{_FILE}:\d+")  # the message is on the line above
_UNDER_FILE = re.compile(
    r"(?:(?:##\[\w+\])?\s++(?:Line )?\d+:\d+:?|\s*+\^[-^]++(?= [A-Z]+\d))\s++(?P<message>\S.*)"
)
_FILE_ALONE = re.compile(rf"{_FILE}:?")
# A function, or a line of a script, is named once above all its messages.
_SCOPE = re.compile(rf"(?:In )?{_FILE}(?:: \S.*| line \d+):$")

_RULE = re.compile(
    r"^(?:[^\W\d]++(?::? \[?|\[))?([A-Z]{1,8}-?\d{3,5})\b|^(lint/\S+)"
    r"|^[A-Z]: (?:\[\w+\] )?(\w+/\w+): "
    r"|[ \t]\[([\w@/.=+,#-]{2,80})\]$| \(([a-zA-Z][\w@/.-]{2,80})\)$|  ([a-z@][\w@/-]{2,80})$"
)
_SEVERITY = re.compile(r"(?:fatal )?([^\W\d_]{1,20})(?:\[\w+\])?(?: ?: |：|  )")
ASIDE = re.compile(r"(?:note|help|info|hint|remark)\b", re.I)
_MILD = re.compile(r"\W*(?:\w*?warn|note|help|info|hint|remark|w: )", re.I)

_CHARACTERS_READ = 1000
_LINES_PER_FINDING = 20
_MARKED_SHARE = 0.8
_SEVERITIES = 3


@dataclass
class Finding:
    head: int
    place: int  # the line that says where
    file: str
    message: str
    is_mild: bool
    is_indented: bool = False  # as the text of a search's hit may be
    end: int = 0
    code: str = ""

    @property
    def is_aside(self) -> bool:
        """Whether it only says more of another finding, as `required from here` does."""
        return not self.is_marked and (self.is_indented or ASIDE.match(self.message) is not None)

    @property
    def is_marked(self) -> bool:
        """Whether a tool's rule or severity shows that it is more than a message that a test logged."""
        return bool(code_of(self.message)) or self.message.startswith(("error", "warning"))


def are_findings(lines: Sequence[str]) -> bool:
    """Most have a rule or one of a few severities, which the hits of a search have not."""
    found = [finding.message for finding in find_findings(lines) if not finding.is_indented]
    severities = Counter(named[1] for message in found if (named := _SEVERITY.match(message)))
    with_severity = sum(count for _, count in severities.most_common(_SEVERITIES))
    marked = max(with_severity, sum(map(bool, map(code_of, found))))
    return len(found) >= max(2, len(lines) / _LINES_PER_FINDING) and marked > _MARKED_SHARE * len(found)


def find_findings(lines: Sequence[str]) -> Iterator[Finding]:
    """A heading names the file of the findings below it, up to the next line at the margin."""
    file, named_at = "", -1
    for index, whole in enumerate(lines):
        line = whole[:_CHARACTERS_READ]
        if named := file_named_by(line):
            file, named_at = named, index
            continue
        if index > named_at + 1 and line[:1].strip() and not _UNDER_FILE.match(line):
            file = ""  # it may be a heading that we do not recognise
        if not _HAS_PLACE.search(line):
            continue
        if index and (found := _BELOW.match(line)):
            message = lines[index - 1].strip()[:_CHARACTERS_READ]
            yield Finding(index - 1, index, found["file"], message, bool(_MILD.match(message)))
        elif found := _IN_LINE.match(line):
            is_mild = bool(_MILD.match(found["message"]) or _MILD.match(found["tag"] or ""))
            yield Finding(index, index, found["file"], found["message"], is_mild, len(found["space"]) > 1)
        elif named_at >= 0 and (found := _UNDER_FILE.match(line)):
            yield Finding(index, index, file, found["message"], bool(_MILD.match(found["message"])))


def file_named_by(line: str) -> str:
    """The file, if the line is a heading for the findings in a file or in one of its functions."""
    if " " in line and line[-1] != ":":
        return ""
    named = _SCOPE.match(line) if " " in line else _FILE_ALONE.fullmatch(line)
    return named["file"] if named else ""


def code_of(message: str) -> str:
    found = _RULE.search(message)
    return found[found.lastindex or 0] if found else ""


_DIAGNOSTIC = re.compile(
    r":\d+(?::\d+)?: (?:fatal error|error|warning|note): |:\d+:\d+: [A-Z]{1,5}\d{2,5} |\(\d+,\d+\): "
)


def is_from_compiler(text: str) -> bool:
    """Its messages look like hits, but errors must come first."""
    sample = sample_lines(text)
    return more_than(1 / 3, sample, _DIAGNOSTIC.search) or are_findings(sample)
