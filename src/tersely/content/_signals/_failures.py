"""What a line of output says about a failure, whichever tool printed it."""

import re
from collections.abc import Sequence
from enum import Enum, auto

# A quick first look at the lower-cased line. Only lines that pass are read closely.
_SUSPECT = re.compile(
    r"err|fail|fatal|panic|exception|warn|crit|sever|emerg|alert|assert|traceback"
    r"|not |n't|cannot|unable|denied"
    r"|refused|timed? ?out|invalid|abort|kill|fault|no such|no space|out of mem|corrupt|unexpected|pass"
    r"|[✗✘✕✖×●]| [ewf][ /]|^e |ran \d|exit|deprecat|succe|^ok"
)
_LEVEL = re.compile(
    r"\b(?:ERROR|ERR|FATAL|FAIL|FAILED|FAILURE|CRITICAL|CRIT|SEVERE|PANIC|EMERG|ALERT)\b(?![./=-]\w)"
    r"|[\[<](?i:error|crit|fatal|emerg|alert)[\]>]|(?i:level|severity)\W{1,3}(?i:error|fatal|critical)"
    r"|(?:^|[ ,])(?:[Ee]rror|[Ff]atal|panic)(?:\[\w+\]| \w{1,3}\d+)?(?::|  |,  )"
    r"|^E  |\d [EF][ /]\w|^\s*(?:not ok |[✗✘✕✖×●] )"
)
_EXCEPTION = re.compile(r"\b[A-Z]\w{0,60}(?:Error|Exception|Exit|Interrupt|Failure|DoesNotExist)(?::|$| \[)")
_FAILED_TEST = re.compile(
    r"^(?:FAIL|ERROR|FAILED):? +\S+(?: \(| - |$)|--- FAIL: |<<< (?:FAILURE|ERROR)"
    r"|^_{2,} .+ _{2,}$|^\s*(?:not ok |[✗✘✕✖×●] )"
    r"|^test \S+ \.\.\. FAILED|^---- \S+ stdout ----"
)
_TROUBLE = re.compile(
    r"(?<![\w/.-])(?:errors?|fail(?:s|ed|ure|ures|ing)?|fatal|exceptions?"
    r"|cannot|can't|could not|couldn't|unable to"
    r"|denied|refused|timed out|invalid|not found|abort(?:ed|ing)?|killed|segmentation fault|panicked|no such"
    r"|no space|out of memory|corrupt(?:ed)?|unexpected(?:ly)?|assertion)(?![\w/-]|\.\w)"
)
_NO_TROUBLE = re.compile(
    r"\b(?:0|no|without) (?:errors?|fail\w*)|(?:errors?|fail\w{0,4})\W{1,3}(?:0|false|null)\b"
)
_WARNING = re.compile(
    r"\bWARN(?:ING)?\b|[\[<](?i:warn(?:ing)?)[\]>]|[Ww]arning(?:\[\w+\])?[:,]|level=warn|\d W[ /]\w"
)
_SUMMARY = re.compile(
    r"\b\d+ (?:tests? )?(?:passed|failed|errors?|passing|failing)\b|^Ran \d+ tests?|^(?:FAILED|OK)(?: \(|$)"
    r"|Tests run: \d|BUILD (?:FAIL|SUCCESS)|^Finished: [A-Z]+|exit (?:code|status):? \d|^test result: "
    r"|^[ℹ#] (?:pass|fail) \d"
)
_FRAME = re.compile(r'\s+(?:at [\w$<.]|File "|\.\.\. \d+ more|from \S+:\d)')


class Signal(Enum):
    NONE = auto()
    SUMMARY = auto()
    FAILED_TEST = auto()
    EXCEPTION = auto()
    ERROR = auto()
    TROUBLE = auto()
    WARNING = auto()
    FRAME = auto()


def signals(lines: Sequence[str]) -> list[Signal]:
    known = {line: _signal(line[:500]) for line in dict.fromkeys(lines)}
    return [known[line] for line in lines]


def sounds_like_trouble(text: str) -> bool:
    lowered = text[:500].lower()
    return _TROUBLE.search(_NO_TROUBLE.sub("", lowered)) is not None if _SUSPECT.search(lowered) else False


def _signal(line: str) -> Signal:
    if _FRAME.match(line):
        return Signal.FRAME
    if not _SUSPECT.search(line.lower()) and not line.startswith("__"):
        return Signal.NONE
    for pattern, signal in (
        (_FAILED_TEST, Signal.FAILED_TEST),
        (_SUMMARY, Signal.SUMMARY),
        (_EXCEPTION, Signal.EXCEPTION),
        (_LEVEL, Signal.ERROR),
        (_WARNING, Signal.WARNING),
    ):
        if pattern.search(line):
            return signal
    return Signal.TROUBLE if sounds_like_trouble(line) else Signal.NONE
