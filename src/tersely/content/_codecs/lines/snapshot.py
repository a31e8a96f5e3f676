"""The short form of a page snapshot: no list dashes, and a small subtree, such as a row, on one line."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from tersely import _markers
from tersely.content._codecs.form import TO_THE_END, Heading
from tersely.content._parsers.snapshot import Node, read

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
    first = next(index for index, root in enumerate(top) if any(map(_has_ref, root.walk())))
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
_ELEMENT_START = r"""'?[a-z]+(?: "(?:[^"\\]|\\.)*+")?"""
_BARE_REF = re.compile(rf"^({_ELEMENT_START}(?: \[[^\]]*+\])*+ )(ref=\w+)")
_FOLDED = re.compile(rf"{_ELEMENT_START}(?: \[[^\]]*+\]| ref=\w+)*+'? \{{")
_FOLDED_PIECE = re.compile(r'((?:[^"{}; ]|;(?! )| (?!\{)|"(?:[^"\\]|\\.)*+")++)( \{|\}*+(?:; )?)')
# Playwright's own quotes are those around a text that YAML could not take bare.
_TEXT_IN_QUOTES = re.compile(r'(: )"((?!\[)(?=[^"]*;[ "])(?:(?!: | #)[^"\\{}`])*+)"$')


def shorten_snapshot(given: list[str]) -> list[str]:
    top = read("\n".join(given) + "\n")
    marker = state_cursors_once(top)
    return [Heading(line, TO_THE_END) if node is marker else line for node in top for line in lines(node)]


def restore_snapshot(short: list[str]) -> list[str]:
    restored: list[str] = []
    cursors = None
    is_in_tree = False
    for line in short:
        text = line.removeprefix("- ").lstrip(" ")
        if stated := _markers.SHARED_CURSOR.fullmatch(line):
            cursors = stated
        elif line.startswith("- ") or (is_in_tree and line.startswith(" ")):
            is_in_tree = True
            restored += _unfolded(text, 0 if line.startswith("- ") else len(line) - len(text))
        elif line.startswith(" ") and not any(map(str.strip, restored)):
            is_in_tree = True  # a page may start anywhere in the tree
            restored += _unfolded(text, len(line) - len(text))
        else:
            restored.append(line)
    return _with_cursors(restored, cursors) if cursors else restored


def _unfolded(text: str, indent: int) -> Iterator[str]:
    pieces = _FOLDED_PIECE.findall(text) if text.endswith("}") and _FOLDED.match(text) else [(text, "")]
    for element, signs in pieces:
        element = _BARE_REF.sub(r"\1[\2]", element, 1)
        if len(pieces) > 1:
            element = _TEXT_IN_QUOTES.sub(r"\1\2", element)
        yield f"{' ' * indent}- {element}{':' * signs.startswith(' {')}"
        indent += 2 * (signs.count("{") - signs.count("}"))


def _with_cursors(given: list[str], stated: re.Match[str]) -> list[str]:
    roles = stated["roles"].replace(" and ", ", ").split(", ")

    def restore(node: Node, is_held: bool, is_inside_role: bool) -> Iterator[str]:
        has_role = node.role in roles and _has_ref(node)
        gains = (has_role and not (stated["outermost"] and is_held)) or (
            is_inside_role and stated["with_contents"] and _has_ref(node)
        )
        end = node.attributes[1]
        text = node.text[:end] + _POINTER + node.text[end:] if gains and not _has_pointer(node) else node.text
        yield text if node.indent is None else f"{' ' * node.indent}- {text}"
        for child in node.children:
            yield from restore(child, is_held or _POINTER in text, is_inside_role or has_role)

    return [line for node in read("\n".join(given) + "\n") for line in restore(node, False, False)]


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
