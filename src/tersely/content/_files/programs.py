"""Which files a short program prints, in any language: a file's text is followed from name to name."""

import re
from collections.abc import Iterator

from tersely.content._files.names import ANY_FILE, may_be_path

# One that is never closed ends where it must, so that the search does not start again inside it.
_STRING = re.compile(r""""((?:[^"\\\n]|\\.)*+)"?|'((?:[^'\\\n]|\\.)*+)'?|`([^`]*+)`?""")
_FILLED_IN = re.compile(r"\{[^{}]*+\}|\$\w+")
_READ_HINTS = ("open", "read", "Read", "file_get", "getline", "fileinput")
_READS = re.compile(
    r"\b(?:open|read_?(?:all_?)?(?:text_?)?(?:text|bytes|lines|file)(?:sync)?|(?:file|io)\.read|createReadStream"
    r"|file_get_contents|getlines?|fileinput\.input) ?\(",
    re.IGNORECASE,
)
_PRINTS = re.compile(r"\b(?:print(?:f|ln)?|puts|echo|console|stdout|display)\b", re.IGNORECASE)
# What these make of a text is no longer its lines.
_DIGESTS = re.compile(r"(?:(?:\b|_)(?:loads?|load_all|parse|len|count|findall)|[rR]eader)\(")
# Any other function that is given a text returns something else, as a database does for a query.
_PASSES_ON = re.compile(
    r"|p?print\w*|puts|echo|log|write\w*|display|show|text|str|string|repr|format|join|(?:de|in)dent|sub|replace"
    r"|search|list|enumerate|zip|sorted|reversed|i?slice|next|iter|for|in|of|if|while|await",
    re.IGNORECASE,
)
_BRACKET = re.compile(r"(?<!\w)(\w*+)\(|\(|\)")
_WITH = re.compile(r"\bas \w++:")
_WRITES = re.compile(r"""(?:, ?|mode ?= ?)["'][wax][bt+]?["']|(?<!stdout)\.write""")
_NAME = re.compile(r"(?<![\w.])[A-Za-z_]\w*+(?![\"'])")
_BOUND = re.compile(r"(?<![\w.])(\w++)\)?(?: *+\+?=(?!=)| (?:in|of) )|\bas (\w+)")
_STATEMENT = re.compile(r"(?:[^;\n(\[,]|[(\[,]\s*+)++")


def strings_in(program: str) -> Iterator[str]:
    for found in _STRING.finditer(program):
        yield found[found.lastindex or 0].replace("\\n", "\n").replace('\\"', '"').replace("\\'", "'")


def prints_its_input(program: str) -> bool:
    return "stdin" in program and bool(_PRINTS.search(program)) and not _DIGESTS.search(program)


def files_printed(program: str) -> list[str]:
    if not any(hint in program for hint in _READ_HINTS):
        return []
    holders: set[str] = set()  # the variables with a file's text
    opened: list[str] = []
    statements = _STATEMENT.findall(_WITH.sub("\\g<0>\n", program).strip())
    for number, statement in enumerate(statements, 1):
        code = _STRING.sub(_without_words, statement)
        kept = _without_arguments(code)
        reads = _READS.search(kept)
        has_text = bool(reads) or (bool(holders) and not holders.isdisjoint(_NAME.findall(kept)))
        has_text = has_text and not _DIGESTS.search(code) and not _WRITES.search(statement)
        bound = {one or other for one, other in _BOUND.findall(code)} if has_text or holders else set()
        if not has_text:
            holders -= bound
            continue
        opened += filter(may_be_path, strings_in(statement)) if reads else ()
        # A notebook shows the value of its last statement.
        if _PRINTS.search(code) or (number == len(statements) and not bound):
            return opened or list(filter(may_be_path, strings_in(program))) or [ANY_FILE]
        holders |= bound
    return []


def _without_arguments(code: str) -> str:
    """Leave out what is given to a function that does not pass it on."""
    calls = [("", [""])]
    index = 0
    for bracket in _BRACKET.finditer(code):
        calls[-1][1].append(code[index : bracket.start()])
        index = bracket.end()
        if bracket[0] != ")":
            calls.append((bracket[1] or "", [bracket[0]]))
        elif calls[1:]:
            name, parts = calls.pop()
            calls[-1][1].append("".join(parts if _PASSES_ON.fullmatch(name) else parts[:1]) + ")")
    return "".join(part for _, parts in calls for part in parts) + code[index:]


def _without_words(string: re.Match[str]) -> str:
    return f'" {" ".join(_FILLED_IN.findall(string[0]))} "'
