"""Paths, and places in a file."""

import re

from tersely.content._patterns.timestamps import CLOCK, DATE, FILE_TIME

PATH = r"(?:[A-Za-z]:\\)?(?=[^\s:]{0,400}?(?:[/\\]|\.[A-Za-z]))[\w./\\@+~$\[\]()-]{1,400}"
POSITION = r"\(\d+,\d+\): "
_HIT = re.compile(
    rf"([\w./\\@+~$\[\]()-]{{1,400}}?\.\w{{1,8}})(?={POSITION})"
    rf"|({PATH}|(?:[\w./-]{{1,200}} ){{1,4}}[\w./-]{{1,200}}\.\w+(?=:\d+:)|\w{{1,40}}file(?=:\d+:)):(?!//|:)"
)


def path_of_hit(line: str) -> str:
    hit = _HIT.match(line) if ":" in line else None
    return hit[1] or hit[2] if hit else ""


# How the rest of a file's line starts, and so what no other line under the heading may look like.
_REST = re.compile(rf"\d+[:-]|:|{POSITION}")
_TIME = re.compile(rf"{DATE}|{CLOCK}|\d\d-\d\d \d\d:")


def reads_as_hit(line: str) -> bool:
    """Whether it would be taken for a line of the file that is stated above it."""
    return _REST.match(line) is not None


def is_numbered_hit(line: str) -> bool:
    """The same, where nothing else says that the text is a search and no log."""
    return reads_as_hit(line) and not _TIME.match(line)


FOLDER_AND_NAME = (
    r"(?P<folder>(?:[A-Za-z]:)?[\w./\\@+~$\[\]()=,%#-]{0,400}[/\\])(?=[^/\\])[\w.@+~$\[\]()=,%#-]{1,255}+/?"
)
# What `du`, `wc`, a checksum or `git status` puts before a path.
DESCRIPTION = r"(?:\d[\d.,]{0,18}[KMGT]?|[0-9a-f]{32,128}|[ACDMRTU?!]{1,2}|[a-z][a-z ]{2,15}:)"
DESCRIBED_PATH = re.compile(
    rf"(?P<lead>[ \t]{{0,12}}+(?:{DESCRIPTION}[ \t]{{1,12}}+){{0,3}}){FOLDER_AND_NAME}"
)


def is_described_path(line: str) -> bool:
    return DESCRIBED_PATH.fullmatch(line) is not None and not line.lstrip(" ").startswith(("//", "#"))


BRANCH = r"[│├└|` \xa0]{0,400}[├└|`+][─-][─┬-] (?=\S)"

TOTAL_LINE = r"total [\d.,]+[KMG]?$"

FILE_HEADING = re.compile(rf"{PATH}:?")
GENERATED_FILE = re.compile(r"[.-]lock\b|\.min\.\w+|\.(?:snap|orig|rej|bak)\b|go\.sum")


# A line of `ls -l` or `tar tv`. Its `mode` includes the links, the owner and the group.
LONG_ENTRY = re.compile(
    r"(?P<mode>[-dlbcps][-rwxsStT]{9}[.+@]? +(?:\d+ +\S+ +\S+|\S+/\S+)) +(?P<size>\d[\d.,]*[BKMGT]?) +"
    rf"(?P<date>{FILE_TIME}) (?P<name>.+)"
)
