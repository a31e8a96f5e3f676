"""Which files a shell command prints the lines of."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

_PRINTERS = frozenset(
    ("cat", "tac", "nl", "head", "tail", "less", "more", "bat", "batcat", "type", "get-content", "gc")
)
_SCRIPTED = frozenset(("sed", "awk", "gawk"))  # their first argument is a program
# After these in a pipeline, the lines are still the file's own.
_FILTERS = _PRINTERS | _SCRIPTED | {"grep", "egrep", "rg", "tee", "sort", "uniq", "select-object"}
_TAKE_A_VALUE = {"head": ("-n", "-c"), "tail": ("-n", "-c"), "sed": ("-e", "-f"), "awk": ("-F", "-v", "-f")}
_SHELLS = frozenset(("sh", "bash", "zsh", "dash", "ksh", "fish", "pwsh", "powershell", "cmd"))
# These run the command that follows them, here or elsewhere.
_RUNNERS = frozenset(
    "sudo env time timeout nice command exec xargs find docker podman kubectl ssh tersely uv poetry npx "  # noqa: SIM905
    "do then else if while !".split()
)
_MIGHT_READ = re.compile(
    rf"(?<![\w.-])(?:{'|'.join(sorted(_PRINTERS | _SCRIPTED))}|show|cat-file|grep)(?![\w-])", re.IGNORECASE
)
_HERE_DOCUMENT = re.compile(r"""(<<-? *['"]?(\w+)[^\n]*+)(?:.*?\n[ \t]*+\2(?=\n|$)|.*)""", re.DOTALL)
_TOKEN = re.compile(
    r"""\#[^\n]*+|(?P<end>&&|\|\||[;\n(){}](?<!\{(?=\}))|&(?!>))|(?P<pipe>\|&?)|(?P<redirect>[0-9&]?>>?&?|<<?-?)"""
    r"""|(?P<word>(?:"(?:[^"\\]|\\.)*+"?|'[^']*+'?|\$\([^()]*+\)|\$?\{[^\s{}]*+\}|\\.|[^\s;&|()<>{}"'])++)""",
    re.DOTALL,
)
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"?|\'([^\']*+)\'?', re.DOTALL)
_ASSIGNMENT = re.compile(r"\w+=")
_COUNT = re.compile(r"(?:[-+]?\d+\w?|[+;]|\\;)$")
_UNKNOWN_FILE = "*.*"  # a name that only the shell knows, and that may be any file's
_MOST_NESTED_SHELLS = 3


def files_read(command: str | Sequence[str], nesting: int = 0) -> list[str]:
    """`command` is a line for a shell, or the words of one program."""
    if not isinstance(command, str):
        return _printed_by(list(command), nesting)
    if nesting > _MOST_NESTED_SHELLS or not _MIGHT_READ.search(command):
        return []
    found: list[str] = []
    for pipeline in _pipelines(_HERE_DOCUMENT.sub(r"\1", command) if "<<" in command else command):
        shown = _printed_by(pipeline[0], nesting)
        for words in pipeline[1:]:
            shown = shown if words and _name(words[0]) in _FILTERS else _printed_by(words, nesting)
        found += shown
    return found


def _pipelines(line: str) -> Iterator[list[list[str]]]:
    """The words of each command of each pipeline whose output is not sent to a file."""
    pipeline: list[list[str]] = [[]]
    redirect, is_shown = "", True
    for token in _TOKEN.finditer(line.replace("\\\n", " ") + "\n"):
        if token["end"]:
            yield from [pipeline] * is_shown
            pipeline, is_shown = [[]], True
        elif token["pipe"]:
            pipeline.append([])
        elif redirect in (">", ">>", "1>", "&>"):
            is_shown = False
        elif token["word"] and redirect in ("", "<"):
            pipeline[-1].append(_QUOTED.sub(_unquoted, token["word"]))
        redirect = token["redirect"] or ""


def _unquoted(quoted: re.Match[str]) -> str:
    return quoted[2] if quoted[1] is None else quoted[1].replace('\\"', '"')


def _name(program: str) -> str:
    return program.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe").removeprefix("!")


def _printed_by(words: list[str], nesting: int) -> list[str]:
    start = next((at for at, word in enumerate(words) if not _ASSIGNMENT.match(word)), len(words))
    if not words[start:]:
        return []
    program, arguments = _name(words[start]), words[start + 1 :]
    if program in _SHELLS:
        return files_read(arguments[-1], nesting + 1) if arguments else []
    if program in _RUNNERS:
        return _printed_through(program, arguments, nesting)
    if program == "git":
        return [word.partition(":")[2] for word in arguments if ":" in word[:-1] and _is_git_show(arguments)]
    if program == "grep":  # only where it selects every line, to number them
        operands = [word for word in arguments if not word.startswith("-")]
        return operands[1:] if operands[:1] in ([""], ["."], ["^"]) else []
    operands = [
        word
        for before, word in pairwise(["", *arguments])
        if not (word.startswith("-") or _COUNT.match(word) or (before in _TAKE_A_VALUE.get(program, ())))
    ]
    if program in _SCRIPTED:
        edits = any(word.startswith(("-i", "--in-place")) for word in arguments)
        has_program_option = "-e" in arguments or "-f" in arguments
        operands = [] if edits else operands[0 if has_program_option else 1 :]
    elif program not in _PRINTERS:
        return []
    return [
        _UNKNOWN_FILE if "{}" in word or (word[0:1] == "$" and "." not in word) else word for word in operands
    ]


def _printed_through(runner: str, arguments: list[str], nesting: int) -> list[str]:
    readers = _PRINTERS | _SCRIPTED | _SHELLS | {"git"}
    for at, word in enumerate(arguments):
        if _name(word) in readers:
            found = _printed_by(arguments[at:], nesting)
            return found or [_UNKNOWN_FILE] * (runner == "xargs" and _name(word) in _PRINTERS)
    return files_read(arguments[-1], nesting + 1) if runner == "ssh" and arguments else []


def _is_git_show(arguments: list[str]) -> bool:
    is_shown = "show" in arguments or "cat-file" in arguments
    return is_shown and not any(word.startswith(("--format", "--pretty")) for word in arguments)
