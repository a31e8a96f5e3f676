"""A line for a shell, as pipelines of commands."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_HERE_DOCUMENT = re.compile(
    r"""(?<!<)<<-? *+['"]?(\w++)['"]?([^\n]*+)(?:(.*?)\n[ \t]*+\1(?=\n|$)|(.*))""", re.DOTALL
)
_TOKEN = re.compile(
    r"""\#[^\n]*+|(?P<end>&&|\|\||[;\n(){}](?<!\{(?=\}))|&(?!>))|(?P<pipe>\|&?)|(?P<redirect>[0-9&]?>>?&?|<{1,3})"""
    r"""|(?P<word>(?:"(?:[^"\\]|\\.)*+"?|'[^']*+'?|\$\([^()]*+\)|\$?\{[^\s{}]*+\}|\\.|[^\s;&|()<>{}"'])++)""",
    re.DOTALL,
)
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"?|\'([^\']*+)\'?', re.DOTALL)
_TO_A_FILE = (">", ">>", "1>", "&>")
_SHOWN = ("/dev/stdout", "/dev/stderr", "/dev/tty")


class Command(NamedTuple):
    words: list[str]
    given: list[str]  # here documents and here strings


def pipelines(line: str) -> Iterator[list[Command]]:
    """Those whose output is not sent to a file. `< file` becomes a `cat` ahead of its command."""
    documents: dict[str, str] = {}

    def set_aside(found: re.Match[str]) -> str:
        documents[name := f"document{len(documents)}"] = found[3] or found[4] or ""
        return f"<<{name} {found[2]}"

    line = _HERE_DOCUMENT.sub(set_aside, line) if "<<" in line else line
    pipeline = [Command([], [])]
    redirect, is_shown = "", True
    for token in _TOKEN.finditer(line.replace("\\\n", " ") + "\n"):
        if token["end"]:
            if is_shown and pipeline[0].words:
                yield pipeline
            pipeline, is_shown = [Command([], [])], True
        elif token["pipe"]:
            pipeline.append(Command([], []))
        elif word := token["word"]:
            word = _QUOTED.sub(_unquoted, word) if '"' in word or "'" in word else word
            if not redirect:
                pipeline[-1].words.append(word)
            elif redirect == "<" and word != "/dev/null":
                pipeline.insert(-1, Command(["cat", word], []))
            elif redirect.startswith("<<"):
                pipeline[-1].given.append(documents.get(word, word))
            elif redirect in _TO_A_FILE and word not in _SHOWN:
                is_shown = False
        redirect = token["redirect"] or ""


def _unquoted(quoted: re.Match[str]) -> str:
    return quoted[2] if quoted[1] is None else quoted[1].replace('\\"', '"')
