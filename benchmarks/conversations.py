"""How the stages' time and memory grow with the conversation.

    uv run python benchmarks/conversations.py [--megabytes 4] [--stage NAME] [CASE ...]

Each stage gets each conversation at a tenth of the size and at full size, in a process of its own and with
nothing cached, as after a restart. "again" is the next call with the same messages, as a share of that time.
Memory is the growth of the peak resident size, which needs Linux.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path

from scaling import of_size, peak_bytes

from tersely import CompressionManager, ContextCompactor, MemoryStore, Pipeline, StableCompressor

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from support.histories import exchange, history, notes, orders, said, source
from support.stand_ins import Summariser

STAGES = {
    "stable": StableCompressor,
    "stable+store": lambda: StableCompressor(MemoryStore()),
    "manager": lambda: CompressionManager(store=MemoryStore()),
    "manager+model": lambda: CompressionManager(token_limit=8000, model=Summariser(), store=MemoryStore()),
    "trim": lambda: ContextCompactor(16_000, store=MemoryStore()),
    "hybrid": lambda: ContextCompactor(16_000, strategy="hybrid", model=Summariser()),
    "stable+trim": lambda: Pipeline(StableCompressor(), ContextCompactor(16_000)),
}


def work(n):
    """Reads, tables and reruns, which partly repeat each other."""
    return [
        ("read", {"path": f"m{n % 40}.py"}, source(12).replace("area", f"area{n % 40}")),
        ("orders", {"page": n}, orders(12, 12 * n)),
        ("test", {}, f"{notes(12)}\nRun {n} failed.\n{notes(6, n)}"),
    ][n % 3]


def parts(n):
    return [{"type": "text", "text": notes(4, i)} for i in range(n)]


def chat(n):
    turns = ((("user", f"And part {i}?"), ("assistant", f"Part {i} is done.")) for i in range(n))
    return [said("openai", role, text) for turn in turns for role, text in turn]


CASES = {
    "agent run": lambda n: history(*map(work, range(n))),
    "identical results": lambda n: history(*(("list", {"n": i}, notes(30)) for i in range(n))),
    "identical calls": lambda n: history(*[("list", {}, notes(30))] * n),
    "tiny results": lambda n: history(*(("get", {"n": i}, "ok") for i in range(n))),
    "parallel calls": lambda n: [*history(), *exchange("anthropic", 0, *map(work, range(n))), *chat(1)],
    "many parts": lambda n: history(("f", {}, parts(n)), *map(work, range(3))),
    "one huge result": lambda n: history(("log", {}, notes(n)), *map(work, range(3))),
    "short lines, twice": lambda n: history(*((name, {}, "\n".join(map(str, range(n)))) for name in "abc")),
    "scattered repeats": lambda n: history(
        ("a", {}, notes(n)), ("b", {}, notes(n).replace("ledger", "books")), ("c", {}, "ok")
    ),
    "no tools": chat,
}


def as_text(case, size):
    return of_size(lambda n: json.dumps(CASES[case](n)), size)


def seconds(stage, messages):
    start = time.process_time()
    stage.process(messages)
    return time.process_time() - start


def measure(make_stage, messages):
    make_stage().process(CASES["agent run"](60))
    Path("/proc/self/clear_refs").write_text("5")  # the peak starts again from here
    before, stage = peak_bytes(), make_stage()
    first = seconds(stage, messages)
    memory = peak_bytes() - before
    best = min(first, *(seconds(make_stage(), messages) for _ in range(2)))
    print(best, seconds(stage, messages), memory)


def in_fresh_process(stage, text):
    command = [sys.executable, __file__, "--measure", "--stage", stage]
    done = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True)
    return map(float, done.stdout.split())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES)
    parser.add_argument("--megabytes", type=float, default=4)
    parser.add_argument("--stage", action="append", choices=STAGES)
    parser.add_argument("--measure", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        measure(STAGES[arguments.stage[0]], json.load(sys.stdin))
        return
    size = int(arguments.megabytes * 1e6)
    print(f"{'':36}{'MB/s':>8}{'time for 10x':>14}{'again':>8}{'memory/input':>14}")
    for case in arguments.cases:
        small, large = (as_text(case, each) for each in (size // 10, size))
        for stage in arguments.stage or STAGES:
            (short, *_), (long, again, memory) = (in_fresh_process(stage, text) for text in (small, large))
            growth = 10 * (long / len(large)) / (short / len(small))
            print(
                f"{case:20}{stage:16}{len(large) / long / 1e6:8.1f}{growth:13.1f}x{again / long:8.0%}"
                f"{memory / len(large):13.1f}x",
                flush=True,
            )


if __name__ == "__main__":
    main()
