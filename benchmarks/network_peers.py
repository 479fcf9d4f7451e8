"""The second paper's comparators: cluster into groups, and then cluster within each group."""

from collections.abc import Callable, Sequence

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances, silhouette_score
from sklearn.mixture import GaussianMixture

from heterogene.core.arrays import Floats, Ints
from heterogene.core.labels import cluster_means, number_by_size
from heterogene.metrics import Level

COVARIANCE_TYPES = ("spherical", "diag", "tied", "full")
MOST_CLUSTERS = 8


def mixture(X: Floats, count: int) -> Ints:
    """A Gaussian mixture that is told the count, with its kind of covariance chosen by BIC."""
    fits = (GaussianMixture(count, covariance_type=c, random_state=0) for c in COVARIANCE_TYPES)
    return min((fit.fit(X) for fit in fits), key=lambda fit: fit.bic(X)).predict(X)


def _kmeans_path(X: Floats) -> list[KMeans]:
    return [KMeans(k, n_init=5, random_state=0).fit(X) for k in range(1, MOST_CLUSTERS + 1)]


def by_silhouette(X: Floats) -> Ints:
    distances = pairwise_distances(X)
    partitions = (fit.labels_ for fit in _kmeans_path(X)[1:])
    return max(partitions, key=lambda y: silhouette_score(distances, y, metric="precomputed"))


def by_elbow(X: Floats) -> Ints:
    """The elbow is where the sum of squares has its largest second difference."""
    fits = _kmeans_path(X)
    return fits[1 + np.diff([fit.inertia_ for fit in fits], 2).argmax()].labels_


def _two_step(
    X: Floats, groups: Ints, divide: Callable[[Floats, int], Ints]
) -> tuple[Level, Level]:
    groups, subgroups = number_by_size(groups), np.empty(len(X), dtype=int)
    for group in np.unique(groups):
        subgroups[groups == group] = MOST_CLUSTERS * group + divide(X[groups == group], group)
    subgroups = number_by_size(subgroups)
    return Level(groups, cluster_means(X, groups)), Level(subgroups, cluster_means(X, subgroups))


def two_step_kmeans(X: Floats, rule: Callable[[Floats], Ints]) -> tuple[Level, Level]:
    return _two_step(X, rule(X), lambda members, _: rule(members))


def two_step_mixture(X: Floats, counts: Sequence[int]) -> tuple[Level, Level]:
    """`counts` are the true numbers of subgroups, for the largest group first."""
    return _two_step(X, mixture(X, len(counts)), lambda members, g: mixture(members, counts[g]))
