"""The settings files: where they are found, which wins, and how a mistake is named."""

import subprocess
import sys

import pytest

import tersely
from tersely.integrations import settings


@pytest.fixture
def files(tmp_path, monkeypatch):
    users, projects = tmp_path / "config/tersely/tersely.toml", tmp_path / "shop/tersely.toml"
    for folder in (users.parent, projects.parent / ".git", projects.parent / "src"):
        folder.mkdir(parents=True)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.chdir(projects.parent / "src")
    return users, projects


def test_without_a_file_nothing_is_set(files, tmp_path):
    (tmp_path / "tersely.toml").write_text("result_budget = 99")  # above the repository, so another's
    expected = {"result_budget": None, "tool_budgets": {}, "exclude_tools": (), "keep_days": 30, "ranker": ""}
    assert vars(settings.load()) == expected


def test_the_project_wins_over_the_user_and_flags_over_both(files):
    users, projects = files
    users.write_text(
        'result_budget = 900\nkeep_days = 7\nexclude_tools = ["a"]\ntool_budgets = {x = 100, y = 200}'
    )
    projects.write_text('result_budget = 800\nexclude_tools = ["b"]\n[tool_budgets]\ny = 300')
    found = settings.load()
    assert [found.budget_for(tool) for tool in "xyz"] == [100, 300, 800]
    assert (found.exclude_tools, found.keep_days) == (("a", "b"), 7)
    found = settings.load(result_budget=700, exclude_tools=("c", "a"))
    assert [found.budget_for(tool) for tool in "xyz"] == [700] * 3
    assert found.exclude_tools == ("a", "b", "c")


def test_a_file_as_windows_saves_it(files):
    files[1].write_bytes('\ufeff# für uns\r\nresult_budget = 800\r\nexclude_tools = ["b"]\r\n'.encode())
    assert (settings.load().result_budget, settings.load().exclude_tools) == (800, ("b",))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"result_bugdet = 800", "Unknown key 'result_bugdet'. Did you mean 'result_budget'?"),
        (b"exclude-tool = []", "Did you mean 'exclude_tools'?"),
        (b"budget = 800", "Did you mean 'result_budget'?"),
        (b"[tool_budget]\nBash = 800", "Did you mean 'tool_budgets'?"),
        (b"upstream = 'x'", "The keys are result_budget, tool_budgets"),
        (b"keep_days = 0", "A project's file sets only budgets and exclusions"),
        (b"result_budget = '800'", "result_budget must be a whole number of at least 50, not '800'"),
        (b"exclude_tools = 'Read'", "exclude_tools must be a list"),
        (b"tool_budgets = 800", "tool_budgets must be a table"),
        (b"[tool_budgets]\nBash = 1", "tool_budgets.Bash must be a whole number of at least 50"),
        (b"[tool_budgets]\nshop.find = 800", "quote a dotted name"),
        (b"[tool_budgets]\nresult_budget = 800", "Move it up"),
        (b"result_budget: 800", "not valid TOML"),
        ("result_budget = 800".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_mistake_is_named_with_its_file(files, content, cause):
    files[1].write_bytes(content)
    with pytest.raises(tersely.ConfigError) as caught:
        settings.load()
    assert str(files[1]) in str(caught.value) and cause in str(caught.value)


@pytest.mark.parametrize(("value", "is_off"), [("1", True), ("true", True), ("0", False), ("", False)])
def test_the_variable_that_turns_us_off(monkeypatch, value, is_off):
    monkeypatch.setenv("TERSELY_OFF", value)
    assert settings.is_off() == is_off


def test_settings_and_stats_load_nothing_slow(files):
    program = (
        "import sys, tersely; before = set(sys.modules); from tersely.integrations import settings, stats\n"
        "settings.load(); stats.record_result('run', 'echo', 1, 1); print(*set(sys.modules) - before)"
    )
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout.split()
    assert "sqlite3" in loaded
    assert not {"tomllib", "dataclasses", "pathlib", "platformdirs", "toktok", "tersely.replay"} & set(loaded)


def test_a_ranker_is_the_users_to_name_since_it_runs_code(files):
    users, projects = files
    users.write_text('ranker = "operator:concat"')
    assert settings.ranker_named(settings.load().ranker)("a", "b") == "ab"
    with pytest.raises(tersely.ConfigError, match="Cannot load the ranker absent:rank"):
        settings.ranker_named("absent:rank")
    projects.write_text('ranker = "operator:concat"')
    with pytest.raises(tersely.ConfigError, match="ranker"):
        settings.load()
