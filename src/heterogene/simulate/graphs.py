"""Sparse precision matrices made of diagonal blocks (the second paper, section 5)."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import block_diag
from scipy.spatial.distance import cdist

from heterogene.core.arrays import Floats, Mask

NETWORKS = ("TD", "PL", "NN")
SCALES = ("unit", "literal")
N_BLOCKS = 10


def _power_law_edges(size: int, rng: np.random.Generator) -> Mask:
    """Preferential attachment: each new node links to two older ones, chosen by their degree."""
    edges = np.zeros((size, size), dtype=bool)
    edges[0, 1] = edges[1, 0] = True
    for node in range(2, size):
        degrees = edges[:node].sum(axis=1)
        targets = rng.choice(node, size=2, replace=False, p=degrees / degrees.sum())
        edges[node, targets] = edges[targets, node] = True
    return edges


def _nearest_neighbour_edges(size: int, rng: np.random.Generator) -> Mask:
    """Mutual 2-nearest neighbours among uniform points of the unit square."""
    points = rng.uniform(size=(size, 2))
    ranks = cdist(points, points).argsort(axis=1).argsort(axis=1)
    near = (ranks == 1) | (ranks == 2)
    return np.asarray(near & near.T)


_EDGES: dict[str, Callable[[int, np.random.Generator], Mask]] = {
    "PL": _power_law_edges,
    "NN": _nearest_neighbour_edges,
}


def draw_block(network: str, size: int, scale: str, rng: np.random.Generator) -> Floats:
    """One module. The tri-diagonal one is fixed, and the same on both scales."""
    if network == "TD":
        return np.eye(size) + 0.3 * (np.eye(size, k=1) + np.eye(size, k=-1))
    edges = _EDGES[network](size, rng)
    weights = np.triu(edges * rng.uniform(0.5, 1, edges.shape) * rng.choice([-1, 1], edges.shape))
    weights += weights.T
    totals = np.abs(weights).sum(axis=1)
    if scale == "literal":
        return np.asarray(weights + np.diag(totals + 0.1))
    roots = np.sqrt(1.5 * np.where(totals > 0, totals, 1))
    return np.asarray(np.eye(size) + weights / np.outer(roots, roots))


def draw_level(
    network: str, count: int, n_genes: int, scale: str, rng: np.random.Generator
) -> Floats:
    """`count` matrices that share ten blocks, except that matrix k has its own block k."""
    size = n_genes // N_BLOCKS
    shared = [draw_block(network, size, scale, rng) for _ in range(N_BLOCKS)]
    matrices = []
    for k in range(count):
        own = np.eye(size) if network == "TD" else draw_block(network, size, scale, rng)
        matrices.append(block_diag(*shared[:k], own, *shared[k + 1 :]))
    return np.array(matrices)


def draw_rewired(count: int, n_genes: int, rng: np.random.Generator) -> Floats:
    """`count` precisions with unit variances: three shared blocks, and two of each one's own."""

    def blocks(number: int) -> list[Floats]:
        return [draw_block("NN", n_genes // 5, "literal", rng) for _ in range(number)]

    shared = blocks(3)
    matrices = np.array([block_diag(*shared, *blocks(2)) for _ in range(count)])
    deviations = np.sqrt(np.linalg.inv(matrices).diagonal(axis1=1, axis2=2))
    return np.asarray(matrices * (deviations[:, :, None] * deviations[:, None, :]))
