"""Which files a call reads. The model will quote their lines in its edits."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile

from tersely.content import Read, files_read, files_read_by_text, looks_like_file, names_one_file
from tersely.conversation._wire.base import Call

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_GLUED = re.compile(r"(?<=[a-z]{3})(?<!pro)(?=files?\b)")  # readfile
_READS = {"read", "reader", "view", "viewer", "open", "cat", "show", "edit", "editor", "replace"}
_GETS = {"get", "load", "fetch", "retrieve", "download"}
_FILES = {"file", "files", "source", "code", "blob", "content", "contents"}
# A tool that is named so, and given one file, is taken to show it unless the name says what else it does.
_OF_FILES = _FILES | {"print", "display", "head", "tail", "lines", "text", "grep", "search"}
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
_LONGEST_COMMAND = 20_000
_DEEPEST = 4


def files_read_by(call: Call | None) -> list[Read]:
    if call is None:
        return []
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
        return list(map(Read, paths))
    found = _read_by_command(given)
    for key, texts in given:
        found += [read for text in texts for read in _read_by_code(call.name, key, text[:_LONGEST_COMMAND])]
    return found


def _paths_read(tool: str, given: list[tuple[str, list[str]]]) -> list[str]:
    verbs = [text for key, texts in given if key in _VERB_PARAMETERS for text in texts if text.isidentifier()]
    names = [words for words in map(_deed, [tool, *verbs]) if not words & _NO_FILES]
    one_liners = ((key, text) for key, texts in given for text in texts if text and "\n" not in text)
    if any(words & _READS or (words & _GETS and words & _FILES) for words in names):
        return [text for key, text in one_liners if key in _PATH_PARAMETERS or looks_like_file(text)]
    if any(words & _OF_FILES and not words & _OTHER_WORK for words in names):
        paths = [text for key, text in one_liners if key in _PATH_PARAMETERS]
        return paths if len(paths) == 1 and names_one_file(paths[0]) else []
    return []


def _read_by_command(given: list[tuple[str, list[str]]]) -> list[Read]:
    """Several strings are the words of one command, or several commands."""
    texts = [text[:_LONGEST_COMMAND] for key, texts in given if key in _COMMAND_PARAMETERS for text in texts]
    are_words = texts[1:] and " " not in texts[0] and all(key != "commands" for key, _ in given)
    return files_read(texts if are_words else "\n".join(texts))


def _read_by_code(tool: str, parameter: str, text: str) -> list[Read]:
    if parameter in _COMMAND_PARAMETERS:
        return files_read_by_text(text) if _INTERPRETERS & _deed(tool) else []
    if parameter in _PROSE_PARAMETERS or not (" " in text or "(" in text):
        return []
    if _SHELLS & _deed(tool):
        return files_read(text) or files_read_by_text(text)
    return files_read_by_text(text) if parameter in _CODE_PARAMETERS or _INTERPRETERS & _deed(tool) else []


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
def _deed(name: str) -> frozenset[str]:
    """The words that say what a tool does: not its server's name, nor what it does besides."""
    words = _words(name.rpartition("__")[2])
    start = words.index("read") if "read" in words else 0
    deed = frozenset(takewhile(lambda word: word not in _ASIDES, words[start:]))
    return deed | _READS.intersection(words)
