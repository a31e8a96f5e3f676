"""How long `tersely run --quiet` takes with nothing to gain, as a multiple of `python -c pass`.

uv run python benchmarks/run.py
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

PYTHON = [sys.executable, "-c", "pass"]
RUN = [Path(sys.executable).with_name("tersely"), "run", "--quiet", "--", "echo", "hi"]


def seconds(command, home):
    start = time.perf_counter()
    subprocess.run(command, capture_output=True, check=True, cwd=home, env={"HOME": home, "PATH": os.defpath})
    return time.perf_counter() - start


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        for case in ("without a settings file", "with one"):
            pairs = [(seconds(PYTHON, home), seconds(RUN, home)) for _ in range(41)]
            python, run = map(median, zip(*pairs, strict=True))
            print(f"{case:26}{1000 * run:4.0f} ms{run / python:6.1f}x")
            Path(home, "tersely.toml").write_text("result_budget = 2000")
