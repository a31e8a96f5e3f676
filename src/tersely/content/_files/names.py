"""What a file is for, by its name. Whatever is not known to be a log or data may be edited."""

import re
from collections.abc import Iterable
from enum import Flag, auto
from functools import reduce
from operator import and_
from typing import NamedTuple

_LANGUAGE = (
    r"\.(?:py[ix]?|[cm]?[jt]sx?|go|rs|java|kts?|scala|gradle|c|h|[ch]pp|cc|cs|csproj|rb|php|swift|dart|lua|exs?|hs"
    r"|zig|(?:ba|z)?sh|ps1|sql|proto|s?css|html?|vue|svelte|mdx?|rst|tex|bib|ya?ml|toml|ini|cfg|conf|xml|csv|env|tf)"
    r"|\b[A-Z][a-z]+file"
)
_IN_A_LANGUAGE = re.compile(rf"(?:{_LANGUAGE})$")
_NAME = re.compile(
    rf"[^\s@]*(?:{_LANGUAGE}|\.(?:txt|log|json[lc5]?|tsv))|(?:[^\s@]*/)?\.[a-z][\w.-]+|file://.+"
)
_EXTENSION = re.compile(r"\w\.[A-Za-z]\w*$")
_PATH = re.compile(r"(?!https?:).*[/\\][\w.*]|\*\.")
# A tool that reads these shows what it made of them, never their lines.
_NOT_TEXT = re.compile(
    r"\.(?:xls[xmb]?|docx?|pptx?|od[tsp]|pdf|epub|zip|t?gz|bz2|xz|zst|tar|parquet|feather|sqlite3?|db"
    r"|png|jpe?g|gif|webp|mp[34]|wav|pkl|npy|h5)$"
)
_LOG = re.compile(r"\.(?:log|out|err|output|stdout|stderr|trace)(?:[.-][\d.-]+)?$|^/(?:var/log|proc|dev)/")
_ROWS = re.compile(r"\.(?:[ctp]sv|jsonl|ndjson|lock|sum)$|[.-]lock\.(?:json|yaml)$")
_MOSTLY_DATA = re.compile(r"\.(?:json|geojson|har|sarif)$")
_MOSTLY_CONFIGURATION = re.compile(r"\.(?:xml|ya?ml)$")
_WORD = re.compile(r"[a-z0-9]+")
_DATA = frozenset(
    """data dump export fixture fixtures report reports result results records junit coverage sitemap
    feed""".split()  # noqa: SIM905
)
_CONFIGURATION = frozenset(
    """package composer manifest pom locale locales i18n l10n lang strings translation translations openapi
    swagger schema workflows compose charts k8s template templates""".split()  # noqa: SIM905
)
_INSTRUCTIONS = re.compile(
    r"config|settings|prompt|instruction|rules|readme|requirements|cmakelists|template"
)
_NO_EXTENSION = re.compile(r"[^.]*[a-z*$][^.]*(?<!file)|\*\.\*")
_EXTENSIONS = {
    "json": (".json",),
    "invalid-json": (".json",),
    "yaml": (".yaml", ".yml"),
    "text": (".txt", ".yaml", ".yml", ".xml"),
    "xml": (".xml",),
    "csv": (".csv", ".tsv"),
}
_FOLDERS = 3  # those further up say little about the file


class Read(NamedTuple):
    """A file whose lines a call shows."""

    path: str
    is_numbered: bool | None = None  # by the call. None if it does not say.
    is_hits: bool = False  # only the few lines that a search picks
    is_aside: bool = False  # and the call prints something else too
    is_picked: bool = False  # a few dozen lines that the call chose by their numbers
    is_guess: bool = False  # the call may do anything with it, so the result decides


ANY_FILE = "*.*"  # a name that is worked out as the call runs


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


def confirmed(guess: Read, text: str, kind: str) -> Read | None:
    """A result is taken for the file if it is written as such a file is."""
    extensions = _EXTENSIONS.get(kind, ())
    # With no name to go by, a JSON list is taken for a query's rows. Settings and manifests are objects.
    if guess.path == ANY_FILE and extensions and not (kind == "json" and text.lstrip().startswith("[")):
        return Read(f"data{extensions[0]}")
    return guess if guess.path.endswith(extensions) else None


def looks_like_file(word: str) -> bool:
    """For a value that is not said to be a path: a table's or a repository's name has dots too."""
    return len(word) < 500 and bool(_NAME.fullmatch(word)) and not word.startswith(("http://", "https://"))


def names_one_file(path: str) -> bool:
    """For a path that may also be a folder or a pattern."""
    return "*" not in path and (bool(_EXTENSION.search(path)) or looks_like_file(path))


def may_be_path(word: str) -> bool:
    """For a word that follows a verb of reading, but may be prose or code."""
    return bool(_PATH.match(word)) or looks_like_file(word)


def names_language(path: str) -> bool:
    """Whether the name says how the file is written, and that is not as JSON or as a tool's output."""
    return bool(_IN_A_LANGUAGE.search(path))


def names_settings(path: str) -> bool:
    name = path.replace("\\", "/").rpartition("/")[2].lower()
    return bool(_CONFIGURATION.intersection(_WORD.findall(name))) or "config" in name or "settings" in name


def allowed_for(files: Iterable[str]) -> Allows | None:
    """What all these files allow. None if none of them is text."""
    each = [_allowed(path.replace("\\", "/")) for path in files if not _NOT_TEXT.search(path.lower())]
    return reduce(and_, each) if each else None


def _allowed(path: str) -> Allows:
    written, path = path.rpartition("/")[2], path.lower()
    name, nearby = written.lower(), "/".join(path.split("/")[-_FOLDERS - 1 :])
    if _LOG.search(path):
        return _LOG_FILE
    if _ROWS.search(name):
        return _ROWS_FILE
    words = set(_WORD.findall(nearby))
    if name.startswith(".") or words & _CONFIGURATION or _INSTRUCTIONS.search(nearby):
        return _SOURCE
    if _MOSTLY_DATA.search(name) or (_MOSTLY_CONFIGURATION.search(name) and words & _DATA):
        return _DOCUMENT
    if "*" in name or "$" in name:  # any files at all
        return Allows.CUT_IF_LOG if _NO_EXTENSION.fullmatch(written) else _SOURCE
    return _PLAIN_TEXT if name.endswith((".txt", ".dat")) or _NO_EXTENSION.fullmatch(written) else _SOURCE
