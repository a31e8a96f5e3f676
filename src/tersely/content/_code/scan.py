"""Where the comments and literals of a piece of code are, according to its grammar."""

import re
from collections.abc import Iterator
from hashlib import blake2b
from typing import TYPE_CHECKING, NamedTuple

from tersely.content._code.parse import parse

if TYPE_CHECKING:
    from tree_sitter import Node

Span = tuple[int, int]

_COMMENTS = frozenset(
    {"comment", "line_comment", "block_comment", "multiline_comment", "documentation_comment"}
)
# Nodes whose every byte counts, whatever is nested in them.
_LITERALS = frozenset(
    {
        *("string", "string_literal", "raw_string_literal", "interpreted_string_literal", "regex"),
        *("char_literal", "character_literal", "rune_literal", "template_string", "template_literal_type"),
        *("heredoc_redirect", "heredoc_body", "expansion", "translated_string"),
        *("block_scalar", "plain_scalar", "single_quote_scalar", "double_quote_scalar"),
        *("verbatim_string_literal", "interpolated_string_expression", "multiline_string_literal"),
        *("line_string_literal", "multi_line_string_literal", "regex_literal"),
        *("encapsed_string", "heredoc", "nowdoc", "shell_command_expression", "text_interpolation"),
        *("string_array", "symbol_array", "delimited_symbol", "subshell", "uninterpreted"),
    }
)
_SPACE = re.compile(rb"\s")
# Line ends and escapes at which a compiler ends a comment and the grammar does not.
_HIDDEN_END = {
    "csharp": re.compile("\r|\x85|\u2028|\u2029".encode()),
    "java": re.compile(rb"\r|\\u+00(?:0[ad]|2[af])", re.IGNORECASE),
    "javascript": re.compile("\r|\u2028|\u2029".encode()),
    "typescript": re.compile("\r|\u2028|\u2029".encode()),
}
_AROUND_PHP = ("php_tag", "php_end_tag", "text", "text_interpolation")
_MAY_NAME_END = ("call", "method", "singleton_method", "setter", "keyword_parameter", "alias")
_CARRIAGE_RETURN = re.compile(rb"\r")
_RUST_DOC = (b"///", b"//!", b"/**", b"/*!")
_KEEPS_BLANK_LINES = re.compile(rb"[|>]\d?\+")
# After `|+`, blank lines are content up to the next comment. After `|`, those that hold spaces can be.
_KEPT_TAIL = re.compile(rb"[ \t]*(?:\r?\n[ \t]*(?=\r?\n|\Z))*(?:\r?\n[ \t]*#[^\r\n]*)?")
_CLIPPED_TAIL = re.compile(rb"[ \t]*(?:(?:\r?\n)+[ \t]+(?=\r?\n|\Z))*")


class Scan(NamedTuple):
    """Byte ranges, each list in order. Two texts that mean the same have the same `shape`."""

    comments: list[Span]
    literals: list[Span]
    shape: bytes


def outside(source: bytes, spans: list[Span]) -> list[bytes]:
    """The pieces of `source` before, between and after the spans."""
    edges = [0, *(edge for span in spans for edge in span), len(source)]
    return [source[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]


def scan_tree(source: bytes, language: str) -> Scan | None:
    """Return None unless the grammar reads all of `source`, and reads it as the language's own tools do."""
    root = parse(source, language)
    if root is None:
        return None
    comments: list[Span] = []
    literals: list[Span] = []
    shape = blake2b()
    code_end = 0
    for node, kind, parents, is_token in _walk(root):
        start, end = node.byte_range
        text = source[start:end] if is_token else b""
        if kind in _COMMENTS and not _is_content(text, parents[-1]):
            text = text.rstrip(b"\r\n")
            if _is_misread_comment(source, start, text, language):
                return None
            comments.append((start, start + len(text)))
            continue
        if _is_misread(node, kind, text, parents[-1], source, language):
            return None
        if kind == "block_scalar":
            tail = (_KEPT_TAIL if _KEEPS_BLANK_LINES.match(text) else _CLIPPED_TAIL).match(source, end)
            literals.append((start, tail.end() if tail else end))
        elif kind == "import_declaration" and language == "go" and b'"C"' in source[start:end]:
            literals.append((code_end, end))  # the comment before this import is C code, which cgo compiles
        elif language == "php" and kind in _AROUND_PHP:
            literals.append(_with_page(source, kind, start, end, code_end))
        elif kind == "uninterpreted":  # what follows Ruby's __END__
            literals.append((code_end, len(source)))
        elif text.strip() and _SPACE.search(text):
            literals.append((start, end))
        if text.strip():
            shape.update(b"%d %b\0" % (len(parents), text.rstrip()))
            code_end = end
        elif not is_token:
            shape.update(b"%d(%d\0" % (len(parents), node.kind_id))
    return Scan(comments, literals, shape.digest() if code_end else b"")


def _with_page(source: bytes, kind: str, start: int, end: int, code_end: int) -> Span:
    """PHP prints all that lies outside its tags, with the white space that the grammar passes over."""
    is_opened = source.endswith((b"<?", b"<?=", b"<?php"), start, end)
    if not is_opened and kind != "php_tag":
        end = found if (found := source.find(b"<?", end)) >= 0 else len(source)
    return (start if code_end else 0), end


def _walk(root: "Node") -> Iterator[tuple["Node", str, list[str], bool]]:
    """Yield each node below `root`, its type, its parents' types and whether it is taken whole."""
    cursor, parents = root.walk(), [root.type]
    if not cursor.goto_first_child():
        return
    while node := cursor.node:
        kind = node.type
        is_token = kind in _LITERALS or kind in _COMMENTS or _is_opaque(node, kind)
        yield node, kind, parents, is_token
        if not is_token and cursor.goto_first_child():
            parents.append(kind)
            continue
        while not cursor.goto_next_sibling():
            parents.pop()
            if not parents:
                return
            cursor.goto_parent()


def _is_opaque(node: "Node", kind: str) -> bool:
    if kind == "command_substitution":  # between backticks, the shell ends a comment at the backtick
        return node.children[0].type != "$("
    return not node.child_count and kind != "block"


def _is_misread(node: "Node", kind: str, text: bytes, parent: str, source: bytes, language: str) -> bool:
    if language == "ruby":  # the grammar takes a spare `end` for a name, and so would accept Lua
        return kind == "identifier" and text == b"end" and parent not in _MAY_NAME_END
    return kind == "heredoc_redirect" and not _heredoc_is_closed(node, source)


def _is_content(comment: bytes, parent: str) -> bool:
    """In JSX, `//` is text. A Rust macro receives doc comments as arguments."""
    return parent == "jsx_element" or (parent.startswith("token_") and comment.startswith(_RUST_DOC))


def _is_misread_comment(source: bytes, start: int, comment: bytes, language: str) -> bool:
    if language in ("shell", "yaml"):
        before = source[max(0, start - 2) : start]
        if before[-1:] not in b" \t\n;" or before in (b"\\ ", b"\\\t", b"\\;"):
            return True
        if source.endswith((b"\\\n", b"\\\r\n"), 0, start) and not source.endswith(
            (b" \\\n", b" \\\r\n"), 0, start
        ):
            return language == "shell"  # the backslash may join the `#` to a word
    if comment.startswith(b"/*") and language != "java":
        return False
    return bool(_HIDDEN_END.get(language, _CARRIAGE_RETURN).search(comment.replace(b"\r\n", b"\n")))


def _heredoc_is_closed(heredoc: "Node", source: bytes) -> bool:
    """Unlike the shell, the grammar accepts an indented delimiter, or a line that only starts with it."""
    ends = [child for child in heredoc.children if child.type == "heredoc_end"]
    if not ends:
        return False
    start, end = ends[0].byte_range
    indent = source[source.rfind(b"\n", 0, start) + 1 : start]
    if any(child.type == "<<-" for child in heredoc.children):
        indent = indent.lstrip(b"\t")
    return not indent and source[end : end + 1] in b"\r\n"
