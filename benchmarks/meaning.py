"""What `compress_documents` adds to the time that the local ranker's model takes by itself.

    uv run python benchmarks/meaning.py [TEXT_FILE]

Twenty chunks of about 200 tokens, from this manual by default, are fitted into a quarter of their size. The
bare model embeds the same sentences, in the same batches. The two take turns.
"""

import sys
import time
from pathlib import Path
from statistics import median

import tersely

CHUNKS, CHUNK_WORDS, ROUNDS = 20, 150, 7
QUERY = "How do I find out whether it pays off for me?"


def main():
    files = map(Path, sys.argv[1:]) if sys.argv[1:] else sorted(Path(__file__).parents[1].glob("docs/*/*.md"))
    lines = [line for file in files for line in file.read_text(encoding="utf-8").split("\n")]
    words = " ".join(line for line in lines if line[:1].isalpha() and "=" not in line).split()
    chunks = [" ".join(words[n * CHUNK_WORDS : (n + 1) * CHUNK_WORDS]) for n in range(CHUNKS)]
    tokens = sum(map(tersely.count_tokens, chunks))
    local, asked = tersely.rankers.local(), []

    def ranker(query, passages):
        asked[:] = sorted([query, *passages], key=len)
        return local(query, passages)

    ours, bare = [], []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        result = tersely.compress_documents(chunks, query=QUERY, budget=tokens // 4, ranker=ranker)
        middle = time.perf_counter()
        list(local._model.embed(asked, batch_size=16))
        ours.append(middle - start)
        bare.append(time.perf_counter() - middle)
        assert not result.warnings
    ratio = median(a / b for a, b in zip(ours, bare, strict=True))
    print(f"{tokens:,} tokens: {median(ours):.2f} s, {ratio:.2f} times the bare model's time")


if __name__ == "__main__":
    main()
