"""What compressing costs, against counting the same text's tokens once; and what importing costs.

uv run python benchmarks/speed.py
"""

import subprocess
import sys
import timeit
from functools import partial

from scaling import of_size, samples

import tersely

SIZE = 50_000


def best(action):
    return min(timeit.repeat(action, number=1, repeat=15))


def start_python(program):
    return best(partial(subprocess.run, [sys.executable, "-c", program], check=True))


def main():
    print(f"{'50 kB of':12}{'lossless':>20}{'cut to a tenth':>20}   (ms, and times one token count)")
    for name, (make, _) in samples.SAMPLES.items():
        text = of_size(make, SIZE)
        counting = best(partial(tersely.count_tokens, text))
        cut = {"query": "when does the cedar ferry leave", "budget": tersely.count_tokens(text) // 10}
        times = [best(partial(tersely.compress, text, **options)) for options in ({}, cut)]
        print(f"{name:12}" + "".join(f"{1000 * taken:13.1f}{taken / counting:6.0f}x" for taken in times))

    bare = start_python("pass")
    for program in ("import tersely", "import tersely; tersely.compress('text')"):
        taken = start_python(program)
        print(f"{program}: {1000 * (taken - bare):.0f} ms more than starting Python ({taken / bare:.1f}x)")


if __name__ == "__main__":
    main()
