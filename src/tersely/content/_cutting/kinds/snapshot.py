"""A snapshot's units: a row or card is whole, and comes with its parents, heading and column names."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate

from tersely.content._codecs.lines.snapshot import lines, on_one_line, own_line, state_cursors_once
from tersely.content._cutting.cycles import keep_odd_states
from tersely.content._cutting.lines import split_oversize
from tersely.content._cutting.ranking.query import Goal
from tersely.content._cutting.records.rows import score_rows
from tersely.content._cutting.units import IMPORTANT, ROW, USEFUL, Unit
from tersely.content._parsers.snapshot import Node, read

# What the page says has happened comes first, then how it is laid out, then what can be done on it.
_ALERT = 1.45
_ROLE_SCORE = {
    **dict.fromkeys(["alert", "alertdialog", "dialog", "status"], _ALERT + 0.05),
    **dict.fromkeys(["heading", "columnheader"], IMPORTANT),
    **dict.fromkeys(["textbox", "searchbox", "combobox", "checkbox", "radio", "button", "tab"], 0.9),
    "link": USEFUL,
}
_TEXT_SCORE = 0.4
_AROUND_THE_TREE = IMPORTANT  # the page's address and title
# Of many records that are alike, the first few show what they are like, as does the first of each state.
_FIRST_RECORD, _EARLY_RECORDS = 0.8, 4
_NEW_STATE = IMPORTANT
_RARE_STATE_BONUS = 0.3  # divided by how many have it
_IN_MENU = 0.5  # times the score elsewhere: menus are the same on every page
_MENUS = ("navigation", "contentinfo")

_RECORD_ROLES = ("listitem", "article", "generic", "group", "link", "option", "treeitem", "menuitem")
_FEWEST_RECORDS = 4
_MOST_STATES = 6
_LARGEST_RECORD = 1.5  # characters for each token of the budget, so about half of it
_REF = re.compile(r"\[ref=\w+\]")
_ANY_REF = re.compile(r"\bref=\w+")
_NOT_STATE = re.compile(rf"{_REF.pattern}|[\d.,]+")


def split_snapshot(text: str, goal: Goal) -> list[Unit]:
    top = read(text)
    heading = state_cursors_once(top)
    cutter = _Cutter(goal)
    index = next((index for index, node in enumerate(top) if node is heading), len(top))
    cutter.add(top[:index], (), 1.0)
    if heading:
        cutter.units.append(Unit(heading.text, -1.0, count=0))
        cutter.add(top[index + 1 :], (len(cutter.units) - 1,), 1.0)
    keep_odd_states(cutter.units, [_ANY_REF.sub("", unit.text) for unit in cutter.units])
    return split_oversize(cutter.units, goal)


class _Cutter:
    def __init__(self, goal: Goal) -> None:
        self._query = goal.query
        self.units: list[Unit] = []
        self._largest_record = _LARGEST_RECORD * goal.budget
        self._header: tuple[int, ...] = ()  # the row of column names of the table that is open
        self._columns: list[str] = []

    def add(self, siblings: list[Node], owners: tuple[int, ...], weight: float) -> None:
        alike = Counter(node.role for node in siblings)
        records = [node for node in siblings if self._is_record(node, alike[node.role])]
        base_scores = dict(zip(map(id, records), _record_scores(records), strict=True))
        needs = owners
        rows: list[tuple[Node, Unit]] = []
        places: list[int] = []
        for node in siblings:
            index, roles = len(self.units), {each.role for each in _first_nodes(node)}
            places.append(index)
            # Some versions of Playwright call the cells of a table's head just that.
            is_head = node is siblings[0] and node.role == "rowgroup" and alike["rowgroup"] > 1 and roles
            if node.role == "heading":
                needs = owners
            share = weight * (_IN_MENU if node.role in _MENUS else 1)
            if id(node) in base_scores or is_head or on_one_line(node):
                score = base_scores.get(id(node)) or max(map(_score, node.walk()))
                unit = Unit("\n".join(lines(node)), share * score, needs, count=sum(1 for _ in node.walk()))
                self.units.append(unit)
                if is_head or "columnheader" in roles:
                    unit.score, self._header = _ROLE_SCORE["columnheader"], (index,)
                    self._columns = [each.name for each in _first_nodes(node)]
                elif node.role == "row":
                    unit.needs += self._header
                    unit.unit_type, unit.count = ROW, 1
                    rows.append((node, unit))
            else:
                self.units.append(Unit(own_line(node), share * _score(node), needs))
                outer = self._header
                is_table = node.role in ("table", "grid", "treegrid")
                self._header = () if is_table else outer
                self.add(node.children, (index,), share)
                self._header = outer if is_table else self._header
            if node.role == "heading":
                needs = (index,)
        for position, toward_label in _unnamed(siblings):
            if id(siblings[position]) not in base_scores:
                self.units[places[position]].needs += (places[toward_label],)
        cells = [[cell.name or cell.text.partition(": ")[2] for cell in row.children] for row, _ in rows]
        if self._header and len(rows) >= _FEWEST_RECORDS and {len(self._columns)} == set(map(len, cells)):
            for _, unit in rows:
                unit.score, unit.total = unit.score * (unit.score > _ALERT), len(rows)
            score_rows([unit for _, unit in rows], self._columns, cells, self._query)

    def _is_record(self, node: Node, alike: int) -> bool:
        if node.role != "row" and (alike < _FEWEST_RECORDS or node.role not in _RECORD_ROLES):
            return False
        sizes = accumulate(len(each.text) for each in node.walk())
        return all(size <= self._largest_record for size in sizes)


def _unnamed(siblings: list[Node]) -> Iterator[tuple[int, int]]:
    """Where records have no element of their own, only a neighbour tells one "Remove" button from the next.

    Yield the position of each such element, and that of the one beside it on the side of its label.
    """
    if len(siblings) < 2 * _FEWEST_RECORDS:
        return
    texts = [_REF.sub("", " ".join(each.text for each in node.walk())) for node in siblings]
    counts = Counter(texts)
    repeated = [
        index for index, text in enumerate(texts) if counts[text] >= _FEWEST_RECORDS and siblings[index].role
    ]
    firsts = [index for index, before in zip(repeated, [-2, *repeated], strict=False) if index > before + 1]
    if len(firsts) < _FEWEST_RECORDS:
        return
    follows_label = firsts[0] > 0 and siblings[firsts[0] - 1].role == siblings[firsts[1] - 1].role
    step = -1 if follows_label else 1
    yield from ((index, index + step) for index in repeated if index + step < len(siblings))


def _first_nodes(node: Node) -> list[Node]:
    """Enough of a row, or of a group of rows, to tell whether it names the columns."""
    if node.role == "rowgroup" and len(node.children) == 1:
        node = node.children[0]
    return node.children if node.role == "row" else []


def _score(node: Node) -> float:
    if node.indent is None or node.text.startswith("Page "):
        return _AROUND_THE_TREE if node.text.strip() else 0.0
    says_something = '"' in node.text or ": " in node.text
    return _ROLE_SCORE.get(node.role, _TEXT_SCORE if says_something else 0.0)


def _record_scores(records: list[Node]) -> Iterator[float]:
    fields = [[_NOT_STATE.sub("", each.text) for each in node.walk()] for node in records]
    values: dict[tuple[int, int], Counter[str]] = defaultdict(Counter)
    for record in fields:
        for index, value in enumerate(record):
            values[len(record), index][value] += 1
    has_many_shapes = len(set(map(len, fields))) > _MOST_STATES
    seen: set[tuple[int, int, str]] = set()
    for position, (node, record) in enumerate(zip(records, fields, strict=True)):
        states = {
            (len(record), index, value)
            for index, value in enumerate(record)
            if len(values[len(record), index]) <= _MOST_STATES
        }
        score = _FIRST_RECORD / (1 + position / _EARLY_RECORDS)
        if not has_many_shapes and (new := states - seen):
            score = _NEW_STATE + _RARE_STATE_BONUS / min(
                values[size, index][value] for size, index, value in new
            )
        seen |= states
        yield max(score, *(each for each in map(_score, node.walk()) if each > IMPORTANT), 0.0)
