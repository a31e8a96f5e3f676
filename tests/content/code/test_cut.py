import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from inline_snapshot import snapshot

from tersely import compress, count_tokens
from tersely._tokens import Tokenizer
from tersely.content._code.detect import looks_like_code
from tersely.content._cutting.kinds.code import split_code
from tersely.content._cutting.ranking.query import Goal, Query

NAMES = ["load", "parse", "verify", "publish", "archive", "restore"]
STEPS = ["fetch", "decode", "merge", "index", "flush", "audit"]

# For each language: what opens the file, a signature, a statement, and what closes a definition and the file.
TEMPLATES = {
    "python": ("class Job:\n", "    def {}(self, item):", "        item = {}(item, 1)", "", ""),
    "javascript": ("class Job {\n", "  async {}(item) {{", "    item = {}(item, 1);", "  }\n", "}\n"),
    "typescript": ("", "export const {} = (item: number) => {{", "  item = {}(item, 1);", "};\n", ""),
    "go": ("package job\n", "func (j *Job) {}(item int) {{", "\titem = {}(item, 1)", "}\n", ""),
    "rust": ("impl Job {\n", "    pub fn {}(&self) {{", "        let item = {}(item, 1);", "    }\n", "}\n"),
    "java": ("class Job {\n", "  public void {}(int item) {{", "    item = {}(item, 1);", "  }\n", "}\n"),
    "c": ("#include <job.h>\n", "static int {}(int item)\n{{", "\titem = {}(item, 1);", "}\n", ""),
    "shell": ("set -e\n", "{}() {{", '  item=$({} "$item" 1)', "}\n", ""),
    "sql": ("", "CREATE TABLE {} (", "  {}_at timestamp NOT NULL,", "  id integer\n);\n", ""),
    "ruby": ("class Job\n", "  def {}(item)", "    item = {}(item, 1)", "  end\n", "end\n"),
    "c#": ("class Job\n{\n", "  void {}(ref int item)\n  {{", "    item = {}(item, 1);", "  }\n", "}\n"),
    "php": ("<?php\n", "function {}($item) {{", "    $item = {}($item, 1);", "}\n", ""),
}


def definition(language, name):
    _, signature, statement, closing, _ = TEMPLATES[language]
    return "\n".join([signature.format(name), *map(statement.format, STEPS), closing])


def program(language):
    opening, *_, closing = TEMPLATES[language]
    return opening + "\n".join(definition(language, name) for name in NAMES) + closing


def numbered(text, prefix, start=1):
    return "".join(prefix.format(row) + line for row, line in enumerate(text.splitlines(True), start))


@pytest.mark.parametrize("language", TEMPLATES)
def test_the_definition_asked_for_is_whole_and_the_others_are_signatures(language):
    source = program(language)
    result = compress(source, query="what does publish do?", budget=count_tokens(source) * 55 // 100)
    assert result.kind == "code"
    assert definition(language, "publish") in result.text
    assert all(TEMPLATES[language][1].format(name) in result.text for name in NAMES)
    assert compress(source).text == source


def test_what_the_model_receives():
    assert compress(program("python"), query="verify", budget=150).text == snapshot("""\
class Job:
    def load(self, item):
[… lines 3-9 omitted]
    def parse(self, item):
[… lines 11-17 omitted]
    def verify(self, item):
        item = fetch(item, 1)
        item = decode(item, 1)
        item = merge(item, 1)
        item = index(item, 1)
        item = flush(item, 1)
        item = audit(item, 1)

    def publish(self, item):
[… lines 27-33 omitted]
    def archive(self, item):
[… lines 35-41 omitted]
    def restore(self, item):
[… lines 43-48 omitted]\
""")


@pytest.mark.parametrize("prefix", ["{:6}\t", "{}: ", "{:5}→"])
def test_a_numbered_fragment_under_a_header(prefix):
    fragment = "".join(program("python").splitlines(True)[4:])
    text = "Here is job.py:\n" + numbered(fragment, prefix, start=5)
    assert looks_like_code(text)
    shown = compress(text, query="archive", budget=250, kind="code").text
    assert shown.startswith("Here is job.py:\n")
    assert numbered(definition("python", "archive"), prefix, start=34) in shown


def test_tabs_and_carriage_returns_stay():
    source = program("c").replace("\n", "\r\n")
    shown = compress(source, query="verify", budget=150).text
    assert definition("c", "verify").replace("\n", "\r\n") in shown


def test_a_named_function_outranks_its_callers():
    callers = "".join(f"def caller_{n}():\n    return check_sum({n})\n\n" for n in range(40))
    wanted = definition("python", "check_sum").replace("\n    ", "\n").strip()
    assert wanted in compress(callers + wanted, query="Is check_sum right?", budget=120).text


def test_a_body_too_large_for_the_budget_is_cut_by_statements():
    branches = "".join(f"    if item == {n}:\n        return handle_{n}(item)\n" for n in range(100))
    source = f"def route(item):\n{branches}    else:\n        raise Unroutable(item)\n"
    shown = compress(source, query="Unroutable", budget=80).text
    assert shown.startswith("def route(item):\n")
    assert "    if item == 99:\n        return handle_99(item)\n    else:\n        raise Unroutable" in shown


@pytest.mark.parametrize("ending", ["", "    broken(\n"], ids=["parsed", "by indentation"])
def test_code_inside_a_string_is_not_a_definition(ending):
    source = f'def outer():\n    text = """\ndef inner():\n    pass\n"""\n    return text\n{ending}'
    units = split_code(source, Goal(Query(), 500, Tokenizer()))
    assert [unit.line for unit in units] == [1, 2]


@pytest.mark.parametrize(
    "text",
    [
        'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    g(1)\n    h(2)\nKeyError: 1\n',
        "____ test_a ____\n\n    def test_a():\n        x = f(1)\n>       assert x\nE       assert 0\n",
        "TypeError: x is null\n    at f (a.js:1:2)\n    at g (a.js:3:4)\n",
        "2026-01-02 10:00:00 INFO started;\n2026-01-02 10:00:01 INFO stopped;\n" * 3,
        f"# Usage\n\nLike so:\n\n```python\n{program('python')}```\n",
        "We import goods from abroad;\nthey return to us in time;\nand so the story goes on.\n" * 3,
        "jobs:\n  test:\n    steps:\n      - run: |\n          set -e\n          cd $HOME\n      - uses: a\n",
        '[project]\nname = "a"\ndependencies = [\n    "b",\n]\n',
        "[server]\nport = 80\nhost = a\n",
        "export KEY=a\nURL=http://b\nDEBUG=1\n",
        '{\n  "a": {\n    "b": {\n      "c": 1,\n',
        "",
    ],
)
def test_other_text_is_not_code(text):
    assert not looks_like_code(text)


def test_deep_nesting_is_cut():
    source = "".join(" " * depth + f"def f{depth}():\n" for depth in range(1200))
    assert compress(source, budget=100, kind="code").text.startswith("def f0():\n def f1():\n")


LINES = [
    "def f(",
    "class A:",
    "):",
    "}",
    "{",
    "else:",
    "# a",
    "@a",
    '"""',
    "/*",
    "x = 1",
    "",
    "\r",
    "1\tf() {",
]


@settings(derandomize=True, deadline=None, max_examples=400)
@given(
    st.lists(st.tuples(st.sampled_from(["", "  ", "\t"]), st.sampled_from(LINES)).map("".join), min_size=1),
    st.sampled_from([5, 500]),
)
def test_units_cover_every_line_in_order(lines, budget):
    units = split_code("\n".join(lines) + "\n", Goal(Query("f"), budget, Tokenizer()))
    row = 0
    for unit in units:
        assert (unit.line, unit.text) == (row + 1, "\n".join(lines[row : row + unit.count]))
        assert all(0 <= need < len(units) for need in unit.needs)
        row += unit.count
    assert row == len(lines)


def test_a_log_that_starts_with_its_script_is_no_code():
    script = "#!/bin/bash -eo pipefail\ngo test ./...\n"
    output = (
        "".join(f"--- PASS: TestCart{n} (0.00s)\n" for n in range(40))
        + "--- FAIL: TestTax (0.01s)\nFAIL\tshop"
    )
    assert (compress(script).kind, compress(script + output).kind) == ("code", "log")


def test_a_plan_of_changes_is_no_code():
    plan = "".join(f'  ~ resource "vm" "web{n}" {{\n      ~ size = "large"\n    }}\n\n' for n in range(60))
    plan += '  - resource "disk" "backups" {\n    }\n\n' + plan
    assert '- resource "disk" "backups"' in compress(plan, budget=200).text
