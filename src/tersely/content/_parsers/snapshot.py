"""Reads the elements of a snapshot, which may start or end anywhere in the page."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from tersely.content._text import lines_of, more_than, sample_lines

_ITEM = re.compile(r"( *)- (.+)")
_ELEMENT = re.compile(
    r"""'?(?P<role>[a-z]+)(?: "(?P<name>(?:[^"\\]|\\.)*+)")?(?P<attributes>(?: \[[^\]]*+\])*+)"""
)
_REF = re.compile(r"^ *- .*\[ref=\w+\]")
_FEWEST_LINES = 3
_STEP = 2  # of the indent
_DEEPEST = 100


@dataclass(slots=True)
class Node:
    """An element, or a line that is none, which has no indent."""

    text: str
    indent: int | None = None
    role: str = ""
    name: str = ""
    attributes: tuple[int, int] = (0, 0)  # where in the text they are
    children: list["Node"] = field(default_factory=list)
    may_go_on: bool = False  # the tree breaks off after it, so it may have more children than are shown

    def walk(self) -> Iterator["Node"]:
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += reversed(node.children)


def is_snapshot(text: str) -> bool:
    if "[ref=" not in text:
        return False
    lines = sample_lines(text)
    return (
        len(lines) > _FEWEST_LINES
        and more_than(0.5, lines, _ITEM.match)
        and more_than(1 / 8, lines, _REF.match)
    )


def read(text: str) -> list[Node]:
    top: list[Node] = []
    open_nodes: list[Node] = []
    for line in [*lines_of(text), ""]:
        if not (item := _ITEM.fullmatch(line)):
            for node in open_nodes:
                node.may_go_on = True
            open_nodes.clear()
            top.append(Node(line))
            continue
        node = Node(item[2], len(item[1]))
        if element := _ELEMENT.match(node.text):
            node.role, node.attributes = element["role"], element.span("attributes")
            node.name = element["name"] or ""
        while open_nodes and not _can_hold(open_nodes[-1], len(item[1])):
            open_nodes.pop()
        if len(open_nodes) == _DEEPEST:
            open_nodes.clear()
        (open_nodes[-1].children if open_nodes else top).append(node)
        open_nodes.append(node)
    return top[:-1]


def _can_hold(parent: Node, indent: int) -> bool:
    return parent.indent == indent - _STEP and parent.text.endswith(":")
