"""Reading and preparing a large TSV, beside pyarrow and pandas.

Each measurement runs in a new process, so that its peak memory is its own.
"""

import argparse
import gzip
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
from pyarrow import csv

from benchmarks.runner import Row, markdown
from heterogene.preparation import prepare
from heterogene.reading import read_expression

SAMPLES, GENES = 1_000, 20_000
READERS = {
    "heterogene": read_expression,
    "pyarrow": lambda path: csv.read_csv(path, parse_options=csv.ParseOptions(delimiter="\t")),
    "pandas": lambda path: pd.read_csv(path, sep="\t", index_col=0),
}


def write_table(path: Path, samples: int, genes: int, kind: str) -> None:
    """Log values with three decimals or counts, with genes in rows unless `kind` says otherwise."""
    rng = np.random.default_rng(0)
    rows, columns = [f"g{at}" for at in range(genes)], [f"s{at}" for at in range(samples)]
    if kind == "samples in rows":
        rows, columns = columns, rows
    logs = rng.normal(7, 2, (200, len(columns)))
    block = (2**logs).astype(int) if kind == "counts" else logs.round(3)
    if kind == "2% missing":
        block[rng.random(block.shape) < 0.02] = np.nan
    lines = ["\t".join(map(str, row)).replace("nan", "NA") for row in block.tolist()]
    with gzip.open(path, "wt", 1) if path.suffix == ".gz" else path.open("w") as file:
        file.write("\t".join(["id", *columns]) + "\n")
        file.writelines(f"{name}\t{lines[at % len(lines)]}\n" for at, name in enumerate(rows))


def _peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def measure(reader: str, path: Path, threads: int) -> Row:
    pa.set_cpu_count(threads)
    before = psutil.Process().memory_info().rss >> 20
    wall, cpu = time.perf_counter(), time.process_time()
    values = READERS[reader](path)
    row = {
        "wall s": time.perf_counter() - wall,
        "CPU s": time.process_time() - cpu,
        "peak MB": _peak_megabytes() - before,
    }
    if reader == "heterogene":
        cpu = time.process_time()
        prepare(values)
        row["prepare CPU s"] = time.process_time() - cpu
    return row


def measure_apart(reader: str, path: Path, threads: int) -> Row:
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(measure, reader, path, threads).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5, help="the best one is shown")
    parser.add_argument("--threads", type=int, default=pa.cpu_count())
    parser.add_argument("--no-growth", action="store_true", help="skip the ten times larger files")
    options = parser.parse_args()
    cases = [
        (SAMPLES, GENES, kind, list(READERS), options.repeats)
        for kind in ("logs", "counts", "2% missing", "gzipped")
    ]
    cases.append((SAMPLES, GENES, "samples in rows", list(READERS), 1))
    if not options.no_growth:
        larger = [(10 * SAMPLES, GENES), (SAMPLES, 10 * GENES)]
        cases += [(samples, genes, "logs", ["heterogene"], 1) for samples, genes in larger]
    rows = []
    for samples, genes, kind, readers, repeats in cases:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / ("expression.tsv.gz" if kind == "gzipped" else "expression.tsv")
            write_table(path, samples, genes, kind)
            case = {"table": f"{samples:,} × {genes:,}, {kind}", "MB": path.stat().st_size >> 20}
            # In turns, so that a slow spell of the machine falls on every reader.
            runs = [
                {"reader": reader} | measure_apart(reader, path, options.threads)
                for reader in readers * repeats
            ]
            best = pd.DataFrame(runs).groupby("reader", sort=False, as_index=False).min()
            rows += [case | row for row in best.to_dict("records")]
    table = pd.DataFrame(rows).astype({"peak MB": int})
    fastest = table[table["reader"] != "heterogene"].groupby("table")[["wall s", "CPU s"]].min()
    for clock in ("wall", "CPU"):
        table[f"{clock} ratio"] = table[f"{clock} s"] / table["table"].map(fastest[f"{clock} s"])
    print(markdown(table, digits=2))


if __name__ == "__main__":
    main()
