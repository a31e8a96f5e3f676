import pytest
from support.prompts import codes, render, source, write

from tersely import ConfigError, PromptError, PromptKit

CLEAN = (
    "---\nid: a\nmodel: m\n---\n\n# System instructions\n\nBe\nbrief.\n\n"
    "# Prompt template\n\nHi {{ x }}.\n\n# Notes\n\nPrivate.\n"
)


def fragment(text, *includes):
    return f"---\nincludes: [{', '.join(includes)}]\n---\n# System instructions\n{text}\n"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n" + CLEAN.rstrip(),
        CLEAN.replace("System instructions", "SYSTEM  Instructions ").replace("Notes", "notes #"),
        CLEAN.replace("---\n", "--- \n"),
    ],
)
def test_a_file_renders_the_same_however_it_was_saved(tmp_path, saved):
    kit = write(tmp_path, {"a.md": saved})
    for where in ({"path": "a"}, {"path": "a.md"}, {"path": tmp_path / "a.md"}, {"source": saved}):
        result = kit.render_prompt(**where, provider="openai", variables={"x": "you"})
        assert result.request.body["messages"] == [
            {"role": "system", "content": "Be\nbrief."},
            {"role": "user", "content": "Hi you."},
        ]
        assert not result.warnings


def test_other_headings_and_fenced_ones_stay_in_their_section():
    template = "One.\n# Examples\nTwo.\n```sh\n# Notes\nls\n```\n## Notes\nThree."
    assert render(template=template).prompt_template == template


def test_an_open_fence_does_not_send_the_notes():
    assert render(template="Go on:\n```json\n# Notes\nPrivate.").prompt_template == "Go on:\n```json"


def test_a_body_without_sections_is_the_template():
    result = PromptKit().render_prompt(source="---\nid: a\n---\n# Task\nDo it.\n# Notes\nPrivate.")
    assert result.prompt_template == "# Task\nDo it."


def test_text_that_is_not_sent_or_a_misspelt_heading_is_named():
    text = "---\nid: a\nmodel: m\n---\nStray.\n# System instructions\nA.\n# Promt template\nB."
    misspelt, stray = PromptKit().render_prompt(source=text).warnings
    assert (misspelt.line, misspelt.suggestion) == (8, 'Did you mean "# Prompt template"?')
    assert stray.line == 5


@pytest.mark.parametrize(
    ("front", "expected"),
    [
        (
            "sampling:\n  temperature: 3",
            "POK001: <source>:5: sampling.temperature must be a number from 0 to 2",
        ),
        ("sampling:\n  max_output_tokens: true", "must be a whole number"),
        ("compression:\n  heuristic:\n    mode: balance", ':6: .* Did you mean "balanced"'),
        ("compression: {code: {language: cobol}}", "language must be"),
        ("context:\n  inputs:\n    - max_size: 1", ':6: .*a mapping with "name"'),
        ("context: {inputs: [a, a]}", "declared twice"),
        ("tools: [a", "Invalid YAML"),
        ("model: other", ':4: The key "model" appears twice'),
        ("description: !!python/object/apply:os.getcwd []", "tag .* is not allowed"),
        ("description: {{ x }}", "Put quotes around"),
        ("description: \x00", ":4: Invalid YAML"),
        ('tools: []\ndescription: "\\UFFFFFFFF"', ":5: Invalid YAML: .* out of range"),
        ('description: "\\U00110000"', ":4: Invalid YAML: .* out of range"),
        pytest.param("%YAML 1." + "9" * 5000, "Invalid YAML", id="a long version"),
        ("metadata: &a {b: *a}", "expands past"),
        ("metadata: " + "[" * 3000, "nested too deeply"),
        ('context: {inputs: [{name: a, deny_regex: "\\s+"}]}', "POK013: <source>:4: .*single quotes"),
    ],
)
def test_a_bad_front_matter_is_refused_with_its_line(front, expected):
    with pytest.raises(PromptError, match=expected):
        render(front)


def test_an_emoji_escaped_as_in_json_is_one_character():
    result = render('metadata: {"\\ud83d\\ude00": "\\ud83d\\ude00 \\ud800"}')
    assert result.resolved["metadata"] == {"😀": "😀 \ufffd"}


def test_an_indented_notes_heading_is_named_since_its_text_is_sent():
    [warning] = render(template="Hi.\n\n # Notes\nPrivate.").warnings
    assert '" # Notes" starts no section' in warning.message


def test_aliases_cannot_expand_without_limit():
    levels = [f"  a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    with pytest.raises(PromptError, match="expands past"):
        render("\n".join(["metadata:", "  a0: &a0 x", *levels]))


def test_yaml_is_read_as_version_1_2():
    front = """
        sampling: &base {stop: [no, 12:30, 2024-01-01, "1"], top_p: 1e-1}
        tiers: {pro: {sampling: {<<: *base, top_p: 1}}}
    """
    assert render(front).resolved["sampling"] == {"stop": ["no", "12:30", "2024-01-01", "1"], "top_p": 0.1}
    assert render(front, tier="pro").request.body["top_p"] == 1


def test_unknown_and_unused_keys_are_named():
    front = """
        temperature: 1
        compression:
          heuristic: {max_sentence: 3}
        mcp: {servers: [docs]}
    """
    assert list(map(str, render(front).warnings)) == [
        'POK010: <source>:4: Unknown key "temperature" is ignored. Did you mean "sampling.temperature"?',
        'POK010: <source>:6: Unknown key "compression.heuristic.max_sentence" is ignored. '
        'Did you mean "max_sentences"?',
        'not-used: <source>:7: "mcp" has no effect: tersely connects to no MCP server.',
    ]


def test_defaults_apply_from_the_root_down(tmp_path):
    kit = write(
        tmp_path,
        {
            "defaults.md": "---\nmodel: root\nsampling: {temperature: 0, stop: [a, b]}\nincludes: [tone.md]\n"
            "compression: {heuristic: {min_tokens: 5}}\n---\n# System instructions\nRoot.",
            "tone.md": "# System instructions\nKind.",
            "x/y/defaults.md": "---\nmodel: near\nsampling: {stop: [c]}\n---\n",
            "x/y/bare.md": "---\nid: a\ncompression: {heuristic: {mode: balanced}}\n---\nHi.",
            "x/y/own.md": source("includes: []", system="Own."),
        },
    )
    bare, own = kit.render_prompt("x/y/bare"), kit.render_prompt("x/y/own")
    assert (bare.request.model, bare.system_instructions) == ("near", "Kind.\n\nRoot.")
    assert bare.resolved["sampling"] == {"temperature": 0, "stop": ["c"]}
    assert bare.resolved["compression"] == {"heuristic": {"min_tokens": 5, "mode": "balanced"}}
    assert (own.request.model, own.system_instructions) == ("m", "Own.")
    assert kit.render_prompt(source=source()).system_instructions == ""
    assert kit.validate().valid


def test_includes_are_prepended_in_order_and_once(tmp_path):
    files = {
        "p/a.md": source("includes: [../s/b.md, ../s/c.md]", system="A."),
        "s/b.md": fragment("B {{ x }}.", "./d.md"),
        "s/c.md": fragment("C.", "d.md"),
        "s/d.md": "---\nmodel: other\n---\n# System instructions\nD.",
    }
    result = write(tmp_path, files).render_prompt("p/a", variables={"x": "1"})
    assert result.system_instructions == "D.\n\nB 1.\n\nC.\n\nA."
    assert [w.message for w in result.warnings] == [
        f'{tmp_path}/s/d.md:2: "model" has no effect in an included file.'
    ]


def test_an_include_cycle_is_refused_by_name(tmp_path):
    files = {"a.md": source("includes: [b.md]"), "b.md": fragment("B", "c.md"), "c.md": fragment("C", "a.md")}
    with pytest.raises(PromptError, match=r"POK021: .*c.md:2: .*a.md -> .*b.md -> .*c.md -> .*a.md"):
        write(tmp_path, files).render_prompt("a")


def test_nothing_outside_the_folder_is_read(tmp_path):
    write(tmp_path, {"other.md": source(system="Outside."), "schema.json": "{}"})
    kit = write(
        tmp_path / "prompts",
        {
            "include.md": source("includes: [../other.md]"),
            "linked.md": source("includes: [link.md]"),
            "schema.md": source("response: {schema_ref: ../schema.json}"),
        },
    )
    (tmp_path / "prompts/link.md").symlink_to(tmp_path / "other.md")
    for path in ("../other", tmp_path / "other.md", "link", "include", "linked", "schema"):
        with pytest.raises(PromptError, match="outside the prompt folder"):
            kit.render_prompt(path)
    assert not kit.validate("..").valid


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("absent", "absent.md: Cannot read the file: No such file"),
        ("latin", "line 2 is not UTF-8"),
        ("huge", "over 4,000,000 bytes"),
        ("open", "no closing ---"),
        ("nul\0", "not a usable path"),
    ],
)
def test_an_unreadable_file_names_the_cause(tmp_path, path, expected):
    files = {"latin.md": b"a\ncaf\xe9", "huge.md": "x" * 4_000_001, "open.md": "---\nid: a\n"}
    with pytest.raises(PromptError, match=expected):
        write(tmp_path, files).render_prompt(path)


def test_overrides_apply_as_base_environment_tier_runtime():
    front = """
        sampling: {temperature: 1, top_p: 1, max_output_tokens: 1, stop: [base]}
        environments: {dev: {model: dev, sampling: {temperature: 0.2, top_p: 0.2, max_output_tokens: 2}}}
        tiers: {pro: {sampling: {top_p: 0.3, max_output_tokens: 3}}}
    """
    body = render(
        front, environment="dev", tier="pro", runtime={"sampling": {"max_output_tokens": 4}}
    ).request.body
    assert [body[key] for key in ("model", "stop", "temperature", "top_p", "max_tokens")] == [
        "dev",
        ["base"],
        0.2,
        0.3,
        4,
    ]
    assert render(front, environment="deve").warnings[0].suggestion == 'Did you mean "dev"?'
    assert codes(render("tiers: {pro: {context: {}}}").warnings) == ["POK010"]


def test_edits_and_new_defaults_are_picked_up(tmp_path):
    kit = write(tmp_path, {"a.md": source(template="One.")})
    assert kit.render_prompt("a").prompt_template == "One."
    write(tmp_path, {"a.md": source(template="Second.")})
    assert kit.render_prompt("a").prompt_template == "Second."
    write(tmp_path, {"defaults.md": "# System instructions\nNew."})
    assert kit.render_prompt("a").system_instructions == "New."


def test_editing_a_request_does_not_change_the_next_one(tmp_path):
    kit = write(tmp_path, {"a.md": source("sampling: {stop: [a]}")})
    kit.render_prompt("a").request.body["stop"].append("b")
    assert kit.render_prompt("a").request.body["stop"] == ["a"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"path": "a"}, "either path or source"),
        ({"provider": "antropic"}, 'Did you mean "anthropic"'),
        ({"provider": "bedrock"}, "Use one of: openai"),
        ({"theTokenCompany": {}}, 'Did you mean "the_token_company"'),
        ({"the_token_company": {"apiKey": "k"}}, 'Did you mean "api_key"'),
        ({"the_token_company": {"timeout": 0}}, "above 0"),
        ({"tool_registry": {"find": len}}, 'a definition of "find"'),
        ({"variables": ["a"]}, "must be a mapping"),
        ({"runtime": {"sampling": {"top_p": 2}}}, "runtime: sampling.top_p must be"),
    ],
)
def test_a_wrong_option_raises_at_once(options, expected):
    with pytest.raises(ConfigError, match=expected):
        render(**options)
