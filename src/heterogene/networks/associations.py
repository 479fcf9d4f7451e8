"""Each subgroup's own estimate of every partial correlation, with its standard error."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from heterogene.core.arrays import Floats
from heterogene.networks.linalg import partial_correlations, sandwich
from heterogene.networks.mixture import Statistics

MAX_CORRELATION = 0.999


def fisher_z(correlations: Floats) -> Floats:
    return np.arctanh(np.clip(correlations, -MAX_CORRELATION, MAX_CORRELATION))


def heterogeneity(values: Floats, information: Floats) -> Floats:
    """Cochran's Q of (K, F) values with their inverse variances: χ² on K − 1 if all are equal."""
    center = (information * values).sum(axis=0) / information.sum(axis=0)
    return np.asarray((information * (values - center) ** 2).sum(axis=0))


@dataclass(frozen=True)
class Associations:
    """(K, p, p) Fisher z of the partial correlations, and (K,) inverse variances of those."""

    z: Floats
    information: Floats

    @classmethod
    def debiased(
        cls, X: Floats, memberships: Floats, statistics: Statistics, precisions: Floats
    ) -> Self:
        """Undo the sparsity and the pooling of the fitted (K, p, p) `precisions`.

        The columns of X W are the residuals of each gene's regression on the others. Their
        correlations err by as much as W does, in the other direction. The correction is made on
        Fisher's scale, where it is exact for two genes and the errors are nearly normal.
        """
        moments = sandwich(precisions, statistics.regular_covariances)
        z = 2 * fisher_z(partial_correlations(precisions)) - fisher_z(partial_correlations(moments))

        inflations = np.ones(len(z))
        for k, mean in enumerate(statistics.means):
            members = memberships[:, k] > 0.5
            inflations[k] = _tail_inflation((X[members] - mean) @ precisions[k])
        return cls(z, np.maximum(statistics.counts - 3, 1e-3) / inflations)

    @property
    def pooled(self) -> Floats:
        """The (p, p) mean z over subgroups, in standard errors."""
        return np.tensordot(self.information, self.z, 1) / float(np.sqrt(self.information.sum()))


def _tail_inflation(residuals: Floats) -> float:
    """How much more a product of two residuals varies than if they were Gaussian."""
    n, p = residuals.shape
    if n < 2 or p < 2:
        return 1.0
    squares = residuals**2 / ((residuals**2).mean(axis=0) + 1e-12)
    products = (squares.sum(axis=1) ** 2 - (squares**2).sum(axis=1)) / (p * (p - 1))
    return max(float(products.mean()), 1.0)
