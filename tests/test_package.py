import subprocess
import sys

import pytest

import tersely


def run_python(program):
    return subprocess.run(
        [sys.executable, "-c", program], input="", capture_output=True, text=True, timeout=120
    )


def test_every_public_name_loads():
    assert [getattr(tersely, name).__name__ for name in tersely.__all__] == tersely.__all__


def test_the_classes_show_only_their_documented_members(tmp_path):
    model = tersely.models.openai("m", api_key="test")
    stage = {"process", "aprocess", "process_request", "aprocess_request", "store"}
    store = {"put", "get", "prune", "namespace"}
    for instance, members in [
        (tersely.StableCompressor(), stage),
        (tersely.CompressionManager(), stage),
        (tersely.ContextCompactor(9000), stage),
        (tersely.Pipeline(), stage - {"store"}),
        (tersely.ExpandTool(tersely.MemoryStore()), {"name", "store", "definition", "handle"}),
        (tersely.Agent(model=model), {"name", "run", "arun"}),
        (model, {"name", "provider", "complete", "acomplete"}),
        (tersely.PromptKit(), {"render_prompt", "arender_prompt", "validate"}),
        (tersely.MemoryStore(), store),
        (tersely.SQLiteStore(tmp_path / "store.db"), store | {"path"}),
    ]:
        assert {name for name in dir(instance) if not name.startswith("_")} == members


def test_importing_loads_no_layer():
    done = run_python(
        "import sys, tersely; print([name for name in sorted(sys.modules) if 'tersely' in name])"
    )
    assert done.stdout == "['tersely', 'tersely._errors']\n"


@pytest.mark.parametrize(
    ("missing", "use", "extra"),
    [
        ("openai", "tersely.models.openai('gpt-4o')", "openai"),
        ("anthropic", "tersely.models.anthropic('claude-sonnet-4-5')", "anthropic"),
        (
            "uvicorn",
            "tersely.cli.main(['proxy', '--upstream', 'http://127.0.0.1:9', '--port', '0'])",
            "proxy",
        ),
        ("langchain", "import tersely.integrations.langchain", "langchain"),
        ("pydantic_ai", "import tersely.integrations.pydantic_ai", "pydantic-ai"),
        ("agents", "import tersely.integrations.openai_agents", "openai-agents"),
    ],
)
def test_a_missing_extra_names_its_install_command(missing, use, extra):
    done = run_python(f"import sys; sys.modules['{missing}'] = None; import tersely.cli; {use}")
    assert f'pip install ".[{extra}]"' in done.stderr
    assert done.returncode == 1
    assert ("Traceback" in done.stderr) == ("cli.main" not in use)
