"""Which files a shell command prints the lines of.

A read that is missed breaks the model's next edit, and a false one only costs a saving. So any program may
run a command that it is given, and any filter keeps a file's lines, unless it is known to do otherwise.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from tersely.content._files._programs import files_printed, prints_its_input, strings_in
from tersely.content._files._shell import Command, pipelines
from tersely.content._files._uses import ANY_FILE, Read, may_be_path, names_one_file


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_PRINTERS = _set("cat tac nl head tail bat batcat get-content")
# These print files too, but are also words of prose and code.
_WORDY = _set("less more type gc cut sort uniq fold expand unexpand pr column iconv strings")
_SCRIPTED = _set("sed awk gawk mawk")  # their first argument is a program
_SEARCHERS = _set("grep egrep fgrep rg ag ack findstr")
_READERS = _PRINTERS | _WORDY | _SCRIPTED | _SEARCHERS
_SHELLS = _set("sh bash zsh dash ksh fish pwsh powershell cmd ssh su")
_REWRITERS = _SHELLS | _set(
    """jq yq gojq xq xmllint mlr convertfrom-json wc md5sum sha1sum sha256sum base64 xxd od hexdump xargs diff
    patch python node psql mysql sqlite duckdb kubectl curl"""
)
_RUN_NOTHING = _set("echo printf for which man curl wget ls tee")
_TAKE_A_VALUE = {
    **dict.fromkeys(("head", "tail"), _set("-n -c --lines --bytes")),
    **dict.fromkeys(_SCRIPTED, _set("-e -f -F -v")),
    **dict.fromkeys(
        _SEARCHERS, _set("-e -f -A -B -C -m -g -t --glob --type --context --max-count --include --exclude")
    ),
    "sort": _set("-k -t"),
    "cut": _set("-b -c -d -f"),
    "column": _set("-s"),
    "iconv": _set("-f -t"),
    "nl": _set("-b -n -s"),
}
_NUMBERS_LINES = {
    **dict.fromkeys(("cat", "pr"), r"-[a-zA-Z]*[nb]|--number"),
    **dict.fromkeys(_SCRIPTED, r"(?s:.*)print[^;{}]{0,80}(?:NR|\$\.)"),
    **dict.fromkeys(_SEARCHERS, r"-[a-zA-Z]*n|--line-number"),
}
_NO_LINES = re.compile(r"-[a-zA-Z]*[clLoqH][a-zA-Z]*$|--(?:count|files|only|quiet|json|with-filename)")
_NO_FILE_NAMES = re.compile(r"-[a-zA-Z]*h[a-zA-Z]*$|--no-filename")
_RECURSES = re.compile(r"-[a-zA-Z]*[rR]|--recursive")
_LINE_BY_LINE = re.compile(r"-[alw]*[np][alw]*e?$")  # how perl and ruby act as sed
_MIGHT_READ = _READERS | {"show", "cat-file", "perl", "ruby"}
_WORD = re.compile(r"[\w-]+")
_SUBSTITUTION = re.compile(r"\$\(([^()]*+)\)|`([^`]*+)`")
_ASSIGNMENT = re.compile(r"\w+=")
_COUNT = re.compile(r"(?:[-+]?\d+\w?|[+;]|\\;)$")
_DEEPEST = 4  # commands within commands


def files_read(command: str | Sequence[str]) -> list[Read]:
    """`command` is a line for a shell, or the words of one program."""
    if isinstance(command, str):
        return _read_by_line(command, 0)
    return _printed_by(Command(list(command), []), 0)


def files_read_by_text(text: str, depth: int = 0) -> list[Read]:
    """For what may be a line for a shell, a program that prints files or runs commands, or neither."""
    found = [Read(path) for path in files_printed(text)]
    if _might_read(text.replace("\\n", " ")):
        lines = [text, *(string for string in strings_in(text) if " " in string)]
        found += [read for line in lines for read in _read_by_line(line, depth) if may_be_path(read.path)]
    return found


def _might_read(line: str) -> bool:
    return not _MIGHT_READ.isdisjoint(_WORD.findall(line.lower()))


def _read_by_line(line: str, depth: int) -> list[Read]:
    if depth > _DEEPEST or not ("<" in line or "(" in line or _might_read(line)):
        return []
    found: list[Read] = []
    for pipeline in pipelines(line):
        shown: list[Read] = []
        numbered = 0  # so many of them have passed through a command that numbers lines
        for command in pipeline:
            if shown and _rewrites(command.words):
                shown, numbered = [], 0
            elif shown and command.words and _numbers(_name(command.words[0]), command.words[1:]):
                numbered = len(shown)
            # A filter's words are more likely the values of options that we do not know.
            is_first = command is pipeline[0]
            shown += [read for read in _printed_by(command, depth) if is_first or may_be_path(read.path)]
        found += [Read(read.path, True) for read in shown[:numbered]] + shown[numbered:]
    return found


def _name(program: str) -> str:
    name = program.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe").removeprefix("!")
    return name.rstrip("0123456789.") if name.startswith(("python", "sqlite")) else name


def _rewrites(words: list[str]) -> bool:
    known = (name for name in map(_name, words) if name in _REWRITERS or name in _READERS)
    return next(known, "") in _REWRITERS and not any(map(prints_its_input, words))


def _numbers(program: str, arguments: list[str]) -> bool:
    if option := _NUMBERS_LINES.get(program):
        return any(re.match(option, word) for word in arguments)
    return program == "nl"


def _printed_by(command: Command, depth: int) -> list[Read]:
    """Look through the words for a program that prints files, and through the longer ones for commands."""
    words = command.words
    start = next((at for at, word in enumerate(words) if not _ASSIGNMENT.match(word)), len(words))
    found: list[Read] = []
    before: set[str] = set()
    for at in range(start, len(words)):
        word, name = words[at], _name(words[at])
        if at > start and (" " in word or "(" in word):
            found += _run_by(before, word, depth + 1)
            continue
        if name == "git":
            return found + _shown_by_git(words[at + 1 :])
        if name in _RUN_NOTHING and at == start:
            return _substituted(words[at + 1 :], depth + 1) if name in ("echo", "printf") else []
        if name in ("perl", "ruby") and name not in before and any(map(_LINE_BY_LINE.match, words[at:])):
            name = "sed"
        if name in _READERS:
            paths = _operands(name, words[at + 1 :])
            if at > start and name not in _PRINTERS and name not in _SCRIPTED:
                paths = list(filter(may_be_path, paths))
            if not paths and "xargs" in before and name in _PRINTERS:
                paths = [ANY_FILE]
            if paths or at == start or name not in _WORDY:
                is_numbered = _numbers(name, words[at + 1 :])
                return found + [Read(path, is_numbered) for path in paths]
            break
        before.add(name)
    return found + [read for text in command.given for read in _run_by(before, text, depth + 1)]


def _run_by(programs: set[str], text: str, depth: int) -> list[Read]:
    if depth > _DEEPEST:
        return []
    is_for_shell = not _SHELLS.isdisjoint(programs) and "python" not in programs
    return (_read_by_line(text, depth) if is_for_shell else []) or files_read_by_text(text, depth)


def _substituted(words: list[str], depth: int) -> list[Read]:
    lines = (one or other for word in words for one, other in _SUBSTITUTION.findall(word))
    return [read for line in lines for read in _read_by_line(line, depth)]


def _shown_by_git(arguments: list[str]) -> list[Read]:
    is_shown = "show" in arguments or "cat-file" in arguments
    if not is_shown or any(word.startswith(("--format", "--pretty")) for word in arguments):
        return []
    return [Read(word.partition(":")[2], False) for word in arguments if ":" in word[:-1]]


def _operands(program: str, arguments: list[str]) -> list[str]:
    end = arguments.index("--") if "--" in arguments else len(arguments)
    options = [word for word in arguments[:end] if word.startswith("-")]
    operands = [
        word
        for before, word in pairwise(["", *arguments[:end]])
        if not word.startswith("-") and before not in _TAKE_A_VALUE.get(program, ())
    ] + arguments[end + 1 :]
    if program in _SCRIPTED or program in _SEARCHERS:
        operands = operands[0 if "-e" in options or "-f" in options else 1 :]
    operands = [word for word in operands if not _COUNT.match(word)]
    if program in _SCRIPTED and any(word.startswith(("-i", "--in-place")) for word in options):
        return []
    if program in _SEARCHERS and not _shows_bare_lines(program, options, operands):
        return []
    return [ANY_FILE if "{}" in word or (word[0:1] == "$" and "." not in word) else word for word in operands]


def _shows_bare_lines(searcher: str, options: list[str], paths: list[str]) -> bool:
    """A search of many files puts a name before each line, and is a listing."""
    if any(map(_NO_LINES.match, options)):
        return False
    may_recurse = not searcher.endswith("grep") or any(map(_RECURSES.match, options))
    if may_recurse and not all(map(names_one_file, paths)):
        return False
    is_one_file = len(paths) == 1 and not any(sign in paths[0] for sign in "*?{")
    return is_one_file or any(map(_NO_FILE_NAMES.match, options))
