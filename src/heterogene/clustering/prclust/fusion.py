"""PRclust for given penalties: a local minimum of

    Σ_i ‖x_i − μ_i‖² / 2 + λ Σ_{i<j} min(‖μ_i − μ_j‖, τ).

The penalty is concave in the squared distances, so each step minimises a quadratic above it, by
one linear system. Centroids that meet are one from then on, which makes the system smaller.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dposv
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from heterogene.core.arrays import Floats, Ints
from heterogene.core.labels import one_hot

_MAX_STEPS = 2000


@dataclass(frozen=True)
class Fusion:
    """Each sample's cluster, and the clusters' centroids."""

    labels: Ints
    centroids: Floats
    converged: bool

    @property
    def fitted(self) -> Floats:
        return self.centroids[self.labels]


def distances_between(points: Floats) -> Floats:
    """All Euclidean distances between rows, with infinity on the diagonal."""
    squares = points @ points.T
    lengths = squares.diagonal().copy()
    squares *= -2
    squares += lengths
    squares += lengths[:, None]
    np.fill_diagonal(squares, np.inf)
    distances: Floats = np.sqrt(np.maximum(squares, 0, out=squares), out=squares)
    return distances


def fuse(Z: Floats, penalty: float, truncation: float, tolerance: float = 1e-2) -> Fusion:
    """From μ = Z, with λ = `penalty` and τ = `truncation`. Z has a mean square of about 1.

    Centroids have met when they are within `tolerance` times λ, the pull between two samples.
    """
    labels, sizes, sums, centroids = np.arange(len(Z)), np.ones(len(Z)), Z, Z
    meeting = max(tolerance * min(penalty, truncation), 1e-6 * np.sqrt(Z.shape[1]))
    settled = False
    for _ in range(_MAX_STEPS):
        distances = distances_between(centroids)
        if distances.min() < meeting:
            _, groups = connected_components(csr_array(distances < meeting), directed=False)
            members = one_hot(groups).T
            labels, sums = groups[labels], members @ sums
            centroids = (members * sizes) @ centroids / (members @ sizes)[:, None]
            sizes, settled = members @ sizes, False
            continue
        if settled:
            break
        pulls = (distances < truncation) * np.outer(penalty * sizes, sizes) / distances
        system = np.diag(sizes + pulls.sum(axis=1)) - pulls
        previous, centroids = centroids, dposv(system, sums)[1]
        settled = bool(((centroids - previous) ** 2).sum(axis=1).max() < (meeting / 10) ** 2)
    return Fusion(labels, centroids, settled)
