"""Fit the weights of the model that scores lines of output, from a folder of labelled logs.

    uv run --with scikit-learn python benchmarks/fit.py LOGS [--weight SET WEIGHT] [--write]

LOGS has a folder for each project. Beside each NAME.log, NAME.why holds the lines that say why it failed,
or a part of each, one a line. It prints how often a cut shows them all, each log cut with weights that were
fitted without its project. `--write` instead puts the weights fitted on all logs into the source.
"""

import argparse
import re
import zlib
from pathlib import Path
from statistics import mean

import numpy as np
from sklearn.linear_model import LogisticRegression

import tersely
from tersely.content._cutting.lines import line_units
from tersely.content._cutting.output import model
from tersely.content._cutting.output.output import Output
from tersely.content._normalize.progress import last_frames
from tersely.content._normalize.terminal import normalize

FOLDS = 5
BUDGETS = (1000, 2000)


def squeezed(text):
    return " ".join(text.split())


class Log:
    def __init__(self, path, weights):
        self.fold = zlib.crc32(path.parent.name.encode()) % FOLDS
        self.set = path.parent.name.partition("--")[0] if "--" in path.parent.name else "all"
        self.weight = weights.get(self.set, 1.0)
        self.text = path.read_bytes().decode()
        self.why = list(filter(None, map(squeezed, path.with_suffix(".why").read_text().splitlines())))
        units = line_units(normalize(self.text))
        for unit in units:
            unit.text = last_frames(unit.text)
        output = Output(units, BUDGETS[0])
        self.names, columns = zip(*((name, list(values)) for name, values in model.cues(output)), strict=True)
        self.cues = np.array(columns, float).T
        lines = [squeezed(line) for line in output.lines]
        self.labels = np.zeros(len(lines), bool)
        for label in self.why:
            holders = [
                index
                for index, line in enumerate(lines)
                if label == line or (len(label) > 8 and label in line)
            ]
            self.labels[holders] = True


def fit(logs):
    """Every log of a set counts alike, however long it is and however many of its lines are labelled."""
    weights = [
        log.weight * np.where(log.labels, 20 / max(1, log.labels.sum()), 100 / len(log.labels))
        for log in logs
    ]
    fitted = LogisticRegression(C=0.3, max_iter=1000).fit(
        np.vstack([log.cues for log in logs]),
        np.concatenate([log.labels for log in logs]),
        sample_weight=np.concatenate(weights),
    )
    pairs = zip(("always", *logs[0].names), (fitted.intercept_[0], *fitted.coef_[0]), strict=True)
    return {name: round(float(weight), 1) + 0.0 for name, weight in pairs}


def report(logs):
    results = {}
    for fold in range(FOLDS):
        model.WEIGHTS.update(fit([log for log in logs if log.fold != fold]))
        for log, budget in ((log, budget) for log in logs if log.fold == fold for budget in BUDGETS):
            cut = tersely.compress(log.text, budget=budget, store=tersely.MemoryStore()).text
            shown = [label[-40:] in squeezed(cut) for label in log.why]
            results.setdefault((log.set, budget), []).append(
                (all(shown), mean(shown), cut.count("omitted]"), tersely.count_tokens(cut))
            )
    for (name, budget), rows in sorted(results.items()):
        whole, lines, gaps, tokens = map(mean, zip(*rows, strict=True))
        print(
            f"{name} at {budget}: {len(rows)} logs, whole {whole:.3f}, lines {lines:.3f}, "
            f"{gaps:.1f} gaps, {tokens:.0f} tokens"
        )


def write(weights):
    """A cue and its counts nearby share a line."""
    rows = {}
    for name, weight in weights.items():
        rows.setdefault(re.sub(r" [-+]\d+$", "", name), []).append(f'"{name}": {weight},')
    lines = [
        f"    {' '.join(row[start : start + 4])}\n"
        for row in rows.values()
        for start in range(0, len(row), 4)
    ]
    source = Path(model.__file__)
    table = f"WEIGHTS = {{\n{''.join(lines)}}}  # fmt: skip\n"
    source.write_text(re.sub(r"(?ms)^WEIGHTS = \{\n.*?^\}[^\n]*\n", table, source.read_text(), count=1))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("logs", type=Path, help="folders named SET--PROJECT are reported by set")
    parser.add_argument("--write", action="store_true")
    parser.add_argument("--weight", nargs=2, action="append", default=[], metavar=("SET", "WEIGHT"))
    options = parser.parse_args()
    logs = [
        Log(path, {name: float(weight) for name, weight in options.weight})
        for path in sorted(options.logs.glob("*/*.log"))
    ]
    if options.write:
        write(fit(logs))
    else:
        report(logs)


if __name__ == "__main__":
    main()
