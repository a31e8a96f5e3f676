"""Tell a read of a source file, which the model will quote in its edits, from other output."""

import re

from tersely.conversation._wire import Call

_EXTENSIONS = (
    "bash|c|cc|cfg|cjs|clj|cmake|conf|cpp|cs|css|cxx|dart|el|erl|ex|exs|f90|go|gradle|groovy|h|hpp|hs|ini|"
    "java|jl|js|jsx|kt|kts|less|lua|m|mjs|ml|nix|php|pl|proto|ps1|pxd|py|pyi|pyx|r|rb|rs|sass|scala|scss|sh|"
    "sol|sql|svelte|swift|tex|tf|toml|ts|tsx|vue|yaml|yml|zig|zsh"
)
_FILES = r"Dockerfile|Makefile|CMakeLists\.txt|(?:package|tsconfig|composer)\.json"
_SOURCE_FILE = re.compile(rf"(?:\w\.(?:{_EXTENSIONS})|\b(?:{_FILES}))(?![\w/:.-])")
# In a tool's name (read_file, viewFile) or as a command ("view", cat, sed -n).
_READING_TOOL = re.compile(
    r"(?i)(?<![a-z])(?:read|view|open|cat(?![a-z])|show|edit|(?:get|load|fetch).?(?:file|source|code))"
)
_READING_COMMAND = re.compile(
    r'(?:^|["(]) {0,2}(?:cat|nl|sed|head|tail|awk|bat|view|read|open|Get-Content|git show)(?:"| (?![><]))'
)
_COMMAND_END = re.compile(r"&&|;|\||\\n")
_SAMPLE = 20_000


def asks_for_source(call: Call | None) -> bool:
    if call is None:
        return False
    arguments = call.arguments[:_SAMPLE]
    if _READING_TOOL.search(call.name):
        return bool(_SOURCE_FILE.search(arguments))
    for command in _COMMAND_END.split(arguments):
        # The file must follow the command: `pytest test_a.py | tail` reads no source.
        if (reader := _READING_COMMAND.search(command)) and _SOURCE_FILE.search(command, reader.end()):
            return True
    return False
