"""What one line, without its indent, looks like. Each pattern is named for what it matches."""

import re

_DIRECTIVE = r"""# *(?:include ?[<"]|define [A-Z_]|ifn?def |endif|pragma )"""

_OUTPUT = {
    "Python traceback": r'Traceback \(most|File ".*", line \d',
    "stack frame": r"at \S.*:\d+\)?$|goroutine \d",
    "exception": r"(?:\w+\.)*[A-Z]\w*(?:Error|Exception): [^{]*[^,;{]$",
    "test report": r"E {3}|(?:={3,}|_{3,}) .* (?:={3,}|_{3,})$|(?:FAILED|FAIL:?|ERROR:|PASSED|--- FAIL:) ",
    "diagnostic": r"[\w./-]+\.\w+[:(]\d+[:,]|--> \S+:\d|> +\d+ \|",
    "timed line": r"\[?\d{2,4}[-/:]\d\d[-/: ]\d\d",
    "diff": r"diff --git|@@ -\d",
    "plan of changes": r'[-+~/]{1,3} resource "|~ \w+ += ',
    "document": r"```|~~~|\.\. [\w-]+::",
}
_COMMENT = {"comment": rf"(?!{_DIRECTIVE})(?://|#(?:\s|#|$)|--\s|--$|\*\s|\*$|\*/)"}
_CODE = {
    "directive": rf"{_DIRECTIVE}|#!?\[\w|<\?php|@[\w.]+(?:\(|$)",
    "definition": r"(?:async )?def [\w.]+[?!]?(?:[(\[]|$)|class [A-Z_]\w*(?:[(:\[]| < |$)",
    "import": r"""import (?:[\w.]+(?: as \w+|(?:, [\w.]+)*)$|[({"']|.* from ["'])|from [\w.]+ import\b""",
    "package": r"""package [\w.]+;?$|require(?:_relative)? ["']""",
    "condition": r"(?:if|elif|while|for|with|except)\b[^:]*(?:[(\[=<>_.]\S| in \w| is | not |Error).*:$",
    "clause": r"(?:try|else|finally|except|if \w+):$",
    "exit": r"(?:return|raise|yield|assert|await|throw|defer) "
    r"""(?:[\w.]+(?:$|[(\[,]| [-+*/=<>!%])|[-(\[{"'])""",
    "annotation": r"""\w+: [A-Za-z][\w.]*\[["\w]|\w+: (?:str|int|bool|float)(?:$| [=|])""",
    "style rule": r"[.#]?[a-z][^{]*\{ ?[a-z-]+:.*; ?\}$",
    "declaration": r"(?:export )?(?:const|let|var|val|local|readonly) (?:mut )?\w+ ?[=:]",
    "assignment": r"[A-Za-z_$][\w.$]*(?:\[.*\])?(?:, \w+)* (?::=|[-+*|]=|= (?:await |new )?[\w.]+[(\[])",
    "member": r"(?:self|this)\.\w|[\w$]+: [\w.]+\(.*\),$",
    "call": r"\.?[A-Za-z_$][\w.$:]*!?\((?:.*[(),])?$",
    "shell block": r"(?:fi|done|esac|then|do|end|;;)$",
    "shell condition": r"(?:if|elif|for|while|until) .*; ?(?:then|do)$|case .* in$",
    "shell command": r"""(?:echo|printf|cd|exec|source|rm|mkdir|cp|mv|set) (?:-\w|.*["$])|\w+="?\$\(""",
    "SQL keyword": r"(?:SELECT|FROM|WHERE|(?:GROUP|ORDER) BY|INSERT INTO|VALUES|RETURNS)\b",
    "SQL join": r"(?:LEFT |INNER )?JOIN\b",
    "SQL schema": r"(?i:(?:create|alter|drop) "
    r"(?:or replace|table|view|index|unique|function|type|operator|trigger)\b)",
    "SQL query": r"(?i:select (?:\*|[\w.]+[,(])|(?:from|join) [\w.]+(?: \w+)?(?:$| on ))",
    "SQL filter": r"(?i:where [\w.]+ ?[=<>]|group by )",
    "SQL column": r"\w+ +(?i:integer|bigint|text|varchar|boolean|timestamp|numeric|serial)\b.*,$",
    "ends in ; or { and is no sentence": (
        r"""(?!["'\d\[])(?!(?:[^\W\d]+,? ){6}|(?:[^\W\d_]+,? ){3,}[^\W\d_]+;$).*[^\s{] ?(?:;|(?<![:=] )\{)$"""
    ),
}
_SETTING = {
    "YAML": r"- |[\w./-]+:(?:$| (?:.*[^,;(\[{]|\w)$)",
    "section": r'\[\[?[\w.: "-]+\]\]?$',
    "tag": r"</?\w",
}
_PLAIN = {
    "simple assignment": r"[\w.$\[\]-]+ ?=",
    "continuation": r"""[\]\[(){}"']|.*[,(\\;{]$""",
    "macro": r"[A-Z_]{4}\S*\(",
    "selector": r"[.#][\w-]+.*\}$",
}

# The first that fits counts.
_LOOKS = {"output": _OUTPUT, "comment": _COMMENT, "code": _CODE, "setting": _SETTING, "plain": _PLAIN}
_LINE = re.compile("|".join(f"(?P<{look}>{'|'.join(shapes.values())})" for look, shapes in _LOOKS.items()))


def look_of(line: str) -> str | None:
    match = _LINE.match(line)
    return match.lastgroup if match else None
