"""How often each gene is selected over repeated runs."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_array

from heterogene.core.arrays import Floats, Mask, Seed
from heterogene.core.parallel import run_attempts, spawn_seeds
from heterogene.errors import InputError


def selection_frequency(
    estimator: Any,
    X: Any,
    n_runs: int = 100,
    subsample: float = 1.0,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> Floats:
    """Each gene's share of `n_runs` fits of `estimator` that select it (`get_support`).

    Every run has its own seed, and its own random share `subsample` of the samples. With all the
    samples, as in the paper, only the dependence on the seed is measured.
    """
    if not hasattr(estimator, "get_support"):
        raise InputError(f"{type(estimator).__name__} selects no genes: it has no get_support.")
    if n_runs < 1 or not 0 < subsample <= 1:
        raise InputError("n_runs must be at least 1, and subsample above 0 and at most 1.")
    X = check_array(X)
    seeds = spawn_seeds(random_state, n_runs)
    size = round(subsample * len(X))
    supports = run_attempts(_run, seeds, estimator, X, size, n_jobs=n_jobs, label="Repeated runs")
    frequencies: Floats = np.mean(supports, axis=0)
    return frequencies


def _run(seed: int, estimator: Any, X: Floats, size: int) -> Mask:
    run = clone(estimator)
    settings = {"random_state": seed, "n_jobs": 1}
    run.set_params(**{name: settings[name] for name in settings.keys() & run.get_params()})
    rows = np.sort(np.random.default_rng(seed).choice(len(X), size, replace=False))
    support: Mask = run.fit(X[rows]).get_support()
    return support
