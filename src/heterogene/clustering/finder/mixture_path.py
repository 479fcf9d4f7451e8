"""The best mixture for each number of clusters, by splits and merges."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

import numpy as np

from heterogene.core.arrays import Floats, Ints
from heterogene.numerics.components import half_whitened
from heterogene.numerics.kmeans import kmeans
from heterogene.numerics.merging import MOVES_TRIED, best_merge, ward_costs
from heterogene.numerics.mixtures import StudentMixture, fit_mixture
from heterogene.numerics.standardising import unit_columns

FitMixture: TypeAlias = Callable[[Floats, Ints], StudentMixture]
Path: TypeAlias = dict[int, StudentMixture]

_PATIENCE = 3


def mixture_path(Z: Floats, largest: int, seed: int) -> Path:
    """Shared-covariance mixtures of 1 to `largest` clusters."""
    path = {1: fit_mixture(Z, np.zeros(len(Z), np.int64))}
    for k in range(2, largest + 1):
        starts = [*_fresh_starts(Z, k, seed), *_splits(Z, path[k - 1], seed)]
        path[k] = _best(fit_mixture, Z, starts)
    return _improve_by_merging(fit_mixture, Z, path)


def refitted_path(fit: FitMixture, Y: Floats, path: Path, required: int, seed: int) -> Path:
    """Another model's mixtures from those of `path`, a little past its best K or to `required`."""
    last = max(required, min(max(path), best_by_bic(path) + _PATIENCE))
    refits = {
        k: _best(fit, Y, [path[k].labels, kmeans(Y, k, seed).labels]) for k in range(1, last + 1)
    }
    return _improve_by_merging(fit, Y, refits)


def best_by_bic(path: Path) -> int:
    return max(path, key=lambda k: path[k].bic)


def quick_partition(fit: FitMixture, Z: Floats, n_clusters: int, seed: int) -> Ints:
    """A shorter search with a given number of clusters, for resamples."""
    Z = Z - Z.mean(axis=0)
    over_split = _best(fit_mixture, Z, _fresh_starts(Z, n_clusters + 2, seed))
    while len(over_split.weights) > n_clusters:
        over_split = _merged(fit_mixture, Z, over_split)
    direct = _best(fit_mixture, Z, _fresh_starts(Z, n_clusters, seed))
    return _best(fit, Z, [direct.labels, over_split.labels]).labels


def _improve_by_merging(fit: FitMixture, Z: Floats, path: Path) -> Path:
    # Subtypes that hide behind a gradient often appear only once the cohort is over-split.
    for k in range(max(path) - 1, 1, -1):
        if len(path[k + 1].weights) > k:
            merged = _merged(fit, Z, path[k + 1])
            if len(merged.weights) == k and merged.log_likelihood > path[k].log_likelihood:
                path[k] = merged
    return path


def _fresh_starts(Z: Floats, n_clusters: int, seed: int) -> list[Ints]:
    spaces = (Z, half_whitened(Z), unit_columns(Z[:, :n_clusters]))
    return [kmeans(space, n_clusters, seed, n_init=5).labels for space in spaces]


def _best(fit: FitMixture, Z: Floats, starts: Iterable[Ints]) -> StudentMixture:
    return max((fit(Z, start) for start in starts), key=lambda mixture: mixture.log_likelihood)


def _splits(Z: Floats, mixture: StudentMixture, seed: int) -> list[Ints]:
    """Partitions that halve one cluster, for the clusters where that explains the most."""
    whitened, labels = Z @ mixture.whitening, mixture.labels
    splits = []
    for cluster in np.unique(labels):
        rows = np.flatnonzero(labels == cluster)
        halves = kmeans(whitened[rows], 2, seed, n_init=5)
        split = labels.copy()
        split[rows[halves.labels == 1]] = len(mixture.weights)
        splits.append((whitened[rows].var(axis=0).sum() - halves.inertia / len(rows), split))
    splits.sort(key=lambda scored: -scored[0])
    return [split for _, split in splits[:MOVES_TRIED]]


def _merged(fit: FitMixture, Z: Floats, mixture: StudentMixture) -> StudentMixture:
    """The best mixture with two clusters joined, of the pairs that Ward's criterion likes best."""
    costs, labels = ward_costs(mixture.means @ mixture.whitening, mixture.weights), mixture.labels
    return best_merge(costs, lambda into: fit(Z, into[labels]), lambda m: -m.log_likelihood)
