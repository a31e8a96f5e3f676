import subprocess
import sys

import pytest

import tersely


def run_python(program):
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)


def test_every_public_name_loads():
    assert [getattr(tersely, name).__name__ for name in tersely.__all__] == tersely.__all__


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
    ],
)
def test_a_missing_extra_names_its_install_command(missing, use, extra):
    done = run_python(f"import sys; sys.modules['{missing}'] = None; import tersely.cli; {use}")
    assert f'pip install ".[{extra}]"' in done.stderr
