"""Words of failure, and exit codes."""

import re

from tersely.content._patterns.timestamps import is_timed

PASSED = re.compile(
    r"\s*+(?:[✓✔√✅○↓] |ok(?: \d|\s+\S+\s+[\d(])|(?:\[gw\d+\] \[ *\d+%\] |--- )?(?:PASS|SKIP|XFAIL"
    r"|XPASS)(?:P?ED)?:? "
    r"|\[ +(?:OK|SKIPPED) +\]|\((?:pass|skip)\) |Passed \S+ \[|\?\s.*\[no test files\])"
)


def says_passed(line: str) -> bool:
    return PASSED.match(line) is not None


CHARACTERS_READ = 500
# A quick first look at the lower-cased line. Only lines that pass are read closely.
MAY_SIGNAL = re.compile(
    r"e(?:rr|x(?:ception|it|pect)|merg)|fa(?:il|tal|ult)|pa(?:nic|ss)|warn|c(?:rit|annot|orrupt|onflict)"
    r"|s(?:ever|kip|ucce)|a(?:lert|ssert|bort)|n(?:ot |'t|o s|o test)|u(?:nable|ndefined|nhealthy)"
    r"|denied|refused"
    r"|time(?:d? out|out)|invalid|kill|m(?:is[sm]|emory)|problem|ran \d|[✗✘✕✖×●❌⨯✓✔√✅○↓]| [ewf][ /]|ok"
    r"|ignored|lost|\*\*\*"
)
_TROUBLE = re.compile(
    r"(?<![\w/.-])(?:errors?|fail(?:s|ed|ure|ures|ing)?|fatal|exceptions?"
    r"|cannot|can't|could not|couldn't|unable to|did not|does not exist|mismatch(?:ed)?|unhealthy|conflict"
    r"|denied|refused|timed out|invalid|not found|abort(?:ed|ing)?|killed|segmentation fault|panicked|no such"
    r"|lost|no space|out of memory|corrupt(?:ed)?|unexpected(?:ly)?|assertion|no \w+ found)(?![\w/-]|\.\w)"
)
_NO_TROUBLE = re.compile(
    r"\b(?:0|no|without) (?:errors?|fail\w*|problems?)"
    r"|(?:errors?|fail\w{0,4}|lost)[\"':= ]{1,3}(?:0|false|null)\b"
)


def sounds_like_trouble(text: str) -> bool:
    lowered = text[:CHARACTERS_READ].lower()
    return _TROUBLE.search(_NO_TROUBLE.sub("", lowered)) is not None if MAY_SIGNAL.search(lowered) else False


# A status may be glued to other words, as in CrashLoopBackOff or payment_failed.
_FAILED_STATE = re.compile(
    r"error|(?<![a-z])err(?!a)|fail|fatal|crit(?:ical|\b)|crash|denied|timed?.?out|unhealthy|warn(?!er)"
    r"|offline|outage|degraded|unavailable|killed|refused|exit(?:ed)? \(?[1-9]"
    r"|^(?:down|dead|exited)$|^[45]\d\d$",
    re.I,
)
_LONGEST_STATE = 40


def is_failed_state(value: str) -> bool:
    """For the value of a field such as a status."""
    return len(value) < _LONGEST_STATE and _FAILED_STATE.search(value) is not None


_LEVEL = re.compile(
    r"\b(?:(?P<error>ERROR|ERR|FATAL|SEVERE|CRITICAL|CRIT|PANIC|EMERG|ALERT)|TRACE|DEBUG|INFO|NOTICE|WARN(?:ING)?)\b"
    r"|(?:\[|level=)(?:(?P<lower>error|fatal|crit|critical|emerg|alert)|trace|debug|info|notice|warn(?:ing)?)\b"
    r"|(?<=\d )(?:(?P<letter>[EF])|[VDIW])(?= \w++ *+:)"
)


def log_level(line: str) -> str:
    """ "error", "other", or empty for a line that names no level."""
    found = _LEVEL.search(line, 0, CHARACTERS_READ)
    return "" if not found else "error" if found.lastgroup else "other"


_EXIT = (
    r"(?i:\bexit(?:ed|ing)?(?: with)?(?:[ _]exit)?[ _]?(?:code|status|value)|\bexited with"
    r"|non-zero (?:exit )?code|\breturn[ _]?code|^\W?(?:exit|rc))[\"':=> (]{1,3}"
)
EXIT_STATUS = re.compile(rf"{_EXIT}-?\d|\*\*\* .*Error \d|^(?:Killed|Terminated|Segmentation fault)\b", re.M)
FAILED_EXIT = re.compile(rf"{_EXIT}-?[1-9]|\*\*\* .*Error \d|marked build as failure")
_ERROR_MESSAGE = re.compile(
    r"^(?:[\w./-]{1,40}:? ){0,2}(?:[Ff]atal|[Ee]rror|ERROR|panic)(?:\[\w+\])?: +\S"
    r"|^(?:[\w.]+(?:Error|Exception)(?: \[\w+\])?: +\S|Exception in thread |thread '.* panicked at )",
    re.M,
)


def is_error_message(text: str) -> bool:
    """Whether a program says so itself, by a level, label or exception. Words of failure are not enough."""
    return _ERROR_MESSAGE.search(text, 0, CHARACTERS_READ) is not None or (
        is_timed(text) and log_level(text) == "error"
    )
