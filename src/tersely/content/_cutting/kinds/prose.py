"""Splits prose and Markdown into sentences, each with its heading."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

import sentencex

from tersely._tokens import SURROGATE
from tersely.content._cutting.cycles import keep_odd_states
from tersely.content._cutting.lines import GROUP_CHARACTERS, MANY_UNITS, split_oversize
from tersely.content._cutting.ranking.query import Goal, Query
from tersely.content._cutting.records.rows import score_rows
from tersely.content._cutting.sources import source_lines, tie_to_sources
from tersely.content._cutting.units import LINE, ROW, SENTENCE, USEFUL, Unit, UnitType
from tersely.content._parsers.markdown import blocks
from tersely.content._parsers.tables.cells import UncertainError
from tersely.content._parsers.tables.ruled import read_ruled

_SOURCE_LINE = SENTENCE._replace(noun=LINE.noun)
_LINE = re.compile(r"[^\n]+")
_BULLET = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)]) ")
_GLUED = re.compile(r"\S\S")  # as inside a URL or a file name
_THAI_PAUSE = re.compile("(?<=[\u0e01-\u0eff]) +(?=[\u0e01-\u0eff])")
_THAI_OR_SURROGATE = re.compile("[\u0e01-\u0eff\ud800-\udfff]")  # one look for what few paragraphs have
_THAI_SENTENCE_CHARACTERS = 100
_LINK = re.compile(r"\[[^\[\]\n]{0,200}\]\([^()\s]{0,500}\)")
_TOPIC_WORD = re.compile("[^\\W\\d\u3040-\u9fff]{4,}|[\u3040-\u9fff]{2}")
# How a sentence starts when it cannot be understood without the one before.
_LEANS_BACK = re.compile(
    r"(?:It|Its|They|Their|He|His|She|Her|This|These|Those|That|Such|However|But|Otherwise|Instead|Therefore"
    r"|Thus|Er|Dies|Diese[rs]?|Él|Ella|Esto|Est[ae]s?|Ils?|Elles?|Cela|Он[аио]?|Это|Однако)\b"
    r"|[他她它这该]|但是|因此|しかし|それ|これ"
)
_LONGEST_LEANING_CHAIN = 2

# All small: in prose the query decides, and these only break ties.
_OPENING_SCORE = 0.15  # a paragraph's first sentence says what it is about
_HEADING_SCORE = 0.1  # lower, since a heading also comes with any sentence under it
_LATER_SCORE = 0.05


def split_document(text: str, goal: Goal) -> list[Unit]:
    units = split_prose(text)
    if not goal.query:
        _rate_by_topic(units)
    if "|" in text:
        _score_tables(units, goal.query)
    keep_odd_states(units, [unit.text for unit in units])
    return split_oversize(units, goal)


def split_prose(text: str) -> list[Unit]:
    """Sentences, headings, table rows and the lines of code blocks."""
    splitter = _Splitter(text)
    for block, start, end in blocks(text):
        if block == "heading" and not splitter.starts_with_source(start):
            splitter.add_heading(start, end)
        elif block in ("table", "fence", "code"):
            splitter.add_lines(block, start, end)
        else:
            splitter.add_paragraph(start, end)
    tie_to_sources(splitter.units, splitter.sources)
    return splitter.units


class _Splitter:
    def __init__(self, text: str) -> None:
        self.units: list[Unit] = []
        self._text = text
        self._end = 0
        self._heading: tuple[int, ...] = ()
        self._source_lines = source_lines(text)
        self.sources: set[int] = set()  # the indexes of their units

    def starts_with_source(self, start: int) -> bool:
        """Markdown takes a chunk for a heading if the rule that parts it from the next follows at once."""
        return start in self._source_lines

    def add_heading(self, start: int, end: int) -> None:
        self._heading = (len(self.units),)
        self._add(start, end, _HEADING_SCORE, (), SENTENCE, len(self.units))

    def add_paragraph(self, start: int, end: int) -> None:
        if self._source_lines:
            for line in _LINE.finditer(self._text, start, end):
                if last := self._source_lines.get(line.start()):
                    self._add_sentences(start, line.start())
                    self.sources.add(len(self.units))
                    self._add(line.start(), last, 0.0, (), _SOURCE_LINE, len(self.units))
                    start = last
        self._add_sentences(start, end)

    def _add_sentences(self, start: int, end: int) -> None:
        first = len(self.units)
        passage = first - 1 if self._heading == (first - 1,) or first - 1 in self.sources else first
        anchor = first
        for position, (left, right) in enumerate(_sentences(self._text, start, end)):
            index = len(self.units)
            if self._joins_last_sentence(right):
                continue
            needs = self._heading
            if index > first and _LEANS_BACK.match(self._text, left):
                needs += (index - 1 if index - anchor <= _LONGEST_LEANING_CHAIN else anchor,)
            else:
                anchor = index
            self._add(left, right, _LATER_SCORE if position else _OPENING_SCORE, needs, SENTENCE, passage)

    def add_lines(self, block: str, start: int, end: int) -> None:
        lines = self._text[start:end].split("\n")
        first, last = len(self.units), len(self.units) + len(lines) - 1
        frame = {"table": (first, first + 1), "fence": (first, last), "code": ()}[block]
        frame = tuple(index for index in frame if index <= last)
        for line in lines:
            unit_type, passage = (ROW, -1) if block == "table" else (LINE, first)
            in_frame = len(self.units) in frame
            unit = self._add(
                start, start + len(line), 0.0 if in_frame else _LATER_SCORE, frame, unit_type, passage
            )
            unit.needs += self._heading
            if block == "table":
                unit.count, unit.total = int(not in_frame), len(lines) - 2
            start += len(line) + 1

    def _joins_last_sentence(self, end: int) -> bool:
        """In a very long text, short sentences are grouped, which bounds the memory used."""
        if len(self.units) < MANY_UNITS or self._heading == (len(self.units) - 1,):
            return False
        last = self.units[-1]
        if last.unit_type != SENTENCE or len(last.text) + end - self._end > GROUP_CHARACTERS:
            return False
        last.text += self._text[self._end : end]
        last.count += 1
        self._end = end
        return True

    def _add(
        self, start: int, end: int, score: float, needs: tuple[int, ...], unit_type: UnitType, passage: int
    ) -> Unit:
        lead = self._text[self._end : start]
        self._end = end
        unit = Unit(self._text[start:end], score, needs, unit_type=unit_type, lead=lead, passage=passage)
        self.units.append(unit)
        return unit


def _sentences(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The spans of a paragraph's sentences. Only white space lies between them."""
    paragraph = text[start:end]
    has_thai = False
    if not paragraph.isascii() and _THAI_OR_SURROGATE.search(paragraph):
        paragraph, has_thai = SURROGATE.sub("\ufffd", paragraph), True
    if "[" in paragraph:  # no sentence ends inside a link or an image
        paragraph = _LINK.sub(lambda link: "X" * len(link[0]), paragraph).replace("![", "X[")
    bullet = _BULLET.match(paragraph)
    position = bullet.end() if bullet else 0
    ends = [0]
    for sentence in sentencex.segment("en", paragraph[position:]):
        found = paragraph.find(sentence, position)
        if found >= 0:
            position = found + len(sentence)
            # Thai and Lao end a sentence with a space, but also put spaces inside one.
            if has_thai:
                for pause in _THAI_PAUSE.finditer(paragraph, found, position):
                    if min(pause.end() - ends[-1], 3 * (position - pause.end())) >= _THAI_SENTENCE_CHARACTERS:
                        ends.append(pause.end())
            if not (
                paragraph[position - 1 : position + 1].isascii() and _GLUED.match(paragraph, position - 1)
            ):
                ends.append(position)
    for left, right in pairwise([*ends, len(paragraph)]):
        piece = paragraph[left:right]
        if stripped := piece.strip():
            left += len(piece) - len(piece.lstrip())
            yield start + left, start + left + len(stripped)


def _rate_by_topic(units: list[Unit]) -> None:
    """With no query, a sentence scores higher the more it says about what the text keeps returning to."""
    sentences = [unit for unit in units if unit.unit_type == SENTENCE]
    words = [list(dict.fromkeys(_TOPIC_WORD.findall(_LINK.sub("", u.text).lower()))) for u in sentences]
    spread = Counter(word for held in words for word in held)
    weight = {word: math.log(count) * math.log(1 + len(words) / count) for word, count in spread.items()}
    topical = [sum(map(weight.__getitem__, held)) / math.sqrt(len(held) + 5) for held in words]
    best = max(topical, default=0.0) or 1.0
    seen: set[str] = set()
    for position, (unit, value) in enumerate(zip(sentences, topical, strict=True)):
        is_repeat = unit.text in seen
        seen.add(unit.text)
        unit.score += USEFUL * (value / best + 1 / (2 + position))
        if is_repeat:
            unit.score = 0.0


_TABLE_HEAD = 2  # lines: the header and its rule


def _score_tables(units: list[Unit], query: Query) -> None:
    for header, group in groupby(units, lambda unit: unit.needs[:1] if unit.unit_type == ROW else None):
        lines = list(group)
        try:
            table = read_ruled([unit.text for unit in lines], 0) if header else None
        except UncertainError:
            continue
        if not table or _TABLE_HEAD + len(table.rows) != len(lines):
            continue
        score_rows(lines[_TABLE_HEAD:], table.names, table.rows, query)
