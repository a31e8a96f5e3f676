"""Reads the text that a page shows as Markdown, with its links and tables."""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from tersely._errors import InputError
from tersely._tokens import SURROGATE

_LONGEST_REPEATED_CELL = 60
_MOST_GROWTH = 10  # times the characters of the cells; spans that ask for more do not describe data
_TAGS_CHARACTERS = len("<td></td>")


class Cell(NamedTuple):
    text: str
    columns: int
    rows: int


def lay_out(rows: list[list[Cell]]) -> list[list[str]]:
    """The text at each place, or nothing for spans out of all proportion to the table."""
    room = _MOST_GROWTH * sum(len(cell.text) + _TAGS_CHARACTERS for row in rows for cell in row)
    width = max((sum(cell.columns for cell in row) for row in rows if row[1:]), default=1)
    grid: list[list[str]] = []
    spanning: dict[int, tuple[str, int]] = {}  # column -> the text, and the last row that it covers
    for number, row in enumerate(rows):
        texts: list[str] = []
        for cell in (*row, None):
            while len(texts) in spanning and spanning[len(texts)][1] >= number:
                texts.append(spanning[len(texts)][0])
                room -= len(texts[-1]) + 1
            if cell is None:
                break
            for column in range(min(cell.columns, width, room)):
                # A cell that fills its row is a title, and a long one is not worth repeating.
                is_blank = column and (len(row) == 1 or len(cell.text) > _LONGEST_REPEATED_CELL)
                texts.append("" if is_blank else cell.text)
                spanning[len(texts) - 1] = texts[-1], number + cell.rows - 1
                room -= len(texts[-1]) + 1
            if room <= 0:
                return []
        grid.append(texts)
    return grid


_UNSEEN = ["script", "style", "template", "noscript", "iframe", "annotation", "annotation-xml"]
_HIDDEN = '[hidden], [style*="display:none"], [style*="display: none"]'
_BLOCKS = frozenset(
    """address article aside blockquote body caption dd details div dl dt fieldset figcaption figure footer
    form header hr legend main nav option p section summary table tbody td tfoot th thead tr""".split()  # noqa: SIM905
)
_HEADINGS = {f"h{level}": "#" * level for level in range(1, 7)}
_STRUCK = ("del", "s", "strike")
_WRAPPERS = {"sup": ("^", ""), "button": (" ", " ")} | dict.fromkeys(_STRUCK, ("~~", "~~"))
_SPACES = re.compile(r"[ \t\n\r\f]+")
_ODD_SPACES = re.compile(r"[ \t\n\r\f](?:[ \t\n\r\f]++|(?<! ))")  # all but a single space
_BACKTICKS = re.compile("`+")
_TAG = re.compile(r"<(/?)(?:div|span|table|ul|ol|dl|section|blockquote|b|i|em|strong|font)[\s>]", re.I)
_LINE_BREAK, _OPENS, _CLOSES, _STRESS = "\0\1\2\3"  # stand in the words of a block until it ends
_EMPHASIS = frozenset(("b", "i", "em", "strong", "u", "mark", "font", "sub", "wbr"))  # may split a word
_EDGE = f"[{_OPENS}{_CLOSES}{_STRESS}]"
_EDGES = re.compile(f"{_EDGE}++")
# A style sheet keeps these apart: digits on both sides of a tag, and words in neighbouring elements.
# It starts at the edge and looks back, which is several times faster than looking back at every character.
_APART = re.compile(
    rf"{_EDGE}(?:(?<=\d.){_EDGE}*+(?=\d)"
    rf"|(?<={_CLOSES})(?:(?<=[^\W_]{{2}}.)|(?<=\d.)){_CLOSES}*+{_OPENS}++(?=[0-9A-Za-zÀ-ӿ]))"
)
_UNSHOWN_INPUTS = ("hidden", "password", "image", "file")
_MAX_DEPTH = 100  # deeper elements give their text without formatting
_MAX_OPEN_TAGS = 5000  # the parser's time grows with the square of the nesting


def to_markdown(html: str) -> str:
    _refuse_absurd_nesting(html)
    page = LexborHTMLParser(SURROGATE.sub(lambda match: ascii(match[0])[1:-1], html))
    page.strip_tags(_UNSEEN)
    for node in reversed(page.css(_HIDDEN)):
        if node.tag not in ("html", "body"):  # pages hide these only until their script has run
            node.decompose()
    writer = _Writer()
    if (title := page.css_first("head title")) and title.text().strip():
        writer.blocks.append("# " + _squeeze(title.text()))
    if page.body:
        writer.children(page.body, 0)
    return writer.finish()


def _refuse_absurd_nesting(html: str) -> None:
    depth = 0
    for closing in _TAG.findall(html):
        depth = max(0, depth - 1) if closing else depth + 1
        if depth > _MAX_OPEN_TAGS:
            raise InputError(f"The HTML is nested more than {_MAX_OPEN_TAGS} deep.")


def _squeeze(text: str) -> str:
    return _ODD_SPACES.sub(" ", text).strip()


class _Writer:
    def __init__(self) -> None:
        self.blocks: list[str] = []
        self._words: list[str] = []

    def finish(self, separator: str = "\n\n") -> str:
        self._end_block()
        return separator.join(self.blocks)

    def children(self, parent: LexborNode, depth: int) -> None:
        for node in parent.iter(include_text=True):
            tag = node.tag or ""
            if tag == "-text":
                self._words.append(node.text_content or "")
            elif depth > _MAX_DEPTH:
                self._words.append(node.text(separator=" "))
            else:
                self._element(node, tag, depth + 1)

    def _element(self, node: LexborNode, tag: str, depth: int) -> None:
        if tag == "a":
            self._link(node, depth)
        elif tag in ("img", "svg", "input"):
            self._words.append(_picture(node, tag))
        elif tag == "br":
            self._words.append(_LINE_BREAK)
        elif tag in _HEADINGS:
            if title := _inline(node, depth):
                self._add_block(f"{_HEADINGS[tag]} {title}")
        elif tag == "pre":
            self._add_block(_fenced(node))
        elif tag in ("ul", "ol"):
            self._add_block(_list(node, depth))
        elif tag == "table" and (table := _table(node, depth)):
            self._add_block(table)
        elif tag in _BLOCKS or tag == "li":
            self._end_block()
            if tag == "option" and "selected" in node.attributes:
                self._words.append("[x] ")
            self.children(node, depth)
            self._end_block()
        elif tag in _WRAPPERS and (tag in _STRUCK or not node.css_first("a")):
            self._words += _WRAPPERS[tag][0], _inline(node, depth), _WRAPPERS[tag][1]
        else:
            self._inline_element(node, depth)

    def _inline_element(self, node: LexborNode, depth: int) -> None:
        opens, closes = (_STRESS, _STRESS) if node.tag in _EMPHASIS else (_OPENS, _CLOSES)
        self._words.append(opens)
        self.children(node, depth)
        self._words.append(closes)

    def _link(self, node: LexborNode, depth: int) -> None:
        target = (node.attributes.get("href") or "").strip()
        if not target or target.startswith(("#", "javascript:", "data:")):
            self._inline_element(node, depth)
        elif label := _inline(node, depth):
            raw = node.text()
            before, after = " " * raw[:1].isspace(), " " * raw[-1:].isspace()
            link = target if label == target else f"[{label}]({_SPACES.sub('%20', target)})"
            self._words.append(before + link + after)

    def _add_block(self, block: str) -> None:
        self._end_block()
        if block:
            self.blocks.append(block)

    def _end_block(self) -> None:
        if self._words:
            words = _EDGES.sub("", _APART.sub(" ", "".join(self._words)))
            lines = (line.strip() for line in _squeeze(words).split(_LINE_BREAK))
            self._words.clear()
            if block := "\n".join(filter(None, lines)):
                self.blocks.append(block)


def _picture(node: LexborNode, tag: str) -> str:
    attributes = node.attributes
    if tag == "input":
        control, value = (attributes.get("type") or "").lower(), _squeeze(attributes.get("value") or "")
        if control in ("checkbox", "radio"):
            return " [x] " if "checked" in attributes else " [ ] "
        return f" [{value}] " if value and control not in _UNSHOWN_INPUTS else ""
    label = _squeeze(attributes.get("alt") or attributes.get("aria-label") or "")
    return f"![{label}]" if label else ""


def _content(node: LexborNode, depth: int, separator: str) -> str:
    writer = _Writer()
    writer.children(node, depth)
    return writer.finish(separator)


def _inline(node: LexborNode, depth: int) -> str:
    return _content(node, depth, " ").replace("\n", " ")


def _fenced(node: LexborNode) -> str:
    for line_break in node.css("br"):
        line_break.replace_with("\n")
    code = node.text().strip("\n").rstrip()
    fence = "`" * max([3, *(len(run) + 1 for run in _BACKTICKS.findall(code))])
    return f"{fence}\n{code}\n{fence}" if code else ""


def _list(node: LexborNode, depth: int) -> str:
    step = -1 if "reversed" in node.attributes else 1
    number = _number(node, "start", 1 if step > 0 else sum(child.tag == "li" for child in node.iter()))
    items = []
    for child in node.iter(include_text=True):
        text = (
            _squeeze(child.text_content or "") if child.tag == "-text" else _content(child, depth + 1, "\n")
        )
        number = _number(child, "value", number) if child.tag == "li" else number
        if text:
            bullet = f"{number}. " if node.tag == "ol" else "- "
            items.append(bullet + text.replace("\n", "\n" + " " * len(bullet)))
        number += step * (child.tag == "li")
    return "\n".join(items)


def _number(node: LexborNode, attribute: str, default: int) -> int:
    value = node.attributes.get(attribute) or ""
    return int(value) if value.isdecimal() and len(value) < 10 else default


def _table(node: LexborNode, depth: int) -> str:
    """A table of data. One that only lays the page out gives nothing, and is read as blocks."""
    rows = [[cell for cell in row.iter() if cell.tag in ("td", "th")] for row in _rows(node)]
    if len(rows) < 2 or max(map(len, rows)) < 2 or node.css_first("td table table, td :is(h1, h2, pre)"):
        return ""
    grid = lay_out([[_cell(cell, depth + 3) for cell in row] for row in rows])
    if not grid:
        return ""
    width = max(map(len, grid))
    grid[0] += [""] * (width - len(grid[0]))
    grid.insert(1, ["-"] * width)
    caption = [_inline(child, depth + 1) + "\n" for child in node.iter() if child.tag == "caption"]
    return "\n".join(caption + ["|" + "|".join(cells) + "|" for cells in grid])


def _rows(table: LexborNode) -> list[LexborNode]:
    return [row for section in table.iter() for row in section.iter() if row.tag == "tr"]


def _cell(node: LexborNode, depth: int) -> Cell:
    return Cell(_inline(node, depth).replace("|", "\\|"), _span(node, "colspan"), _span(node, "rowspan"))


def _span(cell: LexborNode, attribute: str) -> int:
    span = _number(cell, attribute, 1)
    return span if 1 <= span < 100_000 else 1
