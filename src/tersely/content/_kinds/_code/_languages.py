"""The ten languages: their names, their file names, and working one out from the code."""

import re
from pathlib import PurePath

from tersely.content._kinds._code._detect import without_long_literals

LANGUAGES = ("python", "javascript", "typescript", "go", "rust", "java", "c", "shell", "sql", "yaml")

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
}
_NAMES = {
    name: language for language in LANGUAGES for name in (language, *_ALIASES.get(language, "").split())
}
_SHEBANG = re.compile(r"#! ?\S*/(?:env +(?:-\S+ +)*)?([a-z]+)")

# Lines that are typical of one language. None is for the look-alikes that no grammar here reads.
_JAVASCRIPT = (
    r"""(?:export )?(?:default )?(?:async )?function\b[ *]*[\w$]* ?[(<]|import .*["'];?$"""
    r"|(?:export )?(?:const|let|var) (?:[\w$]+|[{\[].*[}\]]) ?= ?|export (?:default|class|\{|\*)"
    r"""|module\.exports|console\.\w+\(|["']use strict|.*(?: [=!]== |\) => |\brequire\(["']|\bfunction ?\()"""
    r"|constructor\("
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
    "java": r"package [\w.]+;|import (?:static )?[\w.*]+;|@Override|System\.(?:out|err)\."
    r"|(?:public|private|protected) (?:(?:static|final|abstract) )*"
    r"(?:class |enum |interface |[\w<>\[\], .]+ \w+ ?[(;=])",
    "c": r"# *(?:include ?[<\"].*\.h[>\"]|define [A-Z_]|ifn?def \w+$|endif\b)|typedef |struct \w+ \*|printf\("
    r"|(?:(?:static|extern|const|unsigned|inline) )*(?:void|int|char|long|double|size_t) \**\w+ ?[(;=,\[]",
    "shell": r"(?:fi|done|esac|then)$|.*; ?(?:then|do)$|(?:export|local|readonly) \w+=|\w+=\"?\$|set -[eux]"
    r"|(?:echo|cd|mkdir|rm|cp|mv|ls|curl|sudo|exec|source|chmod|grep|git|apt-get) [^=(]",
    "sql": r"(?i:select (?:\*|distinct |[\w.]+(?:[,(;]|$| from | as | --))|insert into |delete from "
    r"|(?:create|alter|drop) (?:or replace|table|view|index|unique|function|type|operator|trigger|schema)\b"
    r"|update \w+ set |(?:group|order) by |(?:left|inner) join )|(?:SELECT|FROM|WHERE)\b",
    "yaml": r"---$|(?:- )?[a-z_][\w./-]*:(?:$| .*(?<![,;({.])$)",
    None: r"#include <\w+>|template ?<|using (?:namespace |[\w.]+;)|namespace [\w.]+|.*\bstd::\w+.*<<|<\?php"
    r"|(?:public|private|protected):$|end$|(?:my |our )?\$\w+ = |fun \w+\(|val \w+ = |use strict;"
    r"|[a-z-]+: [^;]*(?:px|em|%|#\w+);$|\[\[?[a-z][\w. -]+\]\]?$|```|\.PHONY|RUN ",
}
_ASIDES = ("\0", "//", "-- ")
_SAMPLE_CHARS = 16_000
_WIDEST = 160


def language_named(name: str) -> str | None:
    return _NAMES.get(name.strip().lower())


def language_of_file(name: str) -> str | None:
    return language_named(PurePath(name).suffix[1:])


def language_scores(source: str) -> dict[str, int] | None:
    """Count the lines typical of each likely language, best first. None if it is another language."""
    if shebang := _SHEBANG.match(source[:_WIDEST]):
        language = language_named(shebang[1])
        return {language: 1} if language else None
    sample = source[: _SAMPLE_CHARS // 2] + source[_SAMPLE_CHARS // 2 :][-_SAMPLE_CHARS // 2 :]
    bare = (line.strip()[:_WIDEST] for line in without_long_literals(sample).split("\n"))
    lines = "".join(f"\n{line.partition(' # ')[0].rstrip()}" for line in bare if not line.startswith(_ASIDES))
    scores = {name: len(re.findall(f"\n(?:{signs})", lines, re.MULTILINE)) for name, signs in _SIGNS.items()}
    best = max(scores.values())
    if not best:
        return {}
    if scores[None] == best:
        return None
    ranked = sorted(LANGUAGES, key=lambda language: -scores[language])
    return {language: scores[language] for language in ranked[:4] if 4 * scores[language] >= best}
