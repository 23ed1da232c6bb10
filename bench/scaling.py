#!/usr/bin/env python3
"""Time counting and training on one thread and on several, and count under a memory budget."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from timing import W2V, print_heading, print_row, run, write_lines

REPEATS = 3
ONE_OFF_WORDS = 20_000_000


def compare_threads(job: str, threads: int, *command: object) -> None:
    one, all_ = (
        min(run(*command, "--threads", n).seconds for _ in range(REPEATS)) for n in (1, threads)
    )
    print_row(job, f"{one:.2f}", f"{all_:.2f}", f"{one / all_:.2f}")


def count_one_off_words(w2v: Path, corpus: Path) -> None:
    """A child's peak counts its parent's memory, so this must run while that is small."""
    with corpus.open("wb") as text:
        subprocess.run(["seq", "-f", "oak id%.0f", str(ONE_OFF_WORDS)], stdout=text, check=True)
    counts = corpus.with_name("counts")
    print_heading(f"Counting {ONE_OFF_WORDS:,} distinct words", "Seconds", "Peak, MB")
    for budget in ("auto", "200M"):
        done = run(w2v, "vocab", corpus, "-o", counts, "--memory", budget)
        if counts.read_text() != f"oak {ONE_OFF_WORDS}\n":
            raise SystemExit(f"the counts are wrong with --memory {budget}")
        print_row(f"`--memory {budget}`", f"{done.seconds:.1f}", f"{done.peak_bytes / 1e6:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="plain text; training takes its first 12 MB")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--w2v", type=Path, default=W2V, metavar="PATH")
    options = parser.parse_args()
    w2v, threads = options.w2v, options.threads

    with tempfile.TemporaryDirectory() as folder:
        made = Path(folder, "corpus")
        count_one_off_words(w2v, made)
        print()
        print_heading("Job", "One thread, seconds", f"{threads} threads", "Speed-up")
        compare_threads("counting", threads, w2v, "vocab", options.corpus, "-o", os.devnull)
        with options.corpus.open("rb") as text:
            words = b"".join(text.readlines(12 * 10**6)).split()
        for length in (4, 1000):
            train = ("train", write_lines(words, length, made), "-o", made.with_suffix(".bin"))
            compare_threads(f"training, lines of {length}", threads, w2v, *train, "--device=cpu")


if __name__ == "__main__":
    main()
