"""Which files a call reads. The model will quote their lines in its edits."""

import json
import re
from collections.abc import Iterator

from tersely.content import files_read, looks_like_file
from tersely.conversation._wire import Call

# In a tool's name (read_file, viewFile), or as its command ("view").
_READING = re.compile(
    r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))"
    r"(?i:read|view|open|cat(?![a-z])|show|edit|replace|skill|(?:get|load|fetch).?(?:file|source|code|blob))"
)
_PATH_PARAMETER = re.compile(r"path|file|uri$|^(?:name|target|source|resource|document)s?$", re.IGNORECASE)
_SURE_PATH_PARAMETER = re.compile(r"path|file", re.IGNORECASE)
_COMMAND_PARAMETER = re.compile(r"command|cmd|script|code|arg[sv]|input|shell|exec", re.IGNORECASE)
# One that is never closed ends where it must, so that the search does not start again inside it.
_STRING_IN_CODE = re.compile(r""""((?:[^"\\\n]|\\.)*+)"?|'((?:[^'\\\n]|\\.)*+)'?|`([^`]*+)`?""")
_LONGEST_COMMAND = 20_000


def files_read_by(call: Call | None) -> list[str]:
    if call is None:
        return []
    try:
        arguments = json.loads(call.arguments)
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        return list(_read_by_code(call.arguments[:_LONGEST_COMMAND]))
    values = [(key, text) for key, value in arguments.items() for text in _strings(value)]
    verb = arguments.get("command") or arguments.get("action")
    if _READING.search(call.name) or (isinstance(verb, str) and _READING.fullmatch(verb)):
        if "skill" in call.name.lower():
            return ["SKILL.md"]
        if paths := [text for key, text in values if _is_path(key, text)]:
            return paths
    found: list[str] = []
    for key, value in arguments.items():
        if _COMMAND_PARAMETER.search(key):
            texts = [text[:_LONGEST_COMMAND] for text in _strings(value)]
            read = _read_by_code if key == "code" else files_read
            # A list is the words of one command, or several commands.
            found += files_read(texts) if texts[1:] else []
            found += [name for text in texts for name in read(text)]
    return found


def _is_path(key: str, text: str) -> bool:
    if "\n" in text or not text:
        return False
    if _SURE_PATH_PARAMETER.search(key):
        return not key.lower().endswith(("id", "text", "type", "format", "content"))
    return looks_like_file(text) and (" " not in text or bool(_PATH_PARAMETER.search(key)))


def _read_by_code(program: str) -> Iterator[str]:
    """A free-text call is a shell command, or a script that hands such commands to other tools."""
    yield from files_read(program)
    for found in _STRING_IN_CODE.finditer(program):
        command = found[found.lastindex or 0]
        yield from files_read(command.replace("\\n", "\n").replace('\\"', '"').replace("\\'", "'"))


def _strings(value: object) -> Iterator[str]:
    """A string, or those of a list, also where each item is an object with a path."""
    for item in value if isinstance(value, list) else [value]:
        text = item.get("path") if isinstance(item, dict) else item
        if isinstance(text, str):
            yield text
