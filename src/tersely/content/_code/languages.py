"""The languages: their names, their file names, and working one out from the code."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from tersely.content._code.detect import without_long_literals

# Cutting reads only these, so that its output does not depend on which extras are installed.
_BUILT_IN = ("python", "javascript", "typescript", "go", "rust", "java", "c", "shell", "sql", "yaml")
LANGUAGES = (*_BUILT_IN, "cpp", "css", "csharp", "kotlin", "php", "ruby", "swift")

# Other names for them, as used after a fence and as file extensions.
_ALIASES = {
    "python": "py pyi pyw python3",
    "javascript": "js jsx mjs cjs node",
    "typescript": "ts tsx mts cts",
    "go": "golang",
    "rust": "rs",
    "c": "h",
    "shell": "sh bash dash",
    "sql": "postgresql postgres psql mysql sqlite",
    "yaml": "yml",
    "cpp": "c++ cc cxx hh hpp hxx",
    "csharp": "c# cs c_sharp",
    "kotlin": "kt kts",
    "ruby": "rb rake gemspec",
}
_NAMES = {
    name: language for language in LANGUAGES for name in (language, *_ALIASES.get(language, "").split())
}
_OPENING = re.compile(r"#! ?\S*/(?:env +(?:-\S+ +)*)?([a-z]+)|\s*<\?(php)")

# Lines that are typical of one language. None is for the look-alikes that no grammar here reads.
_JAVASCRIPT = (
    r"""(?:export )?(?:default )?(?:async )?function\b[ *]*[\w$]* ?[(<]|import .*["'];?$"""
    r"|(?:export )?(?:const|let|var) (?:[\w$]+|[{\[].*[}\]]) ?= ?|export (?:default|class|\{|\*)"
    r"""|module\.exports|console\.\w+\(|["']use strict|.*(?: [=!]== |\) => |\brequire\(["']|\bfunction ?\()"""
    r"|constructor\("
)
_C = (
    r"# *(?:include ?[<\"].*\.h[>\"]|define [A-Z_]|ifn?def \w+$|endif\b)|typedef |struct \w+ \*|printf\("
    r"|(?:(?:static|extern|const|unsigned|inline) )*(?:void|int|char|long|double|size_t) \**\w+ ?[(;=,\[]"
)
_MEMBER = (
    r"(?:public|private|protected) (?:(?:static|final|abstract) )*"
    r"(?:class |enum |interface |[\w<>\[\], .]+ \w+ ?[(;=])"
)
_SIGNS: dict[str | None, str] = {
    "python": r"(?:async )?def \w+[(\[]|class \w+(?:\(.*\))?:|from [\w.]+ import |import [\w.]+$"
    r"|import [\w.]+(?: as |, )\w+$|(?:if|elif|for|while|with|except) .*:$|self\.\w+ = .*[^;]$"
    r"|print\(.*\)$|raise \w+\(|\w+: [\w.\[\], |]+ = ",
    "javascript": _JAVASCRIPT,
    "typescript": _JAVASCRIPT + r"|(?:export )?(?:declare |interface \w|type \w+(?:<.*>)? = )"
    r"|.*\w\??: (?:string|number|boolean|void|any|unknown)\b|(?:export )?(?:const|let) \w+: [A-Z]",
    "go": r'package \w+$|func [\w(]|import (?:\(|"[\w./-]+")$|type \w+ (?:struct|interface)\b'
    r"|.*\w := |defer ",
    "rust": r"(?:pub(?:\(\w+\))? )?(?:(?:async|const|unsafe) )*fn \w|use \w+::|impl[ <]|#!?\[\w|let mut "
    r"|pub(?:\(\w+\))? (?:struct|enum|mod|use|trait|const|type|static) |mod \w+|\w+!\("
    r"|let \w+ = .*(?:::|\?;|&\w)",
    "java": r"package [\w.]+;|import (?:static )?[\w.*]+;|@Override|System\.(?:out|err)\.|" + _MEMBER,
    "c": _C,
    "shell": r"(?:fi|done|esac|then)$|.*; ?(?:then|do)$|(?:export|local|readonly) \w+=|\w+=\"?\$|set -[eux]"
    r"|(?:echo|cd|mkdir|rm|cp|mv|ls|curl|sudo|exec|source|chmod|grep|git|apt-get) [^=(]",
    "sql": r"(?i:select (?:\*|distinct |[\w.]+(?:[,(;]|$| from | as | --))|insert into |delete from "
    r"|(?:create|alter|drop) (?:or replace|table|view|index|unique|function|type|operator|trigger|schema)\b"
    r"|update \w+ set |(?:group|order) by |(?:left|inner) join )|(?:SELECT|FROM|WHERE)\b",
    "yaml": r"---$|(?:- )?[a-z_][\w./-]*:(?:$| .*(?<![,;({.])$)",
    "cpp": _C
    + r"|#include (?:<[\w/]+>|.*\.h(?:pp|h|xx))|template ?<|using namespace |namespace \w+ \{|.*\bstd::\w"
    r"|(?:public|private|protected):$|#pragma once|(?:const )?auto[ &*]+\w",
    "css": r"(?:[^{\n]*\{ ?)?(?:(?:color|display|position|margin|padding|border|background|font|text)[a-z-]*:"
    r"|[a-z-]+:[^;\n]*(?:\d(?:px|r?em|%|v[hw])|#[0-9a-fA-F]{3}|(?:var|rgba?|url)\())[^;\n]*[;}]"
    r"|@(?:media|keyframes|font-face|import url)|[.#][a-z][\w-]*[^(=\n]*\{$",
    "csharp": _MEMBER
    + r"|using (?:static )?[A-Z][\w.]*;|namespace [A-Z][\w.]*;?$|.*\{ get;|#(?:end)?region\b"
    r"|Console\.Write|foreach \((?:var|\w+ \w+ in) |internal (?:\w+ )+\w+(?:$|[(;])"
    r"|\[[A-Z]\w+(?:\(.*\))?\]$",
    "kotlin": r"(?:[a-z]+ )*(?:fun [\w<`]|val \w+ ?[:=]"
    r"|(?:data|sealed|enum) class |companion object|object [A-Z])"
    r"|(?:package|import) [a-z]\w*\.[\w.*]+$",
    "php": r"\$\w+(?:\[.*\])? [.+]?= .*;$|.*\$\w+->\w|(?:[a-z]+ )*function &?\w+\(.*\$"
    r"|(?:use|namespace) \w+\\|.*<\?(?:php|=)",
    "ruby": r"end$|def (?:self\.)?\w+[?!=]?(?:\(.*\))?$|require(?:_relative)? ['\"]|module [A-Z][\w:]*$"
    r"|class [A-Z][\w:]*(?: < [\w:]+)?$|.* (?:do|\{) \|\w"
    r"|attr_\w+ :|puts |elsif |unless |@\w+ (?:\|\|)?= ",
    "swift": r"import (?:Foundation|UIKit|SwiftUI|AppKit|XCTest|Combine)$|guard .*else\b|if let \w+ = [^(]"
    r"|(?:@?[a-z]+ )*(?:func \w+(?:<.*>)?\((?:\)|(?:\w+ )?\w+: |$)|init\??\(|(?:extension|protocol) [A-Z])"
    r"|(?:[a-z]+ )*(?:(?:let|var) \w+: \[?[A-Z].*[^;]$|(?:struct|class|enum) \w+: [A-Z])",
    None: r"(?:my|our) [$@%]|use (?:strict|warnings);|\[\[?[a-z][\w. -]+\]\]?$|```|\.PHONY|RUN ",
}
_ASIDES = ("\0", "//", "-- ")
_SAMPLE_CHARS = 16_000
_WIDEST = 160
_MOST_TRIED = 5


def language_named(name: str) -> str | None:
    return _NAMES.get(name.strip().lower())


def language_of_file(name: str) -> str | None:
    return language_named(PurePath(name).suffix[1:])


def language_scores(source: str, among: Sequence[str] = _BUILT_IN) -> dict[str, int] | None:
    """Count the lines typical of each likely language, best first. None if it is another language."""
    if opening := _OPENING.match(source[:_WIDEST]):
        language = language_named(opening[1] or opening[2])
        return {language: 1} if language and language in among else None
    sample = source[: _SAMPLE_CHARS // 2] + source[_SAMPLE_CHARS // 2 :][-_SAMPLE_CHARS // 2 :]
    bare = (line.strip()[:_WIDEST] for line in without_long_literals(sample).split("\n"))
    lines = "".join(f"\n{line.partition(' # ')[0].rstrip()}" for line in bare if not line.startswith(_ASIDES))
    scores = {name: len(re.findall(f"\n(?:{signs})", lines, re.MULTILINE)) for name, signs in _SIGNS.items()}
    best = max(scores.values())
    if not best:
        return {}
    ranked = sorted(among, key=lambda language: -scores[language])
    if scores[None] == best or scores[ranked[0]] < best:
        return None
    return {language: scores[language] for language in ranked[:_MOST_TRIED] if 4 * scores[language] >= best}
