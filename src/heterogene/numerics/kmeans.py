"""k-means with restarts in one compiled call, for the many small problems of a tuning."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpstrf
from sklearn.utils.extmath import randomized_svd

from heterogene.core.arrays import Floats, Ints
from heterogene.core.kernels import kernel

_MAX_SWEEPS = 100
_EXACT_WIDTH = 256


@dataclass(frozen=True)
class KMeansFit:
    """Labels from 0 with no gap, and their within-cluster sum of squares."""

    labels: Ints
    inertia: float


def gram_factor(X: Floats) -> Floats:
    """At most n columns with the same inner products between rows, and so the same distances."""
    n, p = X.shape
    if p <= n:
        return X
    triangle, pivots, rank, _ = dpstrf(X @ X.T, lower=True)
    factor = np.zeros((n, max(rank, 1)))
    factor[pivots - 1, :rank] = np.tril(triangle)[:, :rank]
    return factor


def sketch(X: Floats, seed: int = 0) -> Floats:
    """Few columns with X's distances: exactly for a small X, else its leading components."""
    if min(X.shape) <= _EXACT_WIDTH:
        return np.ascontiguousarray(gram_factor(X))
    left, singular_values, _ = randomized_svd(X, _EXACT_WIDTH // 4, n_iter=2, random_state=seed)
    return np.ascontiguousarray(left * singular_values)


def kmeans(Z: Floats, n_clusters: int, seed: int = 0, n_init: int = 10) -> KMeansFit:
    """The best of `n_init` runs of k-means++ and Hartigan's moves.

    There are fewer than `n_clusters` clusters only if Z has fewer distinct rows.
    """
    Z = np.ascontiguousarray(Z, dtype=np.float64)
    draws = np.random.default_rng(seed).random((n_init, n_clusters))
    labels, inertia = np.zeros(len(Z), np.int64), np.inf
    for start in _spread_starts(Z, draws):
        candidate = _hartigan(Z, start, n_clusters)
        if candidate < inertia * (1 - 1e-9):
            labels, inertia = start, candidate
    return KMeansFit(labels, inertia)


def refine(Z: Floats, labels: Ints) -> KMeansFit:
    """The local optimum that Hartigan's moves reach from `labels`."""
    dense = np.unique(labels, return_inverse=True)[1].astype(np.int64)
    inertia = _hartigan(np.ascontiguousarray(Z, dtype=np.float64), dense, int(dense.max()) + 1)
    return KMeansFit(dense, inertia)


@kernel(fastmath=True, inline="always")
def _squared_distance(A: Floats, i: int, B: Floats, k: int) -> float:
    total = 0.0
    for j in range(A.shape[1]):
        total += (A[i, j] - B[k, j]) ** 2
    return total


@kernel(fastmath=True)
def _spread_starts(Z: Floats, draws: Floats) -> Ints:
    """k-means++: each row of uniform draws picks the seeds, and gives the nearest seed's labels."""
    n = len(Z)
    starts = np.zeros((len(draws), n), np.int64)
    nearest = np.empty(n)
    for run in range(len(draws)):
        seed = int(draws[run, 0] * n)
        for k in range(draws.shape[1]):
            total = 0.0
            for i in range(n):
                distance = _squared_distance(Z, i, Z, seed)
                if k == 0 or distance < nearest[i]:
                    nearest[i] = distance
                    starts[run, i] = k
                total += nearest[i]
            if total == 0 or k + 1 == draws.shape[1]:
                break
            remaining = draws[run, k + 1] * total
            for seed in range(n):
                remaining -= nearest[seed]
                if remaining < 0:
                    break
    return starts


@kernel(fastmath=True)
def _hartigan(Z: Floats, labels: Ints, n_clusters: int) -> float:
    """Move single samples, in place, while that lowers the sum of squares; return the sum.

    Lloyd's steps stall when genes outnumber samples, as a sample pulls its own centre to itself.
    """
    n, width = Z.shape
    sizes = np.zeros(n_clusters)
    centres = np.zeros((n_clusters, width))
    for i in range(n):
        sizes[labels[i]] += 1
        share = 1 / sizes[labels[i]]
        for j in range(width):
            centres[labels[i], j] += (Z[i, j] - centres[labels[i], j]) * share

    # A sample is compared again only with clusters that changed since its last visit.
    changed_at = np.zeros(n_clusters, np.int64)
    distances = np.empty((n, n_clusters))
    last_move = 0
    for step in range(_MAX_SWEEPS * n):
        if step >= last_move + n:
            break
        i = step % n
        for k in range(n_clusters):
            if changed_at[k] >= step - n:
                distances[i, k] = _squared_distance(Z, i, centres, k)
        source = target = labels[i]
        if sizes[source] == 1:
            continue
        cheapest = distances[i, source] * sizes[source] / (sizes[source] - 1) * (1 - 1e-9)
        for k in range(n_clusters):
            cost = distances[i, k] * sizes[k] / (sizes[k] + 1)
            if k != source and sizes[k] > 0 and cost < cheapest:
                target, cheapest = k, cost
        if target != source:
            sizes[source] -= 1
            sizes[target] += 1
            leaving, joining = 1 / sizes[source], 1 / sizes[target]
            for j in range(width):
                centres[source, j] -= (Z[i, j] - centres[source, j]) * leaving
                centres[target, j] += (Z[i, j] - centres[target, j]) * joining
            labels[i] = target
            changed_at[source] = changed_at[target] = last_move = step

    inertia = 0.0
    for i in range(n):
        inertia += _squared_distance(Z, i, centres, labels[i])
    return inertia
