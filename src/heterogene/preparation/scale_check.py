"""Tells whether a prepared sample is on the training cohort's scale."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from heterogene.cohort import Cohort
from heterogene.core.arrays import Floats, Mask, row_blocks

_TINY = 1e-300
# Half a standard deviation in level. Natural and binary logs differ by a factor of 1.44 in spread.
_LEAST_MARGIN = np.array([0.5, np.log(1.2), np.log(1.5)])


@dataclass(frozen=True)
class UsualScale:
    """The prepared genes' `means` and `variances`, and (2, 3) `bounds` on a sample's profile."""

    means: Floats
    variances: Floats
    bounds: Floats

    @classmethod
    def fit(cls, cohort: Cohort, means: Floats, variances: Floats) -> Self:
        profiles = _profiles(cohort, means, variances)
        low, centre, high = np.quantile(profiles, [0.01, 0.5, 0.99], axis=0, method="nearest")
        deviation = 1.4826 * np.median(np.abs(profiles - centre), axis=0)
        margin = np.maximum(3 * deviation, _LEAST_MARGIN)
        return cls(means, variances, np.array([low - margin, high + margin]))

    def is_exceeded(self, cohort: Cohort) -> Mask:
        profiles = _profiles(cohort, self.means, self.variances)
        # Being closer than usual to the average sample says nothing about the scale.
        too_low = (profiles < self.bounds[0])[:, :2].any(axis=1)
        return np.asarray(too_low | ~(profiles <= self.bounds[1]).all(axis=1))


def _profiles(cohort: Cohort, means: Floats, variances: Floats) -> Floats:
    """Each sample's level, spread and distance, (n, 3), which are near 0 for a usual one.

    They are the mean difference from `means` in standard deviations, and the logarithms of the
    standard deviation over genes and of the distance from `means`, as ratios to what the cohort
    leads one to expect. Only observed genes count, and the fewer they are, the less is concluded.
    """
    matrix, centre = cohort.values, means.mean()
    centred = means - centre
    expectations = np.column_stack([np.ones_like(means), variances, centred, centred**2])
    profiles = np.empty((len(matrix), 3))
    for rows in row_blocks(matrix.shape):
        differences = matrix[rows] - means
        sums = np.tile(expectations.sum(axis=0), (len(differences), 1))
        # Sample by sample, so that rounding is the same alone as in a batch.
        for sample, missing in enumerate(() if cohort.missing is None else cohort.missing[rows]):
            if missing.any():
                sums[sample] = ~missing @ expectations
                differences[sample, missing] = 0
        count = np.maximum(sums[:, 0], 1)
        noise, gene_level, gene_square = sums[:, 1:].T / count
        level = differences.sum(axis=1) / count
        distance = np.einsum("ij,ij->i", differences, differences) / count
        covariance = np.einsum("ij,j->i", differences, centred) / count - level * gene_level
        between = np.maximum(gene_square - gene_level**2, 0)
        spread = np.maximum(between + 2 * covariance + distance - level**2, 0)
        log_ratios = np.log(np.array([spread, distance]) + _TINY)
        log_ratios -= np.log(np.array([between + noise, noise]) + _TINY)
        profiles[rows] = np.column_stack([level / np.sqrt(noise + _TINY), *log_ratios / 2])
        profiles[rows] *= np.sqrt(count / len(means))[:, None]
    return profiles
