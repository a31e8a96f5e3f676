"""Spaces and rules that only line things up."""

import re
from itertools import pairwise

_FEWEST_LINES = 3
_FEWEST_BRANCHES = 10
_PADDED = re.compile(r"\n +[0-9]")
_NUMBERED_LINES = re.compile(
    rf"(?:^ {{0,8}}[0-9]{{1,8}}(?:(?! \|)[\t→ ].*|\r)?$\n?){{{_FEWEST_LINES},}}+", re.M
)
_NUMBER = re.compile(r"^( *[0-9]+)([\t→]?)", re.M)
_MARKS_ABOVE = re.compile(r" +[~^]")  # it would no longer stand under what it marks
_PADDING = re.compile(r"^ +", re.M)
_NARROWEST_COLUMN = 6  # as `cat -n` has it. Less may be an indent.
_GUTTER_LINES = re.compile(r"(?:^(?:[ >]{1,12}(?:[0-9]{1,8} |\+\+\+ )?|[0-9]{1,8} )\|.*\n?){2,}+", re.M)
_QUOTED_LINE = re.compile(r"(?: +\|\n)?[ >]*[0-9]+ \|")
_MARKED_LINE = re.compile(r"^ +\|[ |_]*[-^~]", re.M)
_POSITION_LINE = re.compile(r"^ +([0-9]{1,7}:[0-9]{1,5}) +(\w+) {2,}(?=\S)(.*)", re.M)
_WIDE_GAP = re.compile(r"(?<! ) {3,}+(?=\S+$)")
_CHANGED_FILE = re.compile(r"^( \S+(?: => \S+)?) +\| +(?=\d+(?: [-+]+)?$|Bin\b)", re.M)
BRANCH = r"[│├└|` \xa0]{0,400}[├└|`+][─-][─┬-] (?=\S)"
_BRANCHES = re.compile(f"^{BRANCH}", re.M)


def unpadded(text: str) -> str:
    """Drop the spaces before the numbers of numbered lines. All that follows a number stays as it is."""
    return _NUMBERED_LINES.sub(_unpadded_run, text) if _PADDED.search(text) else text


def _unpadded_run(run: re.Match[str]) -> str:
    fields = _NUMBER.findall(run[0])
    widths = {len(number) for number, _ in fields}
    if len(widths) > 1 or _MARKS_ABOVE.match(run.string, run.end()):
        return run[0]
    counts_up = all(int(one) + 1 == int(other) for (one, _), (other, _) in pairwise(fields))
    is_column = widths.pop() >= _NARROWEST_COLUMN or (counts_up and any(after for _, after in fields))
    return _PADDING.sub("", run[0]) if is_column else run[0]


def indented_tree(text: str) -> str:
    """Draw a tree with indents alone, which say the same as its branches."""
    indented, branches = _BRANCHES.subn(lambda branch: " " * (len(branch[0]) - 2), text)
    return indented if branches >= _FEWEST_BRANCHES and "\n " not in _BRANCHES.sub("", text) else text


def unpadded_reports(text: str) -> str:
    """Drop the padding in a linter's messages, a diff's statistics, and the gutter beside quoted code."""
    if " |" in text:
        text = _CHANGED_FILE.sub(r"\1 | ", _GUTTER_LINES.sub(_narrowed, text))
    return _POSITION_LINE.sub(_unpadded_message, text) if _PADDED.search(text) else text


def _unpadded_message(line: re.Match[str]) -> str:
    return f"{line[1]} {line[2]} {_WIDE_GAP.sub('  ', line[3])}"


def _narrowed(excerpt: re.Match[str]) -> str:
    """All lines lose the same width, so that each ^ stays under what it marks."""
    text = excerpt[0]
    if not (_QUOTED_LINE.match(text) and _MARKED_LINE.search(text)):
        return text
    lines = [line for line in text.removesuffix("\n").split("\n") if line.strip(" ") != "|"]
    width = min(len(line) - len(line.lstrip(" ")) for line in lines)
    return "\n".join(line[width:] for line in lines) + "\n" * text.endswith("\n")
