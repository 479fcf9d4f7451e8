"""The centroid step of BiRClust (equations 4 to 6).

Given the clusters' sizes n and sums b, each gene's centroids u minimise, on their own,

    Σ_k (n_k u_k² / 2 − b_k u_k) + Σ_{k<l} (λ1 (u_k − u_l − θ_kl)² / 2 + λ2 h(θ_kl)) + λ3 w ‖u‖.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from heterogene.core.arrays import Floats, Ints
from heterogene.core.kernels import kernel

FUSIONS = ("l1", "truncated", "mcp")
_L1, _TRUNCATED = 0, 1
# The truncated L1 and the MCP are flat beyond this many thresholds.
FLAT_BEYOND = 3.0
_MAX_STEPS = 10_000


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
class Centroids:
    """The genes that are not zero, their centroids (K, genes), and the objective above."""

    genes: Ints
    values: Floats
    objective: float
    converged: bool


def solve_centroids(
    sums: Floats, sizes: Ints, weights: Floats, penalties: Penalties, tolerance: float = 1e-6
) -> Centroids:
    """The centroids for (K, p) cluster sums and the genes' adaptive weights w."""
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
        tolerance,
    )
    return Centroids(genes, centroids.T, objective, converged)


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
    tolerance: float,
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
                    pull = coupling * np.copysign(distance - free, u[k] - u[other])
                    target[k] -= pull
                    target[other] += pull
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
            if coupling == 0 or change <= tolerance**2 * strength:
                break
        else:
            converged = False
        objective += coupling * fused + penalty * length
        for k in range(n_clusters):
            objective += (sizes[k] * u[k] / 2 - b[k]) * u[k]
    return objective, converged
