"""Runs the examples of the README and the manual.

Each page's `python` blocks run in order as one program, and must print every `text` block that follows
a `<!-- prints -->` line. Each command of a `console` block must print what stands below it.
A `<!-- not run -->` line skips the block below it.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.providers import NO_TELEMETRY, FakeProvider

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^(?:<!-- ([a-z ]+) -->\n+)?(`{3,})(\w*)\n(.*?)^\2$", re.M | re.S)


def blocks(page, language, label=""):
    found = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [body for above, _, written_in, body in found if (written_in, above) == (language, label)]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def pages_with(language):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=name_of)


@pytest.fixture
def run(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    with FakeProvider() as server:
        settings = {
            "OPENAI_BASE_URL": server.url + "/v1",
            "ANTHROPIC_BASE_URL": server.url,
            "GOOGLE_GEMINI_BASE_URL": server.url,
            **{f"{provider}_API_KEY": "test" for provider in ("OPENAI", "ANTHROPIC", "GEMINI")},
            **NO_TELEMETRY,
            "HOME": str(tmp_path),
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "PYTHONUTF8": "1",
        }

        def run(*command, stderr=subprocess.PIPE):
            done = subprocess.run(
                command,
                cwd=tmp_path,
                env=settings,
                stdout=subprocess.PIPE,
                stderr=stderr,
                encoding="utf-8",
                timeout=300,
            )
            assert done.returncode == 0, done.stderr or done.stdout
            return done.stdout

        yield run


@pytest.mark.slow
@pages_with("python")
def test_the_python_examples_run(page, run, tmp_path):
    (tmp_path / "page.py").write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    printed = run(sys.executable, "page.py")
    for expected in blocks(page, "text", "prints"):
        assert expected in printed


@pages_with("console")
def test_the_commands_print_what_is_shown(page, run):
    for block in blocks(page, "console"):
        for command, expected in re.findall(r"^\$ (?:uv run )?(.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
            assert run("sh", "-c", command, stderr=subprocess.STDOUT).rstrip() == expected.rstrip()


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_links_lead_somewhere(page):
    text = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", re.sub("`.*?`", "", text)):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall("^#+ (.*)", linked.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]
