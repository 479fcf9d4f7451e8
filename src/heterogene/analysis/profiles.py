"""What the samples of each subtype look like, to tell when a sample is like none of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import chdtri

from heterogene.analysis.genes import GeneStatistics, row_batches
from heterogene.core.arrays import Floats, Ints, Mask

# The share of ordinary samples that would be flagged if genes were independent and normal.
_FALSE_ALARMS = 1e-4
# Real samples vary more: allow this many robust standard deviations of the log distance...
_DEVIATIONS = 3.5
# ...and at least this multiple of a subtype's usual distance.
_LEAST_FACTOR = 1.5
_LEAST_DISTANCE = 0.01
# Of a gene's whole variance. Real genes can be constant within every subtype.
_VARIANCE_FLOOR = 0.01


@dataclass(frozen=True)
class Profiles:
    """The subtypes' (K, p) `centres`, and how far from them a member may lie.

    A distance is the mean of squared differences over `variances`, on the columns `genes`.
    `limits` (K,) bound it.
    """

    centres: Floats
    genes: Ints
    variances: Floats
    limits: Floats

    @classmethod
    def fit(
        cls, X: Floats, labels: Ints, statistics: GeneStatistics, genes: Ints
    ) -> tuple[Self, Mask]:
        """The profiles, and which samples lie beyond the limit of their own subtype.

        Each sample is measured as a new one would be: left out of the centre and the variances.
        """
        sizes = statistics.sizes
        squares, freedom = len(X) * statistics.within[genes], len(X) - len(sizes)
        floor = _VARIANCE_FLOOR * statistics.total[genes]
        inflation = (sizes / np.maximum(sizes - 1, 1))[labels, None]
        left_out = np.empty(len(X))
        for rows in row_batches(X):
            residuals = X[rows][:, genes] - statistics.centres[:, genes][labels[rows]]
            own = np.square(residuals) * inflation[rows]
            others = np.maximum((squares - own) / max(freedom - 1, 1), floor)
            left_out[rows] = (own * inflation[rows] / others).mean(axis=1)
        limits = _limits(left_out, labels, len(genes))
        variances = np.maximum(squares / max(freedom, 1), floor)
        return cls(statistics.centres, genes, variances, limits), left_out > limits[labels]

    def nearest(self, X: Floats) -> tuple[Ints, Mask]:
        """Each sample's nearest subtype, NaN aside, and whether it lies beyond that one's limit."""
        distances = np.empty((len(X), len(self.centres)))
        for rows in row_batches(X):
            values = X[rows][:, self.genes]
            seen = np.maximum((~np.isnan(values)).sum(axis=1), 1)
            for subtype, centre in enumerate(self.centres[:, self.genes]):
                with np.errstate(over="ignore"):
                    squares = np.square(values - centre) / self.variances
                distances[rows, subtype] = np.nansum(squares, axis=1) / seen
        nearest = distances.argmin(axis=1)
        return nearest, distances.min(axis=1) > self.limits[nearest]


def _limits(distances: Floats, labels: Ints, n_genes: int) -> Floats:
    logs = np.log(np.maximum(distances, _LEAST_DISTANCE))
    medians = np.array([np.median(logs[labels == k]) for k in range(labels.max() + 1)])
    deviation = 1.4826 * np.median(np.abs(logs - medians[labels]))
    by_chance = chdtri(n_genes, _FALSE_ALARMS) / chdtri(n_genes, 0.5)
    factor = max(np.exp(_DEVIATIONS * deviation), by_chance, _LEAST_FACTOR)
    # A small or tight subtype says little about its spread: give it at least the cohort's.
    return np.asarray(factor * np.exp(np.maximum(medians, np.median(logs))))
