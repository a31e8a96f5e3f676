"""XML that is mostly runs of like elements, such as a JUnit report."""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise

from tersely.content._blocks import Parse, Xml
from tersely.content._patterns.truncation import extent_of
from tersely.content._records.elements import Element, Tree
from tersely.content._records.values import UnreadableError

_START = re.compile(r"\s*+<(?:\?xml |!--|[^\W\d])")
_SAMPLE = 4096
_FEWEST_TAGS = 4  # in the sample
_SHORTEST_RUN = 3
_FEWEST_RECORDS = 5  # in the document; fewer are a setting's choices

Run = list[Element]


def parse_xml(text: str, _: Parse) -> Xml | None:
    if not _START.match(text) or text.count("<", 0, _SAMPLE) < _FEWEST_TAGS:
        return None
    try:
        tree = Tree(text)
    except UnreadableError:
        return None
    runs = find_runs(tree, tree.root)
    is_data = sum(map(len, runs)) >= _FEWEST_RECORDS and 3 * _size(runs) > len(tree.source)
    return Xml(text, tree, runs, extent_of(text)) if is_data else None


def find_runs(tree: Tree, parent: Element, known: Collection[str] = ()) -> list[Run]:
    """Where runs hold runs, the inner ones are the records if they are most of the outer ones."""
    runs = []
    for group in _groups(tree, parent):
        inner = [run for member in group if member.children for run in find_runs(tree, member, known)]
        is_long = len(group) >= _SHORTEST_RUN or group[0].tag in known
        has_fields = any(member.attributes or member.children for member in group)
        is_outer = group[0].tag in known or 2 * _size(inner) < _size([group])
        is_inline = parent.has_inline_space and any(a.end < b.start for a, b in pairwise(group))
        runs += [group] if is_long and has_fields and is_outer and not is_inline else inner
    return runs


def _groups(tree: Tree, parent: Element) -> Iterator[Run]:
    """Children of one tag with only white space between them."""
    group: Run = []
    for child in parent.children:
        if group and (child.tag != group[-1].tag or tree.source[group[-1].end : child.start].strip()):
            yield group
            group = []
        group.append(child)
    if group:
        yield group


def _size(runs: list[Run]) -> int:
    return sum(run[-1].end - run[0].start for run in runs)
