"""Small awkward cohorts through `analyze`, saving, loading and prediction.

Each must end in a valid result or a refusal. Usage: python -m benchmarks.awkward [COUNT [JOBS]]
"""

import faulthandler
import json
import logging
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.runner import markdown, run_resumably
from heterogene import InputError, analyze, load

HANG_SECONDS = 300


def _somewhere(X, rng, share, value):
    return np.where(rng.random(X.shape) < share, value, X)


def _one_row(X, rng, row):
    return np.where((np.arange(len(X)) == rng.integers(len(X)))[:, None], row, X)


FAULTS = {
    "few samples": lambda X, rng: X[: rng.integers(1, 9)],
    "few genes": lambda X, rng: X[:, : rng.integers(1, 4)],
    "duplicated samples": lambda X, rng: X[rng.integers(rng.integers(len(X)) + 1, size=len(X))],
    "duplicated genes": lambda X, rng: X[:, rng.integers(min(X.shape[1], 3), size=X.shape[1])],
    "constant genes": lambda X, rng: np.where(rng.random(X.shape[1]) < rng.uniform(0.5, 1), 3, X),
    "mostly zero": lambda X, rng: _somewhere(np.abs(X), rng, rng.uniform(0.7, 0.99), 0),
    "mostly missing": lambda X, rng: _somewhere(X, rng, rng.uniform(0.2, 0.7), np.nan),
    "one wild sample": lambda X, rng: _one_row(X, rng, X[0] * 10 ** rng.uniform(1, 8)),
    "one flat sample": lambda X, rng: _one_row(X, rng, 0),
    "extreme scale": lambda X, rng: X * 10.0 ** rng.choice([-200, -30, -8, 8, 30, 200]),
    "mixed scales": lambda X, rng: X * 10 ** rng.uniform(-6, 6, X.shape[1]),
    "huge offset": lambda X, rng: X + 10 ** rng.uniform(3, 12),
    "two values": lambda X, rng: (X > 1).astype(float),
    "sparse counts": lambda X, rng: rng.poisson(np.exp(np.nan_to_num(X).clip(-5, 8) - 2)) * 1.0,
    "rank one": lambda X, rng: np.outer(X[:, 0], X[0]),
    "infinite values": lambda X, rng: _somewhere(X, rng, 0.01, rng.choice([-np.inf, np.inf])),
}
OPTIONS = [{}] * 12 + [
    {"k": 3},
    {"transform": "none"},
    {"transform": "none", "dissimilarity": "correlation"},
    {"method": None, "nonparanormal": True},
    {"method": None, "levels": "auto"},
    {"method": None, "network_method": "published"},
    {"method": "birclust", "network_method": None},
    {"method": "mixed", "network_method": None},
    {"method": "sparse-kmeans", "network_method": None},
    {"method": "prclust", "network_method": None},
]


def awkward_cohort(seed):
    """A cohort with up to three subtypes, the seed's fault, and in half of the cases a second."""
    rng = np.random.default_rng(seed)
    n, p = rng.integers(4, 50), rng.integers(2, 25)
    centres = rng.normal(scale=rng.uniform(0, 3), size=(rng.integers(1, 4), p))
    X = centres[rng.integers(len(centres), size=n)] + rng.normal(size=(n, p))
    names = list(FAULTS)
    with np.errstate(all="ignore"):
        for fault in [names[seed % len(names)], *rng.choice(names, rng.integers(2))]:
            X = FAULTS[fault](X, rng)
        X = X.astype(rng.choice(["float64", "float32"], p=[0.85, 0.15]))
    samples = [f"S{i}" for i in range(len(X))]
    clinical = {
        "time": rng.integers(0, 20, len(X)),
        "event": (rng.random(len(X)) < rng.random()).astype(int),
        "age": _somewhere(rng.normal(60, 9, len(X)), rng, rng.random(), np.nan),
        "site": rng.choice(list("ABC"), len(X)),
    }
    return (
        pd.DataFrame(X, samples, [f"G{j}" for j in range(X.shape[1])]),
        pd.DataFrame(clinical, samples) if rng.random() < 0.3 else None,
        OPTIONS[rng.integers(len(OPTIONS))],
    )


def check_result(result, expression):
    with tempfile.TemporaryDirectory() as folder:
        result.save(folder)
        json.loads(Path(folder, "summary.json").read_text())
        predicted = load(folder).predict(expression)
    pd.testing.assert_frame_equal(predicted, result.predict(expression))
    tables = {"predicted": predicted} | {
        name: getattr(result, name) for name in ("samples", "genes", "edges", "embedding")
    }
    for name, table in tables.items():
        if table is not None:
            assert np.isfinite(table.select_dtypes("number")).all(axis=None), f"NaN in {name}"
    for partition in {"cluster", "group", "subgroup"}.intersection(result.samples):
        sizes = np.bincount(result.samples[partition])[1:]
        assert len(sizes) == result.summary[f"n_{partition}s"], f"{partition}s are miscounted"
        assert (np.diff([*sizes, 1]) <= 0).all(), f"{partition}s are not numbered by size"
    if result.edges is not None:
        assert (result.edges["partial_correlation"].abs() < 1).all(), "a network is singular"
        assert result.samples.groupby("subgroup")["group"].nunique().eq(1).all(), "not nested"


def try_cohort(seed):
    expression, clinical, options = awkward_cohort(seed)
    start, outcome, detail = time.process_time(), "result", ""
    try:
        # Arithmetic that overflows or makes a NaN is a fault, even if the tables hide it.
        with warnings.catch_warnings(action="error", category=RuntimeWarning):
            try:
                result = analyze(expression, clinical, jobs=1, **options)
            except InputError as refusal:
                outcome, detail = "refusal", str(refusal)
            else:
                check_result(result, expression)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        ours = [frame for frame in frames if "heterogene" in Path(frame.filename).parts] or frames
        place = f"{Path(ours[-1].filename).name}:{ours[-1].lineno}"
        outcome, detail = "fault", f"{place} {type(error).__name__}: {error}"
    return {"outcome": outcome, "detail": detail, "seconds": time.process_time() - start}


def _watched(seed):
    logging.disable()
    faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
    try:
        return try_cohort(seed)
    finally:
        faulthandler.cancel_dump_traceback_later()


def main(count=1000, n_jobs=1):
    trials = run_resumably("awkward", _watched, ({"seed": s} for s in range(count)), n_jobs)
    times = trials.groupby("outcome")["seconds"].agg(["size", "median", "max"])
    print(markdown(times.reset_index()))
    faults = trials[trials["outcome"] == "fault"]
    for detail, seeds in faults.groupby(faults["detail"].str[:160])["seed"]:
        print(f"{detail} (seeds {', '.join(map(str, seeds))})")
    return int(len(faults) > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
