"""Which files a call reads. The model will quote their lines in its edits."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache

from tersely.content import files_read, looks_like_file
from tersely.conversation._wire import Call

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_READS = {"read", "readfile", "view", "open", "cat", "show", "edit", "editor", "replace"}
_GETS = {"get", "load", "fetch", "retrieve", "download"}
_FILES = {"file", "files", "source", "code", "blob", "content", "contents"}
_NO_FILES = {"list", "directory", "dir", "folder", "info", "metadata", "stats"}
_VERB_PARAMETERS = {"command", "action", "operation", "op", "mode", "method", "tool", "name"}
_PATH_PARAMETERS = {"path", "paths", "file", "files", "filepath", "filepaths", "filename", "filenames"}
_COMMAND_PARAMETERS = {
    "command",
    "commands",
    "cmd",
    "script",
    "code",
    "args",
    "argv",
    "input",
    "line",
    "shell",
}
# One that is never closed ends where it must, so that the search does not start again inside it.
_STRING_IN_CODE = re.compile(r""""((?:[^"\\\n]|\\.)*+)"?|'((?:[^'\\\n]|\\.)*+)'?|`([^`]*+)`?""")
_PRINTED_IN_PYTHON = re.compile(r"""print\((?:open|Path)\(["']([^"'\n]{1,300})["'][^()]{0,40}\)\.read""")
_LONGEST_COMMAND = 20_000
_DEEPEST = 4


def files_read_by(call: Call | None) -> list[str]:
    if call is None:
        return []
    try:
        arguments = json.loads(call.arguments)
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        return list(_read_by_code(call.arguments[:_LONGEST_COMMAND]))
    given = list(_parameters(arguments))
    verbs = [text for key, texts in given if key in _VERB_PARAMETERS for text in texts if text.isidentifier()]
    if "skill" in _words(call.name):
        return ["SKILL.md"]
    if any(map(_is_reading, [call.name, *verbs])):
        one_liners = [(key, text) for key, texts in given for text in texts if text and "\n" not in text]
        if paths := [text for key, text in one_liners if key in _PATH_PARAMETERS or looks_like_file(text)]:
            return paths
    found: list[str] = []
    for key, texts in given:
        if key in _COMMAND_PARAMETERS:
            # A list is the words of one command, or several commands.
            found += files_read(texts) if texts[1:] else []
            read = _read_by_code if key == "code" else files_read
            found += [name for text in texts for name in read(text[:_LONGEST_COMMAND])]
    return found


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
    return tuple(word.lower() for word in _WORD.findall(name[:200]))


def _is_reading(name: str) -> bool:
    words = set(_words(name))
    return bool(words & _READS or (words & _GETS and words & _FILES)) and not words & _NO_FILES


def _read_by_code(program: str) -> Iterator[str]:
    """A free-text call is a shell command, or a script that hands such commands to other tools."""
    yield from files_read(program)
    for found in _STRING_IN_CODE.finditer(program):
        command = found[found.lastindex or 0]
        yield from files_read(command.replace("\\n", "\n").replace('\\"', '"').replace("\\'", "'"))
    yield from _PRINTED_IN_PYTHON.findall(program)
