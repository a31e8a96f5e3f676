"""How the time and memory of `tersely replay --html` grow.

    uv run python benchmarks/replay.py

Each case runs at two sizes, in a process of its own, less what a run on one message takes. Needs Linux.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from support.histories import history, notes, orders


def conversation(results, name=0):
    calls = [
        ("get", {"after": f"ORD-{10000 + 20 * n - 30}"}, orders(20, 20 * n) if n % 2 else notes(30, f"t{n}"))
        for n in range(results)
    ]
    return json.dumps({"messages": history(*calls, task=f"Task {name}")}) + "\n"


CASES = {
    "results in a conversation": (400, lambda n: [conversation(n)], []),
    "the same, with the manager": (24, lambda n: [conversation(n)], []),
    "the same, with the compactor": (
        60,
        lambda n: [conversation(n)],
        ["--strategy", "compactor", "--max-context-tokens", "8000"],
    ),
    "files": (50, lambda n: [conversation(8, name) for name in range(n)], []),
    "lines of a file": (50, lambda n: ["".join(conversation(8, name) for name in range(n))], []),
    "lines of a result": (8000, lambda n: [json.dumps(history(("get", {}, notes(n))))], []),
}


def measure(texts, options):
    """Processor seconds, and peak bytes."""
    with tempfile.TemporaryDirectory() as folder:
        for number, text in enumerate(texts):
            Path(folder, str(number)).write_text(text)
        command = ["-m", "tersely", "replay", *os.listdir(folder), "--html", "report.html", *options]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        _, status, usage = os.wait4(subprocess.Popen([sys.executable, *command], cwd=folder, **quiet).pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, 1024 * usage.ru_maxrss


if __name__ == "__main__":
    start_seconds, start_bytes = min(measure([conversation(2)], []) for _ in range(3))
    print(f"{'':30}{'count':>7}{'MB':>6}{'seconds':>9}{'time for 10x':>14}{'memory/input':>14}")
    for name, (count, make, options) in CASES.items():
        short, _ = measure(make(count), options)
        long, peak = measure(texts := make(10 * count), options)
        size, growth = sum(map(len, texts)), (long - start_seconds) / (short - start_seconds)
        print(
            f"{name:30}{10 * count:7}{size / 1e6:6.1f}{long:9.1f}{growth:13.1f}x"
            f"{(peak - start_bytes) / size:13.1f}x",
            flush=True,
        )
