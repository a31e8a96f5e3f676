import os
import subprocess
import sys

import pytest


@pytest.fixture
def place(tmp_path):
    """Arguments for a process that has a home of its own, and `tersely` on its path."""
    environment = {
        key: value for key, value in os.environ.items() if not key.startswith(("TERSELY_", "XDG_"))
    }
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    return {"env": environment | {"HOME": str(tmp_path), "PATH": path}, "cwd": tmp_path}


@pytest.fixture
def tersely(place):
    def run(*arguments, stdin=b""):
        command = [sys.executable, "-m", "tersely", *arguments]
        return subprocess.run(command, input=stdin, capture_output=True, timeout=60, **place)

    return run
