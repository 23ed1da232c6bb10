"""What the benchmarks share: timing a process, and writing a corpus."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
W2V = HERE.parent / "build" / "w2v"


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int


def run(*command: object) -> Run:
    """Time a whole process. Its output is dropped, and a failure ends the benchmark."""
    words = [*map(str, command)]
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            errors.seek(0)
            sys.exit(f"{' '.join(words)} failed:\n{errors.read().decode(errors='replace')}")
    return Run(seconds, usage.ru_maxrss * 1024)


def write_lines(words: list[bytes], length: int, path: Path) -> Path:
    lines = (b" ".join(words[at : at + length]) + b"\n" for at in range(0, len(words), length))
    path.write_bytes(b"".join(lines))
    return path


def print_heading(*names: str) -> None:
    print_row(*names)
    print("|---" * len(names) + "|")


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)
