"""What a file is for, by its name. Whatever is not known to be a log or data may be edited."""

import re
from collections.abc import Iterable
from enum import Flag, auto
from functools import reduce
from operator import and_

_NAME = re.compile(r"(?:\.[A-Za-z]\w{0,9}(?:\.\d+)?|\b[A-Z][a-z]+file)$")
# A tool that reads these shows what it made of them, never their lines.
_NOT_TEXT = re.compile(
    r"\.(?:xls[xmb]?|docx?|pptx?|od[tsp]|pdf|epub|zip|t?gz|bz2|xz|zst|tar|parquet|feather|sqlite3?|db"
    r"|png|jpe?g|gif|webp|mp[34]|wav|pkl|npy|h5)$"
)
_LOG = re.compile(r"\.(?:log|out|err|output|stdout|stderr|trace)(?:[.-][\d.-]+)?$|^/(?:var/log|proc|dev)/")
_ROWS = re.compile(r"\.(?:[ctp]sv|jsonl|ndjson|lock|sum)$|[.-]lock\.(?:json|yaml)$")
_MOSTLY_DATA = re.compile(r"\.(?:json|geojson|har|sarif)$")
_MOSTLY_CONFIGURATION = re.compile(r"\.(?:xml|ya?ml)$")
_DATA = re.compile(r"data|dump|export|fixture|report|result|record|junit|coverage|sitemap|feed|^test-|/test-")
_NO_EXTENSION = re.compile(r"[^.*$]+(?<!file)")
_CONFIGURATION = re.compile(
    r"(?:^|[^a-z])(?:package|composer|manifest|pom|web|build|values|locales?|i18n|l10n|lang|messages|strings"
    r"|translations?|openapi|swagger|schema|workflows|compose|charts?|k8s|templates?|layout|ci)(?:[^a-z]|$)"
    r"|config|settings|(?:^|/)\.[^/]+$"
)
_INSTRUCTIONS = re.compile(r"prompt|instruction|rules|readme|requirements|constraints|cmakelists|template")


class Allows(Flag):
    """What may be done to a read of a file, besides showing it whole."""

    OTHER_FORM = auto()  # if it is too large to edit by hand
    CUT_IF_LARGE = auto()
    CUT_IF_LOG = auto()
    CUT = auto()


_SOURCE = Allows(0)  # also configuration, templates and instructions
_PLAIN_TEXT = Allows.CUT_IF_LARGE | Allows.CUT_IF_LOG
_LOG_FILE = _PLAIN_TEXT | Allows.CUT
_DOCUMENT = Allows.OTHER_FORM | Allows.CUT_IF_LARGE  # while it is small, it may well be configuration
_ROWS_FILE = _LOG_FILE | Allows.OTHER_FORM


def looks_like_file(word: str) -> bool:
    return _NAME.search(word) is not None and not word.startswith(("http://", "https://"))


def allowed_for(files: Iterable[str]) -> Allows | None:
    """What all these files allow. None if none of them is text."""
    each = [_allowed(path.lower().replace("\\", "/")) for path in files if not _NOT_TEXT.search(path.lower())]
    return reduce(and_, each) if each else None


def _allowed(path: str) -> Allows:
    name, nearby = path.rpartition("/")[2], "/".join(path.split("/")[-2:])
    if _LOG.search(path):
        return _LOG_FILE
    if _ROWS.search(name):
        return _ROWS_FILE
    if _MOSTLY_DATA.search(name) or (_MOSTLY_CONFIGURATION.search(name) and _DATA.search(nearby)):
        return _SOURCE if _CONFIGURATION.search(nearby) else _DOCUMENT
    is_plain = name.endswith((".txt", ".text", ".dat")) or _NO_EXTENSION.fullmatch(name)
    return _PLAIN_TEXT if is_plain and not _INSTRUCTIONS.search(nearby) else _SOURCE
