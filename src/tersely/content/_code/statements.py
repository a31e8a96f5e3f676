"""The shape of a piece of code, in lines: its statements and which of them are definitions."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from tersely.content._code.detect import without_long_literals
from tersely.content._code.languages import language_scores
from tersely.content._code.parse import parse, to_bytes

if TYPE_CHECKING:
    from tree_sitter import Node

_FUNCTION_NODES = {
    *("function_definition", "function_declaration", "generator_function_declaration", "function_item"),
    *("method_definition", "method_declaration", "constructor_declaration"),
}
_CLASS_NODES = {
    *("class_definition", "class_declaration", "abstract_class_declaration", "interface_declaration"),
    *("enum_declaration", "record_declaration", "impl_item", "trait_item", "mod_item", "internal_module"),
}
_LITERAL_NODES = {
    *("string", "string_literal", "raw_string", "raw_string_literal", "template_string", "heredoc_body"),
    *("comment", "block_comment"),
}
_LARGEST_PARSED = 250_000  # characters; a tree takes fifty times the memory of its text

_MODIFIERS = (
    r"(?:(?:export|default|pub(?:\(\w+\))?|public|private|protected|internal|static|final|abstract|async"
    r"|unsafe|sealed|partial|override|typedef|local) )*"
)
_CLASS = re.compile(
    rf"{_MODIFIERS}(?:class|interface|trait|impl|module|namespace|mod|object)[ <]\w+"
    r"(?:$|.*[:{(,]$| < | : | extends )"
)
_FUNCTION = re.compile(
    rf"{_MODIFIERS}(?:(?:def|fn|func|fun|function\*?|sub|macro_rules!) [\w(]"
    r"|(?:struct|enum|union|type) (?:\w+$|[^(]*[{=]$))"
    r"|(?i:create (?:or replace )?(?:table|view|function|procedure|trigger|type))\b"
    r"|(?:export )?(?:(?:const|let|var) )?[\w$.]+(?::[^=]*)? ?[=:] ?(?:async )?(?:function\b|.*=> ?[{(]$)"
    r"|(?:it|test)\(.*\{$"
)
# A C-style signature: words, then parameters. Only the brace after it tells it from a call.
_CALLABLE = re.compile(
    r"(?!(?:if|else|for|foreach|while|switch|catch|try|do|return|new|using|lock|synchronized|match)\b)"
    r"[\w~][\w:<>,*&~\[\]? ]*\("
)
_NAME = re.compile(
    r"\b(?:class|interface|trait|struct|enum|union|type|module|mod|def|fn|sub|impl(?:<[^>]*>)?(?: \S+ for)?"
    r"|(?i:table|view)(?: (?i:if not exists))?) (?:self\.)?(\w++)(?! \*?\w+\()"
    r"|(?<![\w$])(?!(?:func|function|pub|async)\b)([\w$]++)(?:<[^(]*>|\[[^(]*\])? ?[(=:](?!:)"
)
_PREAMBLE = ("#", "//", "/*", "--", "@", "template")
_DECORATOR = ("@", "#[", "template")
_CLOSER = re.compile(r"[)\]}{]|(?:end|fi|done|esac|then|do|where)\b(?! ?[=(.,\w])")
_WIDEST = 300
_LONGEST_SIGNATURE = 80


class Statement(NamedTuple):
    """Comments from `start`, a first line or signature from `head`, and the rest from `body` to `end`."""

    start: int
    head: int
    body: int
    end: int
    defines: str = ""  # "class", "function" or nothing
    name: str = ""


class Outline:
    """Definitions come from a grammar where one parses the code, and from indentation otherwise."""

    def __init__(self, lines: list[str]) -> None:
        self._bare = [line.strip()[:_WIDEST] for line in lines]
        # None for a line that cannot start a statement: a blank one, or one inside a string or comment.
        self._indents = [
            _indent(line) if bare else None for line, bare in zip(lines, self._bare, strict=True)
        ]
        self._parsed: dict[int, Statement] = {}
        source = "\n".join(lines) + "\n"
        if root := _syntax_tree(source):
            self._read_tree(root)
        else:
            for row, line in enumerate(without_long_literals(source).split("\n")[: len(lines)]):
                if line.startswith("\0"):
                    self._indents[row] = None
        self._definitions = {row: found for row in range(len(lines)) if (found := self._definition_at(row))}
        self._definition_rows = list(self._definitions)

    def statements(self, start: int, end: int) -> Iterator[Statement]:
        """Divide lines `start` to `end` into their outermost statements."""
        plain_until = start  # comments up to here lead to no definition
        while start < end:
            head, row = self._skip_preamble(start, end) if start >= plain_until else (start, start)
            if row >= end or row not in self._definitions:
                plain_until = max(plain_until, row)
                head, row = start, min(self._next_start(start, end), end - 1)
            defines = self._definitions.get(row, "")
            if parsed := self._parsed.get(row):
                body, stop = parsed.body, self._next_start(parsed.end, end)
            else:
                body = self._signature_end(row) if defines else row + 1
                stop = self._statement_end(row, body, end)
            stop = min(stop, end)
            yield Statement(
                start, head, min(body, stop), stop, defines, self._name_at(row) if defines else ""
            )
            start = stop

    def names(self, start: int, end: int) -> list[str]:
        """The names that lines `start` to `end` define, at any depth."""
        rows = self._definition_rows
        return [self._name_at(row) for row in rows[bisect_left(rows, start) : bisect_left(rows, end)]]

    def _name_at(self, row: int) -> str:
        # A grammar may count annotations as part of a definition, and C may give its type a line.
        for bare in self._bare[row : row + 4]:
            if not bare.startswith(_DECORATOR) and (name := _NAME.search(bare)):
                return name[1] or name[2]
        return ""

    def _skip_preamble(self, start: int, end: int) -> tuple[int, int]:
        """Pass the comments and decorators at `start`. Return the first decorator's row, and the next."""
        head, row = None, self._next_start(start, end)
        while row < end and row not in self._definitions and self._bare[row].startswith(_PREAMBLE):
            if head is None and self._bare[row].startswith(_DECORATOR):
                head = row
            following = self._statement_end(row, row + 1, end)
            if not self._bare[following - 1] or self.names(row, following):
                break
            row = following
        return (row if head is None else head), row

    def _next_start(self, row: int, end: int) -> int:
        while row < end and self._indents[row] is None:
            row += 1
        return row

    def _statement_end(self, row: int, body: int, end: int) -> int:
        own = self._indents[row] or 0
        for later in range(body, end):
            indent = self._indents[later]
            if indent is None or indent > own or (indent == own and _CLOSER.match(self._bare[later])):
                continue
            if not self._is_aside(later, own, end):
                return later
        return end

    def _is_aside(self, row: int, own: int, end: int) -> bool:
        """Whether `row` is a directive, comment or label that was pulled left in the middle of a body."""
        for later in range(row, min(end, row + 8)):
            indent, bare = self._indents[later], self._bare[later]
            if indent is not None and indent > own:
                return later > row and not self._bare[row].startswith(("#define", "#[", "else", "try", "exc"))
            if indent is not None and not (bare.startswith(("#", "//")) or _is_label(bare)):
                break
        return False

    def _signature_end(self, row: int) -> int:
        depth = 0
        for later in range(row, min(len(self._bare), row + _LONGEST_SIGNATURE)):
            bare = self._bare[later]
            depth += bare.count("(") - bare.count(")")
            if depth <= 0 or bare.endswith(("{", "=> (")) or bare[:12].lower() == "create table":
                return later + 1 + (self._bare[later + 1 : later + 2] == ["{"])
        return row + 1

    def _definition_at(self, row: int) -> str:
        bare = self._bare[row]
        if self._indents[row] is None:
            return ""
        if parsed := self._parsed.get(row):
            return parsed.defines
        if _CLASS.match(bare):
            return "class"
        if _FUNCTION.match(bare):
            return "function"
        if _CALLABLE.match(bare) and not bare.endswith(";"):
            last = self._bare[self._signature_end(row) - 1]
            if last == "{" or (
                last.endswith("{") and ")" in last and "=>" not in last and "function" not in last
            ):
                return "function"
        return ""

    def _read_tree(self, root: "Node") -> None:
        pending = [root]
        while pending:
            node = pending.pop()
            first, last = node.start_point[0], node.end_point[0] - (node.end_point[1] == 0)
            if last <= first:
                continue
            if node.type in _LITERAL_NODES:
                self._indents[first + 1 : last + 1] = [None] * (last - first)
                continue
            defines = "function" if node.type in _FUNCTION_NODES else "class" * (node.type in _CLASS_NODES)
            if defines and (body := node.child_by_field_name("body")):
                self._parsed.setdefault(
                    first, Statement(first, first, _signature_end(node, body), last + 1, defines)
                )
            pending += node.named_children


def _signature_end(definition: "Node", body: "Node") -> int:
    colons = [child for child in definition.children if child.type == ":"]
    opener = colons[-1] if colons and body.type == "block" else body
    return opener.start_point[0] + 1


def _syntax_tree(source: str) -> "Node | None":
    if len(source) > _LARGEST_PARSED:
        return None
    languages = [language for language in language_scores(source) or () if language not in ("sql", "yaml")]
    return next(filter(None, (parse(to_bytes(source), language) for language in languages[:2])), None)


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def _is_label(bare: str) -> bool:
    return (
        bare.endswith(":")
        and bare[:-1].isidentifier()
        and bare not in ("else:", "try:", "except:", "finally:")
    )
