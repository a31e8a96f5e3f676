"""Which URL each agent would have used, and what is added to its settings."""

import json
import os
from contextlib import ExitStack
from pathlib import Path

import pytest

from tersely import ConfigError
from tersely.integrations.launch import Setup, Unsupported, _claude, _codex, _gemini, _opencode, prepared
from tersely.integrations.launch._agent import Launch, parse_settings
from tersely.integrations.launch._gemini_extension import NAME, installed
from tersely.integrations.launch._network import past_corporate_proxy

THEIRS = "https://gateway.example/x"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("CLAUDE", "CODEX", "CODE_ASSIST", "OPENCODE", "XDG_", "RUST_LOG", "BASH_MAX")):
            monkeypatch.delenv(name)
    (tmp_path / "project").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(_claude, "_managed_settings", list)
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path


def write(path, content):
    file = Path(path).expanduser()
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return file


def changes(module, *arguments, upstream=None):
    """Each URL that is routed comes back as `via URL`."""
    with ExitStack() as cleanup:
        return module.changes(
            Launch("unused", list(arguments), "via {}".format, upstream, {"A": "1"}, bool, cleanup)
        )


def claude_settings(*arguments):
    [*_, last] = [word for word in changes(_claude, *arguments).arguments if word.startswith("--settings")]
    return json.loads(last.partition("=")[2])


def test_settings_may_have_comments_and_trailing_commas():
    text = '{"url": "http://a/*b*/", // why\n /* and */ "list": ["\\",]",], // end\n}'
    assert parse_settings(text) == {"url": "http://a/*b*/", "list": ['",]']}


def test_our_port_is_added_to_the_hosts_that_skip_a_corporate_proxy():
    assert past_corporate_proxy({"NO_PROXY": "a"}) == {}
    assert past_corporate_proxy({"https_proxy": "p", "NO_PROXY": "*"}) == {}
    both = past_corporate_proxy({"https_proxy": "p", "no_proxy": "a,.b"})
    assert both == {"NO_PROXY": "a,.b,127.0.0.1", "no_proxy": "a,.b,127.0.0.1"}


@pytest.mark.parametrize(
    ("own", "upstream", "used"),
    [
        ("https://a.example/v1", "https://b.example/", "https://b.example/v1"),
        ("https://a.example/v1/", "https://b.example/v1", "https://b.example/v1"),
        ("https://a.example/v1?k=1", "https://b.example/team", "https://b.example/team/v1?k=1"),
    ],
)
def test_the_upstream_replaces_the_origin(monkeypatch, own, upstream, used):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", own)
    (program := write("claude", "")).chmod(0o755)
    with prepared([f"./{program}"], upstream, None) as session:
        assert session.environment == {"ANTHROPIC_BASE_URL": used}


def test_claude_codes_settings_win_over_its_environment(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "https://other.example")
    write("~/.claude/settings.json", "\ufeff" + json.dumps({"env": {"ANTHROPIC_BASE_URL": THEIRS}}))
    assert claude_settings()["env"] == {"ANTHROPIC_BASE_URL": f"via {THEIRS}"}
    environment = changes(_claude, "--setting-sources", "project").environment
    assert {
        name: environment[name]
        for name in environment.keys() - {"CLAUDE_CODE_SHELL_PREFIX", "TERSELY_OUTPUTS"}
    } == {
        "ANTHROPIC_BASE_URL": "via https://other.example",
        "BASH_MAX_OUTPUT_LENGTH": "150000",
    }


def test_an_untrusted_project_does_not_choose_where_claude_codes_key_goes():
    write(".claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": THEIRS}})
    with pytest.raises(Unsupported, match="trusted"):
        changes(_claude)
    write("~/.claude.json", {"projects": {str(Path.cwd()): {"hasTrustDialogAccepted": True}}})
    assert claude_settings()["env"] == {"ANTHROPIC_BASE_URL": f"via {THEIRS}"}


@pytest.mark.parametrize(
    ("matcher", "is_added"), [("Edit|Write", True), ("Bash", False), ("", False), (".*", False)]
)
def test_our_hook_gives_way_to_the_users_own(matcher, is_added):
    write("~/.claude/settings.json", {"hooks": {"PostToolUse": [{"matcher": matcher, "hooks": []}]}})
    assert any("PostToolUse" in word for word in changes(_claude).arguments) == is_added


def test_rules_that_count_from_their_files_folder_stay_in_that_file():
    write("rules.json", {"permissions": {"deny": ["Read(/secrets/**)"]}})
    assert changes(_claude, "--settings", "rules.json").arguments[-2:] == ["--settings", "rules.json"]


def test_codex_takes_its_url_from_the_last_layer_and_never_from_a_project():
    write("~/.codex/config.toml", 'model_provider = "a"\n[model_providers.a]\nbase_url = "https://a.example"')
    write("~/.codex/work.config.toml", f'model_provider = "b"\n[model_providers.b]\nbase_url = "{THEIRS}"')
    write(".codex/config.toml", '[model_providers.a]\nbase_url = "https://project.example"')
    assert changes(_codex).arguments[0] == '--config=model_providers.a.base_url="via https://a.example"'
    assert changes(_codex, "-p", "work").arguments[0] == f'--config=model_providers.b.base_url="via {THEIRS}"'
    theirs = ["exec", "-c", f"model_providers.a.base_url={THEIRS}"]
    assert changes(_codex, *theirs).arguments[:4] == [
        *theirs,
        f'--config=model_providers.a.base_url="via {THEIRS}"',
    ]


def test_a_projects_filter_on_codexs_environment_is_not_replaced():
    assert "RUST_LOG" in changes(_codex, "exec").environment
    write(".codex/config.toml", '[shell_environment_policy]\nexclude = ["SECRET"]')
    assert "shell_environment_policy" not in str(changes(_codex, "exec"))


def test_an_untrusted_project_does_not_choose_where_gemini_clis_key_goes():
    write(".env", f"GEMINI_API_KEY=k\r\nGOOGLE_GEMINI_BASE_URL = {THEIRS} # ours\r\n")
    with pytest.raises(Unsupported, match="trusted"):
        changes(_gemini)
    write("~/.gemini/trustedFolders.json", {str(Path.cwd()): "TRUST_FOLDER"})
    assert changes(_gemini).environment["GOOGLE_GEMINI_BASE_URL"] == f"via {THEIRS}"


def test_before_any_login_neither_kind_goes_past_the_upstream():
    assert {"GOOGLE_GEMINI_BASE_URL", "CODE_ASSIST_ENDPOINT"} <= {
        *changes(_gemini, upstream=THEIRS).environment
    }
    assert "GOOGLE_GEMINI_BASE_URL" not in changes(_gemini).environment  # it would skip the login


def test_an_administrators_policies_are_not_replaced():
    write("~/.gemini/settings.json", {"adminPolicyPaths": ["/rules"]})
    assert changes(_gemini, "-p", "Go").arguments == ["-p", "Go"]


def test_gemini_clis_other_commands_get_no_options():
    assert changes(_gemini, "mcp", "list").arguments == ["mcp", "list"]


def test_the_last_launch_to_end_removes_the_extension(home):
    extensions = write("~/extensions/theirs/gemini-extension.json", {}).parent.parent
    other = write(extensions / NAME / f"used-by-{os.getppid()}", "")
    with installed(extensions):
        pass
    assert (extensions / NAME / "gemini-extension.json").exists()
    other.rename(other.with_name("used-by-99999999"))  # as after a crash
    with installed(extensions):
        pass
    assert [folder.name for folder in extensions.iterdir()] == ["theirs"]


def opencode_providers(monkeypatch, settings, *arguments, upstream=None):
    sdks = {"anthropic": "@ai-sdk/anthropic", "openai": "@ai-sdk/openai", "azure": "@ai-sdk/azure"}
    models = [{"id": "m", "providerID": name, "api": {"url": "", "npm": sdk}} for name, sdk in sdks.items()]
    listing = "".join(f"name\n{json.dumps(model, indent=2)}\n" for model in models)
    monkeypatch.setattr(
        _opencode, "_ask", lambda _, words: listing if "models" in words else json.dumps(settings)
    )
    inline = changes(_opencode, *arguments, upstream=upstream).environment["OPENCODE_CONFIG_CONTENT"]
    return {name: entry["options"]["baseURL"] for name, entry in json.loads(inline)["provider"].items()}


def test_opencode_has_a_route_for_each_provider_that_we_read(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", THEIRS)
    routes = opencode_providers(monkeypatch, {})
    assert routes == {"anthropic": "via https://api.anthropic.com/v1", "openai": f"via {THEIRS}"}


def test_inline_settings_that_we_cannot_read_are_not_replaced(monkeypatch):
    monkeypatch.setenv("OPENCODE_CONFIG_CONTENT", '{"permission": {env:RULES}}')
    with pytest.raises(Unsupported, match="not JSON"):
        opencode_providers(monkeypatch, {})


def test_opencode_starts_with_the_same_provider(monkeypatch):
    assert list(opencode_providers(monkeypatch, {"provider": {"openai": {}}})) == ["openai"]


def test_the_upstream_gets_only_the_chosen_providers_key(monkeypatch):
    assert list(opencode_providers(monkeypatch, {"model": "openai/m"}, upstream=THEIRS)) == ["openai"]
    with pytest.raises(ConfigError, match="--model"):
        opencode_providers(monkeypatch, {}, upstream=THEIRS)


@pytest.mark.parametrize(("arguments", "provider"), [((), "anthropic"), (("-m", "openai/m"), "openai")])
def test_an_upstream_does_without_opencodes_answers(monkeypatch, arguments, provider):
    for variable in _opencode._KEYS.values():
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "k")
    inline = changes(_opencode, *arguments, upstream=THEIRS).environment["OPENCODE_CONFIG_CONTENT"]
    assert list(json.loads(inline)["provider"]) == [provider]
    with pytest.raises(Unsupported, match="debug config"):
        changes(_opencode, *arguments)


def test_a_stores_url_is_never_an_argument():
    setup = Setup("redis://:secret@127.0.0.1", "default", None, {}, (), 30)
    assert setup.as_public_variable() == {"TERSELY_LAUNCH": "${TERSELY_LAUNCH}"}
