"""The processor time of a request, against that of an earlier commit.

    uv run python benchmarks/release.py [--commit e2d50f9] RECORDINGS.jsonl[.gz] ...

Each line of a file holds one conversation as `messages`, in Chat Completions' format, and perhaps its `kind`.
The two versions take turns at each conversation, so that a busy machine slows both alike.
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parent.parent
STORES = ("none", "memory", "sqlite")


def serve(folder):
    """Answer each job on standard input with the seconds that its requests took."""
    import tersely

    tersely.compress("Load the tokenizer first.\n" * 500, budget=50)
    for number, line in enumerate(sys.stdin):
        name, messages = json.loads(line)
        stores = {"memory": tersely.MemoryStore(), "sqlite": tersely.SQLiteStore(f"{folder}/{number}.db")}
        stage, start = tersely.StableCompressor(stores.get(name)), time.process_time()
        for end, message in enumerate(messages):
            if end and message["role"] == "assistant":
                stage.process(messages[:end])
        print(time.process_time() - start, flush=True)


def start(source, folder):
    command = [sys.executable, __file__, "--serve", tempfile.mkdtemp(dir=folder)]
    environment = {**os.environ, "PYTHONPATH": str(source)}
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, text=True
    )


def conversations(files):
    for file in files:
        with (gzip.open if file.suffix == ".gz" else open)(file, "rt", encoding="utf-8") as lines:
            yield from map(json.loads, lines)


def compare(commit, files, folder):
    archive = subprocess.run(["git", "archive", commit, "src"], cwd=ROOT, capture_output=True, check=True)
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    seconds, requests = Counter(), Counter()
    with start(Path(folder, "src"), folder) as then, start(ROOT / "src", folder) as now:
        for case in conversations(files):
            kind = case.get("kind", "all")
            requests[kind] += sum(message["role"] == "assistant" for message in case["messages"][1:])
            for store in STORES:
                for version in (then, now):
                    print(json.dumps([store, case["messages"]]), file=version.stdin, flush=True)
                    seconds[kind, store, version] += float(version.stdout.readline())
    for kind, count in requests.items():
        for store in STORES:
            old, new = seconds[kind, store, then], seconds[kind, store, now]
            print(f"{kind:10} store: {store:7} {1000 * new / count:5.2f} ms, {new / old:.2f} times {commit}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--commit", default="e2d50f9")
    parser.add_argument("--serve", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        serve(options.serve)
    elif not options.files:
        parser.error("name a file of recordings")
    else:
        with tempfile.TemporaryDirectory() as scratch:
            compare(options.commit, options.files, scratch)
