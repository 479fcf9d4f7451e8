"""Resumable benchmark runs, and their tables."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import Parallel, delayed

from heterogene.core.parallel import single_threaded

RUNS = Path(__file__).parent / ".runs"
Row = dict[str, Any]


def _measure(measure: Callable[..., Row], job: Row) -> Row:
    with single_threaded():
        return {"job": job, "measured": measure(**job)}


def run_resumably(
    name: str, measure: Callable[..., Row], jobs: Iterable[Row], n_jobs: int = 1
) -> pd.DataFrame:
    """One row for each job: its fields and what `measure(**job)` returned.

    Finished jobs are kept in `.runs/NAME.jsonl` and not repeated. Delete it to start afresh.
    """
    RUNS.mkdir(exist_ok=True)
    log = RUNS / f"{name}.jsonl"
    log.touch()
    records = [json.loads(line) for line in log.read_text().splitlines()]
    done = {json.dumps(record["job"]): record["measured"] for record in records}
    jobs = list(jobs)
    pending = [job for job in jobs if json.dumps(job) not in done]
    pool = Parallel(n_jobs=n_jobs, return_as="generator_unordered")
    for record in pool(delayed(_measure)(measure, job) for job in pending):
        with log.open("a") as file:
            file.write(json.dumps(record, default=lambda scalar: scalar.item()) + "\n")
        done[json.dumps(record["job"])] = record["measured"]
    return pd.DataFrame([job | done[json.dumps(job)] for job in jobs])


def markdown(table: pd.DataFrame, digits: int = 3) -> str:
    """The table's columns (not its index) as Markdown."""

    def cell(value: Any) -> str:
        if pd.isna(value):
            return ""
        return f"{value:.{digits}f}" if isinstance(value, float) else str(value)

    rows = [table.columns, ["---"] * table.shape[1], *table.itertuples(index=False)]
    return "\n".join("| " + " | ".join(map(cell, row)) + " |" for row in rows)
