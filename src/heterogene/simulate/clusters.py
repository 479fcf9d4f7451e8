"""The simulated cohorts of the BiRClust paper (section 4.1)."""

from dataclasses import dataclass

import numpy as np

from heterogene.core.arrays import Floats, Ints, Mask
from heterogene.errors import InputError

CLUSTER_CASES = ("Ia", "Ib", "IIa", "IIb", "IIIa", "IIIb")

_N_CLUSTERS = 4
_CLUSTER_SIZE = 40
_N_OUTLIERS = 20
_COVARIANCE = 0.8
_SIGNAL_AND_NOISE_GENES = {"a": (8, 42), "b": (15, 985)}


@dataclass(frozen=True)
class ClusterCohort:
    """A samples × genes matrix with centred genes, its true labels, and its signal genes."""

    X: Floats
    labels: Ints
    signal: Mask


def cluster_cohort(case: str, random_state: int = 0, noise_variance: float = 0.2) -> ClusterCohort:
    """Four clusters of 40 samples, which differ in a few correlated genes.

    Scenario `a` has 8 signal genes among 50, and `b` has 15 among 1,000. In case I they have
    variance 1. Case II adds 20 samples of pure noise, as a fifth class. In case III each
    cluster draws each signal gene's variance from 1, 2 and 3.
    """
    if case not in CLUSTER_CASES:
        raise InputError(f"Unknown case {case!r}: choose from {', '.join(CLUSTER_CASES)}.")
    if not noise_variance >= 0:
        raise InputError(f"noise_variance must not be negative, but is {noise_variance}.")
    rng = np.random.default_rng(random_state)
    design, scenario = case[:-1], case[-1]
    n_signal, n_noise = _SIGNAL_AND_NOISE_GENES[scenario]
    sizes = [_CLUSTER_SIZE] * _N_CLUSTERS + [_N_OUTLIERS] * (design == "II")
    labels = np.repeat(np.arange(len(sizes)), sizes)

    centres = rng.integers(-2, 3, size=(_N_CLUSTERS, n_signal))
    X = rng.normal(scale=np.sqrt(noise_variance), size=(len(labels), n_signal + n_noise))
    for cluster, centre in enumerate(centres):
        covariance = np.full((n_signal, n_signal), _COVARIANCE)
        np.fill_diagonal(covariance, rng.integers(1, 4, size=n_signal) if design == "III" else 1)
        X[labels == cluster, :n_signal] = rng.multivariate_normal(
            centre, covariance, size=_CLUSTER_SIZE, method="cholesky"
        )
    return ClusterCohort(X - X.mean(axis=0), labels, np.arange(X.shape[1]) < n_signal)
