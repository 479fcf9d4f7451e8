"""How often each gene is selected over repeated runs."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_array

from heterogene.core.arrays import Floats, Mask, Seed
from heterogene.core.parallel import run_tasks, spawn_seeds
from heterogene.errors import InputError
from heterogene.numerics.stopping import as_trial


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
    samples, as in the paper, only the dependence on the seed is measured. A resample that cannot
    be clustered as asked is left out, with a warning; if none can, the shares are NaN.
    """
    if not hasattr(estimator, "get_support"):
        raise InputError(f"{type(estimator).__name__} selects no genes: it has no get_support.")
    if n_runs < 1 or not 0 < subsample <= 1:
        raise InputError("n_runs must be at least 1, and subsample above 0 and at most 1.")
    X = check_array(X)
    seeds = spawn_seeds(random_state, n_runs)
    size = round(subsample * len(X))
    runs = run_tasks(_run, seeds, estimator, X, size, n_jobs=n_jobs, label="Repeated runs")
    supports = [run for run in runs if not isinstance(run, str)]
    if not supports:
        with as_trial():
            clone(estimator).fit(X)  # a fault that is not the resamples' is refused as usual
    if failures := [run for run in runs if isinstance(run, str)]:
        warnings.warn(
            f"Selection frequencies: {len(failures)} of {n_runs} runs failed and were left out "
            f"({failures[0].rstrip('.')}). Give each run a larger share of the samples.",
            stacklevel=2,
        )
    return np.asarray(np.mean(supports, axis=0) if supports else np.full(X.shape[1], np.nan))


def _run(seed: int, estimator: Any, X: Floats, size: int) -> Mask | str:
    """The selected genes, or why this resample could not be clustered as asked."""
    run = clone(estimator)
    settings = {"random_state": seed, "n_jobs": 1}
    run.set_params(**{name: settings[name] for name in settings.keys() & run.get_params()})
    rows = np.sort(np.random.default_rng(seed).choice(len(X), size, replace=False))
    try:
        with as_trial():
            support: Mask = run.fit(X[rows]).get_support()
    except (np.linalg.LinAlgError, ArithmeticError, InputError) as error:
        return str(error)
    if wanted := getattr(run, "n_clusters", None):
        distinct = len({X[row].tobytes() for row in rows})
        if (held := min(distinct, getattr(run, "n_clusters_", wanted))) < wanted:
            return f"A resample held only {held} of the {wanted} clusters"
    return support
