"""The type of each line of output, whichever tool printed it."""

import re
from collections.abc import Sequence
from enum import IntEnum, auto

from tersely.content._patterns.failures import (
    CHARACTERS_READ,
    FAILED_EXIT,
    MAY_SIGNAL,
    PASSED,
    sounds_like_trouble,
)

_OPENING = re.compile(r"\s*+(?:E |_[_ ]|--|==|\d+\) |\[ RUN|# Sub|rspec |Start +\d)")
_PASSED_LAST = re.compile(
    r"(?:\.\.\.?[ *]*(?:ok|OK|[Pp]assed|[Ss]kipped|ignored|expected failure)\b.{0,100}"
    r"| (?:PASSED|SKIPPED|XFAIL|XPASS)(?: \(.*\))?(?: +\[ *\d+%\])?)$"
)
_OTHER_VERDICT = re.compile(r"skip|ignored|xfail|xpass|expected failure|no test files|[○↓]", re.I)
_DIRECTIVE = re.compile(r"# (?:skip|todo)\b", re.I)
_STARTED = re.compile(r"\s*+(?:=== (?:RUN|CONT|NAME|PAUSE)|\[ RUN +\]|# Subtest:|Start +\d+:) +(.+)")
_FAILED = re.compile(
    r"\s*+(?:[✗✘✕✖×●❌⨯]|not ok \d*(?: -)?|(?:\[gw\d+\] \[ *\d+%\] |--- )?FAIL(?:ED)?:?|\[ +FAILED +\]"
    r"|\(fail\)|#  +Failed test"
    r"|Failed(?= \S+ \[)|rspec(?= \./)|ERROR:?(?= \w+ \([\w.]+\)| \S+::| \S+\.py(?: -|$)))\s++"
    r"(?!\(|\d+ (?:problem|test|of|error)|Console$|failing tests)(.+)"
    r"|_+ (.*[^\W_].*) _+$|\s*+---- (\S+) stdout ----"
    r"|(?:\[\w+\] +)?(?!Tests run)(\S+) .*<<< (?:FAILURE|ERROR)"
    r"|\s*+(?:test )?(\S.*?)(?:(?: \.\.\. |\.{4,})(?:FAILED|FAIL|ERROR|Failed)\b.{0,20}"
    r"|(?<!\.)\.++\*{3}(?!Skipped|.*Disabled)[A-Z].{0,60}"
    r"|(?<!BUILD) FAILED| (?:FAILED|ERROR) +\[ *\d+%\])$"
)
_NUMBERED = re.compile(r" {0,12}\d{1,3}\) (\S.*)")  # a failed test, but only where a summary counts some
_SUMMARY = re.compile(
    r"(?<![\w.:/#-])\d+ (?:tests? |examples?, \d+ )?(?:passed|failed|passing|failing|failures?"
    r"|problems?)\b(?! to)"
    r"|(?:^\W*|Found |with |, )\d+ errors?\b|^Ran \d+ tests?|^(?:FAILED|OK|FAIL|PASS)(?: \(|$)"
    r"|Tests run: \d|BUILD (?:FAIL|SUCCESS)|^Finished: [A-Z]+|^\s*test result: |^[ℹ#] (?:pass|fail) \d"
    r"|\b(?:Failures|Failed): +\d+[,.]"
)
_LEVEL = re.compile(
    r"\b(?:ERROR|ERR|FATAL|FAIL|FAILED|FAILURE|CRITICAL|CRIT|SEVERE|PANIC|EMERG|ALERT)\b(?![./=-]\w)"
    r"|[\[<](?i:error|crit|fatal|emerg|alert)[\]>]|(?i:level|severity)\W{1,3}(?i:error|fatal|critical)"
    r"|(?:^|[ ,:])(?:[Ee]rror|[Ff]atal|panic)(?:\[\w+\]| \w{1,3}\d+)?(?::(?!:\w)|  |,  )"
    r"|^\s*(?:[Ee]rror|npm error) \w"
    r"|^E(?:  |: |\d{4} )|\d [EF][ /]\w|\bERR_[A-Z]|: (?:command )?not found$|undefined reference"
)
_EXCEPTION = re.compile(
    r"(?<!except )\b(?:[A-Z]\w{0,60}(?:Error|Exception|Exit|Interrupt|Failure|DoesNotExist)"
    r"|^\s*(?:Error|Exception))"
    r"(?::(?!:)|$| \[)"
    r"|^\s*(?:panic|fatal error|Fatal Python error): |' (?:\(\d+\) )?panicked at |Segmentation fault"
    r"|Sanitizer: "
    r"|^E +assert "
)
_WARNING = re.compile(
    r"\bWARN(?:ING)?\b|[\[<](?i:warn(?:ing)?)[\]>]|[Ww]arning(?:\[\w+\])?[:,]|level=warn|\d W[ /]\w"
    r"|^(?:npm )?warn(?:ing)? "
)
_ADVICE = re.compile(
    r"^\W*+(?:\w++\W++){0,2}(?i:for (?:more|further) (?:info|details|help)|to see (?:the )?(?:full|more)"
    r"|re-?run .*(?:with|using) |Help \d\]|complete log of this run)"
)
# The source lines that a tool quotes, and what it draws under them. A group of exceptions has bars too.
_EXCERPT = re.compile(
    r"\s*+(?!\| [\w.]+(?:Error|Exception): )(?:[>❯] *)?\d*+ *[|│](?: |$)(?!.*[|│]$)|[\s^~|]*[\^~]$"
)
_FRAME = re.compile(
    r"\s++(?:at (?:[\w$<.\[/]|async )|\.\.\. \d+ (?:more|common)|from \S+:\d|[❯#] (?:\S+ )?\S+:\d+"
    r"|(?:#\d+ +|by )0x|\d+: (?:0x|<|\w+::))"
    r'|\s*+File "[^"]*", line \d'
    r"|\s*+\S+\.\w+:\d+(?::\d+)?(?: \+0x\w+|: ?|: in \S+|:in .*|: [A-Z]\w*(?:Error|Exception|Failed|Exit))?$"
    r"|#\d+ +(?:0x|/)"
)
_LIBRARY = re.compile(
    r"(?:site|dist)-packages|[/\\][Ll]ib[/\\](?:python\d|unittest|ruby)|<frozen |node_modules|node:"
    r"|<anonymous>\)?$"
    r"|/rustc/|\.cargo[/\\]registry|/src/(?:runtime|testing|internal|sync|reflect|net|os)/|/pkg/mod/"
    r"|_testmain\.go|/gems/"
    r"|at (?:java|javax|jdk|sun|kotlin|scala|junit|System|Microsoft|Xunit|NUnit)\."
    r"|at org\.(?:junit|apache\.maven|gradle|opentest4j|springframework|assertj|testng|hamcrest|codehaus)\."
    r"|/usr/(?:lib|include)/|\.\.\. \d+ |\(index \d+\)|^\s*\d+: "
)
_VALUE = re.compile(
    r"(?:E +|#  +|\s*+)(?:[-+](?![-+]{2}|$)|(?i:expected|received|actual|got|want(?:ed)?|left|right|but was"
    r"|obtained)\b[\w ]{0,20}:)"
    r"|.*\S (?:!==?|but (?:was|got)) \S"
)


class LineType(IntEnum):
    OTHER = auto()
    PASSED = auto()  # a test that passed or was skipped
    STARTED = auto()
    FAILED = auto()
    SUMMARY = auto()
    EXIT = auto()  # a command ended badly
    EXCEPTION = auto()
    ERROR = auto()
    TROUBLE = auto()  # words of failure, with no level to vouch for them
    WARNING = auto()
    ADVICE = auto()
    FRAME = auto()
    EXCERPT = auto()


TESTS = frozenset((LineType.PASSED, LineType.STARTED, LineType.FAILED))
PASSING_TESTS = "tests that did not fail"  # what a gap of them is said to hold
FAILURES = frozenset((LineType.EXIT, LineType.EXCEPTION, LineType.ERROR))


def line_types(lines: Sequence[str], shapes: Sequence[str]) -> list[LineType]:
    """`shapes` are the lines with every digit as 0. Most lines are settled by their shape alone."""
    first_looks = {shape: _first_look(shape) for shape in dict.fromkeys(shapes)}
    types: list[LineType] = []
    closely: dict[str, LineType] = {}
    for line, shape in zip(lines, shapes, strict=True):
        line_type = first_looks[shape]
        if line_type is None:
            key = line if _turns_on_digits(shape) else shape
            line_type = closely.get(key) or closely.setdefault(key, _line_type(_ends_of(line)))
        is_below_comment = bool(types) and lines[len(types) - 1].startswith("# ")
        if line_type is LineType.PASSED and is_below_comment and types[-1] is not LineType.SUMMARY:
            types[-1] = LineType.STARTED  # TAP's title for the tests below, such as "throws on bad input"
        types.append(line_type)
    if any(
        line_type is LineType.SUMMARY and sounds_like_trouble(line)
        for line, line_type in zip(lines, types, strict=True)
    ):
        types = [
            LineType.FAILED if _NUMBERED.match(line) else line_type
            for line, line_type in zip(lines, types, strict=True)
        ]
    return types


def verdict_of(line: str) -> str:
    """What sets a test that did not run, or was meant to fail, apart from one that passed."""
    line = line[:CHARACTERS_READ]
    start = PASSED.match(line)
    types = found[0] if (found := start or _PASSED_LAST.search(line)) else ""
    other = _OTHER_VERDICT.search(types) or (start and _DIRECTIVE.search(line))
    return other[0].lower() if other else ""


def title_of_test(line: str) -> str:
    """What a line that is PASSED, STARTED or FAILED says besides its verdict."""
    line = line[:CHARACTERS_READ]
    if found := _STARTED.match(line) or _FAILED.match(line) or _NUMBERED.match(line):
        return found[found.lastindex or 0]
    return line[passed.end() :] if (passed := PASSED.match(line)) else line


def is_own_frame(frame: str) -> bool:
    """Whether it is in the program's code, rather than a library's or the runtime's."""
    return _LIBRARY.search(frame) is None


def is_value(line: str) -> bool:
    """Whether it shows a value that a test compared."""
    return _VALUE.match(line, 0, 200) is not None


_COUNTS = re.compile(r"0 (?:err|fail|prob)|(?:rrors?|ail\w{0,4}|ost)\W{1,3}0|xit|non-zero|eturn|rc", re.I)


def _turns_on_digits(shape: str) -> bool:
    return _COUNTS.search(shape) is not None


def _ends_of(line: str) -> str:
    """A verdict may follow a very long name."""
    return line if len(line) <= CHARACTERS_READ else line[: CHARACTERS_READ - 40] + line[-40:]


def _first_look(shape: str) -> LineType | None:
    if _FRAME.match(shape):
        return LineType.FRAME
    if _EXCERPT.match(shape):
        return LineType.EXCERPT
    return None if MAY_SIGNAL.search(shape.lower()) or _OPENING.match(shape) else LineType.OTHER


def _line_type(line: str) -> LineType:
    if PASSED.match(line):
        return LineType.PASSED
    if _STARTED.match(line):
        return LineType.STARTED
    if _FAILED.match(line):
        return LineType.FAILED
    for pattern, line_type in (
        (_PASSED_LAST, LineType.PASSED),
        (_ADVICE, LineType.ADVICE),
        (_EXCEPTION, LineType.EXCEPTION),
        (FAILED_EXIT, LineType.EXIT),
        (_SUMMARY, LineType.SUMMARY),
        (_LEVEL, LineType.ERROR),
        (_WARNING, LineType.WARNING),
    ):
        if pattern.search(line):
            return line_type
    return LineType.TROUBLE if sounds_like_trouble(line) else LineType.OTHER
