"""How much of a matrix with centred genes a partition explains."""

import numpy as np

from heterogene.core.arrays import Floats, Ints
from heterogene.core.labels import cluster_means


def between_squares(X: Floats, labels: Ints) -> Floats:
    """Each gene's between-cluster sum of squares."""
    squares: Floats = np.bincount(labels) @ cluster_means(X, labels) ** 2
    return squares


def total_squares(X: Floats) -> Floats:
    """Each gene's total sum of squares."""
    squares: Floats = np.einsum("ij,ij->j", X, X)
    return squares


def permuted_genes(X: Floats, seed: int) -> Floats:
    """The gap statistic's reference: each gene shuffled on its own."""
    return np.random.default_rng(seed).permuted(X, axis=0)
