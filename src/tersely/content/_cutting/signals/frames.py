"""The frames of a stack, in any runtime's layout."""

import re

_FRAME = re.compile(
    r"\s++(?:at (?:[\w$<.\[/]|async )|\.\.\. \d+ (?:more|common)|from \S+:\d|[❯#] (?:\S+ )?\S+:\d+"
    r"|(?:#\d+ +|by )0x|\d+: (?:0x|<|\w+::))"
    r'|\s*+File "[^"]*", line \d'
    r"|\s*+\S+\.\w+:\d+(?::\d+)?(?: \+0x\w+|: ?|: in \S+|:in .*|: [A-Z]\w*(?:Error|Exception|Failed|Exit))?$"
    r"|#\d+ +(?:0x|/)"
)
_INNERMOST_LAST = re.compile(r'\s*File "|\S+\.py:\d+:')
_LIBRARY = re.compile(
    r"(?:site|dist)-packages|[/\\][Ll]ib[/\\](?:python\d|unittest|ruby)|<frozen |node_modules|node:"
    r"|<anonymous>\)?$"
    r"|/rustc/|\.cargo[/\\]registry|/src/(?:runtime|testing|internal|sync|reflect|net|os)/|/pkg/mod/"
    r"|_testmain\.go|/gems/"
    r"|at (?:java|javax|jdk|sun|kotlin|scala|junit|System|Microsoft|Xunit|NUnit)\."
    r"|at org\.(?:junit|apache\.maven|gradle|opentest4j|springframework|assertj|testng|hamcrest|codehaus)\."
    r"|/usr/(?:lib|include)/|\.\.\. \d+ |\(index \d+\)|^\s*\d+: "
)
_PLACE_ONLY = re.compile(r"\t\S+:\d+(?: \+0x\w+)?$|\s{8,}at \S+:\d+(?::\d+)?$")
_CALL = re.compile(r"\s*\d+: |\S.*\)$|created by ")


def is_frame(line: str) -> bool:
    return _FRAME.match(line) is not None


def is_innermost_last(frame: str) -> bool:
    return _INNERMOST_LAST.match(frame) is not None


def is_own(frame: str) -> bool:
    """Whether it is in the program's code, rather than a library's or the runtime's."""
    return _LIBRARY.search(frame) is None


def is_named_by(frame: str, above: str) -> bool:
    """Go and Rust give the function on one line, and its place on the next."""
    return bool(_PLACE_ONLY.match(frame) and _CALL.match(above))
