import pytest
from support.prompts import codes, source, write

from tersely import ConfigError, PromptKit

HEURISTIC = "compression: {heuristic: {enabled: true}}"
SCHEMA = "provider: %s\ncache: {openai: {}, anthropic: {}, gemini: {}}\nresponse: {schema: %s}"


def inputs(*declarations):
    return f"context: {{inputs: [{', '.join('{' + each + '}' for each in declarations)}]}}"


@pytest.mark.parametrize(
    ("text", "errors", "warnings"),
    [
        (source(), [], []),
        (source("sampling: {top_p: 2, temperature: hot}"), ["POK001", "POK001"], []),
        ("---\n- a\n---\nHi.", ["POK001", "POK002"], []),
        ("Hi.", ["POK002"], []),
        ("---\nid: a\n---\n# Notes\nOnly.", ["POK003"], []),
        (source("modle: a"), [], ["POK010"]),
        (source(template="{{ a }}"), [], ["POK046", "POK011"]),
        (source(inputs("name: a, non_empty: true")), [], ["POK012"]),
        (source(inputs("name: a, optional: true", "name: b, warnings: false")), [], []),
        (source(inputs("name: a, optional: true, allow_regex: (")), ["POK013"], []),
        (source(inputs("name: a, optional: true, allow_regex: '(?=a)'")), [], ["slow-regex"]),
        (source(inputs("name: message, trim: true"), "{{ message }}"), [], ["POK014", "POK040", "POK041"]),
        (source("includes: [a.md]"), [], ["not-used"]),
        (source("compression: {heuristic: {max_sentences: 3}}"), [], ["not-used"]),
        (source("compression: {heuristic: {enabled: false, max_sentences: 3}}"), [], []),
        (source("compression: {code: {}}\ntiers: {a: {compression: {code: {enabled: true}}}}"), [], []),
        (source("provider: openai"), [], ["POK042"]),
        (source("cache: {gemini: {cached_content: a}, google: {cached_content: b}}"), [], ["POK043"]),
        ("---\nid: a\nprovider: any\n---\nHi.", [], ["POK044"]),
        (source("cache: {openai: {}}\ntiers: {pro: {model: b}}"), [], ["POK045"]),
        (source("tools: [{name: a, description: b}]"), [], ["POK047"]),
        (source("response: {schema_ref: absent.json}"), ["POK050"], []),
        (source("response: {schema_ref: a.ts}"), ["POK051"], []),
        (source(SCHEMA % ("openai", "{items: {patternProperties: {}}}")), [], ["POK052"]),
        (source(SCHEMA % ("gemini", "{dependentSchemas: {}}")), [], ["POK053"]),
        (source(SCHEMA % ("anthropic", "{anyOf: [{if: {}}]}")), [], ["POK054"]),
        (source(SCHEMA % ("anthropic", "{properties: {if: {}}}")), [], []),
        (source(f"{HEURISTIC}\ntiers: {{pro: {{compression: {{}}}}}}"), [], ["POK055"]),
        (source(f"environments: {{prod: {{{HEURISTIC}}}}}"), [], ["POK055"]),
        (source("compression: {heuristic: {enabled: true, json_to_toon: true}}"), [], []),
        (source(inputs("name: a, warnings: false"), system="{{ a | compress }}"), [], ["POK056"]),
        (
            source(inputs("name: a, warnings: false, compression: heuristic"), system="{{ a }}"),
            [],
            ["POK056"],
        ),
        (source(inputs("name: a, warnings: false, compression: heuristic"), system="{{ a | toon }}"), [], []),
        (source(inputs("name: a, warnings: false, compression: heuristic"), "{{ a }}"), [], []),
        (
            source(
                inputs(
                    "name: a, optional: true, compression: {heuristic: {query_variable: q}}",
                    "name: q, non_empty: true",
                )
            ),
            [],
            [],
        ),
        (
            source(inputs("name: a, optional: true, compression: {heuristic: {query_variable: q}}")),
            [],
            ["POK011"],
        ),
    ],
)
def test_each_code(text, errors, warnings):
    result = PromptKit().validate(source=text)
    assert (codes(result.errors), codes(result.warnings), result.valid) == (errors, warnings, not errors)


def test_pok055_sees_an_environment_and_a_tier_together():
    front = """
        compression: {heuristic: {json_to_toon: true}}
        environments: {prod: {compression: {heuristic: {enabled: true}}}}
        tiers: {free: {compression: {heuristic: {json_to_toon: false}}}}
    """
    (warning,) = PromptKit().validate(source=source(front)).warnings
    assert 'under environment "prod" and tier "free"' in warning.message


def test_pok055_and_pok056_name_the_defaults_and_the_include(tmp_path):
    files = {
        "defaults.md": f"---\n{HEURISTIC}\n---\n",
        "a.md": source("includes: [part.md]\n" + inputs("name: x, warnings: false")),
        "part.md": "# System instructions\n\nUse\n{{ x | compress }}",
    }
    kit = write(tmp_path, files)
    assert [(w.code, w.file_path, w.line) for w in kit.validate(path="a").warnings] == [
        ("POK055", str(tmp_path / "defaults.md"), 2),
        ("POK056", str(tmp_path / "part.md"), 4),
    ]
    assert kit.validate() == kit.validate(path="a")


def test_a_folder_reports_every_broken_file(tmp_path):
    files = {"a.md": source("includes: [absent.md]"), "x/b.md": "---\n[\n---", "README.md": "About."}
    kit = write(tmp_path, files)
    assert sorted(codes(kit.validate().errors)) == ["POK001", "POK020"]
    assert codes(kit.validate("x").errors) == ["POK001"]
    assert codes(kit.validate("absent").errors) == ["unreadable"]


def test_files_that_only_include_each_other_are_still_checked(tmp_path):
    files = {"a.md": "---\nincludes: [b.md]\n---\nA", "b.md": "---\nincludes: [a.md]\n---\nB"}
    assert "POK021" in codes(write(tmp_path, files).validate().errors)


def test_an_empty_folder_does_not_pass(tmp_path):
    with pytest.raises(ConfigError, match="no prompt files"):
        PromptKit(tmp_path).validate()


def test_defaults_may_hold_options_for_a_compressor_that_a_prompt_does_not_enable(tmp_path):
    files = {"defaults.md": "---\ncompression: {heuristic: {max_sentences: 3}}\n---\n", "a.md": source()}
    assert write(tmp_path, files).validate().warnings == ()


@pytest.mark.parametrize(
    ("regex", "errors"),
    [
        (r'"\bDROP\b"', ["POK013"]),
        (r'{pattern: "DROP\b", flags: i}', ["POK013"]),
        (r'"\P{L}"', ["POK013"]),
        (r"'\bDROP\b'", []),
        (r'"\\bDROP\\b"', []),
        (r'"[\b\t]|\n"', []),
    ],
)
def test_a_regex_whose_backslash_yaml_has_read_is_refused(regex, errors):
    text = source(f"context: {{inputs: [{{name: x, deny_regex: {regex}}}]}}", "{{ x }}")
    assert codes(PromptKit().validate(source=text).errors) == errors


def test_text_under_an_unknown_heading_is_sent_with_a_warning():
    text = source("", "Hi.\n## Tone\n```sh\n# a comment\n```\n# Internal\nMargins.\n# Notes\n# Other\nMore.")
    result = PromptKit().render_prompt(source=text)
    [warning] = result.warnings
    assert (warning.code, warning.line) == ("unknown-heading", 12)
    assert result.prompt_template.endswith("# Internal\nMargins.")
    assert PromptKit().validate(source=text).warnings == (warning,)
