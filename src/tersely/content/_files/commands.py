"""Which files a shell command prints the lines of.

A read that is missed breaks the model's next edit, and a false one costs a saving. So a program that we do
not know is judged by the shape of its command.
"""

import re
from collections.abc import Sequence
from itertools import dropwhile, pairwise

from tersely.content._files.names import ANY_FILE, Read, looks_like_file, may_be_path, names_one_file
from tersely.content._files.programs import files_printed, prints_its_input, strings_in
from tersely.content._files.shell import Command, pipelines


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_PRINTERS = _set("cat tac nl head tail bat batcat get-content")
# These print files too, but are also words of prose and code.
_WORDY = _set("less more type gc cut sort uniq fold expand unexpand pr column iconv strings")
_SCRIPTED = _set("sed awk gawk mawk")  # their first argument is a program
_SEARCHERS = _set("grep egrep fgrep rg ag ack findstr")
_READERS = _PRINTERS | _WORDY | _SCRIPTED | _SEARCHERS
_SHELLS = _set("sh bash zsh dash ksh fish pwsh powershell cmd ssh su")
# These run a program: as the next word, after their options, or after those and a host or a container.
_HAND_OVER = _set("-- -exec -execdir -x --exec --entrypoint /c -command do then else if elif while time")
_RUNNERS = _SHELLS | _set("sudo doas env timeout nice nohup stdbuf command xargs parallel npx busybox wsl")
_RUN_ELSEWHERE = _set("ssh exec run shell chroot")
_AHEAD = _HAND_OVER | (_RUNNERS - _SHELLS - {"xargs", "parallel"})
_FILTERS = _READERS | _set("tr tee perl ruby select-string sls")
_REWRITERS = _SHELLS | _set(
    """jq yq gojq xq xmllint mlr convertfrom-json wc md5sum sha1sum sha256sum base64 xxd od hexdump xargs diff
    patch python node duckdb mongosh kubectl curl"""
)
_CONSUMER = re.compile(r"^\.\.?/|\.(?:sh|py|js)$|sql|cli(?:ent)?$")  # a script, or a service's client
_RUN_NOTHING = _set("echo printf for which man curl wget ls tee")
_SAY_LITTLE = _set("cd pushd popd echo printf export set source . true test [ [[ pwd wc read for done fi")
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
_MANY_LINES = re.compile(r" (?:-[a-zA-Z]*(?:v|[ABC] ?\d\d)|--invert|--[\w-]*context[= ]\d\d|[.^$]?\*? )")
_NO_FILE_NAMES = re.compile(r"-[a-zA-Z]*h[a-zA-Z]*$|--no-filename")
_RECURSES = re.compile(r"-[a-zA-Z]*[rR]|--recursive")
_LINE_BY_LINE = re.compile(r"-[alw]*[np][alw]*e?$")  # how perl and ruby act as sed
_MIGHT_READ = _READERS | {"show", "cat-file", "perl", "ruby"}
_WORD = re.compile(r"[\w-]+")
_SUBSTITUTION = re.compile(r"\$\(([^()]*+)\)|`([^`]*+)`")
_NEXT_IN_LIST = re.compile(r"""(["']), ?\1""")
_ASSIGNMENT = re.compile(r"\w+=")
_COUNT = re.compile(r"(?:[-+]?\d+\w?|[+;]|\\;)$")
_DATA_FILE = re.compile(r"""(?<![^\s"'=])(?!https?:)[\w./:@~-]{1,300}\.(?:json|ya?ml|xml|[ct]sv)(?![\w.])""")
_LINE_COUNT = re.compile(r"(?:^| )(?:-n ?|--lines[= ]|-)(\d{1,9})\b")
_LINE_RANGE = re.compile(r"(\d{1,9}),(\d{1,9})p")
_MOST_PICKED_LINES = 100
_DEEPEST = 4  # commands within commands


def files_read(command: str | Sequence[str]) -> list[Read]:
    """`command` is a line for a shell, or the words of one program."""
    if isinstance(command, str):
        return _read_by_line(command, 0)
    return _printed_by(Command(list(command), []), 0)


def data_files_named(command: str) -> list[Read]:
    """A program that we do not know, as in `sops -d app.json`, may print a data file that it is given."""
    if (_REWRITERS - _SHELLS).intersection(_WORD.findall(command)):
        return []
    return [Read(path, is_guess=True) for path in _DATA_FILE.findall(command)]


def files_read_by_text(text: str, depth: int = 0) -> list[Read]:
    """For what may be a line for a shell, a program that prints files or runs commands, or neither."""
    found = [Read(path) for path in files_printed(text)]
    if _might_read(text.replace("\\n", " ")):
        lines = [text, *(string for string in strings_in(_NEXT_IN_LIST.sub(" ", text)) if " " in string)]
        found += [read for line in lines for read in _read_by_line(line, depth, may_be_prose=True)]
    return found


def _might_read(line: str) -> bool:
    return not _MIGHT_READ.isdisjoint(_WORD.findall(line.lower()))


def _read_by_line(line: str, depth: int, *, may_be_prose: bool = False) -> list[Read]:
    if depth > _DEEPEST or not ("<" in line or "(" in line or _might_read(line)):
        return []
    found: list[Read] = []
    prints_more = False
    for pipeline in pipelines(line):
        shown = _shown_by(pipeline, depth)
        is_sure = any if pipeline[0].words[0] == "cat" else all  # the others are words of prose too
        if shown and may_be_prose and not is_sure(may_be_path(read.path) for read in shown):
            continue
        found += shown
        prints_more |= not all(read.is_hits for read in shown) if shown else _says_much(pipeline[0].words)
    return [read._replace(is_aside=True) if prints_more and read.is_hits else read for read in found]


def _shown_by(pipeline: list[Command], depth: int) -> list[Read]:
    shown = _printed_by(pipeline[0], depth)
    for command in pipeline[1:]:
        words = _own_words(command.words)
        if shown and words:
            program, arguments = _name(words[0]), words[1:]
            if not _keeps_lines(words):
                shown = []
            elif _numbers(program, arguments):
                shown = [read._replace(is_numbered=True) for read in shown]
            if _picks_few_lines(program, arguments):
                shown = [read._replace(is_picked=True) for read in shown]
            # A loop's input is no more its output than a search's is.
            if program == "done" or _picks_hits(program, arguments):
                shown = [read._replace(is_hits=True) for read in shown]
        # A filter's words are more likely the values of options that we do not know.
        shown += [read for read in _printed_by(command, depth) if may_be_path(read.path)]
    return shown


def _name(program: str) -> str:
    name = program.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe").removeprefix("!")
    return name.rstrip("0123456789.") if name.startswith(("python", "sqlite")) else name


def _plain(words: list[str]) -> list[str]:
    """Those that are not options, values of options, settings or counts."""
    return [
        word
        for before, word in pairwise(["", *words])
        if "-" not in (before[:1], word[:1]) and not _ASSIGNMENT.match(word) and not _COUNT.match(word)
    ]


def _own_words(words: list[str]) -> list[str]:
    """Without the settings, keywords and runners ahead of the program."""
    return list(dropwhile(lambda word: word in _AHEAD or _ASSIGNMENT.match(word), words))


def _is_run(before: list[str]) -> bool:
    """Whether the word after these is a program, and not a subcommand or an option's value."""
    if not before or before[-1].lower() in _HAND_OVER:
        return True
    for index in reversed(range(len(before))):
        if (name := _name(before[index])) in _RUNNERS or name in _RUN_ELSEWHERE:
            plain = _plain(between := before[index + 1 :])
            return not plain or (name in _RUN_ELSEWHERE and plain == between[-1:])
    return False


def _says_much(words: list[str]) -> bool:
    return any(_name(word) not in _SAY_LITTLE for word in _own_words(words)[:1])


def _keeps_lines(words: list[str]) -> bool:
    """A program that takes nothing but options is a filter. One with a subcommand does work of its own."""
    if _name(words[0]) in _FILTERS or any(map(prints_its_input, words)):
        return True
    return not (_name(words[0]) in _REWRITERS or _CONSUMER.search(words[0]) or _plain(words[1:]))


def _picks_hits(program: str, arguments: list[str]) -> bool:
    return program in _SEARCHERS and not _MANY_LINES.search(" ".join(["", *arguments, "end"]))


def _numbers(program: str, arguments: list[str]) -> bool:
    if option := _NUMBERS_LINES.get(program):
        return any(re.match(option, word) for word in arguments)
    return program == "nl"


def _printed_by(command: Command, depth: int) -> list[Read]:
    """Look through the words for a program that prints files, and through the longer ones for commands."""
    words = command.words
    start = next((index for index, word in enumerate(words) if not _ASSIGNMENT.match(word)), len(words))
    found: list[Read] = []
    before: set[str] = set()
    for index in range(start, len(words)):
        word, name = words[index], _name(words[index])
        if index > start and (" " in word or "(" in word):
            found += _run_by(before, word, depth + 1)
            continue
        if name == "git":
            return found + _shown_by_git(words[index + 1 :])
        if name in _RUN_NOTHING and index == start:
            return _substituted(words[index + 1 :], depth + 1) if name in ("echo", "printf") else []
        if name in ("perl", "ruby") and name not in before and any(map(_LINE_BY_LINE.match, words[index:])):
            name = "sed"
        if name in _READERS:
            reads = _read_with(name, words[start:index], words[index + 1 :])
            if reads or name not in _WORDY:
                return found + reads
            break
        before.add(name)
    return found + [read for text in command.given for read in _run_by(before, text, depth + 1)]


def _read_with(program: str, before: list[str], arguments: list[str]) -> list[Read]:
    paths = _operands(program, arguments)
    if not _is_run(before) or (program in ("type", "gc") and before[-1:] == ["run"]):
        # Behind a runner that we do not know, only a plain use on a file tells it from a subcommand.
        if program in _WORDY or before[-1].startswith("-") or any(word[:2] == "--" for word in arguments):
            return []
        paths = list(filter(may_be_path if program == "cat" else looks_like_file, paths))
    elif not paths and "xargs" in before and program in _PRINTERS | _SCRIPTED:
        paths = _operands(program, [*arguments, "{}"])
    is_numbered, is_hits = _numbers(program, arguments), _picks_hits(program, arguments)
    return [
        Read(path, is_numbered, is_hits, is_picked=_picks_few_lines(program, arguments)) for path in paths
    ]


def _picks_few_lines(program: str, arguments: list[str]) -> bool:
    given = " ".join(arguments)
    if program in ("head", "tail") and "+" not in given and "-c" not in given:
        count = _LINE_COUNT.search(given)
        return not count or int(count[1]) <= _MOST_PICKED_LINES
    ranges = _LINE_RANGE.findall(given) if program == "sed" else []
    return 0 < sum(int(last) + 1 - int(first) for first, last in ranges) <= _MOST_PICKED_LINES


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
