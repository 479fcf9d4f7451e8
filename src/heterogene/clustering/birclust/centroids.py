"""The centroid step of BiRClust (equations 4 to 6).

Given the clusters' sizes n and sums b, each gene's centroids u minimise, on their own,

    Σ_k (n_k u_k² / 2 − b_k u_k) + Σ_{k<l} (λ1 (u_k − u_l − θ_kl)² / 2 + λ2 h(θ_kl)) + λ3 w ‖u‖.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.cluster.hierarchy import linkage

from heterogene.clustering.nearest import closeness
from heterogene.core.arrays import Floats, Ints
from heterogene.core.kernels import kernel
from heterogene.numerics.merging import cut_tree
from heterogene.numerics.stopping import note_cap

FUSIONS = ("l1", "truncated", "mcp")
_L1, _TRUNCATED = 0, 1
# The truncated L1 and the MCP are flat beyond this many thresholds.
FLAT_BEYOND = 3.0
_MAX_STEPS = 10_000
_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Penalties:
    """`coupling` is λ1, `threshold` is τ = λ2 / λ1, `gene` is λ3, and `fusion` names h."""

    coupling: float
    threshold: float
    gene: float
    fusion: str = "l1"

    def rescaled(self, factor: float) -> Self:
        """The penalties that give the same clusters when the data is multiplied by `factor`."""
        return replace(self, threshold=self.threshold * factor, gene=self.gene * factor**3)


@dataclass(frozen=True)
class CentroidFit:
    """Each sample's centroid (`parts`) and the centroids, of which several may form a cluster.

    `genes` is the working set: the genes whose centroids are not zero, and the columns of
    `centroids`. `objective` is equation 4, less half the matrix's sum of squares.
    """

    parts: Ints
    genes: Ints
    centroids: Floats
    objective: float

    def on_all_genes(self, n_genes: int) -> Floats:
        """The (K, p) centroids, with their zeros."""
        centroids = np.zeros((len(self.centroids), n_genes))
        centroids[:, self.genes] = self.centroids
        return centroids

    @cached_property
    def _merges(self) -> Floats:
        # θ_kl = 0 when no gene differs by more than τ: single linkage in the maximum norm.
        if len(self.centroids) == 1:
            return np.empty((0, 4))
        points = self.centroids if len(self.genes) else np.zeros((len(self.centroids), 1))
        merges: Floats = linkage(points, method="single", metric="chebyshev")
        return merges

    @property
    def merge_thresholds(self) -> Floats:
        """The increasing values of τ at which two clusters become one."""
        return self._merges[:, 2]

    def count_at(self, threshold: float) -> int:
        """The number of clusters at this τ."""
        return 1 + int((self.merge_thresholds > threshold).sum())

    def threshold_for(self, n_clusters: int) -> float:
        """The middle of the range of τ that leaves `n_clusters`."""
        heights = self.merge_thresholds
        edges = np.concatenate([[0], heights, [2 * heights.max(initial=0)]])
        n_merges = len(self.centroids) - n_clusters
        return float(edges[n_merges : n_merges + 2].mean())

    def cluster_of(self, n_clusters: int) -> Ints:
        """Each centroid's cluster, when they are merged into at most `n_clusters`."""
        return np.asarray(cut_tree(self._merges, n_clusters))

    def labels(self, n_clusters: int) -> Ints:
        return self.cluster_of(n_clusters)[self.parts]

    def nearest(self, X: Floats) -> Ints:
        """The nearest centroid of each sample."""
        columns = X if len(self.genes) == X.shape[1] else X[:, self.genes]
        parts: Ints = closeness(columns, self.centroids).argmax(axis=1)
        return parts


def solve_centroids(
    parts: Ints, sums: Floats, weights: Floats, penalties: Penalties
) -> CentroidFit:
    """The centroids of a partition, from its (K, p) sums and the genes' adaptive weights w."""
    sizes = np.bincount(parts)
    gene_penalties = penalties.gene * weights
    # The fusion term is flat at u = 0, so a gene is zero exactly when ‖b‖ ≤ λ3 w.
    genes = np.flatnonzero(np.einsum("kj,kj->j", sums, sums) > gene_penalties**2)
    centroids = np.empty((len(genes), len(sizes)))
    objective, converged = _solve_genes(
        centroids,
        np.ascontiguousarray(sums.T[genes]),
        sizes.astype(np.float64),
        gene_penalties[genes],
        float(penalties.coupling) if penalties.threshold > 0 else 0.0,
        float(penalties.threshold),
        FUSIONS.index(penalties.fusion),
    )
    if not converged:
        note_cap(_MAX_STEPS, "The centroids of BiRClust")
    return CentroidFit(parts, genes, centroids.T, objective)


@kernel(fastmath=True, inline="always")
def _free_difference(distance: float, threshold: float, fusion: int) -> float:
    """|θ| for centroids that are `distance` apart: equation 6, for each h."""
    soft = max(distance - threshold, 0.0)
    if fusion == _L1:
        return soft
    if fusion == _TRUNCATED:
        return soft if distance < (FLAT_BEYOND + 0.5) * threshold else distance
    return min(soft * FLAT_BEYOND / (FLAT_BEYOND - 1), distance)


@kernel(fastmath=True, inline="always")
def _fusion_function(free: float, threshold: float, fusion: int) -> float:
    """h(θ)."""
    if fusion == _L1:
        return free
    capped = min(free, FLAT_BEYOND * threshold)
    return capped if fusion == _TRUNCATED else capped - capped**2 / (2 * FLAT_BEYOND * threshold)


@kernel(fastmath=True, error_model="numpy")
def _group_length(target: Floats, curvature: Floats, penalty: float, length: float) -> float:
    """The ‖u‖ at which equation 5, u_k = target_k / (curvature_k + penalty / ‖u‖), holds.

    Newton's method from `length`, on a form of the equation that is linear for equal curvatures.
    """
    for _ in range(50):
        total = slope = 0.0
        for k in range(len(target)):
            inverse = 1 / (curvature[k] * length + penalty)
            total += (target[k] * inverse) ** 2
            slope += (target[k] * inverse) ** 2 * curvature[k] * inverse
        step = total * (np.sqrt(total) - 1) / slope
        length = max(length + step, 0.0)
        if abs(step) <= 1e-5 * length or length == 0:
            break
    return length


@kernel(fastmath=True, error_model="numpy")
def _solve_genes(
    centroids: Floats,
    sums: Floats,
    sizes: Floats,
    gene_penalties: Floats,
    coupling: float,
    threshold: float,
    fusion: int,
) -> tuple[float, bool]:
    """Fill (p, K) centroids by majorisation: the fusion term's curvature is at most λ1 K."""
    n_clusters = len(sizes)
    curvature = sizes + coupling * n_clusters
    target = np.empty(n_clusters)
    objective, converged = 0.0, True
    for j in range(len(sums)):
        u, b, penalty = centroids[j], sums[j], gene_penalties[j]
        strength = 0.0
        for k in range(n_clusters):
            strength += b[k] ** 2
            # From the plain means, so that a concave h leaves distant centroids where they are.
            u[k] = b[k] / sizes[k]
        length = fused = change = 0.0
        for _ in range(_MAX_STEPS):
            for k in range(n_clusters):
                target[k] = b[k] + coupling * n_clusters * u[k]
            fused = 0.0
            for k in range(n_clusters if coupling > 0 else 0):
                for other in range(k):
                    distance = abs(u[k] - u[other])
                    free = _free_difference(distance, threshold, fusion)
                    attraction = coupling * np.copysign(distance - free, u[k] - u[other])
                    target[k] -= attraction
                    target[other] += attraction
                    fused += (distance - free) ** 2 / 2
                    fused += threshold * _fusion_function(free, threshold, fusion)
            damping = 0.0
            if penalty > 0:
                length = _group_length(target, curvature, penalty, length)
                damping = penalty / max(length, 1e-300)
            change = 0.0
            for k in range(n_clusters):
                updated = target[k] / (curvature[k] + damping)
                change += ((updated - u[k]) * curvature[k]) ** 2
                u[k] = updated
            if coupling == 0 or change <= _TOLERANCE**2 * strength:
                break
        else:
            converged = False
        objective += coupling * fused + penalty * length
        for k in range(n_clusters):
            objective += (sizes[k] * u[k] / 2 - b[k]) * u[k]
    return objective, converged
