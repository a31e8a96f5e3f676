"""Splits a diff: every changed file is named, and each change stays with its file and hunk."""

import re
from collections import Counter
from itertools import accumulate, groupby, islice

from tersely.content._cutting.lines import MANY_UNITS, split_oversize
from tersely.content._cutting.ranking.query import Goal
from tersely.content._cutting.units import ESSENTIAL, IMPORTANT, Unit, UnitType
from tersely.content._patterns.locations import GENERATED_FILE
from tersely.content._patterns.templates import templates
from tersely.content._text import lines_of

# A file's name is ESSENTIAL, and a change is IMPORTANT times each of these that applies to it.
_IN_GENERATED_FILE = 0.3  # a lock file's changes follow from the others
_IN_TEST = 0.9  # tests only repeat what the code's changes say
_ONLY_BRACKETS = 0.3
_ONLY_COMMENTS = 0.8
# In a change too large to show whole, a line's score falls from the sum of these two to the first.
_LATE_LINE, _EARLY_LINE_BONUS, _EARLY_LINES = 0.6, 0.3, 10
_FEWEST_ALIKE, _ONE_MORE_ALIKE, _UNLIKE = 10, 0.3, 1.5
_LARGEST_WHOLE_CHANGE = 1.5  # characters for each token of the budget, so about 40% of it
# The score of other lines.
_FILE_CHANGE_SCORE = 1.5  # a new, renamed or deleted file may have no hunk to say so
_MESSAGE_SCORE = 0.9  # a commit's message says what its changes do, in less space
_BODY_SCORE = 0.7  # the paragraphs below its subject
_STATISTIC_SCORE = 0.55
_AUTHOR_SCORE = 0.6
_COMMIT_SCORE = 0.5  # it comes anyway with anything of its own
_CONTEXT_SCORE = 0.1
_BLANK_SCORE = -3.0  # too low for any query to raise
_HUNK = re.compile(r"@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")
_MERGE_HUNK = "@@@ -"
_COMMIT = re.compile(r"(?:commit|From) [0-9a-f]{7,64}\b|[0-9a-f]{7,64} \S")
_GIT_HEADER = re.compile(
    r"^diff --git a/([^\n]{1,1000}?) b/\1\n"
    r"((?:(?:index|old mode|new mode|new file|deleted file) [^\n]*\n){0,4})"
    r"--- (?:a/\1\t?|/dev/null)\n\+\+\+ (?:b/\1\t?|/dev/null)\n(?=@@ )",
    re.M,
)
_FILE_CHANGE = ("new file", "deleted file", "rename ", "copy ", "Binary files", "old mode", "new mode")
_TEST = re.compile(r"(?:^|[/_. ])(?:tests?|specs?)[/_.]")
_COMMENT = ("#", "//", "/*", "* ", '"""')
_MESSAGE_INDENT = "    "
_LONGEST_COMMIT_HEADER = 10  # lines


def split_diff(text: str, goal: Goal) -> list[Unit]:
    # Markers count lines instead of giving ranges, which could be taken for the changed file's own numbers.
    # A cut diff no longer applies, so it may state each path once.
    lines = lines_of(_GIT_HEADER.sub(r"diff \1\n\2", text))
    units: list[Unit] = []
    file: tuple[int, ...] = ()
    commit: tuple[int, ...] = ()
    weight, index = 1.0, 0
    has_hunks = True
    while index < len(lines):
        line = lines[index]
        if end := _hunk_end(lines, index):
            _add_hunk(units, lines[index:end], file, weight, goal.budget)
            index, has_hunks = end, True
            continue
        is_pair = (
            line.startswith("--- ") and lines[index + 1 : index + 2] and lines[index + 1].startswith("+++ ")
        )
        if is_pair:
            line += "\n" + lines[index + 1]
        if line.startswith(("diff ", "Index: ")) or (is_pair and has_hunks):
            file, has_hunks = (len(units),), False
            weight = (
                _IN_GENERATED_FILE if GENERATED_FILE.search(line) else _IN_TEST if _TEST.search(line) else 1.0
            )
            units.append(Unit(line, ESSENTIAL, commit, unit_type=UnitType("file")))
        elif line.startswith(_FILE_CHANGE):
            units.append(Unit(line, _FILE_CHANGE_SCORE, file))
        elif line.startswith("index ") or is_pair:
            units.append(Unit(line, 0.0, file, count=1 + bool(is_pair)))
        elif _COMMIT.match(line):
            commit = (len(units),)
            units.append(Unit(line, _COMMIT_SCORE, passage=commit[0]))
        elif commit and line.startswith(_MESSAGE_INDENT) and line.strip():
            index = _add_paragraph(units, lines, index, commit[0]) - 1
        else:  # a commit's other lines, or what a tool printed around the diff
            score = _MESSAGE_SCORE if line.strip() else _BLANK_SCORE
            score = _STATISTIC_SCORE if commit and " | " in line else score
            score = _AUTHOR_SCORE if line.startswith(("Author", "Date:", "Merge:")) else score
            units.append(Unit(line, score, commit, passage=commit[0] if commit else -1))
        index += 1 + bool(is_pair)
    _put_unlike_changes_first(units, goal.budget)
    return split_oversize(units, goal)


def _put_unlike_changes_first(units: list[Unit], budget: int) -> None:
    """Of many changes that differ only in figures and names, one example says what the others are."""
    changes = [unit for unit in units if unit.passage >= 0 and unit.text.startswith(("+", "-"))]
    wordings = templates([unit.text for unit in changes])
    counts, seen = Counter(wordings), set()
    if not changes or max(counts.values()) < max(_FEWEST_ALIKE, len(changes) / 2):
        return
    for unit, wording in zip(changes, wordings, strict=True):
        unit.score *= _ONE_MORE_ALIKE if wording in seen and counts[wording] >= _FEWEST_ALIKE else _UNLIKE
        seen.add(wording)
    files = [unit for unit in units if unit.unit_type.noun == "file"]
    if sum(len(file.text) for file in files) > budget:
        for file in files:
            file.score = 0.0  # their names would fill the budget, and each comes with any change of its own


def _add_paragraph(units: list[Unit], lines: list[str], start: int, commit: int) -> int:
    """A paragraph of a commit's message is whole, and comes with the subject. Return where it ends."""
    end = start + 1
    while end < len(lines) and lines[end].startswith(_MESSAGE_INDENT) and lines[end].strip():
        end += 1
    header = range(commit + 1, min(len(units), commit + _LONGEST_COMMIT_HEADER))
    subject = next((index for index in header if units[index].text.startswith(_MESSAGE_INDENT)), None)
    score, needs = (_MESSAGE_SCORE, commit) if subject is None else (_BODY_SCORE, subject)
    units.append(Unit("\n".join(lines[start:end]), score, (needs,), count=end - start, passage=commit))
    return end


def _hunk_end(lines: list[str], index: int) -> int:
    """0 if no hunk starts here."""
    if lines[index].startswith(_MERGE_HUNK):
        return next(
            (end for end in range(index + 1, len(lines)) if lines[end][:1] not in " +-\\"), len(lines)
        )
    if not (hunk := _HUNK.match(lines[index])):
        return 0
    index, old, new = index + 1, int(hunk[1] or 1), int(hunk[2] or 1)
    while (
        index < len(lines)
        and (sign := lines[index][:1] or " ") in " +-\\"
        and (old > 0 or new > 0 or sign == "\\")
    ):
        old -= sign in " -"
        new -= sign in " +"
        index += 1
    return index


def _add_hunk(units: list[Unit], lines: list[str], file: tuple[int, ...], weight: float, budget: int) -> None:
    header = len(units)
    units.append(Unit(lines[0], 0.0, file, passage=header))
    # Old lines stay with the new ones that replace them: either alone would read as another change.
    signs = 2 if lines[0].startswith(_MERGE_HUNK) else 1
    for is_change, group in groupby(lines[1:], key=lambda line: bool(line[:signs].strip())):
        block = list(group)
        text = "\n".join(block)
        if not is_change:
            units += [Unit(line, _CONTEXT_SCORE, (header,), passage=header) for line in block]
        elif len(text) <= _LARGEST_WHOLE_CHANGE * budget:
            units.append(Unit(text, weight * _score(block), (header,), count=len(block), passage=header))
        else:
            _add_large_change(units, block, header, weight)


def _add_large_change(units: list[Unit], block: list[str], header: int, weight: float) -> None:
    """Show it from the top of its old and of its new lines, with the first of each side."""
    step = 1 if len(block) < MANY_UNITS else 5  # bounds the memory used
    sides = [list(side) for _, side in groupby(block, key=lambda line: line[0] == "-")]
    starts = accumulate((len(range(0, len(side), step)) for side in sides[:-1]), initial=len(units))
    needs = (header, *islice(starts, 2))
    for side in sides:
        for position in range(0, len(side), step):
            lines = side[position : position + step]
            score = weight * _score(lines) * (_LATE_LINE + _EARLY_LINE_BONUS / (1 + position / _EARLY_LINES))
            units.append(Unit("\n".join(lines), score, needs, count=len(lines), passage=header))


def _score(block: list[str]) -> float:
    code = [line[1:].strip() for line in block if line[1:].strip(" \t()[]{},;")]
    if not code:
        return IMPORTANT * _ONLY_BRACKETS
    return IMPORTANT * (_ONLY_COMMENTS if all(line.startswith(_COMMENT) for line in code) else 1.0)
