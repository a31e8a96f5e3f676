"""How much of what a reader needs survives a cut, on a folder of your own cases.

uv run python benchmarks/ranking.py [FOLDER] [--budget TOKENS ...] [--misses]

A case is a text, in a file of any name, and beside it NAME.toml, which says what must be kept:

    file = "deploy.log"
    family = "ci"                      # cases of one family are averaged; the default is "all"

    [[check]]
    query = "Why did the job fail?"    # optional
    keep = [
        "pnpm: not found",
        ["exit code 127", "exited with 127"],   # any one of these will do
    ]

Each check is cut to each budget, a number of tokens or a share of the text such as 10%.
"evidence" is the share of checks that keep all their strings; "signals" is the mean share of strings kept.
The strings are sought as written, so pick ones that no lossless form restates: a value, not a JSON member.
"""

import argparse
import sys
import tomllib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import tersely

STARTER_CASES = Path(__file__).parent / "cases"
BUDGETS = ("25%", "10%")
SMALLEST_BUDGET = 120  # for a share: with less, markers take most of it


@dataclass(frozen=True)
class Check:
    case: str
    family: str
    text: str
    query: str | None
    signals: list[list[str]]


def read_case(path):
    case = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    if not isinstance(case.get("file"), str) or not isinstance(case.get("check"), list):
        raise ValueError('it needs file = "NAME" and at least one [[check]]')
    text = (path.parent / case["file"]).read_bytes().decode("utf-8-sig")
    for check in case["check"]:
        keep = check.get("keep")
        if not keep or not isinstance(keep, list):
            raise ValueError("each [[check]] needs a list of strings to keep")
        signals = [each if isinstance(each, list) else [each] for each in keep]
        for spellings in signals:
            if not any(str(spelling) in text for spelling in spellings):
                raise ValueError(f"{spellings} is not in {case['file']}, so no cut could keep it")
        spelled = [list(map(str, spellings)) for spellings in signals]
        yield Check(path.stem, str(case.get("family", "all")), text, check.get("query"), spelled)


def read_checks(folder):
    checks = []
    for path in sorted(folder.rglob("*.toml")):
        try:
            checks += read_case(path)
        except (OSError, ValueError) as error:
            sys.exit(f"Cannot use {path}: {error}")
    return checks or sys.exit(f"There are no cases (*.toml) in {folder}.")


def budget_option(written):
    if not written.removesuffix("%").isdecimal():
        raise argparse.ArgumentTypeError(f"{written!r} is neither a number of tokens nor a share such as 10%")
    return written


def lost_signals(check, budget):
    if budget.endswith("%"):
        tokens = max(SMALLEST_BUDGET, tersely.count_tokens(check.text) * int(budget[:-1]) // 100)
    else:
        tokens = int(budget)
    # With a store, as in use: the marker that names the original takes some of the budget.
    cut = tersely.compress(check.text, query=check.query, budget=tokens, store=tersely.MemoryStore())
    return [spellings[0] for spellings in check.signals if not any(each in cut.text for each in spellings)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, default=STARTER_CASES)
    parser.add_argument("--budget", action="append", type=budget_option, help="default: 25%% and 10%%")
    parser.add_argument("--misses", action="store_true", help="list what each cut lost")
    options = parser.parse_args()
    checks = read_checks(options.folder)

    misses = []
    print(f"{'budget':8}{'family':16}{'checks':>8}{'evidence':>10}{'signals':>10}")
    for budget in options.budget or BUDGETS:
        kept = defaultdict(list)
        for check in checks:
            lost = lost_signals(check, budget)
            kept[check.family].append(1 - len(lost) / len(check.signals))
            misses += [f"{check.case} at {budget} lost {signal!r}" for signal in lost]
        rows = [
            (name, len(shares), fmean(s == 1 for s in shares), fmean(shares)) for name, shares in kept.items()
        ]
        # Each family counts once, so that one with many cases cannot hide a loss in another.
        rows.append(("mean", len(checks), fmean(row[2] for row in rows), fmean(row[3] for row in rows)))
        for name, count, evidence, signals in rows:
            print(f"{budget:8}{name:16}{count:8}{evidence:10.3f}{signals:10.3f}")
    for miss in misses if options.misses else ():
        print(miss)


if __name__ == "__main__":
    try:
        main()
    except tersely.ConfigError as error:
        sys.exit(str(error))
