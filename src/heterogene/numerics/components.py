"""Principal components of wide or tall matrices, and which of them are more than noise."""

import numpy as np
from scipy.linalg import eigh

from heterogene.core.arrays import Floats
from heterogene.numerics.standardising import unit_columns

_NEGLIGIBLE_VARIANCE = 1e-10
_EDGE_MARGIN = 1.02  # the largest eigenvalue of noise wobbles around the edge


def principal_scores(Y: Floats, count: int) -> Floats:
    """The (n, d) scores of Y's centred columns, largest first: 1 <= d <= min(count, rank)."""
    Y = Y - Y.mean(axis=0, dtype=np.float64)
    wide = Y.shape[1] > len(Y)
    gram = Y @ Y.T if wide else Y.T @ Y
    values, vectors = leading_eigenpairs(gram, count)
    rank = max(1, int((values > _NEGLIGIBLE_VARIANCE * values[0]).sum()))
    values, vectors = np.maximum(values[:rank], 0), vectors[:, :rank]
    scores = vectors * np.sqrt(values) if wide else Y @ vectors
    # LAPACK's signs are arbitrary.
    return np.ascontiguousarray(scores * np.where((scores**3).sum(axis=0) < 0, -1, 1))


def principal_axes(Y: Floats, count: int) -> Floats:
    """The (p, d) unit directions of the `principal_scores` of centred genes."""
    scores = principal_scores(Y, count)
    return unit_columns(Y.T @ scores.astype(Y.dtype))


def leading_eigenpairs(symmetric: Floats, count: int) -> tuple[Floats, Floats]:
    """The `count` largest eigenvalues, in falling order, and their vectors as columns."""
    size = len(symmetric)
    count = min(count, size)
    if 8 * count > size:  # the partial solver pays only for a small share of the spectrum
        values, vectors = np.linalg.eigh(symmetric)
    else:
        values, vectors = eigh(symmetric, subset_by_index=(size - count, size - 1), driver="evx")
    return values[::-1][:count], vectors[:, ::-1][:, :count]


def half_whitened(scores: Floats) -> Floats:
    """Scores with the square roots of their spreads, so that no single gradient dominates."""
    tempered: Floats = unit_columns(scores) * np.sqrt(np.linalg.norm(scores, axis=0))
    return tempered


def components_above_noise(Y: Floats, most: int) -> int:
    """How many components of the standardised genes stand out from independent noise."""
    standard = unit_columns(Y)
    explained = (unit_columns(principal_scores(standard, most)).T @ standard) ** 2
    unexplained = np.ones(Y.shape[1])
    for taken, shares in enumerate(explained):
        if shares.sum() <= _EDGE_MARGIN * noise_edge(len(Y) - 1 - taken, unexplained):
            return taken
        unexplained -= shares
    return len(explained)


def noise_edge(freedom: int, sums_of_squares: Floats) -> float:
    """Marchenko and Pastur's largest eigenvalue of YᵀY, for independent genes with `freedom`
    degrees of freedom each.

    Genes of unequal size count as fewer and larger equal ones, with the same two moments.
    """
    sizes = np.maximum(sums_of_squares, 1e-12)
    typical = (sizes**2).sum() / sizes.sum()
    return float(typical * (1 + np.sqrt(sizes.sum() / typical / max(freedom, 1))) ** 2)
