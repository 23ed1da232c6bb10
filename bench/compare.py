#!/usr/bin/env python3
"""Train w2v and each peer that is present on the same jobs, and print speed and score together.

Every time is that of the whole process. A peer is found by its option, or else on PATH; gensim and
PyTorch are those of this Python. With --eval, the score is the mean of the analogy accuracies and
the Spearman correlations, times 100.
"""

import argparse
import importlib.util
import json
import math
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from timing import HERE, W2V, print_heading, print_row, run, write_lines


@dataclass(frozen=True)
class Job:
    corpus: Path
    threads: int
    epochs: int
    dim: int = 128
    window: int = 5
    negative: int = 5
    min_count: int = 5
    cbow: bool = False
    tree: bool = False
    subwords: bool = False
    scored: bool = True


# Each of these returns a tool's arguments, or None if it cannot do the job.
Arguments = list[object] | None


def w2v(job: Job, out: Path, device: str = "cpu") -> Arguments:
    return [
        *("train", job.corpus, "-o", out, "--device", device, "--threads", job.threads),
        *("--dim", job.dim, "--window", job.window, "--negative", job.negative),
        *("--min-count", job.min_count, "--sample", 1e-3, "--epochs", job.epochs),
        *("--model", "cbow" if job.cbow else "skipgram", "--loss", "hs" if job.tree else "ns"),
        *(("--subwords", "3,6") if job.subwords else ()),
    ]


def classic_flags(job: Job, out: Path) -> list[object]:
    return [
        *("-train", job.corpus, "-output", out, "-binary", 1, "-threads", job.threads),
        *("-size", job.dim, "-window", job.window, "-negative", 0 if job.tree else job.negative),
        *("-min-count", job.min_count, "-sample", 1e-3, "-iter", job.epochs),
    ]


def word2vec(job: Job, out: Path) -> Arguments:
    flags = [*classic_flags(job, out), "-cbow", int(job.cbow), "-hs", int(job.tree)]
    return None if job.subwords else flags


def skipgram_only(job: Job, out: Path) -> Arguments:
    return None if job.cbow or job.tree or job.subwords else classic_flags(job, out)


def full_w2v(job: Job, out: Path) -> Arguments:
    """Its window does not shrink, so half of ours gives it as many pairs."""
    return skipgram_only(replace(job, window=(job.window + 1) // 2), out)


def fasttext(job: Job, out: Path) -> Arguments:
    return [
        *("cbow" if job.cbow else "skipgram", "-input", job.corpus, "-output", out.with_suffix("")),
        *("-dim", job.dim, "-ws", job.window, "-neg", job.negative, "-thread", job.threads),
        *("-minCount", job.min_count, "-t", 1e-3, "-epoch", job.epochs),
        *("-loss", "hs" if job.tree else "ns", *(() if job.subwords else ("-maxn", 0))),
    ]


@dataclass(frozen=True)
class Tool:
    name: str
    program: list[object]
    arguments: Callable[[Job, Path], Arguments]
    suffix: str = ".bin"
    on_gpu: bool = False


def find_tools(options: argparse.Namespace) -> list[Tool]:
    devices = json.loads(subprocess.check_output([options.w2v, "devices", "--json"]))
    tools = [Tool("w2v", [options.w2v], w2v)]
    if importlib.util.find_spec("gensim"):
        tools.append(Tool("gensim", [sys.executable, HERE / "train_gensim.py"], word2vec))
    for name, path, arguments, suffix in (
        ("word2vec.c", options.word2vec, word2vec, ".bin"),
        ("pWord2Vec", options.pword2vec, skipgram_only, ".bin"),
        ("fastText", options.fasttext, fasttext, ".vec"),
    ):
        if path:
            tools.append(Tool(name, [path], arguments, suffix))
    if devices["gpus"]:
        tools.append(Tool("w2v cuda", [options.w2v], lambda j, o: w2v(j, o, "cuda"), on_gpu=True))
        if importlib.util.find_spec("torch"):
            trainer = [sys.executable, HERE / "train_torch.py"]
            tools.append(Tool("PyTorch", trainer, skipgram_only, on_gpu=True))
        if options.full_w2v:
            tools.append(Tool("FULL-W2V", [options.full_w2v], full_w2v, on_gpu=True))
    return [tool for tool in tools if tool.name not in options.skip]


def grid(base: Job, folder: Path) -> Iterator[tuple[str, Callable[[], Job]]]:
    """Each cell differs from the reference in one respect. Corpora are made on demand."""

    def changed(**changes: int) -> Callable[[], Job]:
        return lambda: replace(base, **changes)  # type: ignore[arg-type]

    def in_lines(length: int) -> Callable[[], Job]:
        words = base.corpus.read_bytes().split
        return lambda: replace(base, corpus=write_lines(words(), length, folder / "corpus"))

    def start(size: int, epochs: int) -> Job:
        with base.corpus.open("rb") as text:
            (folder / "corpus").write_bytes(b"".join(text.readlines(size)))
        return replace(base, corpus=folder / "corpus", epochs=epochs)

    def zipf(size: int) -> Job:
        dice = random.Random(1)
        ranks = [*range(size), *(int(size ** dice.random()) - 1 for _ in range(max(size, 10**6)))]
        dice.shuffle(ranks)
        corpus = write_lines([b"w%d" % rank for rank in ranks], 100, folder / "corpus")
        return replace(base, corpus=corpus, min_count=1, scored=False)

    def large() -> Job:
        """100M tokens of 500,000 words, as five passes over 20M in different orders."""
        dice, size = random.Random(1), 500_000
        words = [b"w%d" % rank for rank in range(size)]
        tokens = words + [words[int(size ** dice.random()) - 1] for _ in range(20 * 10**6 - size)]
        dice.shuffle(tokens)
        lines = [b" ".join(tokens[at : at + 100]) + b"\n" for at in range(0, len(tokens), 100)]
        with (folder / "corpus").open("wb") as text:
            for _ in range(5):
                text.writelines(dice.sample(lines, len(lines)))
        return replace(base, corpus=folder / "corpus", dim=300, epochs=1, scored=False)

    yield "reference", changed()
    yield from ((f"dim={n}", changed(dim=n)) for n in (50, 100, 300, 512))
    yield from ((f"window={n}", changed(window=n)) for n in (2, 10))
    yield "negative=15", changed(negative=15)
    yield "cbow", changed(cbow=True)
    yield "hs", changed(tree=True)
    yield "cbow+hs", changed(cbow=True, tree=True)
    yield "subwords", changed(subwords=True)
    yield from ((f"lines={n}", in_lines(n)) for n in (4, 1000))
    yield "words=10k", lambda: zipf(10_000)
    yield "words=2M", lambda: zipf(2_000_000)
    yield "100M", large
    yield "1MB", lambda: start(10**6, base.epochs)
    yield "3MBx50", lambda: start(3 * 10**6, 50)
    yield "cbow+3MBx50", lambda: replace(start(3 * 10**6, 50), cbow=True)


def score(options: argparse.Namespace, vectors: Path) -> float:
    command = [options.w2v, "eval", vectors, *options.eval, "--restrict", "30000", "--json"]
    results = json.loads(subprocess.check_output(command))
    return 100 * statistics.fmean(r.get("accuracy") or r.get("spearman") or 0.0 for r in results)


def train(options: argparse.Namespace, tool: Tool, job: Job, folder: Path) -> tuple[float, float]:
    """Return the seconds and the score, which is NaN where there is none."""
    vectors = folder / f"vectors{tool.suffix}"
    seconds = run(*tool.program, *tool.arguments(job, vectors) or ()).seconds
    quality = score(options, vectors) if options.eval and job.scored else math.nan
    for made in folder.glob("vectors.*"):
        made.unlink()
    return seconds, quality


def run_cell(options: argparse.Namespace, cell: str, job: Job, folder: Path) -> None:
    with job.corpus.open("rb") as text:
        words = job.epochs * sum(len(line.split()) for line in text)
    tools = [tool for tool in options.tools if tool.arguments(job, folder)]
    # The tools take turns, so that a slow spell of the machine falls on all of them.
    rounds = [[train(options, t, job, folder) for t in tools] for _ in range(options.repeats)]
    ours: dict[bool, float] = {}
    for tool, *runs in zip(tools, *rounds, strict=True):
        seconds, quality = map(statistics.median, zip(*runs, strict=True))
        ratio = seconds / ours.setdefault(tool.on_gpu, seconds)
        faster = "" if tool.name.startswith("w2v") else f"{ratio:.1f}"
        scored = "" if math.isnan(quality) else f"{quality:.1f}"
        speed = words / seconds / 1e6
        print_row(cell, tool.name, f"{seconds:.2f}", f"{speed:.2f}", scored, faster)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="plain text, a sentence on each line")
    parser.add_argument("--eval", nargs="+", metavar="FILE", help="analogies and rated pairs")
    parser.add_argument("--cells", nargs="+", default=["reference"], help="of the grid, or 'all'")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--repeats", type=int, default=1, help="runs, whose median is printed")
    parser.add_argument(
        "--skip", nargs="+", default=[], metavar="TOOL", help="as the table names it"
    )
    parser.add_argument("--w2v", default=W2V, metavar="PATH")
    for peer in ("word2vec", "pWord2Vec", "fasttext", "FULL-W2V"):
        parser.add_argument(f"--{peer.lower()}", default=shutil.which(peer), metavar="PATH")
    options = parser.parse_args()
    if not options.corpus.is_file():
        parser.error(f"{options.corpus} is not a file")
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    options.tools = find_tools(options)

    with tempfile.TemporaryDirectory() as folder:
        cells = dict(grid(Job(options.corpus, options.threads, options.epochs), Path(folder)))
        wanted = list(cells) if options.cells == ["all"] else options.cells
        if unknown := [cell for cell in wanted if cell not in cells]:
            parser.error(f"no cell is named {unknown[0]}; there are {', '.join(cells)}")
        print_heading("Cell", "Tool", "Seconds", "M words/s", "Score", "w2v is faster by")
        for cell in wanted:
            run_cell(options, cell, cells[cell](), Path(folder))


if __name__ == "__main__":
    main()
