"""The parts of bench/gpu-check that are awkward in the shell. Only the standard library is used."""

from __future__ import annotations

import json
import random
import sys
from pathlib import Path


def libraries() -> None:
    """Print the folders in which NVIDIA's Python packages keep libraries, each after a colon."""
    folders = (folder for base in sys.path for folder in Path(base).glob("nvidia/*/lib"))
    print("".join(f":{folder}" for folder in folders))


def corpus(path: str) -> None:
    """Write a million words once each, among four million more by Zipf's law."""
    words, dice = 1_000_000, random.Random(1)
    tokens = [*range(words), *(int(words ** dice.random()) - 1 for _ in range(4 * words))]
    dice.shuffle(tokens)
    lines = (" ".join(map(str, tokens[at : at + 100])) for at in range(0, len(tokens), 100))
    Path(path).write_text("\n".join(lines))


def row(report_path: str, scores_path: str, label: str) -> None:
    """Print a job's figures. Its score is the mean of the accuracies and rank correlations."""
    report = json.loads(Path(report_path).read_text())
    cells = [line.split("\t") for line in Path(scores_path).read_text().splitlines()]
    scores = [float(cell[3]) for cell in cells if cell[1] == "total" and cell[2] != "pearson"]
    score = f"{100 * sum(scores) / len(scores):.1f}" if scores else ""
    print(
        f"{report['words_per_second'] / 1e6:10.1f} {report['seconds']['total']:9.1f}",
        f"{report['settings']['in_flight']:6} {report['loss'][-1]:7.4f} {score:>6}  {label}",
    )


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
