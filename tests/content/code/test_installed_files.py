"""Compaction of the source files installed with Python, checked by other parsers than its own."""

import ast
import re
import shutil
import subprocess
import sysconfig
import warnings
from pathlib import Path

import pytest
import yaml

from tersely import compact_code, compress

pytestmark = pytest.mark.slow

FOLDERS = sorted({sysconfig.get_path(name) for name in ("stdlib", "purelib", "include")})


def installed(pattern, count):
    """Up to `count` files of moderate size, spread evenly over all that there are."""
    paths = sorted({path for folder in FOLDERS for path in Path(folder).rglob(pattern)})
    paths = [path for path in paths if path.is_file() and 500 < path.stat().st_size < 40_000]
    if not paths:
        pytest.skip(f"no {pattern} files are installed")
    spread = paths[:: max(1, len(paths) // count)][:count]
    return {path: path.read_bytes().decode("utf-8-sig", "replace") for path in spread}


def python_tree(source):
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.dump(ast.parse(source))
        except (SyntaxError, ValueError):
            return None


def yaml_events(source):
    try:
        return [(type(event), getattr(event, "value", None)) for event in yaml.parse(source)]
    except yaml.YAMLError:
        return None


def c_lines(source):
    if not shutil.which("gcc"):
        pytest.skip("gcc is not installed")
    command = ["gcc", "-fpreprocessed", "-dD", "-E", "-P", "-w", "-xc", "-"]
    spliced = re.sub(r"\\\r?\n", "", source).encode()
    output = subprocess.run(command, input=spliced, capture_output=True).stdout
    return [line.split() for line in output.splitlines() if line.strip()]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pattern", "count", "language", "meaning"),
    [("*.py", 300, "python", python_tree), ("*.h", 50, "c", c_lines), ("*.y*ml", 20, "yaml", yaml_events)],
)
def test_the_meaning_is_equal_before_and_after(pattern, count, language, meaning):
    files = installed(pattern, count)
    changed = 0
    for path, source in files.items():
        if before := meaning(source):
            compacted = compact_code(source, language=language).text
            assert meaning(compacted) == before, path
            changed += compacted != source
    assert changed >= len(files) // 2


@pytest.mark.slow
@pytest.mark.parametrize("pattern", ["*.py", "*.h", "*.js"])
def test_a_cut_shows_only_exact_lines_and_accounts_for_the_rest(pattern):
    for path, source in installed(pattern, 30).items():
        lines = source.removesuffix("\n").split("\n")
        at = 0
        for line in compress(source, budget=150, kind="code").text.removesuffix("\n").split("\n"):
            if gap := re.fullmatch(r"\[… lines? (\d+)(?:-(\d+))? omitted\]", line):
                assert int(gap[1]) == at + 1, path
                at = int(gap[2] or gap[1])
            else:
                assert line == lines[at], path
                at += 1
        assert not "".join(lines[at:]).strip(), path
