#!/usr/bin/env python3
"""Time loading, writing and searching random vectors, against gensim if this Python has it.

Every time is that of the whole process, and so includes loading the file. Searches are exact in
both tools.
"""

import argparse
import importlib.util
import random
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import W2V, print_heading, print_row, run

GENSIM = """
import sys
from gensim.models import KeyedVectors
source, *files = sys.argv[1:]
v = KeyedVectors.load_word2vec_format(source, binary=source.endswith(".bin"))
"""
QUERIES = 10_000


def write_vectors(path: Path, words: int, dim: int) -> None:
    dice = np.random.default_rng(1)
    with path.open("wb") as file:
        file.write(b"%d %d\n" % (words, dim))
        for row in range(words):
            file.write(b"w%d %b\n" % (row, dice.standard_normal(dim, np.float32).tobytes()))


def write_questions(path: Path, words: int, width: int, title: str = "") -> Path:
    dice = random.Random(1)
    rows = (" ".join(f"w{n}" for n in dice.sample(range(words), width)) for _ in range(QUERIES))
    path.write_text(title + "\n".join(rows))
    return path


def measure(w2v: Path, folder: Path, words: int, dim: int) -> None:
    binary, text, model = (folder / f"v.{kind}" for kind in ("bin", "txt", "safetensors"))
    write_vectors(binary, words, dim)
    run(w2v, "convert", binary, "-o", model)
    queries = write_questions(folder / "queries", words, 1)
    analogies = write_questions(folder / "analogies", min(words, 300_000), 4, ": all\n")

    def compare(job: str, ours: list[object], theirs: str, *files: Path) -> None:
        own, peer = run(w2v, *ours), ["", ""]
        if importlib.util.find_spec("gensim"):
            seconds = run(sys.executable, "-c", GENSIM + theirs, *files).seconds
            peer = [f"{seconds:.1f}", f"{seconds / own.seconds:.1f}"]
        print_row(job, f"{own.seconds:.2f}", f"{own.peak_bytes / 1e6:.0f}", *peer)

    print_heading("Job", "w2v, seconds", "Peak, MB", "gensim, seconds", "w2v is faster by")
    print_row("`cat` of the `.bin`", f"{run('cat', binary).seconds:.2f}", "", "", "")
    one = "v.most_similar('w0')"
    compare("One query from `.bin`", ["nearest", binary, "w0"], one, binary)
    compare("From `.safetensors`, against gensim's `.bin`", ["nearest", model, "w0"], one, binary)
    write = "v.save_word2vec_format(files[0])"
    compare("Write text", ["convert", binary, "-o", text], write, binary, folder / "peer.txt")
    compare("One query from text", ["nearest", text, "w0"], one, text)
    many = "for word in open(files[0]).read().split(): v.most_similar(word)"
    compare(
        f"{QUERIES:,} queries", ["nearest", binary, "--queries", queries], many, binary, queries
    )
    score = "v.evaluate_word_analogies(files[0])"
    compare(f"{QUERIES:,} analogies", ["eval", binary, analogies], score, binary, analogies)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, default=200_000)
    parser.add_argument("--dim", type=int, default=100)
    parser.add_argument("--w2v", type=Path, default=W2V, metavar="PATH")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure(options.w2v, Path(folder), options.words, options.dim)


if __name__ == "__main__":
    main()
