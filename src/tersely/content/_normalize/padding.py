"""Spaces and rules that only line things up."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from tersely.content._patterns.locations import BRANCH, LONG_ENTRY

_FEWEST_LINES = 3
_FEWEST_BRANCHES = 10
_FEWEST_ENTRIES, _SAMPLE = 6, 20_000
_ENTRY_START = re.compile(r"\n[-dl][-r][-w][-xs][-r]")
_ENTRY_LINE = re.compile(f"^{LONG_ENTRY.pattern}", re.M)
_AMOUNT = re.compile(r" *\d[\d.,]*+[BKMGT]?(?=\s)")
_PADDED = re.compile(r"\n +[0-9]")
_NUMBERED_LINES = re.compile(
    rf"(?:^ {{0,8}}[0-9]{{1,8}}(?:(?! \|)[\t→ ].*|\r)?$\n?){{{_FEWEST_LINES},}}+", re.M
)
_NUMBER = re.compile(r"^( *[0-9]+)([\t→]?)", re.M)
_BARE_NUMBER = re.compile(r"^ *[0-9]+$", re.M)
_MARKS_ABOVE = re.compile(r" +[~^]")  # it would no longer stand under what it marks
_PADDING = re.compile(r"^ +", re.M)
_NARROWEST_COLUMN = 6  # as `cat -n` has it. Less may be an indent.
_GUTTER_LINES = re.compile(r"(?:^(?:[ >]{1,12}(?:[0-9]{1,8} |\+\+\+ )?|[0-9]{1,8} )\|.*\n?){2,}+", re.M)
_QUOTED_LINE = re.compile(r"(?: +\|\n)?[ >]*[0-9]+ \|")
_MARKED_LINE = re.compile(r"^ +\|[ |_]*[-^~]", re.M)
_BLANK_GUTTER = re.compile(r"^( +)\|", re.M)
# The indent of an arrow, and the empty lines that frame a suggested change.
_AROUND_EXCERPT = re.compile(
    r"^(?: {1,12}(?=--> )| {1,12}\|\n(?= {0,12}[0-9]+ [-+|])|( {0,12}[0-9]+ [-+|].*\n) +\|\n)", re.M
)
_POSITION_LINE = re.compile(r"^ +([0-9]{1,7}:[0-9]{1,5}) +(\w+) {2,}(?=\S)(.*)", re.M)
_WIDE_GAP = re.compile(r"(?<! ) {3,}+(?=\S+$)")
_CHANGED_FILE = re.compile(r"^( \S+(?: => \S+)?) +\| +(?=\d+(?: [-+]+)?$|Bin\b)", re.M)
_BRANCHES = re.compile(f"^{BRANCH}", re.M)
_OUT_OF_TREE = re.compile(r"\n |[├└]─|[|`+]-- ")  # it would keep a column that the branches give up


def unpadded_output(text: str) -> str:
    return _unpadded_entries(_unpadded_reports(unpadded(text)))


def unpadded_listing(text: str) -> str:
    return _unpadded_entries("\n".join(unpadded_amounts(text.split("\n"))))


def _unpadded_entries(text: str) -> str:
    """Drop the padding between the fields of `ls -l`. A file's name stays as it is."""
    if len(_ENTRY_START.findall(text, 0, _SAMPLE)) < _FEWEST_ENTRIES:
        return text
    return _ENTRY_LINE.sub(
        lambda entry: f"{' '.join(entry[0][: -len(entry['name'])].split())} {entry['name']}", text
    )


def unpadded_amounts(lines: list[str]) -> Iterator[str]:
    """Spaces are padding where they line up the ends of numbers, or have no line above to nest under."""
    runs = groupby(lines, key=lambda line: amount.end() if (amount := _AMOUNT.match(line)) else 0)
    for index, (width, group) in enumerate(runs):
        run = list(group)
        if width and (not index or len({len(line) - len(line.lstrip(" ")) for line in run}) > 1):
            run = [line.lstrip(" ") for line in run]
        yield from run


def unpadded(text: str) -> str:
    """Drop the spaces before the numbers of numbered lines. All that follows a number stays as it is."""
    return _NUMBERED_LINES.sub(_unpadded_run, text) if _PADDED.search(text) else text


def _unpadded_run(run: re.Match[str]) -> str:
    fields = _NUMBER.findall(run[0])
    widths = {len(number) for number, _ in fields}
    if len(widths) > 1 or _MARKS_ABOVE.match(run.string, run.end()):
        return run[0]
    is_wide = widths.pop() >= _NARROWEST_COLUMN
    if any(after for _, after in fields):
        is_column = is_wide or all(int(a) + 1 == int(b) for (a, _), (b, _) in pairwise(fields))
    else:
        is_column = is_wide and not _may_be_nested(run)
    return _PADDING.sub("", run[0]) if is_column else run[0]


def _may_be_nested(run: re.Match[str]) -> bool:
    """Whether the spaces could put the lines under another, as they do for an album's tracks."""
    text, start = run.string, run.start()
    above = text[text.rfind("\n", 0, max(0, start - 1)) + 1 : start]
    is_level = len(set(_PADDING.findall(run[0]))) == 1
    return bool(above.strip()) and (is_level or above[0] == " " or _BARE_NUMBER.search(run[0]) is not None)


def indented_tree(text: str) -> str:
    """Draw a tree with indents alone, which say the same as its branches."""
    indented, branches = _BRANCHES.subn(lambda branch: " " * (len(branch[0]) - 2), text)
    if branches < _FEWEST_BRANCHES or _OUT_OF_TREE.search(_BRANCHES.sub("", text)):
        return text
    return indented if all(map(_goes_on, _BRANCHES.finditer(text))) else text


def _goes_on(branch: re.Match[str]) -> bool:
    """A + is a fork only if the trunk goes on below it. In a diff, `+-- ` adds a comment."""
    if not branch[0].endswith("+", 0, -3):
        return True
    end = branch.string.find("\n", branch.end())
    below = _BRANCHES.match(branch.string, end + 1) if end >= 0 else None
    return below is not None and below[0].startswith(("|", "+", "`"), len(branch[0]) - 4)


def _unpadded_reports(text: str) -> str:
    """Drop the padding in a linter's messages, a diff's statistics, and the gutter beside quoted code."""
    if " |" in text:
        if (narrowed := _GUTTER_LINES.sub(_narrowed, text)) != text:
            text = _AROUND_EXCERPT.sub(r"\1", narrowed)
        text = _CHANGED_FILE.sub(r"\1 | ", text)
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
    shown = "\n".join(line[width:] for line in lines) + "\n" * text.endswith("\n")
    # A line with no number is known for a note without its bar, unless other bars are drawn beside that.
    has_drawing = any(line.lstrip(" ").startswith("|") and line.count("|") > 1 for line in lines)
    return shown if has_drawing else _BLANK_GUTTER.sub(r"\1 ", shown)
