import json

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from tersely import ConfigError, InputError, compact_code, count_tokens
from tersely.cli import main

LANGUAGES = ["python", "javascript", "typescript", "go", "rust", "java", "c", "shell", "sql", "yaml"]

# Each of these can also be recognised without being named.
PROGRAMS = [
    (
        "python",
        '# Halve it.\ndef half(a):\n\n    """One.  \n\n    # two"""\n    return a // 2  # floor\n',
        'def half(a):\n    """One.  \n\n    # two"""\n    return a // 2\n',
    ),
    (
        "javascript",
        'const g = "logs/*.gz"; // old\n\npurge(g, /\\/*a/, `x\n\n// y`); /* done */\n',
        'const g = "logs/*.gz";\npurge(g, /\\/*a/, `x\n\n// y`);\n',
    ),
    (
        "typescript",
        "/** A user. */\ninterface User {\n  id: number; // key\n}\n\nconst a = <T>(b);\n",
        "interface User {\n  id: number;\n}\nconst a = <T>(b);\n",
    ),
    (
        "go",
        "// Package a.\npackage a\n\nvar s = `x \n\n// y` // raw\n",
        "package a\nvar s = `x \n\n// y`\n",
    ),
    (
        "rust",
        '/// Docs.\nfn f<\'a>(s: &\'a str) {\n    /* a /* b */ c */\n    g(r#"// "x""#, \'"\'); // d\n}\n',
        'fn f<\'a>(s: &\'a str) {\n    g(r#"// "x""#, \'"\');\n}\n',
    ),
    (
        "java",
        '/** A. */\npublic class A {\n\n  String s = """\n    // x  \n\n    """; // y\n}\n',
        'public class A {\n  String s = """\n    // x  \n\n    """;\n}\n',
    ),
    (
        "c",
        '#include <a//b.h>\n\n#define S "a /* no */ b" // yes\n#define U "http://x"\nint q = \'"\';/**/\n',
        '#include <a//b.h>\n#define S "a /* no */ b"\n#define U "http://x"\nint q = \'"\';\n',
    ),
    (
        "shell",
        "#!/bin/sh\n# List.\n\nls dir/* a#b ${#x} $# # all\ncat <<EOF\n# kept  \n\nEOF\n",
        "#!/bin/sh\nls dir/* a#b ${#x} $#\ncat <<EOF\n# kept  \n\nEOF\n",
    ),
    (
        "sql",
        "-- All.\nSELECT '--it''s', $f$ -- a\n\n$f$, \"/*\" /* b */\n\nFROM t; -- c\n",
        "SELECT '--it''s', $f$ -- a\n\n$f$, \"/*\"\nFROM t;\n",
    ),
    (
        "yaml",
        "# Job.\nurl: http://a/#b # c\n\nrun: |\n  # kept  \n\n  ls\n\nname: a\n\n  b\n",
        "url: http://a/#b\nrun: |\n  # kept  \n\n  ls\nname: a\n\n  b\n",
    ),
]


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize(("language", "source", "expected"), PROGRAMS, ids=LANGUAGES)
def test_comments_go_and_strings_stay(language, source, expected, named):
    result = compact_code(source, language=language if named else None)
    assert (result.text, result.language, result.warnings) == (expected, language, ())
    assert result.compression_summary.tokens_saved == count_tokens(source) - count_tokens(expected)
    assert compact_code(expected, language=language).text == expected


@pytest.mark.parametrize(("language", "source", "expected"), PROGRAMS, ids=LANGUAGES)
def test_a_bom_goes_and_line_ends_stay(language, source, expected):
    saved = "\ufeff" + source.replace("\n", "\r\n")
    assert compact_code(saved).text == expected.replace("\n", "\r\n")


@pytest.mark.parametrize(
    ("language", "source", "expected"),
    [
        ("c", "int/* a */x;\n", "int x;\n"),
        ("c", "#define F/**/(x)\n", "#define F (x)\n"),
        ("c", "#define A 1 /* a\n b */ + 2\n", "#define A 1 + 2\n"),
        ("c", "// a \\\nstill the comment\nint x;\n", "int x;\n"),
        ("c", "#define A \\\n/* a b c */\nint x;\n", "#define A \\\n\nint x;\n"),
        ("c", "#error can't\nint x = 1'000; // it's\n", "#error can't\nint x = 1'000;\n"),
        ("c", 'auto s = R"x(" // a\n\n)x"; // b\n', 'auto s = R"x(" // a\n\n)x";\n'),
        ("javascript", "a = b + /* c */ +d\n", "a = b + +d\n"),
        ("javascript", "x = <a>\n  // text\n  {/* c */}</a>\n", "x = <a>\n  // text\n  { }</a>\n"),
        ("typescript", "const a: T = <b>//x</b>; // c\n", "const a: T = <b>//x</b>;\n"),
        ("go", "func f() { a(); /* c\n */ b() }\n", "func f() { a();\nb() }\n"),
        ("shell", "echo a \\\n\necho b # c\n", "echo a \\\n\necho b\n"),
        ("shell", "echo a \\\n# c d e\necho b\n", "echo a \\\n\necho b\n"),
        ("shell", "echo a\\ \necho b # c\n", "echo a\\ \necho b\n"),
        ("sql", "SELECT E'\\' -- a', [b--c] -- d\n", "SELECT E'\\' -- a', [b--c]\n"),
        ("sql", "COPY t FROM stdin;\n-- row\t\n\\.\n-- c\n", "COPY t FROM stdin;\n-- row\t\n\\.\n"),
        ("yaml", "a: |+\n  x\n\n\nb: 1 # c\n", "a: |+\n  x\n\n\nb: 1\n"),
        ("yaml", "  a: |2\n     x\n  b: 1 # c\n", "  a: |2\n     x\n  b: 1\n"),
        ("python", '    if a:  # b\n        s = """\n    x"""\n', 'if a:\n    s = """\n    x"""\n'),
        ("python", 'x = "\ud800"  # \udc80\n', 'x = "\ud800"\n'),
        ("yaml", "x: a\ud800 # \udc80\n", "x: a\ud800\n"),
    ],
)
def test_what_surrounds_a_comment_keeps_its_meaning(language, source, expected):
    assert compact_code(source, language=language).text == expected


@pytest.mark.parametrize(
    ("language", "source"),
    [
        ("python", "#!/usr/bin/env python\n# -*- coding: latin-1 -*-\nx = []  # type: list[int]\n"),
        ("python", '# /// script\n# dependencies = ["rich"]\n# ///\nimport rich\n'),
        ("javascript", "#!/usr/bin/env node\n/** @jsx h */\nconst a = /*#__PURE__*/ f();\n"),
        ("typescript", '/// <reference types="node" />\n// @ts-expect-error\nlet a: string = 1;\n'),
        ("go", "//go:build linux\n\npackage a\n//go:embed a.txt\nvar s string\n"),
        ("go", 'package a\n\n// #include <stdio.h>\n// int f();\nimport "C"\n'),
        ("go", "package a\nfunc Example() {\n\tf()\n\t// Output:\n\t// 1\n}\n"),
        ("rust", "m! {\n    /// An argument.\n    A\n}\n"),
        ("shell", "#!/bin/bash\n#SBATCH --time=1\nrun\n"),
        ("sql", "-- +goose Up\nSELECT /*+ INDEX(t i) */ /*!40001 SQL_NO_CACHE */ a FROM t;\n"),
        ("yaml", "#cloud-config\na: 1\n"),
    ],
)
def test_directives_stay(language, source):
    remark = {"python": "#", "shell": "#", "yaml": "#", "sql": "--"}.get(language, "//")
    assert compact_code(f"{source}\n{remark} a remark\n", language=language).text == source


@pytest.mark.parametrize(
    ("language", "source"),
    [
        ("python", "def broken(:  # a\n\n"),
        ("python", "x = 1  # a\ry = 2\n"),
        ("java", "class A { // \\u000a int x;\n}\n"),
        ("c", "int x; /* never closed\n\nint y;\n"),
        ("shell", "cat <<E\n  E\n# text\n"),
        ("sql", "SELECT 5--1\n"),
        ("sql", "SELECT 'a\\' -- b'\n"),
        ("sql", "SELECT 1 /* a /* b */ c */\n"),
    ],
)
def test_doubtful_code_is_unchanged_with_a_warning(language, source):
    result = compact_code(source, language=language)
    assert (result.text, [warning.code for warning in result.warnings]) == (source, ["unparsed-code"])


@pytest.mark.parametrize(
    "text",
    [
        "x = a // b\n",
        "url=a#b\n",
        'x: str = "a # b"\n',
        "# Title\n\nHello\n",
        "# Setup\n\nRun this first:\n\ncd app\n",
        "---\ntitle: a\n---\n# Heading\n\nText here\n",
        "FROM python:3\n# syntax\nRUN a\n",
        "all: x\n\t# c\n\techo hi\n",
        "a {\n  color: red; // Sass\n}\n",
        "my $n = $#a; # Perl\nprint $n;\n",
        "if #t > 0 then\n  print(1)\nend\n",
        'require "a"\nfunction f(t)\n  n = #t\n  g(n)\nend\n',
        "for i = 1, #t do\n  f(i) -- Lua\nend\n",
    ],
)
def test_an_uncertain_language_removes_nothing(text):
    result = compact_code(text)
    assert (result.text, result.language) == (text, None)
    assert [warning.code for warning in result.warnings] == ["unknown-language"]


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("remove_comments", "# a\nx = 1\ny = 2\n"),
        ("trim_indentation", "    x = 1  \n    y = 2\n"),
        ("collapse_blank_lines", "x = 1\n\ny = 2\n"),
    ],
)
def test_each_option_turns_off(option, expected):
    source = "    # a\n    x = 1  \n\n    y = 2\n"
    assert compact_code(source, language="py", **{option: False}).text == expected


def test_only_fenced_blocks_change():
    text = "# Task\n\n```js\nf(); // a\n```\n\n- Or:\n  ~~~py\n  g()  # b\n  ~~~\n\n```perl\nh # c\n```\n"
    result = compact_code(text)
    assert result.text == text.replace(" // a", "").replace("  # b", "")
    assert "'perl'" in result.warnings[0].message


def test_a_fence_names_the_language_and_the_option_serves_the_rest():
    assert compact_code("```python\nx = a // b  # c\n```").text == "```python\nx = a // b\n```"
    assert compact_code("# A\n```\nx = a // b\n```", language="js").text == "# A\n```\nx = a\n```"


def test_a_fence_inside_a_string_is_part_of_the_string():
    source = 'import os\nHELP = """\n```python\nf()  # kept\n```\n"""\n'
    assert compact_code(source + "# gone\n").text == source


@pytest.mark.parametrize(
    ("language", "source"),
    [
        ("javascript", "[" * 20_000 + "]" * 20_000),
        ("python", "".join(" " * depth + "if a:\n" for depth in range(600)) + " " * 600 + 'x = "a"'),
        ("python", "x = 1\n" + "# a\n" * 50_000),
        ("yaml", "- " * 3000),
        ("yaml", "\ufeff\ufeff" + "- " * 3000),
        ("java", "a<" * 100_000),
        ("shell", "a | " * 100_000),
    ],
    ids=range(7),
)
def test_absurd_input_comes_back(language, source):
    assert compact_code(source, language=language).text == source


def test_bad_arguments_are_named():
    with pytest.raises(ConfigError, match=r"'cobol'.*python"):
        compact_code("a", language="cobol")
    with pytest.raises(InputError, match="bytes"):
        compact_code(b"a")
    with pytest.raises(InputError, match="64 MB"):
        compact_code("a" * (64 * 2**20 + 1))


PIECES = [*"ab1 \t\n\"'`#\\(){};:=", "\r\n", "//", "/*", "*/", "-- ", "```", "\ud800", "é"]


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from([None, *LANGUAGES]))
def test_nothing_is_added_and_it_never_grows(text, language):
    output = compact_code(text, language=language).text
    remaining = iter(text)
    assert all(character in remaining for character in "".join(output.split()))
    assert count_tokens(output) <= count_tokens(text)


def test_the_command_takes_the_language_from_the_file_name(tmp_path):
    path = tmp_path / "half.py"
    path.write_bytes(b"x = a // b  # caf\xe9\r\ny = '\xe9'\r\n")
    result = CliRunner().invoke(main, ["compact", str(path)])
    assert result.stdout_bytes == b"x = a // b\r\ny = '\xe9'\r\n"
    assert "language python" in result.stderr


def test_the_command_reads_standard_input():
    arguments = ["compact", "-l", "js", "--no-remove-comments", "--json"]
    result = json.loads(CliRunner().invoke(main, arguments, input="  f() // a\n\n").stdout)
    assert (result["text"], result["language"]) == ("f() // a\n", "javascript")
    assert "language is not certain" in CliRunner().invoke(main, ["compact"], input="x = a // b\n").stderr
