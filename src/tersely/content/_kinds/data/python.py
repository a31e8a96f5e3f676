"""Data as Python prints it. The text is parsed, never evaluated."""

import ast
import re
import tokenize
from collections.abc import Iterator

from tersely.content._kinds.data.document import Document, Speller, UnreadableError, kind_of_reader
from tersely.content._patterns.truncation import has_inline_notice, starts_with_notice
from tersely.content._records.syntax import NUMBER
from tersely.content._records.values import MAX_DEPTH, Number, Value
from tersely.content._text import parsed_once

_SHORTEST = 200  # characters; less is not worth another notation
_SAMPLE = 2000
_BATCH = 30_000  # a syntax tree takes a hundred times its text's memory, so a long list is parsed in parts
_LONGEST_BATCH = 2_000_000
_LINES_AFTER = 12
_BROKEN_END = 4000  # characters that hold the broken item and the notice
_FEWEST_BEFORE_CUT = 4

_LABEL = r"(?:(?P<label>[^\W\d][\w #-]{0,40}): )?"
_OPENING = r"""[\[{(](?:\s*+[\[{(]){0,3}+\s*+(?:['"\d<-]|None\b|True\b|False\b|[\w.]++\()"""
_START = re.compile(rf"^{_LABEL}(?={_OPENING})", re.M)
_PYTHON_ONLY = re.compile(r"""(?:[^'"(<NTF]++|"(?:[^"\\]++|\\.)*+"?)*+['(<NTF]""")  # not in JSON
_LINE = re.compile(rf"{_LABEL}(?P<value>\[.*\]|\{{.*\}}|\(.*\)) *+")
_BETWEEN_ITEMS = re.compile(r"[\]})],(?=\s*+(?:[\[{(]|[\w.]++\())")
_LINE_END = re.compile(r"([\]}]) *+(?:\n|\Z)")
_LINE_BREAK = re.compile(r"\n\s*")
# Only the escapes that repr() writes. The parser would print a warning about some others.
_ESCAPE = r"""\\[\\'"nrtxuU]"""
_STRING = rf"""'(?:[^'\\\n]++|{_ESCAPE})*+'|"(?:[^"\\\n]++|{_ESCAPE})*+\""""
# What follows is a comment, an odd string, a number that runs into a keyword or an object's <description>.
_ORDINARY = re.compile(
    rf"""(?:[^'"<#\\\d]++|\d++(?!\.?(?:and|else|for|i[fns]|not|or))|(?!'{{3}}|"{{3}})(?:{_STRING}))*+"""
)
_TO_BRACKET = re.compile(rf"""(?:[^'"\[\]{{}}()]++|{_STRING})*+([\[\]{{}}()])""")
_DESCRIPTION = re.compile(r"<[^\W\d](?:[^<>\n]|<[^<>\n]{0,200}>){0,300}+>")
_DESCRIBED = "_"  # stands in for each byte of a description
_NAMES = ("nan", "inf", "Ellipsis", "NaT")
_LOOKS_SPELLED = re.compile(
    rf"""[\w.]*\(|b?'|b"|<\w|(?:None|True|False|\.\.\.|[-+]?(?:{"|".join(_NAMES)}|{tokenize.Number}))\Z"""
)


class _Reader(Speller):
    def __init__(self) -> None:
        super().__init__()
        self._source = b""  # the parser counts in bytes
        self._line_starts = [0]
        self._strings: dict[str, str] = {}

    def read(self, text: str) -> Value:
        if text[0] != "[" or len(text) <= _BATCH:
            return self._value(self._parse(text), 0)
        return [item for batch in self._batches(text) for item in self._items(batch.elts, 1)]

    def _batches(self, text: str) -> Iterator[ast.List]:
        """A part that parses as a list ended between two items. One that does not is tried longer."""
        start, reach = 1, _BATCH
        while start < len(text):
            found = _BETWEEN_ITEMS.search(text, start + reach)
            end = found.end() if found else len(text)
            try:
                batch = self._parse("[" + text[start:end] + "]" * bool(found))
            except (SyntaxError, UnreadableError):
                if not found or end - start > _LONGEST_BATCH:
                    raise
                reach = 2 * (end - start)
                continue
            if not isinstance(batch, ast.List):
                raise UnreadableError
            yield batch
            start, reach = end, _BATCH

    def _parse(self, text: str) -> ast.expr:
        if len(text) > _LONGEST_BATCH or "\r" in text:
            raise UnreadableError
        self._source = text.encode()
        self._line_starts = [0, *(found.end() for found in re.finditer(b"\n", self._source))]
        return ast.parse(_without_descriptions(text), mode="eval").body

    def _value(self, node: ast.expr, depth: int) -> Value:
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            return self._string(node.value)
        if depth >= MAX_DEPTH // 2:
            raise UnreadableError
        if isinstance(node, ast.List):
            return self._items(node.elts, depth + 1)
        if isinstance(node, ast.Dict):
            keys = list(map(self._key, node.keys))
            if len(set(keys) - {None}) == len(keys):
                return {
                    key: self._value(item, depth + 1) for key, item in zip(keys, node.values, strict=True)
                }
        spelling = self._spelling(node)
        if NUMBER.fullmatch(spelling):
            return Number(spelling)
        if not _is_data(node):
            raise UnreadableError
        return self.spelled(spelling)

    def _items(self, nodes: list[ast.expr], depth: int) -> list[Value]:
        if any(isinstance(node, ast.Constant) and node.value is ... for node in nodes):
            raise UnreadableError  # it stands for items, and would be counted as one
        # One tuple or object is clearest as it was written, unless it is the envelope of all the data.
        are_records = len(nodes) > 1 or depth == 1
        return [(are_records and self._record(node, depth)) or self._value(node, depth) for node in nodes]

    def _record(self, node: ast.expr, depth: int) -> dict[str, Value]:
        """The fields of a tuple, or of an object that prints as Name(field=value)."""
        if isinstance(node, ast.Tuple):
            return {self.spelled(f"tuple[{at}]"): self._value(v, depth + 1) for at, v in enumerate(node.elts)}
        if isinstance(node, ast.Call) and not node.args and _is_name(node.func):
            fields = {self._string(f.arg): self._value(f.value, depth + 1) for f in node.keywords if f.arg}
            if 1 < len(fields) == len(node.keywords):
                return {self.spelled("(class)"): self._spelling(node.func), **fields}
        return {}

    def _string(self, text: str) -> str:
        if text not in self._strings:
            # The table form itself quotes a string that JSON would take for a number.
            is_unclear = _LOOKS_SPELLED.match(text) and not NUMBER.fullmatch(text)
            self._strings[text] = self.quoted(text) if is_unclear else text
        return self._strings[text]

    def _key(self, node: ast.expr | None) -> str | None:
        if not isinstance(node, ast.Constant):
            return None
        if isinstance(node.value, str):
            is_unclear = node.value.isdecimal() or node.value.startswith(('"', "tuple["))
            return self.quoted(node.value) if is_unclear else self._string(node.value)
        return self.spelled(spelling) if (spelling := self._spelling(node)).isdecimal() else None

    def _spelling(self, node: ast.expr) -> str:
        start = self._line_starts[node.lineno - 1] + node.col_offset
        end = self._line_starts[(node.end_lineno or 1) - 1] + (node.end_col_offset or 0)
        spelling = self._source[start:end].decode()
        return _LINE_BREAK.sub(" ", spelling) if node.lineno != node.end_lineno else spelling


def _without_descriptions(text: str) -> str:
    """Put a name of the same size in the place of each <User: ada>, which is not Python."""
    parts: list[str] = []
    position = 0
    while (found := _ORDINARY.match(text, position)) and found.end() < len(text):
        if not (description := _DESCRIPTION.match(text, found.end())):
            raise UnreadableError
        parts += found[0], _DESCRIBED * len(description[0].encode())
        position = description.end()
    return "".join([*parts, text[position:]])


def _is_name(node: ast.expr) -> bool:
    while isinstance(node, ast.Attribute):
        node = node.value
    return isinstance(node, ast.Name)


def _is_data(node: ast.expr) -> bool:
    """Whether repr() could have written it. A variable or a sum means that the text is a program."""
    if isinstance(node, ast.Name):
        return node.id in _NAMES or (len(node.id) > 2 and not node.id.strip(_DESCRIBED))
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.op, ast.USub) and isinstance(node.operand, ast.Constant | ast.Name)
    if isinstance(node, ast.Call):
        return _is_name(node.func)
    return isinstance(node, ast.Constant | ast.Tuple | ast.Set | ast.Dict)


def _read_lines(text: str, start: int) -> Document | None:
    """A value on each line, perhaps after a label, as a loop prints them."""
    lines = text[start:].split("\n")
    found = []
    for line in lines:
        if not (match := _LINE.fullmatch(line)):
            break
        found.append(match)
    labels = [match["label"] for match in found]
    if len(found) < 2 or (any(labels) and len(set(labels) - {None}) < len(labels)):
        return None
    reader = _Reader()
    values = reader.read("[" + ",\n".join(match["value"] for match in found) + "]")
    if len(values) != len(found):
        return None
    value = dict(zip(labels, values, strict=True)) if any(labels) else values
    after = "\n".join(lines[len(found) :])
    is_cut_off = not any(labels) and (starts_with_notice(after) or after.startswith(("{", "(")))
    return Document(value, "Python values, one a line", False, text[:start], after, is_cut_off)


def _read_one(text: str, opening: re.Match[str]) -> Document | None:
    closing = {"[": "]", "{": "}"}.get(text[opening.end()])
    if not closing:
        return None
    head = text.rsplit("\n", _LINES_AFTER)[0]
    ends = [
        end
        for end in _LINE_END.finditer(text, max(opening.end(), len(head.rstrip(" ")) - 1))
        if end[1] == closing
    ]
    if not ends:
        return None
    reader = _Reader()
    value = reader.read(text[opening.end() : ends[-1].end(1)])
    return Document(value, "Python", reader.is_like_json, _before(text, opening), text[ends[-1].end() :])


def _read_cut_off(text: str, opening: re.Match[str]) -> Document | None:
    """The complete items of a list that is never closed."""
    start = opening.end()
    tail = text[max(start, len(text) - _BROKEN_END) :]
    has_notice = has_inline_notice(tail) or starts_with_notice(tail.rstrip().rpartition("\n")[2])
    if text[start] != "[" or (not has_notice and any(end[1] == "]" for end in _LINE_END.finditer(tail))):
        return None
    depth = end = 0
    position = start
    while found := _TO_BRACKET.match(text, position):
        position = found.end()
        depth += 1 if found[1] in "[{(" else -1
        if not depth:
            return None
        if depth == 1 and text.startswith(",", position):
            end = position
    if not end or len(text) - end > _BROKEN_END or has_inline_notice(text[start:end]):
        return None
    reader = _Reader()
    items = reader.read(text[start:end] + "]")
    if len(items) < _FEWEST_BEFORE_CUT:
        return None
    return Document(
        items, "Python", reader.is_like_json, _before(text, opening), text[end + 1 :].lstrip(), True
    )


def _before(text: str, opening: re.Match[str]) -> str:
    return text[: opening.end()].removesuffix(" ") + "\n" * bool(opening["label"])


@parsed_once
def read_python(text: str) -> Document | None:
    opening = _START.search(text, 0, _SAMPLE) if len(text) >= _SHORTEST else None
    if not opening or not _PYTHON_ONLY.match(text, opening.end(), opening.end() + _SAMPLE):
        return None
    try:
        document = (
            _read_lines(text, opening.start()) or _read_cut_off(text, opening) or _read_one(text, opening)
        )
    except (UnreadableError, SyntaxError, ValueError, RecursionError, MemoryError):  # the parser's own limits
        return None
    if not document or isinstance(document.value, str):
        return None
    return document if 2 * len(document.before + document.after) < len(text) else None


PYTHON = kind_of_reader("python-data", read_python, "The input is not a list or dict as Python prints it.")
