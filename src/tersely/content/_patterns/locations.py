"""Paths, and places in a file."""

import re

PATH = r"(?:[A-Za-z]:\\)?(?=[^\s:]{0,400}?(?:[/\\]|\.[A-Za-z]))[\w./\\@+~$\[\]()-]{1,400}"
POSITION = r"\(\d+,\d+\): "
_HIT = re.compile(
    rf"([\w./\\@+~$\[\]()-]{{1,400}}?\.\w{{1,8}})(?={POSITION})"
    rf"|({PATH}|(?:[\w./-]{{1,200}} ){{1,4}}[\w./-]{{1,200}}\.\w+(?=:\d+:)|\w{{1,40}}file(?=:\d+:)):(?!//|:)"
)


def path_of_hit(line: str) -> str:
    hit = _HIT.match(line) if ":" in line else None
    return hit[1] or hit[2] if hit else ""
