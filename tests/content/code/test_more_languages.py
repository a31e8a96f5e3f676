import subprocess
import sys

import pytest

from tersely import compact_code

# Each of these can also be recognised without being named.
PROGRAMS = {
    "cpp": (
        '// A.\n#include <vector>\n\nstd::string s = R"x(// a\n\n)x"; /* b\nc */\n',
        '#include <vector>\nstd::string s = R"x(// a\n\n)x";\n',
    ),
    "css": (
        '/* A. */\n.a/**/.b {\n  color: red; /* b */\n\n  background: url(//x/*y*/z);\n  x: "/* c */";\n}\n',
        '.a/**/.b {\n  color: red;\n  background: url(//x/*y*/z);\n  x: "/* c */";\n}\n',
    ),
    "csharp": (
        'using System;\n\n/// <summary>A.</summary>\nclass A {\n  string s = @"C:\\"" // a\n\n"; // b\n}\n',
        'using System;\nclass A {\n  string s = @"C:\\"" // a\n\n";\n}\n',
    ),
    "kotlin": (
        '/* A /* b */ c */\nval s = """\n // a  \n\n""" // b\n\nfun f() = a /* c\n */ - b\n',
        'val s = """\n // a  \n\n"""\nfun f() = a - b\n',
    ),
    "php": (
        "<?php\n# A.\n\n#[P]\nfunction f($a) { return <<<X\n  // a  \n\n  X; /* b */ }\n?>\n\n  // c  \n\n",
        "<?php\n#[P]\nfunction f($a) { return <<<X\n  // a  \n\n  X; }\n?>\n\n  // c  \n\n",
    ),
    "ruby": (
        "=begin\n=end\ndef f # b\n\n  g ?#, %w[\n\n  # c], <<~X\n    # d  \n\n  X\nend\n__END__\n\n# e\n",
        "def f\n  g ?#, %w[\n\n  # c], <<~X\n    # d  \n\n  X\nend\n__END__\n\n# e\n",
    ),
    "swift": (
        'import Foundation\n\n/* A /* b */ c */\nlet s = """\n  // a  \n\n  """ // b\nlet r = #"// "c""#\n',
        'import Foundation\nlet s = """\n  // a  \n\n  """\nlet r = #"// "c""#\n',
    ),
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("language", PROGRAMS)
def test_comments_go_and_strings_stay(language, named, newline):
    source, expected = (text.replace("\n", newline) for text in PROGRAMS[language])
    result = compact_code(source, language=language if named else None)
    assert (result.text, result.language, result.warnings) == (expected, language, ())


@pytest.mark.parametrize(
    ("language", "kept"),
    [
        ("rb", "# frozen_string_literal: true\nputs 1\n"),
        ("php", '<?php\n/**\n * @Route("/")\n */\nfunction f() {}\n'),
        ("php", "\n  <p>a</p>  \n\n<?= 1 ?>\n\n\n<?= 2 ?>\n\n"),
        ("php", "<?php\n__halt_compiler();\n\n// data\n"),
        ("swift", "// swift-tools-version:5.9\nlet a = 1\n"),
        ("css", "a { top: 0 }\n/*# sourceMappingURL=a.map */\n"),
    ],
)
def test_what_a_tool_acts_on_or_a_page_prints_stays(language, kept):
    assert compact_code(kept, language=language).text == kept


def test_a_fragment_of_php_needs_no_tag():
    assert compact_code("// A.\n$a = 1;\n\n$this->f($a); # b\n").text == "$a = 1;\n$this->f($a);\n"


@pytest.mark.slow
def test_without_its_grammar_the_code_stays_and_the_extra_is_named():
    program = f"""
import sys, tersely
sys.modules["tree_sitter_ruby"] = None
source = {PROGRAMS["ruby"][0]!r}
for text, language in ((source, "ruby"), (source, None), (f"```rb\\n{{source}}```", None)):
    result = tersely.compact_code(text, language=language)
    print(result.text == text, result.warnings[0].code, ".[languages]" in result.warnings[0].message)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120)
    assert done.stdout == "True unknown-language True\n" * 3, done.stderr
