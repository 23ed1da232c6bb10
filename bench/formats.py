#!/usr/bin/env python3
"""usage: bench/formats.py CORPUS

Times the reading of one corpus in each format. It needs pandas, Polars, pyarrow and DuckDB.
"""

import sys
import tempfile
import timeit
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
from timing import print_heading, print_row
from w2v.training import read_corpus


def seconds_to_read(data: object) -> float:
    return min(timeit.repeat(lambda: read_corpus(data, {"quiet": True}), number=1, repeat=5))


def main() -> None:
    corpus = Path(sys.argv[1])
    frame = pd.DataFrame({"text": corpus.read_text().splitlines()}).reset_index()
    with tempfile.TemporaryDirectory() as name:
        lines, table, parquet = (Path(name, f"c.{kind}") for kind in ("jsonl", "csv", "parquet"))
        frame.to_json(lines, orient="records", lines=True)
        frame.to_csv(table, index=False)
        frame.to_parquet(parquet)
        forms = {"plain text": corpus, "JSON Lines": lines, "CSV": table, "Parquet": parquet}
        frames = {"pyarrow": pa.table(frame), "Polars": pl.DataFrame(frame), "pandas": frame}
        times = {form: seconds_to_read(data) for form, data in {**forms, **frames}.items()}
    print_heading("Form", "Seconds", "Against plain text")
    for form, seconds in times.items():
        print_row(form, f"{seconds:.2f}", f"{seconds / times['plain text']:.2f}")


if __name__ == "__main__":
    main()
