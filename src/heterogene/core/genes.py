"""Each gene's means and variances under a partition."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from heterogene.core.arrays import Floats, Ints, row_blocks
from heterogene.core.labels import cluster_means


@dataclass(frozen=True)
class GeneStatistics:
    """The (K,) `sizes` and (K, p) `centres` of a partition, and each gene's variance `within`."""

    sizes: Ints
    centres: Floats
    within: Floats

    @classmethod
    def of(cls, X: Floats, labels: Ints) -> Self:
        """Samples with a label of −1 are left out."""
        centres, counted = cluster_means(X, labels), labels >= 0
        squares = np.zeros(X.shape[1])
        for rows in row_blocks(X.shape):
            residuals = X[rows] - centres[labels[rows]]
            residuals[~counted[rows]] = 0
            squares += np.einsum("ij,ij->j", residuals, residuals, dtype=np.float64)
        return cls(np.bincount(labels[counted]), centres.astype(float), squares / counted.sum())

    @property
    def differences(self) -> Floats:
        """Each cluster's mean less the cohort's."""
        return np.asarray(self.centres - np.average(self.centres, axis=0, weights=self.sizes))

    @property
    def between(self) -> Floats:
        return np.asarray(np.average(np.square(self.differences), axis=0, weights=self.sizes))

    @property
    def total(self) -> Floats:
        return np.asarray(np.maximum(self.within + self.between, np.finfo(float).tiny))

    @property
    def effects(self) -> Floats:
        """The differences, in the cohort's standard deviations."""
        return np.asarray(self.differences / np.sqrt(self.total))

    @property
    def explained(self) -> Floats:
        """The share of each gene's variance that lies between the clusters."""
        return self.between / self.total
