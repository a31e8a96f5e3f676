"""Telling source code from other text by the look of a bounded sample."""

import re
from collections import Counter

# What `cat -n`, `nl -ba`, `grep -n` and editors' read tools put before a line.
_LINE_NUMBER = re.compile(r" {0,8}\d{1,8}(?:\t|→|:(?!\d\d:) ?| ?[|│] ?| *\r?$)")

# Docstrings and block comments. An unclosed one runs to the end, so the search never restarts.
LONG_LITERAL = re.compile(
    r'''"""(?:.*?"""|.*)|\'\'\'(?:.*?\'\'\'|.*)|/\*(?<![^\s;,(){}]/\*)(?:.*?\*/|.*)''', re.DOTALL
)

_DIRECTIVE = r"""\#\ *(?:include\ ?[<"]|define\ [A-Z_]|ifn?def\ |endif|pragma\ )"""
_CODE = r"""
    (?:async\ )?def\ [\w.]+[?!]?(?:[(\[]|$) | class\ [A-Z_]\w*(?:[(:\[]|\ <\ |$)
  | import\ (?:[\w.]+(?:\ as\ \w+|(?:,\ [\w.]+)*)$|[({"']|.*\ from\ ["']) | from\ [\w.]+\ import\b
  | (?:if|elif|while|for|with|except)\b[^:]*(?:[(\[=<>_.]\S|\ in\ \w|\ is\ |\ not\ |Error).*:$
  | (?:try|else|finally|except|if\ \w+):$
  | (?:return|raise|yield|assert|await|throw|defer)\ (?:[\w.]+(?:$|[(\[,]|\ [-+*/=<>!%])|[-(\[{"'])
  | \#!?\[\w | <\?php | \w+:\ [A-Za-z][\w.]*\[["\w]
  | \w+:\ (?:str|int|bool|float)(?:$|\ [=|])
  | [.\#]?[a-z][^{]*\{\ ?[a-z-]+:.*;\ ?\}$ | [\w$]+:\ [\w.]+\(.*\),$
  | @[\w.]+(?:\(|$) | package\ [\w.]+;?$ | require(?:_relative)?\ ["']
  | (?:export\ )?(?:const|let|var|val|local|readonly)\ (?:mut\ )?\w+\ ?[=:]
  | [A-Za-z_$][\w.$]*(?:\[.*\])?(?:,\ \w+)*\ (?::=|[-+*|]=|=\ (?:await\ |new\ )?[\w.]+[(\[])
  | (?:self|this)\.\w | \.?[A-Za-z_$][\w.$:]*!?\((?:.*[(),])?$
  | (?:fi|done|esac|then|do|end|;;)$ | (?:if|elif|for|while|until)\ .*;\ ?(?:then|do)$ | case\ .*\ in$
  | (?:echo|printf|cd|exec|source|rm|mkdir|cp|mv|set)\ (?:-\w|.*["$]) | \w+="?\$\(
  | (?:SELECT|FROM|WHERE|(?:GROUP|ORDER)\ BY|(?:LEFT\ |INNER\ )?JOIN|INSERT\ INTO|VALUES|RETURNS)\b
  | (?i:(?:create|alter|drop)\ (?:or\ replace|table|view|index|unique|function|type|operator|trigger)\b)
  | (?i:select\ (?:\*|[\w.]+[,(])|(?:from|join)\ [\w.]+(?:\ \w+)?(?:$|\ on\ ))
  | (?i:where\ [\w.]+\ ?[=<>]|group\ by\ )
  | \w+\ +(?i:integer|bigint|text|varchar|boolean|timestamp|numeric|serial)\b.*,$
  | (?!["'\d\[])(?!(?:[^\W\d]+,?\ ){6}|(?:[^\W\d_]+,?\ ){3,}[^\W\d_]+;$).*[^\s{]\ ?(?:;|(?<![:=]\ )\{)$
"""
_LINE = re.compile(
    rf"""
    (?P<output>
        Traceback\ \(most | File\ ".*",\ line\ \d | at\ \S.*:\d+\)?$ | E\ {{3}}
      | ```|~~~ | diff\ --git | @@\ -\d | -->\ \S+:\d
      | (?:={{3,}}|_{{3,}})\ .*\ (?:={{3,}}|_{{3,}})$ | (?:FAILED|FAIL:?|ERROR:|PASSED|---\ FAIL:)[ ]
      | \[?\d{{2,4}}[-/:]\d\d[-/:\ ]\d\d | [\w./-]+\.\w+[:(]\d+[:,] | goroutine\ \d | \.\.\ [\w-]+::
      | (?:\w+\.)*[A-Z]\w*(?:Error|Exception):\ [^{{]*[^,;{{]$ | >\ +\d+\ \|
    )
  | (?P<comment>(?!{_DIRECTIVE})(?://|\#(?:\s|\#|$)|--\s|--$|\*\s|\*$|\*/))
  | (?P<code>{_DIRECTIVE}|{_CODE})
  | (?P<setting>-\ |[\w./-]+:(?:$|\ (?:.*[^,;(\[{{]|\w)$)|\[\[?[\w.:\ "-]+\]\]?$|</?\w)
  | (?P<plain>[\w.$\[\]-]+\ ?=|[\]\[(){{}}"']|.*[,(\\;{{]$|[A-Z_]{{4}}\S*\(|[.\#][\w-]+.*\}}$)
    """,
    re.VERBOSE,
)
_TRAILING_COMMENT = re.compile(r"\s(?:#|//|--) .*")
_WIDEST = 200
_PROBES = 6
_PROBE_CHARS = 360
_SAMPLE_CHARS = 12_000


def without_numbers(lines: list[str]) -> list[str | None]:
    """Take the numbers off a line-numbered read. A line that a tool added around it becomes None."""
    if not any(map(_LINE_NUMBER.match, lines[:8])):
        return list(lines)
    numbers = [_LINE_NUMBER.match(line) for line in lines]
    if 2 * numbers.count(None) > len(lines):
        return list(lines)
    return [line[number.end() :] if number else None for line, number in zip(lines, numbers, strict=True)]


def without_long_literals(source: str) -> str:
    """Blank the docstrings and block comments, leaving `""` on each of their lines but the first."""
    first = LONG_LITERAL.search(source)
    if first and _starts_inside_docstring(source, first.start()):
        source = '"""' + source
    return LONG_LITERAL.sub(lambda literal: '""' + "\n\0" * literal[0].count("\n"), source)


def _starts_inside_docstring(source: str, quotes: int) -> bool:
    before = source[max(0, quotes - _WIDEST) : quotes].rstrip()
    closes_line = not source[quotes + 3 : quotes + 5].partition("\n")[0].strip()
    after_prose = not before.endswith((":", "=", "(", ",", "[")) and "#" not in before.rpartition("\n")[2]
    prefixed = source[quotes - 1 : quotes] in ("r", "f", "b", "u")
    return source[quotes] != "/" and bool(before) and closes_line and after_prose and not prefixed


def looks_like_code(text: str) -> bool:
    if text.startswith(("#!/", "#! /", "<?php")):
        return True
    if not _has_a_line_of_code(text):
        return False
    looks = _looks(text[:_SAMPLE_CHARS])
    if len(text) > _SAMPLE_CHARS:
        # Logs and test output often start with a script or a listing, and show what they are later.
        middle = max(_SAMPLE_CHARS, len(text) // 2)
        looks += _looks(text[middle : middle + _SAMPLE_CHARS // 2].partition("\n")[2])
        looks["output"] += _looks(text[-_PROBE_CHARS:].partition("\n")[2])["output"]
    against = looks["prose"] + looks["setting"] / 2 + looks["indented"] / 8 + looks["plain"] / 16
    return not looks["output"] and looks["code"] >= 2 and looks["code"] > 1.2 * against


def _has_a_line_of_code(text: str) -> bool:
    """The quick test that nearly all other text fails."""
    step = max(_PROBE_CHARS, (len(text) - _PROBE_CHARS) // (_PROBES - 1))
    for start in range(0, len(text), step):
        for line in text[start : start + _PROBE_CHARS].split("\n")[bool(start) :]:
            number = _LINE_NUMBER.match(line)
            look = _LINE.match(line[number.end() if number else 0 : _WIDEST].strip())
            if look and look.lastgroup == "code":
                return True
    return False


def _looks(sample: str) -> Counter[str]:
    """Count the lines of `sample` by what they look like."""
    lines = sample.split("\n")
    pairs = list(zip(lines, without_numbers(lines), strict=True))
    source = "\n".join(code for _, code in pairs if code is not None)
    looks = Counter(_look(line) for line, code in pairs if code is None and line.strip())
    looks["prose"] = max(0, looks["prose"] - 2)  # a tool's header and footer
    looks.update(_look(line) for line in without_long_literals(source).split("\n") if _is_visible(line))
    return looks


def _is_visible(line: str) -> bool:
    return bool(line.strip()) and line[0] != "\0"


def _look(line: str) -> str:
    bare = line.strip()
    if len(bare) > _WIDEST:
        bare = bare[: _WIDEST // 2] + bare[-_WIDEST // 2 :]
    look = _LINE.match(_TRAILING_COMMENT.sub("", bare).rstrip())
    return (look and look.lastgroup) or ("indented" if line[0] in " \t" else "prose")
