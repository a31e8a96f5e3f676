import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.prompts import POLICY, codes, render

from tersely import InputError, PromptError


def with_input(declaration, value, **options):
    front = f"context: {{inputs: [{json.dumps({'name': 'x'} | declaration)}]}}"
    return render(front, "{{ x }}", variables={"x": value}, **options)


@given(
    st.lists(
        st.sampled_from(["{{ b }}", "{{ a | toon }}", r"\{\{", r"\1", "\r\n", "# Notes\n", " ", "\ud800"])
    )
)
def test_a_value_is_inserted_once_as_it_is(pieces):
    value = "".join(pieces)
    result = render(template="<{{a}}>{{ b }}", system="<{{ a }}>", variables={"a": value, "b": "B"})
    assert (result.system_instructions, result.prompt_template) == (f"<{value}>", f"<{value}>B")


def test_compressed_text_is_not_read_as_a_template():
    value = f"Refunds use {{{{ b }}}} and \\{{\\{{. {POLICY}"
    front = "compression: {heuristic: {enabled: true, query: refunds}}"
    result = render(front, "Refunds? {{ a | compress }}", variables={"a": value, "b": "B"})
    assert r"Refunds use {{ b }} and \{\{." in result.prompt_template
    assert result.compression


def test_escapes_and_unknown_modifiers_stay_literal():
    result = render(template=r"\{\{ a }} {{ a | compres }} {{ 1 }}", variables={"a": "A"})
    assert result.prompt_template == "{{ a }} {{ a | compres }} {{ 1 }}"
    assert result.warnings[0].suggestion == 'Did you mean "compress"?'


def test_missing_variables():
    front, template = (
        "context: {inputs: [name, {name: note, optional: true}]}",
        "A\n{{ name }}[{{ note | toon }}]",
    )
    result = render(front, template, variables={"nmae": "x", "note": None})
    assert result.prompt_template == "A\n{{ name }}[]"
    assert codes(result.warnings) == ["missing-variable"]
    with pytest.raises(PromptError, match=r'<source>:8: No value for "name". Did you mean "nmae"'):
        render(front, template, variables={"nmae": "x"}, strict=True)
    assert render(front, template, variables={"name": ""}, strict=True).prompt_template == "A\n[]"


def test_other_values_are_written_as_json():
    result = render(template="{{ a }} {{ b }} {{ c | toon }}", variables={"a": 0, "b": True, "c": {"é": [1]}})
    assert result.prompt_template == '0 true "é"[1]: 1'
    with pytest.raises(InputError, match='"a" must be text'):
        render(variables={"a": b"bytes"})


@pytest.mark.parametrize(
    ("declaration", "kept", "warned"),
    [
        ({}, "aéébc", ["POK030"]),
        ({"warnings": False}, "aéébc", []),
        ({"max_size": 7}, "aéébc", []),
        *(({"trim": trim}, "aé", ["trimmed"]) for trim in (True, "end", "both")),
        ({"trim": "start"}, "ébc", ["trimmed"]),
        ({"trim": "start", "max_size": 3}, "bc", ["trimmed"]),
    ],
)
def test_max_size_counts_bytes_and_splits_no_character(declaration, kept, warned):
    result = with_input({"max_size": 4} | declaration, "aéébc")
    assert (result.prompt_template, codes(result.warnings)) == (kept, warned)


def test_the_overflow_callback_runs_before_trimming():
    def shorten(overflow):
        return f"{overflow.variable}:{overflow.actual_size}>{overflow.max_size}!"

    assert (
        with_input({"max_size": 5, "trim": True}, "abcdefg", on_context_overflow=shorten).prompt_template
        == "x:7>5"
    )


@pytest.mark.parametrize(
    ("option", "setting", "good", "bad", "code"),
    [
        ("allow_regex", {"pattern": "^u_[a-z]+$", "flags": "i"}, "U_ab", "u_ab\n", "POK031"),
        ("deny_regex", {"pattern": r"drop\s+table"}, "drop it", "drop\xa0table", "POK032"),
        ("non_empty", {}, "0", " \n", "POK033"),
        ("reject_secrets", {}, "risk-free-trial-for-new-customers", "my API_KEY", "POK034"),
        ("reject_secrets", {}, "hello", "use sk-" + "a" * 30, "POK034"),
    ],
)
def test_validators_raise_or_return_their_message(option, setting, good, bad, code):
    assert with_input({option: setting}, good).prompt_template == good
    with pytest.raises(PromptError, match=f"^{code}: <source>:4: ") as raised:
        with_input({option: setting}, bad)
    assert bad not in str(raised.value)
    refused = with_input({option: setting | {"return_message": "No."}}, bad)
    assert (refused.request, refused.return_message, codes(refused.warnings)) == (None, "No.", [code])


@pytest.mark.parametrize(
    ("regex", "matching", "other"),
    [
        (r"/^a\/b$/i", "A/B", "a/bc"),
        (r"/^b$/gm", "a\nb", "ab"),
        (r"/^a.b$/s", "a\nb", "ab"),
        (r"^a.b$", "a\ud800b", "a\rb"),
        (r"^[\u00e9\w-]+\u{1F600}$", "é-a😀", "ü😀"),
        (r"^(?!admin)\d+$", "12", "12\n"),
        (r"^(?<c>\w)\k<c>$", "aa", "ab"),
        (r"^[^]{2,2000}$", "a\n", "a"),
        (r"^[[$.]+$", "[$.", "a"),
        (r"^[\w-.]+[.-\d]$", "a-b.-", "a/"),
        (r"/b/y", "b", "ab"),
        (r"^(a+)+$", "aaa", "a" * 5000 + "!"),
    ],
)
def test_regexes_mean_what_they_do_in_javascript(regex, matching, other):
    assert with_input({"allow_regex": regex}, matching).request
    with pytest.raises(PromptError, match="POK031"):
        with_input({"allow_regex": regex}, other)


@pytest.mark.parametrize("regex", ["(", "/open", "/a/q", "[a"])
def test_a_bad_regex_is_refused_quietly(regex, capfd):
    with pytest.raises(PromptError, match="POK013: <source>:4: "):
        with_input({"deny_regex": regex}, "a")
    assert capfd.readouterr() == ("", "")


HISTORY = [{"role": role, "content": str(n)} for n, role in enumerate(["user", "assistant"] * 2)]


@pytest.mark.parametrize(
    ("max_items", "contents"),
    [
        (4, ["0", "1", "2", "3"]),
        (3, ["Earlier messages:\n\nuser: 0\n\nassistant: 1", "2", "3"]),
        (1, ["Earlier messages:\n\nuser: 0\n\nassistant: 1\n\nuser: 2\n\nassistant: 3"]),
    ],
)
def test_history_is_folded_to_max_items(max_items, contents):
    result = render(f"context: {{history: {{max_items: {max_items}}}}}", history=HISTORY)
    assert [message["content"] for message in result.request.body["messages"]] == [*contents, "Hi."]


def test_a_callback_can_fold_the_history():
    result = render(
        "context: {history: {max_items: 2}}",
        history=HISTORY,
        on_history_compaction=lambda info: f"{len(info.overflow)} folded",
    )
    assert result.request.body["messages"][:2] == [{"role": "user", "content": "3 folded"}, HISTORY[-1]]


def test_a_history_message_that_would_lose_a_field_is_refused():
    with pytest.raises(InputError, match=r"history\[0\]"):
        render(history=[{"role": "assistant", "content": "", "tool_calls": []}])


def test_a_placeholder_may_hold_no_break_spaces():
    assert render(template="{{\xa0x\xa0|\xa0toon\xa0}}", variables={"x": {"a": 1}}).prompt_template == "a: 1"


@pytest.mark.parametrize("name", ["user.name", "user-name", "prénom"])
def test_a_value_whose_name_cannot_be_a_placeholder_is_named(name):
    template = f"Hi {{{{ {name} }}}}."
    assert render(template=template).warnings == ()
    result = render(template=template, variables={name: "Jo"})
    assert (result.prompt_template, codes(result.warnings)) == (template, ["missing-variable"])
    with pytest.raises(PromptError, match="is not inserted"):
        render(template=template, variables={name: "Jo"}, strict=True)


PIECES = ["{{ x }}", "{{y}}", "{{ z }}", "{{", "}}", "{", "}", "\\{\\{", "\\", "|", "x", " ", "\n", "toon"]
BRACES = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@given(BRACES, BRACES, BRACES)
def test_no_value_changes_how_the_template_is_read(template, x, y):
    frame = render(template=f"<{template}>", variables={"x": "①", "y": "②"}).prompt_template
    filled = render(template=f"<{template}>", variables={"x": x, "y": y}).prompt_template
    assert filled == frame.replace("①", x).replace("②", y)
