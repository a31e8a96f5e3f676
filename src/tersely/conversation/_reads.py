"""Which files a call reads. The model will quote their lines in its edits."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import takewhile

from tersely.content import (
    ANY_FILE,
    Read,
    data_files_named,
    files_read,
    files_read_by_text,
    looks_like_file,
    names_one_file,
)
from tersely.conversation._transcript import Answer
from tersely.conversation._wire.base import Call
from tersely.conversation._wire.tools import Toolbox

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_GLUED = re.compile(r"(?<=[a-z]{3})(?<!pro)(?=files?\b)")  # readfile
_READS = {"read", "reader", "view", "viewer", "open", "cat", "show", "edit", "editor", "replace"}
_GETS = {"get", "load", "fetch", "retrieve", "download"}
_FILES = {"file", "files", "source", "code", "blob", "content", "contents"}
# A tool that is given one file is taken to show it, unless its name says what else it does.
_OTHER_WORK = {"write", "create", "upload", "run", "execute", "test", "lint", "check", "analyze", "query"}
_NO_FILES = {"list", "directory", "dir", "folder", "info", "metadata", "stats", "history", "diagnostics"}
_ASIDES = {"with", "or", "and", "by", "from", "in"}
_VERB_PARAMETERS = {"command", "action", "operation", "op", "mode", "method", "tool", "name"}
_PATH_PARAMETERS = {"path", "paths", "file", "files", "filepath", "filepaths", "filename", "filenames"}
_COMMAND_PARAMETERS = {"command", "commands", "cmd", "args", "argv", "line", "shell", "run"}
_CODE_PARAMETERS = {"script", "input", "code", "cell", "source", "program", "chars", "keys", "keystrokes"}
# Such a tool may take its command or program under any name, even `query`.
_SHELLS = {"bash", "sh", "shell", "terminal", "tmux", "powershell", "ssh", "command"}
_INTERPRETERS = {
    "python",
    "ipython",
    "repl",
    "node",
    "js",
    "javascript",
    "interpreter",
    "eval",
    "exec",
    "console",
}
_PROSE_PARAMETERS = {"description", "explanation", "justification", "thought", "reason", "title", "summary"}
_KNOWN_READS = {
    "Read": '"file_path"',
    "read": '"filePath"',
}  # of Claude Code and OpenCode, which edit by text
_EDITS = {"edit", "editor", "replace", "insert", "patch", "delete", "modify"}
_LINE_PARAMETER = re.compile(r"(?:^|_)(?:lines?|lineno|range)(?:_|$|[A-Z])|[a-z]Lines?(?:[A-Z]|$)")
_OLD_TEXT_PARAMETER = re.compile(r"old_?(?:str|string|text)", re.I)
_PARAMETER_NAME = re.compile(r'[{,] ?"(\w{1,40})":')
_LONGEST_COMMAND = 20_000
_DEEPEST = 4


def files_read_by(call: Call | None) -> list[Read]:
    if call is None:
        return [Read(ANY_FILE, is_guess=True)]
    try:
        arguments = json.loads(call.arguments)
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        return _read_by_code(call.name, "input", call.arguments[:_LONGEST_COMMAND])
    if "skill" in _words(call.name):
        return [Read("SKILL.md")]
    given = list(_parameters(arguments))
    if paths := _paths_read(call.name, given):
        return [Read(path, _is_known_read(call) or None) for path in paths]
    found = _read_by_command(given)
    for key, texts in given:
        found += [read for text in texts for read in _read_by_code(call.name, key, text[:_LONGEST_COMMAND])]
    commands = (text for key, texts in given if key in _COMMAND_PARAMETERS for text in texts)
    return found or data_files_named(" ".join(commands)[:_LONGEST_COMMAND])


def can_do_without_numbers(answers: Sequence[Answer], toolbox: Toolbox) -> Iterator[bool]:
    """For each result, whether it is a read by an agent whose edits surely match text, not line numbers."""
    editors = [tool for tool in toolbox.offered if _EDITS & _action_words(tool.name)]
    # A provider's own editor declares no parameters, and can insert at a line.
    edits_by_line = any(
        not tool.parameters or any(map(_LINE_PARAMETER.search, tool.parameters)) for tool in editors
    )
    edits_by_text = any(
        map(_OLD_TEXT_PARAMETER.fullmatch, (name for tool in editors for name in tool.parameters))
    )
    for call in (answer.call for answer in answers):
        words = _action_words(call.name) if call else frozenset()
        if call and words & _EDITS and not edits_by_line:
            edits_by_line = any(map(_LINE_PARAMETER.search, _PARAMETER_NAME.findall(call.arguments)))
        is_read = call is not None and (_is_known_read(call) or (edits_by_text and "read" in words))
        yield is_read and not edits_by_line


def _is_known_read(call: Call) -> bool:
    return call.name in _KNOWN_READS and _KNOWN_READS[call.name] in call.arguments


def _paths_read(tool: str, given: list[tuple[str, list[str]]]) -> list[str]:
    verbs = [text for key, texts in given if key in _VERB_PARAMETERS for text in texts if text.isidentifier()]
    names = [words for words in map(_action_words, [tool, *verbs]) if not words & _NO_FILES]
    one_liners = ((key, text) for key, texts in given for text in texts if text and "\n" not in text)
    if any(words & _READS or (words & _GETS and words & _FILES) for words in names):
        return [text for key, text in one_liners if key in _PATH_PARAMETERS or looks_like_file(text)]
    if len(names) <= len(verbs) or any(words & _OTHER_WORK for words in names):
        return []
    is_runner = any(
        key in _COMMAND_PARAMETERS and texts and not texts[0].isidentifier() for key, texts in given
    )
    paths = [
        text
        for key, text in one_liners
        if names_one_file(text) and (key in _PATH_PARAMETERS or (" " not in text and looks_like_file(text)))
    ]
    return paths if len(paths) == 1 and not is_runner else []


def _read_by_command(given: list[tuple[str, list[str]]]) -> list[Read]:
    """Several strings are the words of one command, or several commands."""
    texts = [text[:_LONGEST_COMMAND] for key, texts in given if key in _COMMAND_PARAMETERS for text in texts]
    are_words = texts[1:] and " " not in texts[0] and all(key != "commands" for key, _ in given)
    return files_read(texts if are_words else "\n".join(texts))


def _read_by_code(tool: str, parameter: str, text: str) -> list[Read]:
    if parameter in _COMMAND_PARAMETERS:
        return files_read_by_text(text) if _INTERPRETERS & _action_words(tool) else []
    if parameter in _PROSE_PARAMETERS or not (" " in text or "(" in text):
        return []
    if _SHELLS & _action_words(tool):
        return files_read(text) or files_read_by_text(text)
    return (
        files_read_by_text(text)
        if parameter in _CODE_PARAMETERS or _INTERPRETERS & _action_words(tool)
        else []
    )


def _parameters(value: object, key: str = "", depth: int = 0) -> Iterator[tuple[str, list[str]]]:
    """The last word of each parameter's name, at any depth, with the string or strings that it holds."""
    if isinstance(value, dict) and depth < _DEEPEST:
        for name, inner in value.items():
            words = _words(name) or ("",)
            yield from _parameters(inner, "file" if words[-2:] == ("file", "name") else words[-1], depth + 1)
    elif isinstance(value, list):
        yield key, [item for item in value if isinstance(item, str)]
        for item in value:
            yield from _parameters(item, key, depth + 1) if isinstance(item, dict) else ()
    elif isinstance(value, str):
        yield key, [value]


@lru_cache(maxsize=1024)
def _words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(_GLUED.sub("_", name[:200])))


@lru_cache(maxsize=1024)
def _action_words(name: str) -> frozenset[str]:
    """The words that say what a tool does: not its server's name, nor what it does besides."""
    words = _words(name.rpartition("__")[2])
    start = words.index("read") if "read" in words else 0
    action = frozenset(takewhile(lambda word: word not in _ASIDES, words[start:]))
    return action | _READS.intersection(words)
