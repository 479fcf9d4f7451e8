"""The matrix that the centre-based methods work on, and how much of it a partition explains."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from heterogene.clustering.nearest import NearestCentre
from heterogene.core.arrays import Floats, Ints
from heterogene.core.labels import cluster_means
from heterogene.numerics.standardising import standardise, unit_profiles


@dataclass(frozen=True)
class ScaledMatrix:
    """`values` is (X − `offset`) / `unit`: centred genes, with a mean variance of 1."""

    values: Floats
    offset: Floats
    unit: float
    correlation: bool

    @classmethod
    def of(cls, X: Floats, dissimilarity: str) -> Self:
        correlation = dissimilarity == "correlation"
        # Column order, because the methods keep picking out genes.
        scaled = standardise(unit_profiles(X) if correlation else X, per_gene=False, order="F")
        return cls(scaled.values, scaled.centre, float(scaled.unit), correlation)

    def classifier(self, nearest: Ints, centres: Floats, weights: Floats) -> NearestCentre:
        """The rule for input on X's scale, from centres on this one and each sample's own."""
        rule = NearestCentre.of(self.values, nearest, centres, weights, self.correlation)
        offset = self.offset[rule.genes] + self.unit * rule.offset
        return replace(rule, offset=offset, scale=rule.scale / self.unit)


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
