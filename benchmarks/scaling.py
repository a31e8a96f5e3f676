"""How time and memory grow with the input, for every kind and for awkward shapes.

    uv run python benchmarks/scaling.py [--megabytes 4] [NAME ...]

Each case is compressed to 1,000 tokens at a tenth of the size and at full size, in a process of its own.
Memory is the growth of the peak resident size, which needs Linux.
"""

import argparse
import json
import re
import subprocess
import sys
import time
from pathlib import Path

import tersely

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from support import samples


def table(columns, rows):
    return [{f"c{column}": row * column % 997 for column in range(columns)} for row in range(rows)]


def csv_of(records):
    return "\n".join(",".join(map(str, row)) for row in [records[0], *map(dict.values, records)])


CASES = {name: make for name, (make, _) in samples.SAMPLES.items() if name != "settings"} | {
    "one huge line": lambda n: "word and another, " * n,
    "one huge word": lambda n: "x7" * n,
    "spaces": lambda n: "a" + " " * n + "b",
    "blank lines": lambda n: "a" + "\n" * n + "b",
    "short lines": lambda n: "".join(f"{i}\n" for i in range(n)),
    "short sentences": lambda n: "It is so. We go on. " * n,
    "Markdown list": lambda n: samples.prose(40) + "".join(f"- Item {i} is done.\n" for i in range(n)),
    "Markdown table": lambda n: samples.prose(40) + "\n|a|b|c|\n|-|-|-|\n" + "| north | 12.50 | paid |\n" * n,
    "HTML table": lambda n: "<html><table>" + "<tr><td>north</td><td>12.50</td></tr>" * n,
    "HTML with many links": lambda n: "<html><ul>" + '<li><a href="/a">One</a></li>' * n,
    "diff of a new file": lambda n: f"--- a\n+++ b\n@@ -0,0 +1,{n} @@\n" + "+x = 1\n" * n,
    "short hits": lambda n: "".join(f"a/b.py:{i}:x\n" for i in range(n)),
    "short code lines": lambda n: samples.code() + "".join(f"x{i} = {i}\n" for i in range(n)),
    "deep nesting": lambda n: "[" * n + "]" * n,
    "nested records": lambda n: json.dumps([json.loads('{"a":' * 90 + str(i) + "}" * 90) for i in range(n)]),
    "small numbers": lambda n: json.dumps([i % 10 for i in range(n)], separators=(",", ":")),
    "many keys": lambda n: json.dumps({f"key{i}": i for i in range(n)}),
    "records with no key in common": lambda n: json.dumps([{f"key{i}": i} for i in range(n)]),
    "JSON with 2,000 columns": lambda n: json.dumps(table(2000, 1 + n // 100)),
    "CSV with 2,000 columns": lambda n: csv_of(table(2000, 1 + n // 100)),
    "JSON with ever more columns": lambda n: json.dumps(table(n, 10)),
    "CSV with ever more columns": lambda n: csv_of(table(n, 10)),
    "CSV with tiny rows": lambda n: "x,y\n" + "".join(f"{i % 97},{i % 7}\n" for i in range(n)),
    "YAML aliases": lambda n: (
        "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(n))
    ),
    "XML entities": lambda n: (
        '<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e0 "x">'
        + "".join(f'<!ENTITY e{i + 1} "&e{i};&e{i};">' for i in range(n))
        + f"]><a>&e{n};</a>"
    ),
    "unclosed brackets": lambda n: 'Result: {"a": [\n' * n,
    "unclosed tags": lambda n: "<output>\n</x>\n" * n,
    "unclosed links": lambda n: "# Notes\n\nIt is here. " + "[a](" * n,
}


def of_size(make, size):
    count = 100
    while len(text := make(count)) < size / 10:
        count *= 4
    return make(count * size // len(text))


def peak_bytes():
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def seconds(text):
    start = time.process_time()
    result = tersely.compress(text, query="when does the cedar ferry leave", budget=1000)
    assert all(warning.code == "treated-as-text" for warning in result.warnings), result.warnings
    return time.process_time() - start


def measure(text):
    """Run in a fresh process, which is given the text so that making it does not count as memory used."""
    for make, _ in samples.SAMPLES.values():
        tersely.compress(make(), query="warm", budget=100)
    Path("/proc/self/clear_refs").write_text("5")  # the peak starts again from here
    before = peak_bytes()
    first = seconds(text)
    memory = peak_bytes() - before
    print(min(first, seconds(text)), memory)


def in_fresh_process(text):
    done = subprocess.run(
        [sys.executable, __file__, "--measure"], input=text, stdout=subprocess.PIPE, text=True, check=True
    )
    return map(float, done.stdout.split())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=CASES)
    parser.add_argument("--megabytes", type=float, default=4)
    parser.add_argument("--measure", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        measure(sys.stdin.read())
        return
    size = int(arguments.megabytes * 1e6)
    print(f"{'':32}{'MB/s':>8}{'time for 10x':>14}{'memory/input':>14}")
    for name in arguments.names:
        small, large = of_size(CASES[name], size // 10), of_size(CASES[name], size)
        (short, _), (long, memory) = in_fresh_process(small), in_fresh_process(large)
        growth = 10 * (long / len(large)) / (short / len(small))
        print(
            f"{name:32}{len(large) / long / 1e6:8.1f}{growth:13.1f}x{memory / len(large):13.1f}x", flush=True
        )


if __name__ == "__main__":
    main()
