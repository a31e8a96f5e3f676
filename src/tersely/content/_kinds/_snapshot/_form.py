"""The short form: no list dashes, and a small subtree, such as a row, on one line."""

import json
import re
from collections.abc import Iterator

from tersely.content._kinds._snapshot._cursors import state_cursors_once
from tersely.content._kinds._snapshot._tree import Node, read
from tersely.content._text import join_like

_LONGEST_LINE, _LONGEST_ROW = 400, 2000
_DEEPEST_BRACES = 4  # more are harder to follow than indents
_REF = re.compile(r"\[(ref=\w+)\]")
# Outside of quotes, it has nothing that would be taken for our braces and separators.
_FOLDABLE = re.compile(r'(?:[^"{};]|;(?=[^ ])|"(?:[^"\\]|\\.)*+")*+')


def short_form(text: str) -> Iterator[str]:
    top = read(text)
    first = next((at for at, node in enumerate(top) if node.children), len(top))
    if any(node.indent is None and node.text.startswith(" ") for node in top[first:]):
        return  # without the dashes, such a line would seem to be an element
    state_cursors_once(top)
    yield join_like(text, [line for node in top for line in lines(node)])


def lines(node: Node) -> Iterator[str]:
    if line := on_one_line(node):
        yield line
    else:
        yield own_line(node)
        for child in node.children:
            yield from lines(child)


def own_line(node: Node) -> str:
    return node.text if node.indent is None else _lead(node) + _shown(node)


def on_one_line(node: Node) -> str:
    """Empty if the element and all that it holds do not go on one."""
    if not node.children or node.may_go_on or not node.role:
        return ""
    text = _folded(node, _LONGEST_ROW if node.role == "row" else _LONGEST_LINE, _DEEPEST_BRACES)
    return text and _lead(node) + text


def _lead(node: Node) -> str:
    return " " * node.indent if node.indent else "- "


def _shown(node: Node) -> str:
    start, end = node.attributes
    if node.text[end : end + 1].isalnum():
        return node.text  # without its bracket, a ref would run on
    return node.text[:start] + _REF.sub(r"\1", node.text[start:end]) + node.text[end:]


def _folded(node: Node, room: int, depth: int) -> str:
    text = _shown(node) if len(node.text) <= room else ""
    if not _FOLDABLE.fullmatch(text):
        text = _with_text_quoted(node)
    if not text or not node.children:
        return text
    parts = []
    room -= len(text)
    for child in node.children:
        if not depth or not (part := _folded(child, room, depth - 1)):
            return ""
        parts.append(part)
        room -= len(part)
    return f"{text[:-1]} {{{'; '.join(parts)}}}"


def _with_text_quoted(node: Node) -> str:
    """As Playwright quotes a text where YAML needs it. Empty if that would take escapes."""
    end = node.attributes[1]
    value = node.text[end + 2 :]
    if (
        node.children
        or not node.text.startswith(": ", end)
        or json.dumps(value, ensure_ascii=False)[1:-1] != value
    ):
        return ""
    return f'{_shown(node).removesuffix(value)}"{value}"'
