import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from tersely.cli import main


@pytest.fixture
def replay(tmp_path, monkeypatch):
    """Run the command on a recording, which is given as bytes, as text, or as a value to write as JSON."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))

    def run(recording, *arguments):
        if not isinstance(recording, str | bytes):
            recording = json.dumps(recording)
        Path("run.json").write_bytes(recording.encode() if isinstance(recording, str) else recording)
        return CliRunner().invoke(main, ["replay", "run.json", *arguments], catch_exceptions=False)

    return run


@pytest.fixture
def figures(replay):
    """The output of --json, with each strategy also under its key."""

    def run(recording, *arguments):
        done = replay(recording, "--json", *arguments)
        assert done.exit_code == 0, done.output
        data = json.loads(done.stdout)
        return data | {strategy["key"]: strategy for strategy in data["strategies"]}

    return run
