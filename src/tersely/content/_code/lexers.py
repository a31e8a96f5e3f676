"""Comments and literals in C, C++, CSS and SQL, whose grammars reject real files for macros and dialects.

Each pattern takes an unclosed comment or string as far as it goes, so that no text is searched twice.
"""

import re
from collections.abc import Callable

from tersely.content._code.scan import Scan, Span, outside, scan_tree

_SPLICE = re.compile(rb"\\[ \t]*\r?\n")
_C_TOKEN = re.compile(
    rb"""
    (?P<comment> //(?:\\[ \t]*\r?\n|[^\r\n])*+(?!\r[^\n]) | /\*.*?\*/ )
  | (?P<literal>
        (?:include(?:_next)?|import|embed|__has_include\ ?\()[ \t]*<[^<>\n]*>
      | (?:u8|[uUL])?R"(?P<tag>[^\s()\\"]{0,16})\((?:.*?\)(?P=tag)"|.*)
      | "(?:\\\r\n|\\.|[^"\\\n])*+" | '(?:\\\r\n|\\.|[^'\\\n])*+'
      | ["'](?:\\\r?\n|(?!/\*)[^\r\n])*+(?!/\*)  # a lone quote, as in `#error can't`, runs to the line's end
    )
  | \d(?:'?\w|\.)*+ | \w++
  | (?P<unsure> /[/*] | ["'`] )
    """,
    re.VERBOSE | re.DOTALL,
)
# A comment's delimiter spliced across two lines, or a backslash written as a trigraph.
_C_DISGUISE = re.compile(rb"""(?:/\\\r?\n[/*]|\*\\\r?\n/|\?\?/["'\r\n])""")

_CSS_TOKEN = re.compile(
    rb"""
    (?P<comment> (?<![^\s{};])/\*(?:(?!\*/).)*+\*/ | /\*(?:(?!\*/).)*+\*/(?![^\s{};]) )
  | (?P<literal>
        /\*(?:(?!\*/).)*+\*/  # between two tokens, where a space in its place would part a selector
      | "(?:\\\r\n|\\.|[^"\\\n])*+" | '(?:\\\r\n|\\.|[^'\\\n])*+'
      | url\((?!\s*+["'])(?:\\.|[^)\\])*+\)? | \\[0-9a-f]{1,6}[ \t]? | \\[^\r\n]
    )
  | (?P<unsure> /[/*] | ["'`] )  # Sass and Less have line comments
    """,
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)

_SQL_TOKEN = re.compile(
    rb"""
    (?P<comment>
        (?:--(?![^\s-])|(?<![^\s;,])--(?![\d(]))[^\r\n]*+  # in MySQL, `5--1` is a sum
      | /\*(?:(?!/\*|\*/).)*+\*/  # dialects differ on whether comments nest
    )
  | (?P<literal>
        e'(?:\\.|''|[^'\\])*+'
      | '(?:\\[^']|[^'\\])*+' | "(?:\\[^"]|[^"\\])*+"  # and on whether a backslash escapes a quote
      | `[^`]*+` | \[[^\[\]\n'"]*+\] | (?P<tag>\$(?:[a-z_]\w*+)?\$).*?(?P=tag)
      | from\s+stdin\b[^;]{0,200};(?:.*?\n\\\.|.*)  # the rows of a dump
      | \\[a-z!][^\r\n]*+  # a psql command
      | (?:\#|//)[ \t](?:'[^'\n]*+'|"[^"\n]*+"|(?!/\*)[^'"`\r\n])*+(?![^\r\n])  # a comment or an operator
    )
  | (?P<unsure> -- | /\* | (?:\#|//)[ \t] | n?q' | ["'`] | \$(?:[a-z_]\w*+)?\$ | delimiter\ +\$ )
  | \w[\w$]*+
    """,
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)


def scan(source: bytes, language: str) -> Scan | None:
    """Find the comments and literals, or return None where there is any doubt about them."""
    if language in ("c", "cpp"):
        return None if _C_DISGUISE.search(source) else _lex(source, _C_TOKEN, _logical_lines)
    if language == "php" and b"__halt_compiler" in source.lower():
        return None  # what follows it is data, which the grammar reads as code
    if language == "css":
        return _lex(source, _CSS_TOKEN, lambda code: b" ".join(code.split()))
    if language == "sql":
        return _lex(source, _SQL_TOKEN, _sql_shape)
    return scan_tree(source, language)


def _lex(source: bytes, tokens: re.Pattern[bytes], shape: Callable[[bytes], bytes]) -> Scan | None:
    comments: list[Span] = []
    literals: list[Span] = []
    for token in tokens.finditer(source):
        if token.lastgroup == "unsure":
            return None
        if token.lastgroup:
            (comments if token.lastgroup == "comment" else literals).append(token.span())
    return Scan(comments, literals, shape(b" ".join(outside(source, comments))))


def _logical_lines(code: bytes) -> bytes:
    """The preprocessor cares where lines end, and whether there is space between two tokens."""
    lines = (b" ".join(line.split()) for line in _SPLICE.sub(b"", code).split(b"\n"))
    return b"\n".join(filter(None, lines))


def _sql_shape(code: bytes) -> bytes:
    tree = scan_tree(code, "sql")
    return tree.shape if tree else b" ".join(code.split())
