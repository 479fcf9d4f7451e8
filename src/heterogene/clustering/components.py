"""Principal components of wide or tall matrices."""

import numpy as np
from scipy.linalg import eigh

from heterogene.core.arrays import Floats

_NEGLIGIBLE_VARIANCE = 1e-10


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


def leading_eigenpairs(symmetric: Floats, count: int) -> tuple[Floats, Floats]:
    """The `count` largest eigenvalues, in falling order, and their vectors as columns."""
    size = len(symmetric)
    count = min(count, size)
    if 8 * count > size:  # the partial solver pays only for a small share of the spectrum
        values, vectors = np.linalg.eigh(symmetric)
    else:
        values, vectors = eigh(symmetric, subset_by_index=(size - count, size - 1), driver="evx")
    return values[::-1][:count], vectors[:, ::-1][:, :count]


def unit_rows(Z: Floats) -> Floats:
    return unit_columns(Z.T).T


def unit_columns(Z: Floats) -> Floats:
    """Columns scaled to length 1; a zero column stays zero."""
    lengths = np.sqrt(np.einsum("ij,ij->j", Z, Z))
    scaled: Floats = Z / np.where(lengths > 0, lengths, 1)
    return scaled


def half_whitened(scores: Floats) -> Floats:
    """Scores with the square roots of their spreads, so that no single gradient dominates."""
    tempered: Floats = unit_columns(scores) * np.sqrt(np.linalg.norm(scores, axis=0))
    return tempered
