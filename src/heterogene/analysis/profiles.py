"""What the samples of each subtype look like, to tell when a sample is like none of them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import chdtri

from heterogene.analysis.genes import GeneStatistics, row_batches
from heterogene.core.arrays import Floats, Ints

# The share of ordinary samples that would be flagged if genes were independent and normal.
_FALSE_ALARMS = 1e-3
# Real samples vary more: allow this many robust standard deviations of the log distance...
_DEVIATIONS = 3.0
# ...and at least this multiple of a subtype's usual distance.
_LEAST_FACTOR = 1.5
_LEAST_DISTANCE = 0.01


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
    def of(cls, X: Floats, labels: Ints, statistics: GeneStatistics, genes: Ints) -> Self:
        variances = statistics.pooled_variances[genes]
        unbounded = cls(statistics.centres, genes, variances, np.full(labels.max() + 1, np.inf))
        own = unbounded.distances(X)[np.arange(len(X)), labels]
        return replace(unbounded, limits=_limits(own, labels, len(genes)))

    def distances(self, X: Floats) -> Floats:
        """(n, K), each on the genes of the sample that are not NaN."""
        distances = np.empty((len(X), len(self.centres)))
        for rows in row_batches(X):
            values = X[rows][:, self.genes]
            seen = ~np.isnan(values)
            values = np.where(seen, values, 0)
            weights = seen / self.variances / np.maximum(seen.sum(axis=1, keepdims=True), 1)
            for subtype, centre in enumerate(self.centres[:, self.genes]):
                distances[rows, subtype] = np.vecdot(np.square(values - centre), weights)
        return distances


def _limits(distances: Floats, labels: Ints, n_genes: int) -> Floats:
    sizes = np.bincount(labels)
    # As if each sample had been left out of its centre, like a new one.
    left_out = distances * np.square(sizes / np.maximum(sizes - 1, 1))[labels]
    logs = np.log(np.maximum(left_out, _LEAST_DISTANCE))
    medians = np.array([np.median(logs[labels == k]) for k in range(len(sizes))])
    deviation = 1.4826 * np.median(np.abs(logs - medians[labels]))
    by_chance = chdtri(n_genes, _FALSE_ALARMS) / chdtri(n_genes, 0.5)
    factor = max(np.exp(_DEVIATIONS * deviation), by_chance, _LEAST_FACTOR)
    # A small or tight subtype says little about its spread: give it at least the cohort's.
    return np.asarray(factor * np.exp(np.maximum(medians, np.median(logs))))
