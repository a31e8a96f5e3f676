"""What a line of output says, whichever tool printed it."""

import re
from collections.abc import Sequence
from enum import IntEnum, auto

from tersely.content._cutting.signals.frames import is_frame
from tersely.content._patterns.failures import CHARACTERS_READ, MAY_SIGNAL, PASSED, sounds_like_trouble

_OPENING = re.compile(r"\s*+(?:E |__|--|==|\d+\) |\[ RUN|# Sub|rspec |Start +\d)")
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
    r"|_{2,} (.*\w.*) _{2,}$|\s*+---- (\S+) stdout ----"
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
_EXIT = re.compile(
    r"(?i:exit(?:ed|ing)?(?: with)?(?: exit)?(?: code| status| value)|exited with"
    r"|non-zero (?:exit )?code):? \(?-?[1-9]"
    r"|\*\*\* .*Error \d|marked build as failure"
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


class Signal(IntEnum):
    NONE = auto()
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


TESTS = frozenset((Signal.PASSED, Signal.STARTED, Signal.FAILED))
FAILURES = frozenset((Signal.EXIT, Signal.EXCEPTION, Signal.ERROR))


def signals(lines: Sequence[str], shapes: Sequence[str]) -> list[Signal]:
    """`shapes` are the lines with every digit as 0. Most lines are settled by their shape alone."""
    first_looks = {shape: _first_look(shape) for shape in dict.fromkeys(shapes)}
    said = []
    closely: dict[str, Signal] = {}
    for line, shape in zip(lines, shapes, strict=True):
        signal = first_looks[shape]
        if signal is None:
            key = line if _turns_on_digits(shape) else shape
            signal = closely.get(key) or closely.setdefault(key, _signal(line[:CHARACTERS_READ]))
        said.append(signal)
    if any(
        signal is Signal.SUMMARY and sounds_like_trouble(line)
        for line, signal in zip(lines, said, strict=True)
    ):
        said = [
            Signal.FAILED if _NUMBERED.match(line) else signal
            for line, signal in zip(lines, said, strict=True)
        ]
    return said


def verdict_of(line: str) -> str:
    """What sets a test that did not run, or was meant to fail, apart from one that passed."""
    line = line[:CHARACTERS_READ]
    start = PASSED.match(line)
    said = found[0] if (found := start or _PASSED_LAST.search(line)) else ""
    other = _OTHER_VERDICT.search(said) or (start and _DIRECTIVE.search(line))
    return other[0].lower() if other else ""


def title_of_test(line: str) -> str:
    """What a line that is PASSED, STARTED or FAILED says besides its verdict."""
    line = line[:CHARACTERS_READ]
    if found := _STARTED.match(line) or _FAILED.match(line) or _NUMBERED.match(line):
        return found[found.lastindex or 0]
    return line[passed.end() :] if (passed := PASSED.match(line)) else line


_COUNTS = re.compile(r"0 (?:err|fail|prob)|(?:rrors?|ail\w{0,4}|ost)\W{1,3}0|xit|non-zero", re.I)


def _turns_on_digits(shape: str) -> bool:
    return _COUNTS.search(shape) is not None


def _first_look(shape: str) -> Signal | None:
    if is_frame(shape):
        return Signal.FRAME
    if _EXCERPT.match(shape):
        return Signal.EXCERPT
    return None if MAY_SIGNAL.search(shape.lower()) or _OPENING.match(shape) else Signal.NONE


def _signal(line: str) -> Signal:
    if PASSED.match(line):
        return Signal.PASSED
    if _STARTED.match(line):
        return Signal.STARTED
    if _FAILED.match(line):
        return Signal.FAILED
    for pattern, signal in (
        (_PASSED_LAST, Signal.PASSED),
        (_ADVICE, Signal.ADVICE),
        (_EXCEPTION, Signal.EXCEPTION),
        (_EXIT, Signal.EXIT),
        (_SUMMARY, Signal.SUMMARY),
        (_LEVEL, Signal.ERROR),
        (_WARNING, Signal.WARNING),
    ):
        if pattern.search(line):
            return signal
    return Signal.TROUBLE if sounds_like_trouble(line) else Signal.NONE
