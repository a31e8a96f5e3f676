import json
from decimal import Decimal

import pytest
import toon_format
from hypothesis import given
from hypothesis import strategies as st
from inline_snapshot import snapshot
from support.prompts import POLICY, codes, render

import tersely

USERS = json.dumps({"users": [{"id": n, "role": "admin"} for n in (1, 2)]}, indent=2)
USERS_TOON = "users[2]{id,role}:\n  1,admin\n  2,admin"
PYTHON = 'import os\n\n\ndef half(n):  # floors\n    return n // 2, "# kept"\n'
COMPACT = 'import os\ndef half(n):\n    return n // 2, "# kept"'
TO_TOON = "compression: {heuristic: {enabled: true, json_to_toon: true}}"


def toon(value):
    return render(template="{{ x | toon }}", variables={"x": value})


def test_the_modifier_and_the_option_give_toon():
    assert toon("\ufeff" + USERS).prompt_template == USERS_TOON
    assert render(TO_TOON, "{{ x }}", variables={"x": USERS}).prompt_template == USERS_TOON


def test_no_value_changes():
    text = '{"id":12345678901234567891,"p":0.12345678901234567890123,"big":1e400,"zip":"00420","s":"null"}'
    assert toon(text).prompt_template == (
        'id: 12345678901234567891\np: 0.12345678901234567890123\nbig: 1e+400\nzip: "00420"\ns: "null"'
    )


@given(
    st.lists(
        st.recursive(
            st.none()
            | st.booleans()
            | st.integers()
            | st.floats(allow_nan=False, allow_infinity=False)
            | st.text(),
            lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
            max_leaves=10,
        ),
        max_size=3,
    )
)
def test_toon_decodes_to_the_same_values(value):
    text = json.dumps(value)
    assert toon_format.loads(toon(text).prompt_template, parse_float=Decimal) == json.loads(
        text, parse_float=Decimal
    )


@pytest.mark.parametrize(
    "text", [USERS[:-3], POLICY, "42", "", '{"a":1,"a":2}', "[NaN]", '["\\ud800"]', "[" * 5000 + "]" * 5000]
)
def test_what_toon_cannot_hold_stays_as_it_is(text):
    result = toon(text)
    assert (result.prompt_template, codes(result.warnings), result.compression) == (text, ["POK031"], ())
    assert render(TO_TOON, "{{ x }}", variables={"x": text}).prompt_template == text


def test_an_empty_object_does_not_vanish():
    assert toon("{}").prompt_template == "{}"


def test_only_the_modifier_may_grow_the_text_and_it_says_so():
    nested = '{"p":[[1,[2]],[[3],4],{"u":[2,{"v":1}]}]}'
    assert toon(nested).compression_summary.tokens_saved < 0
    result = render(TO_TOON, "{{ x }}", variables={"x": nested})
    assert (result.prompt_template, codes(result.warnings)) == (nested, ["POK031"])


@pytest.mark.parametrize(
    ("compression", "placeholder"),
    [
        ("{}", "x | compact"),
        ("{}", "x|code"),
        ("code", "x"),
        ("{code: }", "x"),
        ("code", "x | compress"),
        ("{code: {enabled: false}}", "x | compact"),
    ],
)
def test_the_ways_to_ask_for_compaction(compression, placeholder):
    front = f"context: {{inputs: [{{name: x, compression: {compression}}}]}}"
    assert (
        render(front, f"{{{{ {placeholder} }}}}", variables={"x": PYTHON}).prompt_template.rstrip() == COMPACT
    )


def test_a_modifier_takes_its_inputs_options_and_not_the_prompts():
    front = """
        compression: {code: {collapse_blank_lines: false}}
        context: {inputs: [{name: x, compression: {code: {enabled: false, remove_comments: false}}}]}
    """
    assert (
        "import os\ndef half(n):  # floors\n"
        in render(front, "{{ x | compact }}", variables={"x": PYTHON}).prompt_template
    )


def test_the_language_comes_from_the_option_or_the_templates_fence():
    variables = {"x": "a // b"}
    named = "context: {inputs: [{name: x, compression: {code: {language: javascript}}}]}"
    assert render(named, "{{ x }}", variables=variables).prompt_template == "a"
    for language, expected, warned in [
        ("js", "a", []),
        ("python", "a // b", []),
        ("perl", "a // b", ["unknown-language"]),
    ]:
        result = render(template=f"```{language}\n{{{{ x | compact }}}}\n```", variables=variables)
        assert (result.prompt_template, codes(result.warnings)) == (f"```{language}\n{expected}\n```", warned)


@pytest.mark.parametrize(
    "frame", ["%s", "# Task\n\n%s", "# Task\n\nSee https://a.test//b\n\n```python\n%s\n```\n\nThanks."]
)
def test_compacting_a_template_leaves_its_instructions(frame):
    result = render(
        "compression: {code: {enabled: true}}", frame % "{{ x }}", variables={"x": PYTHON.rstrip()}
    )
    assert result.prompt_template == frame % COMPACT


def test_code_displaces_the_heuristic():
    result = render("compression: {code: {enabled: true}, heuristic: {enabled: true}}", PYTHON)
    assert (result.prompt_template, codes(result.warnings)) == (COMPACT, ["POK032"])


def test_compacting_a_template_does_not_take_toon_for_yaml():
    variables = {"a": {"ticket": {"title": "see # 3", "state": "open", "owner": "ops"}}, "b": PYTHON.rstrip()}
    result = render("compression: {code: {enabled: true}}", "{{ a | toon }}\n{{ b }}", variables=variables)
    assert result.prompt_template == f"ticket:\n  title: see # 3\n  state: open\n  owner: ops\n{COMPACT}"


@pytest.mark.parametrize(
    "report",
    [
        "# Steps to reproduce\ncd app\nnpm install\n\n# What happens\nit fails with an error",
        "# Bug\nsteps: run it\n# Expected\nresult: ok",
    ],
)
def test_compacting_a_template_leaves_prose_that_parses_as_shell_or_yaml(report):
    variables = {"a": report, "b": PYTHON.rstrip()}
    result = render("compression: {code: {enabled: true}}", "{{ a }}\n{{ b }}", variables=variables)
    assert (result.prompt_template, codes(result.warnings)) == (f"{report}\n{COMPACT}", ["unknown-language"])


@pytest.mark.parametrize(
    ("option", "frame"), [(", language: shell", "%s"), ("", "#!/bin/sh\n%s"), ("", "```sh\n%s\n```")]
)
def test_shell_in_a_template_is_compacted_once_something_says_what_it_is(option, frame):
    front = f"compression: {{code: {{enabled: true{option}}}}}"
    result = render(front, "{{ x }}", variables={"x": frame % "cd app\n# Fetch.\nnpm install"})
    assert result.prompt_template == frame % "cd app\nnpm install"


def test_the_title_of_a_template_that_is_all_code_is_no_comment():
    result = render("compression: {code: {enabled: true}}", f"# Find the bug\n\n{PYTHON}")
    assert result.prompt_template == f"# Find the bug\n\n{COMPACT}"


def test_a_table_is_our_lossless_form():
    orders = [{"id": n, "ship": {"city": "Oslo", "zip": f"0{n}"}, "total": n + 0.5} for n in range(3)]
    result = render("", "{{ x | table }}", variables={"x": orders})
    assert result.prompt_template == snapshot("""\
table of 3 rows
every row: {ship.city:Oslo}
columns: id|ship.zip|total
0|"00"|0.5
1|"01"|1.5
2|"02"|2.5\
""")
    assert json.loads(tersely.to_json(result.prompt_template)) == orders
    assert result.to_dict()["compression"][0]["outputFormat"] == "table"
    plain = render("", "{{ x | table }}", variables={"x": "No orders."})
    assert (plain.prompt_template, plain.compression, plain.warnings) == ("No orders.", (), ())
