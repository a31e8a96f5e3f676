"""`[cursor=pointer]`, stated once for the roles that always have it."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from tersely import _markers
from tersely.content._kinds._snapshot._tree import Node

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
