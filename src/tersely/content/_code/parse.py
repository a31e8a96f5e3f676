"""Syntax trees. The only module that loads a grammar."""

import re
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from tersely._extras import needs_extra

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_GRAMMARS = {
    "csharp": [("c_sharp", "language")],
    "php": [("php", "language_php")],
    "shell": [("bash", "language")],
    "typescript": [("typescript", "language_typescript"), ("typescript", "language_tsx")],
}
_CHUNK = 1024
# Some grammars reread their input, in time that grows with its square. Counting reads, not seconds,
# bounds that and gives the same answer on every machine.
_READS_PER_CHUNK = 64
_SPARE_READS = 8192

# These grammars keep a stack of indents in a fixed buffer, and crash the process when it overflows.
_DEEP_YAML = re.compile(rb"(?:^|\r|\xef\xbb\xbf)(?:[ \t]|[-?:][ \t]){100}", re.MULTILINE)
_INDENT = re.compile(rb"(?:^|[\r\f])[ \t]+", re.MULTILINE)
_MOST_PYTHON_INDENTS = 250
# Recovering from an unfinished chain of these operators takes quadratic time, and cannot be interrupted.
_CHAINS = {
    "csharp": (b"(", re.compile(rb"\)")),
    "java": (b"<", re.compile(rb"[;>]")),
    "shell": (b"|", re.compile(rb"[^|\\\s][ \t\r]*\n")),
}
_LONGEST_CHAIN = 1000
_PHP_TAG = re.compile(rb"<\?(?:php\b|=)", re.IGNORECASE)
_SURROGATE = re.compile(rb"\xed[\xa0-\xbf][\x80-\xbf]")


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def from_bytes(source: bytes) -> str:
    return source.decode("utf-8", "surrogatepass")


def parse(source: bytes, language: str) -> "Node | None":
    """Return the root of the syntax tree, or None unless all of `source` parses."""
    if _is_too_deep(source, language):
        return None
    source = _SURROGATE.sub("\ufffd".encode(), source)  # as many bytes, so offsets hold
    grammars = _GRAMMARS.get(language, [(language, "language")])
    if language == "php" and not _PHP_TAG.search(source):  # a fragment, which would be read as all HTML
        grammars = [("php", "language_php_only")]
    for package, entry in grammars:
        if root := _parse(source, _grammar(package, entry)):
            return root
    return None


def _is_too_deep(source: bytes, language: str) -> bool:
    if language == "python":
        return len(set(_INDENT.findall(source))) > _MOST_PYTHON_INDENTS
    if language in _CHAINS:
        operator, end = _CHAINS[language]
        return any(chain.count(operator) > _LONGEST_CHAIN for chain in end.split(source))
    return language == "yaml" and _DEEP_YAML.search(source) is not None


@cache
def _grammar(package: str, entry: str) -> "Language":
    from tree_sitter import Language

    with needs_extra("languages"):
        return Language(getattr(import_module(f"tree_sitter_{package}"), entry)())


def _parse(source: bytes, grammar: "Language") -> "Node | None":
    from tree_sitter import Parser

    reads_left = _SPARE_READS + _READS_PER_CHUNK * len(source) // _CHUNK

    def read(offset: int, _point: object) -> bytes:
        nonlocal reads_left
        reads_left -= 1
        return source[offset : offset + _CHUNK] if reads_left > 0 else b""

    def give_up_at_an_error(_offset: int, has_error: bool) -> bool:
        return has_error

    try:
        root = Parser(grammar).parse(read, progress_callback=give_up_at_an_error).root_node
    except ValueError:
        return None
    return root if reads_left > 0 and not root.has_error else None
