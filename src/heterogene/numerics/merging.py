"""Merging clusters: which pairs to try, the merged memberships, and cuts of a tree of merges."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from heterogene.core.arrays import Floats, Ints, Mask
from heterogene.core.kernels import kernel
from heterogene.core.labels import one_hot

Model = TypeVar("Model")

# How many of the most promising merges, or splits, a search refits.
MOVES_TRIED = 3


def fused_sets(fused: Mask) -> Ints:
    """Where each component goes when all pairs marked in the (K, K) matrix `fused` are merged."""
    return np.asarray(connected_components(fused, directed=False)[1], dtype=np.intp)


def cheapest_merges(costs: Floats, count: int) -> list[Ints]:
    """Where each component goes, for each of the `count` cheapest pairs of (K, K) `costs`."""
    places = np.arange(len(costs))
    pairs = np.argwhere(places[:, None] < places)
    cheapest = pairs[np.argsort(costs[pairs[:, 0], pairs[:, 1]], kind="stable")[:count]]
    return [np.where(places == b, a, places - (places > b)) for a, b in cheapest]


def best_merge(
    costs: Floats, refit: Callable[[Ints], Model], loss: Callable[[Model], float]
) -> Model:
    """One step down a search over K: refit the few merges that look cheapest, and keep the best."""
    return min(map(refit, cheapest_merges(costs, MOVES_TRIED)), key=loss)


def ward_costs(means: Floats, sizes: Floats) -> Floats:
    """The (K, K) rise in the sum of squares from merging each pair of clusters."""
    return np.asarray(cdist(means, means, "sqeuclidean") / np.add.outer(1 / sizes, 1 / sizes))


def merge_memberships(memberships: Floats, merged_into: Ints) -> Floats:
    """The (n, K′) memberships after component k has become part of `merged_into[k]`."""
    return memberships @ one_hot(merged_into)


@kernel()
def cut_tree(tree: Floats, n_clusters: int) -> Ints:
    """The labels of at most `n_clusters` branches of a `linkage`.

    SciPy's `fcluster` spends far longer checking the tree than cutting it.
    """
    n = len(tree) + 1
    labels = np.full(2 * n - 1, -1)
    count = 0
    for node in range(2 * n - min(n_clusters, n) - 1, -1, -1):
        if labels[node] < 0:
            labels[node] = count
            count += 1
        if node >= n:
            labels[int(tree[node - n, 0])] = labels[int(tree[node - n, 1])] = labels[node]
    return labels[:n]
