"""Which line of a text stands under which: its sections, records and header rows, found from its shape."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from enum import IntEnum, auto
from itertools import pairwise
from typing import NamedTuple

from tersely.content._codecs.form import Form
from tersely.content._line_numbers import LINE_NUMBER

_DRAWN = r"[-=_*#~+<>━─═⎯]"
_RULE = re.compile(r"[-=_*~+|:━─═⎯┼├┤ ]{3,}+")
_UNDERLINE = re.compile(r"[ |+:├]{0,3}[-=_*~━─═⎯]{3}")
_FRAMED = re.compile(rf"(?:(?P<left>{_DRAWN}{{3}}|{_DRAWN}{{2}} |-\[)|(?=.*{_DRAWN}{{6}}$)).*{_DRAWN}{{2}}")
_BRACKETED = re.compile(r"\[\[?[^\W\d][^\[\],]{0,100}\]\]?")
_FLAGGED = re.compile(r"(#{2,6}|={2,}>?|-{2,}>?|\*{3,}|>{3}|\$) +[\w./]")
_LABEL = re.compile(r"\S+(?: \S+){0,4}:")
_KEY = re.compile(r"[^\W\d][\w-]*+(?=[ :=\t])")
_SIGN = re.compile(r"[^\w\s|+-]{1,2} (?=\w)")  # but for those of lists, diffs and grids
_CHANGE_OF_FOLDER = re.compile(r"\S+: (?:Entering|Leaving) directory ")  # paths below it are relative to it
_NAME = re.compile(r"[\w./\\~@:-]*[./\\][\w./\\@-]+")
_WHOLE_NAME = re.compile(r"\w++(?:[./-]\w++)*+")
_MARGIN = re.compile(r"[ \t]*+(?:(?<= )\d++)?")  # numbers are aligned right
_COLUMN_NAMES = re.compile(
    r"[^\d,;|\t]{0,30}+(?:([,;|\t])[^\d,;|\t]{0,30}+)++|[A-Z%][A-Z%/_ -]+  [A-Z%/_() -]+"
)
_ALPHANUMERIC = re.compile(r"[^\W_]")
_LETTER = re.compile(r"[^\W\d_]")
_DIGIT = re.compile(r"\d")
_LONGEST_HEADING = 300
_DEEPEST_SECTION = 4
_DEEPEST_INDENT = 12
_FEWEST_RECORDS = 3
_FIRST_RECORD_WITHIN = 6  # lines
_SHORTEST_RUN = 3
_BUILD_READ, _BUILD_KEPT = 100, 6  # characters
_OPENING_SHARE = 0.8  # of the lines of one form, if that form is to count as a heading


class _Rank(IntEnum):
    """A heading ends the sections of a later rank. Within a rank, forms nest in the order that they come."""

    PROMPT = auto()  # $ make
    FRAMED = auto()  # ==> a.log <==, [server], or underlined
    FLAGGED = auto()  # ## Notes
    RECORD = auto()  # the key with which each of many records starts
    PARAGRAPH = auto()  # ends at a blank line, as the next does
    COLUMNS = auto()


class _Form(NamedTuple):
    rank: _Rank
    look: str


class Outline:
    """`parts` are lines that start afresh and own all up to the next. `plain` lines own no section."""

    def __init__(
        self, lines: Sequence[str], parts: Collection[int] = (), plain: Collection[int] = ()
    ) -> None:
        self._lines = lines
        self.owners = [-1] * len(lines)  # the line that each stands directly under, or -1
        self.sections = [-1] * len(lines)  # the same, were indentation ignored
        self.headings = dict(_drawn_headings(lines))
        self.headings = dict(_openers(lines)) | dict(_header_rows(lines)) | self.headings
        if not parts and len(self.headings) < _FEWEST_RECORDS:
            self.headings = (dict(_record_starts(lines)) or dict(_interruptions(lines))) | self.headings
        self._nest(parts, plain)

    def records(self) -> Iterator[range]:
        """The sections whose lines are fields: they start with the same keys as those of others."""
        fields: dict[int, list[int]] = defaultdict(list)
        for index, section in enumerate(self.sections):
            if section >= 0 and index not in self.headings and self._lines[index].strip():
                fields[section].append(index)
        alike: dict[tuple[str, ...], list[range]] = defaultdict(list)
        for section, members in fields.items():
            keys = tuple(key[0] for index in members if (key := _KEY.match(self._lines[index])))
            if len(set(keys)) == len(members):
                alike[keys].append(range(section, members[-1] + 1))
        return (record for group in alike.values() if len(group) >= _FEWEST_RECORDS for record in group)

    def _nest(self, parts: Collection[int], plain: Collection[int]) -> None:
        part = -1
        sections: list[tuple[_Form, int]] = []
        indents: list[tuple[int, int]] = []
        for index, line in enumerate(self._lines):
            if index in parts:
                part, sections, indents = index, [], []
                continue
            if not line or line.isspace():
                while sections and sections[-1][0].rank >= _Rank.PARAGRAPH:
                    sections.pop()
                continue
            if form := self.headings.get(index):
                _close(sections, form)
            indent = margin.end() if line[0] in " \t" and (margin := _MARGIN.match(line)) else 0
            if line.lstrip().startswith("- ") and _is_level_list(self._lines, indents, indent):
                indent += 1
            while indents and indents[-1][0] >= indent:
                indents.pop()
            self.sections[index] = sections[-1][1] if sections else part
            self.owners[index] = max(self.sections[index], indents[-1][1] if indents else -1)
            if form and index not in plain:
                sections.append((form, index))
            if len(indents) < _DEEPEST_INDENT and _LETTER.search(line) and "\n" not in line:
                indents.append((indent, index))


def _is_level_list(lines: Sequence[str], indents: list[tuple[int, int]], indent: int) -> bool:
    """A list may stand level with its key."""
    return any(depth == indent and lines[index].endswith(":") for depth, index in indents)


def _close(sections: list[tuple[_Form, int]], form: _Form) -> None:
    """End the sections that a heading of this form does not stand under."""
    for depth, (other, _) in enumerate(sections):
        if other == form or other.rank > form.rank or depth == _DEEPEST_SECTION - 1:
            del sections[depth:]
            return


def _drawn_headings(lines: Sequence[str]) -> Iterator[tuple[int, _Form]]:
    flagged: dict[str, list[int]] = defaultdict(list)
    for index, line in enumerate(lines):
        if not line or (line[0].isalnum() and line[-1].isalnum()) or len(line) > _LONGEST_HEADING:
            continue
        if _RULE.fullmatch(line):
            is_alone = index < 2 or not _ALPHANUMERIC.search(lines[index - 2])
            is_alone &= not (
                index >= 2 and lines[index - 2] == line and len(set(line)) > 2
            )  # a row of a grid
            if index and is_alone and _UNDERLINE.match(line) and _ALPHANUMERIC.search(lines[index - 1]):
                has_columns = len(set(line.strip())) > 1
                yield index - 1, _Form(_Rank.COLUMNS if has_columns else _Rank.FRAMED, "under" + line[0])
        elif line[0] == "[" and line[-1] == "]":
            is_tag = any(
                near.startswith("[") and near[-1] != "]" for near in lines[max(0, index - 2) : index + 3]
            )
            if not is_tag and _BRACKETED.fullmatch(line):
                yield index, _Form(_Rank.FRAMED, "[")
        elif not line[-1].isalnum() and line[0] != " " and (framed := _FRAMED.fullmatch(line)):
            if _LETTER.search(line) and line[0] != "[":
                yield index, _Form(_Rank.FRAMED, (framed["left"] or line[-1]).replace(" ", line[0]))
        elif line[-1] == "'" and _CHANGE_OF_FOLDER.match(line):
            yield index, _Form(_Rank.FRAMED, "folder")
        elif flag := _FLAGGED.match(line):
            flagged[flag[1]].append(index)
    for look, places in flagged.items():
        form = _Form(_Rank.PROMPT if look == "$" else _Rank.FLAGGED, look)
        yield from ((index, form) for index in places if len(places) > 1)


def _look(line: str) -> str:
    if not line or len(line) > _LONGEST_HEADING or line[0].isspace():
        return ""
    if line[-1] == ":" and _LABEL.fullmatch(line):
        return ":"
    if " " not in line and _NAME.fullmatch(line):
        return "/"
    if line.endswith(" >>"):
        return ">>"
    return key[0] if (key := _KEY.match(line) or _SIGN.match(line)) else ""


def _openers(lines: Sequence[str]) -> Iterator[tuple[int, _Form]]:
    """Labels, and lines of a form that opens paragraph after paragraph and is seldom seen inside one."""
    looks = list(map(_look, lines))
    opening = [
        index
        for index, look in enumerate(looks[:-1])
        if look and lines[index + 1] and (look == ":" or not index or not lines[index - 1])
    ]
    everywhere, opened = Counter(looks), Counter(looks[index] for index in opening)
    for index in opening:
        look = looks[index]
        # A label above indented lines owns only those, as a key does in YAML.
        if look == ":" and lines[index + 1].startswith((" ", "\t", "- ")):
            continue
        if opened[look] >= max(2, _OPENING_SHARE * everywhere[look]):
            yield index, _Form(_Rank.PARAGRAPH, look)


def _record_starts(lines: Sequence[str]) -> Iterator[tuple[int, _Form]]:
    """With nothing drawn between records, each starts with the same key and a name of its own."""
    for look in filter(None, dict.fromkeys(map(_look, lines[:_FIRST_RECORD_WITHIN]))):
        start = "" if look in (":", "/", ">>") else look
        places = [index for index, line in enumerate(lines) if line.startswith(start) and _look(line) == look]
        are_apart = all(later - index > 2 for index, later in pairwise(places))
        if are_apart and len({lines[index] for index in places}) == len(places) >= _FEWEST_RECORDS:
            yield from ((index, _Form(_Rank.RECORD, look)) for index in places)
            return


def _interruptions(lines: Sequence[str]) -> Iterator[tuple[int, _Form]]:
    """However they are spelled, lines of one build that each start a run of lines of another."""
    builds = list(map(_build, lines[: _FIRST_RECORD_WITHIN + _SHORTEST_RUN]))
    for first, build in enumerate(builds[:_FIRST_RECORD_WITHIN]):
        run = builds[first + 1 : first + 1 + _SHORTEST_RUN]
        if not all([build, *run]) or build in run or len(run) < _SHORTEST_RUN or len(set(run)) > 1:
            continue
        places = [index for index, line in enumerate(lines) if _build(line) == build]
        are_apart = all(later - index > 1 for index, later in pairwise(places))
        opening = sum(_build(line) == run[0] for index in places for line in lines[index + 1 : index + 2])
        if are_apart and opening > len(places) / 2 and len({lines[index] for index in places}) > 1:
            yield from ((index, _Form(_Rank.RECORD, build)) for index in places)
            return


def _build(line: str) -> str:
    """The punctuation at its start, with each name or number as one letter. Empty if it has a margin."""
    has_margin = line[:1].isspace() or LINE_NUMBER.match(line)
    return "" if has_margin else _WHOLE_NAME.sub("a", line[:_BUILD_READ])[:_BUILD_KEPT]


def _header_rows(lines: Sequence[str]) -> Iterator[tuple[int, _Form]]:
    for index, line in enumerate(lines[:-2]):
        if len(line) > _LONGEST_HEADING or not (names := _COLUMN_NAMES.fullmatch(line)):
            continue
        separator, above, rows = names[1], lines[index - 1] if index else "", lines[index + 1 : index + 3]
        if not separator:
            yield index, _Form(_Rank.COLUMNS, "")
        elif line[0] != "\t" and all(row.count(separator) == line.count(separator) for row in rows):
            if above.count(separator) != line.count(separator):
                yield index, _Form(_Rank.COLUMNS, "")
            elif all(map(_DIGIT.search, [above, *rows])):
                yield index, _Form(_Rank.COLUMNS, "or a row")  # so the header above stays too


def heading_spans(form: Form, *, by_indent: bool) -> dict[int, int]:
    """Map each line that later lines depend on to the last line that does.

    These are the headings that a codec marked, and those that the input had. In source code a line is
    placed by the lines beside it, so indentation need not count.
    """
    spans = form.heading_spans()
    for first, item in form.walk():
        if isinstance(item, Form) and item.is_plain:
            outline = Outline(item.split("\n"))
            owners = outline.owners if by_indent else outline.sections
            for index in reversed(range(len(owners))):
                if owners[index] >= 0:
                    last = spans.get(first + index, first + index)
                    spans[first + owners[index]] = max(spans.get(first + owners[index], 0), last)
    return spans
