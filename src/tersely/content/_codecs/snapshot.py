"""The short form of a page snapshot: no list dashes, and a small subtree, such as a row, on one line."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from tersely import _markers
from tersely.content._parsers.snapshot import Node, read
from tersely.content._text import join_like

_POINTER = " [cursor=pointer]"
_FEWEST = 8  # each takes 4 tokens, and the heading some 20
_MOST_ROLES = 4


class _Element(NamedTuple):
    node: Node
    has_pointer: bool
    is_held: bool  # by an element that has the pointer


def state_cursors_once(top: list[Node]) -> Node | None:
    """Change the tree, and return the heading that was put into it.

    Some versions of Playwright repeat the cursor on all that an element holds, and some never do.
    """
    elements = [element for root in top for element in _with_refs(root, False)]
    is_repeated = any(each.has_pointer and each.is_held for each in elements)
    free = elements if is_repeated else [each for each in elements if not each.is_held]
    without = {each.node.role for each in free if not each.has_pointer}
    counts = Counter(each.node.role for each in free if each.node.role not in without)
    roles = [role for role, count in counts.most_common(_MOST_ROLES) if count > 1]
    stated = [each.node for each in free if each.node.role in roles]
    inside = [node for root in top for node in _inside(root, roles)]
    with_contents = len(inside) >= _FEWEST and all(map(_has_pointer, inside))
    stated += inside * with_contents
    if len(stated) < _FEWEST:
        return None
    outermost = not is_repeated and any(each.is_held and each.node.role in roles for each in elements)
    first = next(at for at, root in enumerate(top) if any(map(_has_ref, root.walk())))
    for node in stated:
        start, end = node.attributes
        node.text = node.text[: end - len(_POINTER)] + node.text[end:]
        node.attributes = start, end - len(_POINTER)
    top.insert(first, Node(_markers.shared_cursor(roles, with_contents=with_contents, outermost=outermost)))
    return top[first]


def _with_refs(node: Node, is_held: bool) -> Iterator[_Element]:
    if _has_ref(node):
        yield _Element(node, _has_pointer(node), is_held)
    for child in node.children:
        yield from _with_refs(child, is_held or _has_pointer(node))


def _inside(node: Node, roles: list[str]) -> Iterator[Node]:
    if node.role in roles and _has_ref(node):
        yield from (each for each in node.walk() if each.role not in roles and _has_ref(each))
    else:
        for child in node.children:
            yield from _inside(child, roles)


def _has_ref(node: Node) -> bool:
    return node.text.find("[ref=", *node.attributes) >= 0


def _has_pointer(node: Node) -> bool:
    return node.text.endswith(_POINTER, *node.attributes)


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
