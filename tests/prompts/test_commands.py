import json

import pytest
from click.testing import CliRunner
from inline_snapshot import snapshot
from support.prompts import FACT, POLICY, source, write

from tersely.cli import main

REPLY = source(
    "includes: [../tone.md]\ncontext: {inputs: [{name: q, non_empty: {return_message: Ask.}}]}",
    "{{ q }}\n{{ data | toon }}",
)


@pytest.fixture
def run(tmp_path, monkeypatch):
    files = {
        "prompts/defaults.md": "---\ntiers: {pro: {model: big}}\n---\n",
        "prompts/tone.md": "# System instructions\nBe kind.",
        "prompts/support/reply.md": REPLY,
        "prompts/support/reply.test.yaml": "cases:\n  - variables: {q: Sidecar, data: [1]}\n",
        "vars.json": '\ufeff{"q": "File", "data": [1]}',
        "vars.yaml": "q: File\r\ndata: [1]\r\n",
        "data.json": json.dumps([{"id": 1, "ok": True}, {"id": 2, "ok": False}], indent=2),
    }
    write(tmp_path, files)
    monkeypatch.chdir(tmp_path)
    return lambda command, **options: CliRunner().invoke(
        main, command.split(), catch_exceptions=False, **options
    )


@pytest.mark.parametrize(
    "prompt", ["support/reply", "prompts/support/reply.md", "support/reply.md --dir prompts"]
)
def test_render_shows_the_prompt_and_each_saving(run, prompt):
    result = run(f"render {prompt} --var q=a=b --var-file data=data.json")
    assert (
        result.stdout
        == "# System instructions\n\nBe kind.\n\n# Prompt template\n\na=b\n[2]{id,ok}:\n  1,true\n  2,false\n"
    )
    assert result.stderr == snapshot("toon (data)  36 -> 17 tokens, 19 saved (53%)\n")


@pytest.mark.parametrize(
    ("flags", "first_line"),
    [
        ("", "Sidecar"),
        ("--vars vars.json", "File"),
        ("--vars vars.yaml", "File"),
        ("--vars vars.json --var q=Flag", "Flag"),
        ("--vars -", "Piped"),
    ],
)
def test_where_variables_come_from(run, flags, first_line):
    result = run(
        f"render support/reply --json --tier pro --provider anthropic {flags}",
        input='{"q": "Piped", "data": [1]}',
    )
    body = json.loads(result.stdout)["request"]["body"]
    assert (body["model"], body["messages"][0]["content"]) == ("big", f"{first_line}\n[1]: 1")


@pytest.mark.parametrize(
    ("command", "status", "said"),
    [
        ("render absent", 1, "prompts/absent.md: Cannot read"),
        ("render support/reply --var q", 2, "NAME="),
        ("render support/reply --var q=a --strict", 1, 'No value for "data"'),
        ("render support/reply --var q=", 1, "Ask."),
        ("render support/reply --vars absent.json", 1, "absent.json"),
        ("render support/reply --vars data.json", 1, "must hold a mapping"),
        ("validate", 0, "0 errors, 1 warning"),
        ("validate prompts/support", 0, "warning POK011: prompts/support/reply.md:9: "),
        ("validate prompts --strict", 1, "POK011"),
        ("validate prompts/defaults.md", 0, "0 errors"),
        ("validate support/reply absent --json", 1, '"filePath": "prompts/absent.md"'),
    ],
)
def test_exit_statuses(run, command, status, said):
    result = run(command)
    assert result.exit_code == status
    assert said in result.output


def test_render_calls_thetokencompany(run, tmp_path, server):
    server.reply = {"output": FACT, "output_tokens": 9, "original_input_tokens": 300}
    write(tmp_path, {"one.md": source("compression: {thetokencompany: {enabled: true}}", POLICY)})
    result = run(f"render one.md --the-token-company-url {server.url}", env={"TTC_API_KEY": "k"})
    assert result.stdout == f"# Prompt template\n\n{FACT}\n"
    assert result.stderr.startswith("thetokencompany (template)")


@pytest.mark.parametrize("name", ["numbers.json", "numbers.yaml"])
def test_numbers_in_a_file_keep_their_digits(run, tmp_path, name):
    write(
        tmp_path, {name: '{"a": 1.10, "b": [19.90, 1, true]}', "one.md": source(template="{{ a }} {{ b }}")}
    )
    assert run(f"render one.md --vars {name}").stdout.endswith("1.10 [19.90, 1, true]\n")
